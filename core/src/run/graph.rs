//! Launches that a device has captured, and replays as one.

use crate::gate;
use crate::{OwnServer, Queue};
use cubecl::server::ServerError;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::GraphId;

pub(super) enum Graph {
    Client(cubecl::client::Graph),
    /// The client's own replay would park the thread.
    Own(OwnServer, GraphId, StreamId),
}

impl Graph {
    /// Captures what `launch` enqueues. Nothing runs.
    pub(super) fn capture(queue: &Queue, launch: impl FnOnce()) -> Result<Self, ServerError> {
        let (client, stream) = (queue.own_client(), queue.stream());
        gate::exclusive(|| {
            client.graph_prepare()?;
            let started = client.start_capture().map(|()| launch());
            // Also after a failure, since it ends the stream's capture.
            let graph = match queue.server() {
                Some(server) => (server.ask(move |own| own.end_capture(stream)).flatten())
                    .map(|id| Self::Own(server.clone(), id, stream)),
                None => client.stop_capture().map(Self::Client),
            };
            started.and(graph)
        })
    }

    /// # Safety
    /// The memory of its launches must be alive, and no other stream may be working on it.
    pub(super) unsafe fn replay(&self) -> Result<(), ServerError> {
        match *self {
            // SAFETY: the caller vouches for it.
            Self::Client(ref graph) => unsafe { graph.replay() },
            Self::Own(ref server, id, stream) => server.ask(move |own| own.replay(id, stream))?,
        }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Self::Own(ref server, id, stream) = *self {
            _ = server.ask(move |own| own.graph_destroy(id, stream));
        }
    }
}
