//! Launches that a device has captured, and replays as one.

use crate::{Queue, gate};
use cubecl::server::ServerError;
use cubecl_runtime::id::GraphId;

pub(super) enum Graph {
    Client(cubecl::client::Graph),
    /// The client's own replay would park the thread.
    Direct(Queue, GraphId),
}

impl Graph {
    /// Captures what `launch` enqueues. Nothing runs.
    pub(super) fn capture(queue: &Queue, launch: impl FnOnce()) -> Result<Self, ServerError> {
        let client = queue.own_client();
        gate::exclusive(|| {
            client.graph_prepare()?;
            let started = client.start_capture().map(|()| launch());
            // Also after a failure, since it ends the stream's capture.
            let graph = match queue.direct() {
                Some(direct) => (direct.call(|server| server.end_capture(queue.stream())))
                    .map(|id| Self::Direct(queue.clone(), id)),
                None => client.stop_capture().map(Self::Client),
            };
            started.and(graph)
        })
    }

    /// # Safety
    /// The memory of its launches must be alive, and no other stream may be working on it.
    pub(super) unsafe fn replay(&self) -> Result<(), ServerError> {
        match self {
            // SAFETY: the caller vouches for it.
            Self::Client(graph) => unsafe { graph.replay() },
            Self::Direct(queue, id) => (queue.direct().into_iter())
                .try_for_each(|direct| direct.call(|server| server.replay(*id, queue.stream()))),
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Self::Direct(queue, id) = self
            && let Some(direct) = queue.direct()
        {
            direct.call(|server| server.graph_destroy(*id, queue.stream()));
        }
    }
}
