//! An author's heat stencil, against a CUDA graph and against rayon.

#[path = "../../../examples/stencil.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod example;

use crate::Bench;
use crate::timing::{Timing, time};
use example::{CUBE_RATE, HeatCube, HeatPlate, PLATE_RATE, PlainPlate, wave};
use gridstep::DeviceKind;
use gridstep::blocks::field::{Domain, FieldPlan};
use gridstep::prelude::*;
use gridstep_benches::{Result, heat_with_rayon};

pub(crate) const SIDES: [usize; 2] = [704, 2048];
pub(crate) const PLAIN: &str = "gridstep with plain buffers";
pub(crate) const FIELD: &str = "gridstep with a field";
pub(crate) const CUDA_PEER: &str = "a CUDA graph";
pub(crate) const CPU_PEER: &str = "rayon with AVX2";
/// A plate that no device keeps on chip, and a cube that a large GPU does.
const STREAMED_SIDE: usize = 8192;
const CUBE_SIDE: usize = 128;
/// The updates of a call, on a GPU and on the CPU.
const UPDATES: [usize; 2] = [1 << 32, 1 << 28];
const MOST_STEPS: usize = 1024;

pub(crate) fn name(side: usize) -> String {
    format!("a step of a heat stencil, {side} by {side}")
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    for side in SIDES.into_iter().chain([STREAMED_SIDE]) {
        let fits = 8 * (side * side) as u64 <= backend.info().limits.buffer_bytes;
        if fits && bench.wants(&name(side)) {
            measure_plate(bench, backend, side)?;
        }
    }
    let name = format!("a step of a heat stencil in a cube of side {CUBE_SIDE}");
    if bench.wants(&name) {
        let steps = steps_of(backend, CUBE_SIDE.pow(3));
        let plan = FieldPlan::new(backend, &Domain::new([CUBE_SIDE; 3]), steps)?;
        let mut values = backend.upload(&wave(3, CUBE_SIDE, CUBE_RATE, 0))?;
        let (result, cube, shape) = (values.clone(), plan.over(&mut values), plan.shape());
        let exact = wave(3, CUBE_SIDE, CUBE_RATE, steps);
        let timing = time_job(backend, &HeatCube { cube, shape }, || {
            check(&result.download()?, &exact)
        })?;
        bench
            .board
            .add(&name, backend, FIELD, false, timing.per(steps));
    }
    Ok(())
}

fn steps_of(backend: &AnyBackend, cells: usize) -> u32 {
    let updates = UPDATES[usize::from(backend.info().limits.kind == DeviceKind::Cpu)];
    (updates / cells).clamp(16, MOST_STEPS).next_multiple_of(16) as u32
}

fn measure_plate(bench: &mut Bench, backend: &AnyBackend, side: usize) -> Result<()> {
    let (name, steps) = (name(side), steps_of(backend, side * side));
    let [start, exact] = [0, steps].map(|steps| wave(2, side, PLATE_RATE, steps));
    let mut add = |variant, is_peer, timing: Timing| {
        bench
            .board
            .add(&name, backend, variant, is_peer, timing.per(steps))
    };

    let job = PlainPlate {
        plate: &mut DoubleBuffer::new(backend, &start)?,
        side,
        shape: Shape::covering(backend, side * side, steps),
    };
    add(
        PLAIN,
        false,
        time_job(backend, &job, || check(&job.plate.download()?, &exact))?,
    );

    let plan = FieldPlan::new(backend, &Domain::new([side; 2]), steps)?;
    let mut values = backend.upload(&start)?;
    let (result, plate, shape) = (values.clone(), plan.over(&mut values), plan.shape());
    add(
        FIELD,
        false,
        time_job(backend, &HeatPlate { plate, shape }, || {
            check(&result.download()?, &exact)
        })?,
    );

    if let Some(peer) = &bench.peer {
        peer.set_words(bytemuck::cast_slice(&start))?;
        let (found, timing) = peer.graph("stencil", &[side, steps as usize])?;
        check(&found, &exact)?;
        add(CUDA_PEER, true, timing);
    } else if backend.info().limits.kind == DeviceKind::Cpu {
        let mut halves = [start.clone(), start];
        heat_with_rayon(&mut halves, side, PLATE_RATE, steps);
        check(&halves[0], &exact)?;
        add(
            CPU_PEER,
            true,
            time(|calls| {
                heat_with_rayon(&mut halves, side, PLATE_RATE, steps * calls as u32);
                Ok(())
            })?,
        );
    }
    Ok(())
}

/// Later calls go on from the first one's result, which is the same work.
pub(crate) fn time_job(
    backend: &AnyBackend,
    job: &impl Job,
    check: impl FnOnce() -> Result<()>,
) -> Result<Timing> {
    let mut runner = Runner::new(backend, &Options::default())?;
    runner.enqueue(job)?;
    check()?;
    time(|calls| {
        (0..calls).try_for_each(|_| runner.enqueue(job))?;
        Ok(runner.finish().map(drop)?)
    })
}

fn check(found: &[f32], exact: &[f32]) -> Result<()> {
    match found.len() == exact.len()
        && found
            .iter()
            .zip(exact)
            .all(|(found, exact)| (found - exact).abs() < 5e-5)
    {
        true => Ok(()),
        false => Err("a stencil's field differs from the exact one".into()),
    }
}
