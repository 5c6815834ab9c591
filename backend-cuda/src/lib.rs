//! gridstep on NVIDIA GPUs, through CUDA.
//!
//! CubeCL compiles kernels with LLVM, which needs only the driver, or with NVRTC, which needs the
//! toolkit at run time and has the fastest barrier. The `nvrtc` feature asks for the second.
//! CubeCL's choice is global to an application, so this crate follows whichever is in the build.

mod order;
mod shortcuts;
mod toolchain;

use cubecl::prelude::*;
use cubecl_cuda::compiler::CudaBackend as Compiler;
use cubecl_cuda::{CudaDevice, CudaRuntime};
use cubecl_runtime::runtime::Runtime;
use gridstep_core::barrier::{AnyBarrier, Counter, Flags, Order, Pair, Storage, Tree};
use gridstep_core::{Backend, DeviceInfo, DeviceKind, Error, Queue, Result, Waiting};
use order::{Fenced, Ptx};

/// Enough for the widest vector load.
const SLICE_ALIGNMENT: u64 = 32;

/// A CUDA device as a [`Backend`].
#[derive(Clone, Debug)]
pub struct CudaBackend {
    queue: Queue,
}

impl CudaBackend {
    /// The name by which this backend is asked for.
    pub const NAME: &'static str = "cuda";

    /// How many devices there are. Fails, and says why, if none can be used.
    pub fn count() -> Result<usize> {
        if !toolchain::has_driver() {
            return Err(unavailable("the NVIDIA driver's libcuda was not found"));
        }
        match cudarc::driver::CudaContext::device_count() {
            Ok(0) => Err(unavailable("the driver lists no device")),
            Ok(count) => toolchain::check_toolkit().map(|()| count as usize),
            Err(error) => Err(unavailable(format!("the driver failed to start: {error}"))),
        }
    }

    /// Names the driver and the toolkit, on which compiled kernels depend, if there is a driver.
    pub fn toolchain() -> Option<String> {
        toolchain::describe()
    }

    /// Opens the first device.
    pub fn open() -> Result<Self> {
        Self::open_device(0)
    }

    /// Opens the device of this index, below [`count`](Self::count). With NVRTC, a card before Volta,
    /// or one that the toolkit does not know, is refused.
    pub fn open_device(index: usize) -> Result<Self> {
        let count = Self::count()?;
        if index >= count {
            return Err(unavailable(format!(
                "there is no device {index} among {count}"
            )));
        }
        toolchain::check_card(index)?;
        // CubeCL panics if it cannot have a context, as on a device that is full or taken.
        let _context = cudarc::driver::CudaContext::new(index)
            .map_err(|error| unavailable(format!("device {index} cannot be used: {error}")))?;
        Self::from_client(CudaRuntime::client(&CudaDevice { index }))
    }

    /// Uses a client of CubeCL's CUDA runtime, on the stream that it has now.
    pub fn from_client(client: Client) -> Result<Self> {
        if client.name() != Self::NAME {
            let runtime = client.name();
            return Err(unavailable(format!(
                "the client is of the {runtime} runtime"
            )));
        }
        toolchain::check_card(client.service_id().device.index_id.into())?;
        let mut info = DeviceInfo::of(&client, Self::NAME, DeviceKind::Gpu);
        // A block that has started keeps its multiprocessor until it ends.
        info.waiting = Waiting::Preferred;
        info.trust_planes(&client);
        info.limits.alignment = SLICE_ALIGNMENT;
        // CubeCL lists only what HIP and Metal have too. CUDA has had these since compute capability 5.0.
        info.limits.atomic64 = true;
        let queue = match Compiler::default() {
            Compiler::Cpp => {
                info.compiler = "nvrtc";
                let mut barriers = vec![AnyBarrier::of::<Pair<Ptx>>().named("ptx")];
                barriers.extend(fenced_barriers::<Fenced>());
                // SAFETY: the limits are the driver's or CUDA's own, and both orders release and acquire
                // at the scope of the device.
                unsafe { Queue::new_trusted::<Fenced>(client, info, barriers) }
            }
            Compiler::Llvm => {
                info.compiler = "llvm";
                // SAFETY: the same holds of the limits, and this compiler's fences span the device.
                unsafe { Queue::new_trusted::<Storage>(client, info, fenced_barriers::<Storage>()) }
            }
        };
        Ok(Self { queue })
    }
}

impl Backend for CudaBackend {
    fn queue(&self) -> &Queue {
        &self.queue
    }
}

fn fenced_barriers<O: Order>() -> Vec<AnyBarrier> {
    vec![
        AnyBarrier::of::<Counter<O>>(),
        AnyBarrier::of::<Tree<O>>(),
        AnyBarrier::of::<Flags<O>>(),
    ]
}

fn unavailable(reason: impl Into<String>) -> Error {
    Error::Unavailable {
        backend: CudaBackend::NAME,
        reason: reason.into(),
    }
}
