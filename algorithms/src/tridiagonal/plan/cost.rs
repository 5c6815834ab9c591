//! What a configuration asks of any device: bytes, operations, a chain of dependent steps, and barriers.

use super::config::REGISTERS;
use super::{Config, Group};
use crate::tridiagonal::Method;
use crate::tridiagonal::kernel::segments::{PHASES, SEGMENT_ROWS};

/// Words that a row moves in one pass, and with a pass down and a pass up.
const ONE_PASS: f64 = 5.0;
const TWO_PASSES: f64 = 9.0;
/// What it costs to start on a run of neighbouring bytes, in bytes.
const RUN_BYTES: f64 = 18.0;
/// The operations that a cache line costs each lane of a plane that touches it, and a store's share.
const LINE_OPERATIONS: f64 = 6.0;
const STORE: f64 = 1.36;
/// How much slower a kernel gets when it wants twice the registers that it can have.
const SPILL: f64 = 6.4;
/// What a tile's link costs in words, since it is written and read a word at a time.
const LINK_WORDS: f64 = 167.0;
/// Sixteen single loads from each array do not all stay in the first cache.
const LONG_GATHER: f64 = 1.16;
const PLANE: f64 = 32.0;

#[derive(Debug, Default)]
pub(super) struct Cost {
    pub(super) tiles: f64,
    /// What any method must move, and what this one does.
    pub(super) least_bytes: f64,
    pub(super) bytes: f64,
    pub(super) operations: f64,
    /// The work of the first cache, in operations. It grows where a plane's loads are scattered.
    pub(super) requests: f64,
    /// The factor by which spilled registers slow the operations.
    pub(super) spilling: f64,
    /// A tile's chain: loads, steps of one lane, and steps that end in a sync of the block.
    pub(super) loads: f64,
    pub(super) steps: f64,
    pub(super) synced_steps: f64,
    pub(super) upper_phases: f64,
}

impl Cost {
    pub(super) fn of(config: &Config, group: &Group) -> Self {
        let tile = config.tile;
        let [rows, each, depth, width] =
            [tile.rows, tile.each(), config.width_log, config.width()].map(|count| count as f64);
        let levels = config.levels(group);
        let parts = levels.first().map_or(1, |lowest| lowest.parts);
        let is_segmented = config.method == Method::Segments;
        let windows = match config.streams() || is_segmented {
            true => config.windows(group) as f64,
            false => 1.0,
        };
        // How often the stable method merges a tile.
        let rises = if parts > 1 { 2.0 } else { 1.0 };

        let stream = |operations: f64, synced_steps: f64| {
            (
                operations,
                [2.0, 8.0 * rows, synced_steps * depth * rows].map(|each| each * windows),
            )
        };
        let (row_operations, [loads, steps, synced_steps]) = match config.method {
            Method::Thomas => stream(45.0, 0.0),
            Method::Streaming => stream(55.0 + 19.0 * depth, 2.26),
            Method::WangMou => stream(188.0 + 50.0 * depth, 3.33),
            Method::Segments => {
                let (turns, ends) = (SEGMENT_ROWS as f64, config.segments(group) as f64);
                (155.0, [2.0 * turns / rows + 3.0 * ends, 20.0 * turns, 0.0])
            }
            Method::Stable => (
                rises * (67.0 + (815.0 + 123.0 * depth) / rows) + 98.0,
                [
                    rises + 1.0,
                    (rises + 1.0) * 10.0 * rows + rises * 27.2 * depth,
                    0.0,
                ],
            ),
            _ => (
                29.0 + (167.0 + 104.0 * depth) / rows,
                [1.0, 8.0 * rows * each, 5.6 * depth * each],
            ),
        };

        let word = group.precision.stored.bytes() as f64;
        let abreast = config.systems() as f64;
        // The bytes that lie side by side in a tile's access, and the lines that a plane's touches.
        let (run, lines) = match config.method {
            _ if group.interleaved => (
                abreast.min(group.systems as f64) * word,
                PLANE / abreast.min(PLANE),
            ),
            _ if config.streams() || is_segmented => (width * rows * word, PLANE / width),
            _ => (f64::MAX, (rows * word / 4.0).min(PLANE)),
        };
        let is_stable = config.method == Method::Stable;
        let reads = if is_stable { rises + 1.0 } else { 1.0 };
        let packet = match config.has_packets(group) {
            true => group.precision.packet_rows() as f64,
            false => 1.0,
        };
        let scattered = if parts > 1 { TWO_PASSES } else { ONE_PASS };
        let words = match config.streams() || is_segmented {
            true => TWO_PASSES,
            false => scattered,
        };

        let all_rows = (group.systems * group.rows) as f64;
        let all_parts = (group.systems * parts) as f64;
        let padded_rows = all_parts * windows * width * rows;
        let links = if parts > 1 { all_parts } else { 0.0 };
        let is_long_gather =
            config.method == Method::Partition && tile.rows == 16 && !config.has_packets(group);
        let gathering = if is_long_gather { LONG_GATHER } else { 1.0 };
        let allowed = (REGISTERS / tile.lanes).min(255) as f64;
        Self {
            tiles: (config.tiles(group) * parts) as f64,
            least_bytes: all_rows * word * ONE_PASS,
            bytes: (all_rows * (words + scattered * RUN_BYTES / run) * gathering
                + links * LINK_WORDS)
                * word,
            operations: padded_rows * row_operations,
            requests: all_rows * (4.0 * reads + STORE) * lines.max(word / 4.0) / packet
                * LINE_OPERATIONS,
            spilling: 1.0 + SPILL * (config.registers(group) as f64 / allowed - 1.0).max(0.0),
            loads,
            steps,
            synced_steps,
            upper_phases: match is_segmented {
                true => f64::from(PHASES - 1),
                false => 2.0 * levels.len().saturating_sub(1) as f64,
            },
        }
    }
}
