//! Release and acquire for kernels that LLVM compiles.
//!
//! LLVM drops the ordering and the scope of an atomic addition for NVPTX, and CubeCL cannot lower its own inline
//! assembly there. So this is an operation of our own, which becomes LLVM's.

use ::cubecl::ir::interfaces::side_effects::{MemoryEffect, MemoryEffectsOp};
use ::cubecl::{self, prelude::*};
use cubecl_llvm::shared::to_llvm::prelude::*;
use gridstep_core::barrier::{Order, Storage};
use pliron::builtin::attributes::StringAttr;

/// As NVRTC's [`Ptx`](super::nvrtc::Ptx).
///
/// It relies on the atomic load with which every waiting kernel starts. Without one, CubeCL declares buffers
/// `noalias`, and LLVM then reuses a value that was loaded before a barrier.
pub(crate) struct Ptx;

#[cube]
impl Order for Ptx {
    fn prologue(#[comptime] _waits: bool) {
        crate::order::halves::vectors::adopt();
    }

    fn block_sync() {
        sync_cube();
    }
    fn fence() {
        sync_cube();
    }
    fn increment(words: &[Atomic<u32>], at: usize) {
        ordered(&words[at], 1u32, "red.release.gpu.global.add.u32 [$1], $2;");
    }
    fn fetch_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
        ordered(
            &words[at],
            value,
            "atom.acq_rel.gpu.global.add.u32 $0, [$1], $2;",
        )
    }
    fn store(words: &[Atomic<u32>], at: usize, value: u32) {
        ordered(&words[at], value, "st.release.gpu.global.u32 [$1], $2;");
    }
    fn load(words: &[Atomic<u32>], at: usize) -> u32 {
        ordered(&words[at], 0u32, "ld.acquire.gpu.global.u32 $0, [$1];")
    }
    fn pause(waited: u32) -> u32 {
        Storage::pause(waited)
    }
}

/// In the instruction, `$0` is the result, `$1` the word's address, and `$2` the value.
#[cube]
#[allow(unused_variables)]
fn ordered(word: &Atomic<u32>, value: u32, #[comptime] instruction: &'static str) -> u32 {
    intrinsic!(|scope| {
        let (word, value) = (word.value(scope), value.read_value(scope));
        let instruction = StringAttr::new(instruction.into());
        let access = OrderedOp::new(scope.ctx_mut(), word, value, instruction);
        scope.register_with_result(&access).into()
    })
}

#[cube_op(name = "gridstep.ordered")]
#[result_ty(same_as = value)]
struct OrderedOp {
    word: Value,
    value: Value,
    instruction: StringAttr,
}

#[op_interface_impl]
impl MemoryEffectsOp for OrderedOp {
    fn memory_effects(&self, ctx: &Context) -> Vec<MemoryEffect> {
        let word = self.word(ctx);
        vec![MemoryEffect::Read(word), MemoryEffect::Write(word)]
    }
}

#[op_interface_impl]
impl ToLLVMDialect for OrderedOp {
    fn rewrite(
        &self,
        ctx: &mut Context,
        rewriter: &mut DialectConversionRewriter,
        _operands: &OperandsInfo,
    ) -> Result<()> {
        let (word, inputs) = (i32_ty(ctx), vec![self.word(ctx), self.value(ctx)]);
        let instruction = self.instruction(ctx).as_str().to_owned();
        let call =
            llvm::InlineAsmOp::new(ctx, word, inputs, &instruction, "=r,l,r,~{memory}", true);
        rewriter.insert_op(ctx, &call);
        let result = call.get_operation().deref(ctx).get_result(0);
        rewriter.replace_operation_with_values(ctx, self.get_operation(), vec![result]);
        Ok(())
    }
}
