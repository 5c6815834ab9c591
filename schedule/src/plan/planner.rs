//! Chooses each machine's state, and an assignment for it.

use super::goal::Goal;
use super::heuristics::{self, Choice};
use super::{Heuristic, Objective, Options, Plan, Power, Table, anneal, exact};
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

/// Up to so many plans, all are tried.
const MOST_PLANS: f64 = 2e7;
/// The settings that a search tries, with half of its steps.
const TRIALS: u64 = 200;
/// More steps than this for each cell of the table find nothing more.
const STEPS_OF_A_CELL: u64 = 4000;

/// Each machine's state, or `None` if it must stay idle for the cap's sake.
type Setting = Vec<Option<usize>>;

pub(super) struct Planner<'a> {
    table: &'a Table,
    options: &'a Options,
    /// Without any given, machines have one state and draw nothing.
    power: Vec<Power>,
    random: Xoshiro256PlusPlus,
}

impl<'a> Planner<'a> {
    pub(super) fn new(table: &'a Table, options: &'a Options) -> Self {
        let power = table.power().map_or_else(
            || vec![Power::new(0.0, 0.0); table.machines()],
            <[_]>::to_vec,
        );
        Self {
            table,
            options,
            power,
            random: Xoshiro256PlusPlus::seed_from_u64(options.seed),
        }
    }

    /// The best that it finds, which may break the cap or the deadline.
    pub(super) fn plan(&mut self) -> Plan {
        let (mut setting, machines) = (self.fastest_within_cap(), self.table.machines());
        let steps = self
            .options
            .steps
            .min(STEPS_OF_A_CELL * self.table.times().len() as u64);
        let settings: f64 = (0..machines)
            .map(|machine| self.choices(machine).count() as f64)
            .product();
        let is_small =
            settings * (machines.max(2) as f64).powf(self.table.tasks() as f64 + 1.0) <= MOST_PLANS;
        let effort = |steps| (!is_small).then_some(steps);
        let covered = "the first setting leaves each task a machine";
        if self.options.heuristic != Heuristic::Search || settings == 1.0 {
            return self.attempt(&setting, effort(steps)).expect(covered);
        }

        let trial_steps = effort(steps / 2 / (settings as u64).min(TRIALS));
        let mut best = self.attempt(&setting, trial_steps).expect(covered);
        let tries_all = is_small || settings <= TRIALS as f64;
        for trial in 0..if tries_all { settings as u64 } else { TRIALS } {
            let other = if tries_all {
                self.nth_setting(trial)
            } else {
                self.near(&setting, trial)
            };
            if self.excess(self.watts(&other)) <= self.rank(&best)[0]
                && let Some(plan) = self.attempt(&other, trial_steps)
                && self.rank(&plan) < self.rank(&best)
            {
                (best, setting) = (plan, other);
            }
        }
        let last = self.attempt(&setting, effort(steps / 2));
        last.filter(|plan| self.rank(plan) < self.rank(&best))
            .unwrap_or(best)
    }

    /// Without `steps`, a search is exhaustive.
    fn attempt(&mut self, setting: &Setting, steps: Option<u64>) -> Option<Plan> {
        let states = || {
            self.power
                .iter()
                .zip(setting)
                .map(|(power, state)| state.map(|state| (power.states[state], power.idle)))
        };
        let table = &self.table.at_speeds(
            &states()
                .map(|own| own.map_or(0.0, |(state, _)| state.speed))
                .collect::<Vec<_>>(),
        )?;
        let saves = self.options.objective == Objective::Energy;
        let goal = &Goal {
            prices: states()
                .map(|own| {
                    own.filter(|_| saves)
                        .map_or(0.0, |(state, idle)| state.busy - idle)
                })
                .collect(),
            makespan_price: if saves {
                self.power.iter().map(|power| power.idle).sum()
            } else {
                1.0
            },
            deadline: self.options.deadline.unwrap_or(f64::INFINITY),
        };
        let assignment = match (self.options.heuristic, steps) {
            (Heuristic::Olb, _) => heuristics::olb(table),
            (Heuristic::Met, _) => heuristics::met(table),
            (Heuristic::Mct, _) => heuristics::mct(table),
            (Heuristic::MinMin, _) => heuristics::min_min(table),
            (Heuristic::MaxMin, _) => heuristics::max_min(table),
            (Heuristic::Sufferage, _) => heuristics::sufferage(table),
            (Heuristic::Search, None) => exact::best(table, goal),
            (Heuristic::Search, Some(steps)) => {
                let score = |start: &[usize]| goal.score(&table.loads(start));
                let (one, other) = (heuristics::min_min(table), heuristics::relieved(table));
                let start = if score(&other) < score(&one) {
                    other
                } else {
                    one
                };
                anneal::improve(table, goal, start, steps, &mut self.random)
            }
        };
        Some(self.slackened(assignment, setting))
    }

