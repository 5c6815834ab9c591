//! From a job's shape and a caller's options to the parameters of each launch.

use super::tracker::Entry;
use super::{Options, Report, Way};
use crate::barrier::AnyBarrier;
use crate::control::MAX_WORKERS;
use crate::driver::Blueprint;
use crate::error::check_range;
use crate::grid::Setting;
use crate::{Bounds, Coupling, DeviceInfo, DeviceKind, Error, Result, Shape, Waiting};
use cubecl::prelude::CubeDim;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::time::Duration;

/// How long a launch should take. One that takes thirty times as long is still far from a display's watchdog.
const WINDOW_TIME: Duration = Duration::from_millis(25);
/// The CPU has no watchdog, and its launches need only leave room for progress and cancellation.
const CPU_WINDOW_TIME: Duration = Duration::from_millis(100);
/// What a launch costs the host.
const LAUNCH_TIME: Duration = Duration::from_micros(10);
/// The most blocks of a job, which leaves the driver's sums room.
const MAX_BLOCKS: u32 = 1 << 30;
/// The local memory that resident data leaves for reductions and for the program's own arrays.
const SPARE_LOCAL_BYTES: usize = 12 << 10;
/// The most blocks of a straight-line kernel that is checked.
const CHECKED_BLOCKS: u32 = 4;
/// Checking mode fills memory with one of these, since a maximum hides the second and a minimum
/// the first.
const POISONS: [u32; 2] = [0x3bad_bad1, 1];

/// The launches of one job.
#[derive(Debug)]
pub(super) struct Launches {
    pub(super) blueprint: Blueprint,
    /// The phases to run. In checking mode, the extra turns of trailing blocks are included.
    pub(super) turns: u32,
    /// The most turns in a launch.
    pub(super) window: u32,
    pub(super) shape: Shape,
    is_reported: bool,
    kind: DeviceKind,
    multiprocessors: u32,
    workers: u32,
    required: u32,
    roll_call: u32,
    timeout: u32,
    phase_time: Duration,
    checking: Option<u64>,
    is_trusted: bool,
    lag: u32,
}

/// What a runner has settled before it sees any job.
#[derive(Clone, Copy, Debug)]
pub(super) struct Policy<'a> {
    pub(super) info: &'a DeviceInfo,
    pub(super) options: &'a Options,
    pub(super) barrier: AnyBarrier,
    pub(super) waits: bool,
    pub(super) is_trusted: bool,
}

impl Launches {
    pub(super) fn of_program(mut policy: Policy<'_>, shape: Shape) -> Result<Self> {
        // One phase has no barrier, so it needs a roll call only to count its blocks.
        policy.waits &=
            shape.phases > 1 || policy.options.way.is_some() || policy.options.min_blocks > 1;
        let limits = &policy.info.limits;
        let workers = match (policy.options.checking, limits.kind) {
            (Some(_), _) => 1,
            (None, DeviceKind::Cpu) => limits.max_present,
            (None, _) => MAX_WORKERS,
        };
        let mut launches = Self::new(policy, shape, workers)?;
        if let (Some(seed), Coupling::Left { lead }) = (policy.options.checking, shape.coupling) {
            // Half of the seeds let blocks drift as far apart as the program allows.
            launches.lag = if seed & 2 == 0 { 0 } else { lead };
            let turns = u64::from(launches.lag) * u64::from(shape.blocks - 1);
            let turns = turns + u64::from(shape.phases);
            check_range("the turns of checking mode", turns, 0..=u32::MAX.into())?;
            launches.turns = turns as u32;
        }
        Ok(launches)
    }

    /// A straight-line kernel has one block where nobody may wait.
    pub(super) fn of_kernel(policy: Policy<'_>, mut shape: Shape) -> Result<Self> {
        let (options, blocks) = (policy.options, shape.blocks);
        if !policy.waits && blocks > 1 && !options.allows_one_block {
            let device = &policy.info.name;
            let reason = match (policy.info.waiting, options.way) {
                (Waiting::Unsafe(reason), _) => {
                    format!("blocks cannot wait for each other on {device} ({reason})")
                }
                (_, Some(way)) => format!("the options force the {way} way"),
                _ => format!(
                    "blocks on {device} wait for each other only with `Options::way(Way::Persistent)`"
                ),
            };
            return Err(Error::OneBlock { blocks, reason });
        }
        // So few are always present, and then every run adds its floats in the same order.
        let is_checked = options.is_checked();
        if is_checked {
            shape.blocks = blocks
                .min(CHECKED_BLOCKS)
                .min(policy.info.limits.max_present);
        }
        let mut launches = Self::new(policy, shape, 1)?;
        if is_checked {
            launches.required = launches.workers;
        }
        launches.require(launches.workers)?;
        Ok(launches)
    }

