//! One list, which takes in items in a given order, a round of steps at a time.

use super::history::{History, is_filed_before};
use super::kernel::layout::*;
use super::kernel::{Extend, HostRound, LEVELS, OVERFLOWED};
use super::plan::{Layout, Plan};
use super::storage::{State, Storage};
use super::{Goal, Work};
use crate::knapsack::device::Device;
use crate::knapsack::item::{Choice, Item, Unknown, fitting, total_profit, total_weight};
use crate::knapsack::{MAX_ITEMS, Reason};
use gridstep_core::{Backend, Buffer, Error, Result, Shape};

const _: () = assert!(MAX_ITEMS < 1 << LEVELS);

/// The length of a list that the round did not come to.
const UNREACHED: u32 = u32::MAX;
/// The elements that stand for a state in a shape's work.
const STATE_WORK: u64 = 16;

pub(super) struct List {
    pub(super) plan: Plan,
    ranked: Vec<Item>,
    pub(super) capacity: u128,
    /// The rank of each step's item. The others only bound.
    order: Vec<u32>,
    done: usize,
    pub(super) storage: Storage,
    is_full: bool,
    history: History,
}

impl List {
    pub(super) fn new(
        device: &Device,
        plan: Plan,
        ranked: &[Item],
        capacity: u128,
        order: Vec<u32>,
    ) -> Result<Self> {
        Ok(Self {
            plan,
            ranked: ranked.to_vec(),
            capacity: capacity.min(total_weight(ranked)),
            order,
            done: 0,
            storage: Storage::first(device.queue, &plan)?,
            is_full: false,
            history: History::default(),
        })
    }

    pub(super) fn steps_left(&self) -> usize {
        self.order.len() - self.done
    }

    /// The bytes of its states, and of its history.
    pub(super) fn bytes(&self) -> [u64; 2] {
        [self.storage.bytes(), self.history.bytes()]
    }

    /// Takes some steps, and returns the best solution above the goal's that they find. If memory is short,
    /// the list stays as it is.
    pub(super) fn round(
        &mut self,
        device: &mut Device,
        goal: &Goal,
        work: &mut Work,
    ) -> Result<Option<Choice>> {
        if self.is_full {
            self.grow(device, goal)?;
        }
        let (format, Layout { blocks, .. }) = (self.plan.format, self.storage.layout);
        let (len, steps) = (self.storage.len(), self.steps_left());
        let to_file = if is_filed_before(self.done) { len } else { 0 };
        let room = self
            .history
            .room(device.queue, to_file, goal.history_bytes)?;
        let keeps_history = room.is_some();
        let (mut history, history_start) = match room {
            Some(room) => room,
            None => (device.queue.allocate(2)?, 0),
        };
        let mut numbers = device.queue.upload(&format.encode(&self.numbers(goal)))?;
        let mut words = device.queue.upload(&self.words())?;

        let is_one_phase = blocks == 1 && device.limits.loop_turns.is_none();
        let phases = if is_one_phase { 1 } else { steps as u32 + 1 };
        let allowance = goal.allowance.min(i32::MAX as u64);
        let phase_states = if is_one_phase {
            allowance
        } else {
            self.storage.layout.room() as u64
        };
        let round = HostRound {
            numbers: &mut numbers,
            words: &mut words,
            history: &mut history,
            history_start: history_start as u32,
            keeps_history,
            items: self.ranked.len(),
            first_step: self.done as u32,
            first_half: self.storage.half,
            steps: steps as u32,
            steps_in_a_phase: if is_one_phase { steps as u32 + 1 } else { 1 },
            allowance: allowance as u32,
        };
        device.runner.enqueue(&Extend {
            limb: format.limb(),
            limbs: format.limbs(),
            states: self.storage.states(),
            round,
            tile: self.plan.tile,
            shape: Shape::new(blocks as u32, self.plan.tile.lanes as u32, phases)
                .with_work(STATE_WORK * phase_states)
                .with_at_once(self.plan.at_once as u32),
        })?;
        let numbers = numbers
            .slice(CONSTANTS * format.words..(CONSTANTS + blocks * BLOCK_NUMBERS) * format.words)?;
        let (numbers, words) = (numbers.start_download()?, words.start_download()?);
        device.finish()?;
        let (numbers, words) = (format.decode(&numbers.wait()?), words.wait()?);

        let (block_words, step_words) = words.split_at(blocks * BLOCK_WORDS);
        self.advance(block_words, step_words, keeps_history, work);
        let records = numbers
            .chunks(BLOCK_NUMBERS)
            .zip(block_words.chunks(BLOCK_WORDS));
        let best = records.max_by_key(|(numbers, _)| numbers[FOUND_VALUE]);
        let best = best.filter(|(numbers, _)| numbers[FOUND_VALUE] > 0);
        best.map(|(numbers, words)| self.completed(numbers, words))
            .transpose()
    }

