//! One method on one group of systems, with its memory on the device.

use super::operands::Operands;
use crate::tridiagonal::kernel::array::{HostOutput, HostRhs};
use crate::tridiagonal::kernel::data::{Form, HostData};
use crate::tridiagonal::kernel::factors::{FactorLayout, HostFactorStore, Sharing};
use crate::tridiagonal::kernel::partition::{Partition, Reduction};
use crate::tridiagonal::kernel::stream::Stream;
use crate::tridiagonal::kernel::systems::HostSystems;
use crate::tridiagonal::plan::{Config, FactorSizes, Group, PassPlan, Role};
use crate::tridiagonal::{Method, Options};
use gridstep_blocks::{Bytes, Scratch};
use gridstep_core::{
    Backend, Buffer, DeviceBuffer, Meter, Queue, Report, Result, Runner, Way, check_range,
};

#[derive(Debug)]
pub(super) struct Pass {
    pub(super) plan: PassPlan,
    sizes: FactorSizes,
    pub(super) is_relaunched: bool,
    members: DeviceBuffer<u32>,
    pub(super) scratch: Bytes,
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
        let most = plan.scratch_words.max(sizes.words) as u64;
        check_range(
            "the words of factors or of scratch",
            most,
            0..=u32::MAX.into(),
        )?;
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

    pub(super) fn with_factors_of(self, other: Self) -> Self {
        Self {
            bytes: self.bytes - self.factors.len() + other.factors.len(),
            sizes: other.sizes,
            factors: other.factors,
            ..self
        }
    }

    pub(super) fn enqueue(&self, runner: &mut Runner, operands: &Operands) -> Result<()> {
        let (plan, config, group) = (&self.plan, self.plan.config, &self.plan.group);
        match config.method {
            Method::Stable => return self.enqueue_attempts(runner, operands),
            Method::Segments => return self.enqueue_segments(runner, operands),
            _ => {}
        }
        let outputs = &mut self.outputs(operands);
        let data = self.data(operands, outputs, true);
        if config.streams() {
            return runner.enqueue(&Stream {
                data,
                scratch: &mut self.scratch.clone(),
                workspace: plan.workspace.of_pass(),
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

    pub(super) fn outputs(&self, operands: &Operands) -> Outputs {
        Outputs {
            x: operands.x.buffer.clone(),
            spare: operands.spare.map(|spare| spare.buffer.clone()),
            statuses: operands.statuses.clone(),
            factors: self.factors.clone(),
        }
    }

    pub(super) fn systems<'a>(
        &'a self,
        statuses: &'a mut DeviceBuffer<u32>,
        call: u32,
    ) -> HostSystems<'a> {
        let group = &self.plan.group;
        HostSystems {
            statuses,
            call,
            members: &self.members,
            count: group.systems,
            inner: group.inner,
            entries: group.entries,
            accepts_underflow: self.plan.accepts_underflow.into(),
            ragged: group.is_ragged,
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
        let arrays =
            || (operands.bands.iter().chain(&rhs).chain([&x])).filter(|array| array.is_used);
        let packet = self.plan.config.packet_numbers(group);
        let are_rows_aligned =
            || batch.fills_packets(packet) && arrays().all(|array| array.has_packets(packet));
        let has_packets = loads_packets && (batch.block > 1 || are_rows_aligned());
        let width = if has_packets { packet } else { 1 };

        let [mut lower, diag, mut upper] = operands.bands;
        if batch.transposed {
            (lower, upper) = (upper, lower);
        }

        let form = Form {
            structure: self.plan.config.structure(group),
            transposed: batch.transposed,
            conjugated: batch.conjugated && group.precision.parts > 1,
            in_place,
            has_spare: spare.is_some(),
            dense: arrays().all(|array| array.strides().row == 1),
            width,
        };
        HostData {
            types: group.precision.types(width, form.structure),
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
            lower_pitch: lower.band_stride,
            upper_pitch: upper.band_stride,
            systems: self.systems(&mut outputs.statuses, operands.number),
            factors: HostFactorStore {
                words: &mut outputs.factors,
                matrices: self.sizes.matrices,
                strip_words: self.sizes.strip_words,
                layout: FactorLayout {
                    mode,
                    sharing: match self.plan.role {
                        Role::Substitute(sharing) => sharing,
                        _ => Sharing::None,
                    },
                    bundle: self.sizes.bundle,
                },
            },
            ends: group.ends,
            form,
        }
    }
}
