//! What letters gain and gaps cost.

use super::layout::Layout;
use super::task::{GAP_CONTINUES, Task};
use super::{Scores, Words};
use gridstep_core::prelude::*;

/// The least score of a global alignment. No path from here gains enough to matter.
pub(crate) const HOPELESS: i32 = -(1 << 29);
/// The code of a row of padding, where letters are compared.
const PADDING: u32 = u32::MAX;

#[arguments]
pub(crate) struct Costs {
    /// The score of each pair of letters with `open` added, by the query's letter. A last row is
    /// for padding.
    gains: &[i32],
    pub(super) letters: u32,
    /// Where letters are compared, those from this one on match nothing.
    matching: u32,
    pub(super) open: i32,
    pub(super) extend: i32,
    /// A longer gap is hopeless.
    longest_gap: i32,
    /// The least score of a cell: zero if alignments are local, and else [`HOPELESS`].
    pub(super) floor: i32,
    /// The same before the first row and the first column: zero if leading gaps are free.
    pub(super) border_floor: i32,
    /// Whether an alignment that ends at the rim may end before the last cell.
    pub(super) has_free_end: bool,
}

#[cube]
impl Costs {
    /// The score of a row before its first column.
    pub(super) fn border(&self, task: &Task, row: i32) -> i32 {
        let first = select(task.has(GAP_CONTINUES), self.extend, self.open);
        let gap = first + min(max(row - 1, 0i32), self.longest_gap) * self.extend;
        max(
            select(row < 0, HOPELESS, select(row == 0, 0i32, -gap)),
            self.border_floor,
        )
    }

    /// Whether no strip is above the one that starts in `row`. A global alignment needs row 0.
    pub(super) fn is_top(&self, row: i32) -> bool {
        row <= select(self.border_floor == 0, 1i32, 0i32)
    }
}

/// The gains, in local memory. Letters are held as *codes*, whose sum is a place in the table.
#[derive(CubeType)]
pub(super) struct Table {
    gains: Box<[i32]>,
    same: i32,
    other: i32,
    padding: i32,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Table {
    pub(super) fn new<G: Grid>(costs: &Costs, #[comptime] layout: Layout) -> Table {
        Table {
            gains: G::local::<i32>(comptime!((layout.table_len * layout.copies).max(1))),
            same: costs.gains[0],
            other: costs.gains[1],
            padding: costs.open,
            layout,
        }
    }

    pub(super) fn fill<G: Grid>(&mut self, costs: &Costs) {
        let layout = comptime!(self.layout);
        if comptime!(layout.table_len > 0) {
            let len = ((costs.letters + 1) * costs.letters) as usize * layout.copies;
            for at in range_stepped(G::lane(), len, layout.lanes) {
                self.gains[at] = costs.gains[at / layout.copies];
            }
        }
    }

    pub(super) fn query_code<G: Grid>(&self, costs: &Costs, letter: u32) -> u32 {
        let copies = comptime!(self.layout.copies as u32);
        if comptime!(self.layout.table_len > 0) {
            letter * costs.letters * copies + G::lane() as u32 % copies
        } else {
            select(
                letter < costs.matching,
                letter,
                select(letter < costs.letters, costs.letters, PADDING),
            )
        }
    }

    pub(super) fn target_code(&self, letter: u32) -> u32 {
        letter * comptime!(self.layout.copies as u32)
    }

    pub(super) fn gain(&self, query: Words, target: Words) -> Scores {
        let mut gain = Scores::new(self.other);
        if comptime!(self.layout.table_len > 0) {
            let places = query + target;
            #[unroll]
            for segment in 0..comptime!(self.layout.width) {
                gain.insert(segment, self.gains[places.extract(segment) as usize]);
            }
        } else {
            gain = select_many(query.equal(&target), Scores::new(self.same), gain);
            // Rows of padding must pass the zeros of a free border on.
            if comptime!(self.layout.ends_at_rim) {
                gain = select_many(
                    query.equal(&Words::new(PADDING)),
                    Scores::new(self.padding),
                    gain,
                );
            }
        }
        gain
    }
}
