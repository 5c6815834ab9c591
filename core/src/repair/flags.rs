//! Comparisons of `bool`s, which neither CubeCL's SPIR-V nor its CUDA C++ can translate.

use crate::ir;
use cubecl::ir::dialect::cmp::{BoolEqualOp, BoolNotEqualOp};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

define_size!(Flags);

pub(super) fn compare_as_integers(scope: &Scope) {
    let equal = (ir::all::<BoolEqualOp>(scope).into_iter()).map(|op| (op.get_operation(), true));
    let unequal =
        (ir::all::<BoolNotEqualOp>(scope).into_iter()).map(|op| (op.get_operation(), false));
    for (comparison, is_equal) in Vec::from_iter(equal.chain(unequal)) {
        let [left, right] = [0, 1].map(|nth| comparison.deref(scope.ctx()).get_operand(nth));

        scope.register_size::<Flags>(left.vector_size(scope.ctx()));
        ir::replace(scope, comparison, |scope| {
            compare::expand(scope, left.into(), right.into(), is_equal).read_value(scope)
        });
    }
}

#[cube]
fn compare(
    left: Vector<bool, Flags>,
    right: Vector<bool, Flags>,
    #[comptime] is_equal: bool,
) -> Vector<bool, Flags> {
    let left = Vector::<u32, Flags>::cast_from(left);
    let right = Vector::<u32, Flags>::cast_from(right);
    if comptime!(is_equal) {
        left.equal(&right)
    } else {
        left.not_equal(&right)
    }
}
