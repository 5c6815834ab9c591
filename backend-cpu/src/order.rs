//! How threads order their writes, and how they wait.
//!
//! CubeCL's own `sync_cube` has no bound and never yields, so it is not used to wait.

use crate::host_call::{HostFunction, call_host};
use cubecl::prelude::*;
use cubecl_llvm::cpu::ordered_atomic::{
    atomic_fetch_add_acq_rel, atomic_load_acquire, atomic_store_release,
};
use gridstep_core::barrier::{Order, host_word};
use std::time::{Duration, Instant};

/// The unit in which a wait is counted.
pub(crate) const TICK: Duration = Duration::from_nanos(50);
/// A wait spins this long, which is enough when every block has a core.
const SPIN: Duration = Duration::from_micros(20);
/// Until then it offers its core to other threads, and afterwards it sleeps.
const YIELD: Duration = Duration::from_millis(1);
const NAP: Duration = Duration::from_micros(100);
/// The most that one pause counts for, so that a process can be suspended without failing.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// The host's own release and acquire. A block has one lane, so its fences are empty.
pub(crate) struct Threads;

#[cube]
impl Order for Threads {
    fn prologue(#[comptime] waits: bool) {
        // CubeCL gives each unit a thread of its own only if the kernel holds a `sync_cube`.
        // There is always one cube, so this one never runs.
        if comptime!(waits) {
            if CUBE_COUNT_X == 0 {
                sync_cube();
            }
        }
    }
    fn block_sync() {}
    fn fence() {}
    fn increment(words: &[Atomic<u32>], at: usize) {
        atomic_fetch_add_acq_rel(&words[at], 1u32);
    }
    fn fetch_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
        atomic_fetch_add_acq_rel(&words[at], value)
    }
    fn store(words: &[Atomic<u32>], at: usize, value: u32) {
        atomic_store_release(&words[at], value);
    }
    fn load(words: &[Atomic<u32>], at: usize) -> u32 {
        atomic_load_acquire(&words[at])
    }
    fn pause(waited: u32) -> u32 {
        call_host(host_word(), waited)
    }
}

/// The host word of a queue on which [`Threads`] wait.
pub(crate) fn back_off_address() -> u64 {
    back_off as HostFunction as usize as u64
}

/// Lets some time pass, more of it the longer the wait has been, and returns it in ticks.
extern "C" fn back_off(waited: u32) -> u32 {
    let waited = TICK * waited;
    if waited < SPIN {
        std::hint::spin_loop();
        std::hint::spin_loop();
        return 1;
    }
    let start = Instant::now();
    if waited < YIELD {
        std::thread::yield_now();
    } else {
        std::thread::sleep(NAP);
    }
    start.elapsed().min(LONGEST_PAUSE).div_duration_f32(TICK) as u32 + 1
}
