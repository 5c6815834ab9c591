//! Remainders and high products with an operand of one.
//!
//! CubeCL simplifies `x % 1`, `x % 1.0` and `mul_hi(x, 1)` to `x`, also where it finds the one only by folding
//! constants. So that case gets a result of its own, which a later compiler merges again.

use crate::bounds::access::{MAX_DEPTH, constant};
use crate::ir::{self, before};
use cubecl::ir::dialect::math::{FRemOp, SMulHiOp, SRemOp, UMulHiOp, URemOp};
use cubecl::ir::pliron::irbuild::cloning::IrMapping;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

define_scalar!(Number);
define_size!(Width);

type Numbers = Vector<Number, Width>;
type Operand = NativeExpand<Numbers>;

pub(super) fn set_apart(scope: &Scope) {
    for own in all::<FRemOp>(scope) {
        let [_, divisor] = operands(scope, own);
        before(scope, own, |scope| {
            let divisor = with_other_sign::expand(scope, divisor).read_value(scope);
            Operation::replace_operand(own, scope.ctx(), 1, divisor);
        });
    }
    let may_be_one = |own: &Ptr<Operation>| {
        let divisor = own.deref(scope.ctx()).get_operand(1);
        constant(scope.ctx(), divisor, MAX_DEPTH).is_none_or(|divisor| divisor == 1)
    };
    for own in [all::<URemOp>(scope), all::<SRemOp>(scope)]
        .concat()
        .into_iter()
        .filter(may_be_one)
    {
        correct(scope, own, remainder::expand);
    }
    for own in [all::<UMulHiOp>(scope), all::<SMulHiOp>(scope)].concat() {
        correct(scope, own, high_product::expand);
    }
}

fn all<O: Op>(scope: &Scope) -> Vec<Ptr<Operation>> {
    ir::all::<O>(scope).iter().map(O::get_operation).collect()
}

fn operands(scope: &Scope, operation: Ptr<Operation>) -> [Operand; 2] {
    let values = [0, 1].map(|nth| operation.deref(scope.ctx()).get_operand(nth));
    scope.register_value_type::<Number, Width>(values[1]);
    values.map(Into::into)
}

fn correct(
    scope: &Scope,
    operation: Ptr<Operation>,
    corrected: fn(&Scope, Operand, Operand, Operand) -> Operand,
) {
    let [left, right] = operands(scope, operation);
    ir::replace(scope, operation, |scope| {
        let result = ir::copy(scope, operation, &mut IrMapping::new())
            .deref(scope.ctx())
            .get_result(0);
        corrected(scope, left, right, result.into()).read_value(scope)
    });
}

/// A remainder does not depend on the divisor's sign.
#[cube]
fn with_other_sign(divisor: Numbers) -> Numbers {
    let one = Numbers::cast_from(1u32);
    select_many(divisor.equal(&one), Numbers::cast_from(-1.0f32), divisor)
}

#[cube]
fn remainder(_dividend: Numbers, divisor: Numbers, result: Numbers) -> Numbers {
    select_many(
        divisor.equal(&Numbers::cast_from(1u32)),
        Numbers::cast_from(0u32),
        result,
    )
}

#[cube]
fn high_product(left: Numbers, right: Numbers, result: Numbers) -> Numbers {
    let (zero, one) = (Numbers::cast_from(0u32), Numbers::cast_from(1u32));
    let sign = select_many((left * right).less_than(&zero), zero - one, zero);
    select_many(
        left.equal(&one),
        sign,
        select_many(right.equal(&one), sign, result),
    )
}
