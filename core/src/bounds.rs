//! Keeps a kernel's accesses inside its memory.
//!
//! CubeCL 0.11 has a checked mode, but its pass matches no access and so checks none.

use cubecl::ir::dialect::general::BufferLenOp;
use cubecl::ir::dialect::memory::IndexOp;
use cubecl::ir::prelude::*;
use cubecl::ir::types::{ArrayType, PointerType};
use cubecl::ir::{AddressSpace, OpInserter};
use cubecl::prelude::*;

/// Whether a kernel's indices are checked on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    checked: bool,
}

impl Bounds {
    /// An index past the end of a buffer, or of local or private memory, takes the last element.
    pub const CHECKED: Self = Self { checked: true };

    /// No checks, which is faster and lets the CPU vectorise.
    ///
    /// # Safety
    /// With the shape and the arguments that its job gives, the kernel must stay inside all its
    /// memory, whatever that holds.
    pub const unsafe fn unchecked() -> Self {
        Self { checked: false }
    }
}

/// Applies `bounds` to all of the kernel that has been expanded so far.
#[cube]
#[allow(unused_variables)]
pub(crate) fn confine(#[comptime] bounds: Bounds) {
    intrinsic!(|scope| {
        let mut accesses = Vec::new();
        if bounds.checked {
            let kernel = scope.state().entry_func.get_operation();
            visit_all_ops_of_type::<IndexOp, _>(
                scope.ctx(),
                &mut accesses,
                kernel,
                |ctx, found, access| {
                    found.extend(access.checked(ctx).then_some(access));
                },
            );
        }
        for access in accesses {
            let mut before = OpInserter::new_before_operation(access.get_operation());
            clamp(
                &Scope::from_context_and_inserter(scope.ctx_mut(), &mut before),
                access,
            );
        }
    })
}

fn clamp(scope: &Scope, access: IndexOp) {
    if let Some(len) = len_of(scope, access.base(scope.ctx())) {
        let index = clamped::expand(scope, access.index(scope.ctx()).into(), len).read_value(scope);
        Operation::replace_operand(access.get_operation(), scope.ctx(), 1, index);
    }
}

/// The number of elements in the buffer or array that `memory` points to.
fn len_of(scope: &Scope, memory: Value) -> Option<NativeExpand<usize>> {
    let ctx = scope.ctx();
    let pointer = memory.get_type(ctx).deref(ctx);
    let (inner, space) = pointer
        .downcast_ref()
        .map(|to: &PointerType| (to.inner, to.address_space))?;
    drop(pointer);
    match space {
        AddressSpace::Global(buffer) => Some(
            scope
                .register_with_result(&BufferLenOp::new(scope.ctx_mut(), buffer))
                .into(),
        ),
        _ => inner
            .deref(ctx)
            .downcast_ref()
            .map(|array: &ArrayType| array.length.into()),
    }
}

#[cube]
fn clamped(index: usize, len: usize) -> usize {
    min(index, len - 1)
}
