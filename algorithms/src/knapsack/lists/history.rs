//! The tags of every 32nd list, from which a state's items follow.

use super::kernel::TAG_ITEMS;
use crate::knapsack::Reason;
use gridstep_core::{Backend, Buffer, DeviceBuffer, Queue, Result};
use std::collections::VecDeque;

const TAG_BYTES: u64 = 8;
/// The least tags in a chunk, and the most that it has beyond those of its first list.
const CHUNK_TAGS: (usize, usize) = (1 << 14, 1 << 24);
/// The tags in one download, which may serve several short lists.
const WINDOW_TAGS: usize = 4096;

/// The ancestor's index, and the bits of the items since.
pub(super) type Tag = [u32; 2];

/// The oldest lists are forgotten when memory is short.
#[derive(Default)]
pub(super) struct History {
    chunks: VecDeque<DeviceBuffer<u32>>,
    /// The chunks that were forgotten.
    forgotten: usize,
    /// The tags in the last chunk.
    used: usize,
    /// The chunk and the start of the list before step 32, 64 and so on.
    lists: Vec<Option<(usize, usize)>>,
}

pub(super) fn is_filed_before(step: usize) -> bool {
    step > 0 && step % TAG_ITEMS as usize == 0
}

impl History {
    pub(super) fn bytes(&self) -> u64 {
        self.chunks.iter().map(|chunk| 4 * chunk.len() as u64).sum()
    }

    /// Where the next lists go, and the first free place there. There is room for `len` tags, unless they
    /// exceed the `budget` in bytes.
    pub(super) fn room(
        &mut self,
        queue: &Queue,
        len: usize,
        budget: u64,
    ) -> Result<Option<(DeviceBuffer<u32>, usize)>> {
        let last = self.chunks.back().map_or(0, |chunk| chunk.len() / 2);
        if self.chunks.is_empty() || self.used + len > last {
            let spare = (2 * last).clamp(CHUNK_TAGS.0, CHUNK_TAGS.1);
            let tags = len.max(spare.min((budget / TAG_BYTES / 4) as usize)).max(1);
            while self.bytes() + tags as u64 * TAG_BYTES > budget {
                if self.chunks.pop_front().is_none() {
                    return Ok(None);
                }
                self.forgotten += 1;
            }
            self.chunks.push_back(queue.allocate(2 * tags)?);
            self.used = 0;
        }
        Ok(self.chunks.back().map(|chunk| (chunk.clone(), self.used)))
    }

    /// Notes that the list before `step` has been filed, with so many tags, or has not been kept.
    pub(super) fn note(&mut self, step: usize, len: Option<usize>) {
        // A step that overflowed is taken again.
        self.lists.truncate(step / TAG_ITEMS as usize - 1);
        self.lists
            .push(len.map(|_| (self.forgotten + self.chunks.len() - 1, self.used)));
        self.used += len.unwrap_or(0);
    }

    /// The steps whose items a state has after `step`, and the first step that is known of.
    pub(super) fn trace(&self, step: usize, mut tag: Tag) -> Result<(Vec<usize>, usize)> {
        let (items, mut taken) = (TAG_ITEMS as usize, Vec::new());
        let mut first = step / items * items;
        let (mut window, mut window_at) = (Vec::new(), (0, 0));
        loop {
            taken.extend(
                (0..items)
                    .filter(|bit| tag[1] >> bit & 1 == 1)
                    .map(|bit| first + bit),
            );
            let list = (first > 0).then(|| self.lists[first / items - 1]).flatten();
            let Some((chunk, start)) = list.filter(|(chunk, _)| *chunk >= self.forgotten) else {
                return Ok((taken, first));
            };
            let place = start + tag[0] as usize;
            if window.is_empty() || chunk != window_at.0 || place < window_at.1 {
                window_at = (chunk, (place + 1).saturating_sub(WINDOW_TAGS));
                window = self.chunks[chunk - self.forgotten]
                    .slice(2 * window_at.1..2 * place + 2)?
                    .download()?;
            }
            tag = *(window.as_chunks().0.get(place - window_at.1)).ok_or(Reason::Inconsistent)?;
            first -= items;
        }
    }
}
