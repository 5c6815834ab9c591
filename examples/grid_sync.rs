//! Straight-line code with grid-wide collectives: scales values to sum to one, in one launch.

use gridstep::prelude::*;

#[program]
fn normalise<G: Grid>(values: &mut [f32], grid: &mut Group<G>) {
    // The grid is whichever blocks are present, so the work is divided by its size.
    let mut own = 0.0f32;
    for at in range_stepped(grid.position(), values.len(), grid.size()) {
        own += values[at];
    }
    // This includes a `grid.sync()`.
    let total = grid.sum::<f32>(own);
    for at in range_stepped(grid.position(), values.len(), grid.size()) {
        values[at] /= total;
    }
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    let mut values = backend.upload(&[1.0, 3.0].repeat(1 << 14))?;
    let job = Normalise {
        shape: Shape::covering(&backend, values.len(), 1),
        values: &mut values,
    };
    // So little work may as well run on one block, where blocks cannot wait for each other.
    let report = backend.run_kernel(&job, &Options::default().allow_one_block())?;

    let sum: f32 = values.download()?.iter().sum();
    let (blocks, device) = (report.present, &backend.info().name);
    println!("{blocks} blocks on {device} left a sum of {sum}");
    assert!((sum - 1.0).abs() < 1e-5);
    Ok(())
}
