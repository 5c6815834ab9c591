//! Casts between a signed and an unsigned integer of one width.
//!
//! CubeCL's LLVM and SPIR-V drop such a cast, and then give its input the new sign in all other casts: after
//! `x as u32`, `x as f32` is about 4e9 for a negative `x`. So the cast gets an input and a result of its
//! own, through two exclusive ors that the driver's compiler removes.

use crate::ir;
use cubecl::ir::dialect::general::{CastOp, ReinterpretCastOp};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

define_scalar!(Before);
define_scalar!(After);
define_size!(Width);

pub(super) fn isolate_changes_of_sign(scope: &Scope) {
    let casts = ir::all::<CastOp>(scope)
        .into_iter()
        .map(|own| own.get_operation());
    let reinterpreted = ir::all::<ReinterpretCastOp>(scope)
        .into_iter()
        .map(|own| own.get_operation());
    for cast in Vec::from_iter(casts.chain(reinterpreted)) {
        let ctx = scope.ctx();
        let (input, result) = (
            cast.deref(ctx).get_operand(0),
            cast.deref(ctx).get_result(0),
        );
        let [from, to] = [input, result].map(|value| integer(ctx, value));
        if from
            .zip(to)
            .is_some_and(|(from, to)| from.0 == to.0 && from.1 != to.1)
        {
            scope.register_value_type::<Before, Width>(input);
            scope.register_value_type::<After, Width>(result);
            ir::replace(scope, cast, |scope| {
                isolated::expand(scope, input.into()).read_value(scope)
            });
        }
    }
}

/// The bytes of a number and the length of a vector of them, and whether it is signed.
fn integer(ctx: &Context, value: Value) -> Option<([usize; 2], bool)> {
    let number = (!value.is_ptr(ctx)).then(|| value.scalar_ty(ctx))?;
    let is_integer = number.is_int(ctx) || number.is_index(ctx);
    is_integer.then(|| {
        (
            [number.size(ctx), value.vector_size(ctx)],
            number.is_signed_int(ctx),
        )
    })
}

#[cube]
fn isolated(value: Vector<Before, Width>) -> Vector<After, Width> {
    let hidden = value ^ Vector::<Before, Width>::cast_from(0x5du32);
    Vector::<After, Width>::cast_from(hidden) ^ Vector::<After, Width>::cast_from(0x5du32)
}
