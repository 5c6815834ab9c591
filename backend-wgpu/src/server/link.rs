//! The way from a caller's own thread to its device's server.

use super::staging::PART_BYTES;
use super::state::Shared;
use crate::adapter::Adapter;
use crate::compile::{Language, Target};
use crate::{Profile, describe, device};
use cubecl::prelude::Client;
use cubecl_common::device::{DeviceId, ServiceId};
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::KernelId;
use cubecl_runtime::server::{BufferBinding, MetadataBindingInfo, Server};
use gridstep_core::serving::{Arguments, Outcome, lock};
use gridstep_core::{Direct, HostMemory, OwnServer, Parameters, Queue, Signals};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// CubeCL has a thread for each id. This type is no runtime's.
const OWN_TYPE: u16 = 0x6703;
/// A submission costs the host some tens of microseconds, so shorter work shares that of the wait for it.
const LEAST_SUBMITTED: Duration = Duration::from_micros(100);

static OPEN: Mutex<Vec<Arc<Link>>> = Mutex::new(Vec::new());

pub(crate) struct Link {
    server: OwnServer,
    shared: Shared,
    service: ServiceId,
    target: Target,
    index: usize,
    profile: Option<Profile>,
}

impl Link {
    /// Starts the adapter's server, unless it runs already. The error is the reason why it cannot.
    pub(crate) fn open(index: usize, profile: Option<Profile>) -> Result<Arc<Self>, String> {
        let mut open = lock(&OPEN);
        if let Some(link) = (open.iter()).find(|own| (own.index, own.profile) == (index, profile)) {
            return Ok(link.clone());
        }
        let (adapter, id) = (
            &Adapter::all()[index],
            DeviceId::new(OWN_TYPE, open.len() as u16),
        );
        let (opened, service) = (
            device::open(adapter, profile.map(Profile::figures))?,
            ServiceId::of::<Shared>(id),
        );
        let target = opened.target;
        let shared = Shared::new(service, opened, adapter.is_emulated())
            .map_err(|cause| cause.to_string())?;
        Client::init(id, shared.clone());
        let server = OwnServer::start::<Shared>(id).awaited_at_exit();
        Ok(open
            .push_mut(Arc::new(Self {
                server,
                shared,
                service,
                target,
                index,
                profile,
            }))
            .clone())
    }

    /// The one whose queue has handed out this client.
    pub(crate) fn behind(client: &Client) -> Option<Arc<Self>> {
        (lock(&OPEN)
            .iter()
            .find(|own| own.service == client.service_id()))
        .cloned()
    }

    /// A queue on this thread's stream.
    pub(crate) fn queue(self: &Arc<Self>) -> Queue {
        let adapter = Some(&Adapter::all()[self.index]);
        let queue = self.server.queue(|client| {
            let mut info = describe::describe(&client, adapter, self.target.compiler());
            info.trust_planes(&client);
            info.limits.int64_is_emulated =
                matches!(self.target.language, Language::Wgsl { has_int64: false });
            info.pace.submission = LEAST_SUBMITTED;
            if let Some(profile) = self.profile {
                describe::hold_to(&mut info, profile);
            }
            describe::queue(client, info, adapter)
        });
        queue.with_direct(self.clone())
    }
}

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
        let mut own = self.shared.lock();
        let kernel = own.kernels.numbered(kernel);
        own.launch(
            Ok((kernel, [cubes, 1, 1])),
            Arguments {
                buffers,
                io: &[],
                info,
            },
            stream,
        );
    }

    fn signals(&self) -> Option<&Signals> {
        None
    }

    fn write(&self, to: BufferBinding, data: &[u8], _: StreamId) {
        self.shared.upload(to, data);
    }

    fn least_read_bytes(&self) -> usize {
        PART_BYTES / 8
    }

    fn read(&self, from: BufferBinding, into: &mut [u8], _: StreamId) -> Outcome {
        self.shared.download(&from, into)
    }

    fn pinned(&self, _: usize) -> Option<Outcome<HostMemory>> {
        None
    }
}
