//! Fourier transforms and convolutions.

mod oracle;

use crate::harness::{Case, Outcome, Stop, skip_unless, tests};
use gridstep::Error;
use gridstep::fft::{self, Array, Complex, Ends, Options, Real, Reason, Transform};
use gridstep::{Backend, Buffer, Report};
use gridstep::{Extent, Progress, Rows, Strides};
use oracle::{Exact, Tested, assert_close, exact, first_half, noise, transformed};
use rustfft::FftDirection::{Forward, Inverse};
use std::ops::ControlFlow;

tests! {
    every_way: [a_long_transform_takes_several_passes],
    once: [
        known_cases: Slow,
        every_length: Full,
        doubles: Full,
        large_primes: Slow,
        large_batches_of_awkward_lengths: Slow,
        sixteen_million_points: Full,
        batches_and_axes: Slow,
        real_transforms: Slow,
        powers_of_two_with_kernels_of_their_own: Slow,
        convolutions,
        rows_drive_transforms,
        progress_rises_once,
        inputs_stay_and_bad_ones_are_named,
        checking_mode_agrees: Slow,
    ],
}

/// Checks a transform and its inverse.
fn complex<F: Tested + Real>(
    case: &Case,
    run: gridstep::Options,
    shape: &[usize],
    axes: &[usize],
) -> Result<Report, Stop> {
    let (array, options) = (Array::new(shape).along(axes), Options::default().run(run));
    let points = noise::<Complex<F>>(shape.iter().product());
    let (bins, _) = Transform::forward(&case.backend, &array, &options)?.run(&points)?;
    assert_close(
        &bins,
        &transformed(exact(&points), shape, axes, Forward),
        &array,
    );
    let (back, report) = Transform::inverse(&case.backend, &array, &options)?.run(&points)?;
    assert_close(
        &back,
        &transformed(exact(&points), shape, axes, Inverse),
        ("the inverse of", &array),
    );
    Ok(report)
}

fn lines<F: Tested + Real>(case: &Case, lens: impl IntoIterator<Item = usize>) -> Outcome {
    lens.into_iter()
        .try_for_each(|len| complex::<F>(case, case.options(), &[len], &[0]).map(drop))
}

fn a_long_transform_takes_several_passes(case: &Case) -> Outcome {
    let report = complex::<f32>(case, case.options(), &[1 << 16], &[0])?;
    case.assert_ran_as_asked(report);
    assert!(report.phases > 1);
    Ok(())
}

fn known_cases(case: &Case) -> Outcome {
    let backend = &case.backend;
    let sine = 0.75f64.sqrt();
    let right = [6.0.into(), Exact::new(-1.5, sine), Exact::new(-1.5, -sine)];
    assert_close(
        &fft::forward(backend, &[1.0f32, 2.0, 3.0].map(Complex::from))?,
        &right,
        "1 2 3",
    );
    for len in [4096, 65_536] {
        let mut impulse = vec![Complex::from(0.0f32); len];
        impulse[0].re = 1.0;
        let ones = fft::forward(backend, &impulse)?;
        assert_eq!(ones, vec![Complex::from(1.0); len]);
        assert_eq!(fft::inverse(backend, &ones)?, impulse);
    }
    let bins = [
        Complex::new(4.0f32, 3.0),
        Complex::ZERO,
        Complex::new(0.0, f32::NAN),
    ];
    assert_eq!(fft::inverse_real(backend, &bins, 4)?, [1.0; 4]);
    assert_eq!(
        fft::forward_real(backend, &[1.0f32; 4])?,
        [4.0, 0.0, 0.0].map(Complex::from)
    );
    Ok(())
}

fn every_length(case: &Case) -> Outcome {
    let step = if case.is_emulated() { 13 } else { 1 };
    lines::<f32>(case, (1..=64).chain((65..=2048).step_by(step)))
}

fn doubles(case: &Case) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")?;
    let step = if case.is_emulated() { 101 } else { 1 };
    lines::<f64>(
        case,
        (1..=32)
            .chain((33..=2048).step_by(step))
            .chain([30_030, 65_537, 1 << 17]),
    )
}

fn large_primes(case: &Case) -> Outcome {
    let huge = (!case.is_emulated()).then_some(1_000_003);
    lines::<f32>(
        case,
        [4099, 65_537, 3 * 10_007, 13 * 13 * 13 * 11, 177_147]
            .into_iter()
            .chain(huge)
            .step_by(case.sized(3, 1)),
    )
}

/// They have radices above 13, or are padded to lengths with odd factors.
fn large_batches_of_awkward_lengths(case: &Case) -> Outcome {
    let points: usize = match (case.is_gpu(), case.is_emulated()) {
        (true, _) => 1 << 19,
        (_, true) => 1 << 12,
        _ => 1 << 16,
    };
    for len in [4 * 17, 141, 19 * 23, 29, 3 * 31 * 64]
        .into_iter()
        .take(case.sized(2, 5))
    {
        let count = points.div_ceil(len);
        complex::<f32>(case, case.options(), &[count, len], &[1])?;
        real::<f32>(case, &[len, count], &[0])?;
    }
    Ok(())
}

