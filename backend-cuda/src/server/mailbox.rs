//! Short reads, which a kernel delivers to mapped memory while the caller spins.
//!
//! That is twice as fast as a copy with an event. Every run's status is read this way.

use super::kernels::{Function, Launch};
use crate::driver::Context;
use crate::pinned::Pinned;
use crate::staging::Place;
use cubecl::prelude::CubeDim;
use gridstep_core::serving::{Outcome, failure, lock};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Beyond this, the copy engine is faster.
pub(crate) const MOST_BYTES: usize = 32 << 10;
/// The flag has a cache line to itself, before the data.
const FLAG_BYTES: usize = 64;
/// After this the driver's wait takes over, which also learns of a fault of the device.
const SPIN: Duration = Duration::from_millis(1);

/// One block copies `bytes` in words, and then sets the flag.
const DELIVER: &str = "
.address_size 64
.visible .entry deliver(.param .u64 from, .param .u64 slot, .param .u32 bytes) {
    .reg .pred %p;
    .reg .u32 %at, %stride, %bytes, %word;
    .reg .u64 %from, %slot, %offset, %address;
    ld.param.u64 %from, [from];
    ld.param.u64 %slot, [slot];
    ld.param.u32 %bytes, [bytes];
    mov.u32 %at, %tid.x;
    shl.b32 %at, %at, 2;
    mov.u32 %stride, %ntid.x;
    shl.b32 %stride, %stride, 2;
    WAIT
copy:
    setp.ge.u32 %p, %at, %bytes;
    @%p bra done;
    cvt.u64.u32 %offset, %at;
    add.u64 %address, %from, %offset;
    ld.global.cg.u32 %word, [%address];
    add.u64 %address, %slot, %offset;
    st.global.u32 [%address+FLAG_BYTES], %word;
    add.u32 %at, %at, %stride;
    bra copy;
done:
    bar.sync 0;
    mov.u32 %at, %tid.x;
    setp.ne.u32 %p, %at, 0;
    @%p ret;
    membar.sys;
    st.volatile.global.u32 [%slot], 1;
    ret;
}\0";

pub(super) struct Mailbox {
    context: Context,
    deliver: Function,
    starts_early: bool,
    /// There are as many as reads have been under way at once.
    slots: Arc<Mutex<Vec<Pinned>>>,
}

/// A read that is under way. Dropping it waits too, since the device will write to its slot.
pub(super) struct Delivery {
    context: Context,
    from: Place,
    bytes: usize,
    slot: Option<Pinned>,
    slots: Arc<Mutex<Vec<Pinned>>>,
}

impl Mailbox {
    pub(super) fn new(context: Context, starts_early: bool) -> Outcome<Self> {
        let (header, wait) = match starts_early {
            true => (".version 7.8\n.target sm_90", "griddepcontrol.wait;"),
            false => (".version 6.0\n.target sm_50", ""),
        };
        let body = (DELIVER.replace("WAIT", wait)).replace("FLAG_BYTES", &FLAG_BYTES.to_string());
        Ok(Self {
            context,
            deliver: Function::load([header, &body].concat().as_bytes(), "deliver", 0)?,
            starts_early,
            slots: Arc::default(),
        })
    }

    pub(super) fn takes(from: &Place, bytes: usize) -> bool {
        bytes <= MOST_BYTES && (from.address | bytes as u64).is_multiple_of(4)
    }

    /// # Safety
    /// It must [take](Self::takes) the read, and the place must hold that many bytes.
    pub(super) unsafe fn ask(&self, from: Place, bytes: usize) -> Outcome<Delivery> {
        let kept = lock(&self.slots).pop();
        let new = || Pinned::zeroed(self.context, FLAG_BYTES + MOST_BYTES);
        let slot = kept.map_or_else(new, Ok)?;
        flag(&slot).store(0, Ordering::Relaxed);

        let launch = Launch {
            blocks: [1; 3],
            lanes: CubeDim::new_1d((bytes as u32 / 4).next_multiple_of(32).clamp(32, 1024)),
            shared_bytes: 0,
            starts_early: self.starts_early,
        };
        let (address, to, len) = (from.address, slot.start(), bytes as u32);
        let mut parameters = [
            (&raw const address).cast_mut().cast(),
            (&raw const to).cast_mut().cast(),
            (&raw const len).cast_mut().cast(),
        ];
        // SAFETY: these are the kernel's parameters, it waits first, and the slot has room for what it copies.
        unsafe { self.deliver.launch(launch, &mut parameters, &from.stream) }?;
        Ok(Delivery {
            context: self.context,
            from,
            bytes,
            slot: Some(slot),
            slots: self.slots.clone(),
        })
    }
}

impl Delivery {
    /// Waits for the bytes.
    pub(super) fn take(&mut self) -> Outcome<Vec<u8>> {
        let Some(slot) = self.slot.take() else {
            return Ok(Vec::new());
        };
        let has_come = || flag(&slot).load(Ordering::Acquire) != 0;
        let start = Instant::now();
        while !has_come() && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        if !has_come() {
            let _entered = self.context.enter();
            self.from.stream.wait()?;
        }
        if !has_come() {
            return Err(failure("the stream has ended without running a read"));
        }
        let bytes = slot[FLAG_BYTES..][..self.bytes].to_vec();
        lock(&self.slots).push(slot);
        Ok(bytes)
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        _ = self.take();
    }
}

fn flag(slot: &Pinned) -> &AtomicU32 {
    // SAFETY: pinned memory starts at a page, and this word is only written as a whole.
    unsafe { AtomicU32::from_ptr(slot.start().cast()) }
}
