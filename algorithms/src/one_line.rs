//! A one-line call from a slice to a `Vec`, with the default options.

use gridstep_core::{Backend, Buffer, DeviceBuffer, Options, Pod, Report, Result, kept};

/// Runs a solver on `input`, and keeps it with both arrays for the next call.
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
