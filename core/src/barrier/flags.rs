//! The barrier of one flag for each block.

use super::{Barrier, Order, Seat};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// Each block raises a flag of its own; the lanes of block 0 watch them all, and then raise a
/// second flag for each (Xiao and Feng's lock-free barrier). No word has two writers.
#[derive(Debug)]
pub struct Flags<O>(PhantomData<O>);

#[cube]
impl<O: Order> Barrier for Flags<O> {
    const NAME: &'static str = "flags";
    type Order = O;

    fn wait(seat: &mut Seat) {
        let (rank, round) = (seat.rank(), seat.round());
        if rank == 0 {
            let first = seat.lane() + 1;
            for other in range_stepped(first, seat.present(), seat.lanes()) {
                seat.await_count::<O>(seat.counter_of(other, 0usize), round);
            }
            O::fence();
            for other in range_stepped(first, seat.present(), seat.lanes()) {
                seat.set_count::<O>(seat.counter_of(other, 1usize), round);
            }
        } else if seat.lane() == 0 {
            seat.set_count::<O>(seat.counter_of(rank, 0usize), round);
            seat.await_count::<O>(seat.counter_of(rank, 1usize), round);
        }
    }
}