    /// A copy or a fill around a job, which waits for nothing and stays out of the report.
    pub(super) fn of_copy(policy: Policy<'_>, shape: Shape) -> Result<Self> {
        let options = &Options::default();
        let launches = Self::of_program(Policy { options, ..policy }, shape)?;
        Ok(Self {
            is_reported: false,
            ..launches
        })
    }

    fn new(policy: Policy<'_>, shape: Shape, workers_if_alone: u32) -> Result<Self> {
        let Policy { info, options, .. } = policy;
        let (limits, pace) = (&info.limits, &info.pace);
        check_range("blocks", shape.blocks.into(), 1..=MAX_BLOCKS.into())?;
        check_range("lanes", shape.lanes.into(), 1..=limits.max_lanes.into())?;
        let arranged =
            (shape.layout().iter()).fold(1u64, |all, &own| all.saturating_mul(own.into()));
        let blocks = u64::from(shape.blocks);
        check_range("the product of the layout", arranged, blocks..=blocks)?;

        let workers = match (policy.waits, options.way) {
            (false, _) => workers_if_alone,
            (true, Some(Way::Crowded)) => limits.max_present.min(shape.blocks.div_ceil(2)),
            (true, _) => limits.max_present,
        };
        let workers = workers.min(shape.blocks).min(MAX_WORKERS);
        let required = match options.way {
            Some(Way::Persistent) if policy.waits => shape.blocks,
            _ => options.min_blocks.min(shape.blocks),
        };

        let busy = f64::from(workers.min(limits.multiprocessors));
        let work_seconds = (shape.work as f64 / (busy * pace.work_per_second)).min(1e6);
        let phase_time = pace.barrier + Duration::from_secs_f64(work_seconds);
        let is_cpu = limits.kind == DeviceKind::Cpu;
        let window_time = if limits.kind == DeviceKind::Gpu {
            WINDOW_TIME
        } else {
            CPU_WINDOW_TIME
        };
        let by_time = window_time.div_duration_f64(phase_time) as u32;
        let poison = options.checking.map(|seed| POISONS[(seed & 1) as usize]);

        let launches = Self {
            blueprint: Blueprint {
                setting: Setting {
                    lanes: if is_cpu { 1 } else { shape.lanes as usize },
                    plane_lanes: match !is_cpu && shape.lanes.is_multiple_of(limits.plane_lanes) {
                        true => limits.plane_lanes as usize,
                        false => 1,
                    },
                    planes_are_parts: limits.hardware_lanes > limits.plane_lanes,
                    local_bytes: limits.local_bytes,
                    is_cpu,
                    is_emulated: limits.kind == DeviceKind::Emulated,
                    is_verified: options.is_checked(),
                    packed16: limits.packed16,
                    is_spirv: info.compiler.contains("spirv"),
                    poison,
                },
                barrier: policy.barrier,
                waits: policy.waits,
                coupling: shape.coupling,
                layout: (shape.coupling == Coupling::Neighbours).then(|| shape.layout()),
                at_once: shape.at_once,
                has_multiprocessor: policy.waits && shape.is_covering() && shape.at_once.is_none(),
            },
            turns: shape.phases,
            window: match policy.waits {
                true => options.window.unwrap_or(by_time).max(1),
                false => 1,
            },
            shape,
            is_reported: true,
            kind: limits.kind,
            multiprocessors: limits.multiprocessors,
            workers,
            required,
            roll_call: pace.ticks(pace.roll_call.min(options.timeout / 2)),
            timeout: pace.ticks(options.timeout),
            phase_time,
            checking: options.checking,
            is_trusted: policy.is_trusted,
            lag: 0,
        };
        if policy.waits {
            launches.require(workers)?;
        }
        Ok(launches)
    }

    fn require(&self, present: u32) -> Result<()> {
        let required = self.required;
        match present < required {
            true => Err(Error::TooFewBlocks { required, present }),
            false => Ok(()),
        }
    }

