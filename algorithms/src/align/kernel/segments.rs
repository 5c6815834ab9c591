//! The rows of a lane, and the recurrence.

use super::costs::{Costs, Table};
use super::layout::{Layout, MOST_ROWS};
use super::task::Task;
use super::traceback::{ACROSS, ACROSS_EXTENDS, DIAGONAL, DOWN_EXTENDS, DOWNWARDS, MOVE_BITS};
use super::window::{CODE, DOWN, OPENED, Window};
use super::{Args, Scores, Width, Words};
use gridstep_core::prelude::*;

/// A *key* is a score times this, plus the number of rows below its own in a segment.
pub(super) const KEY_ROWS: u32 = MOST_ROWS as u32;

/// Scores are held as *opened*, less the cost of opening a gap, since both kinds of gap need that.
#[derive(CubeType)]
pub(super) struct Segments {
    pub(super) codes: Box<[Words]>,
    /// Of each row's latest cell.
    pub(super) opened: Box<[Scores]>,
    /// The best score of each row's next cell that ends in a gap along the row.
    pub(super) across: Box<[Scores]>,
    /// The latest cell of the row above the first, opened.
    pub(super) corner: Scores,
    /// The key of the strip's best cell so far, and its column.
    pub(super) best: Words,
    pub(super) best_column: Words,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Segments {
    pub(super) fn new<G: Grid>(#[comptime] layout: Layout) -> Segments {
        Segments {
            codes: G::private::<Words>(layout.rows),
            opened: G::private::<Scores>(layout.rows),
            across: G::private::<Scores>(layout.rows),
            corner: Scores::new(0),
            best: Words::new(0),
            best_column: Words::new(0),
            layout,
        }
    }

    /// Takes the rows from `first_row` on, before their first column.
    pub(super) fn begin<G: Grid>(
        &mut self,
        args: &Args,
        table: &Table,
        task: &Task,
        first_row: i32,
    ) {
        let (layout, costs) = (comptime!(self.layout), &args.costs);
        #[unroll(layout.unrolls)]
        for nth in 0..layout.rows {
            let mut codes = Words::new(0);
            #[unroll]
            for segment in 0..layout.width {
                let row = first_row + (segment * layout.rows + nth) as i32;
                let letter = task.letter(args.queries, task.query, max(row - 1, 0i32) as u32);
                let letter = select(row > 0, letter, costs.letters);
                codes.insert(segment, table.query_code::<G>(costs, letter));
            }
            let opened = opened_border(costs, task, first_row + nth as i32, layout);
            self.codes[nth] = codes;
            self.opened[nth] = opened;
            self.across[nth] = opened;
        }
        self.corner = opened_border(costs, task, first_row - 1, layout);
        self.best = Words::new(0);
    }

    /// Moves each segment that is `live` on to its column. Returns its cells' moves, if they are traced.
    pub(super) fn advance(
        &mut self,
        window: &mut Window,
        costs: &Costs,
        table: &Table,
        step: usize,
        columns: Words,
        live: Vector<bool, Width>,
    ) -> Words {
        let layout = comptime!(self.layout);
        let (open, extend) = (Scores::new(costs.open), Scores::new(costs.extend));
        let floor = Scores::new(costs.floor);
        let codes = Words::cast_from(window.read(CODE, step));
        let mut down = window.read(DOWN, step);
        let mut opened = window.read(OPENED, step);
        let mut corner = self.corner;
        self.corner = where_live(live, opened, corner, layout);
        let mut best = Words::new(0);
        let mut moves = Words::new(0);
        #[unroll]
        for row in 0..layout.rows {
            let across = self.across[row];
            let matched = corner + table.gain(self.codes[row], codes);
            let score = max(max(max(matched, across), floor), down);
            corner = self.opened[row];
            opened = score - open;
            if comptime!(layout.traces) {
                let source = select_many(score.equal(&across), word(ACROSS), word(DOWNWARDS));
                moves = (moves << word(MOVE_BITS))
                    | select_many(score.equal(&matched), word(DIAGONAL), source)
                    | flag((across - extend).greater_than(&opened), ACROSS_EXTENDS)
                    | flag((down - extend).greater_than(&opened), DOWN_EXTENDS);
            } else {
                let below = word(comptime!((layout.rows - 1 - row) as u32));
                best = max(best, Words::cast_from(score) * word(KEY_ROWS) + below);
            }
            down = max(down - extend, opened);
            self.across[row] = where_live(live, max(across - extend, opened), across, layout);
            self.opened[row] = where_live(live, opened, corner, layout);
        }
        window.write(OPENED, step, opened);
        window.write(DOWN, step, down);

        let best = select_many(live, best, word(0u32));
        let is_better = best.greater_than(&(self.best | word(comptime!(KEY_ROWS - 1))));
        self.best_column = select_many(is_better, columns, self.best_column);
        self.best = select_many(is_better, best, self.best);
        moves
    }
}

/// For the same row of each segment.
#[cube]
fn opened_border(costs: &Costs, task: &Task, row: i32, #[comptime] layout: Layout) -> Scores {
    let mut border = Scores::new(0);
    #[unroll]
    for segment in 0..layout.width {
        let own_row = row + comptime!((segment * layout.rows) as i32);
        border.insert(segment, costs.border(task, own_row));
    }
    border - Scores::new(costs.open)
}

/// A lane with one segment does not advance unless that is live.
#[cube]
fn where_live(
    live: Vector<bool, Width>,
    new: Scores,
    old: Scores,
    #[comptime] layout: Layout,
) -> Scores {
    if comptime!(layout.width > 1) {
        select_many(live, new, old)
    } else {
        new
    }
}

#[cube]
fn word(#[comptime] value: u32) -> Words {
    Words::new(value)
}

#[cube]
fn flag(is_set: Vector<bool, Width>, #[comptime] bit: u32) -> Words {
    select_many(is_set, word(bit), word(0u32))
}
