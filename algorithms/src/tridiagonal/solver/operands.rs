//! The arrays of one solve, checked against the batch.

use crate::tridiagonal::Batch;
use crate::tridiagonal::kernel::factors::Mode;
use crate::tridiagonal::view::{Array, Placed};
use gridstep_core::{DeviceBuffer, Result};

#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub(super) batch: &'a Batch,
    pub(super) bands: [Placed<'a>; 3],
    /// `None` if it is in `x`.
    pub(super) rhs: Option<Placed<'a>>,
    pub(super) x: Placed<'a>,
    /// Room for a right-hand side that is in `x`, for the passes that may make several attempts.
    pub(super) spare: Option<Placed<'a>>,
    pub(super) statuses: &'a DeviceBuffer<u32>,
    pub(super) mode: Mode,
    /// Differs from that of the solve before.
    pub(super) number: u32,
}

impl<'a> Operands<'a> {
    /// The batch must have a row.
    pub(super) fn new(
        batch: &'a Batch,
        [lower, diag, upper]: [&'a Array; 3],
        rhs: Option<&'a Array>,
        x: &'a Array,
        statuses: &'a DeviceBuffer<u32>,
        mode: Mode,
    ) -> Result<Self> {
        Ok(Self {
            batch,
            bands: [
                lower.place(batch, "lower")?,
                diag.place(batch, "diag")?,
                upper.place(batch, "upper")?,
            ],
            rhs: rhs.map(|rhs| rhs.place(batch, "rhs")).transpose()?,
            x: match mode {
                Mode::Store => x.place(batch, "x")?,
                _ => x.place_output(batch)?,
            },
            spare: None,
            statuses,
            mode,
            number: 1,
        })
    }
}
