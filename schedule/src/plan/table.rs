//! Run times and power.

use super::Error;

/// The most cells of a table.
pub const MAX_CELLS: usize = 1 << 28;
/// The most seconds of a task and watts of a machine. Sums of their products stay finite.
const LARGEST: f64 = 1e100;
/// The least and the greatest speed of a state.
const SPEEDS: std::ops::RangeInclusive<f64> = 1e-12..=1e12;

/// The expected run time of each task on each machine, and perhaps the machines' power.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    machines: usize,
    times: Vec<f64>,
    power: Option<Vec<Power>>,
}

/// What a machine draws, in watts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Power {
    /// While it waits for the others to finish.
    pub idle: f64,
    /// The states in which it can work. It keeps one for a whole plan.
    pub states: Vec<State>,
}

/// A frequency of a machine, as a model. Nothing here changes a device's clocks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The table's times are divided by it.
    pub speed: f64,
    /// While it works, at least its idle power.
    pub busy: f64,
}

impl State {
    /// At this speed, the machine draws `busy` watts.
    pub fn new(speed: f64, busy: f64) -> Self {
        Self { speed, busy }
    }
}

impl Power {
    /// Of a machine with one state.
    pub fn new(idle: f64, busy: f64) -> Self {
        Self::with_states(idle, vec![State::new(1.0, busy)])
    }

    /// Of a machine that may work in any of these.
    pub fn with_states(idle: f64, states: Vec<State>) -> Self {
        Self { idle, states }
    }

    fn fault(&self) -> Option<&'static str> {
        let all = |is_sound: &dyn Fn(&State) -> bool| self.states.iter().all(is_sound);
        match () {
            () if self.states.is_empty() => Some("has no state"),
            () if !(0.0..=LARGEST).contains(&self.idle) => {
                Some("has an idle power that is negative or not finite")
            }
            () if !all(&|state| (self.idle..=LARGEST).contains(&state.busy)) => {
                Some("has a busy power that is below its idle one, or not finite")
            }
            () if !all(&|state| SPEEDS.contains(&state.speed)) => {
                Some("has a speed outside 1e-12 to 1e12")
            }
            () => None,
        }
    }
}

impl Table {
    /// `times` go task by task. An infinite one bars the task from that machine.
    pub fn new(machines: usize, times: Vec<f64>) -> Result<Self, Error> {
        if !(1..=MAX_CELLS).contains(&machines)
            || times.len() % machines != 0
            || times.len() > MAX_CELLS
        {
            return Err(Error::BadShape {
                times: times.len(),
                machines,
            });
        }
        for (task, own) in times.chunks(machines).enumerate() {
            if let Some(machine) = own
                .iter()
                .position(|time| !(0.0..=LARGEST).contains(time) && *time != f64::INFINITY)
            {
                return Err(Error::BadTime { task, machine });
            }
            if own.iter().all(|time| time.is_infinite()) {
                return Err(Error::Unplaceable { task });
            }
        }
        Ok(Self {
            machines,
            times,
            power: None,
        })
    }

    /// With the power of each machine.
    pub fn with_power(self, power: Vec<Power>) -> Result<Self, Error> {
        if power.len() != self.machines {
            return Err(Error::PowerOfOthers {
                given: power.len(),
                machines: self.machines,
            });
        }
        match power
            .iter()
            .enumerate()
            .find_map(|(machine, own)| Some((machine, own.fault()?)))
        {
            Some((machine, reason)) => Err(Error::BadPower { machine, reason }),
            None => Ok(Self {
                power: Some(power),
                ..self
            }),
        }
    }

    /// How many tasks there are.
    pub fn tasks(&self) -> usize {
        self.times.len() / self.machines
    }

    /// How many machines there are.
    pub fn machines(&self) -> usize {
        self.machines
    }

    /// Task by task.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Of each machine, if it was given.
    pub fn power(&self) -> Option<&[Power]> {
        self.power.as_deref()
    }

    pub(super) fn row(&self, task: usize) -> &[f64] {
        &self.times[task * self.machines..][..self.machines]
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.times.chunks(self.machines)
    }

    pub(super) fn loads(&self, assignment: &[usize]) -> Vec<f64> {
        let mut loads = vec![0.0; self.machines];
        self.rows()
            .zip(assignment)
            .for_each(|(row, &machine)| loads[machine] += row[machine]);
        loads
    }

    /// At these speeds, where zero means that a machine is off. `None` if a task is then left without any.
    pub(super) fn at_speeds(&self, speeds: &[f64]) -> Option<Self> {
        let time = |(time, &speed): (&f64, &f64)| {
            if speed > 0.0 {
                time / speed
            } else {
                f64::INFINITY
            }
        };
        let times = self
            .times
            .iter()
            .zip(speeds.iter().cycle())
            .map(time)
            .collect();
        let scaled = Self {
            machines: self.machines,
            times,
            power: None,
        };
        let is_placeable = scaled
            .rows()
            .all(|row| row.iter().any(|time| time.is_finite()));
        is_placeable.then_some(scaled)
    }
}
