//! Plans from a table of run times. It needs no device.

mod anneal;
mod exact;
mod goal;
mod heuristics;
mod options;
mod planner;
mod table;

pub use options::{Heuristic, Objective, Options};
pub use table::{MAX_CELLS, Power, State, Table};

use planner::Planner;

/// The most tasks of max-min and sufferage, whose time grows with the square of their number.
pub const MAX_QUADRATIC_TASKS: usize = 1 << 15;

/// Why there is no plan. Tasks and machines count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The times do not fill whole rows, or are too many.
    #[error("{times} times make no table of {machines} machines and at most {MAX_CELLS} cells")]
    BadShape {
        /// How many times were given.
        times: usize,
        /// How many machines there are.
        machines: usize,
    },

    /// A cell of the table is no time.
    #[error("the time of task {task} on machine {machine} is negative, NaN or above 1e100")]
    BadTime {
        /// Which task.
        task: usize,
        /// Which machine.
        machine: usize,
    },

    /// A row has no finite time.
    #[error("task {task} is barred from every machine")]
    Unplaceable {
        /// Which task.
        task: usize,
    },

    /// There is not one power for each machine.
    #[error("power is given for {given} machines, and there are {machines}")]
    PowerOfOthers {
        /// How many were given.
        given: usize,
        /// How many machines there are.
        machines: usize,
    },

    /// A machine's watts or speeds make no sense.
    #[error("machine {machine} {reason}")]
    BadPower {
        /// Which machine.
        machine: usize,
        /// Why.
        reason: &'static str,
    },

    /// The table has no power, and the options need it.
    #[error("planning for energy, or under a cap, needs the machines' power")]
    NoPower,

    /// The deadline or the cap is negative or NaN.
    #[error("the {what} must be zero or more, not {value}")]
    BadLimit {
        /// What it is about.
        what: &'static str,
        /// As it was given.
        value: f64,
    },

    /// The heuristic would take too long.
    #[error("{heuristic} takes at most {MAX_QUADRATIC_TASKS} tasks, not {tasks}")]
    TooManyTasks {
        /// Its name.
        heuristic: &'static str,
        /// How many tasks there are.
        tasks: usize,
    },

    /// The deadline was not met.
    #[error("no plan was found that ends by {deadline}; the best ends at {}", best.makespan)]
    Deadline {
        /// As it was given.
        deadline: f64,
        /// The plan that came nearest.
        best: Box<Plan>,
    },

    /// The cap was not kept.
    #[error("no plan was found that stays within {cap} W; the best draws {} W", best.peak_power.unwrap_or_default())]
    PowerCap {
        /// As it was given.
        cap: f64,
        /// The plan that came nearest.
        best: Box<Plan>,
    },
}

/// Where each task runs. Each machine runs its own without a pause, in any order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// Each task's machine.
    pub assignment: Vec<usize>,
    /// Each machine's state.
    pub states: Vec<usize>,
    /// Each machine's busy time.
    pub loads: Vec<f64>,
    /// The longest of those.
    pub makespan: f64,
    /// What all machines draw until then, in watts times the table's unit, if their power is known.
    pub energy: Option<f64>,
    /// The most that they draw together.
    pub peak_power: Option<f64>,
    /// Whether a machine had several states. Then the figures rest on a model of frequency scaling.
    pub is_modelled: bool,
}

impl Plan {
    fn of(table: &Table, assignment: Vec<usize>, states: Vec<usize>) -> Self {
        let (mut loads, power) = (table.loads(&assignment), table.power().unwrap_or_default());
        loads
            .iter_mut()
            .zip(power)
            .zip(&states)
            .for_each(|((load, power), &state)| *load /= power.states[state].speed);
        let makespan = loads.iter().copied().fold(0.0, f64::max);
        let each = || {
            power
                .iter()
                .zip(&states)
                .zip(&loads)
                .map(|((power, &state), &load)| (power.idle, power.states[state].busy, load))
        };
        Self {
            energy: table.power().map(|_| {
                each()
                    .map(|(idle, busy, load)| busy * load + idle * (makespan - load))
                    .sum()
            }),
            peak_power: table.power().map(|_| {
                each()
                    .map(|(idle, busy, load)| if load > 0.0 { busy } else { idle })
                    .sum()
            }),
            is_modelled: power.iter().any(|power| power.states.len() > 1),
            assignment,
            states,
            loads,
            makespan,
        }
    }
}

/// The best plan that is found. One that breaks the deadline or the cap comes inside an error.
pub fn plan(table: &Table, options: &Options) -> Result<Plan, Error> {
    let Options {
        objective,
        heuristic,
        deadline,
        power_cap,
        ..
    } = *options;
    for (what, limit) in [("deadline", deadline), ("power cap", power_cap)] {
        if let Some(value) = limit.filter(|limit| limit.is_nan() || *limit < 0.0) {
            return Err(Error::BadLimit { what, value });
        }
    }
    if table.power().is_none() && (objective == Objective::Energy || power_cap.is_some()) {
        return Err(Error::NoPower);
    }
    if matches!(heuristic, Heuristic::MaxMin | Heuristic::Sufferage)
        && table.tasks() > MAX_QUADRATIC_TASKS
    {
        return Err(Error::TooManyTasks {
            heuristic: heuristic.name(),
            tasks: table.tasks(),
        });
    }
    let best = Planner::new(table, options).plan();
    match (power_cap, deadline) {
        (Some(cap), _) if best.peak_power > Some(cap) => Err(Error::PowerCap {
            cap,
            best: Box::new(best),
        }),
        (_, Some(deadline)) if best.makespan > deadline => Err(Error::Deadline {
            deadline,
            best: Box::new(best),
        }),
        _ => Ok(best),
    }
}

/// Plans from the fastest to the thriftiest, each slower than the one before and cheaper in energy.
/// Between the two ends it tries so many `deadlines`. The options' own deadline and cap hold for all.
pub fn trade_off(table: &Table, deadlines: usize, options: &Options) -> Result<Vec<Plan>, Error> {
    let thrifty = options.clone().objective(Objective::Energy);
    let mut plans = vec![
        plan(table, &thrifty)?,
        plan(table, &options.clone().objective(Objective::Makespan))?,
    ];
    let [slow, fast] = [plans[0].makespan, plans[1].makespan];
    for nth in (1..=deadlines).take_while(|_| fast < slow) {
        // Energy falls fastest near the fastest plan.
        let share = (nth as f64 / (deadlines as f64 + 1.0)).powi(2);
        plans.extend(
            plan(
                table,
                &thrifty.clone().deadline(fast + share * (slow - fast)),
            )
            .ok(),
        );
    }
    let energy = |plan: &Plan| plan.energy.unwrap_or_default();
    plans.sort_by(|one, other| {
        one.makespan
            .total_cmp(&other.makespan)
            .then(energy(one).total_cmp(&energy(other)))
    });
    plans.dedup_by(|later, earlier| energy(later) >= energy(earlier));
    Ok(plans)
}
