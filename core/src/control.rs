//! The words of device memory through which workers coordinate and report.
//!
//! Words that are polled have a cache line each.

/// Words in a cache line.
pub(crate) const LINE: usize = 32;

// The status, which launches add to. The host reads it, and clears it if it holds more than marks.
/// `u32::MAX` less the first phase whose wait ran out, or zero. It frees all who wait.
pub(crate) const STALLED: usize = 0;
/// Set when the driver cut a loop short.
pub(crate) const CUT: usize = 1;
/// The completion mark: workers that reached the end of their kernel, wrapping.
pub(crate) const FINISHED: usize = 2;
/// The most planned blocks that a launch had to do without.
pub(crate) const ABSENT: usize = 3;
/// After a roll call that found too few: how many came, and how many were required.
pub(crate) const FOUND: usize = 4;
pub(crate) const REQUIRED: usize = 5;
/// Set by the first lane to report a fault of the program: twice its kind, plus one.
pub(crate) const FAULT: usize = 6;
/// The workers that have come to their [signal](crate::signal). The last sets it back to zero.
pub(crate) const ENDED: usize = 7;
/// The number of words that the host clears.
pub(crate) const STATUS_WORDS: usize = 8;

// What a launch of a voting program tells the next, and the host. Each launch overwrites both.
/// Whether some lane asked to go on in the last phase that ran.
pub(crate) const GO_ON: usize = 8;
/// The phases that have run.
pub(crate) const PHASES: usize = 9;

// What the lane that set [`FAULT`] says of it.
pub(crate) const FAULT_SIGNATURE: usize = 10;
pub(crate) const FAULT_MEMORY: usize = 11;
/// Four words, whose meaning depends on the kind.
pub(crate) const FAULT_DETAILS: usize = 12;
/// The number of words that the host reads.
pub(crate) const REPORT_WORDS: usize = 16;

/// The two halves of the backend's own word, the low one first. Only the host writes them.
pub(crate) const HOST_WORD: usize = REPORT_WORDS;

// The state of one launch, which its last worker restores for the next.
/// Workers that have left in the low half, and those that asked to go on in the high half.
pub(crate) const LEFT: usize = LINE;
/// One more than the last phase in which a lane asked to go on. It only grows.
pub(crate) const VOTE: usize = 2 * LINE;
/// Tickets handed out by the roll call.
pub(crate) const ROLL: usize = 3 * LINE;
/// How many were present when the roll closed early.
pub(crate) const PRESENT: usize = 4 * LINE;
/// The counter that all workers share.
pub(crate) const COMMON: usize = 5 * LINE;
/// A line for each worker, which holds its two counters.
pub(crate) const OWN: usize = 6 * LINE;

/// Where every barrier counter starts. Counters wrap, and starting just short of that makes every
/// run of a few barriers prove that they may.
pub(crate) const ORIGIN: u32 = u32::MAX - 4;

/// The most workers in a launch, so that [`LEFT`] can count them in 16 bits.
pub(crate) const MAX_WORKERS: u32 = 0xffff;

/// The words as a first launch of up to `workers` waiting workers must find them.
pub(crate) fn fresh(workers: u32, host_word: u64) -> Vec<u32> {
    let mut words = vec![0; COMMON];
    (words[HOST_WORD], words[HOST_WORD + 1]) = (host_word as u32, (host_word >> 32) as u32);
    words.resize(OWN + LINE * workers as usize, ORIGIN);
    words
}
