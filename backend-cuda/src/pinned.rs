//! Host memory that the device can reach.

use crate::driver::{Context, call};
use cudarc::driver::sys::{self, CUpointer_attribute};
use gridstep_core::serving::Outcome;
use std::ops::{Deref, DerefMut};
use std::ptr::null_mut;

/// Under unified addressing, which every 64-bit process has, kernels use the same address for it.
pub(crate) struct Pinned {
    start: *mut u8,
    len: usize,
    context: Context,
}

// SAFETY: it owns its bytes, as a `Vec` does.
unsafe impl Send for Pinned {}
// SAFETY: shared references only read.
unsafe impl Sync for Pinned {}

impl Pinned {
    pub(crate) fn zeroed(context: Context, len: usize) -> Outcome<Self> {
        let (_entered, mut start) = (context.enter(), null_mut());
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the call writes one pointer, to `len` bytes if it succeeds.
        unsafe {
            call!(cuMemHostAlloc(&mut start, len, flags))?;
            start.cast::<u8>().write_bytes(0, len);
        }
        let start = start.cast();
        Ok(Self {
            start,
            len,
            context,
        })
    }

    /// For the device, which may write through it while no reference to those bytes exists.
    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    pub(crate) fn leak(self) -> *mut u8 {
        std::mem::ManuallyDrop::new(self).start
    }
}

impl Deref for Pinned {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are allocated and initialised.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl DerefMut for Pinned {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the same, and they are borrowed with their owner.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: it is not used again.
        _ = unsafe { sys::cuMemFreeHost(self.start.cast()) };
    }
}

/// What the driver knows of the memory at an address. It needs the context to be entered.
#[derive(Debug, Default)]
pub(crate) struct Mapping {
    kind: u32,
    ordinal: i32,
    start: u64,
    len: usize,
}

impl Mapping {
    pub(crate) fn at(address: u64) -> Self {
        use CUpointer_attribute::*;
        let mut own = Self::default();
        let mut asked = [
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
            CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
            CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        ];
        let mut answers = [
            (&raw mut own.kind).cast(),
            (&raw mut own.ordinal).cast(),
            (&raw mut own.start).cast(),
            (&raw mut own.len).cast(),
        ];
        // SAFETY: each answer has its attribute's type. For an unknown address the kind is zero.
        _ = unsafe {
            sys::cuPointerGetAttributes(4, asked.as_mut_ptr(), answers.as_mut_ptr(), address)
        };
        own
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.kind == sys::CUmemorytype::CU_MEMORYTYPE_HOST as u32
    }

    pub(crate) fn device(&self) -> Option<usize> {
        let is_on_device = self.kind == sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as u32;
        is_on_device.then_some(self.ordinal as usize)
    }

    /// Whether the allocation reaches up to this address.
    pub(crate) fn reaches(&self, end: u128) -> bool {
        end <= u128::from(self.start) + self.len as u128
    }
}
