//! The arguments that all solvers share, and each system's place and status in them.

use super::array::{Input, Output, Rhs};
use super::factors::FactorStore;
use super::real::Types;
use super::status::{AGAIN, DECLINED};
use gridstep_core::prelude::*;

/// Words for each system of a ragged batch: its number, its start and its rows.
pub(crate) const MEMBER_WORDS: usize = 3;

/// Flags that say that work is pending: one for the systems that are declined, and one for each
/// later attempt of the stable method.
pub(crate) const PENDING_WORDS: usize = 3;

/// What of a problem changes a kernel's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub(crate) ragged: bool,
    /// The host has swapped the outer bands, and the kernel shifts them by a row.
    pub(crate) transposed: bool,
    /// The right-hand side is read from `x`.
    pub(crate) in_place: bool,
    /// `rhs` is scratch, which keeps a right-hand side that is in place for a later attempt.
    pub(crate) has_spare: bool,
    /// The rows in a packet. Above one, every packet lies wholly inside a system.
    pub(crate) width: usize,
    /// Whether in every array each row is next to the one before.
    pub(crate) dense: bool,
}

#[arguments]
pub(crate) struct Data {
    types: Types,
    pub(super) x: Output,
    pub(super) lower: Input,
    pub(super) diag: Input,
    pub(super) upper: Input,
    pub(super) rhs: Rhs,
    /// The flags of pending work, and then a word for each system.
    statuses: &mut [u32],
    /// A system that needs more work puts this in a flag. It differs from call to call, so a flag
    /// needs no reset, and one that is left on only costs time.
    call: u32,
    members: &[u32],
    pub(super) factors: FactorStore,
    pub(super) systems: usize,
    /// The extent of the faster of the two axes that number the systems.
    inner: usize,
    /// The rows of a system, or of the longest.
    pub(super) rows: usize,
    /// One if the systems are. A `bool` is computed at the kernel's start, and makes the stable method spill registers.
    pub(super) periodic: u32,
    #[comptime]
    pub(super) form: Form,
}

/// Which system a slot works on. One past the last works on the last, and stores nothing.
#[derive(CubeType)]
pub(super) struct Place {
    /// Its place among the systems of this launch.
    pub(super) index: usize,
    /// Its place in the batch.
    pub(super) number: usize,
    pub(super) rows: usize,
    pub(super) exists: bool,
    pub(super) outer: usize,
    pub(super) inner: usize,
    /// Whether an earlier attempt has put `x` in place of its right-hand side.
    pub(super) is_overwritten: bool,
}

#[cube]
impl Place {
    pub(super) fn overwritten_if(self, is_overwritten: bool) -> Place {
        Place {
            index: self.index,
            number: self.number,
            rows: self.rows,
            exists: self.exists,
            outer: self.outer,
            inner: self.inner,
            is_overwritten,
        }
    }
}

#[cube]
impl Data {
    pub(super) fn place(&self, wanted: usize) -> Place {
        let exists = wanted < self.systems;
        let index = min(wanted, self.systems - 1);
        if comptime!(self.form.ragged) {
            Place {
                index,
                number: self.members[index * MEMBER_WORDS] as usize,
                rows: self.members[index * MEMBER_WORDS + 2] as usize,
                exists,
                outer: self.members[index * MEMBER_WORDS + 1] as usize,
                inner: 0usize,
                is_overwritten: false,
            }
        } else {
            Place {
                index,
                number: index,
                rows: self.rows,
                exists,
                outer: index / self.inner,
                inner: index % self.inner,
                is_overwritten: false,
            }
        }
    }

    pub(super) fn status(&self, place: &Place) -> u32 {
        self.statuses[PENDING_WORDS + place.number]
    }

    pub(super) fn set_status(&mut self, place: &Place, status: u32) {
        self.statuses[PENDING_WORDS + place.number] = status;
        if status == DECLINED || status >= AGAIN {
            self.statuses[(status / AGAIN) as usize] = self.call;
        }
    }

    /// Whether any system may be waiting for this attempt of the stable method.
    pub(super) fn may_want(&self, attempt: u32) -> bool {
        self.statuses[attempt as usize] == self.call
    }
}
