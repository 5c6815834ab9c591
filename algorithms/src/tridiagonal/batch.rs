//! How many systems there are, how long, and how they lie in a packed array.

use super::{MAX_ROWS, Reason};
use gridstep_blocks::{Extent, Rows};
use gridstep_core::{Result, check_range};

/// The shape of the systems of one call.
///
/// Except for a ragged one, a batch is a 3-D array whose systems run along one axis. They are
/// numbered by the other two, the later of which counts faster.
///
/// Any [`Rows`] converts into a batch, with a system for each of its rows. One from [`Rows::strided`] is
/// refused where the batch is used, since each array has strides of its own: see
/// [`View::strided`](super::View::strided).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Batch {
    pub(super) layout: Rows,
    pub(super) periodic: bool,
    pub(super) transposed: bool,
}

impl From<Rows> for Batch {
    fn from(layout: Rows) -> Self {
        Self {
            layout,
            periodic: false,
            transposed: false,
        }
    }
}

impl Batch {
    /// One system.
    pub fn single(rows: usize) -> Self {
        Rows::single(rows).into()
    }

    /// Systems one after another: the shape `[1, systems, rows]`, along axis 2.
    pub fn contiguous(extent: Extent) -> Self {
        Rows::uniform(extent).into()
    }

    /// All systems' first rows, then all their second ones: `[1, rows, systems]`, along axis 1.
    pub fn interleaved(extent: Extent) -> Self {
        Rows::interleaved(extent).into()
    }

    /// The lines along axis 0, 1 or 2 of an array.
    ///
    /// List the axes from the slowest in memory to the fastest. Any order gives the right result,
    /// but the plan assumes this one.
    pub fn along(shape: [usize; 3], axis: usize) -> Self {
        Rows::along(shape, axis).into()
    }

    /// Systems of these sizes, one after another.
    pub fn ragged(sizes: &[usize]) -> Self {
        Rows::ragged(sizes).into()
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
        self.layout.count()
    }

    /// The rows of a system, or of the longest.
    pub fn rows(&self) -> usize {
        self.layout.longest()
    }

    /// The elements of a packed array: the rows of all systems together.
    pub fn elements(&self) -> usize {
        self.layout.elements()
    }

    /// Whether every system is a whole number of packets of so many rows, which the kernel reads
    /// as they lie.
    pub(super) fn fills_packets(&self, rows: usize) -> bool {
        !self.transposed && !self.is_ragged() && self.rows().is_multiple_of(rows)
    }

    pub(super) fn is_ragged(&self) -> bool {
        self.layout.ragged_lens().is_some()
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.layout.is_view() {
            return Err(Reason::StridedBatch.into());
        }
        // The layout checks these too, but it would call a system a row.
        check_range("the number of systems", self.systems() as u64, 0..=MAX_ROWS)?;
        check_range("the number of rows", self.elements() as u64, 0..=MAX_ROWS)?;
        self.layout.check(MAX_ROWS)
    }
}
