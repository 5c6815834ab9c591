//! A body that also runs where another block has the cell, or where there is none.

use super::body::Body;
use super::effects::{Effects, undone_unless};
use super::flow::Flow;
use crate::ir::nested;
use crate::refuse;
use cubecl::ir::AddressSpace;
use cubecl::ir::dialect::memory::LoadOp;
use cubecl::ir::prelude::*;
use cubecl::ir::types::PointerType;
use cubecl::prelude::*;

/// One run of such a body, for a building block's loop.
pub struct Redundant<'a, T> {
    /// Names that loop in an error.
    pub what: &'a str,
    /// Whether it may change the variables around it.
    pub counts: NativeExpand<bool>,
    /// Whether its `inputs`, and what it reads of local memory, mean anything.
    pub is_real: NativeExpand<bool>,
    /// Values from before it.
    pub inputs: &'a [NativeExpand<T>],
    /// Variables that it sets, whether it counts or not. They are arbitrary unless it is real.
    pub results: &'a [NativeExpand<T>],
}

impl<T> Redundant<'_, T> {
    /// Expands `code`, which may write nothing else that is declared outside it. It gets a branch only if
    /// arbitrary inputs could make it fail.
    pub fn expand(&self, scope: &Scope, code: impl FnOnce(&Scope)) {
        let (what, body) = (self.what, Body::of_code(scope, self.what, code));
        let values =
            |all: &[NativeExpand<T>]| Vec::from_iter(all.iter().map(|own| own.value(scope)));
        let (ctx, results) = (scope.ctx(), values(self.results));
        let Effects {
            mut variables,
            has_others,
        } = Effects::of(ctx, &body);
        variables.retain(|variable| !results.contains(variable));
        if has_others {
            refuse(
                scope,
                &format!(
                    "{what} may only read memory and change variables: move stores, atomics and syncs out of it"
                ),
            );
        }
        let carried = Flow::from(ctx, &body, variables.clone());
        if results.iter().any(|own| carried.values.contains(own)) {
            refuse(
                scope,
                &format!(
                    "{what} sets a cell from a variable that it changes, and cells have no order: declare that variable inside the loop"
                ),
            );
        }
        let inputs = values(self.inputs)
            .into_iter()
            .chain(local_loads(ctx, &body));
        let can_fail =
            self.is_real.constant().is_none() && Flow::from(ctx, &body, inputs).can_fail(ctx);
        let mut body = Some(body);
        let mut run = |scope: &Scope| {
            undone_unless(scope, self.counts, &variables, || {
                body.take().into_iter().for_each(|body| body.inline(scope))
            });
        };
        match can_fail {
            true => if_expand(scope, self.is_real, run),
            false => run(scope),
        }
    }
}

fn local_loads(ctx: &Context, body: &Body) -> Vec<Value> {
    let loads = (nested(ctx, body.holder).into_iter()).filter_map(|own| own.as_op::<LoadOp>(ctx));
    let is_local = |load: &LoadOp| {
        let pointer = load.ptr(ctx).get_type(ctx);
        (pointer.deref(ctx).downcast_ref::<PointerType>())
            .is_some_and(|own| own.address_space == AddressSpace::Shared)
    };
    loads
        .filter(is_local)
        .map(|load| load.get_result(ctx))
        .collect()
}
