//! The host's side of a run: windows, launches, and the check of what they left behind.

mod accesses;
mod admission;
mod allocation;
mod binder;
mod builder;
mod capture;
mod graph;
pub(crate) mod inspection;
mod launch;
mod looks;
pub(crate) mod mirror;
mod names;
mod options;
mod poison;
mod progress;
pub(crate) mod recorder;
mod recording;
mod report;
mod runner;
mod scratch;
mod tracker;

pub use binder::Binder;
pub use options::{Options, Way};
pub use progress::{Meter, Progress, Watch, until, watch, watch_if};
pub use recording::Recording;
pub use report::Report;
pub use runner::Runner;

pub(crate) use allocation::Allocation;
pub(crate) use recording::Command;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even after a panic, since one in a user's job must not take the backend with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
