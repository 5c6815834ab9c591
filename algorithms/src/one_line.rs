//! What one-line calls share.

use gridstep_core::{Backend, Buffer, DeviceBuffer, Options, Pod, Report, Result, kept};

/// Runs a solver with the default options on `input`, and keeps it with both arrays for the next call.
///
/// `plan` gives the solver and the length of its output. `key` holds all that they depend on, besides their types
/// and the length of the input.
pub(crate) fn call<S: Send + 'static, I: Pod, O: Pod>(
    backend: &impl Backend,
    key: impl PartialEq + Send + 'static,
    input: &[I],
    plan: impl FnOnce() -> Result<(S, usize)>,
    enqueue: impl FnOnce(&mut S, &DeviceBuffer<I>, &DeviceBuffer<O>) -> Result<()>,
    finish: fn(&mut S) -> Result<Report>,
) -> Result<Vec<O>> {
    let with_arrays = || {
        let (solver, output_len) = plan()?;
        let from = backend.allocate(input.len())?;
        Ok((solver, from, backend.allocate(output_len)?))
    };
    let (options, key) = (Options::default(), (key, input.len()));
    kept::with(backend, &options, key, with_arrays, |(solver, from, to)| {
        from.upload(input)?;
        enqueue(solver, from, to)?;
        // The download's wait serves `finish` too.
        let output = to.download()?;
        finish(solver).map(|_| output)
    })
}

/// As [`kept::memory`], unless the caller has set a `budget`. What is kept could exceed that.
pub(crate) fn within<T>(
    backend: &impl Backend,
    budget: Option<u64>,
    key: impl PartialEq + Send + 'static,
    call: impl FnOnce() -> Result<T>,
) -> Result<T> {
    match budget {
        Some(_) => call(),
        None => kept::memory(backend, key, call),
    }
}
