//! The ways in which a device can solve a group of systems.

use super::Group;
use crate::tridiagonal::Method;
use crate::tridiagonal::kernel::stable::{self, Level};
use crate::tridiagonal::kernel::stream::SCRATCH_WORDS;
use crate::tridiagonal::kernel::tile::Tile;
use crate::tridiagonal::kernel::verdict::TALLY_BYTES;
use gridstep_core::{DeviceKind, Limits};
use std::fmt;
use std::time::Duration;

/// Registers of 32 bits in a multiprocessor, and those that a lane needs besides its rows.
const REGISTERS: usize = 1 << 16;
const OTHER_REGISTERS: usize = 32;
/// The most slots of a tile on the CPU, and the most of a lane on a GPU.
const CPU_SLOTS: usize = 1 << 14;
const LANE_SLOTS: usize = 4;
/// Liu's deepest window is a warp wide.
const MAX_DEPTH: usize = 5;

/// A method with its parameters, and how long the model expects it to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice {
    pub(crate) scheme: Scheme,
    pub(super) seconds: f64,
}

impl Choice {
    /// The method.
    pub fn method(&self) -> Method {
        self.scheme.method
    }

    /// The time of a call among many, if the method declines no system.
    pub fn predicted(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or(Duration::MAX)
    }
}

/// The method and its parameters.
impl fmt::Display for Choice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scheme { method, tile, .. } = self.scheme;
        let (slots, rows, systems) = (tile.slots, tile.rows, self.scheme.systems());
        write!(formatter, "{method}")?;
        if matches!(method, Method::Streaming | Method::WangMou) {
            write!(formatter, " at depth {}", self.scheme.width_log)?;
        }
        write!(
            formatter,
            ", tiles of {slots} x {rows} rows from {systems} system"
        )?;
        formatter.write_str(if systems == 1 { "" } else { "s" })
    }
}

/// A method with its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scheme {
    pub(crate) method: Method,
    pub(crate) tile: Tile,
    /// The binary logarithm of the slots that a system has in a tile.
    pub(crate) width_log: usize,
}

impl Scheme {
    pub(crate) fn width(&self) -> usize {
        1 << self.width_log
    }

    /// The systems in a tile.
    pub(crate) fn systems(&self) -> usize {
        self.tile.slots >> self.width_log
    }

    /// The tiles that it takes to hold a row of every system.
    pub(crate) fn tiles(&self, group: &Group) -> usize {
        group.systems.div_ceil(self.systems())
    }

    pub(crate) fn streams(&self) -> bool {
        matches!(
            self.method,
            Method::Thomas | Method::Streaming | Method::WangMou
        )
    }

    /// The positions of a stream's window. PCR delays the rows by one less than its width.
    pub(crate) fn windows(&self, group: &Group) -> usize {
        let lag = if self.method == Method::Streaming {
            self.width()
        } else {
            0
        };
        (group.rows + lag).div_ceil(self.width() * self.tile.rows)
    }

    /// The slots of a stream that have scratch.
    pub(crate) fn busy_slots(&self, group: &Group) -> usize {
        match self.tile.lanes {
            1 => self.tile.slots,
            _ => self.tile.slots.min(group.systems << self.width_log),
        }
    }

    /// The words of scratch for each block of a stream.
    pub(crate) fn block_scratch(&self, group: &Group) -> usize {
        self.windows(group) * self.tile.rows * SCRATCH_WORDS * self.busy_slots(group)
    }

    /// The levels of the stable method, from the rows up. A tape has tracks for `matrices`.
    pub(crate) fn levels(&self, group: &Group, matrices: usize) -> Vec<Level> {
        let mut levels: Vec<Level> = Vec::new();
        let mut level = Level {
            width_log: self.width_log,
            interleaved: group.interleaved.into(),
            rows_log: self.tile.rows.ilog2() as usize,
            chunks: group.rows.div_ceil(self.tile.rows),
            ..Level::default()
        };
        loop {
            level.parts = level.chunks.div_ceil(1 << level.width_log);
            level.tiles = group.systems.div_ceil(self.tile.slots >> level.width_log) * level.parts;
            levels.push(level);
            if level.parts == 1 {
                return levels;
            }
            level = Level {
                width_log: log_above(level.parts.min(self.tile.slots)),
                rows_log: level.rows_log + level.width_log,
                chunks: level.parts,
                first_link: level.first_link + group.systems * level.parts,
                first_track: level.first_track + matrices * level.chunks,
                ..Level::default()
            };
        }
    }

    pub(super) fn local_bytes(&self, group: &Group) -> usize {
        let (Tile { slots, rows, .. }, real) = (self.tile, group.precision.real_bytes());
        let flags = (slots + 16) * size_of::<u32>() + slots * TALLY_BYTES;
        match self.method {
            Method::Thomas => flags,
            Method::Streaming | Method::WangMou => 4 * (rows + 1) * slots * real + flags,
            Method::Stable => stable::NODE_WORDS * stable::nodes(self.tile) * real + flags,
            _ => 4 * slots * real + flags,
        }
    }

    /// About how many registers a lane wants.
    pub(super) fn registers(&self, group: &Group) -> usize {
        let history = if self.streams() { self.width_log } else { 0 };
        let words = 4 * (self.tile.rows + history) * self.tile.each();
        OTHER_REGISTERS + words * group.precision.real_bytes() / size_of::<u32>()
    }

