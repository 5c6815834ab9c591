//! The way from a backend to its device's server, for what CubeCL's client has no call for.

use super::CudaServer;
use crate::compile::Target;
use crate::driver::{Card, Context, Outcome, Stream, describe, lock};
use crate::pinned::Mapping;
use crate::staging::Staging;
use cubecl::prelude::Client;
use cubecl_common::device::DeviceId;
use cubecl_environment::stream::StreamId;
use cubecl_runtime::server::Handle;
use gridstep_core::{OwnServer, Queue};
use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

/// CubeCL has a thread for each id. This type is no runtime's.
const OWN_TYPE: u16 = 0x6702;

pub(crate) struct Link {
    pub(crate) server: OwnServer,
    pub(super) staging: Arc<Staging>,
    context: Context,
    index: usize,
}

/// Keeps a foreign stream in the server's table.
pub(crate) struct Adopted(Arc<Link>, StreamId);

impl Drop for Adopted {
    fn drop(&mut self) {
        let id = self.1;
        _ = self.0.ask(move |server| server.streams.retire(id));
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
        let server = CudaServer::new(id, card, context, target).map_err(|own| own.to_string())?;
        let staging = server.staging.clone();
        Client::init(id, server);
        let link = Arc::new(Self {
            server: OwnServer::start::<CudaServer>(id),
            staging,
            context,
            index,
        });
        // The server's thread keeps the context for good.
        (link.ask(move |_| std::mem::forget(context.enter()))).map_err(|own| own.to_string())?;
        Ok(open.entry(index).or_insert(link).clone())
    }

    pub(super) fn ask<T: Send + 'static>(
        &self,
        task: impl FnOnce(&mut CudaServer) -> T + Send + 'static,
    ) -> Outcome<T> {
        self.server.ask(|server| {
            let own = (server as &mut dyn Any).downcast_mut();
            task(own.expect("the link has started this server"))
        })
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
        self.ask(move |server| server.streams.adopt(id, stream))?;
        Ok(Some((id, Adopted(self.clone(), id))))
    }

    /// Whether kernels of this device can use so many bytes from the address on.
    pub(crate) fn can_use(&self, address: u64, bytes: u128) -> bool {
        let _entered = self.context.enter();
        let mapping = Mapping::at(address);
        (mapping.is_on(self.index) || mapping.is_pinned())
            && mapping.reaches(u128::from(address) + bytes)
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
        self.ask(move |server| {
            let lender = server.streams.key(stream);
            lender.map(|lender| server.memory.borrow(memory, address, lender))
        })??;
        let (link, memory, queue) = (self.clone(), handle.memory.clone(), queue.clone());
        let end = move || {
            let id = memory.descriptor().id;
            let lender = link.ask(move |server| server.memory.end_loan(id, &server.streams));
            // Only on a foreign stream can the owner order its own work behind ours.
            if let Some(lender) = lender.ok().flatten().filter(|own| !own.is_foreign()) {
                let _entered = link.context.enter();
                _ = lender.wait();
            }
            // It has kept a foreign lender in the server's table.
            drop(queue);
        };
        Ok((handle, end))
    }
}

impl std::fmt::Debug for Link {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.server.fmt(formatter)
    }
}
