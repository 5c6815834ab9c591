//! Release and acquire, as each device spells them.

use crate::control::HOST_WORD;
use crate::fault::control_words;
use cubecl::prelude::*;
use std::marker::PhantomData;

/// How a device makes one block's writes visible to another.
///
/// Suppose that block A calls `fence` and then one of its lanes changes a word, and that a lane of
/// block B loads that change, or a later increment on top of it, and then B calls `fence`.
/// All that A wrote before its fence must then be visible to every lane of B after its own.
#[cube]
pub trait Order: Send + Sync + 'static {
    /// Runs first in every kernel, for whatever the compiler must be told.
    fn prologue(#[comptime] waits: bool);

    /// Waits for the block's other lanes, and orders block-local memory.
    fn block_sync();

    /// Waits for the block's other lanes, and joins their accesses to those of the lane that
    /// speaks for the block.
    fn fence();

    /// Adds one, as a release.
    fn increment(words: &[Atomic<u32>], at: usize);

    /// Adds, as a release and an acquire, and returns the earlier value.
    fn fetch_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32;

    /// Stores, as a release.
    fn store(words: &[Atomic<u32>], at: usize, value: u32);

    /// Loads, as an acquire.
    fn load(words: &[Atomic<u32>], at: usize) -> u32;

    /// Follows a poll that failed, `waited` ticks into a wait. Returns how many more have passed,
    /// at least one. [`Pace::tick`](crate::Pace::tick) says how long a tick is.
    fn pause(waited: u32) -> u32;
}

/// The value of [`Queue::with_host_word`](crate::Queue::with_host_word), or else zero. It needs a device with `u64`.
#[cube]
pub fn host_word() -> u64 {
    intrinsic!(|scope| read_host_word::expand(scope, &control_words(scope)))
}

#[cube]
fn read_host_word(control: &[Atomic<u32>]) -> u64 {
    u64::cast_from(control[HOST_WORD].load())
        | u64::cast_from(control[HOST_WORD + 1].load()) << 32u64
}

/// What a compiler must be told first in every kernel.
#[cube]
pub trait Prologue: Send + Sync + 'static {
    /// Tells it.
    fn run();
}

#[cube]
impl Prologue for () {
    fn run() {}
}

/// Relaxed atomics between device-wide fences, which is all that CubeCL offers portably.
///
/// Between blocks it holds only where the compiler in use has `device_memory_scope`.
pub type Storage = StorageAfter<()>;

/// [`Storage`] for a compiler that needs a prologue.
#[derive(Debug)]
pub struct StorageAfter<P>(PhantomData<P>);

#[cube]
impl<P: Prologue> Order for StorageAfter<P> {
    fn prologue(#[comptime] _waits: bool) {
        P::run();
    }

    fn block_sync() {
        sync_cube();
    }
    fn fence() {
        sync_storage();
    }
    fn increment(words: &[Atomic<u32>], at: usize) {
        words[at].fetch_add(1u32);
    }
    fn fetch_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
        words[at].fetch_add(value)
    }
    fn store(words: &[Atomic<u32>], at: usize, value: u32) {
        words[at].store(value);
    }
    fn load(words: &[Atomic<u32>], at: usize) -> u32 {
        words[at].load()
    }
    fn pause(_waited: u32) -> u32 {
        1u32.runtime()
    }
}