    /// Makes the list one full segment, after its last step.
    pub(super) fn compact(&mut self, device: &mut Device, goal: &Goal) -> Result<()> {
        let stride = self.storage.len();
        self.check_room(stride as u64 * self.plan.format.state_bytes(), goal)?;
        self.storage =
            self.storage
                .repacked(device, &self.plan, Layout { blocks: 1, stride }, 1)?;
        Ok(())
    }

    /// The items of a state of the list after its last step.
    pub(super) fn items_of(&self, index: usize) -> Result<Choice> {
        self.traced(self.done.saturating_sub(1), self.storage.download(index)?)
    }

    fn grow(&mut self, device: &mut Device, goal: &Goal) -> Result<()> {
        let layout = self.plan.layout_after(self.storage.layout);
        self.check_room(
            layout.map_or(u64::MAX, |layout| self.plan.bytes(layout)),
            goal,
        )?;
        if let Some(layout) = layout {
            self.storage = self.storage.repacked(device, &self.plan, layout, 2)?;
            self.is_full = false;
        }
        Ok(())
    }

    fn check_room(&self, bytes: u64, goal: &Goal) -> Result<()> {
        let needed = u128::from(self.storage.bytes()) + u128::from(bytes);
        match needed <= goal.list_bytes.into() {
            true => Ok(()),
            false => Err(Error::OutOfMemory {
                what: "the knapsack's lists",
                needed,
                available: goal.list_bytes,
            }),
        }
    }

    fn numbers(&self, goal: &Goal) -> Vec<u128> {
        // No value is above the profit of all items, for which the format has room.
        let on_device = |value: u128| value.min(total_profit(&self.ranked) + 1) + 1;
        let (beaten, items) = (on_device(goal.beaten), self.ranked.len());
        let mut numbers = vec![0; CONSTANTS + self.storage.layout.blocks * BLOCK_NUMBERS];
        (numbers[CAPACITY], numbers[TARGET]) = (self.capacity, on_device(goal.target));
        for own in numbers[CONSTANTS..].chunks_mut(BLOCK_NUMBERS) {
            own[BEST + self.storage.half] = beaten;
        }
        let mut tree = vec![[0; 2]];
        tree.extend(self.ranked.iter().map(|item| [item.weight, item.profit]));
        numbers.extend(tree[1..].as_flattened());
        numbers.extend([u128::MAX, 0]);

        for &rank in &self.order[..=self.done] {
            tree[1 + rank as usize] = [0; 2];
        }
        for node in 1..=items {
            let ([weight, profit], parent) = (tree[node], node + (1 << node.trailing_zeros()));
            if let Some(sums) = tree.get_mut(parent) {
                *sums = [sums[0] + weight, sums[1] + profit];
            }
        }
        numbers.extend(tree.as_flattened());
        numbers.extend(tree.as_flattened());
        numbers
    }

