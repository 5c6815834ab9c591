//! Runs several turns of a loop together: each statement for all of them, and then the next.
//!
//! No compiler may move a load above a store to the same buffer, so unrolling alone leaves the loads in a row.
//! Here the turns are known to touch different elements. What carries a variable from turn to turn, such as a
//! sum, is left to the end and keeps its order. A turn past the last repeats the one before it, which stores the
//! same values again and so needs no branch.

use super::Index;
use super::body::Body;
use super::effects::{Effects, effects_of, is_pure, origin, undone_unless};
use super::waves::{end_wave, waves};
use crate::bounds::can_fault;
use crate::ir::{copy, is_variable, nested};
use cubecl::ir::dialect::branch::WhileOp;
use cubecl::ir::dialect::math::{IAddOp, IMulOp, ISubOp};
use cubecl::ir::dialect::memory::{DeclareVariableOp, IndexOp, LoadOp, StoreOp};
use cubecl::ir::prelude::*;
use cubecl::prelude::*;
use std::collections::BTreeSet;

/// A longer body has enough loads of its own, and its copies would not fit the registers.
const MOST_OPERATIONS: usize = 500;
/// How far two indices are compared.
const MAX_DEPTH: u32 = 12;

pub(super) struct Turn {
    coordinates: Vec<Index>,
    /// Whether it is no repetition.
    counts: NativeExpand<bool>,
}

impl Turn {
    /// `width` turns from `first` on, whose coordinate `axis` grows by `step` while it is below `end`.
    pub(super) fn group(
        scope: &Scope,
        first: &[Index],
        axis: usize,
        end: Index,
        step: usize,
        width: usize,
    ) -> Vec<Self> {
        let mut coordinates = first.to_vec();
        let turn = |nth| {
            let mut counts = true.into();
            if nth > 0 {
                (coordinates[axis], counts) =
                    advanced::expand(scope, first[axis], coordinates[axis], end, nth * step);
            }
            let coordinates = coordinates.clone();
            Self {
                coordinates,
                counts,
            }
        };
        (0..width).map(turn).collect()
    }

    /// The same for one coordinate, where the body makes a turn past the end a repetition by itself.
    pub(super) fn padded_group(scope: &Scope, first: Index, end: Index, width: usize) -> Vec<Self> {
        let all = Self::whole_group(scope, &[first], 0, width).into_iter();
        let counted = all.zip(Self::group(scope, &[first], 0, end, 1, width));
        counted
            .map(|(turn, Self { counts, .. })| Self { counts, ..turn })
            .collect()
    }

    /// The same where all are below the end, with a step of one. A compiler can then see which loads they share.
    pub(super) fn whole_group(
        scope: &Scope,
        first: &[Index],
        axis: usize,
        width: usize,
    ) -> Vec<Self> {
        let turn = |nth: usize| {
            let mut coordinates = first.to_vec();
            coordinates[axis] = first[axis].__expand_add_method(scope, nth.into());
            let counts = true.into();
            Self {
                coordinates,
                counts,
            }
        };
        (0..width).map(turn).collect()
    }
}

#[cube]
fn advanced(first: usize, last: usize, end: usize, #[comptime] by: usize) -> (usize, bool) {
    let counts = end - first > by;
    (select(counts, first + by, last), counts)
}

/// A body whose turns may run together.
pub(super) struct Lockstep<'a> {
    body: &'a Body,
    together: Vec<Ptr<Operation>>,
    in_order: Vec<Ptr<Operation>>,
    carried: Vec<Value>,
}

impl<'a> Lockstep<'a> {
    pub(super) fn of(scope: &Scope, body: &'a Body) -> Option<Self> {
        let ctx = scope.ctx();
        let all = nested(ctx, body.holder);
        let is_plain = |&own: &Ptr<Operation>| match own.as_op::<DeclareVariableOp>(ctx) {
            Some(declared) => is_variable(ctx, declared.get_result(ctx)),
            None => {
                pointer_of(ctx, own).is_some()
                    || (effects_of(ctx, own).is_empty() && own.as_op::<WhileOp>(ctx).is_none())
            }
        };
        if all.len() > MOST_OPERATIONS || !all.iter().all(is_plain) || turns_may_meet(ctx, body) {
            return None;
        }

        let carried = Effects::of(ctx, body).variables;
        // The values and variables that depend on an earlier turn, or that such a statement uses.
        let mut late = carried.clone();
        let (mut together, mut in_order) = (Vec::new(), Vec::new());
        for statement in body.operations(ctx) {
            let parts = [vec![statement], nested(ctx, statement)].concat();
            let operands = |own: &Ptr<Operation>| Vec::from_iter(own.deref(ctx).operands());
            let used = Vec::from_iter(parts.iter().flat_map(operands));
            if !used.iter().any(|own| late.contains(own)) {
                together.push(statement);
                continue;
            }
            let is_memory = |own| pointer_of(ctx, own).is_some_and(|own| !is_variable(ctx, own));
            if parts.into_iter().any(is_memory) {
                return None;
            }
            late.extend(statement.deref(ctx).results());
            late.extend(used.into_iter().filter(|&own| is_variable(ctx, own)));
            in_order.push(statement);
        }
        Some(Self {
            body,
            together,
            in_order,
            carried,
        })
    }

