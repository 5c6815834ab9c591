//! The barrier of one counter.

use super::{Barrier, Order, Seat};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// Every block increments one counter, and polls it (Xiao and Feng's simple barrier).
///
/// The counter is never reset within a launch: round `r` is complete at `r * present`. A block
/// arrives for the next round only after it has seen this one complete, so early arrivals cannot
/// stand in for a missing one.
#[derive(Debug)]
pub struct Counter<O>(PhantomData<O>);

#[cube]
impl<O: Order> Barrier for Counter<O> {
    const NAME: &'static str = "counter";
    type Order = O;

    fn wait(seat: &mut Seat) {
        if seat.lane() == 0 {
            let counter = seat.common_counter();
            seat.increment::<O>(counter);
            seat.await_count::<O>(counter, seat.round() * seat.present());
        }
    }
}
