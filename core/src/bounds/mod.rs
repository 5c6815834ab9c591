//! Keeps a kernel's accesses inside its memory, and fails the run if one was not.
//!
//! CubeCL 0.11 has a checked mode, but its pass matches no access and so checks none. Here an index
//! that is out of range is replaced by zero and noted in registers, with no branch. Each lane reports
//! its last one at the end of the kernel.

pub(crate) mod access;
pub(crate) mod division;
mod loops;
mod pass;

use crate::barrier::LaunchParams;
use crate::fault::{self, DECLARED, OUT_OF_RANGE, SLICE};
use cubecl::ir::dialect::memory::IndexOp;
use cubecl::ir::dialect::vector::{VectorExtractDynamicOp, VectorInsertDynamicOp};
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

/// An empty buffer is bound to so much memory, which is the largest element of a checked kernel.
pub(crate) const MAX_ELEMENT_BYTES: usize = 1024;

const NO_MEMORY: u32 = u32::MAX;

/// Whether a kernel's indices are checked on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    checked: bool,
}

impl Bounds {
    /// An index past the end of a buffer, of local or private memory, or of a slice of one, fails the
    /// run with [`Error::IndexOutOfRange`](crate::Error::IndexOutOfRange), and an integer division by zero
    /// with [`Error::DivisionByZero`](crate::Error::DivisionByZero).
    pub const CHECKED: Self = Self { checked: true };

    /// No checks.
    ///
    /// # Safety
    /// With the shape and the arguments that its job gives, the kernel must stay inside all its
    /// memory, whatever that holds, and no integer division may be by zero or overflow.
    pub const unsafe fn unchecked() -> Self {
        Self { checked: false }
    }
}

/// Whether an operation gets a check.
pub(crate) fn can_fault(ctx: &Context, operation: Ptr<Operation>) -> bool {
    operation.as_op::<IndexOp>(ctx).is_some()
        || operation.as_op::<VectorExtractDynamicOp>(ctx).is_some()
        || operation.as_op::<VectorInsertDynamicOp>(ctx).is_some()
        || division::may_trap(ctx, operation)
}

/// A lane's last access that was out of range.
#[derive(CubeType)]
pub(crate) struct BadIndex {
    /// The position of a buffer, or [`DECLARED`]; perhaps with [`SLICE`].
    memory: u32,
    index: usize,
    /// Not set for a whole buffer, whose length is known anyway. That saves each access a step.
    len: usize,
}

#[cube]
impl BadIndex {
    pub(crate) fn new() -> BadIndex {
        BadIndex {
            memory: NO_MEMORY.runtime(),
            index: 0usize,
            len: 0usize,
        }
    }

    #[allow(dead_code, reason = "the pass calls its expansion")]
    fn note(&mut self, memory: u32, index: usize, len: usize, #[comptime] with_len: bool) {
        let is_outside = index >= len;
        self.memory = select(is_outside, memory, self.memory);
        self.index = select(is_outside, index, self.index);
        if comptime!(with_len) {
            self.len = select(is_outside, len, self.len);
        }
    }

    #[allow(dead_code, reason = "the pass calls its expansion")]
    fn learn_len(&mut self, memory: u32, len: usize) {
        self.len = select(self.memory == memory, len, self.len);
    }
}

/// Whether every buffer that is not empty holds an element. An index has no safe replacement in one
/// that does not, so the kernel must then run none of the job's code. [`check_indices`] fills it in.
#[cube]
pub(crate) fn holds_elements() -> bool {
    intrinsic!(|scope| scope.const_bool(true).into())
}

/// Applies `bounds` to all of the kernel that has been expanded so far.
#[cube]
pub(crate) fn check_indices(
    bad_index: &mut BadIndex,
    holds_elements: bool,
    control: &[Atomic<u32>],
    params: &LaunchParams,
    #[comptime] bounds: Bounds,
) {
    if comptime!(bounds.checked) {
        instrument(bad_index, holds_elements, control, params);
        if bad_index.memory != NO_MEMORY {
            report(bad_index.memory, bad_index.index, bad_index.len);
        }
    }
}

#[cube]
#[allow(unused_variables)]
fn instrument(
    bad_index: &mut BadIndex,
    holds_elements: bool,
    control: &[Atomic<u32>],
    params: &LaunchParams,
) {
    intrinsic!(|scope| pass::run(scope, bad_index, holds_elements, control, params))
}

#[cube]
fn report(memory: u32, index: usize, len: usize) {
    // The CPU's indices have 64 bits, whose lower half could look valid.
    let shown = select((index as u32) < len as u32, u32::MAX, index as u32);
    fault::report(OUT_OF_RANGE, memory, shown, len as u32, 0u32, 0u32);
}

#[cube]
fn report_if_outside(memory: u32, at: usize, len: usize) {
    if at >= len {
        report(memory, at, len);
    }
}

#[cube]
fn unless_out_of_range(goes_on: bool, earlier: &BadIndex, in_condition: &BadIndex) -> bool {
    select(
        min(earlier.memory, in_condition.memory) == NO_MEMORY,
        goes_on,
        false,
    )
}

#[cube]
fn clamped(index: usize, len: usize) -> usize {
    select(index >= len, 0usize, index)
}
