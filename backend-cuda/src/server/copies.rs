//! Copies between the host and the server's memory.

use super::mailbox::{self, Delivery, Mailbox};
use super::state::State;
use crate::driver::call;
use crate::staging::Place;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::server::{BufferBinding, CopyDescriptor};
use gridstep_core::serving::{Outcome, dense_bytes, failure};

/// A read that the server has started.
pub(super) enum Read {
    Short(Delivery),
    Done(Vec<u8>),
}

impl Read {
    pub(super) fn take(self) -> Outcome<Vec<u8>> {
        match self {
            Self::Short(mut delivery) => delivery.take(),
            Self::Done(bytes) => Ok(bytes),
        }
    }
}

impl State {
    /// Where the first `bytes` of a binding are.
    pub(super) fn place(
        &mut self,
        binding: &BufferBinding,
        bytes: usize,
        id: StreamId,
    ) -> Outcome<Place> {
        if bytes as u64 > binding.size_in_used() {
            return Err(failure("a copy is longer than its buffer"));
        }
        let user = self.streams.key(id)?;
        Ok(Place {
            address: self.memory.address(binding, user, &self.streams)?,
            stream: self.streams.get(user).clone(),
        })
    }

    pub(super) fn start_read(&mut self, copy: &CopyDescriptor, id: StreamId) -> Outcome<Read> {
        self.memory.check(&copy.handle)?;
        let bytes = self.admit_copy(copy, id)?;
        let from = self.place(&copy.handle, bytes, id)?;
        // SAFETY: the place holds so many bytes, and is freed behind this stream.
        unsafe {
            if Mailbox::takes(&from, bytes) {
                return self.mailbox.ask(from, bytes).map(Read::Short);
            }
            let mut into = vec![0; bytes];
            self.staging
                .read(&from, &mut into)
                .map(|()| Read::Done(into))
        }
    }

    pub(super) fn try_write(&mut self, to: &BufferBinding, data: &[u8], id: StreamId) -> Outcome {
        let to = self.place(to, data.len(), id)?;
        // SAFETY: the place has room, and is freed behind this stream. The driver has taken a copy of so few bytes
        // when the call returns, unless they are pinned, which those of a new vector are not.
        unsafe {
            if data.len() > mailbox::MOST_BYTES {
                return self.staging.write(&to, data);
            }
            let (copy, stream) = (data.to_vec(), to.stream.raw);
            call!(cuMemcpyHtoDAsync_v2(
                to.address,
                copy.as_ptr().cast(),
                copy.len(),
                stream
            ))
        }
    }

    /// The bytes of a copy. This server lays out no tensor with gaps, and captures only launches.
    pub(super) fn admit_copy(&mut self, copy: &CopyDescriptor, id: StreamId) -> Outcome<usize> {
        if let Some(capture) = self.captures.get_mut(&id) {
            capture.outcome = Err(failure("a graph cannot hold a copy of the host's"));
            capture.outcome.clone()?;
        }
        dense_bytes(copy)
    }
}
