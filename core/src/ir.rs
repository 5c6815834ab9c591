//! What the passes over a kernel need of CubeCL's IR.

use crate::fault::{self, global_position};
use cubecl::ir::dialect::asm::InlineAsmOp;
use cubecl::ir::dialect::memory::{DeclareVariableOp, StoreOp};
use cubecl::ir::interfaces::side_effects::{MemoryEffect, MemoryEffectsOp};
use cubecl::ir::interfaces::{ScalarType, TypedExt};
use cubecl::ir::pliron::irbuild::cloning::{IrMapping, clone_operation};
use cubecl::ir::pliron::irbuild::listener::DummyListener;
use cubecl::ir::pliron::irbuild::rewriter::IRRewriter;
use cubecl::ir::pliron::linked_list::ContainsLinkedList;
use cubecl::ir::prelude::*;
use cubecl::ir::types::{ArrayType, AtomicType, PointerType, RuntimeArrayType};
use cubecl::ir::{AddressSpace, ElemType, OpInserter, Scope};

/// The starts of the names of operations that lanes must reach together.
const COLLECTIVE: [&str; 5] = ["sync.", "plane.", "barrier.", "matrix", "cube.asm"];

/// One of a job's buffers, as the kernel has declared and uses it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JobBuffer {
    /// The numbers of which an element is made.
    pub(crate) number: Option<ElemType>,
    /// The bytes of an element.
    pub(crate) bytes: usize,
    pub(crate) is_written: bool,
    /// Whether a plain store writes it, so that it could have a race.
    pub(crate) is_traced: bool,
}

/// Every operation of one kind in the kernel that has been expanded so far.
pub(crate) fn all<O: Op>(scope: &Scope) -> Vec<O> {
    let (kernel, mut found) = (scope.state().entry_func.get_operation(), Vec::new());
    visit_all_ops_of_type::<O, _>(scope.ctx(), &mut found, kernel, |_, found, op| {
        found.push(op)
    });
    found
}

/// All operations inside `outer`, each before those inside it.
pub(crate) fn nested(ctx: &Context, outer: Ptr<Operation>) -> Vec<Ptr<Operation>> {
    let regions = Vec::from_iter(outer.deref(ctx).regions());
    let blocks = (regions.into_iter()).flat_map(|region| region.deref(ctx).iter(ctx));
    let inside = blocks.flat_map(|block| block.deref(ctx).iter(ctx));
    (inside.flat_map(|own| std::iter::once(own).chain(nested(ctx, own)))).collect()
}

/// Whether a value is defined somewhere inside `outer`.
pub(crate) fn is_inside(ctx: &Context, value: Value, outer: Ptr<Operation>) -> bool {
    let parent = |own: &Ptr<Operation>| own.deref(ctx).get_parent_op(ctx);
    let owner = match value.defining_op() {
        Some(own) => parent(&own),
        None => (value.defining_block()).and_then(|block| block.deref(ctx).get_parent_op(ctx)),
    };
    std::iter::successors(owner, parent).any(|own| own == outer)
}

/// Whether lanes must reach an operation, or one inside it, together.
pub(crate) fn is_collective(ctx: &Context, operation: Ptr<Operation>) -> bool {
    (std::iter::once(operation).chain(nested(ctx, operation))).any(|own| {
        let name = Operation::get_opid(own, ctx).to_string();
        let is_arithmetic = own
            .as_op::<InlineAsmOp>(ctx)
            .is_some_and(|own| own.pure(ctx));
        COLLECTIVE.iter().any(|start| name.starts_with(start)) && !is_arithmetic
    })
}

/// Has `insert` add its code before an operation.
pub(crate) fn before(scope: &Scope, operation: Ptr<Operation>, insert: impl FnOnce(&Scope)) {
    let mut inserter = OpInserter::new_before_operation(operation);
    insert(&Scope::from_context_and_inserter(
        scope.ctx_mut(),
        &mut inserter,
    ));
}

/// Puts the code that `insert` adds, and the value that it returns, in place of an operation with one result.
pub(crate) fn replace(
    scope: &Scope,
    operation: Ptr<Operation>,
    insert: impl FnOnce(&Scope) -> Value,
) {
    let result = operation.deref(scope.ctx()).get_result(0);
    before(scope, operation, |scope| {
        result.replace_all_uses_with(scope.ctx(), &insert(scope))
    });
    Operation::erase(operation, scope.ctx_mut());
}

