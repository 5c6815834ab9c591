//! From an array and an operation to a list of passes.

mod factors;
mod passes;
mod tiling;

pub(super) use factors::closely_padded;

use super::array::{Array, Axis};
use super::kernel::Layout;
use super::kernel::records::{Fixed, Pass};
use super::policy::POLICY;
use super::{Ends, Reason};
use factors::{is_smooth, padded};
use gridstep_core::element::Kind;
use gridstep_core::{Limits, Options, Result, Shape};
use num_complex::Complex64;
use passes::{PassList, Spectrum};
use tiling::Tiling;

/// The most points of a filter.
const MOST_TAPS: usize = 1 << 30;

#[derive(Clone, Copy)]
pub(super) enum Operation<'a> {
    Forward,
    Inverse,
    ForwardReal,
    InverseReal,
    Convolution(Filter<'a>),
}

/// A convolution's filter, without its type.
#[derive(Clone, Copy)]
pub(super) struct Filter<'a> {
    pub(super) len: usize,
    pub(super) tap: &'a dyn Fn(usize) -> Complex64,
    /// The numbers in a point: one or two.
    pub(super) parts: usize,
    pub(super) ends: Ends,
}

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) precision: Kind,
    /// The elements of the input and of the output.
    pub(super) lengths: [usize; 2],
    pub(super) layout: Layout,
    pub(super) shape: Shape,
    pub(super) passes: Vec<Pass>,
    /// The same passes, if the kernel is compiled for them, and the arrays that each is for.
    pub(super) fixed: Fixed,
    pub(super) batch: usize,
    /// The twiddles, chirps and spectra that the passes read.
    pub(super) table: Vec<Complex64>,
    /// The points in each half of the scratch.
    pub(super) halves: [usize; 2],
}

impl Plan {
    pub(super) fn new(
        array: &Array,
        operation: Operation,
        precision: Kind,
        limits: &Limits,
        run: &Options,
        spectrum: Spectrum,
    ) -> Result<Self> {
        let (last, others) = array.checked_axes()?;
        let (last, points, bins) = (array.axis(last), array.points(), array.halved());
        // Neighbouring real numbers are taken as the parts of one point, which halves the work.
        let policy = POLICY.of(limits);
        let is_short = matches!(operation, Operation::ForwardReal)
            && last.len <= policy.unpaired_len
            && is_smooth(last.len);
        let is_paired = last.len % 2 == 0 && last.inner == 1 && !is_short;
        let real_parts = 1 + usize::from(is_paired);
        let (lengths, parts) = match operation {
            Operation::Forward | Operation::Inverse => ([points; 2], [2, 2]),
            Operation::ForwardReal => ([points, bins.points()], [real_parts, 2]),
            Operation::InverseReal => ([bins.points(), points], [2, real_parts]),
            Operation::Convolution(filter) => {
                let output = last.resized(filter.output_len(last.len)?);
                ([points, output.points()], [filter.parts; 2])
            }
        };
        let most = lengths[0].max(lengths[1]);
        // The length of a linear convolution is the filter's too, and so seldom comes again.
        let is_linear =
            matches!(operation, Operation::Convolution(own) if own.ends == Ends::Linear);
        let is_worth_fixing = !is_linear && policy.fixed_points.is_some_and(|least| most >= least);
        let batch = array.batch_of_powers().filter(|_| is_worth_fixing);
        let fixed = batch.and_then(|batch| most.checked_div(batch));
        let tiling = Tiling::new(limits, run, precision.bytes(), parts, most, fixed);
        let mut list = PassList::new(tiling, spectrum);
        match operation {
            _ if lengths[0] == 0 => {}
            Operation::Forward | Operation::Inverse => {
                list.transform_along(array, &array.axes)?;
                if matches!(operation, Operation::Inverse) {
                    list.invert(array.transformed_points());
                }
                // Axes of one point need no butterflies, but the input must still be copied.
                if list.is_empty() {
                    list.copy(last);
                }
            }
            Operation::ForwardReal => {
                list.transform_real(last, is_paired)?;
                list.transform_along(&bins, others)?;
            }
            Operation::InverseReal => {
                list.invert(array.transformed_points() / real_parts);
                list.transform_along(&bins, others)?;
                list.transform_to_real(last, is_paired)?;
            }
            Operation::Convolution(filter) => filter.add_passes(&mut list, last)?,
        }
        Ok(list.into_plan(precision, lengths, batch))
    }
}

impl Filter<'_> {
    /// The length of a convolved row. Fails if the filter is empty or too long.
    fn output_len(&self, row: usize) -> Result<usize> {
        let (len, is_circular) = (self.len, self.ends == Ends::Circular);
        let most = if is_circular { row } else { MOST_TAPS };
        match (1..=most).contains(&len) {
            true if is_circular => Ok(row),
            true => Ok(row.saturating_add(len - 1)),
            false => Err(Reason::BadFilter { len, most }.into()),
        }
    }

    fn add_passes(&self, list: &mut PassList, axis: Axis) -> Result<()> {
        list.check_fit(axis)?;
        let (len, kept) = (axis.len, self.output_len(axis.len)?);
        let period = match self.ends {
            Ends::Circular if len > 1 && is_smooth(len) => len,
            Ends::Circular => padded(2 * len),
            Ends::Linear => padded(kept.max(2)),
        };
        list.check_fit(axis.resized(period))?;
        let mut taps = vec![Complex64::ZERO; period];
        for nth in 0..self.len {
            taps[nth] = (self.tap)(nth);
            // On a longer circle, the row's end reaches its start from one length back.
            if self.ends == Ends::Circular {
                taps[period - len + nth] = taps[nth];
            }
        }
        list.convolve(axis, taps, kept)
    }
}
