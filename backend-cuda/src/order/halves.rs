//! Operations on pairs of `i16`, which the assembler fuses into Hopper's DPX instructions.

use cubecl::prelude::*;
use gridstep_core::halves::Operations;

/// For NVRTC, whose compiler does not find them in plain code.
pub(super) const ASSEMBLED: Operations = Operations {
    larger: larger::expand,
    sum: sum::expand,
    lows: lows::expand,
    highs: highs::expand,
};

#[cube]
fn larger(one: u32, other: u32) -> u32 {
    let both: u32;
    gpu_asm!("max.s16x2 {}, {}, {};", out(_) both, in(_) one, in(_) other, options(pure, nomem));
    both
}

#[cube]
fn sum(one: u32, other: u32) -> u32 {
    let both: u32;
    gpu_asm!("add.s16x2 {}, {}, {};", out(_) both, in(_) one, in(_) other, options(pure, nomem));
    both
}

#[cube]
fn lows(one: u32, other: u32) -> u32 {
    let both: u32;
    gpu_asm!("prmt.b32 {}, {}, {}, 0x5410;", out(_) both, in(_) one, in(_) other, options(pure, nomem));
    both
}

#[cube]
fn highs(one: u32, other: u32) -> u32 {
    let both: u32;
    gpu_asm!("prmt.b32 {}, {}, {}, 0x7632;", out(_) both, in(_) one, in(_) other, options(pure, nomem));
    both
}

/// For LLVM, which has no assembly in CubeCL, and makes the same instructions of vectors.
#[cfg(feature = "llvm")]
pub(super) mod vectors {
    use super::*;
    use gridstep_core::math::Shortcuts;

    type Pair = Vector<i16, Const<2>>;

    #[cube]
    pub(in crate::order) fn adopt() {
        intrinsic!(|scope| {
            let mut shortcuts = Shortcuts::default();
            shortcuts.halves = Some(Operations {
                larger: larger::expand,
                sum: sum::expand,
                lows: lows::expand,
                highs: highs::expand,
            });
            shortcuts.adopt(scope);
        })
    }

    #[cube]
    fn larger(one: u32, other: u32) -> u32 {
        u32::reinterpret(max(Pair::reinterpret(one), Pair::reinterpret(other)))
    }

    #[cube]
    fn sum(one: u32, other: u32) -> u32 {
        u32::reinterpret(Pair::reinterpret(one) + Pair::reinterpret(other))
    }

    #[cube]
    fn lows(one: u32, other: u32) -> u32 {
        let mut both = Pair::reinterpret(one);
        both.insert(1usize, Pair::reinterpret(other).extract(0usize));
        u32::reinterpret(both)
    }

    #[cube]
    fn highs(one: u32, other: u32) -> u32 {
        let mut both = Pair::reinterpret(other);
        both.insert(0usize, Pair::reinterpret(one).extract(1usize));
        u32::reinterpret(both)
    }
}
