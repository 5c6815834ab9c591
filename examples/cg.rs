//! Conjugate gradients on a CSR matrix with a Jacobi preconditioner, in `f32` and `f64`. The matrix stays on
//! chip, an iteration has one barrier, and the device tests the convergence.

use gridstep::blocks::own::{OwnInput, OwnRows, OwnSlice, SparseMatrix};
use gridstep::math::reciprocal;
use gridstep::prelude::*;

/// The recurrences of Chronopoulos and Gear, which need both dot products at the same point. `z` is the residual,
/// `w` is `A z` and `s` is `A p`, each over the diagonal. A row computes its neighbours' next `z` itself, and so
/// does not wait for them. `z` starts as the right-hand side over the diagonal, and all else as zeros.
#[program]
pub(crate) fn cg<G: Grid, F: Real>(
    #[resident] a: &OwnRows<F>,
    #[resident] x: &mut OwnSlice<F>,
    #[resident] p: &mut OwnSlice<F>,
    #[resident] diagonal: &OwnInput<F>,
    z: &mut DoubleSlice<F>,
    w: &mut DoubleSlice<F>,
    s: &mut DoubleSlice<F>,
    tolerance: F,
    rz: &mut Reduction<F>,
    zw: &mut Reduction<F>,
    #[state] last_rz: &mut F,
    #[state] curvature: &mut F,
    #[state] goal: &mut F,
    at: &mut Step,
) {
    let (mut alpha, mut beta) = (F::new(0.0), F::new(0.0));
    if at.phase == 0 {
        at.go_on();
    } else {
        let new_rz = rz.total();
        if at.phase == 1 {
            *goal = new_rz * tolerance * tolerance;
        } else {
            beta = new_rz / *last_rz;
        }
        if new_rz > *goal {
            *last_rz = new_rz;
            *curvature = zw.total() - beta * beta * *curvature;
            alpha = new_rz / *curvature;
            at.go_on();
        }
    }
    for row in at.share::<G>(a.rows()) {
        let mut product = F::new(0.0);
        for (column, value) in a.row(row) {
            product += value * (z.old[column] - alpha * (w.old[column] + beta * s.old[column]));
        }
        let (old_z, new_s) = (z.old[row], w.old[row] + beta * s.old[row]);
        let new_z = old_z - alpha * new_s;
        p[row] = old_z + beta * p[row];
        x[row] += alpha * p[row];
        z.new[row] = new_z;
        w.new[row] = product * reciprocal::<F>(diagonal[row]);
        s.new[row] = new_s;
        rz.add(new_z * new_z * diagonal[row]);
        zw.add(new_z * product);
    }
}

/// Every block has the same totals, so no votes need counting. A row needs more registers than 1,024 lanes have.
pub(crate) fn shape(backend: &impl Backend, rows: usize, phases: u32) -> Shape {
    Shape::covering(backend, rows, phases)
        .with_coupling(Coupling::Consensus)
        .with_most_lanes(768)
}

/// A symmetric matrix that is positive definite: each row's columns and values.
pub(crate) type Rows = Vec<Vec<(usize, f64)>>;

/// The five-point Laplacian, with the diagonal last.
pub(crate) fn poisson(side: usize) -> Rows {
    let row = |i: usize| {
        let (y, x) = (i / side, i % side);
        let before = [(y > 0).then(|| i - side), (x > 0).then(|| i - 1)];
        let after = [
            (x + 1 < side).then_some(i + 1),
            (y + 1 < side).then_some(i + side),
        ];
        let near = before.into_iter().chain(after).flatten();
        near.map(|j| (j, -1.0)).chain([(i, 4.0)]).collect()
    };
    (0..side * side).map(row).collect()
}

/// The offsets, the columns and the values.
pub(crate) fn csr<F: Real>(rows: &Rows) -> (Vec<u32>, Vec<u32>, Vec<F>) {
    let mut offsets = vec![0];
    (rows.iter()).for_each(|row| offsets.push(offsets[offsets.len() - 1] + row.len() as u32));
    let (columns, values) = (rows.iter().flatten())
        .map(|&(j, v)| (j as u32, F::nearest(v)))
        .unzip();
    (offsets, columns, values)
}

/// Returns `x`, and the number of iterations.
pub(crate) fn solve<F: Real>(
    backend: &impl Backend,
    options: &Options,
    rows: &Rows,
    b: &[f64],
    tolerance: f64,
) -> gridstep::Result<(Vec<F>, u32)> {
    let (offsets, columns, values) = csr(rows);
    let diagonal = |i: usize| {
        rows[i]
            .iter()
            .filter(|own| own.0 == i)
            .map(|own| own.1)
            .sum::<f64>()
    };
    let vector = |of: &dyn Fn(usize) -> f64| Vec::from_iter((0..b.len()).map(of).map(F::nearest));
    let zeros = vector(&|_| 0.0);
    let job = Cg {
        a: &SparseMatrix::new(backend, &offsets, &columns, &values)?,
        x: &mut backend.upload(&zeros)?,
        p: &mut backend.upload(&zeros)?,
        diagonal: &backend.upload(&vector(&diagonal))?,
        z: &mut DoubleBuffer::new(backend, &vector(&|i| b[i] / diagonal(i)))?,
        w: &mut DoubleBuffer::new(backend, &zeros)?,
        s: &mut DoubleBuffer::new(backend, &zeros)?,
        tolerance: F::nearest(tolerance),
        shape: shape(backend, b.len(), 20_000),
    };
    let report = backend.run(&job, options)?;
    assert!(report.ended_by_vote, "it has not converged");
    Ok((job.x.download()?, report.phases - 2))
}

fn trial<F: Real>(backend: &impl Backend, side: usize, tolerance: f64) -> gridstep::Result<()> {
    let (rows, name) = (poisson(side), F::KIND.name());
    let b = Vec::from_iter((0..side * side).map(|i| (i * i % 17) as f64 - 8.0));
    let (x, iterations) = solve::<F>(backend, &Options::default(), &rows, &b, tolerance)?;
    let times_x =
        |row: &Vec<(usize, f64)>| row.iter().map(|&(j, v)| v * x[j].widened()).sum::<f64>();
    let squares = (rows.iter().zip(&b)).map(|(row, b)| (b - times_x(row)).powi(2));
    let residual = (squares.sum::<f64>() / b.iter().map(|b| b * b).sum::<f64>()).sqrt();
    println!(
        "{name}, {side} by {side}: {iterations} iterations leave a residual of {residual:.1e}"
    );
    assert!(residual < 10.0 * tolerance);
    Ok(())
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    trial::<f32>(&backend, 32, 1e-5)?;
    if backend.info().limits.float64 {
        trial::<f64>(&backend, 32, 1e-10)?;
    }
    Ok(())
}
