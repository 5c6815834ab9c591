//! The state of a group of lanes, and how it sweeps its tasks.

use super::costs::Table;
use super::layout::{Layout, TRACED_ROWS};
use super::segments::Segments;
use super::task::{KEEPS_EDGE, Task};
use super::window::{CODE, DOWN, FIELDS, OPENED, Window};
use super::{Args, BEST_WORDS, Words};
use gridstep_core::prelude::*;

#[derive(CubeType)]
pub(crate) struct Wavefront {
    pub(super) task: u32,
    /// The first row of the strip.
    pub(super) row: i32,
    /// The strip's next turn. It is negative while the strip above gets ahead.
    pub(super) turn: i32,
    pub(super) segments: Segments,
    pub(super) window: Window,
    pub(super) table: Table,
    #[cube(comptime)]
    pub(super) layout: Layout,
}

#[cube]
impl Wavefront {
    /// Loads and sweeps the next columns, and stores the edge of the turn before.
    pub(super) fn take_turn<G: Grid>(&mut self, args: &mut Args) {
        let layout = comptime!(self.layout);
        let (segments, strip_rows) =
            comptime!((layout.segments() as u32, layout.strip_rows() as i32));
        let task = Task::read(args.tasks, self.task);
        let first = self.turn as u32 * segments;
        if first == 0 {
            let row = self.first_row(self.window.segment);
            self.segments.begin::<G>(&*args, &self.table, &task, row);
        }
        self.load_columns(&*args, &task, first);
        self.window.group.sync::<G>();
        for step in 0..min(segments, task.columns + segments - 1 - first) {
            self.sweep_step(args, &task, first, step);
            self.window.group.sync::<G>();
        }
        let is_last_strip = self.row + strip_rows > task.last_row;
        if first > 0 && (!is_last_strip || task.has(KEEPS_EDGE)) {
            self.store_edge(args, &task, first - segments);
        }

        self.turn += 1;
        if first >= task.columns {
            if comptime!(!layout.traces) {
                self.store_best::<G>(args, &task);
            }
            self.turn = 0;
            self.row += strip_rows;
            if is_last_strip {
                self.task = task.next;
                self.find_first_row(&*args);
            }
        }
    }

    pub(super) fn find_first_row(&mut self, args: &Args) {
        if self.task != super::NO_TASK {
            self.row = Task::read(args.tasks, self.task).first_row;
        }
    }

    fn first_row(&self, segment: usize) -> i32 {
        self.row + (segment * comptime!(self.layout.rows)) as i32
    }

    fn load_columns(&mut self, args: &Args, task: &Task, first: u32) {
        for own in 0..comptime!(self.layout.width) {
            let nth = self.window.segment + own;
            #[unroll]
            for field in 0..FIELDS {
                let value = select(first > 0, self.window.get(field, 0usize, nth), 0i32);
                self.window.set(field, 1usize, nth, value);
            }
            let column = first + nth as u32;
            let mut code = 0u32;
            let mut opened = args.costs.border_floor - args.costs.open;
            let mut down = opened;
            if column < task.columns {
                let letter = task.letter(args.targets, task.target, column);
                code = self.table.target_code(letter);
                if !args.costs.is_top(self.row) {
                    let at = 2 * (task.edge + column) as usize;
                    opened = args.edges[at];
                    down = args.edges[at + 1];
                }
            }
            self.window.set(CODE, 0usize, nth, code as i32);
            self.window.set(OPENED, 0usize, nth, opened);
            self.window.set(DOWN, 0usize, nth, down);
        }
    }

    fn sweep_step(&mut self, args: &mut Args, task: &Task, first: u32, step: u32) {
        let layout = comptime!(self.layout);
        // Before a segment's first column this wraps around, and so is past the last.
        let column = first + step - self.window.segment as u32;
        let mut columns = Words::new(column);
        #[unroll]
        for segment in 1..layout.width {
            columns.insert(segment, column - segment as u32);
        }
        if comptime!(layout.width > 1) || column < task.columns {
            let live = columns.less_than(&Words::new(task.columns));
            let moves = self.segments.advance(
                &mut self.window,
                &args.costs,
                &self.table,
                step as usize,
                columns,
                live,
            );
            if comptime!(layout.traces) {
                self.trace(args, task, columns, moves);
            }
        }
    }

    /// The trace has a line of words for each segment's rows, from the bottom up.
    fn trace(&self, args: &mut Args, task: &Task, columns: Words, moves: Words) {
        #[unroll]
        for segment in 0..comptime!(self.layout.width) {
            let last_row = self.first_row(self.window.segment + segment + 1) - 1;
            let column = columns.extract(segment);
            if last_row > 0 && column < task.columns {
                let line = (task.last_row - last_row) as u32 / TRACED_ROWS as u32;
                let at = task.trace + line * task.columns + column;
                args.results[at as usize] = moves.extract(segment);
            }
        }
    }

    fn store_edge(&self, args: &mut Args, task: &Task, first: u32) {
        for own in 0..comptime!(self.layout.width) {
            let nth = self.window.segment + own;
            if first + (nth as u32) < task.columns {
                let at = 2 * ((task.edge + first) as usize + nth);
                args.edges[at] = self.window.get(OPENED, 1usize, nth);
                args.edges[at + 1] = self.window.get(DOWN, 1usize, nth);
            }
        }
    }

    /// Stores the task's best cell so far: of equals the first in the target, and then in the query.
    fn store_best<G: Grid>(&mut self, args: &mut Args, task: &Task) {
        let layout = comptime!(self.layout);
        let first_row = self.first_row(self.window.segment);
        let (scores, rows, columns) = if comptime!(layout.ends_at_rim) {
            self.segments.best_at_rim(&args.costs, task, first_row)
        } else {
            self.segments.best_anywhere(first_row)
        };
        #[unroll]
        for own in 0..layout.width {
            let nth = self.window.segment + own;
            self.window
                .set(OPENED, 1usize, nth, scores.extract(own) as i32);
            self.window.set(CODE, 1usize, nth, rows.extract(own));
            self.window
                .set(DOWN, 1usize, nth, columns.extract(own) as i32);
        }
        self.window.group.sync::<G>();
        if self.window.segment == 0 {
            let at = self.task as usize * BEST_WORDS;
            let mut score = select(self.row == task.first_row, 0u32, args.results[at]);
            let mut row = args.results[at + 1];
            let mut column = args.results[at + 2];
            for segment in 0..comptime!(layout.segments()) {
                let own_score = self.window.get(OPENED, 1usize, segment) as u32;
                let own_column = self.window.get(DOWN, 1usize, segment) as u32;
                if own_score > score || (own_score == score && own_column < column) {
                    score = own_score;
                    row = self.window.get(CODE, 1usize, segment) as u32;
                    column = own_column;
                }
            }
            args.results[at] = score;
            args.results[at + 1] = row;
            args.results[at + 2] = column;
        }
        self.window.group.sync::<G>();
    }
}
