//! Fourier transforms. A complex tensor is a pair of real ones, as in `burn-signal`.

use super::{dim_of, matched, working_type};
use crate::backends::Ops;
use crate::error::Result;
use crate::plans::prepare;
use crate::task::{Kind, Task};
use burn_core::backend::Dispatch;
use burn_tensor::{AsIndex, Tensor};

/// NumPy's `rfft` along `dim`: the real and the imaginary parts of the first `n / 2 + 1` bins.
///
/// The signal is first cut or padded with zeros to `n` points, of which there may be any number but none.
/// Sign, scale and error are those of [`gridstep::fft`]. Half precision is computed in `f32`.
///
/// ```
/// # use burn_tensor::{Device, Tensor};
/// let signal = Tensor::<1>::from_floats([1.0, 2.0, 3.0], &Device::default());
/// let (real, imag) = gridstep_burn::rfft(signal.clone(), 0, None)?;
/// assert!(gridstep_burn::irfft(real, imag, 0, Some(3))?.all_close(signal, None, None));
/// # Ok::<(), gridstep_burn::Error>(())
/// ```
pub fn rfft<const D: usize>(
    signal: Tensor<D>,
    dim: impl AsIndex,
    n: Option<usize>,
) -> Result<(Tensor<D>, Tensor<D>)> {
    transform(signal, None, dim_of::<D>(dim)?, n, [true, false]).map(parts)
}

/// NumPy's `irfft`, the inverse of [`rfft`]: `n` points, or by default `2 * (bins - 1)`.
pub fn irfft<const D: usize>(
    real: Tensor<D>,
    imag: Tensor<D>,
    dim: impl AsIndex,
    n: Option<usize>,
) -> Result<Tensor<D>> {
    let dim = dim_of::<D>(dim)?;
    let n = n.unwrap_or(2 * real.dims()[dim].saturating_sub(1));
    transform(real, Some(imag), dim, Some(n), [true, true])
}

/// NumPy's `fft`: as [`rfft`], of a complex signal and with all `n` bins.
pub fn cfft<const D: usize>(
    real: Tensor<D>,
    imag: Tensor<D>,
    dim: impl AsIndex,
    n: Option<usize>,
) -> Result<(Tensor<D>, Tensor<D>)> {
    transform(real, Some(imag), dim_of::<D>(dim)?, n, [false, false]).map(parts)
}

/// NumPy's `ifft`, the inverse of [`cfft`].
pub fn icfft<const D: usize>(
    real: Tensor<D>,
    imag: Tensor<D>,
    dim: impl AsIndex,
    n: Option<usize>,
) -> Result<(Tensor<D>, Tensor<D>)> {
    transform(real, Some(imag), dim_of::<D>(dim)?, n, [false, true]).map(parts)
}

fn transform<const D: usize>(
    real: Tensor<D>,
    imag: Option<Tensor<D>>,
    dim: usize,
    n: Option<usize>,
    [is_real, is_inverse]: [bool; 2],
) -> Result<Tensor<D>> {
    let real = real.dequantize();
    let imag = imag
        .map(|imag| matched("imag", imag.dequantize(), &real))
        .transpose()?;
    let (device, dtype, mut shape) = (real.device(), real.dtype(), real.shape());
    shape[dim] = n.unwrap_or(shape[dim]);
    let task = Task {
        kind: Kind::Transform {
            is_real,
            is_inverse,
        },
        dtype: working_type(&real)?,
        shape,
        dim,
    };
    prepare(&device, &task)?;
    if task.lines() == 0 {
        return Ok(Tensor::empty(task.outputs().remove(0).0, (&device, dtype)));
    }
    let working = task.dtype;
    let len = if is_inverse { task.bins() } else { task.len() };
    let ready = |part: Tensor<D>| resized(part, dim, len).cast(working).into_dispatch();
    let result = match imag {
        Some(imag) => Dispatch::transform_complex(ready(real), ready(imag), task),
        None => Dispatch::transform_real(ready(real), task),
    };
    Ok(Tensor::<D>::from_dispatch(result).cast(dtype))
}

fn resized<const D: usize>(tensor: Tensor<D>, dim: usize, len: usize) -> Tensor<D> {
    let mut missing = tensor.shape();
    let own = std::mem::take(&mut missing[dim]);
    if own >= len {
        return if own == len {
            tensor
        } else {
            tensor.narrow(dim, 0, len)
        };
    }
    missing[dim] = len - own;
    let zeros = Tensor::zeros(missing, (&tensor.device(), tensor.dtype()));
    Tensor::cat(vec![tensor, zeros], dim)
}

fn parts<const D: usize>(both: Tensor<D>) -> (Tensor<D>, Tensor<D>) {
    let half = both.dims()[0] / 2;
    (both.clone().slice_dim(0, ..half), both.slice_dim(0, half..))
}
