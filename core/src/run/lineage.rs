//! Which runs a buffer's contents came from, so that no result is handed out unchecked.

use super::ledger::Ticket;
use super::lock;
use crate::{Queue, Result};
use cubecl::server::Handle;
use std::sync::{Arc, Mutex};

/// A buffer that has collected more open tickets than this has its oldest checked.
const MAX_OPEN_TICKETS: usize = 64;

/// The runs behind an allocation that are not yet known to have succeeded.
#[derive(Debug, Default)]
pub(crate) struct Lineage(Mutex<Vec<Ticket>>);

impl Lineage {
    /// Waits for all of them, and fails if any did.
    pub(crate) fn check(&self) -> Result<()> {
        let tickets = self.tickets();
        // All are redeemed, so that one report covers the failures that followed from the first.
        let outcomes: Vec<_> = tickets.iter().map(Ticket::redeem).collect();
        lock(&self.0).retain(|ticket| !ticket.succeeded());
        outcomes.into_iter().collect()
    }

    /// Whether all of them are on the stream of `queue`.
    pub(crate) fn is_all_on(&self, queue: &Queue) -> bool {
        lock(&self.0).iter().all(|ticket| ticket.is_on(queue))
    }

    /// Has the device poison `words` if any of them fails.
    pub(crate) fn guard(&self, words: &Handle) {
        self.tickets().iter().for_each(|ticket| ticket.guard(words));
    }

    /// Forgets failures that the caller has been told of, since it is writing the buffer anew.
    pub(crate) fn forgive(&self) {
        lock(&self.0).retain(|ticket| !ticket.succeeded() && !ticket.reported());
    }

    fn tickets(&self) -> Vec<Ticket> {
        lock(&self.0).clone()
    }

    fn add(&self, tickets: &[Ticket]) {
        let mut own = lock(&self.0);
        for ticket in tickets {
            if !ticket.succeeded() && !own.contains(ticket) {
                own.push(ticket.clone());
            }
        }
        let oldest = (own.len() > MAX_OPEN_TICKETS).then(|| own[0].clone());
        drop(own);
        if let Some(oldest) = oldest {
            oldest.settle();
        }
    }
}

/// The buffers of one launch.
#[derive(Clone, Debug, Default)]
pub(super) struct Flow {
    pub(super) inputs: Vec<Arc<Lineage>>,
    pub(super) outputs: Vec<Arc<Lineage>>,
}

impl Flow {
    /// Adds the buffers of another launch.
    pub(super) fn merge(&mut self, other: &Self) {
        let pairs = [
            (&mut self.inputs, &other.inputs),
            (&mut self.outputs, &other.outputs),
        ];
        for (own, others) in pairs {
            for lineage in others {
                if !own.iter().any(|known| Arc::ptr_eq(known, lineage)) {
                    own.push(lineage.clone());
                }
            }
        }
    }

    /// Makes every output depend on `ticket`, and on all that the launch may have read.
    pub(super) fn stamp(&self, ticket: &Ticket) {
        self.outputs.iter().for_each(|output| output.forgive());
        let read = self.inputs.iter().chain(&self.outputs);
        let mut tickets: Vec<_> = read.flat_map(|lineage| lineage.tickets()).collect();
        tickets.push(ticket.clone());
        self.outputs.iter().for_each(|output| output.add(&tickets));
    }
}
