//! The barrier of a tree of counters.

use super::{Barrier, Order, Seat};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// Blocks that share a leaf: about the square root of the blocks that a large GPU holds.
const GROUP: u32 = 16;

/// Blocks count in groups, and each group's first block carries its arrival to the root
/// (Xiao and Feng's tree barrier). Fewer increments contend, and a wait takes two hops.
#[derive(Debug)]
pub struct Tree<O>(PhantomData<O>);

#[cube]
impl<O: Order> Barrier for Tree<O> {
    const NAME: &'static str = "tree";
    type Order = O;

    fn wait(seat: &mut Seat) {
        let (round, present) = (seat.round(), seat.present());
        let leader = seat.rank() - seat.rank() % GROUP;
        let (leaf, root) = (seat.counter_of(leader, 0usize), seat.common_counter());
        let leads = seat.rank() == leader && seat.lane() == 0;

        if seat.lane() == 0 {
            seat.increment::<O>(leaf);
        }
        if leads {
            seat.await_count::<O>(leaf, round * min(present - leader, GROUP));
        }
        if seat.rank() == leader {
            // Passes on what the leader acquired from its group.
            O::fence();
        }
        if leads {
            seat.increment::<O>(root);
        }
        if seat.lane() == 0 {
            seat.await_count::<O>(root, round * present.div_ceil(GROUP));
        }
    }
}
