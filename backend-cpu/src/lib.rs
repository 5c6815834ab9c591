//! gridstep on the CPU: the same kernels, compiled by LLVM, with a block on each core.

mod host_call;
mod order;
mod server;
mod threads;
mod unoptimised;

use cubecl::device::DeviceId;
use cubecl::prelude::*;
use cubecl::server::Handle;
use cubecl_runtime::server::ServerStorage;
use cubecl_server::storage::BytesStorage;
use gridstep_core::barrier::{AnyBarrier, Counter, Flags, Tree};
use gridstep_core::{Backend, DeviceInfo, DeviceKind, Error, OwnServer, Queue, Result, Waiting};
use order::Threads;
use server::{CpuServer, CubeServer};
use std::sync::OnceLock;

/// What a block may declare of its thread's stack, of which CubeCL reserves at least 16 MiB.
const LOCAL_BYTES: usize = 4 << 20;

/// CubeCL has a server thread for each id, and gives the CPU the id of the first GPU. A CPU that was
/// compiling or being waited for would then hold up that GPU. This type is no runtime's.
const OWN_TYPE: u16 = 0x6700;

/// The CPU as a [`Backend`].
///
/// Threads that wait for each other give up their core when the wait grows long, and a run goes
/// ahead without threads that a busy machine does not start in time.
#[derive(Clone, Debug)]
pub struct CpuBackend {
    queue: Queue,
}

impl CpuBackend {
    /// The name by which this backend is asked for.
    pub const NAME: &'static str = "cpu";

    /// Opens the CPU, with all cores that this process may use. It fails if the process's limits leave no room
    /// for a thread on each.
    ///
    /// It has a client of its own. To share handles with other users of CubeCL, use [`from_client`](Self::from_client).
    pub fn open() -> Result<Self> {
        static SERVER: OnceLock<OwnServer> = OnceLock::new();
        let queue = own_queue::<true>(&SERVER)?;
        Ok(Self { queue })
    }

    /// Opens the CPU for jobs so small that compiling their kernels takes longer than running them.
    ///
    /// Plans are made for one core, and kernels are not optimised. They compile several times faster, and run
    /// several times slower. Its buffers cannot be used with the backend of [`open`](Self::open).
    pub fn open_for_small_jobs() -> Result<Self> {
        static SERVER: OnceLock<OwnServer> = OnceLock::new();
        let queue = own_queue::<false>(&SERVER)?.narrowed(1);
        Ok(Self { queue })
    }

    /// Uses a client of CubeCL's CPU runtime, on the stream that it has now.
    pub fn from_client(client: Client) -> Result<Self> {
        if client.name() != Self::NAME {
            return Err(Error::Unavailable {
                backend: Self::NAME,
                reason: format!("the client is of the {} runtime", client.name()),
            });
        }
        let queue = queue_on(client).lending(lend::<CubeServer>);
        Ok(Self { queue })
    }
}

fn own_queue<const OPTIMISES: bool>(server: &OnceLock<OwnServer>) -> Result<Queue> {
    threads::start().map_err(|reason| Error::Unavailable {
        backend: CpuBackend::NAME,
        reason,
    })?;
    let id = DeviceId::new(OWN_TYPE, OPTIMISES.into());
    let server = server.get_or_init(|| OwnServer::start::<CpuServer<OPTIMISES>>(id));
    Ok(server.queue(queue_on).lending(lend::<CpuServer<OPTIMISES>>))
}

fn queue_on(client: Client) -> Queue {
    let mut info = DeviceInfo::of(&client, CpuBackend::NAME, DeviceKind::Cpu);
    info.compiler = "llvm";
    info.waiting = Waiting::Preferred;
    info.pace.tick = order::TICK;
    info.limits.max_lanes = 1;
    info.limits.local_bytes = LOCAL_BYTES;
    let barriers = vec![
        AnyBarrier::of::<Counter<Threads>>(),
        AnyBarrier::of::<Tree<Threads>>(),
        AnyBarrier::of::<Flags<Threads>>(),
    ];
    // SAFETY: a block is a thread whose stack has room for its memory. `Threads` uses the host's own release
    // and acquire, and calls the function at this address.
    unsafe {
        Queue::new_trusted::<Threads>(client, info, barriers)
            .with_host_word(order::back_off_address())
    }
}

fn lend<S>(client: &Client, handle: &Handle, write: &mut dyn FnMut(&mut [u8])) -> bool
where
    S: ServerStorage<Storage = BytesStorage>,
{
    let memory = client.get_resource::<S>(handle.clone());
    (memory.map(|mut memory| write(memory.resource_mut().write()))).is_ok()
}

impl Backend for CpuBackend {
    fn queue(&self) -> &Queue {
        &self.queue
    }
}
