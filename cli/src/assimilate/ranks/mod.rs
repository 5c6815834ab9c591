//! The processes that share an analysis. Without `mpirun` there is one.

#[cfg(feature = "mpi")]
mod world;

use crate::arguments::Common;
use crate::error::{Error, Result};
use gridstep::{AnyBackend, Backend, BackendKind};

/// In which the launchers of Open MPI, MPICH and Slurm tell a process its rank.
const RANK_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"];

pub(super) trait Ranks {
    fn rank(&self) -> usize;
    fn count(&self) -> usize;
    /// This one's place among those on its machine.
    fn local_rank(&self) -> usize;
    /// Every rank gets the first one's bytes.
    fn broadcast(&self, bytes: &mut [u8]);
    fn send_to_first(&self, bytes: &[u8]);
    fn receive_from(&self, rank: usize, bytes: &mut [u8]);
    /// Ends all ranks with this error, unless there is only one, which gets it back.
    fn fail(&self, error: Error) -> Error;

    /// The ranks of a machine take its devices in turn.
    fn open(&self, common: &Common) -> Result<AnyBackend> {
        let best = common.open()?;
        if self.local_rank() == 0 {
            return Ok(best);
        }
        let kind: BackendKind = best.info().backend.parse()?;
        let own = kind.open_device(self.local_rank() % kind.count()?)?;
        // wgpu lists emulated devices among the real ones.
        Ok(if own.info().limits.kind == best.info().limits.kind {
            own
        } else {
            best
        })
    }
}

pub(super) fn join() -> Result<Box<dyn Ranks>> {
    if RANK_VARIABLES
        .iter()
        .all(|name| std::env::var_os(name).is_none())
    {
        return Ok(Box::new(Alone));
    }
    #[cfg(feature = "mpi")]
    return Ok(Box::new(world::World::join()?));
    #[cfg(not(feature = "mpi"))]
    Err(Error::Usage(
        "this was started as an MPI rank, and built without the mpi feature".into(),
    ))
}

struct Alone;

impl Ranks for Alone {
    fn rank(&self) -> usize {
        0
    }
    fn count(&self) -> usize {
        1
    }
    fn local_rank(&self) -> usize {
        0
    }
    fn broadcast(&self, _: &mut [u8]) {}
    fn send_to_first(&self, _: &[u8]) {}
    fn receive_from(&self, _: usize, _: &mut [u8]) {}
    fn fail(&self, error: Error) -> Error {
        error
    }
}
