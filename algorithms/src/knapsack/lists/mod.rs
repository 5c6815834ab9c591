//! Lists of undominated states (Nemhauser and Ullmann, 1969), whose lengths do not depend on the capacity.

mod history;
mod kernel;
mod list;
mod paired;
mod plan;
mod policy;
mod storage;

pub(super) use policy::POLICY;

use super::Method;
use super::device::Device;
use super::item::{Choice, Item, fitting};
use super::presolve::Open;
use gridstep_core::{Limits, Result};
use list::List;
use paired::Paired;
use plan::Plan;

/// Paired lists may never end, so they get one part in so many of the time that another method is predicted to
/// take: where no bound bites, and where one does.
const PAIRED_PARTS: (f64, f64) = (8.0, 64.0);
/// The rounds of their first trial, and the states that all steps of two lists have for each in the last.
const PAIRED_COSTS: (f64, f64) = (5.0, 5.0);

/// Bounds bite harder away from the break item, so a core's later lists are taken to have this share of its length.
const CORE_SHARE: f64 = 0.5;

/// What a round is for, and what it may use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    /// The profit to exceed, and one that ends the search.
    pub(super) beaten: u128,
    pub(super) target: u128,
    /// The states after which it takes no further step.
    pub(super) allowance: u64,
    /// With the bytes that the method has already.
    pub(super) list_bytes: u64,
    pub(super) history_bytes: u64,
}

pub(super) struct Outcome {
    pub(super) found: Option<Choice>,
    /// Whether there is no better solution.
    pub(super) is_proved: bool,
}

/// What a method has done. Plans count it and not the clock, so that they are the same in each run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Work {
    rounds: u64,
    steps: u64,
    pub(super) states: u64,
    /// Those that one block had to itself.
    lone_states: u64,
    pub(super) longest: u64,
}

impl Work {
    /// In µs, by the model.
    pub(super) fn time(&self, limits: &Limits) -> f64 {
        let policy = POLICY.of(limits);
        let shared = (self.states - self.lone_states) as f64 / f64::from(limits.multiprocessors);
        self.rounds as f64 * policy.round_time
            + self.steps as f64 * policy.step_time
            + (self.lone_states as f64 + shared) * policy.state_time
    }

    /// The states that a device takes through a step in so many µs.
    pub(super) fn states_in(time: f64, limits: &Limits) -> f64 {
        time * f64::from(limits.multiprocessors) / POLICY.of(limits).state_time
    }

    fn add_step(&mut self, states: u64, blocks: usize) {
        self.steps += 1;
        self.states += states;
        self.lone_states += if blocks == 1 { states } else { 0 };
        self.longest = self.longest.max(states);
    }
}

/// A method under way.
pub(super) struct Search {
    pub(super) method: Method,
    pub(super) work: Work,
    /// The one list of the other methods, from their first round on.
    list: Option<List>,
    paired: Paired,
}

impl Search {
    pub(super) fn new(method: Method) -> Self {
        Self {
            method,
            work: Work::default(),
            list: None,
            paired: Paired::default(),
        }
    }

    /// Gives its memory back. A further round starts from the beginning.
    pub(super) fn clear(&mut self) {
        (self.list, self.paired) = (None, Paired::default());
    }

    /// The bytes of its states, and of its history.
    pub(super) fn bytes(&self) -> [u64; 2] {
        self.list.as_ref().map_or(self.paired.bytes(), List::bytes)
    }

    /// The µs that it will still take, if its list does not grow.
    pub(super) fn time_left(&self, open: &Open, limits: &Limits) -> f64 {
        let (policy, items) = (POLICY.of(limits), open.items.len());
        let state_time = 1.0 / Work::states_in(1.0, limits);
        if self.method == Method::Paired {
            let parts = if self.paired.finds_no_bound() {
                PAIRED_PARTS.0
            } else {
                PAIRED_PARTS.1
            };
            let start = PAIRED_COSTS.0 * policy.round_time;
            let last_trial = PAIRED_COSTS.1 * (items as f64 / 2.0).exp2() * state_time;
            return (start + last_trial).min(parts * (start + self.work.time(limits)));
        }
        let share = match self.method {
            Method::Core => CORE_SHARE,
            _ => 1.0,
        };
        // A list that has not started is worth a try.
        self.list.as_ref().map_or(0.0, |list| {
            let states = share * list.storage.len() as f64;
            list.steps_left() as f64 * (policy.step_time + states * state_time)
        })
    }

    /// `open` is the same in each round. If memory is short, the search stays as it is.
    pub(super) fn round(
        &mut self,
        device: &mut Device,
        open: &Open,
        goal: &Goal,
    ) -> Result<Outcome> {
        if self.method == Method::Paired {
            return self.paired.round(device, open, goal, &mut self.work);
        }
        let order = || match self.method {
            Method::Core => from_the_break_item(open),
            _ => heaviest_first(&open.items),
        };
        let list = match &mut self.list {
            Some(list) => list,
            none => {
                let plan = Plan::new(device, &open.items);
                none.insert(List::new(
                    device,
                    plan,
                    &open.items,
                    open.capacity,
                    order(),
                )?)
            }
        };
        Ok(Outcome {
            found: list.round(device, goal, &mut self.work)?,
            is_proved: list.storage.len() == 0,
        })
    }
}

/// The ranks. Light items then come last, and leave the bound little to guess.
fn heaviest_first(ranked: &[Item]) -> Vec<u32> {
    let mut ranks = Vec::from_iter(0..ranked.len() as u32);
    ranks.sort_by_key(|&rank| std::cmp::Reverse(ranked[rank as usize].weight));
    ranks
}

/// The ranks, alternately after and before the break item (Pisinger, 1997).
fn from_the_break_item(open: &Open) -> Vec<u32> {
    let middle = fitting(&open.items, open.capacity).0 as i64;
    let mut ranks = Vec::from_iter(0..open.items.len() as u32);
    ranks.sort_by_key(|&rank| (4 * (i64::from(rank) - middle) + 1).abs());
    ranks
}