fn sixteen_million_points(case: &Case) -> Outcome {
    skip_unless(!case.is_emulated(), "it is too slow on an emulated GPU")?;
    let points = noise::<Complex<f32>>(1 << 24);
    let right = transformed(exact(&points), &[1 << 24], &[0], Forward);
    assert_close(&fft::forward(&case.backend, &points)?, &right, "2^24");
    Ok(())
}

const ARRAYS: [(&[usize], &[usize]); 11] = [
    (&[1000, 8], &[1]),
    (&[37, 100], &[1]),
    (&[3, 5000], &[1]),
    (&[64, 128], &[0, 1]),
    (&[2400, 3], &[0]),
    (&[17, 19], &[1, 0]),
    (&[6, 23, 10], &[0, 1, 2]),
    (&[5, 12, 7], &[1]),
    (&[9, 4, 16], &[2, 0]),
    (&[1, 1, 5], &[0, 1]),
    (&[4, 1], &[0, 1]),
];

fn batches_and_axes(case: &Case) -> Outcome {
    ARRAYS
        .into_iter()
        .step_by(case.sized(2, 1))
        .try_for_each(|(shape, axes)| complex::<f32>(case, case.options(), shape, axes).map(drop))
}

/// No batch fills its last tile.
fn powers_of_two_with_kernels_of_their_own(case: &Case) -> Outcome {
    complex::<f32>(case, case.options(), &[1031, 32], &[1])?;
    real::<f32>(case, &[3, 64, 128], &[1, 2])?;
    if !case.is_gpu() {
        return Ok(());
    }
    for log in 1..=21 {
        complex::<f32>(
            case,
            case.options(),
            &[(1 << 15 >> log) + 3, 1 << log],
            &[1],
        )?;
    }
    complex::<f32>(case, case.options(), &[5, 2048, 4], &[1])?;
    real::<f32>(case, &[2, 1 << 20], &[1])?;
    skip_unless(case.limits().float64, "the device has no f64")?;
    complex::<f64>(case, case.options(), &[1024, 1024], &[0, 1]).map(drop)
}

fn rows_drive_transforms(case: &Case) -> Outcome {
    let (extent, options) = (Extent { count: 16, len: 4 }, Options::default());
    let points = noise::<Complex<f32>>(64);
    for (rows, shape, axis) in [
        (Rows::single(64), [1, 1, 64], 2),
        (Rows::uniform(extent), [1, 16, 4], 2),
        (Rows::interleaved(extent), [1, 4, 16], 1),
        (Rows::along([2, 8, 4], 0), [2, 8, 4], 0),
        (Rows::along([2, 8, 4], 1), [2, 8, 4], 1),
        (Rows::along([2, 8, 4], 2), [2, 8, 4], 2),
    ] {
        let array = Array::try_from(&rows)?;
        let (bins, _) = Transform::forward(&case.backend, &array, &options)?.run(&points)?;
        let right = transformed(exact(&points), &shape, &[axis], Forward);
        assert_close(&bins, &right, &rows);
    }
    let none = Array::try_from(&Rows::interleaved(Extent { count: 0, len: 4 }))?;
    let mut transform = Transform::<Complex<f32>, _>::forward(&case.backend, &none, &options)?;
    assert!(transform.run(&[])?.0.is_empty());

    let refusal = |rows| Array::try_from(&rows).err();
    let view = Rows::strided(extent, Strides { row: 8, element: 2 });
    assert_eq!(refusal(view), Some(Reason::StridedRows.into()));
    let ragged = Rows::ragged(&[4, 2]);
    assert_eq!(refusal(ragged), Some(Reason::RaggedRows.into()));
    assert!(refusal(Rows::along([2, 8, 4], 3)).is_some());
    Ok(())
}

/// A convolution launches once for its filter, and once for the signal.
fn progress_rises_once(case: &Case) -> Outcome {
    let mut fractions = Vec::new();
    let mut note = |progress: Progress| {
        fractions.push(progress.fraction());
        ControlFlow::Continue(())
    };
    gridstep::watch(&mut note, || {
        fft::convolve(&case.backend, &[1.0f32; 100], &[0.5; 3])
    })?;
    assert!(fractions.is_sorted() && fractions[0] < 1.0 && fractions.last() == Some(&1.0));
    Ok(())
}

fn real<F: Tested + Real>(case: &Case, shape: &[usize], axes: &[usize]) -> Outcome {
    let (array, options) = (Array::new(shape).along(axes), Options::default());
    let points = noise::<F>(shape.iter().product());
    let right = first_half(
        transformed(exact(&points), shape, axes, Forward),
        shape,
        axes[axes.len() - 1],
    );
    let (bins, _) = Transform::forward_real(&case.backend, &array, &options)?.run(&points)?;
    assert_close(&bins, &right, &array);
    let bins: Vec<_> = right.into_iter().map(Complex::<F>::of).collect();
    let (back, _) = Transform::inverse_real(&case.backend, &array, &options)?.run(&bins)?;
    assert_close(&back, &exact(&points), ("the inverse of", &array));
    Ok(())
}

