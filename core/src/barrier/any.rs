//! A barrier chosen at run time.
//!
//! A kernel's code is put together when it is first launched, so calling a barrier's part through
//! a pointer costs the device nothing. It saves rustc a copy of the driver for every barrier.

use super::{Barrier, Seat, SeatExpand, seat};
use cubecl::prelude::*;
use std::any::{TypeId, type_name};
use std::hash::{Hash, Hasher};

/// Adds device code that works on a [`Seat`] to the kernel being put together.
pub(crate) type Routine = fn(&Scope, &mut SeatExpand);

/// Any [`Barrier`], as a value.
#[derive(Clone, Copy)]
pub struct AnyBarrier {
    id: TypeId,
    name: &'static str,
    type_name: &'static str,
    pub(crate) join: Routine,
    pub(crate) wait_for_all: Routine,
    pub(crate) wait_for_neighbours: Routine,
    pub(crate) leave: Routine,
}

impl AnyBarrier {
    /// The barrier `B`.
    pub fn of<B: Barrier>() -> Self {
        Self {
            id: TypeId::of::<B>(),
            name: B::NAME,
            type_name: type_name::<B>(),
            join: seat::join::expand::<B::Order>,
            wait_for_all: seat::wait_for_all::expand::<B>,
            wait_for_neighbours: seat::wait_for_neighbours::expand::<B::Order>,
            leave: seat::leave::expand::<B::Order>,
        }
    }

    /// The same barrier under another name, for a backend that offers it with two orders.
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// What [`Options::barrier`](crate::Options::barrier) calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

/// Runs one of a barrier's routines.
#[cube]
#[allow(unused_variables)]
pub(crate) fn perform(#[comptime] routine: Routine, seat: &mut Seat) {
    intrinsic!(|scope| routine(scope, seat))
}

impl PartialEq for AnyBarrier {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for AnyBarrier {}

impl Hash for AnyBarrier {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.type_name.hash(state);
    }
}

impl std::fmt::Debug for AnyBarrier {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.type_name)
    }
}
