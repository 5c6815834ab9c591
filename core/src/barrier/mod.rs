//! How blocks find and wait for each other. Only authors of backends need this module.
//!
//! A spinning barrier is safe when four things hold, and each has its place here.
//!
//! 1. **Everyone waited for is running.** Only blocks that answered the roll call (`roll.rs`)
//!    are waited for. The others leave at once.
//! 2. **Running blocks keep running.** No code can ensure this. A backend offers barriers only
//!    on devices where it is known to hold ([`Waiting`](crate::Waiting)).
//! 3. **Writes are visible.** A block releases before it arrives and acquires after it has
//!    waited, by the device's [`Order`].
//! 4. **Loops really run.** Every lane ends with a loop that shows whether the driver has
//!    started to cut them (`seat.rs`).
//!
//! Should any of them fail all the same, every wait is bounded ([`Seat::await_count`]).

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

mod any;
mod counter;
mod flags;
mod neighbour;
mod order;
mod pair;
mod roll;
mod seat;
mod tree;

pub use any::AnyBarrier;
pub use counter::Counter;
pub use flags::Flags;
pub use order::{Order, Prologue, Storage, StorageAfter, host_word};
pub use pair::Pair;
pub use seat::{Seat, SeatExpand};
pub use tree::Tree;

pub(crate) use any::perform;
pub(crate) use seat::{LaunchParams, LaunchParamsExpand, LaunchParamsLaunch};

use cubecl::prelude::*;
use std::marker::PhantomData;

/// A way for all blocks that are present to wait for each other.
#[cube]
pub trait Barrier: Send + Sync + 'static {
    /// What [`Options::barrier`](crate::Options::barrier) calls it.
    const NAME: &'static str;

    /// The release and acquire that it is built on.
    type Order: Order;

    /// Arrives for the [`Seat::round`]th time, and waits until all blocks have.
    ///
    /// Every lane calls it, between two of the order's fences, so one lane may do the work for
    /// its block. It counts with the seat's counters and waits through [`Seat::await_count`].
    fn wait(seat: &mut Seat);
}

/// Stands in for a barrier in launches where no block waits for another.
pub(crate) struct Alone<O>(PhantomData<O>);

#[cube]
impl<O: Order> Barrier for Alone<O> {
    const NAME: &'static str = "none";
    type Order = O;

    fn wait(_seat: &mut Seat) {}
}
