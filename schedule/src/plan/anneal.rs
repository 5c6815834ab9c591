//! A local search by moves and swaps.
//!
//! The makespan alone rewards only changes to the busiest machine. So each machine gets a *weight*, which
//! rises while it is late and falls while it is early, until it is what a second there is worth: the dual
//! of the linear relaxation. The search anneals the weighted loads, bent upwards ever more steeply around
//! their common level.

use super::Table;
use super::goal::{Goal, Score};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

/// The weights, the steepness and the temperature change so many times.
const EPOCHS: usize = 400;
/// At the start and at the end: the temperature, in the weighted time of a mean task, and the steepness,
/// over that time's share of a load.
const TEMPERATURES: [f64; 2] = [0.05, 0.001];
const STEEPNESSES: [f64; 2] = [0.1, 10.0];
/// How much of its slope's excess a weight takes on in an epoch.
const PACE: f64 = 0.1;
/// The machines among which a task's next is drawn: those where its weighted time is least.
const CANDIDATES: usize = 4;

pub(super) fn improve(
    table: &Table,
    goal: &Goal,
    start: Vec<usize>,
    steps: u64,
    random: &mut Xoshiro256PlusPlus,
) -> Vec<usize> {
    let mut search = Search::new(table, goal, start);
    if table.machines() > 1 && search.level > 0.0 {
        let epochs = EPOCHS.min(1 + (steps / (table.times().len() as u64)) as usize);
        for epoch in 1..=epochs {
            let between =
                |[first, last]: [f64; 2]| first * (last / first).powf(epoch as f64 / epochs as f64);
            search.reweigh(between(STEEPNESSES));
            search.anneal(
                between(TEMPERATURES),
                steps / epochs as u64,
                epoch > epochs * 3 / 4,
                random,
            );
        }
    }
    search.best.1
}

struct Search<'a> {
    table: &'a Table,
    goal: &'a Goal,
    assignment: Vec<usize>,
    /// Each machine's tasks, and each task's place among them.
    hands: Vec<Vec<usize>>,
    places: Vec<usize>,
    loads: Vec<f64>,
    weights: Vec<f64>,
    /// The load around which costs bend, and how steeply for each second.
    level: f64,
    steepness: f64,
    candidates: Vec<[u32; CANDIDATES]>,
    best: (Score, Vec<usize>),
}

impl<'a> Search<'a> {
    fn new(table: &'a Table, goal: &'a Goal, assignment: Vec<usize>) -> Self {
        let (loads, mut hands) = (table.loads(&assignment), vec![Vec::new(); table.machines()]);
        let deal = |(task, &machine): (usize, &usize)| {
            hands[machine].push(task);
            hands[machine].len() - 1
        };
        let places = assignment.iter().enumerate().map(deal).collect();
        // A machine that takes more tasks in the same time is worth more.
        let weights = hands.iter().map(|hand| {
            (hand.len() + 1) as f64 * least_total(goal) / (table.tasks() + table.machines()) as f64
        });
        let best = (goal.score(&loads), assignment.clone());
        Self {
            table,
            goal,
            weights: weights.collect(),
            level: best.0[2],
            assignment,
            hands,
            places,
            loads,
            steepness: 0.0,
            candidates: Vec::new(),
            best,
        }
    }

    /// The weights add up to the makespan's price, or to more while the deadline binds.
    fn reweigh(&mut self, steepness: f64) {
        self.loads = self.table.loads(&self.assignment);
        for machine in 0..self.loads.len() {
            self.weights[machine] *= self
                .bend(self.loads[machine])
                .clamp(0.2, 3.0)
                .powf(3.0 * PACE);
        }
        let (total, least) = (self.weights.iter().sum::<f64>(), least_total(self.goal));
        let mean = self
            .weights
            .iter()
            .zip(&self.loads)
            .map(|(weight, load)| weight * load)
            .sum::<f64>()
            / total;
        let makespan = self.goal.score(&self.loads)[2];
        let lateness = (makespan / self.goal.deadline).powi(4).clamp(0.5, 2.0);
        let wanted = (total * lateness).clamp(least, least * 1e9);
        let wanted = if self.goal.deadline.is_finite() {
            wanted
        } else {
            least
        };
        self.weights
            .iter_mut()
            .for_each(|weight| *weight = (*weight / total).max(1e-6) * wanted);
        self.level = mean
            .max(1e-3 * makespan)
            .min(self.goal.deadline)
            .max(f64::MIN_POSITIVE);
        self.steepness =
            steepness * (self.table.tasks() as f64 / self.loads.len() as f64).max(1.0) / self.level;

        let slopes: Vec<_> = self
            .weights
            .iter()
            .zip(&self.goal.prices)
            .map(|(weight, price)| weight + price)
            .collect();
        let cheapest = |row: &[f64]| {
            let mut best = [(f64::INFINITY, 0); CANDIDATES];
            for (machine, cost) in
                (0..).zip(row.iter().zip(&slopes).map(|(time, slope)| time * slope))
            {
                if cost < best[CANDIDATES - 1].0 {
                    best[CANDIDATES - 1] = (cost, machine);
                    best.sort_by(|one, other| one.0.total_cmp(&other.0));
                }
            }
            best.map(|(_, machine)| machine)
        };
        self.candidates = self.table.rows().map(cheapest).collect();
    }

