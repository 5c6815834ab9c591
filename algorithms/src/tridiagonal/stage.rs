//! One method at work on one group of systems: its memory, and the job that binds it.

use super::element::Storage;
use super::kernel::data::{DataLaunch, Form, StridedLaunch};
use super::kernel::partition::{self, PCR_MARGIN, Partition, Reduction};
use super::kernel::real::Types;
use super::kernel::stable::{self, Stable};
use super::kernel::stream::{self, Stream};
use super::kernel::tape::{Deck, MATRIX_WORDS, Mode, TapeLaunch};
use super::kernel::{PLANNED, ROW_WORDS};
use super::plan::{Group, Scheme};
use super::view::Placed;
use super::{Batch, Method, Options};
use crate::occupancy::MAX_BLOCKS;
use gridstep_core::{Backend, Binder, Bounds, Coupling, DeviceBuffer, DeviceKind, Job, Limits};
use gridstep_core::{Queue, Report, Result, Runner, Shape, Way};
use std::ops::Range;

/// Tracks of a tape that are interleaved: a warp's.
const BUNDLE: usize = 32;
/// How many elements of a plain loop a row is worth, to size a launch.
const WORK_OF_ROW: u64 = 16;
/// From so many rows on, the work outweighs a launch.
const LONG_ROWS: usize = 1 << 19;

/// The arrays of one call.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) batch: &'a Batch,
    pub(super) bands: [Placed<'a>; 3],
    /// `None` if it is in `x`.
    pub(super) rhs: Option<Placed<'a>>,
    pub(super) x: Placed<'a>,
    /// Room for a right-hand side that is in `x`, for the stages that [need it](Stage::needs_spare).
    pub(super) spare: Option<Placed<'a>>,
    pub(super) statuses: &'a DeviceBuffer<u32>,
    pub(super) mode: Mode,
    /// Differs from that of the call before.
    pub(super) number: u32,
}

/// What a stage is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Duty {
    Solve,
    /// Solves only the systems that the stage before declined.
    Repair,
    /// Keeps the factors of each matrix, or of the one that all systems share.
    Factor {
        shared: bool,
    },
}

#[derive(Debug)]
pub(super) struct Stage {
    pub(super) scheme: Scheme,
    pub(super) group: Group,
    duty: Duty,
    blocks: usize,
    /// By how much a row must be dominant, as a share of its diagonal.
    margin: f32,
    members: DeviceBuffer<u32>,
    top: usize,
    /// Where in the scratch the stable method's links end.
    links_end: usize,
    is_relaunched: bool,
    /// A stream's rows, or the stable method's links.
    scratch: Storage,
    tape: Storage,
    layout: TapeLayout,
}

/// How stored factors lie in memory.
#[derive(Debug)]
struct TapeLayout {
    words: usize,
    track_words: usize,
    bundle: usize,
}

impl TapeLayout {
    const UNUSED: Self = Self {
        words: 0,
        track_words: 0,
        bundle: 1,
    };

    fn of(scheme: &Scheme, group: &Group, shared: bool) -> Self {
        let (tile, matrices) = (scheme.tile, if shared { 1 } else { group.systems });
        let (tracks, track_words, bundle) = match scheme.levels(group).last() {
            Some(top) => (
                top.chunks_below + top.chunks,
                stable::track_words(tile),
                BUNDLE,
            ),
            None if scheme.streams() => {
                let bundle = if shared { 1 } else { tile.slots };
                (1, scheme.windows(group) * tile.rows * ROW_WORDS, bundle)
            }
            None => (scheme.width(), tile.rows * ROW_WORDS, BUNDLE),
        };
        let all_tracks = (matrices * tracks).next_multiple_of(bundle);
        Self {
            words: matrices * MATRIX_WORDS + all_tracks * track_words,
            track_words,
            bundle,
        }
    }
}

impl Stage {
    pub(super) fn new(
        queue: &Queue,
        group: &Group,
        scheme: Scheme,
        duty: Duty,
        options: &Options,
    ) -> Result<Self> {
        let levels = scheme.levels(group);
        let tiles = levels
            .last()
            .map_or(scheme.tiles(group), |top| top.tiles_below + top.tiles());
        let blocks = tiles.min(most_blocks(
            &scheme,
            group,
            &queue.info().limits,
            duty,
            options,
        ));
        let links = levels.last().map_or(0, |top| top.links_below);
        let links_end = group.systems * links * stable::LINK_WORDS;
        let scratch = match levels.last() {
            Some(_) if links > 0 => links_end + group.systems * stable::SURVEY_WORDS,
            None if scheme.streams() => blocks * scheme.block_scratch(group),
            _ => 0,
        };

        let tape = match duty {
            Duty::Factor { shared } => TapeLayout::of(&scheme, group, shared),
            _ => TapeLayout::UNUSED,
        };

        // A buffer is never empty, since binding one that is would allocate.
        let reals = |len: usize| Storage::allocate(queue, group.precision.real, len.max(1));
        let words = |words: &[u32]| queue.upload(if words.is_empty() { &[0] } else { words });
        let has_pcr = matches!(
            scheme.method,
            Method::Pcr | Method::Streaming | Method::WangMou
        );
        Ok(Self {
            scheme,
            group: Group {
                members: Vec::new(),
                ..*group
            },
            duty,
            blocks,
            margin: if has_pcr && options.fallback {
                PCR_MARGIN
            } else {
                0.0
            },
            members: words(group.members.as_flattened())?,
            top: levels.len().saturating_sub(1),
            links_end,
            is_relaunched: Report::blank(queue, &options.run)?.way == Way::Relaunch,
            scratch: reals(scratch)?,
            tape: reals(tape.words)?,
            layout: tape,
        })
    }

