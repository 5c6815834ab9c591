//! Lets a kernel call a Rust function, which is possible as both run in one process.

use ::cubecl::{self, prelude::*};
use cubecl_llvm::shared::to_llvm::prelude::*;
use pliron::builtin::op_interfaces::CallOpCallable;

pub(crate) type HostFunction = extern "C" fn(u32) -> u32;

/// Calls the [`HostFunction`] at `address`. That must not be a constant, or the kernel would hold only in this process.
#[cube]
#[allow(unused_variables)]
pub(crate) fn call_host(address: u64, argument: u32) -> u32 {
    intrinsic!(|scope| {
        let (address, argument) = (address.read_value(scope), argument.read_value(scope));
        let call = HostCallOp::new(scope.ctx_mut(), address, argument);
        scope.register_with_result(&call).into()
    })
}

#[cube_op(name = "gridstep.host_call")]
#[result_ty(same_as = argument)]
struct HostCallOp {
    address: Value,
    argument: Value,
}

#[op_interface_impl]
impl ToLLVMDialect for HostCallOp {
    fn rewrite(
        &self,
        ctx: &mut Context,
        rewriter: &mut DialectConversionRewriter,
        _operands: &OperandsInfo,
    ) -> Result<()> {
        let (address, argument) = (self.address(ctx), self.argument(ctx));
        let (word, pointer) = (i32_ty(ctx), LlvmPointerType::get(ctx, 0).into());
        let function = llvm::IntToPtrOp::new(ctx, address, pointer);
        rewriter.insert_op(ctx, &function);

        let signature = FuncType::get(ctx, word, vec![word], false);
        let callee = CallOpCallable::Indirect(function.get_result(ctx));
        let call = llvm::CallOp::new(ctx, callee, signature, vec![argument]);
        rewriter.insert_op(ctx, &call);
        rewriter.replace_operation_with_values(
            ctx,
            self.get_operation(),
            vec![call.get_result(ctx)],
        );
        Ok(())
    }
}
