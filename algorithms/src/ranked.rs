//! The result of a sort or a selection.

use gridstep_blocks::Rows;
use gridstep_core::element::Element;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Report, Result};

/// Values in order, with where in their rows they came from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranked<T> {
    /// Those of all rows, one row after another.
    pub values: Vec<T>,
    /// The index of each.
    pub indices: Vec<u32>,
    /// How many each row has.
    pub rows: Rows,
    /// How the device ran.
    pub report: Report,
}

impl<T> Ranked<T> {
    /// The values and the indices of each row.
    pub fn by_row(&self) -> impl Iterator<Item = (&[T], &[u32])> {
        self.rows.lens().scan(0, |end, len| {
            let row = *end..*end + len;
            *end = row.end;
            Some((self.values.get(row.clone())?, self.indices.get(row)?))
        })
    }
}

/// The device's side of a call from a slice to a [`Ranked`].
pub(crate) struct RankedArrays<T> {
    pub(crate) input: DeviceBuffer<T>,
    pub(crate) values: DeviceBuffer<T>,
    pub(crate) indices: DeviceBuffer<u32>,
    rows: Rows,
}

impl<T: Element> RankedArrays<T> {
    /// `rows` are those of the result.
    pub(crate) fn new(backend: &impl Backend, input_len: usize, rows: &Rows) -> Result<Self> {
        Ok(Self {
            input: backend.allocate(input_len)?,
            values: backend.allocate(rows.elements())?,
            indices: backend.allocate(rows.elements())?,
            rows: rows.clone(),
        })
    }

    /// `finish` comes last, since the first download's wait then serves it too.
    pub(crate) fn download(&self, finish: impl FnOnce() -> Result<Report>) -> Result<Ranked<T>> {
        let (values, indices) = (
            self.values.start_download()?,
            self.indices.start_download()?,
        );
        Ok(Ranked {
            values: values.wait()?,
            indices: indices.wait()?,
            rows: self.rows.clone(),
            report: finish()?,
        })
    }
}
