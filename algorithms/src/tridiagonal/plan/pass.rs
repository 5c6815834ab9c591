//! One method on one group of systems: its blocks, and the sizes of its memory.

use super::config::log_above;
use super::{Config, Group, Region, Regions, Tier, WorkspacePlan};
use crate::tridiagonal::kernel::equation::factor_words;
use crate::tridiagonal::kernel::factors::{MATRIX_WORDS, Sharing};
use crate::tridiagonal::kernel::partition::PCR_MARGIN;
use crate::tridiagonal::kernel::stable;
use crate::tridiagonal::policy::POLICY;
use crate::tridiagonal::{Method, Options};
use gridstep_blocks::MAX_BLOCKS;
use gridstep_core::{Limits, Shape, Way};

/// Strips of stored factors that are interleaved: a plane's.
const BUNDLE: usize = 32;
/// How many elements of a plain loop a row is worth, to size a launch.
const WORK_OF_ROW: u64 = 16;
/// The lanes of a multiprocessor where each has its arrays in the scratch.
const LANES_WITH_SCRATCH: usize = 64;
const JOIN_LANES: u32 = 128;
/// The fewest systems that a block joins side by side, whose words then fill a sector of the cache.
const JOINED_ABREAST: usize = 8;
/// From so many rows on, the work outweighs a launch.
const LONG_ROWS: u64 = 1 << 19;

/// What a pass is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Solve,
    /// Solves only the systems that the pass before declined.
    Repair,
    /// Keeps the factors of each matrix.
    Factor,
    /// Solves with the factors that another pass has kept.
    Substitute(Sharing),
}

#[derive(Debug)]
pub(crate) struct PassPlan {
    pub(crate) config: Config,
    /// Without its members, which only the device needs.
    pub(crate) group: Group,
    pub(crate) role: Role,
    blocks: usize,
    /// By how much a row must be dominant, as a share of its diagonal.
    pub(crate) margin: f32,
    pub(crate) accepts_underflow: bool,
    /// The stable method's level whose tiles hold whole systems.
    pub(crate) top: usize,
    /// Where in the scratch the stable method's links end.
    pub(crate) links_end: usize,
    /// The pieces of segments, from the smallest up. The last of a slab is all of it, in either method.
    pub(crate) tiers: Vec<Tier>,
    pub(crate) checkpoints: Region,
    pub(crate) workspace: WorkspacePlan,
    pub(crate) regions: Regions,
    /// The pieces that one block joins.
    pub(crate) fan_in: usize,
    /// The lanes of such a launch's blocks, and the most of those.
    join_lanes: usize,
    join_blocks: usize,
    /// For a stream's rows, the segments' ends, or the stable method's links.
    pub(crate) scratch_words: usize,
}

impl PassPlan {
    pub(crate) fn new(
        group: &Group,
        config: Config,
        role: Role,
        limits: &Limits,
        options: &Options,
    ) -> Self {
        let levels = config.levels(group);
        let top = levels.last();
        let tiles = top.map_or(config.tiles(group), |top| top.tiles_below + top.tiles());
        let workspace = WorkspacePlan::new(&config, group, limits);
        let most_lanes = match workspace.is_in_scratch() {
            true => limits.multiprocessors as usize * LANES_WITH_SCRATCH,
            false => usize::MAX,
        };
        let blocks = tiles.min(most_blocks(&config, group, limits, role, options));
        let blocks = blocks.min(most_lanes.div_ceil(config.tile.lanes));
        let join_lanes = JOIN_LANES.min(limits.max_lanes) as usize;
        let join_blocks =
            most_blocks_that_never_wait(limits, options).min(most_lanes.div_ceil(join_lanes));
        let links = top.map_or(0, |top| top.links_below);
        let links_end = group.systems * links * stable::link_words(group.structure);
        let fan_in = POLICY.of(limits).fan_in;
        let own_words = match top {
            Some(_) if links > 0 || group.is_slab => {
                links_end + group.systems * stable::SPREAD_WORDS
            }
            None if config.streams() => blocks * config.block_scratch(group),
            _ => 0,
        };
        let mut regions = Regions::new(group.systems, own_words);
        let tiers = match config.method {
            Method::Segments => regions.tiers(&config, group, fan_in),
            Method::Stable if group.is_slab => {
                let words = [
                    stable::link_words(group.structure),
                    2 * stable::edge_words(group.structure),
                ];
                vec![regions.tier(1, group.rows(), words)]
            }
            _ => Vec::new(),
        };
        let margin = match config.method {
            Method::Pcr | Method::Streaming | Method::WangMou if options.fallback => PCR_MARGIN,
            _ => 0.0,
        };
        let pieces = tiers
            .first()
            .filter(|_| config.method == Method::Segments)
            .map_or(0, |tier| tier.pieces);
        let joining_lanes = (group.systems * pieces).min(join_blocks) * join_lanes;
        Self {
            config,
            group: Group {
                members: Vec::new(),
                ..*group
            },
            role,
            blocks,
            accepts_underflow: options.accepts_underflow,
            margin,
            top: levels.len().saturating_sub(1),
            links_end,
            tiers,
            checkpoints: regions.checkpoints(&config, group),
            workspace: workspace
                .placed(&mut regions, joining_lanes.max(blocks * config.tile.lanes)),
            regions,
            fan_in,
            join_lanes,
            join_blocks,
            scratch_words: regions.end(),
        }
    }

