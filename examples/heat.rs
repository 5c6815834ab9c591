//! The heat equation on a square plate, by the alternating-direction method of Peaceman and Rachford.
//!
//! Each half step is explicit along one axis, and solves a tridiagonal system for each line along
//! the other. The field stays on the device, with a border of ghost cells at zero, and the host
//! waits only at the end. It writes `heat.png`, or the file that its argument names.

use gridstep::prelude::*;
use gridstep::tridiagonal::{self, Batch, Matrix, Solver, View};
use std::error::Error;
use std::f64::consts::PI;

/// Cells along a side, without and with the border.
const INNER: usize = 254;
const SIDE: usize = INNER + 2;
const SPACING: f64 = 1.0 / (SIDE - 1) as f64;
const STEPS: usize = 1000;
const END_TIME: f64 = 0.004;
/// The first field is a sum of waves: their amplitudes, and their half periods along x and y.
const WAVES: [(f64, f64, f64); 4] = [
    (1.0, 1.0, 1.0),
    (0.9, 3.0, 2.0),
    (0.8, 2.0, 5.0),
    (1.0, 7.0, 7.0),
];

/// The explicit part of a half step. `stride` is the distance to a cell's neighbour along its axis.
#[program]
fn explicit<G: Grid>(field: &[f32], rhs: &mut [f32], stride: usize, rate: f32, at: &Step) {
    for inner in at.share::<G>(INNER * INNER) {
        let cell = (inner / INNER + 1) * SIDE + inner % INNER + 1;
        let curvature = field[cell - stride] - 2.0 * field[cell] + field[cell + stride];
        rhs[inner] = field[cell] + rate * curvature;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let backend = AnyBackend::from_env()?;
    let (field, mut rhs) = (
        backend.upload(&exact(0.0))?,
        backend.allocate(INNER * INNER)?,
    );
    let interior = View::strided(&field, SIDE + 1, [0, SIDE, 1]);

    // Rounded so that the diagonal is exact in f32, or each step would lose a little heat.
    let rate = ((END_TIME / STEPS as f64 / (2.0 * SPACING * SPACING)) as f32 + 1.0) - 1.0;
    let [outer, diag] = [-rate, 1.0 + 2.0 * rate].map(|value| View::constant(&backend, value));
    let matrix = Matrix::new(outer.clone()?, diag?, outer?);
    let solver_along = |axis| {
        let batch = Batch::along([1, INNER, INNER], axis);
        Solver::new(&backend, &batch, &tridiagonal::Options::default())
    };
    let mut half_steps = [(SIDE, solver_along(2)?), (1, solver_along(1)?)];
    let mut runner = Runner::new(&backend, &Options::default())?;
    let shape = Shape::covering(&backend, INNER * INNER, 1);

    for _ in 0..STEPS {
        for (stride, solver) in &mut half_steps {
            runner.enqueue(&Explicit {
                field: &field,
                rhs: &mut rhs,
                stride: *stride,
                rate,
                shape,
            })?;
            solver.enqueue(&matrix, &View::packed(&rhs), &interior)?;
        }
    }
    for (_, solver) in &mut half_steps {
        assert!(solver.outcomes()?.all_solved());
    }

    let found = field.download()?;
    let errors = found
        .iter()
        .zip(exact(END_TIME))
        .map(|(found, exact)| (found - exact).abs());
    let error = errors.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    assert!(error < 1e-3, "the field is off by {error}");
    let path = std::env::args().nth(1).unwrap_or("heat.png".into());
    draw(&exact(0.0), &found, &path)?;
    println!(
        "after {STEPS} steps on {}, the field is within {error:.1e} of the exact one: {path}",
        backend.info().name
    );
    Ok(())
}

/// Each wave keeps its shape, and fades at its own rate.
fn exact(time: f64) -> Vec<f32> {
    let value = |cell: usize| {
        let (x, y) = (
            (cell % SIDE) as f64 * SPACING,
            (cell / SIDE) as f64 * SPACING,
        );
        let waves = WAVES.iter().map(|&(amplitude, across, down)| {
            let fading = (-PI * PI * (across * across + down * down) * time).exp();
            amplitude * fading * (PI * across * x).sin() * (PI * down * y).sin()
        });
        waves.sum::<f64>() as f32
    };
    (0..SIDE * SIDE).map(value).collect()
}

/// The first field beside the last, from blue through white to red.
fn draw(first: &[f32], last: &[f32], path: &str) -> Result<(), Box<dyn Error>> {
    let colour = |&value: &f32| {
        let pale = (255.0 * (1.0 - value.abs() / 2.5)) as u8;
        if value > 0.0 {
            [255, pale, pale]
        } else {
            [pale, pale, 255]
        }
    };
    let lines = first.chunks(SIDE).zip(last.chunks(SIDE));
    let pixels: Vec<u8> = (lines.flat_map(|(left, right)| left.iter().chain(right)))
        .flat_map(colour)
        .collect();
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, 2 * SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgb);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}
