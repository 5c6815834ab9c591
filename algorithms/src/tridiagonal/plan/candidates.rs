//! The schemes that are worth predicting: a few for each method, that fit the device.

use super::scheme::log_above;
use super::{Group, Scheme};
use crate::tridiagonal::Method;
use crate::tridiagonal::kernel::tile::Tile;
use gridstep_core::{DeviceKind, Limits};

/// The most slots of a tile, and of a GPU's lane.
const MAX_SLOTS: usize = 1 << 14;
const LANE_SLOTS: usize = 4;
/// The most of one band that a tile holds. Four of these fill a multiprocessor's registers.
const MAX_BAND_BYTES: usize = 64 << 10;
/// Liu's deepest window is a warp wide.
const MAX_DEPTH: usize = 5;
const WARP: usize = 1 << MAX_DEPTH;
/// The streams that a core keeps apart. More would push each other out of its cache.
const CORE_STREAMS: usize = 4;

pub(super) fn candidates(method: Method, group: &Group, limits: &Limits) -> Vec<Scheme> {
    let sizes = Sizes::of(group, limits);
    let mut schemes = Vec::new();
    let mut add = |slots: usize, rows: usize, width_log: usize| {
        let lanes = slots.min(1 << limits.max_lanes.ilog2());
        let scheme = Scheme {
            method,
            tile: Tile { slots, lanes, rows },
            width_log,
        };
        if fits(&scheme, group, limits) && !schemes.contains(&scheme) {
            schemes.push(scheme);
        }
    };
    let whole = |rows: usize| log_above(group.rows.div_ceil(rows));
    match method {
        Method::Stable => {
            for (&slots, &rows) in product(sizes.stable_slots, sizes.stable_rows) {
                for &abreast in sizes.abreast {
                    add(slots, rows, whole(rows).min(log_above(slots / abreast)));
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
            }
            // A block of one warp syncs for nothing, which pays where systems are few and long.
            if sizes.kind == DeviceKind::Gpu && method == Method::Streaming && !group.interleaved {
                add(WARP, 8, MAX_DEPTH - 1);
                add(WARP, 8, MAX_DEPTH);
            }
        }
        Method::Cr | Method::Pcr | Method::Partition => {
            let classes = if method == Method::Partition {
                sizes.partition_rows
            } else {
                &[1]
            };
            for (&rows, &abreast) in product(classes, sizes.abreast) {
                let slots = (abreast << whole(rows)).max(sizes.least_slots);
                add(sizes.class_of(slots), rows, whole(rows));
            }
        }
    }
    schemes
}

fn fits(scheme: &Scheme, group: &Group, limits: &Limits) -> bool {
    let Tile { slots, lanes, rows } = scheme.tile;
    if slots > MAX_SLOTS {
        return false;
    }
    let band_bytes = slots * rows * group.precision.real_bytes();
    let has_room = scheme.local_bytes(group) <= limits.local_bytes
        && band_bytes <= MAX_BAND_BYTES
        && (limits.kind == DeviceKind::Cpu || slots <= LANE_SLOTS * lanes);
    let has_turns = |turns: u32| 4 * scheme.windows(group) < turns as usize;
    let can_stream =
        || scheme.blocks_with_scratch(group, limits) > 0 && limits.loop_turns.is_none_or(has_turns);
    has_room && (!scheme.streams() || can_stream())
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
            stable_rows: if group.precision.real_bytes() == 8 {
                &[8]
            } else {
                &[8, 16]
            },
            stable_slots: &[128, 256, 512],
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
                thomas_rows: if group.interleaved || group.precision.real_bytes() == 4 {
                    &[8]
                } else {
                    &[4]
                },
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
            DeviceKind::Cpu if group.systems < CORE_STREAMS => 1 << depth,
            DeviceKind::Cpu if !group.interleaved => CORE_STREAMS.max(1 << depth),
            _ => self.least_slots.max(1 << depth),
        }
    }
}

fn product<'a, T>(first: &'a [T], second: &'a [T]) -> impl Iterator<Item = (&'a T, &'a T)> {
    (first.iter()).flat_map(move |one| second.iter().map(move |other| (one, other)))
}
