//! What a scheme asks of any device: bytes, operations, a chain of dependent steps, and barriers.

use super::scheme::REGISTERS;
use super::{Group, Scheme};
use crate::tridiagonal::Method;

/// Words that a row moves in one pass, and with a pass down and a pass up.
const ONE_PASS: f64 = 5.0;
const TWO_PASSES: f64 = 9.0;
/// What it costs to start on a run of neighbouring bytes, in bytes.
const RUN_BYTES: f64 = 18.0;
/// The operations that a cache line costs each lane of a warp that touches it, and a store's share.
const LINE_OPERATIONS: f64 = 6.0;
const STORE: f64 = 1.36;
/// How much slower a kernel gets when it wants twice the registers that it can have.
const SPILL: f64 = 6.4;
/// What a tile's link costs in words, since it is written and read a word at a time.
const LINK_WORDS: f64 = 167.0;
/// Sixteen single loads from each array do not all stay in the first cache.
const LONG_GATHER: f64 = 1.16;
const WARP: f64 = 32.0;

#[derive(Debug, Default)]
pub(super) struct Cost {
    pub(super) tiles: f64,
    /// What any method must move, and what this one does.
    pub(super) least_bytes: f64,
    pub(super) bytes: f64,
    pub(super) operations: f64,
    /// The work of the first cache, in operations. It grows where a warp's loads are scattered.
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
    pub(super) fn of(scheme: &Scheme, group: &Group) -> Self {
        let tile = scheme.tile;
        let [rows, each, depth, width] =
            [tile.rows, tile.each(), scheme.width_log, scheme.width()].map(|count| count as f64);
        let levels = scheme.levels(group);
        let parts = levels.first().map_or(1, |lowest| lowest.parts);
        let windows = if scheme.streams() {
            scheme.windows(group) as f64
        } else {
            1.0
        };
        // How often the stable method merges a tile.
        let rises = if parts > 1 { 2.0 } else { 1.0 };

        let stream = |operations: f64, synced_steps: f64| {
            (
                operations,
                [2.0, 8.0 * rows, synced_steps * depth * rows].map(|each| each * windows),
            )
        };
        let (row_operations, [loads, steps, synced_steps]) = match scheme.method {
            Method::Thomas => stream(45.0, 0.0),
            Method::Streaming => stream(55.0 + 19.0 * depth, 2.26),
            Method::WangMou => stream(188.0 + 50.0 * depth, 3.33),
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

        let (word, abreast) = (
            group.precision.stored_bytes() as f64,
            scheme.systems() as f64,
        );
        // The bytes that lie side by side in a tile's access, and the lines that a warp's touches.
        let (run, lines) = match scheme.method {
            _ if group.interleaved => (
                abreast.min(group.systems as f64) * word,
                WARP / abreast.min(WARP),
            ),
            _ if scheme.streams() => (width * rows * word, WARP / width),
            _ => (f64::MAX, (rows * word / 4.0).min(WARP)),
        };
        let fetches = if scheme.method == Method::Stable {
            rises + 1.0
        } else {
            1.0
        };
        let packet = if scheme.has_packets(group) {
            group.precision.packet_rows() as f64
        } else {
            1.0
        };
        let scattered = if parts > 1 { TWO_PASSES } else { ONE_PASS };
        let words = if scheme.streams() {
            TWO_PASSES
        } else {
            scattered
        };

        let all_rows = (group.systems * group.rows) as f64;
        let padded_rows = (group.systems * parts) as f64 * windows * width * rows;
        let links = if parts > 1 {
            (group.systems * parts) as f64
        } else {
            0.0
        };
        let is_long_gather =
            scheme.method == Method::Partition && tile.rows == 16 && !scheme.has_packets(group);
        let gathering = if is_long_gather { LONG_GATHER } else { 1.0 };
        let allowed = (REGISTERS / tile.lanes).min(255) as f64;
        Self {
            tiles: (scheme.tiles(group) * parts) as f64,
            least_bytes: all_rows * word * ONE_PASS,
            bytes: (all_rows * (words + scattered * RUN_BYTES / run) * gathering
                + links * LINK_WORDS)
                * word,
            operations: padded_rows * row_operations,
            requests: all_rows * (4.0 * fetches + STORE) * lines.max(word / 4.0) / packet
                * LINE_OPERATIONS,
            spilling: 1.0 + SPILL * (scheme.registers(group) as f64 / allowed - 1.0).max(0.0),
            loads,
            steps,
            synced_steps,
            upper_phases: 2.0 * levels.len().saturating_sub(1) as f64,
        }
    }
}
