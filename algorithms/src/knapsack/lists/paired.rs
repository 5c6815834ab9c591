//! Two lists, on half of a core of items each, whose states are paired. That reaches the square of the
//! solutions that one list does, and so soon finds one that meets the bound, if many do.
//!
//! The items outside the core are chosen beforehand. Each trial has a larger core, and the last has all items.

use super::kernel::Pair;
use super::list::List;
use super::plan::Plan;
use super::{Goal, Outcome, Work, heaviest_first};
use crate::knapsack::device::Device;
use crate::knapsack::item::{Choice, Item, total_weight};
use crate::knapsack::presolve::{Open, start};
use gridstep_core::{Backend, Buffer, Result, Shape};

/// The items of the first core, and those that each later one has more: four times the states.
const FIRST_CORE: usize = 22;
const MORE: usize = 4;

#[derive(Default)]
pub(crate) struct Paired {
    /// The items in the last core, and the most states that its lists had.
    last: Option<(usize, usize)>,
    trial: Option<Trial>,
}

struct Trial {
    /// That of all open items, so that the methods share their kernels.
    plan: Plan,
    outside: Choice,
    core: Vec<Item>,
    capacity: u128,
    /// The first half's, and once that is done the second's.
    lists: Vec<List>,
    /// How many of them are done.
    done: usize,
    longest: usize,
}

impl Paired {
    /// Whether the last lists were nearly as long as they can be, so that neither dominance nor bounds help.
    pub(super) fn finds_no_bound(&self) -> bool {
        (self.last).is_none_or(|(items, longest)| longest.max(1).ilog2() as usize + 3 >= items / 2)
    }

    pub(super) fn bytes(&self) -> [u64; 2] {
        let lists = self.trial.iter().flat_map(|trial| &trial.lists);
        (lists.map(List::bytes)).fold([0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]])
    }

    pub(super) fn round(
        &mut self,
        device: &mut Device,
        open: &Open,
        goal: &Goal,
        work: &mut Work,
    ) -> Result<Outcome> {
        let items = match self.last {
            None => FIRST_CORE,
            Some((items, _)) if self.finds_no_bound() => items + MORE,
            Some((items, _)) => items + MORE.max(items / 4),
        };
        let trial = self
            .trial
            .get_or_insert_with(|| Trial::new(device, open, items));
        let (found, has_ended) = trial.round(device, goal, work)?;
        let outcome = Outcome {
            found: Some(trial.outside.clone().and(found.unwrap_or_default())),
            is_proved: has_ended && trial.core.len() == open.items.len(),
        };
        if has_ended {
            self.last = Some((trial.core.len(), trial.longest));
            self.trial = None;
        }
        Ok(outcome)
    }
}

impl Trial {
    /// The core is the items whose profit is nearest to their price, and of those the lightest, whose sums lie closest.
    fn new(device: &Device, open: &Open, items: usize) -> Self {
        let (prices, all) = (open.prices(), open.items.len());
        let mut ranks = Vec::from_iter(0..all);
        ranks.sort_by_cached_key(|&rank| {
            (
                prices.gain(&open.items[rank]).abs(),
                open.items[rank].weight,
            )
        });
        let (core, others) = ranks.split_at_mut(if items + MORE / 2 >= all { all } else { items });
        let [core, others] = [core, others].map(|ranks| {
            ranks.sort_unstable();
            Vec::from_iter(ranks.iter().map(|&rank| open.items[rank]))
        });
        // Most sums of the core are near half of its weight.
        let outside = start::exchanged(
            &others,
            open.capacity.saturating_sub(total_weight(&core) / 2),
        );
        Self {
            plan: Plan::new(device, &open.items),
            capacity: open.capacity - total_weight(&outside),
            outside: Choice::of(&outside),
            core,
            lists: Vec::new(),
            done: 0,
            longest: 0,
        }
    }

    /// A better choice of the core's items, and whether the trial has ended.
    fn round(
        &mut self,
        device: &mut Device,
        goal: &Goal,
        work: &mut Work,
    ) -> Result<(Option<Choice>, bool)> {
        if self.done == 2 {
            return Ok((self.best_pair(device, work)?, true));
        }
        if self.lists.len() == self.done {
            let half = heaviest_first(&self.core)
                .into_iter()
                .skip(self.done)
                .step_by(2);
            self.lists.push(List::new(
                device,
                self.plan,
                &self.core,
                self.capacity,
                half.collect(),
            )?);
        }
        let [list_bytes, history_bytes] = if self.done > 0 {
            self.lists[0].bytes()
        } else {
            [0; 2]
        };
        let goal = Goal {
            beaten: goal.beaten.saturating_sub(self.outside.value),
            target: goal.target.saturating_sub(self.outside.value).max(1),
            list_bytes: goal.list_bytes.saturating_sub(list_bytes),
            history_bytes: goal.history_bytes.saturating_sub(history_bytes),
            ..*goal
        };
        let list = &mut self.lists[self.done];
        if list.steps_left() == 0 {
            list.compact(device, &goal)?;
            self.done += 1;
            return Ok((None, false));
        }
        let found = list.round(device, &goal, work)?;
        self.longest = self.longest.max(list.storage.len());
        Ok((found, list.storage.len() == 0))
    }

    fn best_pair(&mut self, device: &mut Device, work: &mut Work) -> Result<Option<Choice>> {
        let [first, second] = &mut self.lists[..] else {
            return Ok(None);
        };
        let (queue, plan, len) = (device.queue, first.plan, first.storage.len());
        let (format, blocks) = (plan.format, plan.blocks(len));
        let (mut values, mut indices) = (
            queue.allocate(blocks * format.words)?,
            queue.allocate(2 * blocks)?,
        );
        device.runner.enqueue(&Pair {
            limb: format.limb(),
            limbs: format.limbs(),
            capacity: &queue.upload(&format.encode(&[first.capacity]))?,
            first: first.storage.states(),
            second: second.storage.states(),
            values: &mut values,
            indices: &mut indices,
            shape: Shape::new(blocks as u32, plan.tile.lanes as u32, 1).with_work(16 * len as u64),
        })?;
        device.finish()?;
        work.rounds += 1;
        work.add_step(len as u64, blocks);

        let (values, indices) = (format.decode(&values.download()?), indices.download()?);
        let best = values
            .into_iter()
            .zip(indices.chunks(2))
            .max()
            .filter(|(value, _)| *value > 0);
        let items = |pair: &[u32]| {
            Ok(first
                .items_of(pair[0] as usize)?
                .and(second.items_of(pair[1] as usize)?))
        };
        best.map(|(_, pair)| items(pair)).transpose()
    }
}
