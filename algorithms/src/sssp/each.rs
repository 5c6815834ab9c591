//! The plan and the memory of many searches at once.

use super::kernel::{Dijkstra, HostHeaps};
use super::load::Rows;
use super::plan::{Plan, Size};
use super::policy::POLICY;
use gridstep_blocks::{Bytes, Scratch, usable_memory};
use gridstep_core::{Backend, Buffer, DeviceBuffer, Limits, Meter, Queue, Result, Runner, Shape};

/// The heaps take at most one in so many bytes of a device.
const MEMORY_SHARE: u64 = 8;
/// A launch has at least about so many vertices and arcs, which hides its cost and leaves a watch its turn.
const LAUNCH_ITEMS: usize = 1 << 21;
/// The elements of a plain loop that one of them is worth.
const WORK_OF_ITEM: u64 = 16;

#[derive(Debug)]
pub(super) struct Searches {
    blocks: usize,
    lanes: usize,
    lengths: Bytes,
    vertices: DeviceBuffer<u32>,
    places: DeviceBuffer<u32>,
}

/// The blocks and the lanes for so many sources.
fn workers(limits: &Limits, size: Size, sources: usize) -> (usize, usize) {
    let (policy, length) = (POLICY.of(limits), size.length.bytes() as u64);
    let bytes = (usable_memory(limits) / MEMORY_SHARE / (length + 8) * length)
        .min(limits.buffer_bytes)
        .min(u64::from(u32::MAX) * length);
    let heaps = ((bytes / length) as usize / size.vertices.max(1)).clamp(1, sources.max(1));
    let lanes = (policy.each_lanes.min(limits.max_lanes as usize)).min(heaps);
    let most_blocks = limits.multiprocessors as usize * policy.each_blocks;
    ((heaps / lanes).min(most_blocks), lanes)
}

/// Whether they are faster than one search after another.
pub(super) fn are_faster(limits: &Limits, size: Size, sources: usize) -> bool {
    let (policy, (blocks, lanes)) = (POLICY.of(limits), workers(limits, size, sources));
    limits.loop_turns.is_none()
        && size.vertices + size.arcs <= policy.most_each_items
        && blocks * lanes >= limits.multiprocessors as usize * policy.least_each_lanes
}

/// Whether one lane is faster than the whole device for a single source.
pub(super) fn is_faster_alone(limits: &Limits, size: Size) -> bool {
    let (policy, items) = (POLICY.of(limits), size.vertices + size.arcs);
    let is_thin = (size.arcs as f64) < policy.most_single_degree * size.vertices as f64;
    let is_small = size.vertices > 0 && items < policy.most_single_items;
    is_small || (is_thin && items <= policy.most_each_items)
}

impl Searches {
    /// Takes over the `earlier` ones if they have the same lanes.
    pub(super) fn new(
        queue: &Queue,
        size: Size,
        sources: usize,
        earlier: Option<Self>,
    ) -> Result<Self> {
        let (blocks, lanes) = workers(&queue.info().limits, size, sources);
        if let Some(same) = earlier.filter(|own| (own.blocks, own.lanes) == (blocks, lanes)) {
            return Ok(same);
        }
        let (mut scratch, len) = (Scratch::new(queue), blocks * lanes * size.vertices);
        Ok(Self {
            blocks,
            lanes,
            lengths: scratch.allocate_kind(size.length, len)?,
            vertices: scratch.allocate(len)?,
            places: scratch.allocate(len)?,
        })
    }

    pub(super) fn enqueue(
        &mut self,
        runner: &mut Runner,
        (rows, plan): (&Rows, Plan),
        sources: &DeviceBuffer<u32>,
        (distances, pitch): (&mut Bytes, usize),
        status: &mut DeviceBuffer<u32>,
    ) -> Result<()> {
        let (items, count) = (1 + rows.size.vertices + rows.size.arcs, sources.len());
        let at_once = (LAUNCH_ITEMS.div_ceil(items)).next_multiple_of(self.blocks * self.lanes);
        let mut meter = Meter::new(count as u64);
        for first in (0..count).step_by(at_once) {
            let end = count.min(first + at_once);
            let job = Dijkstra {
                arcs: rows.arcs(plan.encoded),
                heaps: HostHeaps {
                    lengths: &mut self.lengths,
                    vertices: &mut self.vertices,
                    places: &mut self.places,
                },
                sources,
                distances,
                status,
                first,
                end,
                pitch,
                shape: Shape::new(self.blocks as u32, self.lanes as u32, 1)
                    .with_work((end - first) as u64 * items as u64 * WORK_OF_ITEM),
            };
            meter.part((end - first) as u64, || runner.enqueue(&job))?;
        }
        Ok(())
    }
}
