//! Cheaper waits, and no cost while idle, for a CubeCL server that a backend has to itself.
//!
//! CubeCL's client parks its thread for every answer, which costs more than a small job. Its server's thread
//! wakes every 150 µs for as long as the process lives.

use crate::Queue;
use crate::serving::{failure, lock};
use cubecl::prelude::Client;
use cubecl_common::device::DeviceId;
use cubecl_common::device_handle::DeviceHandle;
use cubecl_environment::future::channel::oneshot;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::server::{Server, ServerError, ServerStorage};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// A wait spins so long, then offers its core to other threads, and after the second time it parks.
const SPIN: Duration = Duration::from_micros(20);
const YIELD: Duration = Duration::from_micros(200);
/// The server is suspended once a whole period has passed without a call.
const IDLE_PERIOD: Duration = Duration::from_millis(100);

/// A CubeCL server that only gridstep's queues reach.
///
/// Their short waits for it do not park, and its thread is suspended while they are idle. The second ends
/// for good when [`Queue::client`] hands out a client, whose calls gridstep cannot see. From then on, each
/// [`Direct`](crate::Direct) call first waits for that thread too.
#[derive(Clone)]
pub struct OwnServer(Arc<Shared>);

struct Shared {
    client: Client,
    handle: DeviceHandle<dyn Server>,
    activity: Mutex<Activity>,
    resumed: Condvar,
    /// The calls that have gone through the client, and how many of them the server is known to have run.
    submitted: AtomicU64,
    drained: AtomicU64,
    has_outside_client: AtomicBool,
}

#[derive(Default)]
struct Activity {
    /// The calls that are under way.
    calls: usize,
    /// Whether a call has started or ended in this period.
    is_recent: bool,
    is_suspended: bool,
}

impl Activity {
    fn is_idle(&self) -> bool {
        self.calls == 0 && !self.is_recent
    }
}

/// Keeps the server running while it lives.
pub(crate) struct Call<'a>(&'a OwnServer);

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.0.note(|activity| activity.calls -= 1);
    }
}

/// The answer to a task that the server has been given.
pub(crate) struct Answer<'a, T> {
    call: Call<'a>,
    receiver: oneshot::Receiver<T>,
}

impl<T> Answer<'_, T> {
    pub(crate) fn wait(self) -> Result<T, ServerError> {
        let has_ended = || self.receiver.has_message() || self.receiver.is_closed();
        if !has_ended() {
            self.call.0.0.handle.flush_queue();
        }
        let start = Instant::now();
        while !has_ended() {
            match start.elapsed() {
                waited if waited < SPIN => std::hint::spin_loop(),
                waited if waited < YIELD => thread::yield_now(),
                _ => break,
            }
        }
        (self.receiver.recv()).map_err(|_| failure("CubeCL's server panicked"))
    }
}

impl OwnServer {
    /// Starts a server of type `S`, or takes over the one that `Client::init` was given. It lives as long as the process.
    ///
    /// CubeCL has one thread for each `id`, so this one must be used for nothing else, and only once.
    pub fn start<S: ServerStorage>(id: DeviceId) -> Self {
        let server = Self(Arc::new(Shared {
            client: Client::load::<S>(id),
            handle: DeviceHandle::<S>::new(id).seen_as(|state| {
                (state.downcast_mut::<S>()).expect("CubeCL keeps its services by type")
            }),
            activity: Mutex::default(),
            resumed: Condvar::new(),
            submitted: AtomicU64::new(0),
            drained: AtomicU64::new(0),
            has_outside_client: AtomicBool::new(false),
        }));
        let watched = server.clone();
        // Without this thread the server only stays awake.
        _ = thread::Builder::new()
            .name("gridstep-idle".into())
            .spawn(move || watched.suspend_when_idle());
        server
    }

    /// On Linux, has the process wait a few seconds at its end for what this server has been given. A GPU's driver crashes
    /// if it is shut down during a call.
    pub fn awaited_at_exit(self) -> Self {
        #[cfg(target_os = "linux")]
        crate::exit::wait_for(&self);
        self
    }

    /// The queue that `make` builds on a client of this server. It must not keep that client elsewhere.
    pub fn queue(&self, make: impl FnOnce(Client) -> Queue) -> Queue {
        let _call = self.call();
        let queue = make(self.0.client.clone()).served_by(self);
        self.note_submission();
        queue
    }

    pub(crate) fn call(&self) -> Call<'_> {
        self.note(|activity| activity.calls += 1);
        Call(self)
    }

    pub(crate) fn note_outside_client(&self) {
        self.0.has_outside_client.store(true, SeqCst);
        self.note(|_| ());
    }

    pub(crate) fn note_submission(&self) {
        self.0.submitted.fetch_add(1, SeqCst);
    }

    /// Waits until the server has run all that its client has been given.
    pub fn drain(&self) {
        let submitted = self.0.submitted.load(SeqCst);
        if self.may_be_behind(submitted) {
            _ = self.ask(|_| ());
            self.0.drained.fetch_max(submitted, SeqCst);
        }
    }

    /// Has it pass all that it has been given to the device, without a wait. Returns `false` if it has run all
    /// that, and so has not been asked.
    pub(crate) fn flush(&self, stream: StreamId) -> bool {
        let is_behind = self.may_be_behind(self.0.submitted.load(SeqCst));
        if is_behind {
            let _call = self.call();
            self.0.handle.submit(move |server| _ = server.flush(stream));
            self.0.handle.flush_queue();
        }
        is_behind
    }

    fn may_be_behind(&self, submitted: u64) -> bool {
        self.0.has_outside_client.load(SeqCst) || self.0.drained.load(SeqCst) < submitted
    }

    /// Runs `task` on the server's thread, after all that it has been given, and waits for the answer.
    pub(crate) fn ask<T: Send + 'static>(
        &self,
        task: impl FnOnce(&mut dyn Server) -> T + Send + 'static,
    ) -> Result<T, ServerError> {
        self.submit(task).wait()
    }

    /// As [`ask`](Self::ask) without the wait. The task may not start before that, so that several travel together.
    pub(crate) fn submit<T: Send + 'static>(
        &self,
        task: impl FnOnce(&mut dyn Server) -> T + Send + 'static,
    ) -> Answer<'_, T> {
        let (call, (sender, receiver)) = (self.call(), oneshot::channel());
        (self.0.handle).submit(move |server| _ = sender.send(task(server)));
        Answer { call, receiver }
    }

    fn note(&self, change: impl FnOnce(&mut Activity)) {
        let mut activity = lock(&self.0.activity);
        change(&mut activity);
        activity.is_recent = true;
        if std::mem::take(&mut activity.is_suspended) {
            self.0.resumed.notify_one();
        }
    }

    fn suspend_when_idle(&self) {
        loop {
            lock(&self.0.activity).is_recent = false;
            thread::sleep(IDLE_PERIOD);
            let activity = lock(&self.0.activity);
            match (self.0.has_outside_client.load(SeqCst), activity.is_idle()) {
                (true, _) => return,
                (_, false) => continue,
                _ => drop(activity),
            }
            // A call that has started since is seen here, and a later one ends the wait.
            _ = self.0.handle.exclusive(|| {
                let mut activity = lock(&self.0.activity);
                activity.is_suspended =
                    activity.is_idle() && !self.0.has_outside_client.load(SeqCst);
                drop((self.0.resumed).wait_while(activity, |activity| activity.is_suspended));
            });
        }
    }
}

impl std::fmt::Debug for OwnServer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "OwnServer({})", self.0.client.service_id())
    }
}
