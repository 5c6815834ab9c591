//! Copies between the host and a device.
//!
//! Fresh pages of the host cost several times the copy that fills them, so long copies go in parts
//! whose memory is used again.

use crate::gate;
use crate::run::lock;
use crate::{DeviceKind, Error, Pod, Queue, Result};
use cubecl::bytes::Bytes;
use cubecl::prelude::Client;
use cubecl::server::Handle;
use cubecl_environment::future::reader::read_sync;
use std::sync::Mutex;
use std::thread;

const PART_BYTES: usize = 1 << 20;
/// From here on, a second copy costs more than the wait that lent memory needs.
const LEAST_LENT_BYTES: usize = 256 << 10;
/// A thread copies a huge page at a time, and is started for two or more. A few fill the memory's bandwidth.
const HUGE_PAGE: usize = 2 << 20;
const MOST_THREADS: usize = 8;

/// For a device whose memory is the host's. It passes the bytes of a handle to the closure, or else returns `false`.
///
/// All work on them has ended when it is called.
pub type Lend = fn(&Client, &Handle, &mut dyn FnMut(&mut [u8])) -> bool;

/// Copies `data` to the start of `handle`, which has room for it, in the order of the stream.
pub(crate) fn write(queue: &Queue, handle: &Handle, data: &[u8]) {
    gate::shared(|| {
        if let Some(direct) = queue.direct() {
            return direct.write(handle.clone().binding(), data, queue.stream());
        }
        let write = |memory: &mut [u8]| copy(queue, data, &mut memory[..data.len()]);
        if data.len() >= LEAST_LENT_BYTES && in_place(queue, handle, write).is_some() {
            return;
        }
        for (part, chunk) in parts(handle, PART_BYTES).zip(data.chunks(PART_BYTES)) {
            // `from_bytes_vec` would copy it once more, for an alignment that nothing here needs.
            let bytes = Bytes::from_elems(chunk.to_vec());
            queue.own_client().write(&part, bytes);
            if chunk.len() == PART_BYTES {
                queue.hand_over();
            }
        }
    });
}

/// Calls `work` on the memory itself, once all work on it has ended, if the device lends it.
///
/// It declines memory that CubeCL has marked with a failure, since only CubeCL's own write removes the mark.
pub(crate) fn in_place<R>(
    queue: &Queue,
    handle: &Handle,
    work: impl FnOnce(&mut [u8]) -> R,
) -> Option<R> {
    let (lend, client) = (queue.lend()?, queue.own_client());
    // A read of such memory copies nothing, and waits for the handle's own stream too.
    read_sync(queue.read(handle.clone())).ok()?;
    let (mut work, mut result) = (Some(work), None);
    lend(&client, handle, &mut |memory| {
        result = work.take().map(|work| work(memory));
    });
    result
}

/// All that `handle` holds.
pub(crate) fn read<T: Pod>(queue: &Queue, handle: &Handle) -> Result<Vec<T>> {
    let mut elements = destination(handle.size_in_used() as usize / size_of::<T>());
    let into = bytemuck::cast_slice_mut(&mut elements);
    read_during(queue, handle, 0, into, || Ok(())).map(|()| elements)
}

/// Room for a download.
pub(crate) fn destination<T: Pod>(len: usize) -> Vec<T> {
    let mut elements = bytemuck::zeroed_vec(len);
    if size_of::<T>() > 0 {
        ask_for_huge_pages(bytemuck::cast_slice_mut(&mut elements));
    }
    elements
}

/// Fills `into` with what follows the first `skipped` bytes of `handle`, which are less than a word, unless `check` fails.
///
/// The first part is enqueued before `check` waits for this stream, so that one wait serves both.
pub(crate) fn read_during(
    queue: &Queue,
    handle: &Handle,
    mut skipped: usize,
    into: &mut [u8],
    check: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if let Some(direct) = (queue.direct()).filter(|own| into.len() >= own.least_read_bytes()) {
        let from = handle.clone().offset_start(skipped as u64).binding();
        check()?;
        return direct
            .read(from, into, queue.stream())
            .map_err(Error::device);
    }
    let part_bytes = match queue.device_info().limits.kind {
        // CubeCL lends the memory itself.
        DeviceKind::Cpu => usize::MAX,
        _ => PART_BYTES,
    };
    gate::shared(|| {
        let mut copies = parts(handle, part_bytes).map(|part| queue.read(part));
        let mut next = copies.next();
        let (mut rest, mut outcome) = (into, check());
        while let Some(part) = next {
            next = outcome.is_ok().then(|| copies.next()).flatten();
            // Even after a failure, since the device may still be writing to the host's memory.
            match read_sync(part) {
                Ok(arrived) if outcome.is_ok() => {
                    let bytes = &arrived[0][std::mem::take(&mut skipped)..];
                    let len = bytes.len().min(rest.len());
                    copy(queue, &bytes[..len], &mut rest[..len]);
                    rest = &mut rest[len..];
                }
                Ok(_) => {}
                Err(cause) => outcome = outcome.and(Err(Error::device(cause))),
            }
        }
        outcome
    })
}

fn parts(handle: &Handle, part_bytes: usize) -> impl Iterator<Item = Handle> {
    let all = handle.size_in_used();
    (0..all).step_by(part_bytes).map(move |start| {
        let after = (all - start).saturating_sub(part_bytes as u64);
        handle.clone().offset_start(start).offset_end(after)
    })
}

/// Only the CPU's parts are long enough for several threads, and it may use as many as it has cores.
fn copy(queue: &Queue, from: &[u8], to: &mut [u8]) {
    let cores = queue.device_info().limits.multiprocessors as usize;
    let threads = (from.len() / (2 * HUGE_PAGE)).min(cores).min(MOST_THREADS);
    if threads < 2 {
        return to.copy_from_slice(from);
    }
    let pages = Mutex::new(from.chunks(HUGE_PAGE).zip(to.chunks_mut(HUGE_PAGE)));
    let next = || lock(&pages).next();
    let work = || std::iter::from_fn(next).for_each(|(from, to)| to.copy_from_slice(from));
    thread::scope(|scope| {
        for _ in 1..threads {
            // The others take the pages of a thread that cannot start.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

/// Many systems give them only when asked. They halve the time of a long download.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(memory: &mut [u8]) {
    let start = memory.as_ptr().align_offset(HUGE_PAGE).min(memory.len());
    let pages = &mut memory[start..];
    let len = pages.len() / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the pages lie inside `memory`, and this advice changes no contents, whether taken or refused.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_memory: &mut [u8]) {}
