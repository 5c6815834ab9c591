//! The loads under which a device shows the model its speeds.

use super::magnitude::magnitude;
use super::real::{Packet, Real, Types, literal, narrowed, widened};
use gridstep_core::math::reciprocal;
use gridstep_core::prelude::*;
use gridstep_core::{Grid, Stateless, Step};

/// The multiply-adds of a turn of [`Args::arithmetic`], none of which waits for another.
pub(crate) const TURN_OPERATIONS: usize = 16;
/// The packets between two loads of [`Args::hops`]: many cache lines, and no round number.
const HOP: usize = 4099;

/// Each count turns one load on.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    _types: Types,
    source: Box<[Packet]>,
    target: Box<[Packet]>,
    /// Packets that each lane copies.
    copies: u32,
    arithmetic: u32,
    /// Steps of Thomas, each of which waits for the last.
    steps: u32,
    /// Loads, each of which waits for the last.
    hops: u32,
    /// The compiler cannot know that it is.
    zero: u32,
}

pub(crate) struct Gauge;

#[cube]
impl Stateless for Gauge {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let lanes = G::lanes();
        let first = at.block as usize * lanes * max(args.copies, 1u32) as usize + G::lane();
        for copy in 0..args.copies as usize {
            args.target[first + copy * lanes] = args.source[first + copy * lanes];
        }
        if args.arithmetic + args.steps + args.hops > 0 {
            let mut result = Packet::empty();
            result.insert(0usize, narrowed(compute::<G>(&*args, first)));
            args.target[first] = result;
        }
    }
}

#[cube]
fn compute<G: Grid>(args: &Args, first: usize) -> Real {
    let half = Real::cast_from(args.zero) + literal(0.5f32);
    let mut sums = G::private::<Real>(TURN_OPERATIONS);
    #[unroll]
    for index in 0..TURN_OPERATIONS {
        sums[index] = half + literal(comptime!(index as f32));
    }
    for _ in 0..args.arithmetic {
        #[unroll]
        for index in 0..TURN_OPERATIONS {
            sums[index] = sums[index] * half + half;
        }
    }

    let mut ratio = half;
    for _ in 0..args.steps {
        ratio = half * reciprocal::<Real>(literal(2.0f32) - half * ratio);
    }
    let mut at = first;
    for _ in 0..args.hops {
        let zero = (magnitude(widened(args.source[at].extract(0usize))) & args.zero) as usize;
        at = (at + HOP + zero) % args.source.len();
    }
    #[unroll]
    for index in 0..TURN_OPERATIONS {
        ratio += sums[index];
    }
    ratio + Real::cast_from(at)
}
