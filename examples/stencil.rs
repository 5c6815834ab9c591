//! A heat stencil whose tiles stay on chip. Only their edges go through the device's memory.

use gridstep::prelude::*;

const RATE: f32 = 0.2;

/// A block keeps two copies of its tile, each with a border. Phase 0 reads the field, each later phase is a
/// step in time, and the last also writes the field. `edges` has each block's top, bottom, left and right.
#[program]
fn stencil<G: Grid>(
    field: &mut [f32],
    edges: &mut DoubleSlice<f32>,
    across: usize,
    steps: u32,
    #[comptime] tile: usize,
    #[state(2 * (tile + 2) * (tile + 2))] cells: &mut [f32],
    at: &Step,
) {
    let (block, wide) = (at.block as usize, tile + 2);
    let (row, column, own) = (block / across, block % across, 4 * block * tile);
    // The first cell inside the border of each copy.
    let new = at.phase as usize % 2 * wide * wide + wide + 1;
    let old = (at.phase as usize + 1) % 2 * wide * wide + wide + 1;
    for i in range_stepped(G::lane(), tile, G::lanes()) {
        if row > 0 {
            cells[old + i - wide] = edges.old[own - 4 * across * tile + tile + i];
        }
        if row + 1 < across {
            cells[old + i + tile * wide] = edges.old[own + 4 * across * tile + i];
        }
        if column > 0 {
            cells[old + i * wide - 1] = edges.old[own - tile + i];
        }
        if column + 1 < across {
            cells[old + i * wide + tile] = edges.old[own + 6 * tile + i];
        }
    }
    G::block_sync();
    for cell in range_stepped(G::lane(), tile * tile, G::lanes()) {
        let (y, x) = (cell / tile, cell % tile);
        let (here, place) = (
            old + y * wide + x,
            ((row * tile + y) * across + column) * tile + x,
        );
        let around = cells[here - 1] + cells[here + 1] + cells[here - wide] + cells[here + wide];
        let mut value = cells[here] + RATE * (around - 4.0 * cells[here]);
        if at.phase == 0 {
            value = field[place];
        } else if at.phase == steps {
            field[place] = value;
        }
        cells[new + y * wide + x] = value;
    }
    G::block_sync();
    for i in range_stepped(G::lane(), tile, G::lanes()) {
        edges.new[own + i] = cells[new + i];
        edges.new[own + tile + i] = cells[new + (tile - 1) * wide + i];
        edges.new[own + 2 * tile + i] = cells[new + i * wide];
        edges.new[own + 3 * tile + i] = cells[new + i * wide + tile - 1];
    }
}

/// The same steps on the host, with zeros around the field.
fn reference(start: &[f32], side: usize, steps: u32) -> Vec<f32> {
    (0..steps).fold(start.to_vec(), |old, _| {
        let at = |y: usize, x: usize| {
            if y < side && x < side {
                old[y * side + x]
            } else {
                0.0
            }
        };
        let step = |(y, x): (usize, usize)| {
            let around =
                at(y, x.wrapping_sub(1)) + at(y, x + 1) + at(y.wrapping_sub(1), x) + at(y + 1, x);
            at(y, x) + RATE * (around - 4.0 * at(y, x))
        };
        (0..side * side)
            .map(|cell| step((cell / side, cell % side)))
            .collect()
    })
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    let (across, tile, steps) = (3, 16, 20);
    let (side, blocks) = (across * tile, across * across);
    let start = Vec::from_iter((0..side * side).map(|cell| (cell * cell % 97) as f32));
    let lanes = backend.info().limits.max_lanes.min(256);
    let found = gridstep::verify(|options| {
        let job = Stencil {
            field: &mut backend.upload(&start)?,
            edges: &mut DoubleBuffer::new(&backend, &vec![0.0; 4 * blocks * tile])?,
            across,
            steps,
            tile,
            shape: Shape::new(blocks as u32, lanes, steps + 1).with_work(start.len() as u64),
        };
        backend.run(&job, options)?;
        job.field.download()
    })?;
    let errors = found.iter().zip(reference(&start, side, steps));
    let error = errors
        .map(|(found, exact)| (found - exact).abs())
        .max_by(f32::total_cmp);
    println!("after {steps} steps, the error is {error:?}");
    assert!(error.is_some_and(|error| error < 1e-3));
    Ok(())
}
