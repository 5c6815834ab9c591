//! Copies between the host and the server's memory. Only their commands need the server's lock.
//!
//! One thread fills staging memory far slower than the bus empties it, so several share a long copy.

use super::batch::BELT_BYTES;
use super::memory::Place;
use super::staging::{MOST_PARTS, PART_BYTES, Part};
use super::state::Shared;
use cubecl_runtime::server::BufferBinding;
use gridstep_core::serving::{Outcome, failure, lock, on_threads, start_of};
use std::borrow::Cow;
use std::num::NonZero;
use std::sync::Mutex;

/// wgpu copies only whole words.
const WORD: usize = 4;
/// Starting a thread takes a fraction of the time of so many parts.
const PARTS_FOR_A_THREAD: usize = 2;

/// A part of a read that has been enqueued.
pub(super) struct Read {
    part: Part,
    /// The bytes of its first word that were not asked for.
    skipped: usize,
}

impl Shared {
    /// A failure stays with the memory.
    pub(super) fn upload(&self, to: BufferBinding, data: &[u8]) {
        let to = start_of(to, data.len());
        let outcome = self.try_upload(&to, data);
        self.lock().memory.note_write(&to, &outcome);
    }

    fn try_upload(&self, to: &BufferBinding, data: &[u8]) -> Outcome {
        let place = self.place(to, data.len())?;
        if place.offset % WORD as u64 != 0 {
            return Err(failure("an upload must start at a multiple of four bytes"));
        }
        if data.len() <= BELT_BYTES {
            return self.lock().batch.write(&place, &whole_words(data));
        }
        let chunks = Mutex::new(data.chunks(PART_BYTES).enumerate());
        let next = || lock(&chunks).next();
        on_threads(threads(data.len()), || {
            std::iter::from_fn(next).try_for_each(|(nth, chunk)| {
                let chunk = whole_words(chunk);
                let (filled, to) = (
                    self.staging.fill(&chunk)?,
                    place.part((nth * PART_BYTES) as u64, chunk.len() as u64),
                );
                self.staging.send(&mut self.lock().batch, filled, &to)
            })
        })
    }

    pub(super) fn download(&self, from: &BufferBinding, into: &mut [u8]) -> Outcome {
        let (place, threads) = (self.source(from, into.len())?, threads(into.len()));
        let chunks = Mutex::new(into.chunks_mut(read_bytes(&place)).enumerate());
        let ask = || {
            let Some((nth, chunk)) = lock(&chunks).next() else {
                return Ok(None);
            };
            let read = self.start_read(&place, nth, chunk.len())?;
            self.lock().batch.submit().map(|()| Some((read, chunk)))
        };
        on_threads(threads, || {
            let mut next = ask()?;
            while let Some((read, chunk)) = next {
                next = ask()?;
                self.end_read(read, chunk)?;
            }
            Ok(())
        })
    }

    /// Enqueues a read, and returns the call that waits for it. All that is enqueued before that call shares a submission.
    pub(super) fn read_later(
        &self,
        from: &BufferBinding,
        bytes: usize,
    ) -> Outcome<impl FnOnce() -> Outcome<Vec<u8>> + use<>> {
        let place = self.source(from, bytes)?;
        let each = read_bytes(&place);
        let start = |nth| self.start_read(&place, nth, each.min(bytes - nth * each));
        let (reads, own) = (
            (0..bytes.div_ceil(each))
                .map(start)
                .collect::<Outcome<Vec<_>>>()?,
            self.clone(),
        );
        Ok(move || {
            let mut all = vec![0; bytes];
            let end = |(read, chunk)| own.end_read(read, chunk);
            (reads
                .into_iter()
                .zip(all.chunks_mut(each))
                .try_for_each(end))
            .map(|()| all)
        })
    }

    fn start_read(&self, whole: &Place, nth: usize, bytes: usize) -> Outcome<Read> {
        let skipped = whole.offset as usize % WORD;
        let mut words = whole.part(
            (nth * read_bytes(whole)) as u64,
            (skipped + bytes).next_multiple_of(WORD) as u64,
        );
        words.offset -= skipped as u64;
        let part = self.staging.ask(&mut self.lock().batch, &words)?;
        Ok(Read { part, skipped })
    }

    fn end_read(&self, read: Read, into: &mut [u8]) -> Outcome {
        if read.part.ticket.get().is_none() {
            self.lock().batch.submit()?;
        }
        self.staging.receive(read.part, read.skipped, into)
    }

    fn source(&self, from: &BufferBinding, bytes: usize) -> Outcome<Place> {
        self.lock().memory.check(from)?;
        self.place(from, bytes)
    }

    fn place(&self, binding: &BufferBinding, bytes: usize) -> Outcome<Place> {
        match bytes as u64 > binding.size_in_used() {
            true => Err(failure("a copy is longer than its buffer")),
            false => self.lock().memory.place(binding),
        }
    }
}

/// The bytes that one part takes from this place.
fn read_bytes(from: &Place) -> usize {
    PART_BYTES - (from.offset as usize % WORD).next_multiple_of(WORD)
}

fn whole_words(data: &[u8]) -> Cow<'_, [u8]> {
    match data.len() % WORD {
        0 => data.into(),
        rest => [data, &[0; WORD][rest..]].concat().into(),
    }
}

fn threads(bytes: usize) -> usize {
    match bytes / (PARTS_FOR_A_THREAD * PART_BYTES) {
        ..2 => 1,
        worth => worth
            .min(MOST_PARTS / 2)
            .min(std::thread::available_parallelism().map_or(1, NonZero::get)),
    }
}
