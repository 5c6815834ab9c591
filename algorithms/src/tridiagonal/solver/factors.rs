//! Matrices that are factored once, and solved with often.

use super::Untyped;
use super::operands::Operands;
use super::pass::Pass;
use crate::tridiagonal::kernel::data::PENDING_WORDS;
use crate::tridiagonal::kernel::factors::Mode;
use crate::tridiagonal::kernel::status::DECLINED;
use crate::tridiagonal::plan::Role;
use crate::tridiagonal::view::Array;
use crate::tridiagonal::{Batch, Matrix, Method, Options, Outcomes, Reason, View};
use gridstep_core::element::Floating;
use gridstep_core::{Backend, Buffer, Meter, Report, Result};

/// The methods whose work on the matrix can be stored.
const METHODS: [Method; 3] = [Method::Thomas, Method::Partition, Method::Stable];

/// The factors of a batch's matrices: LU if all are dominant, and else QR.
///
/// They no longer need the bands, and solving with them takes no division or root but a few for
/// each block. LU takes three words for each row and QR about eleven, of one matrix if all bands
/// are shared or constant.
#[derive(Debug)]
pub struct Factors<T> {
    untyped: Untyped,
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
    ) -> Result<Self> {
        if options.refinements > 0 {
            return Err(Reason::CannotRefine.into());
        }
        let queue = backend.queue();
        let mut untyped = Untyped::planned(queue, &METHODS, T::KIND, batch, options)?;
        let zero = View::constant(queue, T::zeroed())?;
        let unwritten = View::constant(queue, T::zeroed())?;
        if batch.elements() > 0 {
            untyped.factor(matrix.arrays(), &zero.array, &unwritten.array, options)?;
        }
        Ok(Self { untyped, zero })
    }

    /// Enqueues a solve, as [`Solver::enqueue`](super::Solver::enqueue) does.
    pub fn enqueue(&mut self, rhs: &View<T>, x: &View<T>) -> Result<()> {
        self.solve(Some(&rhs.array), &x.array)
    }

    /// As [`enqueue`](Self::enqueue), with the solution in place of the right-hand side.
    pub fn enqueue_in_place(&mut self, rhs: &View<T>) -> Result<()> {
        self.solve(None, &rhs.array)
    }

    /// Waits for all that was enqueued, checks it, and says how the device ran it.
    pub fn finish(&mut self) -> Result<Report> {
        self.untyped.runner.finish()
    }

    /// Waits for all that was enqueued, and reads what became of each system in the last solve.
    pub fn outcomes(&mut self) -> Result<Outcomes> {
        self.untyped.outcomes()
    }

    /// The device memory that it has allocated for factors, scratch and statuses.
    pub fn device_bytes(&self) -> usize {
        self.untyped.bytes()
    }

    fn solve(&mut self, rhs: Option<&Array>, x: &Array) -> Result<()> {
        let bands = [&self.zero.array; 3];
        self.untyped.enqueue(bands, rhs, x, Mode::Load)
    }
}

impl Untyped {
    /// Adds a pass for each group, with its factors stored.
    fn factor(
        &mut self,
        bands: [&Array; 3],
        rhs: &Array,
        x: &Array,
        options: &Options,
    ) -> Result<()> {
        let (batch, statuses) = (&self.batch, &self.statuses);
        let operands = Operands::new(batch, bands, Some(rhs), x, statuses, Mode::Store)?;
        let shared = !batch.is_ragged() && operands.bands.iter().all(|band| band.is_shared());
        let role = Role::Factor { shared };
        let mut meter = Meter::new(self.plan.parts.len() as u64);
        for part in &self.plan.parts {
            let mut factor = |config| -> Result<Pass> {
                let pass = Pass::new(&self.queue, &part.group, config, role, options)?;
                pass.enqueue(&mut self.runner, &operands)?;
                self.runner.finish().map(|_| pass)
            };
            let mut pass = meter.part(1, || factor(part.config()))?;
            if statuses.download()?[PENDING_WORDS..].contains(&DECLINED) && options.fallback {
                // Both sets of factors need not fit at once.
                drop(pass);
                pass = factor(part.stable)?;
            }
            self.passes.push(pass);
        }
        Ok(())
    }
}