    /// Slows each machine into its slack, where that saves energy and draws no more.
    fn slackened(&self, assignment: Vec<usize>, setting: &Setting) -> Plan {
        let plan = Plan::of(
            self.table,
            assignment,
            setting.iter().map(|state| state.unwrap_or(0)).collect(),
        );
        let thriftiest = |(machine, load): (usize, f64)| {
            let (power, own) = (&self.power[machine], plan.states[machine]);
            let energy = |nth: usize| {
                let state = power.states[nth];
                let fits = nth == own
                    || (load / state.speed <= plan.makespan
                        && state.busy <= power.states[own].busy);
                if fits {
                    (state.busy - power.idle) * load / state.speed
                } else {
                    f64::INFINITY
                }
            };
            let best = Choice::among((0..power.states.len()).map(energy));
            if best.best < energy(own) {
                best.machine
            } else {
                own
            }
        };
        let states = self
            .table
            .loads(&plan.assignment)
            .into_iter()
            .enumerate()
            .map(thriftiest)
            .collect();
        Plan::of(self.table, plan.assignment, states)
    }

    /// Less is better.
    fn rank(&self, plan: &Plan) -> [f64; 4] {
        let lateness = self
            .options
            .deadline
            .map_or(0.0, |deadline| (plan.makespan - deadline).max(0.0));
        let (excess, energy) = (
            self.excess(plan.peak_power.unwrap_or(0.0)),
            plan.energy.unwrap_or(0.0),
        );
        match self.options.objective {
            Objective::Makespan => [excess, lateness, plan.makespan, energy],
            Objective::Energy => [excess, lateness, energy, plan.makespan],
        }
    }

    fn excess(&self, watts: f64) -> f64 {
        self.options
            .power_cap
            .map_or(0.0, |cap| (watts - cap).max(0.0))
    }

    fn choices(&self, machine: usize) -> impl Iterator<Item = Option<usize>> + use<> {
        (0..self.power[machine].states.len())
            .map(Some)
            .chain(self.options.power_cap.map(|_| None))
    }

    /// Its speed and its watts.
    fn working(&self, machine: usize, choice: Option<usize>) -> (f64, f64) {
        let power = &self.power[machine];
        choice.map_or((0.0, power.idle), |state| {
            (power.states[state].speed, power.states[state].busy)
        })
    }

    fn watts(&self, setting: &Setting) -> f64 {
        setting
            .iter()
            .enumerate()
            .map(|(machine, &choice)| self.working(machine, choice).1)
            .sum()
    }

    fn nth_setting(&self, mut nth: u64) -> Setting {
        let choice = |machine| {
            let count = self.choices(machine).count() as u64;
            let own = self.choices(machine).nth((nth % count) as usize);
            nth /= count;
            own.flatten()
        };
        (0..self.table.machines()).map(choice).collect()
    }

    /// The first trials put all machines that are on in their first state, then in their second, and so on.
    /// Later ones change one or two.
    fn near(&mut self, setting: &Setting, trial: u64) -> Setting {
        let counts = || self.power.iter().map(|power| power.states.len());
        if counts().any(|count| count > trial as usize) {
            return setting
                .iter()
                .zip(counts())
                .map(|(own, count)| own.map(|_| (count - 1).min(trial as usize)))
                .collect();
        }
        let mut other = setting.clone();
        for _ in 0..=trial % 2 {
            let machine = self.random.random_range(0..other.len());
            let choices = self
                .choices(machine)
                .filter(|&choice| choice != setting[machine]);
            other[machine] = choices.choose(&mut self.random).unwrap_or(setting[machine]);
        }
        other
    }

    /// From the fastest states, it gives up the speed that costs most watts, until the cap is met or each
    /// machine that is left is needed.
    fn fastest_within_cap(&self) -> Setting {
        let machines = self.table.machines();
        let fastest = |power: &Power| {
            Some(Choice::among(power.states.iter().map(|state| -state.speed)).machine)
        };
        let mut setting: Setting = self.power.iter().map(fastest).collect();
        let mut merits = vec![0.0; machines];
        for row in self.table.rows() {
            let least = Choice::among(row.iter().copied()).best;
            merits
                .iter_mut()
                .zip(row)
                .for_each(|(merit, &time)| *merit += if time > least { least / time } else { 1.0 });
        }
        let mut is_needed = vec![false; machines];
        while self.excess(self.watts(&setting)) > 0.0 {
            let loss = |&(machine, choice): &(usize, Option<usize>)| {
                let (now, then) = (
                    self.working(machine, setting[machine]),
                    self.working(machine, choice),
                );
                let may = then.1 < now.1 && (choice.is_some() || !is_needed[machine]);
                if may {
                    merits[machine] * (now.0 - then.0) / (now.1 - then.1)
                } else {
                    f64::INFINITY
                }
            };
            let steps: Vec<_> = (0..machines)
                .flat_map(|machine| self.choices(machine).map(move |choice| (machine, choice)))
                .collect();
            let least = Choice::among(steps.iter().map(loss));
            if least.best == f64::INFINITY {
                break;
            }
            let (machine, choice) = steps[least.machine];
            let has_another = |row: &[f64]| {
                (0..machines).any(|other| {
                    other != machine && setting[other].is_some() && row[other].is_finite()
                })
            };
            match choice.is_some() || self.table.rows().all(has_another) {
                true => setting[machine] = choice,
                false => is_needed[machine] = true,
            }
        }
        setting
    }
}
