//! Keeps integer divisions from trapping, as they would on the CPU.

use super::access::{MAX_DEPTH, constant};
use cubecl::ir::dialect::cmp::UMaxOp;
use cubecl::ir::dialect::math::{SDivOp, SModFloorOp, SRemOp, UDivOp, URemOp};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::pliron::builtin::ops::ConstantOp;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

define_scalar!(Whole);
define_size!(Width);

/// Whether it is a division or a remainder whose divisor is known only on the device.
pub(super) fn may_trap(ctx: &Context, operation: Ptr<Operation>) -> bool {
    let kinds = [
        UDivOp::get_opid_static,
        URemOp::get_opid_static,
        SDivOp::get_opid_static,
        SRemOp::get_opid_static,
        SModFloorOp::get_opid_static,
    ];
    let is_known = || {
        let divisor = operation.deref(ctx).get_operand(1).defining_op();
        divisor.is_some_and(|own| own.as_op::<ConstantOp>(ctx).is_some())
    };
    let id = Operation::get_opid(operation, ctx);
    kinds.iter().any(|kind| kind() == id) && !is_known() && !is_by_nonzero(ctx, operation)
}

/// Whether it divides an index by `max(_, 1)`.
pub(crate) fn is_by_nonzero(ctx: &Context, operation: Ptr<Operation>) -> bool {
    let least = || {
        let divisor = operation.deref(ctx).get_operand(1).defining_op()?;
        divisor.as_op::<UMaxOp>(ctx)?;
        constant(ctx, divisor.deref(ctx).get_operand(1), MAX_DEPTH)
    };
    (operation.as_op::<UDivOp>(ctx).is_some() || operation.as_op::<URemOp>(ctx).is_some())
        && least() == Some(1)
}

/// Has a division use 1 in place of a divisor that would trap. Returns 0 if the divisor was zero, and else 1.
pub(super) fn guard(scope: &Scope, division: Ptr<Operation>) -> NativeExpand<usize> {
    let ctx = scope.ctx();
    let [dividend, divisor] = [0, 1].map(|nth| division.deref(ctx).get_operand(nth));
    scope.register_value_type::<Whole, Width>(divisor);
    let (is_signed, width) = (
        divisor.scalar_ty(ctx).is_signed_int(ctx),
        divisor.vector_size(ctx),
    );
    let (safe, is_sound) =
        guarded::expand(scope, dividend.into(), divisor.into(), is_signed, width);
    Operation::replace_operand(division, scope.ctx(), 1, safe.read_value(scope));
    is_sound
}

#[cube]
fn guarded(
    dividend: Vector<Whole, Width>,
    divisor: Vector<Whole, Width>,
    #[comptime] is_signed: bool,
    #[comptime] width: usize,
) -> (Vector<Whole, Width>, usize) {
    let (zero, one) = (
        Vector::<Whole, Width>::cast_from(0u32),
        Vector::<Whole, Width>::cast_from(1u32),
    );
    let mut safe = select_many(divisor.equal(&zero), one, divisor);
    if comptime!(is_signed) {
        // The least number over -1 overflows. Over 1, it gives what wrapping would.
        let is_least = dividend.equal(&Vector::new(Whole::min_value()));
        safe = select_many(
            is_least,
            select_many(divisor.equal(&(zero - one)), one, safe),
            safe,
        );
    }
    let mut is_sound = 1usize;
    #[unroll]
    for nth in 0..width {
        is_sound = select(divisor.extract(nth) == Whole::from_int(0), 0usize, is_sound);
    }
    (safe, is_sound)
}
