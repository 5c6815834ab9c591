//! From CubeCL's arguments to a launch, and from a graph to its replay.

use super::kernels::Loaded;
use super::state::State;
use super::streams::Key;
use cubecl::prelude::CubeCount;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::GraphId;
use cubecl_runtime::kernel::BufferIOAttr;
use cubecl_runtime::server::{BufferBinding, CopyDescriptor, Handle};
use gridstep_core::serving::{Arguments, Outcome, failure};

impl State {
    /// A failure stays with the memory that the launch was to write, or with the graph that is being captured.
    pub(super) fn launch(
        &mut self,
        kernel: Outcome<&Loaded>,
        count: CubeCount,
        arguments: Arguments<'_>,
        id: StreamId,
    ) {
        let compiled = kernel.as_ref().ok().and_then(|own| own.io.as_deref());
        let io = compiled.unwrap_or(arguments.io);
        let arguments = Arguments { io, ..arguments };
        let outcome = kernel.and_then(|kernel| self.try_launch(kernel, count, arguments, id));
        if let Some(capture) = self.captures.get_mut(&id) {
            capture.outcome = capture.outcome.clone().and(outcome);
            return;
        }
        let written = arguments.those(BufferIOAttr::is_writable);
        written.for_each(|own| self.memory.note_write(own, &outcome));
        outcome.unwrap_or_else(|cause| self.profiler.failure(&cause));
    }

    /// A kernel that would read what failed work has left unwritten does not run, and passes the failure on.
    fn try_launch(
        &mut self,
        kernel: &Loaded,
        count: CubeCount,
        arguments: Arguments<'_>,
        id: StreamId,
    ) -> Outcome {
        if self.memory.has_seen_failure {
            (arguments.those(BufferIOAttr::is_readable))
                .try_for_each(|own| self.memory.check(own))?;
        }
        let count = match count {
            CubeCount::Static(x, y, z) => [x, y, z],
            CubeCount::Dynamic(binding) => self.read_count(binding, id)?,
        };
        if count.contains(&0) {
            return Ok(());
        }

        // Scalars and lengths are passed by value where the card allows, and the rest in a buffer after the others.
        let (info, is_by_value) = (arguments.info, self.target.has_grid_constants());
        let in_buffer = &info.data[usize::from(is_by_value) * info.dynamic_metadata_offset..];
        let table = (!in_buffer.is_empty()).then(|| self.upload_table(in_buffer, id));
        let table = table.transpose()?;
        let user = self.streams.key(id)?;
        let mut addresses = Vec::with_capacity(arguments.buffers.len() + 1);
        for binding in arguments.buffers.iter().chain(&table) {
            addresses.push(self.memory.address(binding, user, &self.streams)?);
        }
        let mut parameters = Vec::with_capacity(addresses.len() + 1);
        parameters.extend(addresses.iter_mut().map(|own| (&raw mut *own).cast()));
        parameters.extend(is_by_value.then(|| info.data.as_ptr().cast_mut().cast()));

        // Another library's kernel may let its dependents start while it still writes.
        let may_start_early = matches!(user, Key::Own(_)) && !self.captures.contains_key(&id);
        let stream = match self.captures.get_mut(&id) {
            Some(capture) => {
                (arguments.buffers.iter().chain(&table)).for_each(|own| capture.note(own, false));
                (arguments.those(BufferIOAttr::is_writable))
                    .for_each(|own| capture.note(own, true));
                &capture.stream
            }
            None => self.streams.get(user),
        };
        // SAFETY: that is the order of CubeCL's parameters, and memory is freed behind all streams that have used it.
        unsafe { kernel.launch(count, &mut parameters, stream, may_start_early) }
    }

    pub(super) fn replay(&mut self, graph: GraphId, id: StreamId) -> Outcome {
        let graph = (self.graphs.get(&graph)).ok_or_else(|| failure("there is no such graph"))?;
        let outcome = self.streams.key(id).and_then(|user| {
            for (binding, writes) in graph.uses.values() {
                self.memory.address(binding, user, &self.streams)?;
                if !writes {
                    self.memory.check(binding)?;
                }
            }
            // SAFETY: the graph holds its memory, all of which has just been found, with this stream among its users.
            unsafe { graph.launch(self.streams.get(user)) }
        });
        let written = graph.uses.values().filter(|(_, writes)| *writes);
        written.for_each(|(binding, _)| self.memory.note_write(binding, &outcome));
        outcome
    }

    fn read_count(&mut self, binding: BufferBinding, id: StreamId) -> Outcome<[u32; 3]> {
        let copy = CopyDescriptor::new(binding, [3].into(), [1].into(), size_of::<u32>());
        Ok(bytemuck::pod_read_unaligned(
            &self.start_read(&copy, id)?.take()?,
        ))
    }

    fn upload_table(&mut self, words: &[u64], id: StreamId) -> Outcome<BufferBinding> {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        let handle = Handle::new(self.utilities.service, id, bytes.len() as u64);
        self.allocate(handle.memory.clone(), handle.size(), id)?;
        let binding = handle.binding();
        self.try_write(&binding, bytes, id).map(|()| binding)
    }
}
