//! Ends the command with a message when the host has no more memory, where Rust would abort.

use std::alloc::{GlobalAlloc, Layout, System};

struct Explained;

#[global_allocator]
static ALLOCATOR: Explained = Explained;

// SAFETY: every call goes to the system's allocator, and none unwinds.
unsafe impl GlobalAlloc for Explained {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, here and below.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Nothing here allocates, and no destructor runs.
fn granted(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() {
        crate::error::complain(&format_args!(
            "the input is too large for this machine's memory, which lacks room for {bytes} more bytes"
        ));
        signal_hook::low_level::exit(1);
    }
    memory
}
