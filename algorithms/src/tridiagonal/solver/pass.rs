//! One method on one group of systems, with its memory on the device.

use super::operands::Operands;
use crate::tridiagonal::kernel::array::{HostOutput, HostRhs};
use crate::tridiagonal::kernel::data::{Form, HostData};
use crate::tridiagonal::kernel::factors::{FactorLayout, HostFactorStore, Mode};
use crate::tridiagonal::kernel::partition::{Partition, Reduction};
use crate::tridiagonal::kernel::segments::{self, Segments};
use crate::tridiagonal::kernel::stable::{self, ATTEMPTS, Stable};
use crate::tridiagonal::kernel::stream::Stream;
use crate::tridiagonal::plan::{Config, FactorSizes, Group, PassPlan, Role};
use crate::tridiagonal::{Method, Options};
use gridstep_blocks::{Bytes, Scratch};
use gridstep_core::{
    Backend, Buffer, Coupling, DeviceBuffer, Meter, Queue, Report, Result, Runner, Way,
};
use std::ops::Range;

#[derive(Debug)]
pub(super) struct Pass {
    pub(super) plan: PassPlan,
    sizes: FactorSizes,
    is_relaunched: bool,
    members: DeviceBuffer<u32>,
    scratch: Bytes,
    factors: Bytes,
    pub(super) bytes: usize,
}

/// The buffers that all kernels write, for a job to borrow mutably. They are clones, which share memory.
pub(super) struct Outputs {
    x: Bytes,
    spare: Option<Bytes>,
    statuses: DeviceBuffer<u32>,
    factors: Bytes,
}

/// Enqueues passes in turn, with one scale of progress.
pub(super) fn enqueue_all<'a>(
    passes: impl IntoIterator<Item = &'a Pass> + Clone,
    runner: &mut Runner,
    operands: &Operands,
) -> Result<()> {
    let rows = passes.clone().into_iter().map(|pass| pass.plan.all_rows());
    let mut meter = Meter::new(rows.sum());
    (passes.into_iter())
        .try_for_each(|pass| meter.part(pass.plan.all_rows(), || pass.enqueue(runner, operands)))
}

/// As [`enqueue_all`], but waits before the repairs, and enqueues them only if a system was declined.
pub(super) fn enqueue_needed(
    passes: &[Pass],
    runner: &mut Runner,
    operands: &Operands,
) -> Result<()> {
    let of = |role| passes.iter().filter(move |pass| pass.plan.role == role);
    let mut meter = Meter::new(1);
    meter.part(1, || enqueue_all(of(Role::Solve), runner, operands))?;
    let is_declined = || Result::Ok(operands.statuses.slice(..1)?.download()? == [operands.number]);
    if of(Role::Repair).next().is_some() && is_declined()? {
        meter.part(0, || enqueue_all(of(Role::Repair), runner, operands))?;
    }
    Ok(())
}

impl Pass {
    pub(super) fn new(
        queue: &Queue,
        group: &Group,
        config: Config,
        role: Role,
        options: &Options,
    ) -> Result<Self> {
        let plan = PassPlan::new(group, config, role, &queue.info().limits, options);
        let (sizes, mut memory) = (plan.factor_sizes(), Scratch::new(queue));
        Ok(Self {
            is_relaunched: Report::blank(queue, &options.run)?.way == Way::Relaunch,
            members: memory.upload(group.members.as_flattened())?,
            scratch: memory.allocate_kind(group.precision.real, plan.scratch_words)?,
            factors: memory.allocate_kind(group.precision.real, sizes.words)?,
            bytes: memory.bytes(),
            plan,
            sizes,
        })
    }

    pub(super) fn enqueue(&self, runner: &mut Runner, operands: &Operands) -> Result<()> {
        let (plan, config, group) = (&self.plan, self.plan.config, &self.plan.group);
        if config.method == Method::Stable {
            return self.enqueue_attempts(runner, operands);
        }
        let outputs = &mut self.outputs(operands);
        let data = self.data(operands, outputs, config.loads_packets());
        if config.method == Method::Segments {
            return runner.enqueue(&Segments {
                data,
                scratch: &mut self.scratch.clone(),
                segments: config.segments(group),
                tile: config.tile,
                shape: plan.shape(segments::PHASES),
            });
        }
        if config.streams() {
            return runner.enqueue(&Stream {
                data,
                scratch: &mut self.scratch.clone(),
                busy_slots: config.busy_slots(group),
                block_scratch: config.block_scratch(group),
                tiles: config.tiles(group),
                windows: config.windows(group),
                margin: plan.margin,
                tile: config.tile,
                depth: config.width_log,
                interleaved: group.interleaved,
                merges: config.method == Method::WangMou,
                shape: plan.shape(1),
            });
        }
        runner.enqueue(&Partition {
            data,
            tiles: config.tiles(group),
            width_log: config.width_log,
            interleaved: group.interleaved,
            margin: plan.margin,
            tile: config.tile,
            reduction: match config.method {
                Method::Cr => Reduction::Cyclic,
                Method::Pcr => Reduction::Parallel,
                _ => Reduction::Either,
            },
            shape: plan.shape(1),
        })
    }

