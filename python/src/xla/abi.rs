//! What is used of XLA's foreign function interface, as `xla/ffi/api/c_api.h` lays it out in version 0.3.
//!
//! Within a major version, structs only grow at their ends. So each is declared as far as it is read.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

pub(super) const VERSION: [c_int; 2] = [0, 1];
pub(super) const METADATA_EXTENSION: c_int = 1;
pub(super) const STRING_ATTRIBUTE: c_int = 4;
pub(super) const FAILED_PRECONDITION: c_int = 9;

/// The bytes of an element of this `XLA_FFI_DataType`, if a task can have it.
pub(super) fn element_bytes(dtype: c_int) -> Option<usize> {
    match dtype {
        10 | 16 => Some(2),
        4 | 8 | 11 => Some(4),
        5 | 9 | 12 | 15 => Some(8),
        18 => Some(16),
        _ => None,
    }
}

/// Most structs start with their size, and a list of extensions.
#[repr(C)]
pub(super) struct Versioned<T> {
    size: usize,
    pub(super) extension: *mut Extension,
    pub(super) own: T,
}

impl<T> Versioned<T> {
    pub(super) fn new(own: T) -> Self {
        Self {
            size: size_of::<Self>(),
            extension: null_mut(),
            own,
        }
    }
}

#[repr(C)]
pub(super) struct Extension {
    size: usize,
    pub(super) kind: c_int,
    next: *mut Self,
    /// Only in a [`METADATA_EXTENSION`].
    pub(super) metadata: *mut Metadata,
}

#[repr(C)]
pub(super) struct Metadata {
    size: usize,
    pub(super) version: Versioned<[c_int; 2]>,
    pub(super) traits: u32,
}

#[repr(C)]
pub(super) struct CallFrame {
    pub(super) api: *const Versioned<Api>,
    pub(super) context: *mut c_void,
    stage: c_int,
    pub(super) inputs: Versioned<Buffers>,
    pub(super) outputs: Versioned<Buffers>,
    pub(super) attributes: Versioned<Attributes>,
}

#[repr(C)]
pub(super) struct Buffers {
    pub(super) count: i64,
    kinds: *const c_int,
    pub(super) buffers: *const *const Versioned<Buffer>,
}

#[repr(C)]
pub(super) struct Buffer {
    pub(super) dtype: c_int,
    pub(super) data: *mut c_void,
    pub(super) rank: i64,
    pub(super) shape: *const i64,
}

#[repr(C)]
pub(super) struct Attributes {
    pub(super) count: i64,
    pub(super) kinds: *const c_int,
    names: *const *const Text,
    pub(super) values: *const *const Text,
}

#[repr(C)]
pub(super) struct Text {
    pub(super) start: *const u8,
    pub(super) len: usize,
}

/// Each gives null, or an error.
pub(super) type Function<T> = unsafe extern "C" fn(*mut Versioned<T>) -> *mut c_void;

#[repr(C)]
pub(super) struct Api {
    version: Versioned<[c_int; 2]>,
    internal: *const c_void,
    pub(super) create_error: Function<NewError>,
    before_stream: [*const c_void; 3],
    pub(super) get_stream: Function<Query<*mut c_void>>,
    before_ordinal: [*const c_void; 12],
    pub(super) get_device_ordinal: Function<Query<i32>>,
}

#[repr(C)]
pub(super) struct NewError {
    pub(super) message: *const c_char,
    pub(super) code: c_int,
}

#[repr(C)]
pub(super) struct Query<T> {
    pub(super) context: *mut c_void,
    pub(super) answer: T,
}
