//! Tridiagonal systems, one or many, stable by default.
//!
//! Row `i` of a system reads `lower[i] x[i - 1] + diag[i] x[i] + upper[i] x[i + 1] = rhs[i]`.
//! [`solve`] and [`solve_batch`] go from slices to a result. A [`Solver`] works on device buffers
//! without allocating or waiting, and [`Factors`] does so for matrices that stay the same.
//!
//! # Contract
//! - Any nonsingular matrix is solved with a backward error of a small multiple of epsilon. A method
//!   without pivoting keeps only the systems that it finds diagonally dominant as it reads them,
//!   and [`Method::Stable`] solves the rest. None of this waits for the host.
//! - Scaling the rows, or the columns, does not keep a system from being solved.
//! - Each system has a [`Status`]. One that is singular, or holds a NaN, is never
//!   [`Solved`](Status::Solved), and changes no other system's result.
//! - The first `lower` and the last `upper` may hold anything, unless the batch is periodic.
//! - Inputs are not written, except the right-hand side of a call that says it is in place.
//! - The same plan on the same device gives the same bits. Other plans round differently.
//! - A batch may have up to [`MAX_ROWS`] rows in all. A type that the device lacks is an error.
//!
//! # Example
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! let (side, diag) = ([-1.0f32; 3], [2.0; 3]);
//! let solution = gridstep::tridiagonal::solve(&backend, &side, &diag, &side, &[1.0, 0.0, 1.0])?;
//! assert!(solution.x.iter().all(|x| (x - 1.0).abs() < 1e-6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod calibrate;
mod element;
mod kernel;
mod options;
mod outcome;
mod plan;
mod policy;
mod reason;
mod solver;
mod view;

pub use batch::Batch;
pub use options::{Method, Options};
pub use outcome::{Outcome, Outcomes, Status};
pub use plan::{Choice, Model, Plan};
pub use reason::Reason;
pub use solver::{Factors, Solver};
pub use view::{Matrix, View};

use gridstep_core::element::Floating;
use gridstep_core::{Backend, Buffer, Result, check_length, kept};
use view::SliceBand;

/// The most rows of all systems of a batch together, and the most systems.
pub const MAX_ROWS: u64 = 4_000_000_000;

/// The result of [`solve`] or [`solve_batch`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution<T> {
    /// The unknowns, laid out as the right-hand side was. Those of a failed system are NaN.
    pub x: Vec<T>,
    /// What became of each system.
    pub outcomes: Outcomes,
}

/// Solves one system. It is an error if that fails, but not if it is ill conditioned.
pub fn solve<T: Floating>(
    backend: &impl Backend,
    lower: &[T],
    diag: &[T],
    upper: &[T],
    rhs: &[T],
) -> Result<Solution<T>> {
    let (batch, options) = (Batch::single(rhs.len()), Options::default());
    let solution = solve_batch(backend, &batch, [lower, diag, upper], rhs, &options)?;
    match solution.outcomes.systems[0].status {
        Status::Failed => Err(Reason::Unsolvable.into()),
        _ => Ok(solution),
    }
}

/// Solves a batch of packed arrays. `bands` are `lower`, `diag` and `upper`.
///
/// A band may also have the rows of one system, which all then share, or one value for all rows.
pub fn solve_batch<T: Floating>(
    backend: &impl Backend,
    batch: &Batch,
    bands: [&[T]; 3],
    rhs: &[T],
    options: &Options,
) -> Result<Solution<T>> {
    batch.check()?;
    check_length("rhs", rhs.len(), batch.elements())?;
    let [lower, diag, upper] = bands;
    let plan = || {
        let solver = Solver::new(backend, batch, options)?.allowed_to_wait();
        let band = |array, values: &[T]| SliceBand::new(backend, batch, array, values.len());
        let bands = [
            band("lower", lower)?,
            band("diag", diag)?,
            band("upper", upper)?,
        ];
        Ok((solver, bands, backend.allocate(rhs.len())?))
    };
    let key = (batch.clone(), bands.map(<[T]>::len), options.clone());
    let (mut x, outcomes) = kept::with(backend, &options.run, key, plan, |(solver, own, x)| {
        let matrix = Matrix::new(
            own[0].upload(lower)?,
            own[1].upload(diag)?,
            own[2].upload(upper)?,
        );
        x.upload(rhs)?;
        solver.enqueue_in_place(&matrix, &View::packed(x))?;
        let (x, outcomes) = (x.start_download()?, solver.outcomes()?);
        Ok((x.wait()?, outcomes))
    })?;
    let (layout, step) = (&batch.layout, batch.layout.strides().element);
    for (outcome, (start, rows)) in outcomes
        .systems
        .iter()
        .zip(layout.starts().zip(layout.lens()))
    {
        if outcome.status == Status::Failed {
            (0..rows).for_each(|row| x[start + row * step] = T::nearest(f64::NAN));
        }
    }
    Ok(Solution { x, outcomes })
}