    /// The rows of all systems, if each were as long as the longest.
    pub(crate) fn all_rows(&self) -> u64 {
        self.group.systems as u64 * self.group.rows() as u64
    }

    /// Whether its first attempt is worth a kernel of its own, which takes a compilation and a launch more.
    pub(crate) fn is_long(&self) -> bool {
        self.top > 0 && self.role == Role::Solve && self.all_rows() >= LONG_ROWS
    }

    /// Whether the first attempt keeps each tile's merges in the tile's rows of `x`, and so need not repeat them.
    pub(crate) fn stashes(&self) -> bool {
        let (group, config) = (&self.group, &self.config);
        let has_room =
            config.tile.rows * group.structure.column() >= stable::node_words(group.structure);
        let is_exact = group.precision.stored == group.precision.real;
        let leaves_chip = config.levels(group)[0].tiles() > self.blocks;
        self.is_long() && has_room && is_exact && leaves_chip && !group.is_ragged && !group.is_slab
    }

    /// Whether it stores a system's `x` before it knows that no other attempt is needed.
    pub(crate) fn needs_spare(&self) -> bool {
        self.top > 0 || (self.group.is_slab && self.config.method == Method::Stable)
    }

    pub(crate) fn shape(&self, phases: u32) -> Shape {
        let shape = Shape::new(self.blocks as u32, self.config.tile.lanes as u32, phases);
        let blocks = self.config.blocks_to_insist_on(&self.group);
        let work = self.all_rows() * WORK_OF_ROW * self.group.structure.square() as u64;
        (blocks.into_iter().fold(shape, Shape::with_at_once)).with_work(work / u64::from(phases))
    }

    /// For a launch that joins so many runs of each system, with up to so many `pieces` in each.
    pub(crate) fn joining(&self, systems: usize, runs: usize, pieces: usize) -> Joining {
        let run_log = log_above(pieces);
        let abreast = (2 * self.join_lanes) >> run_log.max(1);
        let least = JOINED_ABREAST.min(self.join_lanes).min(self.regions.bundle);
        let abreast_log = log_above(abreast.max(least).min(systems));
        let blocks = (systems.div_ceil(1 << abreast_log) * runs).min(self.join_blocks);
        let work = (systems * runs * pieces * self.group.structure.square()) as u64 * WORK_OF_ROW;
        Joining {
            run_log,
            abreast_log,
            shape: Shape::new(blocks as u32, self.join_lanes as u32, 1).with_work(work),
        }
    }

    pub(crate) fn factor_sizes(&self) -> FactorSizes {
        let (config, group, tile) = (self.config, &self.group, self.config.tile);
        let (matrices, row_words) = (group.systems, factor_words(group.structure));
        let is_stored = self.role == Role::Factor;
        let (strips, strip_words, bundle) = match config.levels(group).last() {
            _ if !is_stored => (0, 0, 1),
            Some(top) => (
                top.chunks_below + top.chunks,
                stable::strip_words(tile, group.structure),
                BUNDLE,
            ),
            None if config.streams() => {
                // A core's streams are far apart, unless the systems are interleaved.
                let has_neighbours =
                    matrices >= tile.slots && (group.interleaved || !tile.vectorises);
                let bundle = if has_neighbours { tile.slots } else { 1 };
                (1, config.windows(group) * tile.rows * row_words, bundle)
            }
            None => (config.width(), tile.rows * row_words, BUNDLE),
        };
        let all_strips = (matrices * strips).next_multiple_of(bundle);
        let words = usize::from(is_stored) * matrices * MATRIX_WORDS + all_strips * strip_words;
        FactorSizes {
            words,
            matrices,
            strip_words,
            bundle,
        }
    }
}

/// How blocks share the joining of pieces.
pub(crate) struct Joining {
    pub(crate) run_log: usize,
    pub(crate) abreast_log: usize,
    pub(crate) shape: Shape,
}

/// How stored factors lie in memory. A pass that stores none has no words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FactorSizes {
    pub(crate) words: usize,
    pub(crate) matrices: usize,
    pub(crate) strip_words: usize,
    pub(crate) bundle: usize,
}

/// A block for each tile lets a GPU balance them, but blocks that wait must all fit at once, and
/// each block of a stream has scratch.
fn most_blocks(
    config: &Config,
    group: &Group,
    limits: &Limits,
    role: Role,
    options: &Options,
) -> usize {
    let most = most_blocks_that_never_wait(limits, options);
    let most = match limits.loop_turns {
        Some(_) => most,
        None if config.streams() => most.min(limits.max_present as usize),
        None if config.waits(group) || role == Role::Repair => {
            most.min(limits.multiprocessors as usize * config.blocks_at_once(group, limits))
        }
        None => most,
    };
    match config.streams() {
        true => most.min(config.blocks_with_scratch(group, limits)),
        false => most,
    }
}

fn most_blocks_that_never_wait(limits: &Limits, options: &Options) -> usize {
    // Where a driver limits loops, each block has an allowance of its own.
    let wants_many = POLICY.of(limits).overlaps_blocks || limits.loop_turns.is_some();
    match wants_many && options.run.forced_way() != Some(Way::Persistent) {
        true => MAX_BLOCKS,
        false => limits.multiprocessors as usize,
    }
}
