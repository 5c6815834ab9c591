//! The host's side of a run: windows, launches, and the check of what they left behind.

mod binder;
mod launch;
mod ledger;
mod lineage;
mod options;
mod poison;
mod recording;
mod report;
mod runner;
mod verify;

pub use binder::Binder;
pub use options::{Options, Way};
pub use recording::Recording;
pub use report::{Progress, Report, Watch};
pub use runner::Runner;
pub use verify::verify;

pub(crate) use lineage::Lineage;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in a user's job must not take the backend with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
