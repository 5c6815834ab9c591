//! Collectives of one block. All its lanes must call them together.

use super::{Operator, Sum};
use crate::Grid;
use cubecl::prelude::*;

/// Every lane's value, combined by `Op`. It declares local memory of one `T` for each lane.
#[cube]
pub fn block_reduce<G: Grid, T: Numeric, Op: Operator>(value: T) -> T {
    let lanes = G::lanes();
    let partials = scan::<G, T, Op>(value);
    partials[comptime!(lanes - 1)]
}

/// The sum of the values of the lanes before this one, and the sum of all. It declares local
/// memory of one `T` for each lane.
#[cube]
pub fn block_prefix_sum<G: Grid, T: Numeric>(value: T) -> (T, T) {
    let lanes = G::lanes();
    let sums = scan::<G, T, Sum>(value);
    let mut before = T::from_int(0);
    if G::lane() > 0 {
        before = sums[G::lane() - 1];
    }
    (before, sums[comptime!(lanes - 1)])
}

/// For each lane, its value combined with those before it.
#[cube]
fn scan<G: Grid, T: Numeric, Op: Operator>(value: T) -> Box<[T]> {
    let lanes = G::lanes();
    let lane = G::lane();
    let mut partials = G::local::<T>(lanes);
    let mut partial = value;
    // In a loop, other lanes may still be reading the last result.
    G::block_sync();
    partials[lane] = partial;
    G::block_sync();
    #[unroll]
    for level in 0..comptime!(lanes.next_power_of_two().ilog2() as usize) {
        let distance = comptime!(1usize << level);
        if lane >= distance {
            partial = Op::combine::<T>(partials[lane - distance], partial);
        }
        G::block_sync();
        partials[lane] = partial;
        G::block_sync();
    }
    partials
}
