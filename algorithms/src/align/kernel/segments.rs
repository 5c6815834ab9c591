//! The rows of a lane, and the recurrence.

use super::costs::{Costs, Table};
use super::layout::{Layout, MOST_ROWS};
use super::task::{KEEPS_EDGE, Task};
use super::traceback::{ACROSS, ACROSS_EXTENDS, DIAGONAL, DOWN_EXTENDS, DOWNWARDS, MOVE_BITS};
use super::window::{CODE, DOWN, OPENED, Window};
use super::{Args, Scores, Width, Words};
use gridstep_core::prelude::*;

/// A *key* is a score times this, plus the number of rows below its own in a segment.
const KEY_ROWS: u32 = MOST_ROWS as u32;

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
    /// The key of the strip's best cell so far, and its column. For an end at the rim, it is the best score of the
    /// last row, above the floor.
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
            } else if comptime!(!layout.ends_at_rim) {
                let below = word(comptime!((layout.rows - 1 - row) as u32));
                best = max(best, Words::cast_from(score) * word(KEY_ROWS) + below);
            }
            down = max(down - extend, opened);
            self.across[row] = where_live(live, max(across - extend, opened), across, layout);
            self.opened[row] = where_live(live, opened, corner, layout);
        }
        window.write(OPENED, step, opened);
        window.write(DOWN, step, down);

        if comptime!(layout.ends_at_rim) {
            best = Words::cast_from(opened + open - floor);
        }
        let best = select_many(live, best, word(0u32));
        let row_bits = comptime!(if layout.ends_at_rim { 0 } else { KEY_ROWS - 1 });
        let is_better = best.greater_than(&(self.best | word(row_bits)));
        self.best_column = select_many(is_better, columns, self.best_column);
        self.best = select_many(is_better, best, self.best);
        moves
    }

    /// After the last column: the score of each segment's best cell, its row and its column.
    pub(super) fn best_anywhere(&self, first_row: i32) -> (Words, Scores, Words) {
        let layout = comptime!(self.layout);
        let last_rows = same_rows(first_row + comptime!(layout.rows as i32 - 1), layout);
        let below = Scores::cast_from(self.best % word(KEY_ROWS));
        (
            self.best / word(KEY_ROWS),
            last_rows - below,
            self.best_column,
        )
    }

    /// The same among the cells in which an alignment may end, with scores above the floor.
    pub(super) fn best_at_rim(
        &self,
        costs: &Costs,
        task: &Task,
        first_row: i32,
    ) -> (Words, Scores, Words) {
        let layout = comptime!(self.layout);
        // A strip whose edge is kept is not the last of its pipeline.
        let last_row = select(task.has(KEEPS_EDGE), i32::MAX, task.last_row);
        let least_row = Scores::new(select(costs.has_free_end, 1i32, last_row));
        let mut best = Words::new(0);
        let mut best_rows = Scores::new(0);
        #[unroll(layout.unrolls)]
        for row in 0..layout.rows {
            let rows = same_rows(first_row + row as i32, layout);
            let scores = Words::cast_from(self.opened[row] + Scores::new(costs.open - costs.floor));
            let scores = select_many(rows.less_than(&least_row), word(0u32), scores);
            best_rows = select_many(scores.greater_than(&best), rows, best_rows);
            best = max(best, scores);
        }

        let rows = same_rows(first_row + comptime!(layout.rows as i32 - 1), layout);
        let is_free = rows.equal(&Scores::new(select(costs.has_free_end, last_row, i32::MAX)));
        let last_columns = Words::new(task.columns - 1);
        let is_earlier = self.best_column.less_than(&last_columns);
        let rival = select_many(
            is_free,
            select_many(is_earlier, self.best, word(0u32)),
            word(0u32),
        );
        let loses = rival.less_than(&best);
        (
            max(best, rival),
            select_many(loses, best_rows, rows),
            select_many(loses, last_columns, self.best_column),
        )
    }
}

/// A row of a lane's first segment, and the same of the others.
#[cube]
fn same_rows(row: i32, #[comptime] layout: Layout) -> Scores {
    let mut rows = Scores::new(row);
    #[unroll]
    for segment in 1..layout.width {
        rows.insert(segment, row + comptime!((segment * layout.rows) as i32));
    }
    rows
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
