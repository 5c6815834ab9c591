//! What the operations of a loop's body read and write.

use super::body::Body;
use crate::bounds::can_fault;
use crate::fault::global_position;
use crate::ir::{is_collective, is_variable, nested};
use cubecl::ir::ContextExt;
use cubecl::ir::dialect::general::{ReinterpretCastOp, SelectOp};
use cubecl::ir::dialect::memory::{DeclareVariableOp, IndexOp, LoadOp, StoreOp};
use cubecl::ir::dialect::vector::{CompositeConstructOp, CompositeExtractOp};
use cubecl::ir::interfaces::side_effects::{MemoryEffect, MemoryEffectsOp};
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

/// The halves of double buffers. They lie inside their buffers, and nothing writes an old one in this phase.
#[derive(Default)]
pub(super) struct Halves {
    old: Vec<Value>,
    pub(super) all: Vec<Value>,
}

pub(crate) fn note_halves(scope: &Scope, old: Value, new: Value) {
    let halves = scope.ctx_mut().aux_ty_mut::<Halves>();
    halves.old.push(old);
    halves.all.extend([old, new]);
}

/// A buffer or an array.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Origin {
    /// The kernel's argument, or the declaration.
    pub(super) root: Value,
    pub(super) is_old_half: bool,
    /// Whether it is seen as other elements than it was declared with.
    pub(super) is_cast: bool,
}

/// The memory into which a pointer points, if that is known at compile time.
pub(super) fn origin(ctx: &Context, pointer: Value) -> Option<Origin> {
    let mut origin = Origin {
        root: pointer,
        is_old_half: false,
        is_cast: false,
    };
    while let Some(own) = origin.root.defining_op() {
        let is_cast = own.as_op::<ReinterpretCastOp>(ctx).is_some();
        let passes_on = is_cast
            || own.as_op::<IndexOp>(ctx).is_some()
            || own.as_op::<CompositeExtractOp>(ctx).is_some()
            || own.as_op::<CompositeConstructOp>(ctx).is_some();
        if !passes_on {
            return own.as_op::<DeclareVariableOp>(ctx).map(|_| origin);
        }
        origin.root = own.deref(ctx).get_operand(0);
        origin.is_cast |= is_cast;
        origin.is_old_half |= ctx.aux_ty::<Halves>().old.contains(&origin.root);
    }
    global_position(ctx, origin.root).map(|_| origin)
}

/// What one operation does, apart from those inside it.
pub(super) fn effects_of(ctx: &Context, operation: Ptr<Operation>) -> Vec<MemoryEffect> {
    let name = Operation::get_opid(operation, ctx).to_string();
    if name.starts_with("branch.") || operation.as_op::<DeclareVariableOp>(ctx).is_some() {
        return Vec::new();
    }
    let any = Operation::get_op_dyn(operation, ctx);
    match op_cast::<dyn MemoryEffectsOp>(&*any) {
        Some(own) if !is_collective(ctx, operation) => own.memory_effects(ctx),
        _ => vec![MemoryEffect::Opaque],
    }
}

/// Whether an operation only computes a value, and may run where the program would not have run it.
pub(super) fn is_pure(ctx: &Context, operation: Ptr<Operation>) -> bool {
    operation.deref(ctx).get_num_results() == 1
        && operation.as_op::<DeclareVariableOp>(ctx).is_none()
        && !can_fault(ctx, operation)
        && effects_of(ctx, operation).is_empty()
}

/// The variables, other than arrays, that something inside `outer` writes.
pub(super) fn written_variables(ctx: &Context, outer: Ptr<Operation>) -> Vec<Value> {
    let mut written = Vec::new();
    for effect in (nested(ctx, outer).into_iter()).flat_map(|own| effects_of(ctx, own)) {
        if let MemoryEffect::Write(pointer) = effect
            && is_variable(ctx, pointer)
            && !written.contains(&pointer)
        {
            written.push(pointer);
        }
    }
    written
}

/// What a body leaves behind.
pub(super) struct Effects {
    /// The variables around it that it writes.
    pub(super) variables: Vec<Value>,
    pub(super) has_others: bool,
}

impl Effects {
    pub(super) fn of(ctx: &Context, body: &Body) -> Self {
        let mut variables = written_variables(ctx, body.holder);
        variables.retain(|&variable| !body.defines(ctx, variable));
        let is_other = |effect: MemoryEffect| match effect {
            MemoryEffect::Write(pointer) if is_variable(ctx, pointer) => false,
            MemoryEffect::Write(pointer) => {
                origin(ctx, pointer).is_none_or(|own| !body.defines(ctx, own.root))
            }
            own => own.modifies(),
        };
        let all = nested(ctx, body.holder).into_iter();
        Self {
            variables,
            has_others: all.flat_map(|own| effects_of(ctx, own)).any(is_other),
        }
    }
}

/// Has `emit` add its code, and gives the variables their earlier values back unless it `counts`.
pub(super) fn undone_unless(
    scope: &Scope,
    counts: NativeExpand<bool>,
    variables: &[Value],
    emit: impl FnOnce(),
) {
    let load = |variable| scope.register_with_result(&LoadOp::new(scope.ctx_mut(), variable));
    let earlier = Vec::from_iter(variables.iter().map(|&variable| load(variable)));
    emit();
    for (&variable, earlier) in variables.iter().zip(earlier) {
        let (counts, later) = (counts.read_value(scope), load(variable));
        let kept = SelectOp::new(scope.ctx_mut(), counts, later, earlier);
        let kept = scope.register_with_result(&kept);
        scope.register(&StoreOp::new(scope.ctx_mut(), variable, kept));
    }
}
