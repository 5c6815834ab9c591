//! Knapsack problems whose items only the device knows. `gridstep::knapsack` plans by the weights.
//!
//! A phase applies one item to every line's row of best values, and the last walks the decisions back.

use super::{Call, Plan};
use crate::error::Result;
use crate::task::Task;
use gridstep::prelude::*;
use gridstep::{Pod, check_range};
use std::marker::PhantomData;

/// The items whose decisions share a word.
const BITS: usize = 32;

#[derive(CubeLaunch, CubeType)]
struct Args<V: Int> {
    weights: Box<[V]>,
    profits: Box<[V]>,
    /// Every line's row after an even number of items, and then after an odd one.
    rows: Box<[V]>,
    decisions: Box<[u32]>,
    optima: Box<[V]>,
    taken: Box<[u32]>,
    lines: u32,
    items: u32,
    width: u32,
}

struct Packing<V>(PhantomData<V>);

#[cube]
impl<V: Int> Stateless for Packing<V> {
    type Args = Args<V>;

    fn step<G: Grid>(args: &mut Args<V>, at: &mut Step) {
        if at.phase < args.items {
            for cell in at.share::<G>((args.lines * args.width) as usize) {
                apply::<V>(args, at.phase as usize, cell);
            }
        } else {
            for line in at.share::<G>(args.lines as usize) {
                walk_back::<V>(args, line);
            }
        }
    }
}

/// Sums stop at the type's largest number, which so marks an overflow.
#[cube]
fn apply<V: Int>(args: &mut Args<V>, item: usize, cell: usize) {
    let (width, cells) = (args.width as usize, (args.lines * args.width) as usize);
    let own = cell / width * args.items as usize + item;
    let (weight, profit, zero) = (args.weights[own], args.profits[own], V::from_int(0));
    let from = item % 2 * cells + cell;
    let kept = select(item == 0, zero, args.rows[from]);
    let mut best = kept;
    if weight >= zero && weight <= V::cast_from(cell % width) && profit > zero {
        let rest = select(item == 0, zero, args.rows[from - usize::cast_from(weight)]);
        best = max(kept, min(rest, V::max_value() - profit) + profit);
    }
    args.rows[(item + 1) % 2 * cells + cell] = best;
    let (word, bit) = (item / BITS * cells + cell, (item % BITS) as u32);
    args.decisions[word] =
        select(bit == 0, 0u32, args.decisions[word]) | (u32::cast_from(best > kept) << bit);
}

#[cube]
fn walk_back<V: Int>(args: &mut Args<V>, line: usize) {
    let (items, cells) = (args.items as usize, (args.lines * args.width) as usize);
    let mut cell = (line + 1) * args.width as usize - 1;
    let optimum = args.rows[items % 2 * cells + cell];
    let mut is_sound = optimum < V::max_value();
    for item in 0..items {
        is_sound = is_sound && args.weights[line * items + item] >= V::from_int(0);
    }
    args.optima[line] = select(is_sound, optimum, V::from_int(-1));
    for done in 0..items {
        let item = items - 1 - done;
        let bit = (args.decisions[item / BITS * cells + cell] >> (item % BITS) as u32) & 1;
        args.taken[line * items + item] = select(is_sound, bit, 0u32);
        if bit == 1 {
            cell -= usize::cast_from(args.weights[line * items + item]);
        }
    }
}

struct Packer<V> {
    runner: Runner,
    memory: Memory<V>,
}

struct Memory<V> {
    rows: DeviceBuffer<V>,
    decisions: DeviceBuffer<u32>,
    shape: Shape,
    /// The lines, the items of each, and the cells of a row.
    sizes: [u32; 3],
}

pub(super) fn plan<V: Int + Pod>(
    backend: &AnyBackend,
    task: &Task,
    capacity: usize,
) -> Result<Box<dyn Plan>> {
    let (info, lines, items) = (backend.info(), task.lines(), task.len());
    if size_of::<V>() == 8 && !info.limits.int64 {
        return Err(gridstep::Error::Unsupported {
            what: "64-bit integers".into(),
            device: info.name.clone(),
        }
        .into());
    }
    check_range("the capacity", capacity as u64, 0..=i32::MAX as u64 - 1)?;
    check_range(
        "the number of items",
        lines.saturating_mul(items) as u64,
        0..=i32::MAX as u64,
    )?;
    let cells = lines * (capacity + 1);
    let memory = Memory::<V> {
        rows: backend.allocate(2 * cells)?,
        decisions: backend.allocate(cells.saturating_mul(items.div_ceil(BITS)))?,
        shape: Shape::covering(backend, cells, items as u32 + 1),
        sizes: [lines, items, capacity + 1].map(|size| size as u32),
    };
    Ok(Box::new(Packer {
        runner: Runner::new(backend, &Options::default())?,
        memory,
    }))
}

impl<V: Int + Pod> Plan for Packer<V> {
    fn enqueue(&mut self, call: &Call) -> Result<()> {
        let [lines, items, _] = self.memory.sizes.map(|size| size as usize);
        let job = PackingJob {
            memory: &self.memory,
            weights: call.input(0, lines * items)?,
            profits: call.input(1, lines * items)?,
            optima: call.output(0, lines)?,
            taken: call.output(1, lines * items)?,
        };
        self.runner.enqueue(&job)?;
        job.optima.poison_if_failed()?;
        Ok(job.taken.poison_if_failed()?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.runner.finish().map(drop)?)
    }
}

struct PackingJob<'a, V> {
    memory: &'a Memory<V>,
    weights: DeviceBuffer<V>,
    profits: DeviceBuffer<V>,
    optima: DeviceBuffer<V>,
    taken: DeviceBuffer<u32>,
}

impl<V: Int + Pod> Job for PackingJob<'_, V> {
    type Program = Packing<V>;

    fn shape(&self) -> Shape {
        self.memory.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch<V> {
        let [lines, items, width] = self.memory.sizes;
        ArgsLaunch::new(
            bind.input(&self.weights),
            bind.input(&self.profits),
            bind.output(&self.memory.rows),
            bind.output(&self.memory.decisions),
            bind.output(&self.optima),
            bind.output(&self.taken),
            lines,
            items,
            width,
        )
    }
}
