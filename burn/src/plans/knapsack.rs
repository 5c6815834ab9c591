//! Knapsack problems whose items only the device knows. `gridstep::knapsack` plans by the weights.
//!
//! A phase applies one item to every line's row of best values, and the last walks the decisions back.

use super::{Call, Plan};
use crate::error::Result;
use crate::task::Task;
use gridstep::prelude::*;
use gridstep::{Pod, check_range};

/// The items whose decisions share a word.
const BITS: usize = 32;

#[program(job = Packing)]
struct Args<V: Int> {
    weights: &[V],
    profits: &[V],
    /// Every line's row after an even number of items, and then after an odd one.
    rows: &mut [V],
    decisions: &mut [u32],
    optima: &mut [V],
    taken: &mut [u32],
    lines: usize,
    items: usize,
    width: usize,
}

#[cube]
impl<V: Int> Stateless for Args<V> {
    type Args = Args<V>;

    fn step<G: Grid>(args: &mut Args<V>, at: &mut Step) {
        if (at.phase as usize) < args.items {
            for cell in at.share::<G>(args.lines * args.width) {
                apply::<V>(args, at.phase as usize, cell);
            }
        } else {
            for line in at.share::<G>(args.lines) {
                walk_back::<V>(args, line);
            }
        }
    }
}

/// Sums stop at the type's largest number, which so marks an overflow.
#[cube]
fn apply<V: Int>(args: &mut Args<V>, item: usize, cell: usize) {
    let (width, cells) = (args.width, args.lines * args.width);
    let own = cell / width * args.items + item;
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
    let (items, cells) = (args.items, args.lines * args.width);
    let mut cell = (line + 1) * args.width - 1;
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
    rows: DeviceBuffer<V>,
    decisions: DeviceBuffer<u32>,
    shape: Shape,
    /// The lines, the items of each, and the cells of a row.
    sizes: [usize; 3],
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
    Ok(Box::new(Packer::<V> {
        rows: backend.allocate(2 * cells)?,
        decisions: backend.allocate(cells.saturating_mul(items.div_ceil(BITS)))?,
        shape: Shape::covering(backend, cells, items as u32 + 1),
        sizes: [lines, items, capacity + 1],
        runner: Runner::new(backend, &Options::default())?,
    }))
}

impl<V: Int + Pod> Plan for Packer<V> {
    fn enqueue(&mut self, call: &Call) -> Result<()> {
        let [lines, items, width] = self.sizes;
        let (mut optima, mut taken) = (call.output(0, lines)?, call.output(1, lines * items)?);
        self.runner.enqueue(&Packing {
            weights: &call.input(0, lines * items)?,
            profits: &call.input(1, lines * items)?,
            rows: &mut self.rows,
            decisions: &mut self.decisions,
            optima: &mut optima,
            taken: &mut taken,
            lines,
            items,
            width,
            shape: self.shape,
        })?;
        optima.poison_if_failed()?;
        Ok(taken.poison_if_failed()?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.runner.finish().map(drop)?)
    }
}
