//! What in a body depends on some of its inputs, through values, variables or branches.

use super::body::Body;
use super::effects::origin;
use crate::bounds::can_fault;
use crate::ir::{is_variable, nested};
use cubecl::ir::dialect::branch::{RangeLoopOp, WhileOp};
use cubecl::ir::dialect::memory::StoreOp;
use cubecl::ir::prelude::*;
use std::collections::HashSet;

pub(super) struct Flow {
    /// With the variables and arrays that hold such a value.
    pub(super) values: HashSet<Value>,
    /// Those with such an operand, and all inside them.
    operations: HashSet<Ptr<Operation>>,
}

impl Flow {
    pub(super) fn from(
        ctx: &Context,
        body: &Body,
        inputs: impl IntoIterator<Item = Value>,
    ) -> Self {
        let (all, mut known) = (nested(ctx, body.holder), usize::MAX);
        let mut flow = Self {
            values: inputs.into_iter().collect(),
            operations: HashSet::new(),
        };
        while known != flow.operations.len() {
            known = flow.operations.len();
            all.iter().for_each(|&own| flow.visit(ctx, own));
        }
        flow
    }

    /// Whether other inputs could fail the run, or keep a loop from ending.
    pub(super) fn can_fail(&self, ctx: &Context) -> bool {
        let repeats = |own: Ptr<Operation>| {
            own.as_op::<WhileOp>(ctx).is_some() || own.as_op::<RangeLoopOp>(ctx).is_some()
        };
        (self.operations.iter()).any(|&own| can_fault(ctx, own) || repeats(own))
    }

    fn visit(&mut self, ctx: &Context, operation: Ptr<Operation>) {
        let condition = (operation.as_op::<WhileOp>(ctx))
            .and_then(|own| own.before_block(ctx).deref(ctx).get_terminator(ctx));
        let stored = operation.as_op::<StoreOp>(ctx).map(|own| own.ptr(ctx));
        let is_read = |own: &Value| stored != Some(*own) || !is_variable(ctx, *own);
        let mut operands = Vec::from_iter(condition.unwrap_or(operation).deref(ctx).operands());
        operands.retain(is_read);
        let parent = operation.deref(ctx).get_parent_op(ctx);
        if operands.iter().any(|own| self.values.contains(own))
            || parent.is_some_and(|own| self.operations.contains(&own))
        {
            self.operations.insert(operation);
            self.values.extend(operation.deref(ctx).results());
            self.values
                .extend(stored.map(|own| origin(ctx, own).map_or(own, |origin| origin.root)));
        }
    }
}
