//! The allocations that some launches read and write.

use super::allocation::Allocation;
use super::tracker::PendingCheck;
use crate::gate;
use crate::{Queue, Result};
use std::sync::Arc;

/// Each allocation once, and whether it is written. They are sorted by address, which is the order
/// in which every thread locks them.
#[derive(Clone, Debug, Default)]
pub(super) struct Accesses(Vec<(Arc<Allocation>, bool)>);

impl Accesses {
    pub(super) fn add(&mut self, allocation: &Arc<Allocation>, writes: bool) {
        let address = Arc::as_ptr(allocation);
        match (self.0).binary_search_by_key(&address, |(known, _)| Arc::as_ptr(known)) {
            Ok(place) => self.0[place].1 |= writes,
            Err(place) => self.0.insert(place, (allocation.clone(), writes)),
        }
    }

    /// Adds those of another launch.
    pub(super) fn merge(&mut self, other: &Self) {
        (other.0.iter()).for_each(|(allocation, writes)| self.add(allocation, *writes));
    }

    /// Calls `launch` once `queue` is behind all conflicting work of other streams. Every output then
    /// depends on the pending checks that it returns, and on all that the launches may have read.
    pub(super) fn submit(
        &self,
        queue: &Queue,
        launch: impl FnOnce() -> Result<Vec<PendingCheck>>,
    ) -> Result<Vec<PendingCheck>> {
        gate::shared(|| {
            let mut histories =
                Vec::from_iter((self.0.iter()).map(|(own, writes)| (own.lock(), *writes)));
            let mut followed: Vec<&Queue> = Vec::new();
            for (history, writes) in &histories {
                history.admit()?;
                for other in history.conflicts(queue, *writes) {
                    if !followed.iter().any(|done| done.shares_stream_with(other)) {
                        queue.follow(other)?;
                        followed.push(other);
                    }
                }
            }
            let own = launch()?;

            let mut inherited = Vec::new();
            for (history, writes) in &mut histories {
                history.note(queue, *writes);
                if *writes {
                    history.forget_reported();
                }
                let others = history.pending_checks().iter();
                inherited.extend(others.filter(|pending| !own.contains(pending)).cloned());
            }
            for (history, _) in histories.iter_mut().filter(|(_, writes)| *writes) {
                history.add(&inherited);
                history.add(&own);
            }
            Ok(own)
        })
    }
}
