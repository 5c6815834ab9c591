//! The exception for each of the library's errors.

use gridstep::Error;
use gridstep::graph::Reason;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};

pyo3::import_exception!(scipy.sparse.csgraph, NegativeCycleError);

pub(crate) fn exception(error: Error) -> PyErr {
    let text = error.to_string();
    match (&error, error.reason()) {
        (_, Some(Reason::NegativeCycle { .. })) => NegativeCycleError::new_err(text),
        (Error::OutOfMemory { .. } | Error::DeviceFull { .. } | Error::HostFull { .. }, _) => {
            PyMemoryError::new_err(format!("{text}: give smaller parts of the problem"))
        }
        (Error::Unsupported { .. }, _) => PyTypeError::new_err(format!(
            "{text}: convert the data to a type of 32 bits, or use another device"
        )),
        (Error::Unavailable { .. }, _) => {
            PyValueError::new_err(format!("{text}; gridstep.devices() lists the devices"))
        }
        (
            Error::Algorithm(_)
            | Error::OutOfRange { .. }
            | Error::UnknownBackend { .. }
            | Error::Unusable(_)
            | Error::WrongLength { .. },
            _,
        ) => PyValueError::new_err(text),
        _ => PyRuntimeError::new_err(text),
    }
}
