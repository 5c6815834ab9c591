//! The words that [`race`](super::race) keeps for each element of a job's outputs, as the host sees them.

use super::Fault;
use crate::{Backend, Buffer, DeviceBuffer, Queue, Result, Shape};
use cubecl::prelude::*;

/// The accessor of the last store.
pub(super) const WRITER: usize = 0;
/// A hash of that store's value, under the low bits of its interval: the accessor without its lane.
pub(super) const VALUE: usize = 1;
/// The accessor of the last load, and then that of an earlier one that conflicts with it.
pub(super) const READERS: usize = 2;
pub(super) const ELEMENT_WORDS: usize = 4;

pub(super) const HASH_BITS: u32 = 20;
/// A block's syncs that are told apart in one phase. After the last, its lanes are not compared.
pub(super) const SYNCS: u32 = 64;

#[cube]
pub(super) fn hash(bits: u32) -> u32 {
    (bits * 0x9e37_79b1u32) >> comptime!(32 - HASH_BITS)
}

/// The shadow of one job.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    pub(crate) words: DeviceBuffer<u32>,
    /// The name and the length of each buffer that is traced.
    buffers: Vec<(String, usize)>,
    shape: Shape,
}

impl Trace {
    pub(crate) fn new(queue: &Queue, buffers: Vec<(String, usize)>, shape: Shape) -> Result<Self> {
        let elements: usize = buffers.iter().map(|(_, len)| len).sum();
        let words = queue.allocate(ELEMENT_WORDS * elements.max(1))?;
        words.upload(&vec![0; words.len()])?;
        Ok(Self {
            words,
            buffers,
            shape,
        })
    }

    /// Of the elements that two runs of the job left with different values, the one that was settled first.
    pub(super) fn difference(&self, other: &Self) -> Result<Option<Fault>> {
        let (own, others) = (self.words.download()?, other.words.download()?);
        let places =
            (self.buffers.iter()).flat_map(|(name, len)| (0..*len).map(move |index| (name, index)));
        let pairs = own.chunks(ELEMENT_WORDS).zip(others.chunks(ELEMENT_WORDS));
        let differing = places.zip(pairs).filter_map(|(place, (own, other))| {
            let differs = (own[VALUE] ^ other[VALUE]) << (u32::BITS - HASH_BITS) != 0;
            let writer = own[WRITER]
                .max(other[WRITER])
                .checked_sub(1)
                .filter(|_| differs)?;
            Some((writer / self.shape.lanes / SYNCS, place))
        });
        let first = differing.min_by_key(|(step, _)| step / self.shape.blocks);
        Ok(first.map(|(step, (name, index))| Fault::Unsteady {
            buffer: name.clone(),
            index: index as u32,
            phase: step / self.shape.blocks,
            block: step % self.shape.blocks,
        }))
    }
}