    pub(super) fn enqueue(&self, runner: &mut Runner, call: &Call) -> Result<()> {
        match self.scheme.method {
            Method::Stable => self.enqueue_attempts(runner, call),
            _ if self.scheme.streams() => runner.enqueue(&StreamJob(self, call)),
            _ => runner.enqueue(&PartitionJob(self, call)),
        }
    }

    fn enqueue_attempts(&self, runner: &mut Runner, call: &Call) -> Result<()> {
        let is_lost = self.needs_spare() && call.rhs.is_none() && call.spare.is_none();
        let retries = call.mode != Mode::Replay && !is_lost;
        let mut enqueue = |attempts| {
            runner.enqueue(&StableJob {
                stage: self,
                call,
                attempts,
                retries,
            })
        };
        match (
            self.top > 0 && retries,
            self.is_relaunched || self.is_long(),
        ) {
            (false, _) => enqueue(0..1),
            (true, false) => enqueue(0..stable::ATTEMPTS),
            // As one job they would have so many launches that the host waits to read their vote.
            (true, true) => enqueue(0..1).and_then(|()| enqueue(1..stable::ATTEMPTS)),
        }
    }

    /// Whether its first attempt is worth a kernel of its own, which takes a compilation and a launch more.
    fn is_long(&self) -> bool {
        self.top > 0
            && self.duty == Duty::Solve
            && self.group.systems * self.group.rows >= LONG_ROWS
    }

    /// Whether it stores a system's `x` before it knows that no other attempt is needed.
    pub(super) fn needs_spare(&self) -> bool {
        self.top > 0
    }

    pub(super) fn bytes(&self) -> usize {
        use gridstep_core::Buffer;
        let words = self.members.len();
        let reals = self.scratch.len() + self.tape.len();
        words * size_of::<u32>() + reals * self.group.precision.real_bytes()
    }

    /// Binds a call's arrays. If `one_by_one`, no load takes several rows.
    pub(super) fn data(&self, call: &Call, one_by_one: bool, bind: &mut Binder) -> DataLaunch {
        let (group, batch) = (&self.group, call.batch);
        let packet = group.precision.packet_rows();
        let bands = call.bands.iter().filter(|_| call.mode != Mode::Replay);
        let spare = (call.spare).filter(|_| self.needs_spare() && call.rhs.is_none());
        let rhs = call.rhs.or(spare);
        let arrays = || bands.clone().chain(&rhs).chain([&call.x]);
        let has_packets = !one_by_one
            && batch.fills_packets(packet)
            && arrays().all(|array| array.has_packets(packet));
        let width = if has_packets { packet } else { 1 };

        let [mut lower, diag, mut upper] = call.bands;
        if batch.transposed {
            (lower, upper) = (upper, lower);
        }
        let x = strided(&call.x, call.x.storage.output(bind));
        let rhs = match (spare, call.rhs.unwrap_or(diag)) {
            (Some(spare), _) => strided(&spare, spare.storage.output(bind)),
            (None, rhs) => strided(&rhs, rhs.storage.input(bind)),
        };
        let [lower, diag, upper] =
            [lower, diag, upper].map(|array| strided(&array, array.storage.input(bind)));
        let shared = self.duty == Duty::Factor { shared: true };
        let tape = TapeLaunch::new(
            self.tape.output(bind),
            if shared { 1 } else { group.systems as u32 },
            self.layout.track_words as u32,
            Deck {
                mode: call.mode,
                shared,
                bundle: self.layout.bundle,
            },
        );
        DataLaunch::new(
            Types {
                real: group.precision.real,
                stored: group.precision.stored,
                width,
            },
            x,
            lower,
            diag,
            upper,
            rhs,
            bind.output(call.statuses),
            call.number,
            bind.input(&self.members),
            tape,
            group.systems as u32,
            batch.by_role(batch.shape)[1] as u32,
            group.rows as u32,
            batch.periodic.into(),
            Form {
                ragged: batch.sizes.is_some(),
                transposed: batch.transposed,
                in_place: call.rhs.is_none(),
                has_spare: spare.is_some(),
                dense: arrays().all(|array| array.strides.row == 1),
                width,
            },
        )
    }

