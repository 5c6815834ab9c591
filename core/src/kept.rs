//! The plans and the device memory that one-line calls keep for their next call.
//!
//! A second call with the same backend, sizes and options allocates nothing on the device.
//! The process keeps at most [`MOST_PLANS`] with [`MOST_BYTES`] in all, and no more than an eighth of a device's memory.
//! Only the last two that are [slow to make](note_slow_plan) may go beyond those bytes, up to that eighth.
//! The plans that were used longest ago go first, and all go when a device runs short of memory.
//! [`bytes`] says how much is kept, and [`release`] gives it back.

use crate::run::lock;
use crate::{Backend, Options, Queue, Result};
use cubecl::server::Handle;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::Mutex;

/// The most device memory that is kept. A call that needs more keeps nothing, unless its plan is [slow to make](note_slow_plan).
pub const MOST_BYTES: u64 = 1 << 30;
/// The most plans that are kept.
pub const MOST_PLANS: usize = 64;
/// At most one in so many bytes of a device is kept.
const DEVICE_SHARE: u64 = 8;
/// Enough for a transform and its inverse.
const MOST_SLOW_PLANS: usize = 2;
/// A [`memory`] call with more allocations keeps none, since each would search them all.
const MOST_REUSED: usize = 256;

/// The one that was used last comes last. A plan is taken out while a call uses it, so threads never share one.
static PLANS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
thread_local!(static ALLOCATED: Cell<u64> = const { Cell::new(0) });
thread_local!(static IS_SLOW: Cell<bool> = const { Cell::new(false) });
thread_local!(static REUSE: RefCell<Option<Reuse>> = const { RefCell::new(None) });

/// The allocations of a [`memory`] call that is under way.
struct Reuse {
    queue: Queue,
    /// Those of the last call that this one has not asked for yet.
    spare: Vec<Handle>,
    used: Vec<Handle>,
}

struct Entry {
    queue: Queue,
    /// A key and its plan.
    keyed: Box<dyn Any + Send>,
    cost: Cost,
}

#[derive(Clone, Copy)]
struct Cost {
    bytes: u64,
    /// Whether the plan is slow to make.
    is_slow: bool,
}

/// The device memory that is kept now, on all devices.
pub fn bytes() -> u64 {
    lock(&PLANS).iter().map(|entry| entry.cost.bytes).sum()
}

/// Drops all that is kept, and gives its memory back to the devices. Calls that are running keep theirs.
pub fn release() -> Result<()> {
    let queues = Vec::from_iter(take_all().into_iter().map(|entry| entry.queue));
    queues.iter().try_for_each(Queue::free_unused)
}

/// Says that the plan which this thread is making takes far longer to make than to run, as one with long tables does.
pub fn note_slow_plan() {
    IS_SLOW.set(true);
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
    let (mut keyed, mut cost) = match take_plan::<Key, Plan>(queue, &key) {
        Some(found) => found,
        None => {
            IS_SLOW.set(false);
            let (keyed, is_slow) = (Box::new((key, plan()?)), IS_SLOW.get());
            (keyed, Cost { bytes: 0, is_slow })
        }
    };
    let result = call(&mut keyed.1)?;
    cost.bytes += ALLOCATED.get().wrapping_sub(allocated);
    let queue = queue.clone();
    put(Entry { queue, keyed, cost });
    Ok(result)
}

/// For a call whose plan depends on its data. Each allocation that `call` makes on the backend's stream takes one of
/// the same size that the last call with this `key` made. `call` must use them on that stream alone, and record nothing.
///
/// They are kept if it succeeds. Until then none goes back to the device, unless that runs short.
pub fn memory<Key: PartialEq + Send + 'static, T>(
    backend: &impl Backend,
    key: Key,
    call: impl FnOnce() -> Result<T>,
) -> Result<T> {
    /// Also after a panic of `call`.
    struct Restore(Option<Reuse>);
    impl Drop for Restore {
        fn drop(&mut self) {
            REUSE.set(self.0.take());
        }
    }

    let queue = backend.queue().clone();
    let spare =
        take_plan::<Key, Vec<Handle>>(&queue, &key).map_or(Vec::new(), |(keyed, _)| keyed.1);
    let used = Vec::new();
    let _restore = Restore(REUSE.replace(Some(Reuse { queue, spare, used })));
    let result = call()?;
    if let Some(Reuse { queue, used, .. }) = REUSE.take().filter(|own| !own.used.is_empty()) {
        let cost = Cost {
            bytes: total(&used),
            is_slow: false,
        };
        let keyed = Box::new((key, used));
        put(Entry { queue, keyed, cost });
    }
    Ok(result)
}