    /// About how many of its blocks run at once on a multiprocessor.
    pub(crate) fn blocks_at_once(&self, group: &Group, limits: &Limits) -> usize {
        if limits.kind != DeviceKind::Gpu {
            return 1;
        }
        let registers = match self.method {
            Method::Stable if self.tile.rows * group.precision.real_bytes() > 64 => 256,
            Method::Stable => 128,
            _ => self.registers(group),
        };
        let most = (limits.max_present / limits.multiprocessors).max(1) as usize;
        (REGISTERS / (registers * self.tile.lanes)).clamp(1, most)
    }

    fn fits(&self, group: &Group, limits: &Limits) -> bool {
        let Tile { slots, lanes, rows } = self.tile;
        let has_registers = limits.kind != DeviceKind::Gpu
            || (self.tile.each() <= LANE_SLOTS
                && self.registers(group) * lanes <= REGISTERS * 5 / 4);
        let is_bounded = match (self.streams(), limits.loop_turns) {
            (true, Some(turns)) => 2 * self.windows(group) + slots < turns as usize / 2,
            _ => true,
        };
        let scratch = self.block_scratch(group) * group.precision.real_bytes();
        let has_scratch = !self.streams()
            || scratch as u64
                <= limits
                    .buffer_bytes
                    .min(limits.memory_bytes / 4)
                    .min(1 << 33);
        let on_stack = if lanes == 1 {
            4 * (rows + 2) * slots * 8
        } else {
            0
        };
        self.width() <= slots
            && slots <= CPU_SLOTS
            && self.local_bytes(group) + on_stack <= limits.local_bytes
            && has_registers
            && is_bounded
            && has_scratch
    }

    /// All forms of a method that fit the device.
    pub(super) fn all(method: Method, group: &Group, limits: &Limits) -> Vec<Self> {
        let sizes = Sizes::of(group, limits);
        let mut schemes = Vec::new();
        let mut add = |slots: usize, rows: usize, width_log: usize| {
            let lanes = slots.min(1 << limits.max_lanes.ilog2());
            let scheme = Self {
                method,
                tile: Tile { slots, lanes, rows },
                width_log,
            };
            if scheme.fits(group, limits) && !schemes.contains(&scheme) {
                schemes.push(scheme);
            }
        };
        let whole = |rows: usize| log_above(group.rows.div_ceil(rows));
        match method {
            Method::Stable => {
                for (&slots, &rows) in product(sizes.stable_slots, sizes.stable_rows) {
                    for &abreast in sizes.abreast {
                        // A tile must shorten its systems.
                        let widest = log_above((slots / abreast).max(2));
                        add(slots, rows, whole(rows).min(widest));
                    }
                }
            }
            _ if group.periodic => {}
            Method::Thomas => {
                for &rows in sizes.thomas_rows {
                    add(sizes.stream_slots(group, 0), rows, 0);
                }
            }
            Method::Streaming | Method::WangMou => {
                for depth in 1..=MAX_DEPTH {
                    add(sizes.stream_slots(group, depth), 4, depth);
                    if limits.kind == DeviceKind::Gpu && depth >= 4 && !group.interleaved {
                        add(32, 8, depth);
                    } // TUNE
                }
            }
            Method::Cr | Method::Pcr | Method::Partition => {
                let classes = if method == Method::Partition {
                    sizes.partition_rows
                } else {
                    &[1]
                };
                for (&rows, &abreast) in product(classes, sizes.abreast) {
                    for least in [sizes.least_slots, 512] {
                        if least == 512
                            && (group.interleaved || rows == 1 || limits.kind != DeviceKind::Gpu)
                        {
                            continue;
                        } // TUNE
                        let slots = (abreast << whole(rows)).max(least);
                        add(sizes.class_of(slots), rows, whole(rows));
                    }
                }
            }
        }
        schemes
    }
}

/// The tile sizes worth compiling. Only a real GPU has more than one of each.
struct Sizes {
    kind: DeviceKind,
    least_slots: usize,
    thomas_rows: &'static [usize],
    partition_rows: &'static [usize],
    stable_rows: &'static [usize],
    stable_slots: &'static [usize],
    /// The systems that a tile may be given, so that its loads are of neighbours.
    abreast: &'static [usize],
}

impl Sizes {
    fn of(group: &Group, limits: &Limits) -> Self {
        let gpu = Self {
            kind: limits.kind,
            least_slots: 128,
            thomas_rows: &[4, 8],
            partition_rows: &[4, 8, 16],
            stable_rows: &[8, 16],
            stable_slots: if limits.local_bytes < 28 << 10 {
                &[128]
            } else {
                &[128, 256, 512]
            },
            abreast: if group.interleaved {
                &[1, 2, 4, 8, 16, 32]
            } else {
                &[1]
            },
        };
        match limits.kind {
            DeviceKind::Gpu => gpu,
            _ => Self {
                least_slots: 16,
                thomas_rows: &[8],
                partition_rows: &[8],
                stable_rows: &[8],
                stable_slots: &[128],
                abreast: if group.interleaved { &[1, 16] } else { &[1] },
                ..gpu
            },
        }
    }

    /// Off the GPU, where compiling takes longer than solving, every other power of two will do.
    fn class_of(&self, slots: usize) -> usize {
        match self.kind {
            DeviceKind::Gpu => slots,
            _ => 1 << log_above(slots).next_multiple_of(2),
        }
    }

    fn stream_slots(&self, group: &Group, depth: usize) -> usize {
        match self.kind {
            DeviceKind::Cpu if group.systems << depth < 8 => 1 << depth,
            _ => self.least_slots.max(1 << depth),
        }
    }
}

fn product<'a, T>(first: &'a [T], second: &'a [T]) -> impl Iterator<Item = (&'a T, &'a T)> {
    (first.iter()).flat_map(move |one| second.iter().map(move |other| (one, other)))
}

/// The binary logarithm, rounded up.
fn log_above(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}