    /// The loads from memory in a turn.
    pub(super) fn loads(&self, ctx: &Context) -> usize {
        let loads =
            (nested(ctx, self.body.holder).into_iter()).filter_map(|own| own.as_op::<LoadOp>(ctx));
        loads.filter(|own| !is_variable(ctx, own.ptr(ctx))).count()
    }

    pub(super) fn emit(&self, scope: &Scope, turns: &[Turn]) {
        let mapping = |turn: &Turn| self.body.mapping(scope, &turn.coordinates);
        let mut mappings = Vec::from_iter(turns.iter().map(mapping));
        for (nth, wave) in waves(scope.ctx(), &self.together).into_iter().enumerate() {
            if nth > 0 {
                end_wave::expand(scope);
            }
            for statement in wave {
                (mappings.iter_mut()).for_each(|mapping| _ = copy(scope, statement, mapping));
            }
        }
        let needs_branch = (self.in_order.iter())
            .any(|&own| own.deref(scope.ctx()).num_regions() > 0 || can_fault(scope.ctx(), own));
        for (turn, mapping) in turns.iter().zip(&mut mappings) {
            let mut rest = |scope: &Scope| {
                (self.in_order.iter()).for_each(|&statement| _ = copy(scope, statement, mapping));
            };
            if needs_branch || turn.counts.constant().is_some() {
                if_expand(scope, turn.counts, rest);
            } else {
                undone_unless(scope, turn.counts, &self.carried, || rest(scope));
            }
        }
    }
}

/// What a plain load or store goes through.
fn pointer_of(ctx: &Context, operation: Ptr<Operation>) -> Option<Value> {
    let load = operation.as_op::<LoadOp>(ctx).map(|own| own.ptr(ctx));
    load.or_else(|| operation.as_op::<StoreOp>(ctx).map(|own| own.ptr(ctx)))
}

/// Whether the order of two turns' accesses might matter. It does not for memory that is only read, that one
/// statement only writes, or of which every turn has one element to itself.
fn turns_may_meet(ctx: &Context, body: &Body) -> bool {
    let (statements, mut accesses) = (body.operations(ctx), Vec::new());
    for operation in nested(ctx, body.holder) {
        if let Some(pointer) = pointer_of(ctx, operation).filter(|&own| !is_variable(ctx, own)) {
            let indexed = pointer
                .defining_op()
                .and_then(|own| own.as_op::<IndexOp>(ctx));
            let Some((origin, indexed)) = origin(ctx, pointer).zip(indexed) else {
                return true;
            };
            if !origin.is_old_half {
                accesses.push((origin, indexed.index(ctx), operation));
            }
        }
    }
    let mut stores = (accesses.iter()).filter(|(_, _, own)| own.as_op::<StoreOp>(ctx).is_some());
    stores.any(|&(memory, index, _)| {
        let all = Vec::from_iter(accesses.iter().filter(|own| own.0.root == memory.root));
        let is_alike = |&&(other, other_index, operation): &&(_, _, _)| {
            other == memory
                && statements.contains(&operation)
                && is_same(ctx, body, [index, other_index], MAX_DEPTH)
        };
        let is_own = coordinates_of(ctx, body, index, MAX_DEPTH)
            .is_some_and(|own| own.len() == body.coordinates.len());
        all.len() > 1 && !(is_own && all.iter().all(is_alike))
    })
}

/// The coordinates in an index that is a sum of their multiples.
fn coordinates_of(ctx: &Context, body: &Body, value: Value, depth: u32) -> Option<BTreeSet<usize>> {
    if let Some(nth) = body.coordinates.iter().position(|&own| own == value) {
        return Some([nth].into());
    } else if !body.defines(ctx, value) {
        return Some([].into());
    }
    let own = value.defining_op()?;
    let is_product = own.as_op::<IMulOp>(ctx).is_some();
    if !is_product && own.as_op::<IAddOp>(ctx).is_none() && own.as_op::<ISubOp>(ctx).is_none() {
        return None;
    }
    let side = |nth| {
        coordinates_of(
            ctx,
            body,
            own.deref(ctx).get_operand(nth),
            depth.checked_sub(1)?,
        )
    };
    let (left, right) = (side(0)?, side(1)?);
    let is_linear = !is_product || left.is_empty() || right.is_empty();
    (is_linear && left.is_disjoint(&right)).then(|| &left | &right)
}

/// Whether two values are computed alike. A variable counts only if it is read just before the loop.
fn is_same(ctx: &Context, body: &Body, [one, other]: [Value; 2], depth: u32) -> bool {
    if one == other {
        return true;
    }
    let (Some(first), Some(second), 1..) = (one.defining_op(), other.defining_op(), depth) else {
        return false;
    };
    let is_repeatable =
        is_pure(ctx, first) || [first, second].iter().all(|own| body.hoisted.contains(own));
    let is_same_kind = Operation::get_opid(first, ctx) == Operation::get_opid(second, ctx);
    let (first, second) = (first.deref(ctx), second.deref(ctx));
    is_repeatable
        && is_same_kind
        && one.get_type(ctx) == other.get_type(ctx)
        && first.attributes == second.attributes
        && (first.operands().zip(second.operands()))
            .all(|(one, other)| is_same(ctx, body, [one, other], depth - 1))
}
