//! Has servers finish their calls before the process ends.
//!
//! A server's thread outlives `main`. If it is inside a driver while that library's exit handlers run, the process crashes.

use crate::OwnServer;
use crate::serving::lock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

/// Enough to compile a kernel. A device that has hung must not keep the process.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

static SERVERS: Mutex<Vec<OwnServer>> = Mutex::new(Vec::new());
/// A forked child has the handlers and none of the threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

/// The server's driver must be loaded already, since handlers run in the reverse of their order.
pub(crate) fn wait_for(server: &OwnServer) {
    lock(&SERVERS).push(server.clone());
    PROCESS.store(std::process::id(), Ordering::Relaxed);
    // SAFETY: the handler takes nothing and does not unwind.
    unsafe { libc::atexit(wait_for_all) };
}

extern "C" fn wait_for_all() {
    if PROCESS.swap(0, Ordering::Relaxed) != std::process::id() {
        return;
    }
    let (done, has_ended) = mpsc::channel::<()>();
    // This thread's own variables are gone, and CubeCL's calls need some.
    _ = std::thread::Builder::new().spawn(move || {
        lock(&SERVERS).iter().for_each(|own| drop(own.ask(|_| ())));
        drop(done);
    });
    _ = has_ended.recv_timeout(LONGEST_WAIT);
}
