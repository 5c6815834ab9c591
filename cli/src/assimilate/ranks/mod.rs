//! The processes that share an analysis. Without `mpirun` there is one.

mod group;
mod launcher;
#[cfg(feature = "mpi")]
mod world;

pub(super) use group::Ranks;

use crate::error::{Error, Result};
use group::Alone;
use launcher::Launched;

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