    fn shape(&self, phases: usize) -> Shape {
        let rows = self.group.systems as u64 * self.group.rows as u64;
        let shape = Shape::new(
            self.blocks as u32,
            self.scheme.tile.lanes as u32,
            phases as u32,
        );
        let blocks = self.scheme.blocks_to_insist_on(&self.group);
        (blocks.into_iter().fold(shape, Shape::with_at_once))
            .with_work(rows * WORK_OF_ROW / phases as u64)
    }
}

fn strided(array: &Placed, buffer: cubecl::prelude::BufferArg) -> StridedLaunch {
    let strides = array.strides;
    let [offset, outer, inner, row] =
        [strides.offset, strides.outer, strides.inner, strides.row].map(|stride| stride as u32);
    StridedLaunch::new(buffer, offset, outer, inner, row)
}

/// A block for each tile lets a GPU balance them, but blocks that wait must all fit at once, and
/// each block of a stream has scratch.
fn most_blocks(
    scheme: &Scheme,
    group: &Group,
    limits: &Limits,
    duty: Duty,
    options: &Options,
) -> usize {
    let multiprocessors = limits.multiprocessors as usize;
    let at_once = multiprocessors * scheme.blocks_at_once(group, limits);

    let most = match limits.kind {
        _ if options.run.forced_way() == Some(Way::Persistent) => multiprocessors,
        // Each block has an allowance of loop turns of its own.
        _ if limits.loop_turns.is_some() => MAX_BLOCKS,
        DeviceKind::Gpu if scheme.streams() => limits.max_present as usize,
        DeviceKind::Gpu if !scheme.waits(group) && duty != Duty::Repair => MAX_BLOCKS,
        _ => at_once,
    };
    match scheme.streams() {
        true => most.min(scheme.blocks_with_scratch(group, limits)),
        false => most,
    }
}

struct PartitionJob<'a>(&'a Stage, &'a Call<'a>);

impl Job for PartitionJob<'_> {
    type Program = Partition;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        self.0.shape(1)
    }

    fn args(&self, bind: &mut Binder) -> partition::ArgsLaunch {
        let Self(stage, call) = self;
        let scheme = stage.scheme;
        partition::ArgsLaunch::new(
            stage.data(call, !scheme.loads_packets(), bind),
            scheme.tiles(&stage.group) as u32,
            scheme.width_log as u32,
            stage.group.interleaved.into(),
            stage.margin,
            scheme.tile,
            match scheme.method {
                Method::Cr => Reduction::Cyclic,
                Method::Pcr => Reduction::Parallel,
                _ => Reduction::Either,
            },
        )
    }
}

struct StreamJob<'a>(&'a Stage, &'a Call<'a>);

impl Job for StreamJob<'_> {
    type Program = Stream;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        self.0.shape(1)
    }

    fn args(&self, bind: &mut Binder) -> stream::ArgsLaunch {
        let Self(stage, call) = self;
        let (scheme, group) = (stage.scheme, &stage.group);
        stream::ArgsLaunch::new(
            stage.data(call, !scheme.loads_packets(), bind),
            stage.scratch.output(bind),
            scheme.busy_slots(group) as u32,
            scheme.block_scratch(group) as u32,
            scheme.tiles(group) as u32,
            scheme.windows(group) as u32,
            stage.margin,
            scheme.tile,
            scheme.width_log,
            group.interleaved,
            scheme.method == Method::WangMou,
        )
    }
}

struct StableJob<'a> {
    stage: &'a Stage,
    call: &'a Call<'a>,
    /// Those that have phases of their own. A system that fits a tile has all of them in one phase.
    attempts: Range<u32>,
    retries: bool,
}

impl Job for StableJob<'_> {
    type Program = Stable;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let mut shape = (self.stage).shape(stable::phases(self.stage.top as u32) as usize);
        shape.phases *= self.attempts.len() as u32;
        match self.stage.top {
            0 => shape,
            // An attempt that no system needs ends the run in its first phase.
            _ => shape.with_coupling(Coupling::Vote),
        }
    }

    fn args(&self, bind: &mut Binder) -> stable::ArgsLaunch {
        let Self { stage, call, .. } = self;
        stable::ArgsLaunch::new(
            stage.data(call, false, bind),
            stage.scratch.output(bind),
            stage.scheme.width_log as u32,
            stage.group.interleaved.into(),
            stage.top as u32,
            (stage.duty == Duty::Repair).into(),
            self.attempts.start,
            self.retries.into(),
            stage.links_end as u32,
            stage.scheme.tile,
            stage.is_long() && self.attempts.start == 0,
        )
    }
}
