//! Faster instructions than CubeCL's, for kernels that NVRTC compiles.
//!
//! The hardware's estimates of reciprocals are within an ulp or two in `f32`. In `f64` they have
//! about 20 bits, and one step of third order makes that 60.

use cubecl::ir::attributes::EntrypointInterface;
use cubecl::prelude::*;
use cubecl_cpp::cuda::ptx::generic_to_shared;
use gridstep_core::SignalCode;
use gridstep_core::math::{Shortcut, Shortcuts};
use gridstep_core::racy::Access;

/// More than a lane has with two blocks of 1,024 lanes or three of 512.
const LIVE_REGISTERS: usize = 42;

#[cube]
pub(crate) fn adopt_shortcuts() {
    intrinsic!(|scope| {
        let mut shortcuts = Shortcuts::default();
        shortcuts.reciprocal = Some(Shortcut {
            single: single_reciprocal::expand,
            double: double_reciprocal::expand,
        });
        shortcuts.inverse_sqrt = Some(Shortcut {
            single: single_inverse_sqrt::expand,
            double: double_inverse_sqrt::expand,
        });
        shortcuts.local_add = Some(local_add::expand);
        shortcuts.local_store = Some(local_store::expand);
        shortcuts.racy_u32 = Some(Access {
            peek: peek::expand::<u32>,
            poke: poke::expand::<u32>,
        });
        shortcuts.racy_u64 = Some(Access {
            peek: peek::expand::<u64>,
            poke: poke::expand::<u64>,
        });
        shortcuts.shuffle = Some(shuffle::expand);
        shortcuts.shuffle_up = Some(shuffle_up::expand);
        shortcuts.halves = Some(crate::order::halves::ASSEMBLED);
        shortcuts.settled = Some(settled::expand);
        shortcuts.make_room = Some(widen_launch_bounds);
        shortcuts.take_registers = Some(take_registers::expand);
        shortcuts.keep_order = Some(keep_order::expand);
        shortcuts.sync_orders_storage = true;
        shortcuts.signal = Some(SignalCode {
            count: count_in::expand,
            load: load_status::expand,
            store: store_to_host::expand,
        });
        shortcuts.adopt(scope);
    })
}

/// CubeCL has no word for the blocks on a multiprocessor, but bounds for one larger block ask for
/// the same registers. Its C++ uses this attribute for `__launch_bounds__` alone.
fn widen_launch_bounds(scope: &Scope, blocks: u32) {
    const MAX_LANES: u32 = 1024;
    let kernel = scope.state().entry_func;
    if let Some(mut abi) = kernel.get_entrypoint_abi(scope.ctx()) {
        let lanes = abi.cube_dim.x;
        // With one more warp, the assembler does not spill registers to make room for a second block.
        abi.cube_dim.x = lanes.saturating_mul(blocks).max(lanes + 32).min(MAX_LANES);
        kernel.set_entrypoint_abi(scope.ctx_mut(), abi);
    }
}

/// To fit 32 registers, and so a second block of 1,024 lanes, the assembler would wait for each load before
/// it starts the next. Launch bounds cannot forbid that here, but code that needs more does. It never runs.
#[cube]
fn take_registers() {
    let multiprocessors: u32;
    gpu_asm!("mov.u32 {}, %%nsmid;", out(_) multiprocessors);
    if multiprocessors == 0 {
        let mut ticks = Sequence::<u32>::new();
        #[unroll]
        for _ in 0..LIVE_REGISTERS {
            let tick: u32;
            gpu_asm!("mov.u32 {}, %%clock;", out(_) tick);
            ticks.push(tick * 3);
        }
        let mut mixed = 1u32;
        #[unroll]
        for nth in 0..LIVE_REGISTERS {
            mixed = mixed * ticks[comptime!(LIVE_REGISTERS - 1 - nth)] + 1;
        }
        gpu_asm!("nanosleep.u32 {};", in(_) mixed + 1);
    }
}

/// The event only adds to a profiler's counter, and the assembler schedules nothing across it.
#[cube]
fn keep_order() {
    gpu_asm!("pmevent 15;");
}

/// CubeCL asks which lanes are active before each shuffle, which takes longer than the shuffle.
#[cube]
fn shuffle(word: u32, lane: u32) -> u32 {
    let other: u32;
    gpu_asm!("shfl.sync.idx.b32 {}, {}, {}, 31, -1;", out(_) other, in(_) word, in(_) lane, options(nomem));
    other
}

