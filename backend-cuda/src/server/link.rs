//! The way from a caller's own thread to its device's server.

use super::mailbox;
use super::state::{Shared, State};
use crate::compile::Target;
use crate::driver::{Card, Context, Stream, describe};
use crate::order;
use crate::pinned::{Mapping, Pinned};
use crate::staging::Staging;
use crate::toolchain::Compiler;
use cubecl::prelude::{Client, CubeCount};
use cubecl_common::device::{DeviceId, ServiceId};
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::KernelId;
use cubecl_runtime::server::{BufferBinding, Handle, MetadataBindingInfo, Server};
use gridstep_core::serving::{Arguments, Outcome, lock, start_of};
use gridstep_core::{Direct, HostMemory, OwnServer, Parameters, Queue, Signals};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

/// CubeCL has a thread for each id. This type is no runtime's.
const OWN_TYPE: u16 = 0x6702;

pub(crate) struct Link {
    server: OwnServer,
    shared: Shared,
    staging: Arc<Staging>,
    signals: Option<Signals>,
    /// The address of their words.
    host_word: u64,
    capability: u32,
    context: Context,
    index: usize,
}

/// Keeps a foreign stream in the server's table.
pub(crate) struct Adopted(Arc<Link>, StreamId);

impl Drop for Adopted {
    fn drop(&mut self) {
        let id = self.1;
        drop(self.0.in_turn(|own| own.streams.retire(id)));
    }
}

impl Link {
    /// Starts the device's server, unless it runs already. The error is the reason why it cannot.
    pub(crate) fn open(index: usize, card: Card, target: Target) -> Result<Arc<Self>, String> {
        static OPEN: Mutex<BTreeMap<usize, Arc<Link>>> = Mutex::new(BTreeMap::new());
        let mut open = lock(&OPEN);
        if let Some(link) = open.get(&index) {
            return Ok(link.clone());
        }
        let context = Context::new(card).map_err(describe)?;
        let id = DeviceId::new(OWN_TYPE, index as u16);
        let (capability, can_signal) = (
            target.capability,
            matches!(target.toolchain.compiler, Compiler::Nvrtc(_)),
        );
        let words = (Pinned::zeroed(context, size_of::<u32>() * Signals::WORDS))
            .map_err(|cause| cause.to_string())?
            .leak();
        let state = State::new(ServiceId::of::<Shared>(id), card, context, target)
            .map_err(|cause| cause.to_string())?;
        let (staging, shared) = (state.staging.clone(), Shared::new(state));
        Client::init(id, shared.clone());
        let link = Arc::new(Self {
            server: OwnServer::start::<Shared>(id).awaited_at_exit(),
            shared,
            staging,
            // SAFETY: the words are zeroed, start at a page, and are never freed.
            signals: can_signal.then(|| Signals::new(unsafe { &*words.cast() })),
            host_word: words as u64,
            capability,
            context,
            index,
        });
        Ok(open.entry(index).or_insert(link).clone())
    }

    /// A queue on this thread's stream.
    pub(crate) fn queue(self: &Arc<Self>) -> Queue {
        let queue = (self.server).queue(|client| order::queue_on(client, self.capability));
        // SAFETY: only signals use it, and under unified addressing kernels reach those words at this address.
        unsafe {
            queue
                .with_direct(self.clone())
                .with_host_word(self.host_word)
        }
    }

    /// Runs `task` after all that the client has been given.
    fn in_turn<T>(&self, task: impl FnOnce(&mut State) -> T) -> T {
        self.server.drain();
        self.shared.with(task)
    }

    /// Gives the stream an id, unless it is of another context.
    ///
    /// # Safety
    /// `raw` must be a stream for as long as `owner` lives.
    pub(crate) unsafe fn adopt(
        self: &Arc<Self>,
        raw: *mut c_void,
        owner: Box<dyn Send + Sync>,
    ) -> Outcome<Option<(StreamId, Adopted)>> {
        // SAFETY: the caller vouches for it.
        let stream = unsafe { Stream::foreign(self.context, raw.cast(), owner) };
        let _entered = self.context.enter();
        if !stream.has_its_context()? {
            return Ok(None);
        }
        let id = StreamId::allocate();
        self.shared.with(|own| own.streams.adopt(id, stream));
        Ok(Some((id, Adopted(self.clone(), id))))
    }