    /// The shape with the blocks that take part: for a straight-line kernel, only those that are launched.
    pub(super) fn present_shape(&self, is_kernel: bool) -> Shape {
        let mut shape = self.shape;
        shape.blocks = if is_kernel {
            self.workers
        } else {
            shape.blocks
        };
        shape
    }

    /// The local memory that each block may fill with data. There is none unless all blocks can expect to stay,
    /// or are meant to show that they save and load it.
    pub(super) fn resident_bytes(&self) -> usize {
        let stays = self.blueprint.waits || self.blueprint.setting.is_verified;
        let sharing = match self.kind {
            DeviceKind::Gpu => self.shape.blocks.div_ceil(self.multiprocessors) as usize,
            _ => 1,
        };
        let all = self.blueprint.setting.local_bytes / sharing;
        usize::from(stays) * all.saturating_sub(SPARE_LOCAL_BYTES)
    }

    fn on_cpu(&self) -> bool {
        self.kind == DeviceKind::Cpu
    }

    /// What the job asks for counts only on a trusted backend and outside checking mode. An emulated
    /// GPU is always checked: lavapipe runs loads in branches that no lane takes.
    pub(super) fn bounds(&self, asked: Bounds) -> Bounds {
        match self.checking.is_some() || self.kind == DeviceKind::Emulated || !self.is_trusted {
            true => Bounds::CHECKED,
            false => asked,
        }
    }

    /// The cubes of a launch, and the units of each.
    pub(super) fn dimensions(&self) -> (u32, CubeDim) {
        let (cubes, units) = match self.on_cpu() {
            true => (1, self.workers),
            false => (self.workers, self.shape.lanes),
        };
        (cubes, CubeDim::new_1d(units))
    }

    /// The fields of `LaunchParams`.
    pub(super) fn params(
        &self,
        turns: &Range<u32>,
        [signature, empty, token]: [u32; 3],
    ) -> [u32; 9] {
        [
            self.shape.blocks,
            self.required,
            turns.start,
            turns.end,
            self.roll_call,
            self.timeout,
            signature,
            empty,
            token,
        ]
    }

    /// Changes the fields of `LaunchParams` and `Shuffle` from those of one launch to those of a later one.
    pub(super) fn advance(&self, words: &mut [u32], turns: &Range<u32>, token: u32) {
        if let Some(([.., signature, empty, _], _)) = words.split_first_chunk::<9>() {
            let params = self.params(turns, [*signature, *empty, token]);
            let later = params.into_iter().chain(self.shuffle(turns.start));
            words
                .iter_mut()
                .zip(later)
                .for_each(|(word, later)| *word = later);
        }
    }

    /// The fields of `Shuffle`.
    pub(super) fn shuffle(&self, turn: u32) -> [u32; 4] {
        let blocks = self.shape.blocks;
        let (mut start, mut stride) = (0, 1);
        if let Some(seed) = self.checking {
            let random = BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, turn));
            (start, stride) = (random as u32 % blocks, (random >> 32) as u32 % blocks);
            while num_integer::gcd(stride, blocks) != 1 {
                stride += 1;
            }
        }
        [start, stride, self.lag, self.shape.phases]
    }

    /// About how long a launch of these turns takes.
    pub(super) fn time(&self, turns: &Range<u32>) -> Duration {
        LAUNCH_TIME + self.phase_time * (turns.end - turns.start)
    }

    /// The tracker's entry for a launch of a program that ends with these turns.
    pub(super) fn entry(&self, turns: &Range<u32>, blank: Report) -> Entry {
        Entry {
            workers: self.workers,
            votes: self.blueprint.votes(),
            token: 0,
            report: Report {
                planned: self.shape.blocks,
                present: self.shape.blocks,
                launches: self.is_reported.into(),
                phases: turns.end.min(self.shape.phases),
                ..blank
            },
        }
    }

    /// The tracker's entry for the launch of a straight-line kernel.
    pub(super) fn kernel_entry(&self, blank: Report) -> Entry {
        let mut entry = self.entry(&(0..0), blank);
        entry.report.present = self.workers;
        if self.blueprint.waits && blank.way == Way::Relaunch {
            (entry.report.way, entry.report.barrier) =
                (Way::Persistent, Some(self.blueprint.barrier.name()));
        }
        entry
    }
}