    fn enqueue_attempts(&self, runner: &mut Runner, operands: &Operands) -> Result<()> {
        let plan = &self.plan;
        let loses_rhs = plan.needs_spare() && operands.rhs.is_none() && operands.spare.is_none();
        let retries = operands.mode != Mode::Load && !loses_rhs;
        let mut enqueue = |attempts: Range<u32>| {
            let mut shape = plan.shape(stable::phases(plan.top as u32));
            shape.phases *= attempts.len() as u32;
            if plan.top > 0 {
                // An attempt that no system needs ends the run in its first phase.
                shape = shape.with_coupling(Coupling::Vote);
            }
            runner.enqueue(&Stable {
                data: self.data(operands, &mut self.outputs(operands), true),
                links: &mut self.scratch.clone(),
                width_log: plan.config.width_log,
                interleaved: plan.group.interleaved,
                top: plan.top as u32,
                repairs: plan.role == Role::Repair,
                first_attempt: attempts.start,
                retries,
                spread_at: plan.links_end,
                tile: plan.config.tile,
                is_first_only: plan.is_long() && attempts.start == 0,
                shape,
            })
        };
        if plan.top == 0 || !retries {
            // A system that fits a tile has all its attempts in one phase.
            enqueue(0..1)
        } else if plan.is_long() || self.is_relaunched {
            // The first attempt at a long system has a kernel of its own, without the others' code.
            // Relaunched as one job, the attempts would have so many launches that the host waits to
            // read their vote.
            let mut meter = Meter::new(2);
            meter.part(1, || enqueue(0..1))?;
            meter.part(1, || enqueue(1..ATTEMPTS))
        } else {
            enqueue(0..ATTEMPTS)
        }
    }

    pub(super) fn outputs(&self, operands: &Operands) -> Outputs {
        Outputs {
            x: operands.x.buffer.clone(),
            spare: operands.spare.map(|spare| spare.buffer.clone()),
            statuses: operands.statuses.clone(),
            factors: self.factors.clone(),
        }
    }

    /// The arguments that all kernels share. Unless the kernel `loads_packets`, no load takes several rows.
    pub(super) fn data<'a>(
        &'a self,
        operands: &Operands<'a>,
        outputs: &'a mut Outputs,
        loads_packets: bool,
    ) -> HostData<'a> {
        let (group, &Operands { batch, x, mode, .. }) = (&self.plan.group, operands);
        let in_place = operands.rhs.is_none();
        let spare = (operands.spare).filter(|_| in_place && self.plan.needs_spare());
        let rhs = operands.rhs.or(spare);
        let bands = operands.bands.iter().filter(|_| mode != Mode::Load);
        let arrays = || bands.clone().chain(&rhs).chain([&x]);
        let packet = group.precision.packet_rows();
        let has_packets = loads_packets
            && batch.fills_packets(packet)
            && arrays().all(|array| array.has_packets(packet));
        let width = if has_packets { packet } else { 1 };

        let [mut lower, diag, mut upper] = operands.bands;
        if batch.transposed {
            (lower, upper) = (upper, lower);
        }

        let form = Form {
            ragged: batch.is_ragged(),
            transposed: batch.transposed,
            in_place,
            has_spare: spare.is_some(),
            dense: arrays().all(|array| array.strides().row == 1),
            width,
        };
        HostData {
            types: group.precision.types(width),
            x: HostOutput {
                packets: &mut outputs.x,
                strides: x.strides(),
            },
            lower: lower.input(),
            diag: diag.input(),
            upper: upper.input(),
            rhs: match outputs.spare.as_mut().zip(spare) {
                Some((packets, spare)) => HostRhs::Spare(HostOutput {
                    packets,
                    strides: spare.strides(),
                }),
                // A solve in place does not read it, so any input will do.
                None => HostRhs::Given(rhs.unwrap_or(diag).input()),
            },
            statuses: &mut outputs.statuses,
            call: operands.number,
            members: &self.members,
            factors: HostFactorStore {
                words: &mut outputs.factors,
                matrices: self.sizes.matrices,
                strip_words: self.sizes.strip_words,
                layout: FactorLayout {
                    mode,
                    shared: self.plan.role == Role::Factor { shared: true },
                    bundle: self.sizes.bundle,
                },
            },
            systems: group.systems,
            inner: batch.layout.plane().0,
            rows: group.rows,
            periodic: batch.periodic.into(),
            form,
        }
    }
}
