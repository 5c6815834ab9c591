//! Refuses a kernel that declares more local or private memory than the device has.
//!
//! On the CPU both are the stack, whose overflow would end the process. CubeCL counts a GPU's local
//! memory itself, since it lets arrays that are never alive together share their bytes.

use crate::Error;
use crate::device::DRIVER_LOCAL_BYTES;
use crate::grid::Setting;
use cubecl::ir::dialect::memory::DeclareVariableOp;
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::*;
use cubecl::ir::types::ArrayType;
use cubecl::ir::{AddressSpace, ContextExt};
use cubecl::prelude::*;

/// The most local memory that a thread's stack has room for. CubeCL gives each at least 16 MiB.
pub(crate) const STACK_LOCAL_BYTES: usize = 4 << 20;
/// The most private memory of a block on the CPU, and of a lane elsewhere.
const STACK_PRIVATE_BYTES: usize = 8 << 20;
const LANE_PRIVATE_BYTES: usize = 256 << 10;

pub(crate) const LOCAL: &str = "local memory";
const PRIVATE: &str = "private memory";
/// A compiler's error can only be text. One of this module starts so.
const REFUSAL: &str = "gridstep refuses ";

/// The local memory that has been declared on the stack so far.
#[derive(Default)]
pub(crate) struct OnStack(usize);

/// Counts an array of local memory, and returns the length to declare. That is at least one, so that
/// an index that is out of range has somewhere to go, and no more if the kernel is refused anyway.
#[cube]
#[allow(unused_variables, clippy::extra_unused_type_parameters)]
pub(crate) fn admit_local<T: CubePrimitive>(
    #[comptime] len: usize,
    #[comptime] is_on_stack: bool,
) -> comptime_type!(usize) {
    intrinsic!(|scope| {
        let bytes = len.saturating_mul(T::__expand_size(scope));
        let limit = scope.ctx().aux_ty::<Setting>().local_bytes;
        let OnStack(total) = scope.ctx_mut().aux_ty_mut();
        *total = total.saturating_add(if is_on_stack { bytes } else { 0 });
        let needed = bytes.max(*total);
        if bytes > limit.max(DRIVER_LOCAL_BYTES) || needed > limit + DRIVER_LOCAL_BYTES {
            refuse(scope, LOCAL, needed, limit);
            return 1;
        }
        len.max(1)
    })
}

/// Counts all other arrays of the kernel that has been expanded so far.
#[cube]
pub(crate) fn check_private(#[comptime] is_cpu: bool) {
    intrinsic!(|scope| {
        let (kernel, mut all) = (scope.state().entry_func.get_operation(), 0usize);
        visit_all_ops_of_type::<DeclareVariableOp, _>(scope.ctx(), &mut all, kernel, add_array);
        let needed = all.saturating_sub(scope.ctx().aux_ty::<OnStack>().0);
        let limit = match is_cpu {
            true => STACK_PRIVATE_BYTES,
            false => LANE_PRIVATE_BYTES,
        };
        if needed > limit {
            refuse(scope, PRIVATE, needed, limit);
        }
    })
}

fn add_array(ctx: &Context, bytes: &mut usize, variable: DeclareVariableOp) {
    let declared = variable.value_ty(ctx).get_type(ctx);
    if let Some(array) = declared.deref(ctx).downcast_ref::<ArrayType>()
        && variable.addr_space(ctx).0 == AddressSpace::Local
    {
        *bytes = bytes.saturating_add(array.length.saturating_mul(array.inner.size(ctx)));
    }
}

fn refuse(scope: &Scope, what: &str, needed: usize, available: usize) {
    scope.push_error(format!("{REFUSAL}{needed} {available} {what}"));
}

/// The error behind a compiler's `reason`, if it is one of this module.
pub(crate) fn refusal(reason: &str) -> Option<Error> {
    let mut words = reason.split_once(REFUSAL)?.1.splitn(3, ' ');
    let (needed, available) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    let rest = words.next()?;
    Some(Error::KernelMemory {
        what: [LOCAL, PRIVATE]
            .into_iter()
            .find(|what| rest.starts_with(what))?,
        needed,
        available,
    })
}
