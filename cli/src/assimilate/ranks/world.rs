//! The ranks of `mpirun`.

use super::group::Ranks;
use crate::error::{Error, Result};
use mpi::Threading;
use mpi::environment::Universe;
use mpi::traits::{Communicator, Destination, Root, Source};

/// MPI counts elements in 32 bits.
const MESSAGE_BYTES: usize = 1 << 30;

pub(super) struct World {
    universe: Universe,
    local_rank: usize,
}

impl World {
    pub(super) fn join() -> Result<Self> {
        // The backends have threads of their own, which make no MPI calls.
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)
            .ok_or_else(|| Error::Usage("MPI has been started already".into()))?;
        let local_rank = universe.world().split_shared(0).rank() as usize;
        Ok(Self {
            universe,
            local_rank,
        })
    }
}

impl Ranks for World {
    fn rank(&self) -> usize {
        self.universe.world().rank() as usize
    }

    fn count(&self) -> usize {
        self.universe.world().size() as usize
    }

    fn local_rank(&self) -> usize {
        self.local_rank
    }

    fn broadcast(&self, bytes: &mut [u8]) {
        self.universe
            .world()
            .process_at_rank(0)
            .broadcast_into(bytes);
    }

    fn send_to_first(&self, bytes: &[u8]) {
        let world = self.universe.world();
        bytes
            .chunks(MESSAGE_BYTES)
            .for_each(|message| world.process_at_rank(0).send(message));
    }

    fn receive_from(&self, rank: usize, bytes: &mut [u8]) {
        let world = self.universe.world();
        for message in bytes.chunks_mut(MESSAGE_BYTES) {
            world.process_at_rank(rank as i32).receive_into(message);
        }
    }

    /// The others may be waiting for this one, or deep in their own work.
    fn fail(&self, error: Error) -> Error {
        crate::error::complain(&format_args!("rank {}: {error}", self.rank()));
        self.universe.world().abort(error.exit_status().into())
    }
}
