//! Finds a kernel's indexed accesses in CubeCL's IR, and what each one indexes.

use cubecl::ir::attributes::IndexAttr;
use cubecl::ir::dialect::branch::WhileOp;
use cubecl::ir::dialect::general::BufferLenOp;
use cubecl::ir::dialect::math::{IAddOp, IMulOp};
use cubecl::ir::dialect::memory::IndexOp;
use cubecl::ir::dialect::vector::{
    CompositeConstructOp, CompositeExtractOp, VectorExtractDynamicOp, VectorInsertDynamicOp,
};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::pliron::attribute::Attribute;
use cubecl::ir::pliron::builtin::ops::ConstantOp;
use cubecl::ir::prelude::*;
use cubecl::ir::types::{ArrayType, PointerType, RuntimeArrayType};
use cubecl::ir::{AddressSpace, SliceMetadata};

/// How far [`constant`] follows sums and products.
pub(crate) const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy)]
pub(crate) enum Memory {
    /// A buffer, as elements of so many bytes. A kernel may view it as others than it declared.
    Buffer { position: usize, bytes: usize },
    /// An array or a vector of this length.
    Declared(usize),
}

pub(crate) struct Access {
    pub(crate) operation: Ptr<Operation>,
    /// Which of its operands is the index, from the start of the memory.
    pub(super) operand: usize,
    pub(crate) memory: Memory,
    /// The slice through which it goes, unless that is known to be all of the memory.
    pub(crate) slice: Option<Value>,
}

/// All that are not known to be in range.
pub(crate) fn accesses(ctx: &Context, kernel: Ptr<Operation>) -> Vec<Access> {
    let mut found = Vec::new();
    visit_all_ops_of_type::<IndexOp, _>(ctx, &mut found, kernel, |ctx, found, access| {
        let base = access.base(ctx);
        if let Some(memory) = memory_of(ctx, base).filter(|_| access.checked(ctx)) {
            found.push(Access {
                operation: access.get_operation(),
                operand: 1,
                memory,
                slice: partial_slice(ctx, base, memory),
            });
        }
    });
    visit_all_ops_of_type::<VectorExtractDynamicOp, _>(
        ctx,
        &mut found,
        kernel,
        |ctx, found, op| {
            found.push(Access::of_vector(ctx, op.get_operation(), 1));
        },
    );
    visit_all_ops_of_type::<VectorInsertDynamicOp, _>(ctx, &mut found, kernel, |ctx, found, op| {
        found.push(Access::of_vector(ctx, op.get_operation(), 2));
    });
    found.retain(|access| !access.is_in_range(ctx));
    found
}

impl Access {
    fn of_vector(ctx: &Context, operation: Ptr<Operation>, operand: usize) -> Self {
        let vector = operation.deref(ctx).get_operand(0);
        Self {
            operation,
            operand,
            memory: Memory::Declared(vector.vector_size(ctx)),
            slice: None,
        }
    }

    pub(crate) fn index(&self, ctx: &Context) -> Value {
        self.operation.deref(ctx).get_operand(self.operand)
    }

    fn is_in_range(&self, ctx: &Context) -> bool {
        let (Memory::Declared(len), None) = (self.memory, self.slice) else {
            return false;
        };
        constant(ctx, self.index(ctx), MAX_DEPTH).is_some_and(|index| index < len)
    }
}

/// The loop in whose condition an operation is.
pub(super) fn condition_of(ctx: &Context, mut operation: Ptr<Operation>) -> Option<Ptr<Operation>> {
    loop {
        let block = operation.deref(ctx).get_parent_block()?;
        let parent = block.deref(ctx).get_parent_op(ctx)?;
        if (parent.as_op::<WhileOp>(ctx)).is_some_and(|op| op.before_block(ctx) == block) {
            return Some(parent);
        }
        operation = parent;
    }
}

pub(super) fn memory_of(ctx: &Context, pointer: Value) -> Option<Memory> {
    let pointer: PointerType = *pointer.get_type(ctx).deref(ctx).downcast_ref()?;
    let list = pointer.inner.deref(ctx);
    Some(match pointer.address_space {
        AddressSpace::Global(position) => Memory::Buffer {
            position,
            bytes: list.downcast_ref::<RuntimeArrayType>()?.inner.size(ctx),
        },
        _ => Memory::Declared(list.downcast_ref::<ArrayType>()?.length),
    })
}

fn partial_slice(ctx: &Context, base: Value, memory: Memory) -> Option<Value> {
    let slice = defined_by::<CompositeExtractOp>(ctx, base)?.composite(ctx);
    let starts_at_zero = field(ctx, slice, SliceMetadata::OFFSET)
        .is_some_and(|offset| constant(ctx, offset, MAX_DEPTH) == Some(0));
    let has_all = field(ctx, slice, SliceMetadata::LENGTH).is_some_and(|len| match memory {
        Memory::Buffer { .. } => defined_by::<BufferLenOp>(ctx, len).is_some(),
        Memory::Declared(all) => constant(ctx, len, MAX_DEPTH) == Some(all),
    });
    (!(starts_at_zero && has_all)).then_some(slice)
}

/// The value of an index that is known at compile time. Unrolled loops make many, and leaving them
/// unchecked shortens the compilation.
pub(crate) fn constant(ctx: &Context, value: Value, depth: u32) -> Option<usize> {
    if let Some(literal) = defined_by::<ConstantOp>(ctx, value) {
        let attribute = literal.get_value(ctx);
        let index = (&*attribute as &dyn Attribute).downcast_ref::<IndexAttr>()?;
        return Some(index.0);
    }
    let inner = |value| constant(ctx, value, depth.checked_sub(1)?);
    if let Some(sum) = defined_by::<IAddOp>(ctx, value) {
        return inner(sum.lhs(ctx))?.checked_add(inner(sum.rhs(ctx))?);
    }
    if let Some(product) = defined_by::<IMulOp>(ctx, value) {
        return inner(product.lhs(ctx))?.checked_mul(inner(product.rhs(ctx))?);
    }
    inner(field_of(ctx, value)?)
}

/// What was put into a slice or another composite, if this value is taken out of it.
pub(crate) fn field_of(ctx: &Context, value: Value) -> Option<Value> {
    let extract = defined_by::<CompositeExtractOp>(ctx, value)?;
    field(ctx, extract.composite(ctx), extract.index(ctx).0)
}

fn field(ctx: &Context, composite: Value, field: usize) -> Option<Value> {
    let construct = defined_by::<CompositeConstructOp>(ctx, composite)?.get_operation();
    construct.deref(ctx).operands().nth(field)
}

fn defined_by<O: Op>(ctx: &Context, value: Value) -> Option<O> {
    value.defining_op()?.as_op::<O>(ctx)
}
