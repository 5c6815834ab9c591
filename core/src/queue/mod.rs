//! A device's stream of work.

mod memory;

pub(crate) use memory::Read;

use crate::barrier::{Alone, AnyBarrier, Order};
use crate::footprint::STACK_LOCAL_BYTES;
use crate::own_server::Call;
use crate::run::recorder;
use crate::{
    DeviceInfo, DeviceKind, Direct, Error, Lend, OwnServer, Result, Signals, gate, transfer,
};
use cubecl::client::ProfileWindow;
use cubecl::ir::PhysicalDevice;
use cubecl::prelude::*;
use cubecl::server::{Handle, ProfilingToken};
use cubecl_common::device::ServiceId;
use cubecl_environment::stream::StreamId;
use std::sync::Arc;

/// A CubeCL client, what is known of its device, and the barriers that are safe on it.
///
/// Clones share one stream, so their work runs in the order it was given, from whatever thread.
/// Backends opened on different threads have different streams. Work on a buffer follows all
/// earlier work on it, from whatever stream.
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
    /// Whether the backend has vouched for `info` and the barriers.
    is_trusted: bool,
    lend: Option<Lend>,
    direct: Option<Arc<dyn Direct>>,
    server: Option<OwnServer>,
    /// Present if others enqueue work on the stream too. It keeps the stream alive.
    foreign_stream: Option<Arc<dyn Send + Sync>>,
    host_word: u64,
}

/// The client, for calls that reach its server.
pub(crate) struct ActiveClient<'a> {
    parts: &'a Parts,
    _call: Option<Call<'a>>,
}

impl std::ops::Deref for ActiveClient<'_> {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.parts.client
    }
}

impl Drop for ActiveClient<'_> {
    fn drop(&mut self) {
        if let Some(server) = &self.parts.server {
            server.note_submission();
            // What the caller enqueues next must not overtake what is on its way to the server.
            if self.parts.foreign_stream.is_some() {
                server.drain();
            }
        }
    }
}

impl Queue {
    /// A queue on the stream that `client` uses now. `O` orders the device's memory, and
    /// `barriers` lists those that may be used on it, the fastest first.
    ///
    /// Nothing vouches for `info` or the barriers, so every kernel's indices are checked, even under
    /// [`Bounds::unchecked`](crate::Bounds::unchecked), and the limits that safety rests on are tightened
    /// to what is known to hold.
    pub fn new<O: Order>(client: Client, mut info: DeviceInfo, barriers: Vec<AnyBarrier>) -> Self {
        let (limits, properties) = (&mut info.limits, client.properties());
        limits.alignment = num_integer::lcm(limits.alignment.max(1), properties.memory.alignment);
        limits.local_bytes = limits.local_bytes.min(STACK_LOCAL_BYTES);
        Self::of::<O>(client, info, barriers, false)
    }

    /// As [`new`](Self::new), for a backend on which kernels may run without checks.
    ///
    /// # Safety
    /// `info` must be true of the device, and `O` and the barriers must keep their contracts on it.
    /// Unchecked kernels rely on both to stay inside their memory.
    pub unsafe fn new_trusted<O: Order>(
        client: Client,
        info: DeviceInfo,
        barriers: Vec<AnyBarrier>,
    ) -> Self {
        Self::of::<O>(client, info, barriers, true)
    }

