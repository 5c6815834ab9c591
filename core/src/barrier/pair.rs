//! The barrier of two counters.

use super::{Barrier, Order, Seat};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// As [`Counter`](super::Counter), but even and odd blocks count apart, so that half as many increments queue for
/// a word. Two lanes poll at once, so neither may be able to keep the other from running.
#[derive(Debug)]
pub struct Pair<O>(PhantomData<O>);

#[cube]
impl<O: Order> Barrier for Pair<O> {
    const NAME: &'static str = "pair";
    type Order = O;

    fn wait(seat: &mut Seat) {
        if seat.lane() == 0 {
            seat.increment::<O>(counter(&*seat, seat.rank() % 2));
        }
        for parity in range_stepped(seat.lane(), 2u32, seat.lanes()) {
            let members = (seat.present() + 1 - parity) / 2;
            seat.await_count::<O>(counter(&*seat, parity), seat.round() * members);
        }
    }
}

#[cube]
fn counter(seat: &Seat, parity: u32) -> usize {
    select(
        parity == 0,
        seat.common_counter(),
        seat.counter_of(0u32, 1usize),
    )
}
