//! gridstep on the CPU: the same kernels, compiled by LLVM, with a block on each core.

mod host_call;
mod order;
mod threads;

use cubecl::device::DeviceId;
use cubecl::prelude::*;
use cubecl::server::Handle;
use cubecl_cpu::CpuRuntime;
use cubecl_runtime::runtime::Runtime;
use gridstep_core::barrier::{AnyBarrier, Counter, Flags, Tree};
use gridstep_core::{Backend, DeviceInfo, DeviceKind, Error, Queue, Result, Waiting};
use order::Threads;

/// What a block may declare of its thread's stack, of which CubeCL reserves at least 16 MiB.
const LOCAL_BYTES: usize = 4 << 20;

/// CubeCL has a server thread for each id, and gives the CPU the id of the first GPU. A CPU that was
/// compiling or being waited for would then hold up that GPU. This type is no runtime's.
const OWN_ID: DeviceId = DeviceId {
    type_id: 0x6700,
    index_id: 0,
};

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
        threads::start().map_err(|reason| Error::Unavailable {
            backend: Self::NAME,
            reason,
        })?;
        Self::from_client(Client::load::<<CpuRuntime as Runtime>::Server>(OWN_ID))
    }

    /// Uses a client of CubeCL's CPU runtime, on the stream that it has now.
    pub fn from_client(client: Client) -> Result<Self> {
        if client.name() != Self::NAME {
            return Err(Error::Unavailable {
                backend: Self::NAME,
                reason: format!("the client is of the {} runtime", client.name()),
            });
        }
        let mut info = DeviceInfo::of(&client, Self::NAME, DeviceKind::Cpu);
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
        // SAFETY: a block is a thread whose stack has room for its memory, and `Threads` uses the host's
        // own release and acquire.
        let queue = unsafe { Queue::new_trusted::<Threads>(client, info, barriers) };
        let queue = queue.lending(lend);
        Ok(Self { queue })
    }
}

fn lend(client: &Client, handle: &Handle, write: &mut dyn FnMut(&mut [u8])) -> bool {
    let memory = client.get_resource::<<CpuRuntime as Runtime>::Server>(handle.clone());
    (memory.map(|mut memory| write(memory.resource_mut().write()))).is_ok()
}

impl Backend for CpuBackend {
    fn queue(&self) -> &Queue {
        &self.queue
    }
}