    /// Its fourth power stands in for an exponential.
    fn bend(&self, load: f64) -> f64 {
        (1.0 + self.steepness * (load - self.level) / 4.0).max(0.0)
    }

    fn cost(&self, machine: usize, load: f64) -> f64 {
        self.goal.prices[machine] * load
            + self.weights[machine] / self.steepness * self.bend(load).powi(4)
    }

    fn anneal(
        &mut self,
        temperature: f64,
        steps: u64,
        is_late: bool,
        random: &mut Xoshiro256PlusPlus,
    ) {
        let (tasks, machines) = (self.table.tasks(), self.loads.len());
        let worth = |machine: usize| {
            (self.weights[machine] + self.goal.prices[machine]) * self.loads[machine]
        };
        let temperature = temperature * (0..machines).map(worth).sum::<f64>() / tasks as f64;
        let mut costs: Vec<_> = (0..machines)
            .map(|machine| self.cost(machine, self.loads[machine]))
            .collect();
        let mut next_look = 0;
        for step in 0..steps {
            let bits: u64 = random.random();
            let below =
                |bits: u64, count: usize| (((bits & 0xfff_ffff) * count as u64) >> 28) as usize;
            let (task, kind, other) = (below(bits, tasks), bits >> 56, bits >> 28);
            let from = self.assignment[task];
            let to = match kind % 16 {
                0 => random.random_range(0..machines),
                nth => self.candidates[task][nth as usize % CANDIDATES] as usize,
            };
            let partner = self.hands[to]
                .get(below(other, self.hands[to].len()))
                .copied()
                .filter(|_| kind >= 32);
            let (own, theirs) = (
                self.table.row(task),
                partner.map(|partner| self.table.row(partner)),
            );
            let loads = [
                self.loads[from] - own[from] + theirs.map_or(0.0, |row| row[from]),
                self.loads[to] + own[to] - theirs.map_or(0.0, |row| row[to]),
            ];
            let new = [self.cost(from, loads[0]), self.cost(to, loads[1])];
            // A barred machine makes this infinite or NaN.
            let rise = (new[0] - costs[from] + new[1] - costs[to]) / temperature;
            if from != to && rise < 12.0 && (rise <= 0.0 || random.random::<f64>() < (-rise).exp())
            {
                self.shift(task, to);
                partner.inspect(|&partner| self.shift(partner, from));
                ([self.loads[from], self.loads[to]], [costs[from], costs[to]]) = (loads, new);
                // Keeping a plan copies it, so that is done only now and then.
                if is_late && step >= next_look && self.keep_if_best() {
                    next_look = step + tasks as u64 / 16;
                }
            }
        }
        self.keep_if_best();
    }

    fn shift(&mut self, task: usize, to: usize) {
        let (hand, place) = (&mut self.hands[self.assignment[task]], self.places[task]);
        hand.swap_remove(place);
        hand.get(place)
            .inspect(|&&moved| self.places[moved] = place);
        (self.assignment[task], self.places[task]) = (to, self.hands[to].len());
        self.hands[to].push(task);
    }

    /// The running loads have rounding errors, so a plan is scored afresh before it is kept.
    fn keep_if_best(&mut self) -> bool {
        let is_promising = self.goal.score(&self.loads) < self.best.0;
        if is_promising {
            let score = self.goal.score(&self.table.loads(&self.assignment));
            if score < self.best.0 {
                self.best = (score, self.assignment.clone());
            }
        }
        is_promising
    }
}

/// Without idle power the makespan is free, and a deadline still needs weights to raise.
fn least_total(goal: &Goal) -> f64 {
    goal.makespan_price
        .max(1e-4 * goal.prices.iter().sum::<f64>())
        .max(1e-100)
}
