//! The plans and the device memory that one-line calls keep for their next call.
//!
//! A second call with the same backend, sizes and options plans nothing and allocates nothing on the device.
//! The process keeps at most [`MOST_PLANS`] with [`MOST_BYTES`] in all, and no more than an eighth of a device's memory.
//! The plans that were used longest ago go first, and all go when a device runs short of memory.
//! [`bytes`] says how much is kept, and [`release`] gives it back.

use crate::run::lock;
use crate::{Backend, Options, Queue, Result};
use std::any::Any;
use std::cell::Cell;
use std::sync::Mutex;

/// The most device memory that is kept. A call that needs more keeps nothing.
pub const MOST_BYTES: u64 = 1 << 30;
/// The most plans that are kept.
pub const MOST_PLANS: usize = 64;
/// At most one in so many bytes of a device is kept.
const DEVICE_SHARE: u64 = 8;

/// The one that was used last comes last. A plan is taken out while a call uses it, so threads never share one.
static PLANS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
thread_local!(static ALLOCATED: Cell<u64> = const { Cell::new(0) });

struct Entry {
    queue: Queue,
    /// A key and its plan.
    keyed: Box<dyn Any + Send>,
    bytes: u64,
}

/// The device memory that is kept now, on all devices.
pub fn bytes() -> u64 {
    lock(&PLANS).iter().map(|entry| entry.bytes).sum()
}

/// Drops all that is kept, and gives its memory back to the devices. Calls that are running keep theirs.
pub fn release() -> Result<()> {
    let queues = Vec::from_iter(take_all().into_iter().map(|entry| entry.queue));
    queues.iter().try_for_each(Queue::free_unused)
}

/// Gives `call` the plan that an earlier call with the same `key` and types left, or else a new one.
///
/// The key must hold all that the plan depends on but the backend, `options` included. The plan is kept if the call
/// succeeds, and is charged with all that the two closures allocate on this thread.
pub fn with<Key, Plan, T>(
    backend: &impl Backend,
    options: &Options,
    key: Key,
    plan: impl FnOnce() -> Result<Plan>,
    call: impl FnOnce(&mut Plan) -> Result<T>,
) -> Result<T>
where
    Key: PartialEq + Send + 'static,
    Plan: Send + 'static,
{
    // `verify` must see each runner being made.
    if options.is_verified() {
        return call(&mut plan()?);
    }
    let (queue, allocated) = (backend.queue(), ALLOCATED.get());
    let is_meant = |keyed: &dyn Any| {
        let own = keyed.downcast_ref::<(Key, Plan)>();
        own.is_some_and(|(own, _)| *own == key)
    };
    let found = take(queue, &is_meant)
        .and_then(|entry| Some((entry.keyed.downcast::<(Key, Plan)>().ok()?, entry.bytes)));
    let (mut keyed, bytes) = match found {
        Some(found) => found,
        None => (Box::new((key, plan()?)), 0),
    };
    let result = call(&mut keyed.1)?;
    put(Entry {
        queue: queue.clone(),
        keyed,
        bytes: bytes + ALLOCATED.get().wrapping_sub(allocated),
    });
    Ok(result)
}

pub(crate) fn note_allocation(bytes: u64) {
    ALLOCATED.set(ALLOCATED.get().wrapping_add(bytes));
}

/// Drops all that is kept, and says whether there was any.
pub(crate) fn clear() -> bool {
    !take_all().is_empty()
}

fn take_all() -> Vec<Entry> {
    std::mem::take(&mut lock(&PLANS))
}

fn take(queue: &Queue, is_meant: &dyn Fn(&dyn Any) -> bool) -> Option<Entry> {
    let mut plans = lock(&PLANS);
    let is_own = |entry: &Entry| entry.queue.is(queue) && is_meant(&*entry.keyed);
    let nth = plans.iter().rposition(is_own)?;
    Some(plans.remove(nth))
}

fn put(entry: Entry) {
    let most_bytes = MOST_BYTES.min(entry.queue.info().limits.memory_bytes / DEVICE_SHARE);
    if entry.bytes > most_bytes {
        return;
    }
    let mut plans = lock(&PLANS);
    plans.push(entry);
    let totals = plans.iter().rev().scan(0, |total, entry| {
        *total += entry.bytes;
        Some(*total)
    });
    let staying = (totals.take(MOST_PLANS))
        .take_while(|&total| total <= most_bytes)
        .count();
    let leaving = plans.len() - staying;
    let left = Vec::from_iter(plans.drain(..leaving));
    // Dropping a plan may run its author's code.
    drop(plans);
    drop(left);
}
