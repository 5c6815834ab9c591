//! The body of a loop, expanded once and then copied.

use super::Index;
use super::effects::{is_pure, written_variables};
use crate::ir::{copy, is_inside, is_variable, nested};
use crate::refuse;
use cubecl::ir::dialect::memory::LoadOp;
use cubecl::ir::pliron::basic_block::BasicBlock;
use cubecl::ir::pliron::irbuild::cloning::IrMapping;
use cubecl::ir::pliron::linked_list::ContainsLinkedList;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

pub(super) struct Body {
    /// The plain loop, which is in the kernel until it is discarded.
    pub(super) holder: Ptr<Operation>,
    pub(super) coordinates: Vec<Value>,
    /// The operations that were moved to just before it.
    pub(super) hoisted: Vec<Ptr<Operation>>,
    block: Ptr<BasicBlock>,
}

impl Body {
    /// Expands `plain`. Its body has so many coordinates, of which only the first means anything there.
    /// A loop that can end early has no body to copy.
    pub(super) fn of_loop(
        scope: &Scope,
        plain: impl Iterable<Item = Index>,
        dimensions: usize,
        code: &mut dyn FnMut(&Scope, &[Index]),
    ) -> Option<Self> {
        let mut found = None;
        plain.expand(scope, &mut |inner, first| {
            let Some(block) = inner.inserter().get_insertion_block(inner.ctx()) else {
                return;
            };
            let mut coordinates = vec![first.read_value(inner)];
            for _ in 1..dimensions {
                let index = usize::__expand_as_type(inner);
                let nth = BasicBlock::push_argument(block, inner.ctx(), index);
                coordinates.push(block.deref(inner.ctx()).get_argument(nth));
            }
            code(
                inner,
                &Vec::from_iter(coordinates.iter().map(|&own| own.into())),
            );
            let state = inner.expand_state();
            found = (!state.may_break && !state.may_return).then_some((block, coordinates));
        });
        let (block, coordinates) = found?;
        // The place of the next operation must not be given by the loop, which may be discarded.
        scope.const_bool(true);
        let mut body = Self {
            hoisted: Vec::new(),
            holder: block.deref(scope.ctx()).get_parent_op(scope.ctx())?,
            coordinates,
            block,
        };
        body.hoist_invariants(scope.ctx());
        Some(body)
    }

    /// A body that must be discarded or inlined. If it can end early, the kernel is refused.
    pub(super) fn unbroken(
        scope: &Scope,
        what: &str,
        dimensions: usize,
        code: &mut dyn FnMut(&Scope, &[Index]),
    ) -> Self {
        let never = || range_stepped::expand(scope, 0usize.into(), 0usize.into(), 1usize.into());
        let body = Self::of_loop(scope, never(), dimensions, code).or_else(|| {
            refuse(
                scope,
                &format!("{what} cannot have a `break`: put the rest of its body in an `if`"),
            );
            Self::of_loop(scope, never(), dimensions, &mut |_, _| {})
        });
        body.expect("an empty body does not break")
    }

    pub(super) fn of_code(scope: &Scope, what: &str, code: impl FnOnce(&Scope)) -> Self {
        let mut code = Some(code);
        Self::unbroken(scope, what, 1, &mut |scope, _| {
            code.take().into_iter().for_each(|code| code(scope));
        })
    }

    /// Its statements, without the terminator.
    pub(super) fn operations(&self, ctx: &Context) -> Vec<Ptr<Operation>> {
        let (block, end) = (
            self.block.deref(ctx),
            self.block.deref(ctx).get_terminator(ctx),
        );
        block.iter(ctx).filter(|&own| Some(own) != end).collect()
    }

    /// Whether a value may differ from turn to turn.
    pub(super) fn defines(&self, ctx: &Context, value: Value) -> bool {
        is_inside(ctx, value, self.holder)
    }

    /// The start of a copy in which the coordinates have these values.
    pub(super) fn mapping(&self, scope: &Scope, coordinates: &[Index]) -> IrMapping {
        let mut mapping = IrMapping::new();
        for (&own, value) in self.coordinates.iter().zip(coordinates) {
            mapping.map_value(own, value.read_value(scope));
        }
        mapping
    }

    /// Adds one turn to the kernel.
    pub(super) fn emit(&self, scope: &Scope, coordinates: &[Index]) {
        let mut mapping = self.mapping(scope, coordinates);
        for operation in self.operations(scope.ctx()) {
            copy(scope, operation, &mut mapping);
        }
    }

    /// Moves the statements of a body without coordinates out of their loop.
    pub(super) fn inline(self, scope: &Scope) {
        for operation in self.operations(scope.ctx()) {
            operation.unlink(scope.ctx());
            scope.inserter().append_operation(scope.ctx(), operation);
        }
        self.discard(scope);
    }

    pub(super) fn discard(self, scope: &Scope) {
        Operation::erase(self.holder, scope.ctx_mut());
    }

    /// Afterwards, all that is the same in every turn and cannot fail is defined outside.
    fn hoist_invariants(&mut self, ctx: &Context) {
        let written = written_variables(ctx, self.holder);
        for operation in nested(ctx, self.holder) {
            let reads_constant = operation.as_op::<LoadOp>(ctx).is_some_and(|load| {
                is_variable(ctx, load.ptr(ctx)) && !written.contains(&load.ptr(ctx))
            });
            let operands = Vec::from_iter(operation.deref(ctx).operands());
            if (reads_constant || is_pure(ctx, operation))
                && operands.into_iter().all(|own| !self.defines(ctx, own))
            {
                operation.unlink(ctx);
                operation.insert_before(ctx, self.holder);
                self.hoisted.push(operation);
            }
        }
    }
}

/// The start and the end of a range, which CubeCL shows only in its loop.
pub(super) fn ends_of(scope: &Scope, range: RangeExpand<usize>) -> [Index; 2] {
    let body =
        Body::of_loop(scope, range, 1, &mut |_, _| {}).expect("an empty body does not break");
    let ends = [0, 1].map(|nth| body.holder.deref(scope.ctx()).get_operand(nth).into());
    body.discard(scope);
    ends
}
