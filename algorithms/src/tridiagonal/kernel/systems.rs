//! The systems of a launch: each one's place in the batch, and its status.

use super::status::{AGAIN, DECLINED};
use super::structure::structure;
use gridstep_core::prelude::*;

/// Words for each system of a ragged batch: its number, its start and its entries.
pub(crate) const MEMBER_WORDS: usize = 3;

/// Flags that say that work is pending: one for the systems that are declined, and one for each
/// later attempt of the stable method.
pub(crate) const PENDING_WORDS: usize = 3;

#[arguments]
pub(crate) struct Systems {
    /// The flags of pending work, and then a word for each system.
    statuses: &mut [u32],
    /// A system that needs more work puts this in a flag. It differs from call to call, so a flag
    /// needs no reset, and one that is left on only costs time.
    call: u32,
    members: &[u32],
    pub(super) count: usize,
    /// The extent of the faster of the two axes that number the systems.
    inner: usize,
    /// The rows of a system, or of the longest, as the batch counts them.
    entries: usize,
    /// One if so. Not a `bool`, which would take a register from the kernel's start on.
    pub(super) accepts_underflow: u32,
    #[comptime]
    ragged: bool,
}

/// Which system a slot works on. One past the last works on the last, and stores nothing.
#[derive(CubeType)]
pub(super) struct Place {
    /// Its place among the systems of this launch.
    pub(super) index: usize,
    /// Its place in the batch.
    pub(super) number: usize,
    /// Its rows, as the batch counts them.
    pub(super) entries: usize,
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
            entries: self.entries,
            exists: self.exists,
            outer: self.outer,
            inner: self.inner,
            is_overwritten,
        }
    }

    /// Its rows, of which the last may be short.
    pub(super) fn rows(&self) -> usize {
        rows_of(self.entries)
    }

    /// Its scalar rows.
    pub(super) fn unknowns(&self) -> usize {
        let structure = structure();
        if comptime!(structure.entry_rows() == 1) {
            self.entries
        } else {
            self.entries * comptime!(structure.entry_rows())
        }
    }
}

#[cube]
fn rows_of(entries: usize) -> usize {
    let structure = structure();
    if comptime!(structure.block_entries() == 1) {
        entries
    } else {
        (entries - 1) / comptime!(structure.block_entries()) + 1
    }
}

#[cube]
impl Systems {
    /// Those of the longest system.
    pub(super) fn rows(&self) -> usize {
        rows_of(self.entries)
    }

    pub(super) fn place(&self, wanted: usize) -> Place {
        let exists = wanted < self.count;
        let index = min(wanted, self.count - 1);
        if comptime!(self.ragged) {
            Place {
                index,
                number: self.members[index * MEMBER_WORDS] as usize,
                entries: self.members[index * MEMBER_WORDS + 2] as usize,
                exists,
                outer: self.members[index * MEMBER_WORDS + 1] as usize,
                inner: 0usize,
                is_overwritten: false,
            }
        } else {
            Place {
                index,
                number: index,
                entries: self.entries,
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
