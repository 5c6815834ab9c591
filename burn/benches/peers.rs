//! gridstep against Burn's own calls, on the device that `BURN_DEVICE` names. It prints a Markdown table.
//!
//! Both get the same tensor, and their results are compared first. A time is the median of five batches of
//! calls, each ended by a wait. Build it without fusion, since cubek is called on bare tensors.

use burn_tensor::{Device, Distribution, Tensor};

use gridstep_burn::OrderExt;
use std::time::Instant;

type Call<'a> = &'a dyn Fn() -> Tensor<2>;

const BATCH_SECONDS: f64 = 0.05;

/// The seconds of a call, and those until it has returned.
fn time(device: &Device, call: Call) -> [f64; 2] {
    let batch = |calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| drop(call()));
        let enqueued = start.elapsed();
        device.sync().expect("the device works");
        [start.elapsed(), enqueued].map(|time| time.as_secs_f64() / f64::from(calls))
    };
    let calls = (BATCH_SECONDS / batch(1)[0]).ceil() as u32;
    let mut batches = [calls; 5].map(batch);
    batches.sort_by(|one, other| one[0].total_cmp(&other[0]));
    [batches[2][0], batch(1)[1]]
}

fn row(name: &str, tolerance: f32, ours: Call, theirs: Call) {
    let (found, expected) = (ours(), theirs());
    let device = found.device();
    let [found, expected] =
        [found, expected].map(|tensor| tensor.into_data().iter::<f32>().collect::<Vec<_>>());
    let scale = expected
        .iter()
        .fold(0.0, |most, value| value.abs().max(most));
    let agree = found
        .iter()
        .zip(&expected)
        .all(|(one, other)| (one - other).abs() <= tolerance * scale);
    assert!(
        agree && found.len() == expected.len(),
        "{name}: the results differ"
    );
    let ([ours, returned], [theirs, _]) = (time(&device, ours), time(&device, theirs));
    let [ratio, ours, returned, theirs] = [theirs / ours, ours * 1e6, returned * 1e6, theirs * 1e6];
    println!("| {name} | {ours:.0} µs | {returned:.0} µs | {theirs:.0} µs | {ratio:.1}x |");
}

#[cfg(not(feature = "fusion"))]
fn transforms(random: impl Fn([usize; 2]) -> Tensor<2>) {
    use burn_cubecl::{CubeBackend, tensor::CubeTensor};
    use burn_tensor::Tensor;
    use gridstep::cubecl::prelude::*;
    use gridstep_burn::FloatExt;

    let bare = |tensor: &Tensor<2>| {
        tensor
            .clone()
            .try_into_primitive::<CubeBackend>()
            .expect("a CubeCL device")
    };
    for shape @ [rows, len] in [[1, 1 << 16], [1, 1 << 20], [4096, 1024]] {
        let (real, imag) = (random(shape), random(shape));
        row(
            &format!("real FFT, {rows} by {len}"),
            1e-3,
            &|| real.clone().grid_rfft(1, None).0,
            &|| {
                Tensor::from_primitive::<CubeBackend>(
                    burn_cubecl::kernel::fft::rfft(bare(&real), 1, None).0,
                )
            },
        );
        row(
            &format!("complex FFT, {rows} by {len}"),
            1e-3,
            &|| real.clone().grid_cfft(imag.clone(), 1, None).0,
            &|| {
                let CubeTensor {
                    client,
                    device,
                    dtype,
                    ..
                } = bare(&real);
                let (float, mode) = (f32::elem_type_native(), cubek_fft::FftMode::Forward);
                let (bins, _) = cubek_fft::cfft(
                    &client,
                    bare(&real).into(),
                    bare(&imag).into(),
                    1,
                    float,
                    mode,
                );
                Tensor::from_primitive::<CubeBackend>(CubeTensor::new(
                    client,
                    bins.handle,
                    *bins.metadata,
                    device,
                    dtype,
                ))
            },
        );
    }
}

fn main() -> Result<(), gridstep_burn::Error> {
    let device = Device::default();
    let random =
        |shape: [usize; 2]| Tensor::<2>::random(shape, Distribution::Normal(0.0, 1.0), &device);
    println!(
        "| `f32` | gridstep | until it returns | Burn and cubek | speed |\n|---|--:|--:|--:|--:|"
    );
    let keys = random([1, 1 << 20]);
    row("sort of 2^20", 0.0, &|| keys.clone().grid_sort(1), &|| {
        keys.clone().sort(1)
    });
    for (name, k, shape) in [
        ("top 256 of 2^22", 256, [1, 1 << 22]),
        ("top 50 of 256 rows of 128,256", 50, [256, 128_256]),
    ] {
        let scores = random(shape);
        row(name, 0.0, &|| scores.clone().grid_topk(k, 1), &|| {
            scores.clone().topk(k, 1)
        });
    }
    #[cfg(not(feature = "fusion"))]
    transforms(random);
    gridstep_burn::check(&device)
}
