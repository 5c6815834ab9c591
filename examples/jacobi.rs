//! The guide's solver: Jacobi's iteration on a plate with one hot edge, until nothing changes.

use gridstep::prelude::*;

#[program]
fn jacobi<G: Grid>(plate: &mut DoubleSlice<f32>, side: usize, tolerance: f32, at: &mut Step) {
    for (row, column) in at.share_2d::<G>(1..side - 1, 1..side - 1) {
        let (cell, old) = (row * side + column, plate.old);
        let mean = (old[cell - 1] + old[cell + 1] + old[cell - side] + old[cell + side]) / 4.0;
        plate.new[cell] = mean;
        if (mean - old[cell]).abs() > tolerance {
            at.go_on();
        }
    }
}

fn main() -> gridstep::Result<()> {
    let (backend, side) = (AnyBackend::from_env()?, 25);
    let mut start = vec![0.0; side * side];
    start[..side].fill(100.0);
    let job = Jacobi {
        plate: &mut DoubleBuffer::new(&backend, &start)?,
        side,
        tolerance: 1e-4,
        shape: Shape::covering(&backend, side * side, 100_000),
    };
    let report = backend.run(&job, &Options::default())?;
    let centre = job.plate.download()?[side * side / 2];
    println!("{centre:.1} degrees after {} phases", report.phases);
    assert!(report.ended_by_vote && (centre - 25.0).abs() < 0.05);
    Ok(())
}
