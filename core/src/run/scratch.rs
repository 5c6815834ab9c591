//! The memory that a runner lends to its jobs, one job after another.

use super::lock;
use crate::{Queue, Result};
use cubecl::server::Handle;
use std::sync::{Arc, Mutex};

/// The nth request of each launch gets the nth piece, so all launches of a job get the same memory.
#[derive(Clone, Debug, Default)]
pub(super) struct Pool(Arc<Mutex<Vec<Handle>>>);

/// The requests of one launch.
#[derive(Debug)]
pub(super) struct Cursor {
    pool: Pool,
    taken: usize,
}

impl Pool {
    pub(super) fn clear(&self) {
        lock(&self.0).clear();
    }

    pub(super) fn cursor(&self) -> Cursor {
        Cursor {
            pool: self.clone(),
            taken: 0,
        }
    }
}

impl Cursor {
    /// A piece that is too small is replaced. Launches that were given it keep it alive.
    pub(super) fn take(&mut self, queue: &Queue, bytes: u128) -> Result<Handle> {
        let mut pieces = lock(&self.pool.0);
        match pieces.get_mut(self.taken) {
            Some(piece) if u128::from(piece.size_in_used()) >= bytes => {}
            Some(piece) => *piece = queue.reserve(bytes)?,
            None => pieces.push(queue.reserve(bytes)?),
        }
        let piece = pieces[self.taken].clone();
        self.taken += 1;
        let spare = piece.size_in_used() - bytes as u64;
        Ok(piece.offset_end(spare))
    }
}
