//! The tile and the blocks for matrices of one size.

use super::kernel::{Tile, phases};
use super::policy::POLICY;
use gridstep_blocks::{Occupancy, largest_fitting};
use gridstep_core::element::Kind;
use gridstep_core::{Limits, Options, Shape};

/// The widest packet of any device, in numbers. Rows of a multiple of it are read in whole packets.
pub(super) const MAX_WIDTH: usize = 8;
/// The sides of a tile. A larger one has less to load for each update, and gives fewer tasks.
const SIDES: [usize; 3] = [128, 64, 32];
/// A tile is small enough once there are this many for each multiprocessor.
const TILES_EACH: usize = 2;
/// Updates in registers that take as long as one unit of a shape's work.
const UPDATES_IN_A_UNIT: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) element: Kind,
    pub(super) vertices: usize,
    pub(super) graphs: usize,
    pub(super) tile: Tile,
    pub(super) shape: Shape,
}

impl Plan {
    pub(super) fn new(
        limits: &Limits,
        run: &Options,
        element: Kind,
        vertices: usize,
        graphs: usize,
    ) -> Self {
        let tiles = |side| vertices.div_ceil(side).pow(2) * graphs;
        let suits = |tile: &Tile| {
            let is_filled = 2 * vertices > tile.side;
            let is_plenty = tiles(tile.side) >= TILES_EACH * limits.multiprocessors as usize;
            let is_in_registers = !tile.unrolls || tile.side * element.bytes() <= 512;
            // Below 64 the phases cost more than idle multiprocessors do.
            is_filled
                && (is_plenty || tile.side <= 64)
                && is_in_registers
                && tile.local_numbers() * element.bytes() <= limits.local_bytes
        };
        let [large, middle, small] = SIDES.map(|side| tile_of(limits, element, vertices, side));
        let tile = [large, middle].into_iter().find(suits).unwrap_or(small);

        // A lane has 128 registers for a large patch, and 64 for a small one.
        let patch_bytes = tile.rows * tile.packets * tile.width * element.bytes();
        let at_once = ((if patch_bytes > 64 { 512 } else { 1024 }) / tile.lanes).min(8);
        let (rounds, tiles) = (vertices.div_ceil(tile.side), tiles(tile.side));
        let occupancy = Occupancy::new(limits, run);
        let cells = tiles * tile.side.pow(2);
        let updates = cells * tile.side / UPDATES_IN_A_UNIT as usize;
        let blocks = match rounds {
            1 => occupancy.free_blocks(tiles, updates),
            _ => occupancy.blocks(at_once, updates).min(tiles),
        };
        let shape = Shape::new(blocks as u32, tile.lanes as u32, phases(rounds as u32));
        Self {
            element,
            vertices,
            graphs,
            tile,
            // Every other phase has next to nothing.
            shape: shape
                .with_work(updates as u64 / 2)
                .with_at_once(at_once as u32),
        }
    }
}

fn tile_of(limits: &Limits, element: Kind, vertices: usize, side: usize) -> Tile {
    // Only unrolled loops stay within a driver's limit on their turns.
    let policy = (limits.loop_turns).map_or(POLICY.of(limits), |_| POLICY.gpu);
    let bytes = element.bytes();
    let (rows, packets) = match side == SIDES[0] {
        true => policy.large_patch,
        false => policy.small_patch,
    };
    let width = policy.widths[bytes / 8];
    let patches = side * side / (rows * packets * width);
    let is_aligned = vertices % width == 0 && limits.alignment as usize >= width * bytes;
    let with_depth = |depth| Tile {
        side,
        depth,
        rows,
        packets,
        width,
        stored_width: if is_aligned { width } else { 1 },
        // Each lane loads at least one packet of the operands.
        lanes: (patches.min(depth * side / width)).min(1 << limits.max_lanes.ilog2()),
        unrolls: policy.unrolls,
        transposes: policy.transposes,
        compares_bits: element == Kind::F32 && policy.compares_bits.unwrap_or(limits.packed16),
    };
    let fits = |depth| with_depth(depth).local_numbers() * bytes <= limits.local_bytes;
    with_depth(largest_fitting(8, policy.depth.min(side), fits))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(element: Kind, vertices: usize, graphs: usize) -> Plan {
        let (limits, run) = Default::default();
        Plan::new(&limits, &run, element, vertices, graphs)
    }

    #[test]
    fn a_small_device_loads_all_operands() {
        for element in [Kind::F32, Kind::I64] {
            for vertices in [20, 100, 4000] {
                let tile = plan(element, vertices, 1).tile;
                assert_eq!(
                    tile.depth * tile.side / tile.width % tile.lanes,
                    0,
                    "{tile:?}"
                );
                assert!(tile.local_numbers() * element.bytes() <= Limits::default().local_bytes);
            }
        }
    }

    #[test]
    fn the_tile_grows_with_the_graph() {
        let sides = [20, 100, 500, 4000].map(|vertices| plan(Kind::F32, vertices, 1).tile.side);
        assert_eq!(sides, [32, 64, 64, 128]);
        assert_eq!(plan(Kind::F64, 4000, 1).tile.side, 64);
    }

    #[test]
    fn many_small_graphs_take_one_phase() {
        for vertices in [1, 32, 50, 128] {
            assert_eq!(plan(Kind::I32, vertices, 1000).shape.phases, 1);
        }
    }

    #[test]
    fn tiles_fit_a_small_gpu() {
        for (element, vertices) in [(Kind::F32, 9), (Kind::F32, 4000), (Kind::F64, 4000)] {
            let (tile, limits) = (plan(element, vertices, 1).tile, Limits::default());
            assert!(tile.local_numbers() * element.bytes() <= limits.local_bytes);
            assert!(tile.lanes <= limits.max_lanes as usize);
        }
    }
}
