//! The microbenchmark that measures a device's speeds for the model.

use super::magnitude::magnitude;
use super::real::{Packet, Real, Types, literal, narrowed, widened};
use gridstep_core::math::reciprocal;
use gridstep_core::prelude::*;

/// The multiply-adds of a turn of `arithmetic`, none of which waits for another.
pub(crate) const TURN_OPERATIONS: usize = 16;
/// The packets between two loads of `hops`: many cache lines, and no round number.
const HOP: usize = 4099;

/// Each count turns one kind of work on.
#[program]
pub(crate) fn microbenchmark<G: Grid>(
    _types: &Types,
    #[host(u32)] source: &[Packet],
    #[host(u32)] target: &mut [Packet],
    /// Packets that each lane copies.
    copies: u32,
    arithmetic: u32,
    /// Steps of Thomas, each of which waits for the last.
    steps: u32,
    /// Loads, each of which waits for the last.
    hops: u32,
    /// The compiler cannot know that it is.
    zero: u32,
    at: &Step,
) {
    let lanes = G::lanes();
    let first = at.block as usize * lanes * max(copies, 1u32) as usize + G::lane();
    for copy in 0..copies as usize {
        target[first + copy * lanes] = source[first + copy * lanes];
    }
    if arithmetic + steps + hops > 0 {
        let mut result = Packet::empty();
        let value = compute::<G>(source, first, arithmetic, steps, hops, zero);
        result.insert(0usize, narrowed(value));
        target[first] = result;
    }
}

#[cube]
fn compute<G: Grid>(
    source: &[Packet],
    first: usize,
    arithmetic: u32,
    steps: u32,
    hops: u32,
    zero: u32,
) -> Real {
    let half = Real::cast_from(zero) + literal(0.5f32);
    let mut sums = G::private::<Real>(TURN_OPERATIONS);
    #[unroll]
    for index in 0..TURN_OPERATIONS {
        sums[index] = half + literal(comptime!(index as f32));
    }
    for _ in 0..arithmetic {
        #[unroll]
        for index in 0..TURN_OPERATIONS {
            sums[index] = sums[index] * half + half;
        }
    }

    let mut ratio = half;
    for _ in 0..steps {
        ratio = half * reciprocal::<Real>(literal(2.0f32) - half * ratio);
    }
    let mut at = first;
    for _ in 0..hops {
        let nothing = (magnitude(widened(source[at].extract(0usize))) & zero) as usize;
        at = (at + HOP + nothing) % source.len();
    }
    #[unroll]
    for index in 0..TURN_OPERATIONS {
        ratio += sums[index];
    }
    ratio + Real::cast_from(at)
}
