//! Moves divisions out of the loop over a block's phases.
//!
//! Finding its part of the indices can cost a lane more than the phase's own work. A compiler moves the rest of
//! that out by itself, but no division, since it cannot tell that one will not trap.

use super::effects::{is_pure, written_variables};
use crate::bounds::access::field_of;
use crate::bounds::division::is_by_nonzero;
use crate::ir::{before, copy, is_inside, is_variable, nested};
use cubecl::ir::dialect::branch::WhileOp;
use cubecl::ir::dialect::memory::LoadOp;
use cubecl::ir::pliron::irbuild::cloning::IrMapping;
use cubecl::ir::pliron::linked_list::LinkedList;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;
use std::collections::HashMap;

/// Goes right after that loop.
#[cube]
pub(crate) fn hoist_divisions() {
    intrinsic!(|scope| hoist(scope))
}

fn hoist(scope: &Scope) {
    let ctx = scope.ctx();
    let here = scope.const_bool(true).defining_op();
    let mut earlier = std::iter::successors(here, |own| own.deref(ctx).get_prev());
    let Some(repeat) = earlier.find(|own| own.as_op::<WhileOp>(ctx).is_some()) else {
        return;
    };
    let mut invariants = Invariants {
        repeat,
        written: written_variables(ctx, repeat),
        known: HashMap::new(),
    };
    for division in nested(ctx, repeat) {
        if is_by_nonzero(ctx, division) {
            let result = division.deref(ctx).get_result(0);
            before(scope, repeat, |scope| {
                if let Some(outside) = invariants.of(scope, result) {
                    result.replace_all_uses_with(scope.ctx(), &outside);
                }
            });
        }
    }
}

struct Invariants {
    repeat: Ptr<Operation>,
    written: Vec<Value>,
    known: HashMap<Value, Option<Value>>,
}

impl Invariants {
    /// The value as computed before the loop, if it is the same in every turn.
    fn of(&mut self, scope: &Scope, value: Value) -> Option<Value> {
        if !is_inside(scope.ctx(), value, self.repeat) {
            return Some(value);
        } else if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let outside = self.copied(scope, value);
        self.known.insert(value, outside);
        outside
    }

    fn copied(&mut self, scope: &Scope, value: Value) -> Option<Value> {
        let (ctx, operation) = (scope.ctx(), value.defining_op()?);
        // The length of a double buffer's half does not change with its start.
        if let Some(field) = field_of(ctx, value) {
            return self.of(scope, field);
        }
        let reads_constant = (operation.as_op::<LoadOp>(ctx).map(|load| load.ptr(ctx)))
            .is_some_and(|own| is_variable(ctx, own) && !self.written.contains(&own));
        if !reads_constant && !is_pure(ctx, operation) {
            return None;
        }
        let (operands, mut mapping) = (
            Vec::from_iter(operation.deref(ctx).operands()),
            IrMapping::new(),
        );
        for operand in operands {
            mapping.map_value(operand, self.of(scope, operand)?);
        }
        Some(
            copy(scope, operation, &mut mapping)
                .deref(scope.ctx())
                .get_result(0),
        )
    }
}
