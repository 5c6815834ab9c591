//! Top-K inside a kernel: the points nearest to a query, with no array of distances.

use gridstep::prelude::*;
use gridstep::topk::{GridSelect, scratch_words};

const K: usize = 5;

/// `points` has the two coordinates of each.
#[program]
fn nearest<G: Grid>(
    points: &[f32],
    x: f32,
    y: f32,
    found: &mut [u32],
    scratch: &mut [u32],
    grid: &mut Group<G>,
) {
    let (lanes, len) = (G::lanes(), points.len() / 2);
    let mut best = GridSelect::<f32>::smallest::<G>(K);
    // All lanes of a block go round equally often, since they offer together.
    for first in range_stepped(grid.position() - G::lane(), len, grid.size()) {
        let point = first + G::lane();
        let at = 2 * min(point, len - 1);
        let (dx, dy) = (points[at] - x, points[at + 1] - y);
        best.offer::<G>(dx * dx + dy * dy, point as u32, point < len);
    }
    best.publish::<G>(scratch, grid.block());
    grid.sync();
    if grid.block() == 0 {
        let count = best.gather::<G>(&*scratch, grid.blocks());
        for rank in range_stepped(G::lane(), count, lanes) {
            found[rank] = best.index(rank);
        }
    }
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    // A lattice of 100 by 100, on which point 4,217 is at (17, 42).
    let lattice = (0..10_000).flat_map(|point| [(point % 100) as f32, (point / 100) as f32]);
    let shape = Shape::covering(&backend, 10_000, 1);
    let job = Nearest {
        points: &backend.upload(&Vec::from_iter(lattice))?,
        x: 17.0,
        y: 42.0,
        found: &mut backend.allocate(K)?,
        scratch: &mut backend.allocate(scratch_words(K, shape.blocks))?,
        shape,
    };
    backend.run_kernel(&job, &Options::default().allow_one_block())?;

    let nearest = job.found.download()?;
    println!("nearest to (17, 42): {nearest:?}");
    assert_eq!(nearest, [4217, 4117, 4216, 4218, 4317]);
    Ok(())
}
