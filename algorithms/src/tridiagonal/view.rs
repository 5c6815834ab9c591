//! Arrays on the device, as a batch reads them.

use super::kernel::array::{HostInput, HostStrides};
use super::{Batch, Reason};
use gridstep_blocks::{Bytes, Rows};
use gridstep_core::element::Floating;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Error, Result};
use std::marker::PhantomData;

/// The most rows that a kernel loads at once.
const PACKET_ROWS: usize = 4;

/// A buffer, and where in it each row of each system is. It shares the buffer's memory.
#[derive(Clone, Debug)]
pub struct View<T> {
    pub(super) array: Array,
    element: PhantomData<T>,
}

/// The three bands. Row `i` of a system reads `lower[i] x[i - 1] + diag[i] x[i] + upper[i] x[i + 1]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Matrix<T> {
    /// The band below the diagonal.
    pub lower: View<T>,
    /// The diagonal.
    pub diag: View<T>,
    /// The band above the diagonal.
    pub upper: View<T>,
}

#[derive(Clone, Debug)]
pub(super) struct Array {
    buffer: Bytes,
    /// In elements.
    len: usize,
    layout: Layout,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Packed,
    Strided { offset: usize, strides: [usize; 3] },
    Shared,
    Constant,
}

/// Device memory for a band that comes as a slice, whose length tells its layout.
pub(super) struct SliceBand<T> {
    buffer: DeviceBuffer<T>,
    layout: Layout,
}

impl<T: Floating> SliceBand<T> {
    pub(super) fn new(
        backend: &impl Backend,
        batch: &Batch,
        array: &'static str,
        len: usize,
    ) -> Result<Self> {
        let needed = batch.elements();
        let (layout, len) = match len {
            _ if len == needed => (Layout::Packed, len),
            _ if len == batch.rows() => (Layout::Shared, len),
            1 => (Layout::Constant, PACKET_ROWS),
            _ => return Err(Error::WrongLength { array, len, needed }),
        };
        let buffer = backend.allocate(len)?;
        Ok(Self { buffer, layout })
    }

    pub(super) fn upload(&self, values: &[T]) -> Result<View<T>> {
        match (self.layout, values) {
            (Layout::Constant, &[value]) => self.buffer.upload(&[value; PACKET_ROWS])?,
            _ => self.buffer.upload(values)?,
        }
        Ok(View::new(&self.buffer, self.layout))
    }
}

impl<T: Floating> View<T> {
    /// An array of the batch's shape, without gaps.
    pub fn packed(buffer: &impl Buffer<T>) -> Self {
        Self::new(buffer, Layout::Packed)
    }

    /// The element `[i, j, k]` of the batch's shape is at
    /// `offset + i * strides[0] + j * strides[1] + k * strides[2]`. So ghost cells need no copy.
    pub fn strided(buffer: &impl Buffer<T>, offset: usize, strides: [usize; 3]) -> Self {
        Self::new(buffer, Layout::Strided { offset, strides })
    }

    /// One system's rows, which all systems use. A shorter system uses the first of them.
    pub fn shared(buffer: &impl Buffer<T>) -> Self {
        Self::new(buffer, Layout::Shared)
    }

    /// One value, for all rows of all systems.
    pub fn constant(backend: &impl Backend, value: T) -> Result<Self> {
        let packet = backend.queue().upload(&[value; PACKET_ROWS])?;
        Ok(Self::new(&packet, Layout::Constant))
    }

    fn new(buffer: &impl Buffer<T>, layout: Layout) -> Self {
        let buffer = buffer.device_buffer();
        let (buffer, len) = (buffer.as_bytes(), buffer.len());
        Self {
            array: Array {
                buffer,
                len,
                layout,
            },
            element: PhantomData,
        }
    }
}

impl<T> Matrix<T> {
    /// A matrix of these bands.
    pub fn new(lower: View<T>, diag: View<T>, upper: View<T>) -> Self {
        Self { lower, diag, upper }
    }

    pub(super) fn arrays(&self) -> [&Array; 3] {
        [&self.lower.array, &self.diag.array, &self.upper.array]
    }
}