#[cube]
fn shuffle_up(word: u32, distance: u32) -> u32 {
    let other: u32;
    gpu_asm!("shfl.sync.up.b32 {}, {}, {}, 0, -1;", out(_) other, in(_) word, in(_) distance, options(nomem));
    other
}

/// CubeCL's atomics take generic addresses, which miss the units of shared memory.
#[cube]
fn local_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
    let word = generic_to_shared::<Atomic<u32>>(words[at..at + 1].as_ptr());
    let before: u32;
    gpu_asm!("atom.shared.add.u32 {}, [{}], {};", out(_) before, in(_) word, in(_) value);
    before
}

/// CubeCL's atomic store is an exchange.
#[cube]
fn local_store(words: &[Atomic<u32>], at: usize, value: u32) {
    let word = generic_to_shared::<Atomic<u32>>(words[at..at + 1].as_ptr());
    gpu_asm!("st.relaxed.cta.shared.u32 [{}], {};", in(_) word, in(_) value);
}

/// At the scope of a block, a load may end in the multiprocessor's cache. The barrier orders it after
/// the writes of earlier phases, as it does a plain load.
#[cube]
fn settled(words: &[Atomic<u32>], at: usize) -> u32 {
    let word = words[at..at + 1].as_ptr();
    let seen: u32;
    gpu_asm!("ld.relaxed.cta.u32 {}, [{}];", out(_) seen, in(_) word);
    seen
}

/// PTX's memory model covers a race between blocks only at the scope of the device.
#[cube]
fn peek<W: Int>(words: &[Atomic<W>], at: usize) -> W {
    let word = words[at..at + 1].as_ptr();
    if comptime!(size_of::<W>() == 8) {
        let seen: W;
        gpu_asm!("ld.relaxed.gpu.u64 {}, [{}];", out(_) seen, in(_) word);
        seen
    } else {
        let seen: W;
        gpu_asm!("ld.relaxed.gpu.u32 {}, [{}];", out(_) seen, in(_) word);
        seen
    }
}

/// CubeCL's atomic store is an exchange.
#[cube]
fn poke<W: Int>(words: &[Atomic<W>], at: usize, value: W) {
    let word = words[at..at + 1].as_ptr();
    if comptime!(size_of::<W>() == 8) {
        gpu_asm!("st.relaxed.gpu.u64 [{}], {};", in(_) word, in(_) value);
    } else {
        gpu_asm!("st.relaxed.gpu.u32 [{}], {};", in(_) word, in(_) value);
    }
}

// The signal's instructions say `nomem`, or CubeCL would take every buffer of the kernel for written.
#[cube]
fn count_in(words: &[Atomic<u32>], at: usize, last: u32) -> u32 {
    let word = words[at..at + 1].as_ptr();
    let before: u32;
    gpu_asm!("atom.acq_rel.gpu.inc.u32 {}, [{}], {};", out(_) before, in(_) word, in(_) last, options(nomem));
    before
}

#[cube]
fn load_status(words: &[Atomic<u32>], at: usize) -> u32 {
    let word = words[at..at + 1].as_ptr();
    let seen: u32;
    gpu_asm!("ld.relaxed.gpu.u32 {}, [{}];", out(_) seen, in(_) word, options(nomem));
    seen
}

#[cube]
fn store_to_host(address: u64, word: u32) {
    gpu_asm!("st.relaxed.sys.global.u32 [{}], {};", in(_) address, in(_) word, options(nomem));
}

#[cube]
fn single_reciprocal(value: f32) -> f32 {
    let estimate: f32;
    gpu_asm!("rcp.approx.ftz.f32 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    estimate
}

#[cube]
fn double_reciprocal(value: f64) -> f64 {
    let estimate: f64;
    gpu_asm!("rcp.approx.ftz.f64 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    let error = fma(-value, estimate, 1.0f64);
    fma(estimate, fma(error, error, error), estimate)
}

#[cube]
fn single_inverse_sqrt(value: f32) -> f32 {
    let estimate: f32;
    gpu_asm!("rsqrt.approx.ftz.f32 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    estimate
}

#[cube]
fn double_inverse_sqrt(value: f64) -> f64 {
    let estimate: f64;
    gpu_asm!("rsqrt.approx.ftz.f64 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    let error = fma(-(value * estimate), estimate, 1.0f64);
    fma(estimate * error, fma(error, 0.375f64, 0.5f64), estimate)
}
