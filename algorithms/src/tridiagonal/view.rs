//! Arrays on the device, as a batch reads them.

use super::batch::Strides;
use super::element::Storage;
use super::{Batch, Error, Floating};
use crate::tridiagonal::Reason;
use gridstep_core::{Backend, Buffer};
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
    storage: Storage,
    layout: Layout,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Packed,
    Strided { offset: usize, strides: [usize; 3] },
    Shared,
    Constant,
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
    pub fn constant(backend: &impl Backend, value: T) -> Result<Self, Error> {
        let packet = backend.queue().upload(&[value; PACKET_ROWS])?;
        Ok(Self::new(&packet, Layout::Constant))
    }

    fn new(buffer: &impl Buffer<T>, layout: Layout) -> Self {
        let storage = super::element::Storage::of(buffer.device_buffer().clone());
        Self {
            array: Array { storage, layout },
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
    pub(super) storage: &'a Storage,
    /// An axis of one element has a stride of zero.
    pub(super) strides: Strides,
    is_constant: bool,
}

impl Array {
    pub(super) fn place(&self, batch: &Batch, array: &'static str) -> Result<Placed<'_>, Error> {
        let is_ragged = batch.sizes.is_some();
        let mut strides = match self.layout {
            Layout::Packed => batch.packed(),
            Layout::Strided { .. } if is_ragged => {
                return Err(Reason::RaggedStrides { array }.into());
            }
            Layout::Strided { offset, strides } => {
                let [outer, inner, row] = batch.by_role(strides);
                Strides {
                    offset,
                    outer,
                    inner,
                    row,
                }
            }
            Layout::Shared => Strides {
                row: 1,
                ..Strides::default()
            },
            Layout::Constant => Strides::default(),
        };
        let mut needed = strides.offset as u128 + 1;
        if is_ragged && strides.outer > 0 {
            needed = batch.elements() as u128;
        } else {
            let axes = [&mut strides.outer, &mut strides.inner, &mut strides.row];
            for (stride, extent) in axes.into_iter().zip(batch.by_role(batch.shape)) {
                *stride *= usize::from(extent > 1);
                needed += *stride as u128 * (extent as u128 - 1);
            }
        }
        let len = self.storage.len();
        if needed > len as u128 {
            return Err(Error::WrongLength {
                array,
                len,
                needed: needed.try_into().unwrap_or(usize::MAX),
            });
        }
        Ok(Placed {
            storage: &self.storage,
            strides,
            is_constant: matches!(self.layout, Layout::Constant),
        })
    }

    /// As [`place`](Self::place), for the array that is written.
    pub(super) fn place_output(&self, batch: &Batch) -> Result<Placed<'_>, Error> {
        let placed = self.place(batch, "x")?;
        let Strides {
            outer, inner, row, ..
        } = placed.strides;
        let mut axes: Vec<_> = [outer, inner, row]
            .into_iter()
            .zip(batch.by_role(batch.shape))
            .filter(|&(_, extent)| extent > 1)
            .collect();
        axes.sort_unstable();
        // Each axis must step over all that the faster ones span.
        let span = axes.iter().try_fold(0, |span, &(stride, extent)| {
            (stride > span).then_some(span + stride * (extent - 1))
        });
        match span.is_some() || matches!(self.layout, Layout::Packed) {
            true => Ok(placed),
            false => Err(Reason::OverlappingOutput.into()),
        }
    }
}

impl<'a> Placed<'a> {
    /// For a buffer that was allocated for the batch.
    pub(super) fn packed(storage: &'a Storage, batch: &Batch) -> Self {
        Self {
            storage,
            strides: batch.packed(),
            is_constant: false,
        }
    }

    pub(super) fn is_shared(&self) -> bool {
        self.strides.outer == 0 && self.strides.inner == 0
    }

    /// Whether each system's rows can be loaded in aligned packets of so many.
    pub(super) fn has_packets(&self, rows: usize) -> bool {
        let strides = self.strides;
        let starts = [strides.offset, strides.outer, strides.inner];
        self.is_constant || (strides.row == 1 && starts.iter().all(|start| start % rows == 0))
    }
}
