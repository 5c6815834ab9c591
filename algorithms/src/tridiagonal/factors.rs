//! Matrices that are factored once, and solved with often.

use super::engine::{Arrays, Engine, checked};
use super::kernel::data::ALARM_WORDS;
use super::kernel::tape::Mode;
use super::kernel::verdict::DECLINED;
use super::stage::{Duty, Stage};
use super::view::Array;
use super::{Batch, Error, Floating, Matrix, Method, Options, Outcomes, View};
use crate::tridiagonal::Reason;
use gridstep_core::{Backend, Buffer, Queue, Report};

/// The methods whose work on the matrix can be stored.
const METHODS: [Method; 3] = [Method::Thomas, Method::Partition, Method::Stable];

/// The factors of a batch's matrices: LU if all are dominant, and else QR.
///
/// They no longer need the bands, and solving with them takes no division or root but a few for
/// each block. LU takes three words for each row and QR about eleven, of one matrix if all bands
/// are shared or constant.
#[derive(Debug)]
pub struct Factors<T> {
    engine: Engine,
    /// Stands in for the arrays that a launch does not read.
    zero: View<T>,
}

impl<T: Floating> Factors<T> {
    /// Factors the matrices, and waits for that. A singular one fails in every solve.
    pub fn new(
        backend: &impl Backend,
        batch: &Batch,
        matrix: &Matrix<T>,
        options: &Options,
    ) -> Result<Self, Error> {
        if options.refinements > 0 {
            return Err(Reason::CannotRefine.into());
        }
        let queue = backend.queue();
        let mut engine = Engine::idle(
            queue,
            &METHODS,
            super::element::float_kind::<T>(),
            batch,
            options,
        )?;
        let (zero, unwritten) = (
            View::constant(queue, T::zeroed())?,
            View::constant(queue, T::zeroed())?,
        );
        let arrays = Arrays {
            bands: matrix.arrays(),
            rhs: Some(&zero.array),
            x: &unwritten.array,
            mode: Mode::Record,
        };
        factor(queue, &mut engine, arrays, options)?;
        Ok(Self { engine, zero })
    }

    /// Enqueues a solve, as [`Solver::enqueue`](super::Solver::enqueue) does.
    pub fn enqueue(&mut self, rhs: &View<T>, x: &View<T>) -> Result<(), Error> {
        self.solve(Some(&rhs.array), &x.array)
    }

    /// As [`enqueue`](Self::enqueue), with the solution in place of the right-hand side.
    pub fn enqueue_in_place(&mut self, rhs: &View<T>) -> Result<(), Error> {
        self.solve(None, &rhs.array)
    }

    /// Waits for all that was enqueued, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report, Error> {
        self.engine.runner.finish()
    }

    /// Waits for all that was enqueued, and reads what became of each system in the last solve.
    pub fn outcomes(&mut self) -> Result<Outcomes, Error> {
        self.engine.outcomes()
    }

    /// The device memory that it has allocated for factors, scratch and statuses.
    pub fn device_bytes(&self) -> usize {
        self.engine.bytes()
    }

    fn solve(&mut self, rhs: Option<&Array>, x: &Array) -> Result<(), Error> {
        self.engine.enqueue(Arrays {
            bands: [&self.zero.array; 3],
            rhs,
            x,
            mode: Mode::Replay,
        })
    }
}

/// Gives the engine a stage for each group, with its tape filled.
fn factor(
    queue: &Queue,
    engine: &mut Engine,
    arrays: Arrays,
    options: &Options,
) -> Result<(), Error> {
    let Some(call) = checked(&engine.batch, &engine.statuses, arrays, 0)? else {
        return Ok(());
    };
    let shared = engine.batch.sizes.is_none() && call.bands.iter().all(|band| band.is_shared());
    for part in &engine.plan.parts {
        let mut record = |scheme| -> Result<(Stage, bool), Error> {
            let stage = Stage::new(queue, &part.group, scheme, Duty::Factor { shared }, options)?;
            stage.enqueue(&mut engine.runner, &call)?;
            engine.runner.finish()?;
            Ok((
                stage,
                engine.statuses.download()?[ALARM_WORDS..].contains(&DECLINED),
            ))
        };
        let stage = match record(part.scheme())? {
            (stage, true) if options.fallback => {
                drop(stage);
                record(part.stable)?.0
            }
            (stage, _) => stage,
        };
        engine.stages.push(stage);
    }
    Ok(())
}
