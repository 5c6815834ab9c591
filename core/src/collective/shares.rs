//! The words in which blocks leave their shares of a reduction, in two halves that phases use in turn.
//!
//! A share is a few words. The first words of all blocks come first, then the second, and so on. Each has a mark that
//! tells it from what its half held two phases before, so a block can read the shares without a barrier.

use super::Operator;
use super::partial::{FREE_MARK, Partial, words};
use crate::loops::end_wave;
use crate::{Step, racy};
use cubecl::prelude::*;

/// The words of a line of the cache.
const LINE: usize = 32;
/// The shares that a lane asks for at once. That is one trip to memory on a GPU of 160 multiprocessors.
const AT_ONCE: usize = 5;
/// The lines before the halves, whose contents mean nothing.
const IDLE_LINES: usize = 160;

/// The phase from which on a half has no earlier job's marks.
pub(super) const FIRST_MARKED: u32 = 2;

pub(super) fn len(blocks: u32) -> usize {
    (IDLE_LINES + 2 * words(size_of::<u64>()) * (blocks as usize).div_ceil(LINE)) * LINE
}

#[cube]
pub(super) fn publish<T: Numeric>(all: &[Atomic<u32>], own: &Partial<T>, at: &Step) {
    #[unroll]
    for part in 0..comptime!(words(size_of::<T>())) {
        let place = start::<T>(at.phase, at.blocks, part) + at.block as usize;
        racy::poke::<u32>(all, place, own.word(part, mark(at.phase)));
    }
}

/// The shares of a phase, of which each of so many `lanes` takes its part, and whether those are all there.
///
/// # Safety
/// There must be [`len`] words for the blocks.
#[cube]
pub(super) unsafe fn gather<T: Numeric, Op: Operator>(
    all: &[Atomic<u32>],
    phase: u32,
    blocks: u32,
    lane: usize,
    #[comptime] lanes: usize,
) -> (Partial<T>, bool) {
    let (count, parts) = (blocks as usize, comptime!(words(size_of::<T>())));
    let mut gathered = Partial::<T>::none();
    let mut stale = 0u32;
    for first in range_stepped(lane, count, comptime!(AT_ONCE * lanes)) {
        let mut loaded = Sequence::<u32>::new();
        #[unroll]
        for nth in 0..comptime!(AT_ONCE * parts) {
            let block = min(first + comptime!(nth / parts * lanes), count - 1);
            let place = start::<T>(phase, blocks, comptime!(nth % parts)) + block;
            // SAFETY: the caller's promise.
            loaded.push(unsafe { all.get_unchecked(place).load() });
        }
        end_wave();
        #[unroll]
        for nth in 0..comptime!(AT_ONCE * parts) {
            stale |= loaded[nth] ^ mark(phase);
        }
        #[unroll]
        for nth in 0..AT_ONCE {
            let own = Partial::<T>::of_words(&loaded, comptime!(nth * parts));
            gathered.add::<Op>(
                own.value,
                own.is_some && first + comptime!(nth * lanes) < count,
            );
        }
    }
    (gathered, stale & FREE_MARK == 0)
}

/// Takes two trips to memory, and returns an arbitrary word. Loads of shares that are still being stored slow both.
#[cube]
pub(super) fn linger(all: &[Atomic<u32>], lane: usize, at: &Step) -> u32 {
    let idle = at.block as usize % IDLE_LINES * LINE + lane % LINE;
    all[idle].fetch_add(all[idle].fetch_add(1u32))
}

#[cube]
fn start<T: Numeric>(phase: u32, blocks: u32, #[comptime] part: usize) -> usize {
    let nth = (phase % 2) as usize * comptime!(words(size_of::<T>())) + part;
    (IDLE_LINES + nth * (blocks as usize).div_ceil(LINE)) * LINE
}

#[cube]
fn mark(phase: u32) -> u32 {
    phase / 2 % 2 * FREE_MARK
}
