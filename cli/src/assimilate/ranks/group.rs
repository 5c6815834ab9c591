//! What an analysis asks of the processes that share it, and a group of one.

use crate::common::Common;
use crate::error::{Error, Result};
use crate::size::Size;
use gridstep::AnyBackend;

pub(crate) trait Ranks {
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
    fn open(&self, common: &Common, size: Size) -> Result<AnyBackend> {
        if self.count() == 1 {
            return Ok(common.open_for(size)?);
        }
        Ok(match common.kind() {
            Some(kind) => kind.open_in_turn(self.local_rank()),
            None => AnyBackend::auto_in_turn(self.local_rank()),
        }?)
    }
}

pub(super) struct Alone;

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