    pub(crate) fn is_idle(&self, queue: &Queue) -> bool {
        self.in_turn(|own| {
            own.stream(queue.stream())
                .is_ok_and(|stream| stream.is_idle())
        })
    }

    /// Says why, if kernels of this device cannot use so many bytes from the address on.
    pub(crate) fn admit(&self, address: u64, bytes: u128, alignment: u64) -> Result<(), String> {
        let _entered = self.context.enter();
        let mapping = Mapping::at(address);
        Err(match mapping.device() {
            None => "are not device memory: upload what is on the host".into(),
            Some(index) if index != self.index => format!("are on device {index}: open that one"),
            _ if !mapping.reaches(u128::from(address) + bytes) => {
                "run past the end of their allocation: give the length in elements".into()
            }
            _ if !address.is_multiple_of(alignment) => {
                format!("do not start at a multiple of {alignment}: copy them to memory that does")
            }
            _ => return Ok(()),
        })
    }

    /// A handle of foreign memory, and the call that ends its loan.
    pub(crate) fn borrow(
        self: &Arc<Self>,
        queue: &Queue,
        address: u64,
        bytes: u64,
    ) -> Outcome<(Handle, impl FnOnce() + Send + Sync + use<>)> {
        let handle = Handle::new(queue.service(), queue.stream(), bytes);
        let (memory, stream) = (handle.memory.clone(), queue.stream());
        self.shared.with(|own| {
            let lender = own.streams.key(stream);
            lender.map(|lender| own.memory.borrow(memory, address, lender))
        })?;
        let (link, memory, queue) = (self.clone(), handle.memory.clone(), queue.clone());
        let end = move || {
            let id = memory.descriptor().id;
            let lender = link.in_turn(|own| own.memory.end_loan(id, &own.streams));
            // Only on a foreign stream can the owner order its own work behind ours.
            if let Some(lender) = lender.filter(|own| !own.is_foreign()) {
                let _entered = link.context.enter();
                _ = lender.wait();
            }
            // It has kept a foreign lender in the server's table.
            drop(queue);
        };
        Ok((handle, end))
    }
}

/// Long copies run without the server's lock, so they hold up no other stream's launches.
impl Direct for Link {
    fn with_server(&self, task: &mut dyn FnMut(&mut dyn Server)) {
        task(&mut self.shared.clone());
    }

    fn loaded(&self, kernel: &KernelId) -> Option<(usize, Parameters)> {
        let own = self.shared.lock();
        own.kernels.direct(kernel, &own.utilities)
    }

    unsafe fn launch(
        &self,
        kernel: usize,
        cubes: u32,
        (buffers, info): (&[BufferBinding], &MetadataBindingInfo),
        stream: StreamId,
    ) {
        let (count, io) = (CubeCount::Static(cubes, 1, 1), &[]);
        self.shared.with(|own| {
            let kernel = own.kernels.numbered(kernel);
            own.launch(Ok(&kernel), count, Arguments { buffers, io, info }, stream);
        });
    }

    fn signals(&self) -> Option<&Signals> {
        self.signals.as_ref()
    }

    fn write(&self, to: BufferBinding, data: &[u8], stream: StreamId) {
        let to = start_of(to, data.len());
        if data.len() <= mailbox::MOST_BYTES {
            return self.shared.with(|own| {
                let outcome = own.try_write(&to, data, stream);
                own.memory.note_write(&to, &outcome);
            });
        }
        let place = self.shared.with(|own| own.place(&to, data.len(), stream));
        // SAFETY: the place has room, and `to` keeps it until the copy is in the stream behind which it is freed.
        let outcome = place.and_then(|place| unsafe { self.staging.write(&place, data) });
        self.shared.with(|own| own.memory.note_write(&to, &outcome));
    }

    fn least_read_bytes(&self) -> usize {
        mailbox::MOST_BYTES + 1
    }

    fn read(&self, from: BufferBinding, into: &mut [u8], stream: StreamId) -> Outcome {
        let place = self.shared.with(|own| {
            own.memory.check(&from)?;
            own.place(&from, into.len(), stream)
        })?;
        // SAFETY: the place holds so many bytes, and `from` keeps it.
        unsafe { self.staging.read(&place, into) }
    }

    fn pinned(&self, bytes: usize) -> Option<Outcome<HostMemory>> {
        Some(self.staging.pinned(bytes).map(|own| Box::new(own) as _))
    }
}

impl std::fmt::Debug for Link {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.server.fmt(formatter)
    }
}
