//! Launches recorded once and replayed as a graph.

use super::Runner;
use super::ledger::{Entry, Ledger};
use super::lineage::Flow;
use crate::queue::gate;
use crate::{DeviceKind, Error, Result};
use cubecl::client::Graph;
use cubecl::server::Handle;
use std::sync::Arc;

/// Launches that [`Runner::record`] has captured, with the buffers that they use.
///
/// Replaying it costs the host about as much as one launch, which pays most under
/// [`Way::Relaunch`](super::Way::Relaunch).
#[derive(Debug)]
pub struct Recording {
    graph: Graph,
    ledger: Arc<Ledger>,
    tape: Tape,
}

#[derive(Debug, Default)]
pub(super) struct Tape {
    entry: Option<Entry>,
    /// Every buffer of every launch, as if they were one.
    flow: Flow,
    /// A graph holds bare addresses, so their memory must stay.
    memory: Vec<Handle>,
}

impl Tape {
    pub(super) fn add(&mut self, entry: Entry, flow: &Flow, memory: Vec<Handle>) {
        self.entry = Some(entry.after(self.entry));
        self.flow.merge(flow);
        self.memory.extend(memory);
    }
}

impl Runner {
    /// Runs what `work` enqueues once, waits for it, and records it for [`replay`](Self::replay).
    ///
    /// `work` is called twice, and must enqueue the same jobs both times and do nothing else with
    /// the device. Other threads' calls wait meanwhile. The CPU has no graphs, and a program that
    /// votes can be recorded only if it needs no more than 16 launches.
    pub fn record(&mut self, mut work: impl FnMut(&mut Self) -> Result<()>) -> Result<Recording> {
        self.refuse_if_recording()?;
        if self.queue.device_info().limits.kind == DeviceKind::Cpu {
            return Err(self.queue.unsupported("recording launches as a graph"));
        }
        gate::exclusive(|| {
            let client = self.queue.client().clone();
            client.graph_prepare().map_err(Error::device)?;
            let captured = work(self)
                .and_then(|()| self.ledger.review())
                .and_then(|_| client.start_capture().map_err(Error::device))
                .and_then(|()| {
                    self.tape = Some(Tape::default());
                    work(self)
                });
            // Also after a failure, since it ends the stream's capture.
            let graph = client.stop_capture().map_err(Error::device);
            let tape = self.tape.take().unwrap_or_default();
            captured?;
            Ok(Recording {
                graph: graph?,
                ledger: self.ledger.clone(),
                tape,
            })
        })
    }

    /// Enqueues a recording that this runner made.
    pub fn replay(&mut self, recording: &Recording) -> Result<()> {
        self.refuse_if_recording()?;
        if !Arc::ptr_eq(&self.ledger, &recording.ledger) {
            return Err(self
                .queue
                .unsupported("replaying another runner's recording"));
        }
        let Some(entry) = recording.tape.entry else {
            return Ok(());
        };
        let mut outcome = Ok(());
        // SAFETY: the recording keeps every buffer alive, and the queue has one stream.
        let replay = || outcome = unsafe { recording.graph.replay() };
        recording.tape.flow.stamp(&self.ledger.enter(entry, replay));
        outcome.map_err(Error::device)
    }

    pub(super) fn refuse_if_recording(&self) -> Result<()> {
        match self.tape {
            Some(_) => Err(self
                .queue
                .unsupported("waiting for the device in a recording")),
            None => Ok(()),
        }
    }
}
