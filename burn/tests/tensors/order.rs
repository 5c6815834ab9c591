//! Sorts and top-K.

use crate::tensors::{assert_gradients, converted, floats, lines, random, values, views};
use burn_tensor::kind::Ordered;
use burn_tensor::{DType, Device, Int, Tensor};
use gridstep::{Limits, kernels_compiled};
use gridstep_burn::{Direction, Error, OrderExt};

crate::tests![
    every_view_is_ranked_along_every_dimension,
    every_type_keeps_its_values,
    gradients_match_differences,
    a_failed_selection_has_a_gradient_of_nan,
    a_new_k_compiles_nothing,
    threads_share_a_device,
    bad_calls_are_errors,
];

#[track_caller]
fn assert_ranked<const D: usize, K: Ordered>(
    input: &Tensor<D, K>,
    dim: usize,
    sign: f64,
    (ranked, indices): (Tensor<D, K>, Tensor<D, Int>),
) {
    assert_eq!(
        (ranked.dtype(), indices.dtype()),
        (input.dtype(), input.device().settings().int_dtype.into())
    );
    let mut dims = input.dims();
    dims[dim] = ranked.dims()[dim];
    assert_eq!([ranked.dims(), indices.dims()], [dims; 2]);
    for ((line, ranked), indices) in lines(input, dim)
        .iter()
        .zip(lines(&ranked, dim))
        .zip(lines(&indices, dim))
    {
        let mut order: Vec<_> = (0..line.len()).collect();
        order.sort_by(|&one, &other| {
            (sign * line[one])
                .partial_cmp(&(sign * line[other]))
                .unwrap()
        });
        let expected = order[..dims[dim]]
            .iter()
            .map(|&at| (line[at], at as f64))
            .unzip();
        assert_eq!((ranked, indices), expected);
    }
}

fn every_view_is_ranked_along_every_dimension(device: &Device, _: &Limits) {
    for input in views(device, [3, 21, 13], 1) {
        for dim in 0..3 {
            assert_ranked(&input, dim, 1.0, input.clone().grid_sort_with_indices(dim));
            let best = input.clone().grid_topk_with_indices(2, dim as i32 - 3);
            assert_eq!(best.0.dims()[dim], 2);
            assert_ranked(&input, dim, -1.0, best);
        }
    }
    let long = random(device, [40_000], 2);
    let (sorted, indices) = (
        long.clone().grid_sort_descending(0),
        long.clone().grid_argsort_descending(0),
    );
    assert_eq!(sorted.dims(), [40_000]);
    assert_ranked(&long, 0, -1.0, (sorted, indices));
}

fn every_type_keeps_its_values(device: &Device, limits: &Limits) {
    let input = random(device, [3, 17], 3) * 50.0 + 50.0;
    for (dtype, _) in floats(device, limits) {
        let input = converted(&input, dtype);
        assert_ranked(&input, 1, -1.0, input.clone().grid_topk_with_indices(5, 1));
    }
    for dtype in [DType::I32, DType::U32, DType::I64, DType::U8]
        .into_iter()
        .filter(|&dtype| device.supports_dtype(dtype))
    {
        let input = input.clone().int().cast(dtype);
        assert_ranked(&input, 1, 1.0, input.clone().grid_sort_with_indices(1));
    }
    let odd = Tensor::<1>::from_floats([f32::NAN, 0.0, f32::INFINITY, -0.0, -1.0], device);
    assert_eq!(values(&odd.grid_argsort(0)), [4.0, 1.0, 3.0, 2.0, 0.0]);
}

fn gradients_match_differences(device: &Device, _: &Limits) {
    let input = Tensor::<2>::from_floats(
        [
            [0.3, -0.7, 0.9, 0.1],
            [0.8, 0.2, -0.4, 0.5],
            [-0.6, 0.4, 0.0, 0.7],
        ],
        device,
    );
    assert_gradients([input], |[x]| {
        vec![
            x.clone().grid_sort(1),
            x.clone().grid_sort_descending(0),
            x.grid_topk(2, 0),
        ]
    });
}

/// The harness shows it as skipped.
#[cfg(feature = "fusion")]
fn a_failed_selection_has_a_gradient_of_nan(_: &Device, _: &Limits) {
    unreachable!("under fusion a tensor has no handle to share");
}

/// A top-K of what a cancelled run has left fails too, and has indices of -1. Under fusion a tensor
/// has no handle to share.
#[cfg(not(feature = "fusion"))]
fn a_failed_selection_has_a_gradient_of_nan(device: &Device, _: &Limits) {
    use burn_cubecl::CubeBackend;
    use gridstep::{AnyBackend, Buffer, DeviceBuffer, apsp};

    let input = random(device, [1, 16], 9).abs();
    let primitive = input.clone().try_into_primitive::<CubeBackend>().unwrap();
    let backend = AnyBackend::from_client(primitive.client).unwrap();
    let matrix = DeviceBuffer::<f32>::from_handle(&backend, primitive.handle, 16).unwrap();
    let mut solver = apsp::Solver::new(&backend, 4, 1, &apsp::Options::default()).unwrap();
    _ = gridstep::watch(&mut |_| std::ops::ControlFlow::Break(()), || {
        solver.enqueue(&matrix)
    });
    assert_eq!(matrix.check(), Err(gridstep::Error::Cancelled));

    for k in [2, 16] {
        let leaf = input.clone().autodiff().require_grad();
        let (best, indices) = leaf.clone().grid_topk_with_indices(k, 1);
        assert_eq!(values(&indices), vec![-1.0; k]);
        let gradient = values(&leaf.grad(&best.sum().backward()).unwrap());
        assert!(gradient[0].is_nan() && gradient.iter().all(|own| own.is_nan() || *own == 0.0));
    }
}

fn a_new_k_compiles_nothing(device: &Device, _: &Limits) {
    let input = random(device, [20, 3000], 4);
    // Under fusion, nothing is compiled before it is read.
    values(&input.clone().grid_topk(50, 1));
    let compiled = kernels_compiled();
    assert!(compiled > 0);
    for k in [1, 7, 49, 100, 256] {
        assert_ranked(&input, 1, -1.0, input.clone().grid_topk_with_indices(k, 1));
        assert_eq!(kernels_compiled(), compiled, "k = {k}");
    }
}

fn threads_share_a_device(device: &Device, _: &Limits) {
    let input = random(device, [4, 500], 5);
    std::thread::scope(|scope| {
        for shift in 0..3 {
            let own = input.clone() + shift;
            scope.spawn(move || {
                (0..5).for_each(|_| {
                    assert_ranked(&own, 1, 1.0, own.clone().grid_sort_with_indices(1))
                })
            });
        }
    });
    gridstep_burn::release(device).unwrap();
    assert_ranked(&input, 1, 1.0, input.clone().grid_sort_with_indices(1));
}

fn bad_calls_are_errors(device: &Device, _: &Limits) {
    let top = |k, dim| {
        gridstep_burn::topk(random(device, [2, 3], 6), k, dim, Direction::Descending)
            .map(|(values, _)| values.dims())
    };
    assert_eq!(top(1, -3), Err(Error::NoSuchDimension { dim: -3, rank: 2 }));
    assert_eq!(
        top(4, 1),
        Err(gridstep::Error::from(gridstep::topk::Reason::TooFewValues { k: 4, len: 3 }).into())
    );
    assert_eq!(top(0, 1), Ok([2, 0]));
    assert_eq!(
        Tensor::<2>::empty([0, 5], device).grid_sort(1).dims(),
        [0, 5]
    );
}
