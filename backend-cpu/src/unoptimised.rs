//! Has LLVM compile a kernel without optimising it.
//!
//! CubeCL's pipeline is fixed, but its passes skip a function that is marked `optnone`. Floats keep their bits,
//! since CubeCL gives LLVM no leave to change them on the CPU.

use ::cubecl::prelude::KernelDefinition;
use cubecl_llvm::shared::to_llvm::prelude::*;
use pliron_llvm::llvm_attrs::{LlvmAttrValue, LlvmAttributesAttr};

pub(crate) fn mark(kernel: &KernelDefinition) {
    let (function, ctx) = (kernel.body.state().entry_func, kernel.body.ctx_mut());
    let mark = UnoptimisedOp::new(ctx).get_operation();
    mark.insert_at_front(function.get_entry_block(ctx), ctx);
}

/// The function that takes LLVM's attributes is made by the last pass, so this stays in the body until then.
#[cube_op(name = "gridstep.unoptimised")]
#[result_ty(none)]
struct UnoptimisedOp {}

#[op_interface_impl]
impl pliron_llvm::ToLLVMDialect for UnoptimisedOp {
    fn rewrite(
        &self,
        ctx: &mut Context,
        rewriter: &mut DialectConversionRewriter,
        _operands: &OperandsInfo,
    ) -> Result<()> {
        let parent = self.get_operation().deref(ctx).get_parent_op(ctx);
        if let Some(function) = parent.and_then(|op| Operation::get_op::<llvm::FuncOp>(op, ctx)) {
            let mut attributes = LlvmAttributesAttr::new();
            for name in ["optnone", "noinline"] {
                attributes.set(name, LlvmAttrValue::Unit);
            }
            function.set_attr_llvm_func_attrs(ctx, attributes);
        }
        rewriter.erase_operation(ctx, self.get_operation());
        Ok(())
    }
}
