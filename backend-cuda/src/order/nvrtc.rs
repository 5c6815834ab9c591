//! Release and acquire for kernels that NVRTC compiles.

use super::shortcuts::adopt_shortcuts;
use cubecl::ir::attributes::{ATTR_BUFFER_BINDING, FuncInterface};
use cubecl::prelude::*;
use gridstep_core::barrier::{Order, Prologue, Storage, StorageAfter};

/// One lane releases and acquires in PTX, between two block syncs.
///
/// PTX's memory model makes a release cover all that happened before it, which through
/// `bar.sync` includes the other lanes' writes, and likewise for an acquire. So they need no fence
/// of their own.
pub(crate) struct Ptx;

#[cube]
impl Order for Ptx {
    fn prologue(#[comptime] _waits: bool) {
        Nvrtc::run();
    }
    fn block_sync() {
        sync_cube();
    }
    fn fence() {
        sync_cube();
    }
    fn increment(words: &[Atomic<u32>], at: usize) {
        let word = global_address(words, at);
        gpu_asm!("red.release.gpu.global.add.u32 [{}], 1;", in(_) word);
    }
    fn fetch_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
        let word = words[at..at + 1].as_ptr();
        let before: u32;
        gpu_asm!("atom.acq_rel.gpu.add.u32 {}, [{}], {};", out(_) before, in(_) word, in(_) value);
        before
    }
    fn store(words: &[Atomic<u32>], at: usize, value: u32) {
        let word = words[at..at + 1].as_ptr();
        gpu_asm!("st.release.gpu.u32 [{}], {};", in(_) word, in(_) value);
    }
    fn load(words: &[Atomic<u32>], at: usize) -> u32 {
        let word = global_address(words, at);
        let seen: u32;
        gpu_asm!("ld.acquire.gpu.global.u32 {}, [{}];", out(_) seen, in(_) word);
        seen
    }
    fn pause(waited: u32) -> u32 {
        Storage::pause(waited)
    }
}

/// With a generic address, the assembler makes a reduction an atomic that returns a value.
#[cube]
fn global_address(words: &[Atomic<u32>], at: usize) -> u64 {
    let word = words[at..at + 1].as_ptr();
    let address: u64;
    gpu_asm!("cvta.to.global.u64 {}, {};", out(_) address, in(_) word, options(pure, nomem));
    value_of(address)
}

/// Assembly would take a variable's address for its value.
#[cube]
#[allow(unused_variables)]
fn value_of(variable: u64) -> u64 {
    intrinsic!(|scope| variable.read_value(scope).into())
}

/// [`Storage`], with the prologue that NVRTC needs.
pub(crate) type Fenced = StorageAfter<Nvrtc>;

pub(crate) struct Nvrtc;

#[cube]
impl Prologue for Nvrtc {
    fn run() {
        expose_buffers();
        adopt_shortcuts();
    }
}

/// Hands every buffer's address to an empty piece of assembly.
///
/// CubeCL declares buffers `__restrict__`. NVRTC concludes that nothing else changes them, and
/// reuses a value loaded before a barrier in place of a load after it, even across
/// `__threadfence`. It does not once the address has escaped.
#[cube]
fn expose_buffers() {
    intrinsic!(|scope| {
        let kernel = scope.state().entry_func;
        let arguments = kernel
            .get_entry_block(scope.ctx())
            .deref(scope.ctx())
            .get_num_arguments();
        for index in 0..arguments {
            if kernel.has_arg_attr(scope.ctx(), index, &ATTR_BUFFER_BINDING) {
                let address = NativeExpand::<u64>::from(scope.kernel_arg(index));
                BuildAsmExpand::new("/* $0 */".into())
                    .push_input(scope, address, InputKind::In, RegSpec::Inferred)
                    .nomem()
                    .register(scope);
            }
        }
    })
}
