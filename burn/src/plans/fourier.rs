//! Transforms. gridstep keeps the parts of a complex number together, and Burn keeps them apart.

use super::{Call, Plan};
use crate::error::Result;
use crate::task::Task;
use gridstep::cubecl::calculate_cube_count_elemwise;
use gridstep::fft::{Array, Options, Real, Sample, Transform};
use gridstep::prelude::*;

struct Transforming<I, O> {
    transform: Transform<I, O>,
    /// The words of a real number.
    width: usize,
    /// Where the input and the output are complex, their parts side by side.
    woven: (Option<DeviceBuffer<I>>, Option<DeviceBuffer<O>>),
}

pub(super) fn plan<F: Real>(
    backend: &AnyBackend,
    task: &Task,
    is_real: bool,
    is_inverse: bool,
) -> Result<Box<dyn Plan>> {
    if task.len() == 0 {
        return Err(
            gridstep::Error::from(gridstep::fft::Reason::EmptyAxis { axis: task.dim }).into(),
        );
    }
    let (array, options) = (
        &Array::new(&task.extents()).along(&[1]),
        &Options::default(),
    );
    match (is_real, is_inverse) {
        (true, false) => boxed::<F, _, _>(
            backend,
            Transform::<F, _>::forward_real(backend, array, options)?,
        ),
        (true, true) => boxed::<F, _, _>(
            backend,
            Transform::<_, F>::inverse_real(backend, array, options)?,
        ),
        (false, false) => boxed::<F, _, _>(
            backend,
            Transform::<gridstep::fft::Complex<F>, _>::forward(backend, array, options)?,
        ),
        (false, true) => boxed::<F, _, _>(
            backend,
            Transform::<gridstep::fft::Complex<F>, _>::inverse(backend, array, options)?,
        ),
    }
}

fn boxed<F, I: Sample, O: Sample>(
    backend: &AnyBackend,
    transform: Transform<I, O>,
) -> Result<Box<dyn Plan>> {
    fn woven<F, T: Sample>(backend: &AnyBackend, len: usize) -> Result<Option<DeviceBuffer<T>>> {
        let words = len as u64 * size_of::<T>() as u64 / 4;
        gridstep::check_range("the words of a transform", words, 0..=u32::MAX.into())?;
        Ok((size_of::<T>() > size_of::<F>())
            .then(|| backend.allocate(len))
            .transpose()?)
    }
    let woven = (
        woven::<F, I>(backend, transform.input_len())?,
        woven::<F, O>(backend, transform.output_len())?,
    );
    Ok(Box::new(Transforming {
        transform,
        width: size_of::<F>() / 4,
        woven,
    }))
}

impl<I: Sample, O: Sample> Plan for Transforming<I, O> {
    fn enqueue(&mut self, call: &Call) -> Result<()> {
        let (client, width) = (call.backend.queue().client(), self.width);
        let grid = |words| {
            let lanes = CubeDim::new(client, words);
            (calculate_cube_count_elemwise(client, words, lanes), lanes)
        };
        let input = match &self.woven.0 {
            Some(woven) => {
                let part = width * woven.len();
                let (cubes, lanes) = grid(part);
                let [real, imag] = [
                    words(&call.input::<u32>(0, part)?),
                    words(&call.input::<u32>(1, part)?),
                ];
                weave::launch(
                    client,
                    cubes,
                    lanes,
                    real,
                    imag,
                    words(woven),
                    part as u32,
                    width,
                );
                woven.clone()
            }
            None => call.input(0, self.transform.input_len())?,
        };
        let output = match &self.woven.1 {
            Some(woven) => woven.clone(),
            None => call.output(0, self.transform.output_len())?,
        };
        self.transform.enqueue(&input, &output)?;
        output.poison_if_failed()?;
        if self.woven.1.is_some() {
            let part = width * output.len();
            let (cubes, lanes) = grid(part);
            let parts = words(&call.output::<u32>(0, 2 * part)?);
            unweave::launch(
                client,
                cubes,
                lanes,
                words(&output),
                parts,
                part as u32,
                width,
            );
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.transform.finish().map(drop)?)
    }
}

fn words<T: gridstep::Pod>(buffer: &DeviceBuffer<T>) -> BufferArg {
    // SAFETY: the handle spans the buffer's elements, which are whole words. The kernels below stay
    // inside them, since `part` is the length from which each of their buffers was made.
    unsafe { BufferArg::from_raw_parts(buffer.handle(), buffer.len() * size_of::<T>() / 4) }
}

#[cube(launch)]
fn weave(real: &[u32], imag: &[u32], woven: &mut [u32], part: u32, #[comptime] width: usize) {
    if ABSOLUTE_POS < part as usize {
        let at = 2 * ABSOLUTE_POS - ABSOLUTE_POS % width;
        woven[at] = real[ABSOLUTE_POS];
        woven[at + width] = imag[ABSOLUTE_POS];
    }
}

#[cube(launch)]
fn unweave(woven: &[u32], parts: &mut [u32], part: u32, #[comptime] width: usize) {
    if ABSOLUTE_POS < part as usize {
        let at = 2 * ABSOLUTE_POS - ABSOLUTE_POS % width;
        parts[ABSOLUTE_POS] = woven[at];
        parts[part as usize + ABSOLUTE_POS] = woven[at + width];
    }
}