    fn words(&self) -> Vec<u32> {
        let mut words = vec![0; self.storage.layout.blocks * BLOCK_WORDS];
        for (own, &count) in words.chunks_mut(BLOCK_WORDS).zip(&self.storage.counts) {
            own[COUNT + self.storage.half] = count;
        }
        // After the last step comes a rank that is in no tree.
        for &rank in self.order[self.done..]
            .iter()
            .chain(&[self.ranked.len() as u32])
        {
            let mut own = [UNREACHED; STEP_WORDS];
            own[RANK] = rank;
            words.extend(own);
        }
        words
    }

    /// Follows the device to the last list that is whole.
    fn advance(
        &mut self,
        block_words: &[u32],
        step_words: &[u32],
        keeps_history: bool,
        work: &mut Work,
    ) {
        let lengths = step_words.chunks(STEP_WORDS).map(|own| own[LENGTH]);
        let lengths = Vec::from_iter(lengths.take_while(|&len| len != UNREACHED));
        work.rounds += 1;
        for pair in lengths.windows(2) {
            work.add_step(pair[0].into(), self.storage.layout.blocks);
            if is_filed_before(self.done) {
                self.history
                    .note(self.done, keeps_history.then_some(pair[0] as usize));
            }
            self.is_full = pair[1] == OVERFLOWED;
            if !self.is_full {
                self.done += 1;
                self.storage.half = 1 - self.storage.half;
            }
        }
        let counts = block_words
            .chunks(BLOCK_WORDS)
            .map(|own| own[COUNT + self.storage.half]);
        self.storage.counts = counts.collect();
    }

    /// The solution in a block's record: a state, and the best of the items after its step.
    fn completed(&self, numbers: &[u128], words: &[u32]) -> Result<Choice> {
        let (step, tag) = (
            words[FOUND_STEP] as usize,
            [words[FOUND_TAG], words[FOUND_TAG + 1]],
        );
        let (item, taken) = (self.item(step)?, u128::from(tag[1] >> (step % 32) & 1));
        let state = State {
            weight: numbers[FOUND_WEIGHT] + taken * item.weight,
            profit: numbers[FOUND_PROFIT] + taken * item.profit,
            tag,
        };
        let mut rest = Vec::from_iter(self.ranked.iter().copied().map(Some));
        for &rank in &self.order[..=step] {
            rest[rank as usize] = None;
        }
        let rest = Vec::from_iter(rest.into_iter().flatten());
        let room = (self.capacity.checked_sub(state.weight)).ok_or(Reason::Inconsistent)?;
        let choice = self
            .traced(step, state)?
            .and(Choice::of(&rest[..fitting(&rest, room).0]));
        match choice.value + 1 == numbers[FOUND_VALUE] {
            true => Ok(choice),
            false => Err(Reason::Inconsistent.into()),
        }
    }

    /// The items of a state after `step`, as far as the history goes.
    fn traced(&self, step: usize, state: State) -> Result<Choice> {
        let (steps, first_known) = self.history.trace(step, state.tag)?;
        let taken = steps
            .into_iter()
            .map(|step| self.item(step))
            .collect::<Result<Vec<_>>>()?;
        let weight = state.weight.checked_sub(total_weight(&taken));
        let profit = state.profit.checked_sub(1 + total_profit(&taken));
        let before = weight
            .zip(profit)
            .filter(|&before| first_known > 0 || before == (0, 0));
        let (weight, profit) = before.ok_or(Reason::Inconsistent)?;
        let items = (0..first_known)
            .map(|step| self.item(step))
            .collect::<Result<_>>()?;
        Ok(Choice {
            value: state.profit - 1,
            unknown: Unknown {
                items,
                weight,
                profit,
            },
            ..Choice::of(&taken)
        })
    }

    fn item(&self, step: usize) -> Result<Item> {
        Ok(self.ranked[*self.order.get(step).ok_or(Reason::Inconsistent)? as usize])
    }
}
