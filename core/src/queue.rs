//! A device's stream of work.

use crate::barrier::{Alone, AnyBarrier, Order};
use crate::{DeviceInfo, DeviceKind, Error, Result};
use cubecl::MemoryScope;
use cubecl::client::ProfileWindow;
use cubecl::prelude::*;
use cubecl::server::{Handle, ProfilingToken};
use cubecl_environment::stream::StreamId;
use std::cell::Cell;
use std::sync::{Arc, PoisonError, RwLock};

/// Before an allocation this large, memory that CubeCL holds for reuse may go back to the device.
const LARGE_ALLOCATION: u64 = 256 << 20;
/// Taking it anew is slow, so it stays while CubeCL would have at most one in so many bytes of a GPU.
const KEPT_SHARE: u64 = 4;

/// A CubeCL client, what is known of its device, and the barriers that are safe on it.
///
/// Clones share one stream, so their work runs in the order it was given, from whatever thread.
/// Backends opened on different threads have different streams.
#[derive(Clone)]
pub struct Queue(Arc<Parts>);

#[derive(Clone)]
struct Parts {
    client: Client,
    /// A profile that was never started, for [`Queue::hand_over`].
    no_profile: ProfileWindow,
    info: DeviceInfo,
    barriers: Vec<AnyBarrier>,
    alone: AnyBarrier,
}

impl Queue {
    /// A queue on the stream that `client` uses now. `O` orders the device's memory, and
    /// `barriers` lists those that may be used on it, the fastest first.
    pub fn new<O: Order>(mut client: Client, info: DeviceInfo, barriers: Vec<AnyBarrier>) -> Self {
        // Left alone, a client takes the stream of whichever thread calls it, and a download
        // on one thread would not wait for a launch from another.
        let stream = gate::shared(|| client.empty(4).stream);
        // SAFETY: the stream is the one that the client was already using.
        unsafe { client.set_stream(stream) };
        Self(Arc::new(Parts {
            client,
            no_profile: ProfileWindow {
                stream_id: stream,
                token: ProfilingToken { id: u64::MAX },
            },
            info,
            barriers,
            alone: AnyBarrier::of::<Alone<O>>(),
        }))
    }

    /// The same device on a stream of its own, whose work may overlap this one's.
    #[must_use]
    pub fn on_new_stream(&self) -> Self {
        let mut parts = Parts::clone(&self.0);
        parts.no_profile.stream_id = StreamId::allocate();
        // SAFETY: nothing has used the new stream, and CubeCL orders buffers that cross streams.
        unsafe { parts.client.set_stream(parts.no_profile.stream_id) };
        Self(Arc::new(parts))
    }

    /// The same stream, with plans made for at most so many multiprocessors or cores.
    #[must_use]
    pub fn narrowed(&self, multiprocessors: u32) -> Self {
        let mut parts = Parts::clone(&self.0);
        let limits = &mut parts.info.limits;
        limits.set_multiprocessors(multiprocessors.min(limits.multiprocessors));
        Self(Arc::new(parts))
    }

    /// The CubeCL client, for kernels of one's own on the same stream.
    pub fn client(&self) -> &Client {
        &self.0.client
    }

    pub(crate) fn device_info(&self) -> &DeviceInfo {
        &self.0.info
    }

    pub(crate) fn barrier_names(&self) -> Vec<&'static str> {
        self.0.barriers.iter().map(AnyBarrier::name).collect()
    }

    /// The barrier of that name, or the default one.
    pub(crate) fn barrier(&self, name: Option<&str>) -> Result<AnyBarrier> {
        let named = |barrier: &&AnyBarrier| name.is_none_or(|name| barrier.name() == name);
        let found = self.0.barriers.iter().find(named).copied();
        found.ok_or_else(|| self.unsupported(format!("the {} barrier", name.unwrap_or("grid"))))
    }

    /// What stands in for a barrier where nobody waits.
    pub(crate) fn alone(&self) -> AnyBarrier {
        self.0.alone
    }

    pub(crate) fn unsupported(&self, what: impl Into<String>) -> Error {
        Error::Unsupported {
            what: what.into(),
            device: self.0.info.name.clone(),
        }
    }

    pub(crate) fn check_alignment(&self, handle: &Handle) -> Result<()> {
        let (offset, alignment) = (
            handle.offset_start.unwrap_or(0),
            self.0.info.limits.alignment,
        );
        match offset.is_multiple_of(alignment) {
            true => Ok(()),
            false => Err(Error::MisalignedBuffer { offset, alignment }),
        }
    }

    pub(crate) fn reserve(&self, bytes: u128) -> Result<Handle> {
        let limit = self.0.info.limits.buffer_bytes;
        if bytes > u128::from(limit) {
            return Err(Error::OutOfMemory {
                what: "a buffer",
                needed: bytes,
                available: limit,
            });
        }
        let client = self.client();
        gate::shared(|| {
            if bytes >= u128::from(LARGE_ALLOCATION) && !self.has_room_to_spare(bytes as u64) {
                client.memory_cleanup().map_err(Error::device)?;
            }
            // wgpu binds no empty buffer, and copies whole words only.
            let handle = client.empty((bytes as usize).max(1).next_multiple_of(16));
            (client.check([&handle])).map_err(|cause| Error::of_allocation(&cause, bytes))?;
            Ok(handle)
        })
    }

    /// The host never has, since its memory is everyone's, and may be capped.
    fn has_room_to_spare(&self, bytes: u64) -> bool {
        let limits = &self.0.info.limits;
        let held = || self.client().memory_report(MemoryScope::Device).usage();
        limits.kind == DeviceKind::Gpu
            && held().bytes_reserved + bytes <= limits.memory_bytes / KEPT_SHARE
    }

    /// Lets a GPU start on what has been enqueued.
    ///
    /// CubeCL holds calls back until it has 32 or someone waits. Abandoning a profile is its one
    /// call that passes them on without a wait, and for an unknown profile it does nothing else.
    pub(crate) fn hand_over(&self) {
        if self.0.info.limits.kind == DeviceKind::Gpu {
            gate::shared(|| self.client().profile_abandon(self.0.no_profile));
        }
    }

    pub(crate) fn shares_stream_with(&self, other: &Self) -> bool {
        self.0.no_profile.stream_id == other.0.no_profile.stream_id
    }
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let info = &self.0.info;
        write!(formatter, "Queue({}: {})", info.backend, info.name)
    }
}

/// Keeps other threads off the streams while one records a graph, which would capture their work.
///
/// The gate is taken before any other lock. A thread that has passed it passes again freely.
pub(crate) mod gate {
    use super::*;

    static GATE: RwLock<()> = RwLock::new(());
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });

    pub(crate) fn shared<T>(work: impl FnOnce() -> T) -> T {
        pass(|| GATE.read().unwrap_or_else(PoisonError::into_inner), work)
    }

    pub(crate) fn exclusive<T>(work: impl FnOnce() -> T) -> T {
        pass(
            || GATE.write().unwrap_or_else(PoisonError::into_inner),
            work,
        )
    }

    fn pass<Guard, T>(lock: impl FnOnce() -> Guard, work: impl FnOnce() -> T) -> T {
        struct Leave;
        impl Drop for Leave {
            fn drop(&mut self) {
                INSIDE.set(false);
            }
        }
        let _held = (!INSIDE.replace(true)).then(|| (lock(), Leave));
        work()
    }
}
