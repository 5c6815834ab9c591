//! gridstep on NVIDIA GPUs, through CUDA.
//!
//! Kernels are compiled with LLVM, which needs only the driver, or with NVRTC, which needs that library at run time
//! and makes faster code. The features `llvm` and `nvrtc` put them in the build.

mod compile;
mod driver;
mod order;
mod pinned;
mod properties;
mod server;
mod staging;
mod toolchain;

use compile::Target;
use cubecl::prelude::Client;
use cudarc::driver::sys;
use driver::{Card, describe};
use gridstep_core::{Backend, DeviceBuffer, Error, Loan, Pod, Queue, Result};
use server::Link;
use std::ffi::c_void;
use std::sync::Arc;
use toolchain::{Compiler, Toolchain, Version};

/// CUDA's `CU_STREAM_PER_THREAD`.
const PER_THREAD_STREAM: usize = 2;

/// A CUDA device as a [`Backend`].
#[derive(Clone, Debug)]
pub struct CudaBackend {
    queue: Queue,
    /// Absent on a client from elsewhere.
    link: Option<Arc<Link>>,
}

impl CudaBackend {
    /// The name by which this backend is asked for.
    pub const NAME: &'static str = "cuda";

    /// How many devices there are. Fails, and says why, if none can be used.
    pub fn count() -> Result<usize> {
        Toolchain::find().map_err(unavailable)?;
        match cudarc::driver::CudaContext::device_count() {
            Ok(0) => Err(unavailable("the driver lists no device")),
            Ok(count) => Ok(count as usize),
            Err(error) => Err(unavailable(format!(
                "the driver failed to start: {}",
                describe(error)
            ))),
        }
    }

    /// Names the driver and the toolkit, on which compiled kernels depend, if they can be used.
    pub fn toolchain() -> Option<String> {
        let toolchain = Toolchain::find().ok()?;
        Some(format!("{toolchain}, {:?}", toolchain.folder))
    }

    /// Opens the first device.
    pub fn open() -> Result<Self> {
        Self::open_device(0)
    }

    /// Opens the device of this index, below [`count`](Self::count), in its primary context. With NVRTC, a card
    /// before Volta, or one that the toolkit does not know, is refused.
    ///
    /// It has a client of its own. To share handles with other users of CubeCL, use [`from_client`](Self::from_client).
    pub fn open_device(index: usize) -> Result<Self> {
        let count = Self::count()?;
        if index >= count {
            return Err(unavailable(format!(
                "there is no device {index} among {count}"
            )));
        }
        let card = card(index)?;
        let (toolchain, capability) = (Toolchain::find().map_err(unavailable)?, card.capability());
        if matches!(toolchain.compiler, Compiler::Nvrtc(_)) {
            toolchain::check_nvrtc(index, capability).map_err(unavailable)?;
        }
        let link = Link::open(
            index,
            card,
            Target {
                toolchain,
                capability,
            },
        )
        .map_err(|reason| unusable(index, reason))?;
        let (queue, link) = (link.queue(), Some(link));
        Ok(Self { queue, link })
    }

    /// Uses a client of CubeCL's CUDA runtime, on the stream that it has now, and with the compiler that it has.
    ///
    /// Waits and copies are slower there, and it takes no foreign memory or stream.
    pub fn from_client(client: Client) -> Result<Self> {
        if client.name() != Self::NAME {
            let runtime = client.name();
            return Err(unavailable(format!(
                "the client is of the {runtime} runtime"
            )));
        }
        let index = client.service_id().device.index_id.into();
        let capability = card(index)?.capability();
        if order::uses_nvrtc(&client) {
            let (nvrtc, driver) = (Version::of_nvrtc().zip(Version::of_driver()))
                .ok_or_else(|| unavailable("the client's NVRTC, libnvrtc, was not found"))?;
            // CubeCL gives the driver PTX.
            if nvrtc > driver {
                let reason = toolchain::too_new(nvrtc, driver, &driver.to_string());
                return Err(unavailable(reason));
            }
            toolchain::check_nvrtc(index, capability).map_err(unavailable)?;
        }
        let (queue, link) = (order::queue_on(client, capability), None);
        Ok(Self { queue, link })
    }

