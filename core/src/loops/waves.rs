//! Orders the statements of turns that run together, so that their loads start before anything waits for one.
//!
//! A *wave* is all that can run with what has been loaded so far. An assembler would move the next wave's first
//! statements up into it, so each wave ends in a mark, which a backend may turn into something that stops that.

use crate::fault::global_position;
use crate::ir::{self, before, is_variable};
use crate::math::Shortcuts;
use cubecl::ir::ContextExt;
use cubecl::ir::dialect::general::CommentOp;
use cubecl::ir::dialect::memory::{LoadOp, StoreOp};
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

const MARK: &str = "gridstep: the end of a wave";

/// The statements in waves. From the first store to memory or the first branch on, they keep their order.
pub(super) fn waves(ctx: &Context, statements: &[Ptr<Operation>]) -> Vec<Vec<Ptr<Operation>>> {
    let is_fixed = |own: &Ptr<Operation>| {
        let stores =
            (own.as_op::<StoreOp>(ctx)).is_some_and(|store| !is_variable(ctx, store.ptr(ctx)));
        stores || own.deref(ctx).num_regions() > 0 || is_mark(ctx, *own)
    };
    let loads = |own: &Ptr<Operation>| {
        (own.as_op::<LoadOp>(ctx)).is_some_and(|load| global_position(ctx, load.ptr(ctx)).is_some())
    };
    let (free, fixed) = statements.split_at(
        statements
            .iter()
            .position(is_fixed)
            .unwrap_or(statements.len()),
    );
    let (mut waves, mut rest) = (Vec::new(), free.to_vec());
    while rest.iter().any(loads) {
        // What this wave loads, and the values and variables of the statements that wait for that.
        let mut pending = Vec::new();
        let (wave, later) = rest.into_iter().partition(|own| {
            let operands = Vec::from_iter(own.deref(ctx).operands());
            let waits = operands.iter().any(|own| pending.contains(own));
            if waits {
                pending.extend(operands.into_iter().filter(|&own| is_variable(ctx, own)));
            }
            if waits || loads(own) {
                pending.extend(own.deref(ctx).results());
            }
            !waits
        });
        waves.push(wave);
        rest = later;
    }
    waves.push([&rest, fixed].concat());
    waves
}

#[cube]
pub(crate) fn end_wave() {
    intrinsic!(|scope| scope.register(&CommentOp::new(scope.ctx_mut(), MARK.to_string())))
}

fn is_mark(ctx: &Context, operation: Ptr<Operation>) -> bool {
    (operation.as_op::<CommentOp>(ctx)).is_some_and(|own| own.comment(ctx).as_str() == MARK)
}

/// Goes after all of the job's code, since an outer loop could not be rewritten around assembly.
#[cube]
pub(crate) fn settle_waves() {
    intrinsic!(|scope| {
        let keep_order = scope.ctx().aux_ty::<Shortcuts>().keep_order;
        for mark in ir::all::<CommentOp>(scope).iter().map(Op::get_operation) {
            if is_mark(scope.ctx(), mark) {
                keep_order
                    .into_iter()
                    .for_each(|own| before(scope, mark, own));
                Operation::erase(mark, scope.ctx_mut());
            }
        }
    })
}
