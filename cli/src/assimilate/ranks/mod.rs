//! The processes that share an analysis. Without `mpirun` there is one.

mod launcher;
#[cfg(feature = "mpi")]
mod world;

use crate::common::Common;
use crate::error::{Error, Result};
use gridstep::AnyBackend;
use launcher::Launched;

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
        Ok(match common.kind() {
            Some(kind) => kind.open_in_turn(self.local_rank()),
            None => AnyBackend::auto_in_turn(self.local_rank()),
        }?)
    }
}

pub(super) fn join() -> Result<Box<dyn Ranks>> {
    Launched::from_env().map_or(Ok(Box::new(Alone)), join_others)
}

#[cfg(feature = "mpi")]
fn join_others(launched: Launched) -> Result<Box<dyn Ranks>> {
    let world = world::World::join()?;
    // Under another MPI's launcher each process finds itself alone, and all would write the result.
    if world.count() < launched.least_count() {
        return Err(Error::Usage(format!(
            "this was started as one of {} ranks or more, but its MPI library sees {}; start it with \
             the launcher of the MPI that it was built with",
            launched.least_count(),
            world.count()
        )));
    }
    Ok(Box::new(world))
}

#[cfg(not(feature = "mpi"))]
fn join_others(launched: Launched) -> Result<Box<dyn Ranks>> {
    match launched.least_count() {
        1 => Ok(Box::new(Alone)),
        _ => Err(Error::Usage(
            "this was started as one of several MPI ranks, and built without the mpi feature; start \
             one process, or build with that feature"
                .into(),
        )),
    }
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
