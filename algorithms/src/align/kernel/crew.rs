//! A crew's way through its tasks.

use super::costs::Table;
use super::layout::{Layout, TRACED_ROWS};
use super::seats::{KEY_ROWS, Seats};
use super::task::{KEEPS_EDGE, Task};
use super::window::{CODE, DOWN, FIELDS, OPENED, Window};
use super::{Args, BEST_WORDS, Words};
use gridstep_core::Grid;
use gridstep_core::prelude::*;

#[derive(CubeType)]
pub(crate) struct Crew {
    pub(super) task: u32,
    /// The first row of the strip.
    pub(super) row: i32,
    /// The strip's next turn. It is negative while the strip above gets ahead.
    pub(super) turn: i32,
    pub(super) seats: Seats,
    pub(super) window: Window,
    pub(super) table: Table,
    #[cube(comptime)]
    pub(super) layout: Layout,
}

#[cube]
impl Crew {
    /// Takes in the next columns, and gives out those of the turn before.
    pub(super) fn take_turn<G: Grid>(&mut self, args: &mut Args) {
        let layout = comptime!(self.layout);
        let (seats, strip_rows) = comptime!((layout.seats() as u32, layout.strip_rows() as i32));
        let task = Task::read(&args.tasks, self.task);
        let first = self.turn as u32 * seats;
        if first == 0 {
            let row = self.first_row(self.window.seat);
            self.seats
                .begin::<G>(&args.queries, &args.costs, &self.table, &task, row);
        }
        self.take_in(&*args, &task, first);
        self.window.sync::<G>();
        for step in 0..min(seats, task.columns + seats - 1 - first) {
            self.take_step(args, &task, first, step);
            self.window.sync::<G>();
        }
        let is_last_strip = self.row + strip_rows > task.last_row;
        if first > 0 && (!is_last_strip || task.has(KEEPS_EDGE)) {
            self.give_out(args, &task, first - seats);
        }

        self.turn += 1;
        if first >= task.columns {
            if comptime!(!layout.traces) {
                self.report::<G>(args, &task);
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
            self.row = Task::read(&args.tasks, self.task).first_row;
        }
    }

    fn first_row(&self, seat: usize) -> i32 {
        self.row + (seat * comptime!(self.layout.rows)) as i32
    }

    fn take_in(&mut self, args: &Args, task: &Task, first: u32) {
        for own in 0..comptime!(self.layout.width) {
            let nth = self.window.seat + own;
            #[unroll]
            for field in 0..FIELDS {
                let value = select(first > 0, self.window.get(field, 0usize, nth), 0i32);
                self.window.set(field, 1usize, nth, value);
            }
            let column = first + nth as u32;
            let mut code = 0u32;
            let mut opened = args.costs.floor - args.costs.open;
            let mut down = opened;
            if column < task.columns {
                code = self
                    .table
                    .target_code(task.letter(&args.targets, task.target, column));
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

    fn take_step(&mut self, args: &mut Args, task: &Task, first: u32, step: u32) {
        let layout = comptime!(self.layout);
        // Before a seat's first column this wraps around, and so is past the last.
        let column = first + step - self.window.seat as u32;
        let mut columns = Words::new(column);
        #[unroll]
        for seat in 1..layout.width {
            columns.insert(seat, column - seat as u32);
        }
        if comptime!(layout.width > 1) || column < task.columns {
            let live = columns.less_than(&Words::new(task.columns));
            let moves = self.seats.advance(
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

    /// The trace has a line of words for each seat's rows, from the bottom up.
    fn trace(&self, args: &mut Args, task: &Task, columns: Words, moves: Words) {
        #[unroll]
        for seat in 0..comptime!(self.layout.width) {
            let last_row = self.first_row(self.window.seat + seat + 1) - 1;
            let column = columns.extract(seat);
            if last_row > 0 && column < task.columns {
                let line = (task.last_row - last_row) as u32 / TRACED_ROWS as u32;
                let at = task.trace + line * task.columns + column;
                args.results[at as usize] = moves.extract(seat);
            }
        }
    }

    fn give_out(&self, args: &mut Args, task: &Task, first: u32) {
        for own in 0..comptime!(self.layout.width) {
            let nth = self.window.seat + own;
            if first + (nth as u32) < task.columns {
                let at = 2 * ((task.edge + first) as usize + nth);
                args.edges[at] = self.window.get(OPENED, 1usize, nth);
                args.edges[at + 1] = self.window.get(DOWN, 1usize, nth);
            }
        }
    }

    /// Notes the task's best cell so far: of equals the first in the target, and then in the query.
    fn report<G: Grid>(&mut self, args: &mut Args, task: &Task) {
        let layout = comptime!(self.layout);
        #[unroll]
        for own in 0..layout.width {
            let nth = self.window.seat + own;
            self.window
                .set(OPENED, 1usize, nth, self.seats.best.extract(own) as i32);
            self.window.set(
                DOWN,
                1usize,
                nth,
                self.seats.best_column.extract(own) as i32,
            );
        }
        self.window.sync::<G>();
        if self.window.seat == 0 {
            let at = self.task as usize * BEST_WORDS;
            let mut score = select(self.row == task.first_row, 0u32, args.results[at]);
            let mut row = args.results[at + 1];
            let mut column = args.results[at + 2];
            for seat in 0..comptime!(layout.seats()) {
                let key = self.window.get(OPENED, 1usize, seat) as u32;
                let own_column = self.window.get(DOWN, 1usize, seat) as u32;
                if key / KEY_ROWS > score || (key / KEY_ROWS == score && own_column < column) {
                    score = key / KEY_ROWS;
                    row = (self.first_row(seat + 1) - 2) as u32 - key % KEY_ROWS;
                    column = own_column;
                }
            }
            args.results[at] = score;
            args.results[at + 1] = row;
            args.results[at + 2] = column;
        }
        self.window.sync::<G>();
    }
}
