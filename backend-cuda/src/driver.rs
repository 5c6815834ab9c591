//! The driver's contexts, streams and events, with their lifetimes.

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::driver::{DriverError, result};
use gridstep_core::serving::{Outcome, failure};
use std::ptr::null_mut;

/// Calls a function of the driver, and names it if it fails.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::checked(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}
pub(crate) use call;

pub(crate) fn checked(function: &str, status: CUresult) -> Outcome {
    (status.result()).map_err(|error| failure(format!("{function}: {}", describe(error))))
}

pub(crate) fn describe(error: DriverError) -> String {
    let text = error.error_string().map(|text| text.to_string_lossy());
    format!("{} ({:?})", text.unwrap_or_default(), error.0)
}

/// A device, of which the driver can be asked without a context.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Card(pub(crate) sys::CUdevice);

impl Card {
    pub(crate) fn new(index: usize) -> Result<Self, DriverError> {
        result::device::get(index as i32).map(Self)
    }

    /// Zero for an attribute that the driver does not know.
    pub(crate) fn attribute(self, what: CUdevice_attribute) -> u32 {
        // SAFETY: the driver gave the device.
        unsafe { result::device::get_attribute(self.0, what) }.map_or(0, |value| value as u32)
    }

    /// The compute capability, such as 90 for 9.0.
    pub(crate) fn capability(self) -> u32 {
        use CUdevice_attribute::*;
        10 * self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
            + self.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
    }
}

/// A card's primary context, which CUDA's runtime uses too. It is never released.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context(sys::CUcontext);

// SAFETY: any thread may use a context.
unsafe impl Send for Context {}
// SAFETY: the driver's calls on it are thread-safe.
unsafe impl Sync for Context {}

/// Gives the thread its earlier context back, which may be another library's current device.
pub(crate) struct Entered(*mut ());

impl Context {
    pub(crate) fn new(card: Card) -> Result<Self, DriverError> {
        // SAFETY: the driver gave the device.
        unsafe { result::primary_ctx::retain(card.0) }.map(Self)
    }

    pub(crate) fn enter(self) -> Entered {
        // SAFETY: the context is alive. That is all that this call checks.
        _ = unsafe { sys::cuCtxPushCurrent_v2(self.0) };
        Entered(null_mut())
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: it undoes this thread's push, and writes one pointer.
        _ = unsafe { sys::cuCtxPopCurrent_v2((&raw mut self.0).cast()) };
    }
}

/// All its methods, and those of [`Event`], need the context to be entered.
pub(crate) struct Stream {
    pub(crate) raw: sys::CUstream,
    context: Context,
    /// Keeps a foreign stream alive.
    owner: Option<Box<dyn Send + Sync>>,
}

// SAFETY: any thread may use a stream, and the per-thread stream is refused.
unsafe impl Send for Stream {}
// SAFETY: the driver's calls on it are thread-safe.
unsafe impl Sync for Stream {}

impl Stream {
    pub(crate) fn new(context: Context) -> Outcome<Self> {
        let (mut raw, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING);
        // SAFETY: it writes one handle.
        unsafe { call!(cuStreamCreate(&mut raw, flags as u32)) }?;
        let owner = None;
        Ok(Self {
            raw,
            context,
            owner,
        })
    }

    /// # Safety
    /// `raw` must be a stream for as long as `owner` lives.
    pub(crate) unsafe fn foreign(
        context: Context,
        raw: sys::CUstream,
        owner: Box<dyn Send + Sync>,
    ) -> Self {
        let owner = Some(owner);
        Self {
            raw,
            context,
            owner,
        }
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.owner.is_some()
    }

    /// Whether it is of the context that it was made with.
    pub(crate) fn has_its_context(&self) -> Outcome<bool> {
        let mut context = null_mut();
        // SAFETY: the stream is alive, and it writes one handle.
        unsafe { call!(cuStreamGetCtx(self.raw, &mut context)) }?;
        Ok(context == self.context.0)
    }

    pub(crate) fn is_idle(&self) -> bool {
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamQuery(self.raw) != CUresult::CUDA_ERROR_NOT_READY }
    }

    pub(crate) fn wait(&self) -> Outcome {
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.raw)) }
    }

    /// Puts its later work behind what `other` has been given so far.
    pub(crate) fn follow(&self, other: &Self) -> Outcome {
        let event = Event::new(self.context)?;
        event.record(other)?;
        // SAFETY: both are alive. The wait outlasts the event's destruction.
        unsafe { call!(cuStreamWaitEvent(self.raw, event.raw, 0)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if !self.is_foreign() {
            let _entered = self.context.enter();
            // SAFETY: it is not used again. The driver lets its work finish.
            _ = unsafe { sys::cuStreamDestroy_v2(self.raw) };
        }
    }
}

/// One that has never been recorded has happened.
pub(crate) struct Event {
    raw: sys::CUevent,
    context: Context,
}

// SAFETY: any thread may use an event.
unsafe impl Send for Event {}
// SAFETY: the driver's calls on it are thread-safe.
unsafe impl Sync for Event {}

impl Event {
    pub(crate) fn new(context: Context) -> Outcome<Self> {
        let (mut raw, flags) = (null_mut(), sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
        // SAFETY: it writes one handle.
        unsafe { call!(cuEventCreate(&mut raw, flags as u32)) }?;
        Ok(Self { raw, context })
    }

    pub(crate) fn record(&self, stream: &Stream) -> Outcome {
        // SAFETY: both are alive.
        unsafe { call!(cuEventRecord(self.raw, stream.raw)) }
    }

    pub(crate) fn has_happened(&self) -> bool {
        // SAFETY: the event is alive.
        unsafe { sys::cuEventQuery(self.raw) == CUresult::CUDA_SUCCESS }
    }

    pub(crate) fn wait(&self) -> Outcome {
        // SAFETY: the event is alive.
        unsafe { call!(cuEventSynchronize(self.raw)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: it is not used again.
        _ = unsafe { sys::cuEventDestroy_v2(self.raw) };
    }
}