fn real_transforms(case: &Case) -> Outcome {
    let long = [1009, 2018, 6000, 1 << 15].into_iter();
    for len in ((1..=40).step_by(case.sized(39, 1))).chain(long.step_by(case.sized(3, 1))) {
        real::<f32>(case, &[len], &[0])?;
    }
    ARRAYS
        .into_iter()
        .step_by(case.sized(6, 1))
        .try_for_each(|(shape, axes)| real::<f32>(case, shape, axes))?;
    match case.limits().float64 {
        true => real::<f64>(case, &[6, 3000], &[0, 1]),
        false => Ok(()),
    }
}

fn convolved<T: Tested>(
    case: &Case,
    [rows, len, taps]: [usize; 3],
    ends: Ends,
) -> Result<Report, Stop> {
    let (points, filter) = (noise::<T>(rows * len), noise::<T>(taps));
    let kept = if ends == Ends::Circular {
        len
    } else {
        len + taps - 1
    };
    let mut right = vec![Exact::ZERO; rows * kept];
    for (at, point) in points.iter().enumerate() {
        for (delay, tap) in filter.iter().enumerate() {
            right[at / len * kept + (at % len + delay) % kept] += point.exact() * tap.exact();
        }
    }
    let mut transform = Transform::convolution(
        &case.backend,
        Extent { count: rows, len },
        &filter,
        ends,
        &Options::default(),
    )?;
    let (found, report) = transform.run(&points)?;
    assert_close(&found, &right, (rows, len, taps, ends));
    Ok(report)
}

fn convolutions(case: &Case) -> Outcome {
    for ends in [Ends::Circular, Ends::Linear] {
        for sizes in [
            [1, 1, 1],
            [3, 16, 16],
            [2, 60, 7],
            [1, 101, 101],
            [2, 5000, 33],
        ] {
            convolved::<Complex<f32>>(case, sizes, ends)?;
        }
    }
    let report = convolved::<Complex<f32>>(case, [1, 1 << 16, 50], Ends::Circular)?;
    assert!(
        report.launches == 1 || report.way == gridstep::Way::Relaunch,
        "{report:?}"
    );
    // Its middle pass works on rows, on a GPU.
    convolved::<Complex<f32>>(
        case,
        [2, if case.is_emulated() { 1 << 16 } else { 5 << 17 }, 5],
        Ends::Circular,
    )?;
    convolved::<f32>(case, [3, 300, 500], Ends::Linear)?;
    let found = fft::convolve(&case.backend, &[1.0f32, 2.0, 3.0], &[0.0, 1.0, 0.5])?;
    assert_close(
        &found,
        &exact(&[0.0, 1.0, 2.5, 4.0, 1.5]),
        "NumPy's example",
    );
    Ok(())
}

fn inputs_stay_and_bad_ones_are_named(case: &Case) -> Outcome {
    let (backend, options) = (&case.backend, &Options::default());
    let plan = |array: Array| Transform::<Complex<f32>, _>::forward(backend, &array, options);
    let points = noise(8192);
    let (input, output) = (backend.upload(&points)?, backend.allocate(8192)?);
    let mut transform = plan(Array::new(&[8192]))?;
    transform.enqueue(&input, &output)?;
    transform.finish()?;
    assert_eq!(input.download()?, points);

    let short = Error::WrongLength {
        array: "output",
        len: 8,
        needed: 8192,
    };
    assert_eq!(transform.enqueue(&input, &output.slice(..8)?), Err(short));
    assert_eq!(
        transform.enqueue(&input, &input),
        Err(gridstep::Error::AliasedBuffer)
    );
    assert!(
        plan(Array::rows(Extent {
            count: 0,
            len: 1 << 40
        }))?
        .run(&[])?
        .0
        .is_empty()
    );
    for (array, error) in [
        (
            Array::rows(Extent { count: 3, len: 0 }),
            Error::from(Reason::EmptyAxis { axis: 1 }),
        ),
        (
            Array::new(&[4]).along(&[1]),
            Error::from(Reason::NoSuchAxis { axis: 1, axes: 1 }),
        ),
        (
            Array::new(&[4, 4]).along(&[1, 1]),
            Error::from(Reason::RepeatedAxis { axis: 1 }),
        ),
        (Array::new(&[4]).along(&[]), Error::from(Reason::NoAxis)),
    ] {
        assert_eq!(plan(array).err(), Some(error));
    }
    let huge = plan(Array::new(&[usize::MAX, 1 << 40])).err();
    assert!(
        matches!(huge, Some(gridstep::Error::OutOfMemory { .. })),
        "{huge:?}"
    );
    let long_filter = Transform::convolution(
        backend,
        Extent { count: 1, len: 2 },
        &[1.0f32; 3],
        Ends::Circular,
        options,
    );
    assert_eq!(
        long_filter.err(),
        Some(Reason::BadFilter { len: 3, most: 2 }.into())
    );
    Ok(())
}

fn checking_mode_agrees(case: &Case) -> Outcome {
    complex::<f32>(case, case.options().checking(1), &[4099], &[0]).map(drop)
}
