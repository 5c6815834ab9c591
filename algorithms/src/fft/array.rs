//! The shape of an array, and the axes to transform.

use super::Reason;
use gridstep_blocks::{Extent, Rows};
use gridstep_core::{Error, Result, check_range};

/// The most axes of an array, as in NumPy.
const MOST_AXES: usize = 64;

/// A row-major array, and the axes that are transformed. All others are batches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Array {
    pub(super) shape: Vec<usize>,
    pub(super) axes: Vec<usize>,
}

impl Array {
    /// Transformed along all of its axes, like NumPy's `fftn`.
    pub fn new(shape: &[usize]) -> Self {
        Self {
            shape: shape.to_vec(),
            axes: (0..shape.len()).collect(),
        }
    }

    /// Rows one after another, each transformed by itself.
    pub fn rows(extent: Extent) -> Self {
        Self::new(&[extent.count, extent.len]).along(&[1])
    }

    /// Transformed along these axes alone. In a real transform, the last of them is the real one.
    pub fn along(self, axes: &[usize]) -> Self {
        Self {
            axes: axes.to_vec(),
            ..self
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The array of its bins, if it is real: of the real axis, `len / 2 + 1` are left.
    pub fn halved(&self) -> Self {
        let mut halved = self.clone();
        let real = self.axes.last();
        if let Some(len) = real.and_then(|&axis| halved.shape.get_mut(axis)) {
            *len = *len / 2 + 1;
        }
        halved
    }

    pub(super) fn points(&self) -> usize {
        product(&self.shape)
    }

    /// The points of one transform.
    pub(super) fn transformed_points(&self) -> usize {
        product(&Vec::from_iter(
            self.axes.iter().map(|&axis| self.shape[axis]),
        ))
    }

    /// The arrays before the first axis that is transformed, if all axes from that one on are powers of two.
    pub(super) fn batch_of_powers(&self) -> Option<usize> {
        let (batch, own) = self.shape.split_at(*self.axes.iter().min()?);
        (own.iter().all(|len| len.is_power_of_two())).then(|| product(batch))
    }

    pub(super) fn axis(&self, axis: usize) -> Axis {
        Axis {
            outer: product(&self.shape[..axis]),
            len: self.shape[axis],
            inner: product(&self.shape[axis + 1..]),
        }
    }

    /// The last of the axes, and those before it, if all are valid.
    pub(super) fn checked_axes(&self) -> Result<(usize, &[usize])> {
        let axes = self.shape.len();
        check_range("the axes of an array", axes as u64, 1..=MOST_AXES as u64)?;
        for (nth, &axis) in self.axes.iter().enumerate() {
            match self.shape.get(axis) {
                None => return Err(Reason::NoSuchAxis { axis, axes }.into()),
                Some(0) => return Err(Reason::EmptyAxis { axis }.into()),
                Some(_) if self.axes[..nth].contains(&axis) => {
                    return Err(Reason::RepeatedAxis { axis }.into());
                }
                Some(_) => {}
            }
        }
        let (&last, others) = self.axes.split_last().ok_or(Reason::NoAxis)?;
        Ok((last, others))
    }
}

/// Each row is transformed by itself, and its bins lie along the same axis as its points did.
///
/// The shape has three axes: the rows before that axis, the axis, and the rows after it. Fails with a
/// [`Reason`] for ragged rows and for a strided view.
impl TryFrom<&Rows> for Array {
    type Error = Error;

    fn try_from(rows: &Rows) -> Result<Self> {
        if rows.ragged_lens().is_some() {
            return Err(Reason::RaggedRows.into());
        } else if rows.is_view() {
            return Err(Reason::StridedRows.into());
        }
        rows.check(u64::MAX)?;
        let inner = rows.strides().element;
        let outer = rows.count().checked_div(inner).unwrap_or(0);
        Ok(Self::new(&[outer, rows.longest(), inner]).along(&[1]))
    }
}

/// An axis of an array, with the products of those before and after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) outer: usize,
    pub(super) len: usize,
    pub(super) inner: usize,
}

impl Axis {
    pub(super) fn resized(self, len: usize) -> Self {
        Self { len, ..self }
    }

    pub(super) fn points(self) -> usize {
        product(&[self.outer, self.len, self.inner])
    }
}

fn product(lengths: &[usize]) -> usize {
    lengths.iter().copied().fold(1, usize::saturating_mul)
}
