//! Keeps other threads off the streams while one captures a graph, which would capture their work.
//!
//! The gate is taken before any other lock. A thread that has passed it passes again freely.

use std::cell::Cell;
use std::sync::{PoisonError, RwLock};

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