    /// The same device, with its work on a `CUstream` or `cudaStream_t` of the caller's. Null is the default stream.
    ///
    /// Work is in the stream when the call that gave it returns, so the caller's own may come before and after
    /// with no wait. `owner` is dropped when nothing refers to this backend any more. Its buffers do, and so do
    /// the plans that one-line calls [keep](gridstep_core::kept).
    ///
    /// It fails for a stream of another device or context, and for the per-thread default stream.
    ///
    /// # Safety
    /// The stream must not be destroyed while `owner` lives.
    pub unsafe fn on_stream(
        &self,
        stream: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let link = self.link("foreign stream")?;
        if stream.addr() == PER_THREAD_STREAM {
            return Err(Error::Unusable("gridstep works from several threads, so it cannot use the per-thread default stream: create a stream, or give null for the default one".into()));
        }
        // SAFETY: the caller vouches for it.
        let (id, guard) = (unsafe { link.adopt(stream, Box::new(owner)) }.map_err(failed)?)
            .ok_or_else(|| Error::Unusable("the stream is not of this device's primary context: open the device that it is of, and create it in that context".into()))?;
        Ok(Self {
            queue: self.queue.on_foreign_stream(id, guard),
            link: self.link.clone(),
        })
    }

    /// A buffer over `len` elements of the caller's device memory, with no copy. The address must be a multiple of 32.
    ///
    /// When the loan is dropped, this backend's stream is behind all work on the memory. The drop waits for that
    /// stream, unless it is the [caller's own](Self::on_stream).
    ///
    /// # Safety
    /// The memory must stay allocated, in the order of this backend's stream, until the loan has been dropped.
    /// The caller's own work on it must be on that stream, or be ordered with it by waits. Loans that overlap must
    /// only be read.
    pub unsafe fn borrow<T: Pod>(&self, address: u64, len: usize) -> Result<Loan<T>> {
        let link = self.link("foreign memory")?;
        let bytes = len as u128 * size_of::<T>() as u128;
        if bytes > 0 {
            let alignment = self.info().limits.alignment;
            (link.admit(address, bytes, alignment)).map_err(|reason| {
                Error::Unusable(format!("the {bytes} bytes at {address:#x} {reason}"))
            })?;
        }
        let (handle, end) = (link.borrow(&self.queue, address, bytes as u64)).map_err(failed)?;
        Ok(Loan::new(
            DeviceBuffer::from_handle(self, handle, len)?,
            end,
        ))
    }

    /// Whether a stream is being captured in a graph. Opening a device or using that stream would spoil the capture.
    ///
    /// # Safety
    /// CUDA's driver must be installed, and the stream must be null or alive.
    pub unsafe fn is_capturing(stream: *mut c_void) -> bool {
        let none = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let mut status = none;
        // SAFETY: the caller vouches for the stream, and it writes one status.
        let outcome = unsafe { sys::cuStreamIsCapturing(stream.cast(), &mut status) };
        status != none || outcome == sys::CUresult::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT
    }

    /// Whether all work of its stream has ended, so that a `finish` would not wait.
    pub fn is_idle(&self) -> Result<bool> {
        Ok(self.link("question about its stream")?.is_idle(&self.queue))
    }

    fn link(&self, what: &str) -> Result<&Arc<Link>> {
        let refusal = || format!("a backend from `from_client` takes no {what}: use `open`");
        self.link.as_ref().ok_or_else(|| Error::Unusable(refusal()))
    }
}

impl Backend for CudaBackend {
    fn queue(&self) -> &Queue {
        &self.queue
    }
}

fn card(index: usize) -> Result<Card> {
    Card::new(index).map_err(|error| unusable(index, describe(error)))
}

fn unusable(index: usize, reason: String) -> Error {
    unavailable(format!("device {index} cannot be used: {reason}"))
}

fn failed(cause: cubecl::server::ServerError) -> Error {
    Error::Device(cause.to_string())
}

fn unavailable(reason: impl Into<String>) -> Error {
    Error::Unavailable {
        backend: CudaBackend::NAME,
        reason: reason.into(),
    }
}
