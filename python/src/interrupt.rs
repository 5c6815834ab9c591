//! Work without the GIL, which Ctrl-C ends.

use crate::error::exception;
use gridstep::Result;
use pyo3::prelude::*;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Taking the GIL may cost a switch interval, so signals are looked for only so often.
pub(crate) const PERIOD: Duration = Duration::from_millis(50);

/// Calls `work` without the GIL. An exception from a signal's handler cancels its jobs, and is the result.
pub(crate) fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let (mut raised, mut looked) = (None, Instant::now());
    let mut look = |_| {
        if raised.is_none() && looked.elapsed() >= PERIOD {
            raised = Python::try_attach(|py| py.check_signals().err()).flatten();
            looked = Instant::now();
        }
        match raised {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    };
    let outcome = py.detach(|| gridstep::watch(&mut look, work));
    raised.map_or_else(|| outcome.map_err(exception), Err)
}
