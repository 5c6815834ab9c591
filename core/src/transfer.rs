//! Copies between the host and a device.
//!
//! Fresh pages of the host cost several times the copy that fills them, so long copies go in parts
//! whose memory is used again.

use crate::queue::gate;
use crate::{DeviceKind, Error, Pod, Queue, Result};
use cubecl::bytes::Bytes;
use cubecl::server::Handle;
use cubecl_environment::future::reader::read_sync;

const PART_BYTES: usize = 1 << 20;

/// Enqueues a copy of `data` to the start of `handle`, which has room for it.
pub(crate) fn write(queue: &Queue, handle: &Handle, data: &[u8]) {
    gate::shared(|| {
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

/// All that `handle` holds.
pub(crate) fn read<T: Pod>(queue: &Queue, handle: &Handle) -> Result<Vec<T>> {
    let len = handle.size_in_used() as usize / size_of::<T>();
    read_during(queue, handle, 0, len, || Ok(()))
}

/// The `len` elements that follow the first `skipped` bytes of `handle`, which are less than a word.
///
/// The first part is enqueued before `check` waits for this stream, so that one wait serves both.
pub(crate) fn read_during<T: Pod>(
    queue: &Queue,
    handle: &Handle,
    mut skipped: usize,
    len: usize,
    check: impl FnOnce() -> Result<()>,
) -> Result<Vec<T>> {
    let part_bytes = match queue.device_info().limits.kind {
        // CubeCL lends the memory itself.
        DeviceKind::Cpu => usize::MAX,
        _ => PART_BYTES,
    };
    gate::shared(|| {
        let mut copies =
            parts(handle, part_bytes).map(|part| queue.own_client().read_async(vec![part]));
        let mut next = copies.next();
        let mut elements = bytemuck::zeroed_vec(len);
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut elements);
        ask_for_huge_pages(rest);
        let mut outcome = check();
        while let Some(copy) = next {
            next = outcome.is_ok().then(|| copies.next()).flatten();
            // Even after a failure, since the device may still be writing to the host's memory.
            match read_sync(copy) {
                Ok(arrived) => {
                    let bytes = &arrived[0][std::mem::take(&mut skipped)..];
                    let len = bytes.len().min(rest.len());
                    rest[..len].copy_from_slice(&bytes[..len]);
                    rest = &mut rest[len..];
                }
                Err(cause) => outcome = outcome.and(Err(Error::device(cause))),
            }
        }
        outcome.map(|()| elements)
    })
}

fn parts(handle: &Handle, part_bytes: usize) -> impl Iterator<Item = Handle> {
    let all = handle.size_in_used();
    (0..all).step_by(part_bytes).map(move |start| {
        let after = (all - start).saturating_sub(part_bytes as u64);
        handle.clone().offset_start(start).offset_end(after)
    })
}

/// Many systems give them only when asked. They halve the time of a long download.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(memory: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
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
