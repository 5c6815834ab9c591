//! One method on one group of systems: its blocks, and the sizes of its memory.

use super::{Config, Group};
use crate::tridiagonal::kernel::factors::MATRIX_WORDS;
use crate::tridiagonal::kernel::partition::PCR_MARGIN;
use crate::tridiagonal::kernel::segments::SEGMENT_WORDS;
use crate::tridiagonal::kernel::{ROW_WORDS, stable};
use crate::tridiagonal::policy::POLICY;
use crate::tridiagonal::{Method, Options};
use gridstep_blocks::MAX_BLOCKS;
use gridstep_core::{Limits, Shape, Way};

/// Strips of stored factors that are interleaved: a plane's.
const BUNDLE: usize = 32;
/// How many elements of a plain loop a row is worth, to size a launch.
const WORK_OF_ROW: u64 = 16;
/// From so many rows on, the work outweighs a launch.
const LONG_ROWS: u64 = 1 << 19;

/// What a pass is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Solve,
    /// Solves only the systems that the pass before declined.
    Repair,
    /// Keeps the factors of each matrix, or of the one that all systems share.
    Factor {
        shared: bool,
    },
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
    /// The stable method's level whose tiles hold whole systems.
    pub(crate) top: usize,
    /// Where in the scratch the stable method's links end.
    pub(crate) links_end: usize,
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
        let blocks = tiles.min(most_blocks(&config, group, limits, role, options));
        let links = top.map_or(0, |top| top.links_below);
        let links_end = group.systems * links * stable::LINK_WORDS;
        let margin = match config.method {
            Method::Pcr | Method::Streaming | Method::WangMou if options.fallback => PCR_MARGIN,
            _ => 0.0,
        };
        Self {
            config,
            group: Group {
                members: Vec::new(),
                ..*group
            },
            role,
            blocks,
            margin,
            top: levels.len().saturating_sub(1),
            links_end,
            scratch_words: match top {
                Some(_) if links > 0 => links_end + group.systems * stable::SPREAD_WORDS,
                None if config.streams() => blocks * config.block_scratch(group),
                None if config.method == Method::Segments => {
                    group.systems * config.segments(group) * SEGMENT_WORDS
                }
                _ => 0,
            },
        }
    }

    /// The rows of all systems, if each were as long as the longest.
    pub(crate) fn all_rows(&self) -> u64 {
        self.group.systems as u64 * self.group.rows as u64
    }

    /// Whether its first attempt is worth a kernel of its own, which takes a compilation and a launch more.
    pub(crate) fn is_long(&self) -> bool {
        self.top > 0 && self.role == Role::Solve && self.all_rows() >= LONG_ROWS
    }

    /// Whether it stores a system's `x` before it knows that no other attempt is needed.
    pub(crate) fn needs_spare(&self) -> bool {
        self.top > 0
    }

    pub(crate) fn shape(&self, phases: u32) -> Shape {
        let shape = Shape::new(self.blocks as u32, self.config.tile.lanes as u32, phases);
        let blocks = self.config.blocks_to_insist_on(&self.group);
        (blocks.into_iter().fold(shape, Shape::with_at_once))
            .with_work(self.all_rows() * WORK_OF_ROW / u64::from(phases))
    }

    pub(crate) fn factor_sizes(&self) -> FactorSizes {
        let (config, group, tile) = (self.config, &self.group, self.config.tile);
        let shared = self.role == Role::Factor { shared: true };
        let matrices = if shared { 1 } else { group.systems };
        let is_stored = matches!(self.role, Role::Factor { .. });
        let (strips, strip_words, bundle) = match config.levels(group).last() {
            _ if !is_stored => (0, 0, 1),
            Some(top) => (
                top.chunks_below + top.chunks,
                stable::strip_words(tile),
                BUNDLE,
            ),
            None if config.streams() => {
                let bundle = if shared { 1 } else { tile.slots };
                (1, config.windows(group) * tile.rows * ROW_WORDS, bundle)
            }
            None => (config.width(), tile.rows * ROW_WORDS, BUNDLE),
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

/// How stored factors lie in memory. A pass that stores none has no words.
#[derive(Debug)]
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
    let multiprocessors = limits.multiprocessors as usize;
    let at_once = multiprocessors * config.blocks_at_once(group, limits);

    let most = match POLICY.of(limits).overlaps_blocks {
        _ if options.run.forced_way() == Some(Way::Persistent) => multiprocessors,
        // Each block has an allowance of loop turns of its own.
        _ if limits.loop_turns.is_some() => MAX_BLOCKS,
        true if config.streams() => limits.max_present as usize,
        true if !config.waits(group) && role != Role::Repair => MAX_BLOCKS,
        _ => at_once,
    };
    match config.streams() {
        true => most.min(config.blocks_with_scratch(group, limits)),
        false => most,
    }
}
