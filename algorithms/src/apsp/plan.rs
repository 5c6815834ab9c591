//! The tile and the blocks for matrices of one size.

use super::kernel::{Tile, phases};
use crate::occupancy::{Occupancy, largest_fitting};
use cubecl::ir::ElemType;
use gridstep_core::{DeviceKind, Limits, Options, Shape};

/// The bytes of a packet on the CPU, which are those of an AVX2 register.
const CPU_PACKET_BYTES: usize = 32;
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
    pub(super) element: ElemType,
    pub(super) vertices: usize,
    pub(super) graphs: usize,
    pub(super) tile: Tile,
    pub(super) shape: Shape,
}

impl Plan {
    pub(super) fn new(
        limits: &Limits,
        run: &Options,
        element: ElemType,
        vertices: usize,
        graphs: usize,
    ) -> Self {
        let tiles = |side| vertices.div_ceil(side).pow(2) * graphs;
        let suits = |tile: &Tile| {
            let is_filled = 2 * vertices > tile.side;
            let is_plenty = tiles(tile.side) >= TILES_EACH * limits.multiprocessors as usize;
            let is_in_registers = tile.lanes == 1 || tile.side * element.size() <= 512;
            // Below 64 the phases cost more than idle multiprocessors do.
            is_filled && (is_plenty || tile.side <= 64) && is_in_registers
        };
        let [large, middle, small] = SIDES.map(|side| tile_of(limits, element, vertices, side));
        let tile = [large, middle].into_iter().find(suits).unwrap_or(small);

        // A lane has 128 registers for a large patch, and 64 for a small one.
        let patch_bytes = tile.rows * tile.packets * tile.width * element.size();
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

fn tile_of(limits: &Limits, element: ElemType, vertices: usize, side: usize) -> Tile {
    let bytes = element.size();
    let (rows, packets, width) = match (limits.kind, side) {
        (DeviceKind::Cpu, _) => (4, 2, CPU_PACKET_BYTES / bytes),
        (_, 128) => (8, 2, 4),
        _ => (4, 1, 4),
    };
    let patches = side * side / (rows * packets * width);
    let is_aligned = vertices % width == 0 && limits.alignment as usize >= width * bytes;
    let with_depth = |depth| Tile {
        side,
        depth,
        rows,
        packets,
        width,
        stored_width: if is_aligned { width } else { 1 },
        lanes: patches.min(1 << limits.max_lanes.ilog2()),
    };
    let deepest = if limits.kind == DeviceKind::Cpu {
        side
    } else {
        32
    };
    let fits = |depth| with_depth(depth).local_numbers() * bytes <= limits.local_bytes;
    with_depth(largest_fitting(8, deepest, fits))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::apsp::element::Sealed;

    fn plan(element: ElemType, vertices: usize, graphs: usize) -> Plan {
        Plan::new(
            &Limits::default(),
            &Options::default(),
            element,
            vertices,
            graphs,
        )
    }

    #[test]
    fn the_tile_grows_with_the_graph() {
        let sides = [20, 100, 500, 4000].map(|vertices| plan(f32::TYPE, vertices, 1).tile.side);
        assert_eq!(sides, [32, 64, 64, 128]);
        assert_eq!(plan(f64::TYPE, 4000, 1).tile.side, 64);
    }

    #[test]
    fn many_small_graphs_take_one_phase() {
        for vertices in [1, 32, 50, 128] {
            assert_eq!(plan(i32::TYPE, vertices, 1000).shape.phases, 1);
        }
    }

    #[test]
    fn tiles_fit_a_small_gpu() {
        for (element, vertices) in [(f32::TYPE, 9), (f32::TYPE, 4000), (f64::TYPE, 4000)] {
            let (tile, limits) = (plan(element, vertices, 1).tile, Limits::default());
            assert!(tile.local_numbers() * element.size() <= limits.local_bytes);
            assert!(tile.lanes <= limits.max_lanes as usize);
        }
    }
}
