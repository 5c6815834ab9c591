//! The best assignment of a few tasks, by branch and bound.

use super::Table;
use super::goal::{Goal, Score};

pub(super) fn best(table: &Table, goal: &Goal) -> Vec<usize> {
    let mut search = Search {
        table,
        goal,
        loads: vec![0.0; table.machines()],
        placed: Vec::new(),
        best: ([f64::INFINITY; 3], Vec::new()),
    };
    search.extend();
    search.best.1
}

struct Search<'a> {
    table: &'a Table,
    goal: &'a Goal,
    loads: Vec<f64>,
    placed: Vec<usize>,
    best: (Score, Vec<usize>),
}

impl Search<'_> {
    /// No score falls as tasks are added.
    fn extend(&mut self) {
        let score = self.goal.score(&self.loads);
        if score >= self.best.0 {
            return;
        } else if self.placed.len() == self.table.tasks() {
            self.best = (score, self.placed.clone());
            return;
        }
        for (machine, time) in self
            .table
            .row(self.placed.len())
            .iter()
            .enumerate()
            .filter(|(_, time)| time.is_finite())
        {
            let before = self.loads[machine];
            self.loads[machine] += time;
            self.placed.push(machine);
            self.extend();
            self.placed.pop();
            self.loads[machine] = before;
        }
    }
}
