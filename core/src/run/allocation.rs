//! What has been enqueued on an allocation: by which streams, and in which unchecked runs.

use super::lock;
use super::tracker::PendingCheck;
use crate::{Error, Queue, Result};
use cubecl::server::Handle;
use cubecl_runtime::memory_management::{ManagedMemoryId, WeakMemoryBinding};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

/// A buffer that has collected more open pending checks than this has its oldest checked.
const MAX_PENDING_CHECKS: usize = 64;
/// A reader beyond so many waits for the others as a writer would, which keeps the list short.
const MAX_READERS: usize = 32;

/// The state that all buffers and slices on one piece of memory share.
#[derive(Debug, Default)]
pub(crate) struct Allocation(Mutex<History>);

/// Its lock is held from the ordering of some work until that work is in its stream.
#[derive(Debug, Default)]
pub(crate) struct History {
    /// The runs behind the contents that are not yet known to have succeeded.
    pending_checks: Vec<PendingCheck>,
    /// The stream that wrote last, and then those that have read since. All are behind the first.
    streams: Vec<Queue>,
    /// Why no work may be enqueued on the memory.
    pub(crate) refusal: Option<Error>,
}

/// The allocations whose handles have left or entered gridstep, and may come back in another buffer.
struct Known {
    allocations: BTreeMap<ManagedMemoryId, (WeakMemoryBinding, Arc<Allocation>)>,
    /// The size at which those that have been freed are removed.
    sweep_at: usize,
}

static KNOWN: Mutex<Known> = Mutex::new(Known {
    allocations: BTreeMap::new(),
    sweep_at: 0,
});

impl Allocation {
    /// The one state of `handle`'s memory. If it has none yet, that is `own`.
    pub(crate) fn of(handle: &Handle, own: impl FnOnce() -> Arc<Self>) -> Arc<Self> {
        let memory = handle.memory.clone().binding();
        let mut known = lock(&KNOWN);
        if known.allocations.len() >= known.sweep_at {
            (known.allocations).retain(|_, (memory, _)| memory.upgrade().is_some());
            known.sweep_at = 2 * known.allocations.len() + 16;
        }
        let entry = known.allocations.entry(memory.id());
        let (_, allocation) = entry.or_insert_with(|| (memory.downgrade(), own()));
        // With no buffer left, the handle's owner has taken the contents on trust.
        if let Some(unused) = Arc::get_mut(allocation) {
            unused.lock().pending_checks.clear();
        }
        allocation.clone()
    }

    /// Has the device poison the words of one buffer or two if a run behind either fails, before the next work of `queue`.
    pub(crate) fn guard(all: &mut [&Arc<Self>], queue: &Queue, words: &[Handle]) -> Result<()> {
        // Every thread locks them in this order.
        all.sort_by_key(|own| Arc::as_ptr(own));
        let distinct = all.chunk_by(|one, other| Arc::ptr_eq(one, other));
        let mut histories = Vec::from_iter(distinct.map(|same| same[0].lock()));
        let mut checks = Vec::new();
        for pending in histories.iter().flat_map(|own| &own.pending_checks) {
            if !checks.contains(pending) {
                checks.push(pending.clone());
            }
        }
        for pending in checks {
            (histories.iter_mut()).try_for_each(|own| own.order(pending.queue(), true))?;
            pending.guard(words);
        }
        (histories.iter_mut()).try_for_each(|own| own.order(queue, false))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, History> {
        lock(&self.0)
    }
}

impl History {
    /// Waits for the runs behind the contents, and fails if any of them did.
    pub(crate) fn check(&mut self) -> Result<()> {
        self.admit()?;
        // All are read, so that one report covers the failures that followed from the first.
        let outcomes: Vec<_> = self
            .pending_checks
            .iter()
            .map(PendingCheck::take_outcome)
            .collect();
        self.pending_checks.retain(|pending| !pending.succeeded());
        outcomes.into_iter().collect()
    }

    /// Forgets failures that the caller has been told of, since it is writing the buffer anew.
    pub(crate) fn forget_reported(&mut self) {
        (self.pending_checks).retain(|pending| !pending.succeeded() && !pending.reported());
    }

    /// Puts the next work of `queue` behind all work of other streams that it could conflict with.
    pub(crate) fn order(&mut self, queue: &Queue, writes: bool) -> Result<()> {
        self.admit()?;
        (self.conflicts(queue, writes)).try_for_each(|other| queue.follow(other))?;
        self.note(queue, writes);
        Ok(())
    }

    /// Refuses all later work, and lets go of the streams and the runs.
    pub(crate) fn end(&mut self, refusal: Error) {
        *self = Self {
            refusal: Some(refusal),
            ..Self::default()
        };
    }

    pub(super) fn admit(&self) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    /// The other streams that an access from `queue` must wait for.
    pub(super) fn conflicts(&self, queue: &Queue, writes: bool) -> impl Iterator<Item = &Queue> {
        let count = match self.is_exclusive(writes) {
            true => self.streams.len(),
            false => usize::from(!self.has(queue)),
        };
        (self.streams.iter().take(count)).filter(move |other| !other.shares_stream_with(queue))
    }

    /// Notes an access that has waited for its [`conflicts`](Self::conflicts).
    pub(super) fn note(&mut self, queue: &Queue, writes: bool) {
        if self.is_exclusive(writes) {
            self.streams.retain(|own| own.shares_stream_with(queue));
        }
        if !self.has(queue) {
            self.streams.push(queue.clone());
        }
    }

    pub(super) fn pending_checks(&self) -> &[PendingCheck] {
        &self.pending_checks
    }

    pub(super) fn add(&mut self, pending_checks: &[PendingCheck]) {
        for pending in pending_checks {
            if !pending.succeeded() && !self.pending_checks.contains(pending) {
                self.pending_checks.push(pending.clone());
            }
        }
        if self.pending_checks.len() > MAX_PENDING_CHECKS {
            self.pending_checks[0].settle();
        }
    }

    fn is_exclusive(&self, writes: bool) -> bool {
        writes || self.streams.len() > MAX_READERS
    }

    fn has(&self, queue: &Queue) -> bool {
        self.streams.iter().any(|own| own.shares_stream_with(queue))
    }
}
