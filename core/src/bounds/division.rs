//! Keeps integer divisions from trapping, as they would on the CPU.

use crate::ir;
use cubecl::ir::dialect::math::{SDivOp, SModFloorOp, SRemOp, UDivOp, URemOp};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::pliron::builtin::ops::ConstantOp;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

define_scalar!(Whole);
define_size!(Width);

/// The divisions and remainders whose divisor is known only on the device.
pub(super) fn divisions(scope: &Scope) -> Vec<Ptr<Operation>> {
    fn all<O: Op>(scope: &Scope) -> Vec<Ptr<Operation>> {
        ir::all::<O>(scope).iter().map(Op::get_operation).collect()
    }
    let kinds = [
        all::<UDivOp>,
        all::<URemOp>,
        all::<SDivOp>,
        all::<SRemOp>,
        all::<SModFloorOp>,
    ];
    let is_known = |division: &Ptr<Operation>| {
        let divisor = division.deref(scope.ctx()).get_operand(1).defining_op();
        divisor.is_some_and(|own| own.as_op::<ConstantOp>(scope.ctx()).is_some())
    };
    (kinds.iter().flat_map(|all| all(scope)))
        .filter(|own| !is_known(own))
        .collect()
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
