//! The configurations that are worth predicting: a few for each method, that fit the device.

use super::config::log_above;
use super::{Config, Group};
use crate::tridiagonal::Method;
use crate::tridiagonal::kernel::segments::SEGMENT_ROWS;
use crate::tridiagonal::kernel::tile::Tile;
use crate::tridiagonal::policy::{POLICY, Policy};
use gridstep_core::Limits;

/// The most slots of a tile.
const MAX_SLOTS: usize = 1 << 14;
/// The most of one band that a tile holds. Four of these fill a multiprocessor's registers.
const MAX_BAND_BYTES: usize = 64 << 10;
/// Liu's deepest window is a plane wide.
const MAX_DEPTH: usize = 5;
const PLANE: usize = 1 << MAX_DEPTH;

pub(super) fn candidates(method: Method, group: &Group, limits: &Limits) -> Vec<Config> {
    let (policy, is_double) = (POLICY.of(limits), group.precision.is_double());
    let abreast = if group.interleaved {
        policy.abreast
    } else {
        &[1]
    };
    let mut configs = Vec::new();
    let mut add = |slots: usize, rows: usize, width_log: usize| {
        let lanes = slots.min(1 << limits.max_lanes.ilog2());
        let config = Config {
            method,
            tile: Tile {
                slots,
                lanes,
                rows,
                vectorises: policy.vectorises,
            },
            width_log,
        };
        if fits(&config, group, limits) && !configs.contains(&config) {
            configs.push(config);
        }
    };
    let whole = |rows: usize| log_above(group.rows.div_ceil(rows));
    match method {
        Method::Stable => {
            let classes = match is_double {
                true => policy.stable_rows_f64,
                false => policy.stable_rows,
            };
            for (&slots, &rows) in product(policy.stable_slots, classes) {
                for &abreast in abreast {
                    add(slots, rows, whole(rows).min(log_above(slots / abreast)));
                }
            }
        }
        _ if group.periodic => {}
        Method::Thomas => {
            let classes = match is_double && !group.interleaved {
                true => policy.thomas_rows_contiguous_f64,
                false => policy.thomas_rows,
            };
            for &rows in classes {
                add(stream_slots(&policy, group, 0), rows, 0);
            }
        }
        Method::Segments => add(PLANE.min(1 << limits.max_lanes.ilog2()), 8, 0),
        Method::Streaming | Method::WangMou => {
            for depth in 1..=MAX_DEPTH {
                add(stream_slots(&policy, group, depth), 4, depth);
            }
            if policy.plane_streams && method == Method::Streaming && !group.interleaved {
                add(PLANE, 8, MAX_DEPTH - 1);
                add(PLANE, 8, MAX_DEPTH);
            }
        }
        Method::Cr | Method::Pcr | Method::Partition => {
            let classes = match method {
                Method::Partition => policy.partition_rows,
                _ => &[1],
            };
            for (&rows, &abreast) in product(classes, abreast) {
                let slots = (abreast << whole(rows)).max(policy.least_slots);
                let slots_log = log_above(slots).next_multiple_of(policy.slots_log_step);
                add(1 << slots_log, rows, whole(rows));
            }
        }
    }
    configs
}

fn fits(config: &Config, group: &Group, limits: &Limits) -> bool {
    let Tile {
        slots, lanes, rows, ..
    } = config.tile;
    if slots > MAX_SLOTS {
        return false;
    }
    let band_bytes = slots * rows * group.precision.real.bytes();
    let has_room = config.local_bytes(group) <= limits.local_bytes
        && band_bytes <= MAX_BAND_BYTES
        && slots / lanes <= POLICY.of(limits).lane_slots;
    let has_turns = |turns: u32| 4 * config.windows(group) < turns as usize;
    let can_stream =
        || config.blocks_with_scratch(group, limits) > 0 && limits.loop_turns.is_none_or(has_turns);
    // One lane passes over all segments of a system.
    let can_join = |turns: u32| 4 * config.segments(group) + SEGMENT_ROWS < turns as usize;
    has_room && limits.loop_turns.is_none_or(can_join) && (!config.streams() || can_stream())
}

fn stream_slots(policy: &Policy, group: &Group, depth: usize) -> usize {
    let least = match policy.core_streams {
        Some(streams) if group.systems < streams => 1,
        Some(streams) if !group.interleaved => streams,
        _ => policy.least_slots,
    };
    least.max(1 << depth)
}

fn product<'a, T>(first: &'a [T], second: &'a [T]) -> impl Iterator<Item = (&'a T, &'a T)> {
    (first.iter()).flat_map(move |one| second.iter().map(move |other| (one, other)))
}