/// Adds a copy of an operation, and of all inside it.
pub(crate) fn copy(
    scope: &Scope,
    operation: Ptr<Operation>,
    mapping: &mut IrMapping,
) -> Ptr<Operation> {
    let mut rewriter = IRRewriter::<DummyListener>::default();
    let copy = clone_operation(operation, scope.ctx_mut(), &mut rewriter, mapping);
    scope.inserter().append_operation(scope.ctx(), copy);
    copy
}

/// Has `insert` add its code at the start of the kernel.
pub(crate) fn at_start<T>(scope: &Scope, insert: impl FnOnce(&Scope) -> T) -> T {
    let entry = scope.state().entry_func.get_entry_block(scope.ctx());
    let mut inserter = OpInserter::new_at_block_start(entry);
    insert(&Scope::from_context_and_inserter(
        scope.ctx_mut(),
        &mut inserter,
    ))
}

/// The type that a pointer points to, or a value's own type.
pub(crate) fn pointee(ctx: &Context, pointer: Value) -> TypeHandle {
    let own = pointer.get_type(ctx);
    (own.deref(ctx).downcast_ref::<PointerType>()).map_or(own, |pointer| pointer.inner)
}

/// Whether `pointer` is a lane's own variable, and no array.
pub(crate) fn is_variable(ctx: &Context, pointer: Value) -> bool {
    let declared = pointer
        .defining_op()
        .and_then(|own| own.as_op::<DeclareVariableOp>(ctx));
    declared.is_some_and(|own| {
        own.addr_space(ctx).0 == AddressSpace::Local
            && !pointee(ctx, pointer).deref(ctx).is::<ArrayType>()
    })
}

/// The job's buffers by their positions, which are those before the control words.
pub(crate) fn job_buffers(scope: &Scope) -> Vec<JobBuffer> {
    let (ctx, kernel) = (scope.ctx(), scope.state().entry_func);
    let declared = (0..fault::control_position(scope)).map(|position| {
        let element = element_at(scope, position);
        JobBuffer {
            number: element.and_then(|element| number_of(ctx, element)),
            bytes: element.map_or(1, |element| element.size(ctx)),
            is_written: false,
            is_traced: false,
        }
    });
    let (mut buffers, mut written) = (Vec::from_iter(declared), Vec::new());
    visit_all_ops_with_interface::<dyn MemoryEffectsOp, _>(
        ctx,
        &mut written,
        kernel.get_operation(),
        |ctx, written, op| {
            for effect in op.memory_effects(ctx) {
                if let MemoryEffect::Write(pointer) = effect {
                    written.push((pointer, op.get_operation().as_op::<StoreOp>(ctx).is_some()));
                }
            }
        },
    );
    for (pointer, is_store) in written {
        if let Some(own) =
            global_position(ctx, pointer).and_then(|position| buffers.get_mut(position))
        {
            (own.is_written, own.is_traced) = (true, own.is_traced || is_store);
        }
    }
    buffers
}

fn number_of(ctx: &Context, element: TypeHandle) -> Option<ElemType> {
    let atomic = element
        .deref(ctx)
        .downcast_ref::<AtomicType>()
        .map(|atomic| atomic.inner);
    let scalar = atomic.unwrap_or(element).scalar_ty(ctx);
    type_cast::<dyn ScalarType>(&*scalar.deref(ctx)).map(|scalar| scalar.elem_type(ctx))
}

/// The bytes of an element of the kernel's buffer at this position.
pub(crate) fn element_bytes(scope: &Scope, position: usize) -> Option<usize> {
    element_at(scope, position).map(|element| element.size(scope.ctx()))
}

fn element_at(scope: &Scope, position: usize) -> Option<TypeHandle> {
    let (ctx, kernel) = (scope.ctx(), scope.state().entry_func);
    let pointer = (kernel.get_entry_block(ctx).deref(ctx).arguments())
        .find(|&own| global_position(ctx, own) == Some(position))?;
    let array = pointee(ctx, pointer);
    Some(array.deref(ctx).downcast_ref::<RuntimeArrayType>()?.inner)
}
