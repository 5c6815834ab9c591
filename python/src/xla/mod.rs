//! Runs a task as a custom call of XLA. Only there does JAX lend its stream, and outputs to write.

mod abi;

use crate::devices;
use crate::operands::{Memory, Place};
use crate::plans;
use crate::streams::Stream;
use crate::task::Task;
use abi::{Buffer, Buffers, CallFrame, Function, NewError, Query, Versioned};
use gridstep::{Error, Result};
use pyo3::prelude::*;
use serde::Deserialize;
use std::ffi::{CString, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

/// The custom call's one attribute, as JSON.
#[derive(Deserialize)]
struct Call {
    task: Task,
    /// For arrays of the host.
    device: String,
    /// That of the first input. `vmap` puts further axes before those of every operand.
    rank: usize,
}

/// The capsule for `jax.ffi.register_ffi_target`.
#[pyfunction]
pub(crate) fn xla_handler(py: Python<'_>, is_cuda: bool) -> PyResult<Bound<'_, PyAny>> {
    let handler: Function<CallFrame> = match is_cuda {
        true => handle::<true>,
        false => handle::<false>,
    };
    // SAFETY: a function needs no destructor, and the call gives a new reference or sets an exception.
    unsafe {
        let capsule = pyo3::ffi::PyCapsule_New(handler as *mut c_void, null(), None);
        Bound::from_owned_ptr_or_err(py, capsule)
    }
}

unsafe extern "C" fn handle<const IS_CUDA: bool>(frame: *mut Versioned<CallFrame>) -> *mut c_void {
    // SAFETY: XLA gives a frame of this interface, all of whose pointers are valid during the call.
    unsafe {
        let extension = (*frame).extension;
        if !extension.is_null() && (*extension).kind == abi::METADATA_EXTENSION {
            let metadata = (*extension).metadata;
            // Without traits, XLA keeps the call out of its CUDA graphs.
            ((*metadata).version, (*metadata).traits) = (Versioned::new(abi::VERSION), 0);
            return null_mut();
        }
        let frame = &(*frame).own;
        let message = match catch_unwind(AssertUnwindSafe(|| run(frame, IS_CUDA))) {
            Ok(Ok(())) => return null_mut(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "gridstep panicked".into(),
        };
        let message = CString::new(message).unwrap_or_default();
        ((*frame.api).own.create_error)(&mut Versioned::new(NewError {
            message: message.as_ptr(),
            code: abi::FAILED_PRECONDITION,
        }))
    }
}

/// # Safety
/// The frame must be XLA's, of a call that is being executed.
unsafe fn run(frame: &CallFrame, is_cuda: bool) -> Result<()> {
    // SAFETY: each list has its count. XLA's streams last as long as its client, and order the use of its buffers.
    unsafe {
        let (attributes, api) = (&frame.attributes.own, &(*frame.api).own);
        if attributes.count != 1 || *attributes.kinds != abi::STRING_ATTRIBUTE {
            return Err(malformed("its attributes"));
        }
        let text = &**attributes.values;
        let call: Call = serde_json::from_slice(list(text.start, text.len as i64))
            .map_err(|cause| malformed(&cause.to_string()))?;
        let [inputs, outputs] = [&frame.inputs.own, &frame.outputs.own].map(|own| buffers(own));
        let first = inputs.first().map_or(&[][..], |own| shape(own));
        let task = match &first[..first.len().saturating_sub(call.rank)] {
            [] => call.task,
            added => call.task.stacked(added.iter().product::<i64>() as usize),
        };
        let place = match is_cuda {
            true => {
                let device = ask(frame, api.get_device_ordinal, 0)?;
                let stream = ask(frame, api.get_stream, null_mut())?;
                Place::Cuda(Stream::of(device as usize, stream.addr(), ())?)
            }
            false => Place::Host(devices::open_with(&call.device, task.needs())?),
        };
        plans::run(&task, &place, [&memory(&inputs)?, &memory(&outputs)?])
    }
}

unsafe fn ask<T>(frame: &CallFrame, function: Function<Query<T>>, answer: T) -> Result<T> {
    let context = frame.context;
    let mut query = Versioned::new(Query { context, answer });
    // SAFETY: it is XLA's function for such a query.
    match unsafe { function(&mut query) }.is_null() {
        true => Ok(query.own.answer),
        false => Err(malformed("its device and its stream")),
    }
}

unsafe fn memory(buffers: &[&Buffer]) -> Result<Vec<Memory>> {
    let one = |buffer: &&Buffer| {
        let size = abi::element_bytes(buffer.dtype).ok_or_else(|| malformed("its types"))?;
        // SAFETY: the buffer is XLA's.
        let elements: i64 = unsafe { shape(buffer) }.iter().product();
        Ok(Memory {
            address: buffer.data.expose_provenance(),
            bytes: elements as usize * size,
        })
    };
    buffers.iter().map(one).collect()
}

unsafe fn buffers(all: &Buffers) -> Vec<&Buffer> {
    // SAFETY: the list is XLA's.
    unsafe { Vec::from_iter(list(all.buffers, all.count).iter().map(|own| &(**own).own)) }
}

unsafe fn shape(buffer: &Buffer) -> &[i64] {
    // SAFETY: the buffer is XLA's.
    unsafe { list(buffer.shape, buffer.rank) }
}

unsafe fn list<'a, T>(start: *const T, count: i64) -> &'a [T] {
    match count {
        ..=0 => &[],
        // SAFETY: the caller vouches for it.
        _ => unsafe { std::slice::from_raw_parts(start, count as usize) },
    }
}

fn malformed(what: &str) -> Error {
    Error::Unusable(format!("XLA's call of gridstep cannot be read: {what}"))
}
