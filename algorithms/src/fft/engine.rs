//! A transform without its types, so that the kernel is compiled here and not by each caller.

use super::kernel::records::Pass;
use super::kernel::{ArgsLaunch, Layout, MemoryLaunch, Passes};
use super::script::{Axis, Script};
use super::tiling::Tiling;
use crate::scratch::Bytes;
use gridstep_core::element::Kind;
use gridstep_core::{Backend, Binder, Bounds, DeviceBuffer, Job, Options};
use gridstep_core::{Queue, Result, Runner, Shape};
use num_complex::Complex64;

#[derive(Debug)]
pub(super) struct Engine {
    pub(super) queue: Queue,
    pub(super) runner: Runner,
    plan: Plan,
}

#[derive(Debug)]
struct Plan {
    precision: Kind,
    layout: Layout,
    shape: Shape,
    passes: DeviceBuffer<Pass>,
    table: Bytes,
    scratch: Bytes,
    /// The points in the first half of the scratch.
    half: usize,
}

impl Engine {
    /// `parts` are the numbers in a point of the input and of the output, and `write` adds the passes.
    pub(super) fn new(
        queue: &Queue,
        run: &Options,
        precision: Kind,
        parts: [usize; 2],
        write: &mut dyn FnMut(&mut Script) -> Result<()>,
    ) -> Result<Self> {
        let (info, bytes) = (queue.info(), precision.bytes());
        precision.check_support(queue.info(), "transforms")?;
        let runner = Runner::new(queue, run)?;
        let spectrum = |filter| spectrum(queue, run, precision, filter);
        let tiling = Tiling::new(&info.limits, run, bytes, parts);
        let mut script = Script::new(tiling, &spectrum, 2 * bytes, info.limits.buffer_bytes);
        write(&mut script)?;

        let between = &script.sizes[..script.sizes.len().saturating_sub(1)];
        let room = |half| {
            between
                .iter()
                .skip(half)
                .step_by(2)
                .copied()
                .max()
                .unwrap_or(0)
        };
        let plan = Plan {
            precision,
            layout: script.tiling.layout,
            shape: script.shape(),
            passes: queue.upload(&script.passes)?,
            table: precision.upload(queue, bytemuck::cast_slice(&script.table))?,
            scratch: precision.allocate(queue, 2 * (room(0) + room(1)).max(1))?,
            half: room(0),
        };
        Ok(Self {
            queue: queue.clone(),
            runner,
            plan,
        })
    }

    /// The lengths have been checked.
    pub(super) fn enqueue(&mut self, input: Bytes, output: Bytes) -> Result<()> {
        match self.plan.shape.phases {
            0 => Ok(()),
            _ => self.runner.enqueue(&PassesJob {
                plan: &self.plan,
                input,
                output,
            }),
        }
    }
}

/// The length is smooth and above one, so this needs no spectrum of its own.
fn spectrum(
    queue: &Queue,
    run: &Options,
    precision: Kind,
    filter: Vec<Complex64>,
) -> Result<Vec<Complex64>> {
    let axis = Axis {
        outer: 1,
        len: filter.len(),
        inner: 1,
    };
    let mut engine = Engine::new(queue, run, precision, [2, 2], &mut |script| {
        script.transform(axis)
    })?;
    let bins = precision.allocate(queue, 2 * filter.len())?;
    engine.enqueue(
        precision.upload(queue, bytemuck::cast_slice(&filter))?,
        bins.clone(),
    )?;
    Ok(bytemuck::pod_collect_to_vec(&precision.download(&bins)?))
}

struct PassesJob<'a> {
    plan: &'a Plan,
    input: Bytes,
    output: Bytes,
}

impl Job for PassesJob<'_> {
    type Program = Passes;
    // SAFETY: the lengths are checked against the script, which was made with its table, and no
    // index depends on the data.
    const BOUNDS: Bounds = unsafe { Bounds::unchecked() };

    fn shape(&self) -> Shape {
        self.plan.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let Plan {
            precision,
            layout,
            shape,
            passes,
            table,
            scratch,
            half,
        } = self.plan;
        ArgsLaunch::new(
            precision.device_type(),
            layout.width,
            layout.parts[0],
            layout.parts[1],
            MemoryLaunch::new(
                bind.input(&self.input),
                bind.output(&self.output),
                bind.output(scratch),
                bind.input(table),
                *half as u32,
                shape.phases,
                layout.parts,
            ),
            bind.input(passes),
            *layout,
        )
    }
}
