//! Long copies, through parts of pinned memory that are kept.
//!
//! One thread fills parts far slower than the bus empties them, so several share a long copy.

use crate::driver::{Context, Event, Stream, call};
use crate::pinned::{Mapping, Pinned};
use gridstep_core::serving::{Outcome, lock, on_threads};
use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::thread;

const PART_BYTES: usize = 1 << 20;
/// The parts that are kept for each device. A thread uses two.
const MOST_PARTS: usize = 32;
const MOST_THREADS: usize = 12;
/// Starting a thread takes a fraction of the time of so many parts.
const PARTS_FOR_A_THREAD: usize = 2;

/// Where a copy goes to or comes from, and the stream that orders it.
pub(crate) struct Place {
    pub(crate) address: u64,
    pub(crate) stream: Arc<Stream>,
}

pub(crate) struct Staging {
    context: Context,
    threads: usize,
    /// In the order in which they were given back. The device may still be reading them.
    parts: Mutex<VecDeque<Part>>,
}

/// Dropping it waits for the device.
struct Part {
    memory: Pinned,
    /// The end of its last copy.
    done: Event,
}

impl Drop for Part {
    fn drop(&mut self) {
        _ = self.done.wait();
    }
}

impl Staging {
    pub(crate) fn new(context: Context) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            context,
            threads: cores.min(MOST_THREADS),
            parts: Mutex::default(),
        }
    }

    /// Returns once `data` is staged, so the last parts travel while the caller goes on.
    ///
    /// # Safety
    /// The place must have room for `data`, and stay allocated in the order of its stream.
    pub(crate) unsafe fn write(&self, to: &Place, data: &[u8]) -> Outcome {
        let _entered = self.context.enter();
        let enqueue = |start: usize, from: &[u8]| {
            let (address, bytes) = (to.address + start as u64, from.as_ptr().cast());
            // SAFETY: the caller vouches for the place, and `from` is left alone until the copy has ended.
            unsafe {
                call!(cuMemcpyHtoDAsync_v2(
                    address,
                    bytes,
                    from.len(),
                    to.stream.raw
                ))
            }
        };
        if is_pinned(data) {
            return enqueue(0, data).and(to.stream.wait());
        }
        let chunks = Mutex::new(data.chunks(PART_BYTES).enumerate());
        let next = || lock(&chunks).next();
        self.share(data.len(), || {
            std::iter::from_fn(next).try_for_each(|(nth, chunk)| {
                let mut part = self.take()?;
                let staged = &mut part.memory[..chunk.len()];
                staged.copy_from_slice(chunk);
                enqueue(nth * PART_BYTES, staged)?;
                part.done.record(&to.stream)?;
                self.give_back(part);
                Ok(())
            })
        })
    }

    /// # Safety
    /// The place must hold as many bytes as `into`, and stay allocated in the order of its stream.
    pub(crate) unsafe fn read(&self, from: &Place, into: &mut [u8]) -> Outcome {
        let _entered = self.context.enter();
        let enqueue = |start: usize, to: &mut [u8]| {
            let (address, bytes) = (from.address + start as u64, to.as_mut_ptr().cast());
            // SAFETY: the caller vouches for the place, and `to` is left alone until the copy has ended.
            unsafe {
                call!(cuMemcpyDtoHAsync_v2(
                    bytes,
                    address,
                    to.len(),
                    from.stream.raw
                ))
            }
        };
        if is_pinned(into) {
            return enqueue(0, into).and(from.stream.wait());
        }
        let len = into.len();
        let chunks = Mutex::new(into.chunks_mut(PART_BYTES).enumerate());
        let ask = || {
            let Some((nth, chunk)) = lock(&chunks).next() else {
                return Ok(None);
            };
            let mut part = self.take()?;
            enqueue(nth * PART_BYTES, &mut part.memory[..chunk.len()])?;
            part.done.record(&from.stream).map(|()| Some((part, chunk)))
        };
        self.share(len, || {
            let mut next = ask()?;
            while let Some((part, chunk)) = next {
                next = ask()?;
                part.done.wait()?;
                chunk.copy_from_slice(&part.memory[..chunk.len()]);
                self.give_back(part);
            }
            Ok(())
        })
    }

    pub(crate) fn pinned(&self, bytes: usize) -> Outcome<Pinned> {
        Pinned::zeroed(self.context, bytes)
    }

    /// Frees the parts. It needs the context to be entered.
    pub(crate) fn release(&self) {
        let parts = std::mem::take(&mut *lock(&self.parts));
        drop(parts);
    }

    /// Calls `work` on this thread, and on as many others as so long a copy is worth.
    fn share(&self, bytes: usize, work: impl Fn() -> Outcome + Sync) -> Outcome {
        let threads = (bytes / (PARTS_FOR_A_THREAD * PART_BYTES)).min(self.threads);
        on_threads(threads, || {
            let _entered = self.context.enter();
            work()
        })
    }

    /// It never waits for a part that another thread holds.
    fn take(&self) -> Outcome<Part> {
        let mut parts = lock(&self.parts);
        let is_full = parts.len() >= MOST_PARTS / 2;
        let oldest = parts.pop_front_if(|part| is_full || part.done.has_happened());
        drop(parts);
        match oldest {
            Some(part) => part.done.wait().map(|()| part),
            None => Ok(Part {
                memory: self.pinned(PART_BYTES)?,
                done: Event::new(self.context)?,
            }),
        }
    }

    fn give_back(&self, part: Part) {
        let mut parts = lock(&self.parts);
        if parts.len() < MOST_PARTS {
            parts.push_back(part);
        }
    }
}

fn is_pinned(bytes: &[u8]) -> bool {
    let start = bytes.as_ptr() as u64;
    let mapping = Mapping::at(start);
    mapping.is_pinned() && mapping.reaches(u128::from(start) + bytes.len() as u128)
}
