//! A launch tells the host through mapped memory that it has ended well, which spares a read of its status.
//!
//! It costs each block a trip to memory, so only the first launch after a wait is asked to. A signal that
//! does not come, or tells of anything but success, leaves it to the read.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::control::{ABSENT, CUT, ENDED, FAULT, HOST_WORD, REQUIRED, STALLED};
use crate::math::{LocalAdd, Shortcuts};
use crate::racy::Load;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

/// Tokens take turns on so many words, each in a cache line of its own.
const SLOTS: u32 = 256;
const SLOT_WORDS: u32 = 16;
/// A longer launch hides the read of its status anyway.
const SPIN: Duration = Duration::from_micros(40);

/// A backend's instructions for it. None need order the block's own accesses, since a sync comes before them.
#[derive(Clone, Copy, Debug)]
pub struct SignalCode {
    /// Counts a word up to the given value and then back to zero, as a release and an acquire. Returns what it was.
    pub count: LocalAdd,
    /// A load at the scope of the device.
    pub load: Load<u32>,
    /// Stores a word at an address of the host.
    pub store: fn(&Scope, NativeExpand<u64>, NativeExpand<u32>),
}

/// The host's words for the signals of one device.
#[derive(Debug)]
pub struct Signals {
    words: &'static [AtomicU32],
    turn: AtomicU32,
}

impl Signals {
    /// The words that [`new`](Self::new) needs.
    pub const WORDS: usize = (SLOTS * SLOT_WORDS) as usize;

    /// `words` are zero. Their address must be the queue's [host word](crate::Queue::with_host_word).
    pub fn new(words: &'static [AtomicU32; Self::WORDS]) -> Self {
        let turn = AtomicU32::new(0);
        Self { words, turn }
    }

    /// It is even. Its word is cleared, since the tokens wrap. Zero asks for no signal.
    pub(crate) fn token(&self) -> u32 {
        let token = self.turn.fetch_add(2, Ordering::Relaxed);
        self.word(token).store(0, Ordering::Relaxed);
        token
    }

    /// Waits a short time for the launch with this token, and says whether it has succeeded by then.
    pub(crate) fn has_succeeded(&self, token: u32) -> bool {
        let start = Instant::now();
        loop {
            let seen = self.word(token).load(Ordering::Acquire);
            if seen & !1 == token || start.elapsed() > SPIN {
                return seen == token;
            }
            std::hint::spin_loop();
        }
    }

    fn word(&self, token: u32) -> &AtomicU32 {
        &self.words[slot(token) as usize]
    }
}

#[cube]
fn slot(token: u32) -> u32 {
    token / 2 % SLOTS * SLOT_WORDS
}

/// Ends a kernel, after all that could report a fault. The last block writes the token, plus one unless all went well.
#[cube]
pub(crate) fn signal(control: &[Atomic<u32>], token: u32) {
    let code = signal_code();
    if comptime!(code.is_some()) {
        if token != 0 {
            sync_cube();
            if UNIT_POS == 0 {
                let last = CUBE_COUNT_X - 1;
                if count(control, ENDED, last) == last {
                    let (low, high) = (load(control, HOST_WORD), load(control, HOST_WORD + 1));
                    let mut status = 0u32;
                    #[unroll]
                    for nth in 0..5usize {
                        let word = comptime!([STALLED, CUT, ABSENT, REQUIRED, FAULT][nth]);
                        status |= load(control, word.runtime());
                    }
                    let words = u64::cast_from(low) | u64::cast_from(high) << 32u64;
                    store(
                        words + u64::cast_from(4 * slot(token)),
                        token + min(status, 1u32),
                    );
                }
            }
        }
    }
}

#[cube]
fn signal_code() -> comptime_type!(Option<SignalCode>) {
    intrinsic!(|scope| scope.ctx().aux_ty::<Shortcuts>().signal)
}

fn code(scope: &Scope) -> SignalCode {
    signal_code::expand(scope).expect("`signal` has looked")
}

#[cube]
#[allow(unused_variables)]
fn count(words: &[Atomic<u32>], at: usize, last: u32) -> u32 {
    intrinsic!(|scope| (code(scope).count)(scope, words, at, last))
}

#[cube]
#[allow(unused_variables)]
fn load(words: &[Atomic<u32>], at: usize) -> u32 {
    intrinsic!(|scope| (code(scope).load)(scope, words, at))
}

#[cube]
#[allow(unused_variables)]
fn store(address: u64, word: u32) {
    intrinsic!(|scope| (code(scope).store)(scope, address, word))
}