/// An array that has been checked against a batch with at least one row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed<'a> {
    pub(super) buffer: &'a Bytes,
    offset: usize,
    /// Along the batch's [`extents`].
    strides: [usize; 3],
    is_constant: bool,
}

/// The extents of the outer and the inner axis that number the systems, and the rows of each.
fn extents(layout: &Rows) -> [usize; 3] {
    let (inner, _) = layout.plane();
    [layout.count() / inner, inner, layout.longest()]
}

/// Reorders strides along the axes of a batch's shape as its [`extents`] are.
fn by_extents(layout: &Rows, [first, second, third]: [usize; 3]) -> [usize; 3] {
    match layout.axis() {
        0 => [second, third, first],
        1 => [first, third, second],
        _ => [first, second, third],
    }
}

impl Array {
    pub(super) fn place(&self, batch: &Batch, array: &'static str) -> Result<Placed<'_>> {
        let (offset, mut strides) = match self.layout {
            Layout::Packed => (0, Placed::packed(&self.buffer, batch).strides),
            Layout::Strided { .. } if batch.is_ragged() => {
                return Err(Reason::RaggedStrides { array }.into());
            }
            Layout::Strided { offset, strides } => (offset, by_extents(&batch.layout, strides)),
            Layout::Shared => (0, [0, 0, 1]),
            Layout::Constant => (0, [0; 3]),
        };
        let mut needed = offset as u128 + 1;
        if batch.is_ragged() && matches!(self.layout, Layout::Packed) {
            needed = batch.elements() as u128;
        } else {
            for (stride, extent) in strides.iter_mut().zip(extents(&batch.layout)) {
                *stride *= usize::from(extent > 1);
                needed += *stride as u128 * (extent as u128 - 1);
            }
        }
        let (len, needed) = (self.len, needed.try_into().unwrap_or(usize::MAX));
        if needed > len {
            return Err(Error::WrongLength { array, len, needed });
        }
        Ok(Placed {
            buffer: &self.buffer,
            offset,
            strides,
            is_constant: matches!(self.layout, Layout::Constant),
        })
    }

    /// As [`place`](Self::place), for the array that is written.
    pub(super) fn place_output(&self, batch: &Batch) -> Result<Placed<'_>> {
        let placed = self.place(batch, "x")?;
        let extents = extents(&batch.layout);
        let mut axes = [0, 1, 2].map(|axis| (placed.strides[axis], extents[axis]));
        axes.sort_unstable();
        // Each axis must step over all that the faster ones span.
        let span = axes.iter().try_fold(0, |span, &(stride, extent)| {
            (stride > span || extent == 1).then_some(span + stride * (extent - 1))
        });
        match span.is_some() || matches!(self.layout, Layout::Packed) {
            true => Ok(placed),
            false => Err(Reason::OverlappingOutput.into()),
        }
    }
}

impl<'a> Placed<'a> {
    /// For a buffer that was allocated for the batch. In a ragged one, a system's outer index is its start.
    pub(super) fn packed(buffer: &'a Bytes, batch: &Batch) -> Self {
        let ((_, outer), within) = (batch.layout.plane(), batch.layout.strides());
        let strides = match batch.is_ragged() {
            true => [1, 0, 1],
            false => [outer, within.row, within.element],
        };
        Self {
            buffer,
            offset: 0,
            strides,
            is_constant: false,
        }
    }

    pub(super) fn strides(&self) -> HostStrides {
        let (offset, [outer, inner, row]) = (self.offset, self.strides);
        HostStrides {
            offset,
            outer,
            inner,
            row,
        }
    }

    pub(super) fn input(&self) -> HostInput<'a> {
        HostInput {
            packets: self.buffer,
            strides: self.strides(),
        }
    }

    pub(super) fn is_shared(&self) -> bool {
        matches!(self.strides, [0, 0, _])
    }

    /// Whether each system's rows can be loaded in aligned packets of so many.
    pub(super) fn has_packets(&self, rows: usize) -> bool {
        let [outer, inner, row] = self.strides;
        let starts = [self.offset, outer, inner];
        self.is_constant || (row == 1 && starts.iter().all(|start| start % rows == 0))
    }
}
