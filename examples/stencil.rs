//! The heat equation by explicit steps: on a plate with plain buffers, and on a plate and in a cube that stay on chip.

use gridstep::blocks::field::{Domain, Field, FieldPlan};
use gridstep::prelude::*;
use std::f64::consts::PI;

pub(crate) const PLATE_RATE: f32 = 0.2;
pub(crate) const CUBE_RATE: f32 = 0.125;

/// A phase is a step, which reads the plate from memory and writes it back.
#[program]
pub(crate) fn plain_plate<G: Grid>(plate: &mut DoubleSlice<f32>, side: usize, at: &Step) {
    for (row, column) in at.share_2d::<G>(1..side - 1, 1..side - 1) {
        let (cell, old) = (row * side + column, plate.old);
        let around = old[cell - 1] + old[cell + 1] + old[cell - side] + old[cell + side];
        plate.new[cell] = old[cell] + PLATE_RATE * (around - 4.0 * old[cell]);
    }
}

/// The plate stays in registers, and a block takes several steps before it waits for its neighbours.
#[program]
pub(crate) fn heat_plate<G: Grid>(#[resident] plate: &mut Field<f32>, at: &Step) {
    for cell in plate.cells::<G>(at) {
        let around =
            cell.get_2d(0, -1) + cell.get_2d(0, 1) + cell.get_2d(-1, 0) + cell.get_2d(1, 0);
        cell.set(cell.value() + PLATE_RATE * (around - 4.0 * cell.value()));
    }
}

#[program]
pub(crate) fn heat_cube<G: Grid>(#[resident] cube: &mut Field<f32>, at: &Step) {
    for cell in cube.cells::<G>(at) {
        let in_layer =
            cell.get_2d(0, -1) + cell.get_2d(0, 1) + cell.get_2d(-1, 0) + cell.get_2d(1, 0);
        let around = in_layer + cell.get_3d(-1, 0, 0) + cell.get_3d(1, 0, 0);
        cell.set(cell.value() + CUBE_RATE * (around - 6.0 * cell.value()));
    }
}

/// A wave that is zero on the edges keeps its shape, and each step leaves the same part of it.
pub(crate) fn wave(dimensions: u32, side: usize, rate: f32, steps: u32) -> Vec<f32> {
    let angle = 3.0 * PI / (side - 1) as f64;
    let kept = 1.0 - f64::from(rate) * f64::from(dimensions) * (2.0 - 2.0 * angle.cos());
    let value = |cell: usize| {
        let along = |axis| (angle * (cell / side.pow(axis) % side) as f64).sin();
        (kept.powf(steps.into()) * (0..dimensions).map(along).product::<f64>()) as f32
    };
    (0..side.pow(dimensions)).map(value).collect()
}

fn compare(name: &str, found: &[f32], exact: &[f32]) {
    let errors = found
        .iter()
        .zip(exact)
        .map(|(found, exact)| (found - exact).abs());
    let error = errors.max_by(f32::total_cmp).unwrap_or(f32::NAN);
    println!("{name} is within {error:.1e} of the exact field");
    assert!(error < 1e-5);
}

fn main() -> gridstep::Result<()> {
    let (backend, options, steps) = (AnyBackend::from_env()?, Options::default(), 50);

    let side = 200;
    let [start, exact] = [0, steps].map(|steps| wave(2, side, PLATE_RATE, steps));
    let job = PlainPlate {
        plate: &mut DoubleBuffer::new(&backend, &start)?,
        side,
        shape: Shape::covering(&backend, side * side, steps),
    };
    backend.run(&job, &options)?;
    compare("the plain plate", &job.plate.download()?, &exact);

    let plan = FieldPlan::new(&backend, &Domain::new([side; 2]), steps)?;
    let mut values = backend.upload(&start)?;
    let (plate, shape) = (plan.over(&mut values), plan.shape());
    backend.run(&HeatPlate { plate, shape }, &options)?;
    compare("the plate on chip", &values.download()?, &exact);

    let side = 40;
    let plan = FieldPlan::new(&backend, &Domain::new([side; 3]), steps)?;
    let mut values = backend.upload(&wave(3, side, CUBE_RATE, 0))?;
    let (cube, shape) = (plan.over(&mut values), plan.shape());
    backend.run(&HeatCube { cube, shape }, &options)?;
    compare(
        "the cube on chip",
        &values.download()?,
        &wave(3, side, CUBE_RATE, steps),
    );
    Ok(())
}
