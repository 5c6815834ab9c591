//! The shape of an array, and the axes to transform.

use super::Error;
use super::script::Axis;
use crate::fft::Reason;
use gridstep_blocks::Extent;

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
        if let Some(len) = self
            .axes
            .last()
            .and_then(|&axis| halved.shape.get_mut(axis))
        {
            *len = *len / 2 + 1;
        }
        halved
    }

    pub(super) fn points(&self) -> usize {
        product(&self.shape)
    }

    /// The points of one transform.
    pub(super) fn transformed_points(&self) -> usize {
        self.axes
            .iter()
            .fold(1, |points, &axis| self.shape[axis].saturating_mul(points))
    }

    pub(super) fn axis(&self, axis: usize) -> Axis {
        let (outer, inner) = (
            product(&self.shape[..axis]),
            product(&self.shape[axis + 1..]),
        );
        Axis {
            outer,
            len: self.shape[axis],
            inner,
        }
    }

    /// The last of the axes, and those before it, if all are sound.
    pub(super) fn checked_axes(&self) -> Result<(usize, &[usize]), Error> {
        let axes = self.shape.len();
        gridstep_core::check_range("the axes of an array", axes as u64, 1..=MOST_AXES as u64)?;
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
        self.axes
            .split_last()
            .map(|(&last, others)| (last, others))
            .ok_or(Reason::NoAxis.into())
    }
}

fn product(lengths: &[usize]) -> usize {
    lengths
        .iter()
        .fold(1, |points, len| len.saturating_mul(points))
}
