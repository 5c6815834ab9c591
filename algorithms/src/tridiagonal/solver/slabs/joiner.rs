//! A rank's share of the systems that the slabs' ends form.

use super::exchange::Exchange;
use crate::tridiagonal::Method;
use crate::tridiagonal::kernel::factors::{FactorLayout, HostFactorStore, Mode, Sharing};
use crate::tridiagonal::kernel::segments::{Join, Steps};
use crate::tridiagonal::kernel::stable::{Ring, node_words};
use crate::tridiagonal::kernel::systems::{HostSystems, PENDING_WORDS};
use crate::tridiagonal::plan::{PassPlan, Region, Tier, WorkspacePlan};
use gridstep_blocks::{Bytes, Scratch};
use gridstep_core::{Buffer, DeviceBuffer, Queue, Result, Runner, check_range};

#[derive(Debug)]
pub(super) struct Joiner {
    pub(super) systems: usize,
    /// The mean rows of a slab.
    rows: usize,
    /// It has a piece for each rank that holds rows.
    pub(super) slabs: Tier,
    nodes: Region,
    workspace: WorkspacePlan,
    pub(super) scratch: Bytes,
    statuses: DeviceBuffer<u32>,
    /// For the members and the factors, which it has none of.
    unused: (DeviceBuffer<u32>, Bytes),
    pub(super) bytes: usize,
}

impl Joiner {
    pub(super) fn new(
        queue: &Queue,
        plan: &PassPlan,
        exchange: &Exchange,
        rank: usize,
    ) -> Result<Self> {
        let (survey, structure, real) = (
            &exchange.survey,
            plan.group.structure,
            plan.group.precision.real,
        );
        let (count, systems) = (survey.holders().count(), exchange.systems(rank));
        let mut regions = plan.regions.share(exchange.bundles(rank).len());
        let own = plan.tiers[plan.tiers.len() - 1];
        let words = [own.ends, own.edges].map(|region| region.bundle_words / regions.bundle);
        let slabs = regions.tier(count, 1, words);
        let is_stable = plan.config.method == Method::Stable;
        let nodes = regions.region(usize::from(is_stable) * count, node_words(structure));
        let shapes = [1, count].map(|pieces| plan.joining(systems.max(1), 1, pieces).shape);
        let lanes = shapes.map(|shape| shape.blocks as usize * shape.lanes as usize);
        let workspace = plan.workspace.placed(&mut regions, lanes[0].max(lanes[1]));
        check_range(
            "the words of the slabs' ends",
            regions.end() as u64,
            0..=u32::MAX.into(),
        )?;
        let mut memory = Scratch::new(queue);
        Ok(Self {
            systems,
            rows: survey
                .rows
                .iter()
                .sum::<usize>()
                .div_ceil(count * structure.block_entries()),
            slabs,
            nodes,
            workspace,
            scratch: memory.allocate_kind(real, regions.end())?,
            statuses: memory.allocate(PENDING_WORDS + systems)?,
            unused: (memory.upload(&[])?, memory.allocate_kind(real, 0)?),
            bytes: memory.bytes(),
        })
    }

    /// From the slabs' ends to their edges.
    pub(super) fn solve(&self, runner: &mut Runner, plan: &PassPlan) -> Result<()> {
        if plan.config.method != Method::Stable {
            return self.join(runner, plan, Steps::Solve);
        }
        runner.enqueue(&Ring {
            types: plan
                .group
                .precision
                .types(1, plan.config.structure(&plan.group)),
            factors: HostFactorStore {
                words: &mut self.unused.1.clone(),
                matrices: 0,
                strip_words: 0,
                layout: FactorLayout {
                    mode: Mode::Off,
                    sharing: Sharing::None,
                    bundle: 1,
                },
            },
            scratch: &mut self.scratch.clone(),
            workspace: self.workspace.of_pass(),
            slabs: self.slabs.records(),
            nodes: self.nodes.records(),
            systems: self.systems,
            count: self.slabs.pieces,
            rows: self.rows,
            bundle: plan.regions.bundle,
            shape: plan.joining(self.systems, 1, 1).shape,
        })
    }

    /// From the slabs' norms to a status for each system.
    pub(super) fn conclude(&self, runner: &mut Runner, plan: &PassPlan) -> Result<()> {
        self.join(runner, plan, Steps::Conclude)
    }

    pub(super) fn statuses(&self) -> Result<Vec<u8>> {
        let words = self.statuses.download()?;
        Ok(words[PENDING_WORDS..]
            .iter()
            .map(|&word| word as u8)
            .collect())
    }

    /// To the kernel, each slab is one row.
    fn join(&self, runner: &mut Runner, plan: &PassPlan, steps: Steps) -> Result<()> {
        let (group, count) = (&plan.group, self.slabs.pieces);
        let joining = plan.joining(self.systems, 1, count);
        runner.enqueue(&Join {
            types: group.precision.types(1, group.structure),
            systems: HostSystems {
                statuses: &mut self.statuses.clone(),
                call: 0,
                members: &self.unused.0,
                count: self.systems,
                inner: 1,
                entries: count * group.structure.block_entries(),
                accepts_underflow: plan.accepts_underflow.into(),
                ragged: false,
            },
            scratch: &mut self.scratch.clone(),
            workspace: self.workspace.of_join(),
            pieces: self.slabs.records(),
            above: self.slabs.records(),
            piece_rows: 1,
            run_log: joining.run_log,
            abreast_log: joining.abreast_log,
            runs: 1,
            steps,
            bundle: plan.regions.bundle,
            shape: joining.shape,
        })
    }
}
