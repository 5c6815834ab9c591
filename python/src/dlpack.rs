//! Runs a task on DLPack capsules.

use crate::devices;
use crate::error::exception;
use crate::interrupt::interruptible;
use crate::operands::{Memory, Place};
use crate::plans;
use crate::streams::Stream;
use crate::task::Task;
use dlpark::ffi::DLDeviceType;
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

const HOST: [DLDeviceType; 2] = [DLDeviceType::CPU, DLDeviceType::CUDAHOST];
const CUDA: [DLDeviceType; 2] = [DLDeviceType::CUDA, DLDeviceType::CUDAMANAGED];

/// A task, from its JSON. Its outputs must be arrays that nothing else uses yet.
#[pyclass(frozen, name = "Task", module = "gridstep._native")]
pub(crate) struct Runnable {
    task: Task,
    #[pyo3(get)]
    json: String,
}

#[pymethods]
impl Runnable {
    #[new]
    fn new(json: String) -> PyResult<Self> {
        let task = serde_json::from_str(&json).map_err(invalid)?;
        Ok(Self { task, json })
    }

    /// For arrays of the host, on the device of this name.
    fn run_on_host(
        &self,
        py: Python<'_>,
        operands: Vec<Bound<'_, PyAny>>,
        inputs: usize,
        device: &str,
    ) -> PyResult<()> {
        let (_tensors, memory) = import(&operands, HOST)?;
        interruptible(py, || {
            let place = Place::Host(devices::open_with(device, self.task.needs())?);
            // SAFETY: the tensors keep their memory.
            unsafe { plans::run(&self.task, &place, memory.split_at(inputs).into()) }
        })
    }

    /// For arrays whose library orders them by this stream, which lives as long as `owner`.
    fn run_on_stream(
        &self,
        py: Python<'_>,
        operands: Vec<Bound<'_, PyAny>>,
        inputs: usize,
        device: usize,
        stream: usize,
        owner: Py<PyAny>,
    ) -> PyResult<()> {
        let (_tensors, memory) = import(&operands, CUDA)?;
        // SAFETY: the tensors keep their memory for now. Their library then reuses it only behind this stream's work.
        let run = || unsafe {
            let place = Place::Cuda(Stream::of(device, stream, owner)?);
            plans::run(&self.task, &place, memory.split_at(inputs).into())
        };
        // A watch would keep the host from running ahead of the device.
        match self.task.waits() {
            true => interruptible(py, run),
            false => py.detach(run).map_err(exception),
        }
    }
}

fn import(
    capsules: &[Bound<'_, PyAny>],
    allowed: [DLDeviceType; 2],
) -> PyResult<(Vec<ImportedDlpack>, Vec<Memory>)> {
    let one = |capsule: &Bound<'_, PyAny>| {
        let imported = from_dlpack(capsule.as_borrowed(), None, None)?;
        let tensor = imported.validate().map_err(invalid)?;
        if !allowed.contains(&tensor.device().device_type) {
            return Err(PyTypeError::new_err(
                "only arrays of the host and of CUDA are taken: copy this one to the host, and give device='wgpu'",
            ));
        }
        // The stride of an axis with one element is arbitrary.
        let mut axes = tensor
            .shape()
            .iter()
            .zip(tensor.strides().unwrap_or(&[]))
            .rev();
        let is_dense = |dense: i64, (&len, &stride): (&i64, &i64)| {
            (len == 1 || stride == dense).then_some(dense * len)
        };
        if tensor.num_bytes() > 0 && axes.try_fold(1, is_dense).is_none() {
            return Err(invalid("an operand is not dense"));
        }
        let memory = Memory {
            address: tensor.data_ptr().expose_provenance() + tensor.byte_offset() as usize,
            bytes: tensor.num_bytes(),
        };
        Ok((imported, memory))
    };
    capsules.iter().map(one).collect()
}

fn invalid(cause: impl ToString) -> PyErr {
    PyValueError::new_err(cause.to_string())
}
