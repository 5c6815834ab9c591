//! An author's conjugate gradients, against CUDA graphs.

#[path = "../../../examples/cg.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod example;

use crate::Bench;
use crate::timing::{Timing, time};
use example::{Cg, Rows, csr, poisson};
use gridstep::blocks::own::SparseMatrix;
use gridstep::prelude::*;
use gridstep_benches::Result;

pub(crate) const SIDES: [usize; 2] = [256, 700];
pub(crate) const RESIDENT: &str = "gridstep";
/// By their kernels in an iteration.
pub(crate) const PEERS: [(usize, &str); 3] = [
    (3, "a CUDA graph of three kernels"),
    (2, "a CUDA graph of two kernels"),
    (1, "a CUDA graph of one kernel"),
];
/// Neither problem has converged by then.
const ITERATIONS: u32 = 300;
const DIAGONAL: f32 = 4.0;
/// As a part of the largest value. The peers add their blocks' sums one by one with atomics, which rounds more.
const TOLERANCE: f64 = 2e-3;
const PEER_TOLERANCE: f64 = 2e-2;

pub(crate) fn name(side: usize) -> String {
    format!("an iteration of conjugate gradients, Poisson in CSR, {side} by {side}")
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    for side in SIDES {
        if bench.wants(&name(side)) {
            measure_side(bench, backend, side)?;
        }
    }
    Ok(())
}

fn measure_side(bench: &mut Bench, backend: &AnyBackend, side: usize) -> Result<()> {
    let (name, rows, len) = (name(side), poisson(side), side * side);
    let mut add = |variant, is_peer, timing: Timing| {
        bench
            .board
            .add(&name, backend, variant, is_peer, timing.per(ITERATIONS))
    };
    let (offsets, columns, values) = csr::<f32>(&rows);
    let right = reference(&rows);
    let check = |variant: &str, found: &[f32], tolerance: f64| -> Result<()> {
        let most = right.iter().copied().fold(0.0, f64::max);
        let errors = found
            .iter()
            .zip(&right)
            .map(|(&found, right)| (f64::from(found) - right).abs() / most);
        match errors.max_by(f64::total_cmp) {
            Some(error) if error < tolerance => Ok(()),
            error => Err(format!(
                "{variant}: x is {error:?} from that of as many iterations in f64"
            )
            .into()),
        }
    };

    let (matrix, diagonal) = (
        SparseMatrix::new(backend, &offsets, &columns, &values)?,
        backend.upload(&vec![DIAGONAL; len])?,
    );
    let (mut x, mut p) = (backend.allocate(len)?, backend.allocate(len)?);
    let double = || DoubleBuffer::new(backend, &vec![0.0; len]);
    let (mut z, mut w, mut s) = (double()?, double()?, double()?);
    let (mut runner, result) = (Runner::new(backend, &Options::default())?, x.clone());
    let mut run = |calls| -> Result<()> {
        for _ in 0..calls {
            let (x, p, z, w, s) = (&mut x, &mut p, &mut z, &mut w, &mut s);
            let shape = Shape::covering(backend, len, 1);
            runner.enqueue(&Start {
                x,
                p,
                z,
                w,
                s,
                shape,
            })?;
            runner.enqueue(&Cg {
                a: &matrix,
                x,
                p,
                diagonal: &diagonal,
                z,
                w,
                s,
                tolerance: 0.0,
                shape: example::shape(backend, len, ITERATIONS + 1),
            })?;
        }
        Ok(runner.finish().map(drop)?)
    };
    run(1)?;
    check(RESIDENT, &result.download()?, TOLERANCE)?;
    add(RESIDENT, false, time(run)?);

    if let Some(peer) = &bench.peer {
        let floats = [values, vec![DIAGONAL.recip(); len], vec![1.0; len]].concat();
        let words = [&offsets, &columns, bytemuck::cast_slice(&floats)].concat();
        for (kernels, variant) in PEERS {
            peer.set_words(&words)?;
            let (found, timing) =
                peer.graph("cg", &[kernels, len, columns.len(), ITERATIONS as usize])?;
            check(variant, &found, PEER_TOLERANCE)?;
            add(variant, true, timing);
        }
    }
    Ok(())
}

/// The right-hand side is all ones.
#[program]
fn start<G: Grid>(
    x: &mut [f32],
    p: &mut [f32],
    z: &mut [f32],
    w: &mut [f32],
    s: &mut [f32],
    at: &Step,
) {
    for row in at.share::<G>(x.len()) {
        x[row] = 0.0;
        p[row] = 0.0;
        z[row] = 1.0 / DIAGONAL;
        w[row] = 0.0;
        s[row] = 0.0;
    }
}

/// The textbook's iterations in `f64`. A constant diagonal does not change them.
fn reference(rows: &Rows) -> Vec<f64> {
    let dot = |one: &[f64], other: &[f64]| {
        one.iter()
            .zip(other)
            .map(|(one, other)| one * other)
            .sum::<f64>()
    };
    let (mut x, mut r, mut p) = (
        vec![0.0; rows.len()],
        vec![1.0; rows.len()],
        vec![1.0; rows.len()],
    );
    for _ in 0..ITERATIONS {
        let q = Vec::from_iter(
            rows.iter()
                .map(|row| row.iter().map(|&(j, value)| value * p[j]).sum::<f64>()),
        );
        let rr = dot(&r, &r);
        let alpha = rr / dot(&p, &q);
        x.iter_mut().zip(&p).for_each(|(x, p)| *x += alpha * p);
        r.iter_mut().zip(&q).for_each(|(r, q)| *r -= alpha * q);
        let beta = dot(&r, &r) / rr;
        p.iter_mut().zip(&r).for_each(|(p, r)| *p = r + beta * *p);
    }
    x
}