    fn of<O: Order>(
        mut client: Client,
        info: DeviceInfo,
        barriers: Vec<AnyBarrier>,
        is_trusted: bool,
    ) -> Self {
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
            is_trusted,
            lend: None,
            direct: None,
            server: None,
            foreign_stream: None,
            host_word: 0,
        }))
    }

    fn changed(&self, change: impl FnOnce(&mut Parts)) -> Self {
        let mut parts = Parts::clone(&self.0);
        change(&mut parts);
        Self(Arc::new(parts))
    }

    /// The same, for a device whose memory the host can write. A long upload then makes one copy, and not two.
    #[must_use]
    pub fn lending(&self, lend: Lend) -> Self {
        self.changed(|parts| parts.lend = Some(lend))
    }

    /// The same, for a queue of an [`OwnServer`] that the calling thread can reach too.
    #[must_use]
    pub fn with_direct(&self, direct: Arc<dyn Direct>) -> Self {
        self.changed(|parts| parts.direct = Some(direct))
    }

    /// The same, with a value that the device's [`Order`] reads through [`host_word`](crate::barrier::host_word()).
    /// It suits what differs between processes, such as an address, and so must not be compiled into a kernel.
    ///
    /// # Safety
    /// The value must be one that the order and the barriers can rely on.
    #[must_use]
    pub unsafe fn with_host_word(&self, host_word: u64) -> Self {
        self.changed(|parts| parts.host_word = host_word)
    }

    pub(crate) fn served_by(&self, server: &OwnServer) -> Self {
        self.changed(|parts| parts.server = Some(server.clone()))
    }

    /// The same device on a stream of its own, whose work may overlap this one's wherever the two do
    /// not use the same buffers. Slices of one allocation count as one buffer.
    #[must_use]
    pub fn on_new_stream(&self) -> Self {
        self.on_stream(StreamId::allocate(), None)
    }

    /// For a backend whose [`OwnServer`] maps `stream` to one on which others enqueue work too. All work is in that
    /// stream when the call that gave it returns. `guard` is dropped with the last queue on it.
    #[must_use]
    pub fn on_foreign_stream(&self, stream: StreamId, guard: impl Send + Sync + 'static) -> Self {
        self.on_stream(stream, Some(Arc::new(guard)))
    }

    fn on_stream(&self, stream: StreamId, foreign: Option<Arc<dyn Send + Sync>>) -> Self {
        self.changed(|parts| {
            (parts.no_profile.stream_id, parts.foreign_stream) = (stream, foreign);
            // SAFETY: each allocation orders the streams that use it.
            unsafe { parts.client.set_stream(stream) };
        })
    }

    /// The card behind the device, as far as its driver says.
    pub fn card(&self) -> Option<&PhysicalDevice> {
        self.0.client.properties().identity.physical.as_ref()
    }

    /// The same stream, with plans made for at most so many multiprocessors or cores.
    #[must_use]
    pub fn narrowed(&self, multiprocessors: u32) -> Self {
        self.changed(|parts| {
            let limits = &mut parts.info.limits;
            limits.set_multiprocessors(multiprocessors.min(limits.multiprocessors));
        })
    }

    /// The CubeCL client, for kernels of one's own on the same stream. gridstep does not see those, so
    /// it neither orders them with other streams nor records them: this call fails a recording.
    pub fn client(&self) -> &Client {
        _ = recorder::refuse("the use of CubeCL's client");
        self.0
            .server
            .iter()
            .for_each(OwnServer::note_outside_client);
        &self.0.client
    }

    /// Calls `work` outside of any recording that this thread is making: it runs now, may wait for the
    /// device, and is not replayed. That suits planning which depends on nothing that is recorded.
    pub fn unrecorded<T>(&self, work: impl FnOnce() -> T) -> T {
        recorder::suspended(work)
    }

    pub(crate) fn own_client(&self) -> ActiveClient<'_> {
        ActiveClient {
            parts: &self.0,
            _call: self.0.server.as_ref().map(OwnServer::call),
        }
    }

    /// Only for its properties: the server may be suspended.
    pub(crate) fn idle_client(&self) -> &Client {
        &self.0.client
    }

    /// The server that handles of this queue name.
    pub fn service(&self) -> ServiceId {
        self.0.client.service_id()
    }

    pub(crate) fn host_word(&self) -> u64 {
        self.0.host_word
    }

    pub(crate) fn lend(&self) -> Option<Lend> {
        self.0.lend
    }

    pub(crate) fn signals(&self) -> Option<&Signals> {
        self.idle_direct()?.signals()
    }

    /// Only for the calls that need no order.
    pub(crate) fn idle_direct(&self) -> Option<&dyn Direct> {
        self.0.direct.as_deref()
    }

    /// It waits until the server has run what was given to its client.
    pub(crate) fn direct(&self) -> Option<&dyn Direct> {
        let direct = self.idle_direct()?;
        self.0.server.iter().for_each(OwnServer::drain);
        Some(direct)
    }

    /// Whether one is a clone of the other, so that they have the same stream and the same limits.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.0.is_trusted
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

    /// Lets a GPU start on what has been enqueued.
    ///
    /// CubeCL holds calls back until it has 32 or someone waits. Abandoning a profile is its one
    /// call that passes them on without a wait, and for an unknown profile it does nothing else.
    pub(crate) fn hand_over(&self) {
        match &self.0.server {
            _ if self.0.info.limits.kind != DeviceKind::Gpu => {}
            Some(server) => {
                if let (false, Some(direct)) = (server.flush(self.stream()), self.idle_direct()) {
                    // A failure stays with the memory.
                    _ = direct.call(|server| server.flush(self.stream()));
                }
            }
            None => gate::shared(|| self.0.client.profile_abandon(self.0.no_profile)),
        }
    }

    /// Puts all later work of this stream behind what `other` has been given so far.
    ///
    /// CubeCL has no call for that, but does it when a stream first touches another's allocation.
    /// The host does not wait for a GPU.
    pub(crate) fn follow(&self, other: &Self) -> Result<()> {
        let marker = other.reserve(16)?;
        transfer::write(self, &marker, &[0; 16]);
        Ok(())
    }

    /// CubeCL's name for the stream.
    pub fn stream(&self) -> StreamId {
        self.0.no_profile.stream_id
    }

    pub(crate) fn shares_stream_with(&self, other: &Self) -> bool {
        let key = |own: &Self| (own.stream(), own.service());
        self.is(other) || key(self) == key(other)
    }
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let info = &self.0.info;
        write!(formatter, "Queue({}: {})", info.backend, info.name)
    }
}
