//! Loops that always break, or that pass a constant to their next turn.

use crate::ir::{self, before, is_variable};
use cubecl::ir::dialect::branch::{RangeLoopOp, WhileOp, YieldOp};
use cubecl::ir::dialect::memory::{LoadOp, StoreOp};

use cubecl::ir::pliron::linked_list::ContainsLinkedList;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

/// A `for` loop that ends in `break` gets its increment after its terminator.
pub(super) fn end_bodies_once(scope: &Scope) {
    for own in ir::all::<WhileOp>(scope) {
        let (ctx, body) = (scope.ctx(), own.after_block(scope.ctx()));
        let operations = Vec::from_iter(body.deref(ctx).iter(ctx));
        let is_end = |own: &&Ptr<Operation>| own.as_op::<YieldOp>(ctx).is_some();
        if operations.iter().rev().skip(1).any(|own| is_end(&own)) {
            for &end in Vec::from_iter(operations.iter().filter(is_end)) {
                Operation::erase(end, scope.ctx_mut());
            }
            let end = YieldOp::new(scope.ctx_mut()).get_operation();
            end.insert_at_back(body, scope.ctx());
        }
    }
}

/// SPIR-V's writer gives a constant two ids if a loop's header names it before the body makes it. Any value
/// may be folded to one. So each variable that a loop changes keeps its earlier value on a path that only
/// the driver's compiler knows to be dead.
pub(super) fn hide_carried_constants(scope: &Scope, unknown: NativeExpand<u32>) {
    let ctx = scope.ctx();
    let whiles = (ir::all::<WhileOp>(scope).into_iter())
        .map(|own| (own.get_operation(), own.after_block(ctx)));
    let ranges = (ir::all::<RangeLoopOp>(scope).into_iter())
        .map(|own| (own.get_operation(), own.loop_body(ctx)));
    for (repeat, body) in Vec::from_iter(whiles.chain(ranges)) {
        let (start, end) = (
            body.deref(ctx).get_head(),
            body.deref(ctx).get_terminator(ctx),
        );
        let variables = carried_variables(ctx, repeat);
        let Some((start, end)) = start.zip(end).filter(|_| !variables.is_empty()) else {
            continue;
        };
        let mut earlier = Vec::new();
        before(scope, start, |scope| {
            let load =
                |&variable| scope.register_with_result(&LoadOp::new(scope.ctx_mut(), variable));
            earlier.extend(variables.iter().map(load));
        });
        before(scope, end, |scope| {
            if_expand(scope, never::expand(scope, unknown), |scope| {
                for (&variable, &earlier) in variables.iter().zip(&earlier) {
                    scope.register(&StoreOp::new(scope.ctx_mut(), variable, earlier));
                }
            });
        });
    }
}

/// Those that are declared outside a loop, and written in it.
fn carried_variables(ctx: &Context, repeat: Ptr<Operation>) -> Vec<Value> {
    let mut written = Vec::new();
    visit_all_ops_of_type::<StoreOp, _>(ctx, &mut written, repeat, |ctx, written, store| {
        let pointer = store.ptr(ctx);
        if is_variable(ctx, pointer) && !written.contains(&pointer) {
            written.push(pointer);
        }
    });
    let parent = |own: &Ptr<Operation>| {
        own.deref(ctx)
            .get_parent_block()?
            .deref(ctx)
            .get_parent_op(ctx)
    };
    written.retain(|variable| {
        std::iter::successors(variable.defining_op(), parent).all(|own| own != repeat)
    });
    written
}

#[cube]
fn never(unknown: u32) -> bool {
    (unknown ^ 0x5du32) ^ 0x5du32 != unknown
}
