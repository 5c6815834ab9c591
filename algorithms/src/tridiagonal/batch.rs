//! How many systems there are, how long, and how they lie in a packed array.

use super::MAX_ROWS;
use gridstep_blocks::Extent;
use gridstep_core::{Result, check_range};
use std::sync::Arc;

/// The shape of the systems of one call.
///
/// Except for a ragged one, a batch is a 3-D array whose systems run along one axis. They are
/// numbered by the other two, the later of which counts faster.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Batch {
    pub(super) shape: [usize; 3],
    pub(super) axis: usize,
    /// Each system's rows, if they differ.
    pub(super) sizes: Option<Arc<[usize]>>,
    elements: usize,
    pub(super) periodic: bool,
    pub(super) transposed: bool,
}

/// Where an array's elements are: from one row to the next, and along the systems' two axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Strides {
    pub(super) offset: usize,
    pub(super) outer: usize,
    pub(super) inner: usize,
    pub(super) row: usize,
}

impl Batch {
    /// One system.
    pub fn single(rows: usize) -> Self {
        Self::contiguous(Extent {
            count: 1,
            len: rows,
        })
    }

    /// Systems one after another: the shape `[1, systems, rows]`, along axis 2.
    pub fn contiguous(extent: Extent) -> Self {
        Self::along([1, extent.count, extent.len], 2)
    }

    /// All systems' first rows, then all their second ones: `[1, rows, systems]`, along axis 1.
    pub fn interleaved(extent: Extent) -> Self {
        Self::along([1, extent.len, extent.count], 1)
    }

    /// The lines along axis 0, 1 or 2 of an array.
    ///
    /// List the axes from the slowest in memory to the fastest. Any order gives the right result,
    /// but the plan assumes this one.
    pub fn along(shape: [usize; 3], axis: usize) -> Self {
        Self {
            shape,
            axis,
            sizes: None,
            elements: shape.into_iter().fold(1, usize::saturating_mul),
            periodic: false,
            transposed: false,
        }
    }

    /// Systems of these sizes, one after another.
    pub fn ragged(sizes: &[usize]) -> Self {
        let longest = sizes.iter().copied().max().unwrap_or(0);
        Self {
            sizes: Some(sizes.into()),
            elements: sizes.iter().copied().fold(0, usize::saturating_add),
            ..Self::along([1, sizes.len(), longest], 2)
        }
    }

    /// Whether the first `lower` multiplies the last unknown, and the last `upper` the first.
    /// Otherwise neither is used, and they may hold anything.
    pub fn periodic(self, periodic: bool) -> Self {
        Self { periodic, ..self }
    }

    /// Whether to solve with the transpose of each matrix.
    pub fn transposed(self, transposed: bool) -> Self {
        Self { transposed, ..self }
    }

    /// The number of systems.
    pub fn systems(&self) -> usize {
        let [outer, inner, _] = self.by_role(self.shape);
        outer.saturating_mul(inner)
    }

    /// The rows of a system, or of the longest.
    pub fn rows(&self) -> usize {
        self.by_role(self.shape)[2]
    }

    /// The elements of a packed array: the rows of all systems together.
    pub fn elements(&self) -> usize {
        self.elements
    }

    /// Whether every system is a whole number of packets of so many rows, which the kernel reads
    /// as they lie.
    pub(super) fn fills_packets(&self, rows: usize) -> bool {
        !self.transposed && self.sizes.is_none() && self.rows().is_multiple_of(rows)
    }

    pub(super) fn check(&self) -> Result<()> {
        check_range("the axis", self.axis as u64, 0..=2)?;
        check_range("the number of systems", self.systems() as u64, 0..=MAX_ROWS)?;
        check_range("the number of rows", self.elements as u64, 0..=MAX_ROWS)
    }

    /// A value for each axis, reordered as the systems' outer and inner axes, and the rows'.
    pub(super) fn by_role(&self, [first, second, third]: [usize; 3]) -> [usize; 3] {
        match self.axis {
            0 => [second, third, first],
            1 => [first, third, second],
            _ => [first, second, third],
        }
    }

    /// The strides of a packed array. In a ragged batch, a system's outer index is its start.
    pub(super) fn packed(&self) -> Strides {
        let [_, middle, last] = self.shape;
        let [outer, inner, row] = match self.sizes {
            Some(_) => [1, 0, 1],
            None => self.by_role([middle.saturating_mul(last), last, 1]),
        };
        Strides {
            offset: 0,
            outer,
            inner,
            row,
        }
    }

    /// For each system, where its rows are in a packed array.
    pub(super) fn places(&self) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        let (strides, inner) = (self.packed(), self.by_role(self.shape)[1]);
        (0..self.systems()).scan(0, move |end, system| {
            let (start, rows) = match &self.sizes {
                Some(sizes) => (*end, sizes[system]),
                None => (
                    system / inner * strides.outer + system % inner * strides.inner,
                    self.rows(),
                ),
            };
            *end = start + rows;
            Some((0..rows).map(move |row| start + row * strides.row))
        })
    }
}