/// A handle of this size that the [`memory`] call under way holds and nobody uses.
pub(crate) fn reused(queue: &Queue, bytes: u64) -> Option<Handle> {
    reusing(queue, |Reuse { spare, used, .. }| {
        let suits = |own: &Handle| own.size_in_used() == bytes && own.can_mut();
        if let Some(free) = used.iter().find(|own| suits(own)) {
            return Some(free.clone());
        }
        let nth = spare.iter().position(suits)?;
        Some(used.push_mut(spare.swap_remove(nth)).clone())
    })?
}

pub(crate) fn note_allocation(queue: &Queue, handle: &Handle) {
    ALLOCATED.set(ALLOCATED.get().wrapping_add(handle.size_in_used()));
    let is_within = reusing(queue, |Reuse { spare, used, .. }| {
        used.push(handle.clone());
        total(spare) + total(used) <= most_bytes(queue) && used.len() <= MOST_REUSED
    });
    if is_within == Some(false) {
        REUSE.take();
    }
}

/// Drops all that is kept, and says whether there was any.
pub(crate) fn clear() -> bool {
    let reuse = REUSE.try_with(RefCell::take).unwrap_or(None);
    !take_all().is_empty() || reuse.is_some()
}

fn reusing<T>(queue: &Queue, work: impl FnOnce(&mut Reuse) -> T) -> Option<T> {
    // A buffer may be allocated by the destructor of another thread-local value.
    let reuse = REUSE.try_with(|reuse| {
        let mut reuse = reuse.borrow_mut();
        (reuse
            .as_mut()
            .filter(|own| own.queue.shares_stream_with(queue)))
        .map(work)
    });
    reuse.unwrap_or(None)
}

fn total(handles: &[Handle]) -> u64 {
    handles.iter().map(Handle::size_in_used).sum()
}

fn most_bytes(queue: &Queue) -> u64 {
    MOST_BYTES.min(share(queue))
}

fn share(queue: &Queue) -> u64 {
    queue.info().limits.memory_bytes / DEVICE_SHARE
}

/// What is kept under this key.
fn take_plan<Key: PartialEq + 'static, Plan: 'static>(
    queue: &Queue,
    key: &Key,
) -> Option<(Box<(Key, Plan)>, Cost)> {
    let is_meant = |keyed: &dyn Any| {
        let own = keyed.downcast_ref::<(Key, Plan)>();
        own.is_some_and(|(own, _)| own == key)
    };
    let entry = take(queue, &is_meant)?;
    Some((entry.keyed.downcast().ok()?, entry.cost))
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
    let (most_bytes, share) = (most_bytes(&entry.queue), share(&entry.queue));
    let limit = match entry.cost.is_slow {
        true => share,
        false => most_bytes,
    };
    if entry.cost.bytes > limit {
        return;
    }
    let mut plans = lock(&PLANS);
    plans.push(entry);
    let (mut all, mut counted, mut slow) = (0, 0, 0);
    let fits = |entry: &&Entry| {
        slow += usize::from(entry.cost.is_slow);
        all += entry.cost.bytes;
        if !entry.cost.is_slow || slow > MOST_SLOW_PLANS {
            counted += entry.cost.bytes;
        }
        all <= share && counted <= most_bytes
    };
    let staying = plans.iter().rev().take(MOST_PLANS).take_while(fits).count();
    let leaving = plans.len() - staying;
    let left = Vec::from_iter(plans.drain(..leaving));
    // Dropping a plan may run its author's code.
    drop(plans);
    drop(left);
}
