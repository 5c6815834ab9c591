//! The transforms.

use crate::tensors::{
    assert_close, assert_gradients, converted, floats, is_refused, lines, random, values, views,
};
use burn_tensor::{Device, Tensor};
use gridstep::Limits;
use gridstep_burn::{Error, FloatExt};
use rustfft::{FftPlanner, num_complex::Complex64};

crate::tests![
    every_view_is_transformed_along_every_dimension,
    every_type_and_length_is_transformed,
    gradients_match_differences,
    bad_calls_are_errors,
];

#[track_caller]
fn assert_transforms(
    real: &Tensor<3>,
    imag: &Tensor<3>,
    dim: usize,
    n: Option<usize>,
    tolerance: f64,
) {
    let len = n.unwrap_or(real.dims()[dim]);
    let points = |real: &Tensor<3>, imag: &Tensor<3>, len: usize| -> Vec<Vec<_>> {
        let line = |(real, imag): (Vec<f64>, Vec<f64>)| {
            let own = real
                .into_iter()
                .zip(imag)
                .map(|(real, imag)| Complex64::new(real, imag));
            own.chain(std::iter::repeat(Complex64::ZERO))
                .take(len)
                .collect()
        };
        lines(real, dim)
            .into_iter()
            .zip(lines(imag, dim))
            .map(line)
            .collect()
    };
    let compare =
        |(real, imag): &(Tensor<3>, Tensor<3>), expected: &[Vec<Complex64>], kept: usize| {
            assert_eq!(real.dims()[dim], kept);
            let flat = |lines: &[Vec<Complex64>]| {
                lines
                    .iter()
                    .flat_map(|line| &line[..kept])
                    .flat_map(|point| [point.re, point.im])
                    .collect::<Vec<_>>()
            };
            assert_close(&flat(&points(real, imag, kept)), &flat(expected), tolerance);
        };
    let forward = |mut lines: Vec<Vec<Complex64>>| {
        lines
            .iter_mut()
            .for_each(|line| FftPlanner::new().plan_fft_forward(len).process(line));
        lines
    };

    let (signal, bins) = (
        points(real, imag, len),
        real.clone().grid_cfft(imag.clone(), dim, n),
    );
    assert_eq!(bins.0.dtype(), real.dtype());
    compare(&bins, &forward(signal.clone()), len);
    compare(&bins.0.grid_icfft(bins.1, dim, None), &signal, len);

    let (signal, bins) = (
        points(real, &real.zeros_like(), len),
        real.clone().grid_rfft(dim, n),
    );
    compare(&bins, &forward(signal.clone()), len / 2 + 1);
    let back = bins
        .0
        .grid_irfft(bins.1, dim, (len % 2 == 1).then_some(len));
    compare(&(back.clone(), back.zeros_like()), &signal, len);
}

fn every_view_is_transformed_along_every_dimension(device: &Device, _: &Limits) {
    let [real, imag] = [1, 2].map(|seed| views(device, [3, 20, 6], seed));
    for nth in 0..5 {
        for dim in 0..3 {
            assert_transforms(&real[nth], &imag[(nth + 1) % 5], dim, None, 1e-5);
        }
    }
}

fn every_type_and_length_is_transformed(device: &Device, limits: &Limits) {
    let [real, imag] = [3, 4].map(|seed| random(device, [1, 3, 10], seed));
    for n in [1, 4, 17] {
        assert_transforms(&real, &imag, 2, Some(n), 1e-5);
    }
    for (dtype, error) in floats(device, limits) {
        let [real, imag] = [&real, &imag].map(|part| converted(part, dtype));
        if !is_refused(&real) {
            assert_transforms(&real, &imag, 2, None, error);
        }
    }
}

fn gradients_match_differences(device: &Device, _: &Limits) {
    let cases = [(1, Some(5)), (1, Some(4)), (0, None)];
    for &(dim, n) in &cases[..if crate::is_full() { cases.len() } else { 1 }] {
        assert_gradients(
            [5, 6].map(|seed| random(device, [3, 4], seed)),
            |[real, imag]| {
                let pairs = [
                    real.clone().grid_rfft(dim, n),
                    real.clone().grid_cfft(imag.clone(), dim, n),
                    real.clone().grid_icfft(imag.clone(), dim, n),
                ];
                pairs
                    .into_iter()
                    .flat_map(<[_; 2]>::from)
                    .chain([real.grid_irfft(imag, dim, n)])
                    .collect()
            },
        );
    }
}

fn bad_calls_are_errors(device: &Device, _: &Limits) {
    let signal = random(device, [2, 4], 7);
    let empty = gridstep_burn::rfft(signal.clone(), 1, Some(0)).unwrap_err();
    assert_eq!(
        empty,
        gridstep::Error::from(gridstep::fft::Reason::EmptyAxis { axis: 1 }).into()
    );
    assert!(gridstep_burn::rfft(signal.clone(), 1, Some(usize::MAX)).is_err());
    let unlike = gridstep_burn::cfft(signal.clone(), random(device, [2, 3], 8), 1, None);
    assert!(matches!(
        unlike,
        Err(Error::WrongShape {
            operand: "imag",
            ..
        })
    ));
    assert_eq!(values(&signal.grid_rfft(1, None).0).len(), 6);
}
