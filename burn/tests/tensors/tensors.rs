//! Inputs, and ways to look at results.

use burn_tensor::kind::Basic;
use burn_tensor::{DType, Device, Tensor, TensorData, s};
use rand::prelude::*;

/// Values from -1 to 1.
pub(crate) fn random<const D: usize>(device: &Device, shape: [usize; D], seed: u64) -> Tensor<D> {
    let mut random = StdRng::seed_from_u64(seed);
    let values = (0..shape.iter().product()).map(|_| random.random_range(-1.0f32..1.0));
    Tensor::from_data(TensorData::new(values.collect(), shape), device)
}

/// A tensor of this shape in each way that it can lie in memory.
pub(crate) fn views(
    device: &Device,
    shape @ [outer, middle, inner]: [usize; 3],
    seed: u64,
) -> [Tensor<3>; 5] {
    [
        random(device, shape, seed),
        random(device, [inner, outer, middle], seed).permute([1, 2, 0]),
        random(device, [outer + 64, middle, inner + 3], seed).slice(s![64.., .., ..inner]),
        random(device, [outer, 1, inner], seed).expand(shape),
        // The result of an operation has padded rows on a GPU, and under fusion no memory yet.
        random(device, shape, seed) * 0.5 + 0.25,
    ]
}

pub(crate) fn values<const D: usize, K: Basic>(tensor: &Tensor<D, K>) -> Vec<f64> {
    tensor.to_data().iter().collect()
}

/// Each line along `dim`.
pub(crate) fn lines<const D: usize, K: Basic>(tensor: &Tensor<D, K>, dim: usize) -> Vec<Vec<f64>> {
    let (all, dims) = (values(tensor), tensor.dims());
    let inner: usize = dims[dim + 1..].iter().product();
    let line = |nth: usize| {
        (0..dims[dim])
            .map(|at| all[(nth / inner * dims[dim] + at) * inner + nth % inner])
            .collect()
    };
    (0..all.len() / dims[dim]).map(line).collect()
}

#[track_caller]
pub(crate) fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let scale = expected
        .iter()
        .fold(1e-3, |most, value| value.abs().max(most));
    let is_close = found
        .iter()
        .zip(expected)
        .all(|(one, other)| (one - other).abs() <= tolerance * scale);
    assert!(
        is_close && found.len() == expected.len(),
        "{found:?} is not {expected:?}"
    );
}

/// Converted on the host, so that no test rests on a device's own casts.
pub(crate) fn converted<const D: usize>(tensor: &Tensor<D>, dtype: DType) -> Tensor<D> {
    Tensor::from_data(
        tensor.to_data().convert_dtype(dtype),
        (&tensor.device(), dtype),
    )
}

/// Whether a solve or a transform is refused for its type, as it must be in one case alone.
pub(crate) fn is_refused<const D: usize>(tensor: &Tensor<D>) -> bool {
    let is_refused = gridstep_burn::rfft(tensor.clone(), -1, None).is_err();
    assert_eq!(
        is_refused,
        tensor.dtype() == DType::BF16 && format!("{:?}", tensor.device()).contains("Cpu(")
    );
    is_refused
}

/// The float types that the device has, each with the error that it allows.
pub(crate) fn floats(device: &Device, limits: &gridstep::Limits) -> Vec<(DType, f64)> {
    let all = [
        (DType::F16, 4e-3, limits.float16),
        (DType::BF16, 3e-2, limits.int16),
        (DType::F64, 1e-12, limits.float64),
    ];
    let own = all
        .into_iter()
        .filter(|&(dtype, _, has)| has && device.supports_dtype(dtype));
    own.map(|(dtype, error, _)| (dtype, error)).collect()
}

/// Compares the gradient of a weighted sum of the outputs with central differences, in every element.
#[track_caller]
pub(crate) fn assert_gradients<const N: usize>(
    inputs: [Tensor<2>; N],
    call: impl Fn([Tensor<2>; N]) -> Vec<Tensor<2>>,
) {
    const STEP: f64 = 4e-3;
    let device = inputs[0].device();
    let (tracking, data) = (
        device.clone().autodiff(),
        inputs.each_ref().map(Tensor::to_data),
    );
    let weights: Vec<_> = call(inputs.clone())
        .iter()
        .zip(90..)
        .map(|(output, seed)| random(&device, output.dims(), seed))
        .collect();
    let leaves = data
        .clone()
        .map(|data| Tensor::from_data(data, &tracking).require_grad());
    let terms = call(leaves.clone()).into_iter().zip(&weights);
    let terms =
        terms.map(|(output, weight)| output * Tensor::from_data(weight.to_data(), &tracking));
    let gradients = terms
        .map(Tensor::sum)
        .reduce(|one, other| one + other)
        .unwrap()
        .backward();

    let weights: Vec<_> = weights.iter().flat_map(values).collect();
    for (nth, leaf) in leaves.iter().enumerate() {
        let loss = |element: usize, step: f64| {
            let mut moved: Vec<f32> = data[nth].iter().collect();
            moved[element] += step as f32;
            let mut inputs = inputs.clone();
            inputs[nth] = Tensor::from_data(TensorData::new(moved, leaf.dims()), &device);
            call(inputs)
                .iter()
                .flat_map(values)
                .zip(&weights)
                .map(|(value, weight)| value * weight)
                .sum::<f64>()
        };
        let slopes: Vec<_> = (0..data[nth].num_elements())
            .map(|at| (loss(at, STEP) - loss(at, -STEP)) / (2.0 * STEP))
            .collect();
        assert_close(&values(&leaf.grad(&gradients).unwrap()), &slopes, 5e-3);
    }
}
