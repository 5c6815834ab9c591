//! A list's buffers.

use super::history::Tag;
use super::kernel::{HostStates, Repack};
use super::plan::{Format, Layout, Plan};
use crate::knapsack::device::Device;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Result, Shape};

/// A state as the device holds it.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    pub(super) weight: u128,
    /// From one.
    pub(super) profit: u128,
    pub(super) tag: Tag,
}

pub(super) struct Storage {
    weights: DeviceBuffer<u32>,
    profits: DeviceBuffer<u32>,
    tags: DeviceBuffer<u32>,
    format: Format,
    pub(super) layout: Layout,
    /// The half that holds the list, and the states in each of its segments.
    pub(super) half: usize,
    pub(super) counts: Vec<u32>,
}

impl Storage {
    /// The list of the empty state.
    pub(super) fn first(queue: &Queue, plan: &Plan) -> Result<Self> {
        let mut storage = Self::allocate(queue, plan.format, plan.first_layout(), 2)?;
        let words = plan.format.words;
        storage
            .weights
            .slice(..words)?
            .upload(&plan.format.encode(&[0]))?;
        storage
            .profits
            .slice(..words)?
            .upload(&plan.format.encode(&[1]))?;
        storage.tags.slice(..2)?.upload(&[0, 0])?;
        storage.counts[0] = 1;
        Ok(storage)
    }

    pub(super) fn len(&self) -> usize {
        self.counts.iter().map(|&count| count as usize).sum()
    }

    pub(super) fn bytes(&self) -> u64 {
        self.tags.len() as u64 / 2 * self.format.state_bytes()
    }

    pub(super) fn states(&mut self) -> HostStates<'_> {
        HostStates {
            weights: &mut self.weights,
            profits: &mut self.profits,
            tags: &mut self.tags,
            stride: self.layout.stride,
        }
    }

    /// The same list, spread evenly over the first of so many `halves`.
    pub(super) fn repacked(
        &mut self,
        device: &mut Device,
        plan: &Plan,
        layout: Layout,
        halves: usize,
    ) -> Result<Self> {
        let mut packed = Self::allocate(device.queue, self.format, layout, halves)?;
        let (len, base) = (self.len(), self.half * self.layout.room());
        let each = len.div_ceil(layout.blocks);
        for (block, count) in packed.counts.iter_mut().enumerate() {
            *count = len.saturating_sub(block * each).min(each) as u32;
        }
        let mut starts = vec![0];
        for (block, count) in self.counts.iter().enumerate() {
            starts.push(starts[block] + count);
        }
        let shape =
            Shape::new(self.layout.blocks as u32, plan.tile.lanes as u32, 1).with_work(len as u64);
        device.runner.enqueue(&Repack {
            limb: plan.format.limb(),
            limbs: plan.format.limbs(),
            from: self.states(),
            to: packed.states(),
            starts: &device.queue.upload(&starts)?,
            base,
            each,
            shape,
        })?;
        device.finish()?;
        Ok(packed)
    }

    /// A state of a list that is one segment.
    pub(super) fn download(&self, index: usize) -> Result<State> {
        let part = |of: &DeviceBuffer<u32>, words: usize| {
            of.slice(index * words..(index + 1) * words)?.download()
        };
        let number = |of| {
            Ok::<_, gridstep_core::Error>(self.format.decode(&part(of, self.format.words)?)[0])
        };
        let tag = part(&self.tags, 2)?;
        Ok(State {
            weight: number(&self.weights)?,
            profit: number(&self.profits)?,
            tag: [tag[0], tag[1]],
        })
    }

    fn allocate(queue: &Queue, format: Format, layout: Layout, halves: usize) -> Result<Self> {
        let states = halves * layout.room();
        Ok(Self {
            weights: queue.allocate(states * format.words)?,
            profits: queue.allocate(states * format.words)?,
            tags: queue.allocate(states * 2)?,
            format,
            layout,
            half: 0,
            counts: vec![0; layout.blocks],
        })
    }
}
