//! What the backends that have a CubeCL server of their own share.

mod kernels;

pub use kernels::{Compiled, KernelTable};

use crate::Parameters;
use cubecl::CompilationError;
use cubecl_environment::backtrace::BackTrace;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::compiler::Compiler;
use cubecl_runtime::kernel::{BufferIOAttr, CubeKernel, KernelDefinition};
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::memory_management::{
    MemoryPoolKind, MemoryPoolReport, MemoryPoolsReport, MemoryUsage, StreamMemoryReport,
};
use cubecl_runtime::server::{
    BufferBinding, CopyDescriptor, IoError, LaunchError, MetadataBindingInfo, ServerError,
};
use cubecl_server::kernel::{CompiledKernel, DebugInformation};
use std::ops::Range;
use std::thread;

pub use crate::run::lock;

/// The result of a server's call.
pub type Outcome<T = ()> = Result<T, ServerError>;

/// An error for which CubeCL has no kind.
pub fn failure(reason: impl Into<String>) -> ServerError {
    ServerError::Generic {
        reason: reason.into(),
        backtrace: BackTrace::capture(),
    }
}

/// The error of a kernel that does not compile.
pub fn refusal(reason: String) -> LaunchError {
    let backtrace = BackTrace::capture();
    CompilationError::Generic { reason, backtrace }.into()
}

/// The arguments of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Arguments<'a> {
    /// The kernel's buffers, in order.
    pub buffers: &'a [BufferBinding],
    /// What the kernel does with each. It may do anything with those beyond.
    pub io: &'a [BufferIOAttr],
    /// Its scalars and lengths.
    pub info: &'a MetadataBindingInfo,
}

impl<'a> Arguments<'a> {
    /// The buffers that the kernel `uses` in some way.
    pub fn those(self, uses: fn(&BufferIOAttr) -> bool) -> impl Iterator<Item = &'a BufferBinding> {
        let numbered = self.buffers.iter().enumerate();
        numbered.filter_map(move |(nth, own)| self.io.get(nth).is_none_or(uses).then_some(own))
    }
}

/// The bytes of an allocation that failed work has left unwritten, each with its cause.
#[derive(Debug, Default)]
pub struct Unwritten(Vec<(Range<u64>, ServerError)>);

impl Unwritten {
    /// Fails if failed work was to write some of these bytes.
    pub fn check(&self, bytes: Range<u64>) -> Outcome {
        let overlaps = |(own, _): &&(Range<u64>, _)| own.start < bytes.end && bytes.start < own.end;
        (self.0.iter().find(overlaps)).map_or(Ok(()), |(_, cause)| Err(cause.clone()))
    }

    /// Notes whether the work that was to write these bytes has been enqueued.
    pub fn note(&mut self, written: Range<u64>, outcome: &Outcome) {
        for (own, cause) in std::mem::take(&mut self.0) {
            let sides = [
                own.start..own.end.min(written.start),
                own.start.max(written.end)..own.end,
            ];
            let left = sides.into_iter().filter(|side| !side.is_empty());
            self.0.extend(left.map(|side| (side, cause.clone())));
        }
        (self.0).extend(outcome.clone().err().map(|cause| (written, cause)));
    }
}

/// The first `bytes` of a buffer, or all if it is shorter.
pub fn start_of(mut binding: BufferBinding, bytes: usize) -> BufferBinding {
    let rest = binding.size_in_used().saturating_sub(bytes as u64);
    *binding.offset_end.get_or_insert(0) += rest;
    binding
}

/// The bytes of a copy. It fails for a tensor with gaps.
pub fn dense_bytes(copy: &CopyDescriptor) -> Outcome<usize> {
    let mut dense = 1;
    for (&len, &stride) in copy.shape.iter().zip(copy.strides.iter()).rev() {
        if len > 1 && stride != dense {
            let backtrace = BackTrace::capture();
            return Err(IoError::UnsupportedStrides { backtrace }.into());
        }
        dense *= len;
    }
    Ok(dense * copy.elem_size)
}

/// Calls `work` on so many threads, of which this is one. They should take their parts from a common list, since a
/// thread that cannot start is left out.
pub fn on_threads(threads: usize, work: impl Fn() -> Outcome + Sync) -> Outcome {
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().spawn_scoped(scope, &work).ok();
        let others = Vec::from_iter((1..threads).filter_map(start));
        let join = |other: thread::ScopedJoinHandle<Outcome>| {
            (other.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        work().and(others.into_iter().try_for_each(join))
    })
}

/// The report of a server whose streams share one pool.
pub fn memory_report(stream: StreamId, usage: MemoryUsage) -> StreamMemoryReport {
    let pool = |kind, usage| MemoryPoolReport {
        kind,
        usage,
        pages: 0,
        pages_peak: 0,
        pages_unmapped: 0,
        largest_alloc: 0,
    };
    let pools = MemoryPoolsReport {
        dynamic: Vec::new(),
        persistent: pool(MemoryPoolKind::Persistent, MemoryUsage::default()),
        dedicated: pool(MemoryPoolKind::Direct, usage),
    };
    StreamMemoryReport {
        stream,
        pools,
        auxiliary: Vec::new(),
    }
}

/// The fields of a kernel's [`Parameters`], if it has such, in a form that can be stored.
pub type StoredParameters = Option<(Vec<u32>, usize)>;

/// Runs one of CubeCL's compilers on a kernel that `prepare` has seen, and logs its output if CubeCL is configured to.
pub fn translate<C: Compiler>(
    kernel: &dyn CubeKernel,
    prepare: impl FnOnce(&KernelDefinition),
    (mut compiler, options): (C, &C::CompilationOptions),
    logger: &ServerLogger,
) -> Result<(CompiledKernel<C>, StoredParameters), LaunchError> {
    let definition = cubecl::define_kernel(kernel)?;
    prepare(&definition);
    let parameters = Parameters::of(&definition).map(|own| (own.elements.to_vec(), own.scalars));
    let mut compiled = CompiledKernel::compile(kernel, definition, &mut compiler, options)?;
    compiled.debug_info = Some(DebugInformation::new(compiler.extension(), kernel.id()));
    logger.log_compilation(&compiled);
    Ok((compiled, parameters))
}
