//! Conjugate gradients on a CSR matrix, in `f32` and `f64`, with the test of convergence on the device.

use gridstep::prelude::*;

#[arguments]
struct Csr<F: Real> {
    offsets: &[u32],
    columns: &[u32],
    values: &[F],
}

/// An iteration is three phases. `r` starts as the right-hand side, and `x` and `p` as zeros.
#[program]
fn cg<G: Grid, F: Real>(
    matrix: &Csr<F>,
    x: &mut [F],
    r: &mut [F],
    p: &mut [F],
    q: &mut [F],
    tolerance: F,
    dot: &mut Reduction<F>,
    #[state] rr: &mut F,
    #[state] stop: &mut F,
    at: &mut Step,
) {
    let n = x.len();
    if at.phase % 3 == 0 {
        let mut alpha = F::new(0.0);
        if at.phase > 0 {
            alpha = *rr / dot.total();
        }
        for i in at.share::<G>(n) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            dot.add(r[i] * r[i]);
        }
    } else if at.phase % 3 == 1 {
        let old = *rr;
        *rr = dot.total();
        if at.phase == 1 {
            *stop = *rr * tolerance * tolerance;
        }
        let beta = select(at.phase == 1, F::new(0.0), *rr / old);
        for i in at.share::<G>(n) {
            p[i] = r[i] + beta * p[i];
        }
    } else {
        for row in at.share::<G>(n) {
            let mut sum = F::new(0.0);
            for entry in matrix.offsets[row] as usize..matrix.offsets[row + 1] as usize {
                sum += matrix.values[entry] * p[matrix.columns[entry] as usize];
            }
            q[row] = sum;
            dot.add(sum * p[row]);
        }
    }
    if at.phase == 0 || *rr > *stop {
        at.go_on();
    }
}

/// The five-point Laplacian: each row's columns and values.
fn poisson(side: usize) -> Vec<Vec<(usize, f64)>> {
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

/// Returns `x`, and the number of iterations.
fn solve<F: Real>(
    backend: &impl Backend,
    options: &Options,
    rows: &[Vec<(usize, f64)>],
    b: &[f64],
    tolerance: f64,
) -> gridstep::Result<(Vec<F>, u32)> {
    let upload =
        |values: &[f64]| backend.upload(&Vec::from_iter(values.iter().map(|&v| F::nearest(v))));
    let mut offsets = vec![0];
    rows.iter()
        .for_each(|row| offsets.push(offsets[offsets.len() - 1] + row.len() as u32));
    let (columns, values): (Vec<_>, Vec<_>) =
        rows.iter().flatten().map(|&(j, v)| (j as u32, v)).unzip();
    let zeros = vec![0.0; b.len()];
    let job = Cg::<F> {
        matrix: HostCsr {
            offsets: &backend.upload(&offsets)?,
            columns: &backend.upload(&columns)?,
            values: &upload(&values)?,
        },
        x: &mut upload(&zeros)?,
        r: &mut upload(b)?,
        p: &mut upload(&zeros)?,
        q: &mut upload(&zeros)?,
        tolerance: F::nearest(tolerance),
        shape: Shape::covering(backend, b.len(), 60_000),
    };
    let report = backend.run(&job, options)?;
    assert!(report.ended_by_vote, "it has not converged");
    Ok((job.x.download()?, report.phases / 3))
}

fn trial<F: Real>(backend: &impl Backend, side: usize, tolerance: f64) -> gridstep::Result<()> {
    let (rows, name) = (poisson(side), F::KIND.name());
    let b = Vec::from_iter((0..side * side).map(|i| (i * i % 17) as f64 - 8.0));
    let (x, iterations) = solve::<F>(backend, &Options::default(), &rows, &b, tolerance)?;
    let times_x =
        |row: &Vec<(usize, f64)>| row.iter().map(|&(j, v)| v * x[j].widened()).sum::<f64>();
    let squares = rows
        .iter()
        .zip(&b)
        .map(|(row, b)| (b - times_x(row)).powi(2));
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
    gridstep::verify(|options| solve::<f32>(&backend, options, &poisson(4), &[1.0; 16], 1e-5))?;
    Ok(())
}
