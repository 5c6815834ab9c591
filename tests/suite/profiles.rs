//! What an adapter does for a device with less: integers from words, shared bindings, and the choice of another.

use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::prelude::*;
use gridstep::{AnyBackend, Backend, BackendKind, Buffer, Options, Profile, Shape, WgpuBackend};

tests! {
    every_way: [],
    once: [
        each_profile_lowers_the_limits,
        more_buffers_than_bindings_are_bound,
        long_copies_arrive_whole,
        auto_passes_over_a_device_that_does_not_suit,
    ],
}

fn held_to(case: &Case, profile: Profile) -> Result<WgpuBackend, crate::harness::Stop> {
    skip_unless(case.kind == BackendKind::Wgpu, "profiles are wgpu's")?;
    Ok(WgpuBackend::open_as(0, Some(profile))?)
}

fn each_profile_lowers_the_limits(case: &Case) -> Outcome {
    let least = held_to(case, Profile::WebGpu)?.info().limits;
    assert!(
        least.max_lanes <= 256 && least.local_bytes < 16 << 10 && least.buffer_bytes <= 128 << 20
    );
    assert!(least.int64_is_emulated && !least.float64 && !least.float16 && least.plane_lanes == 1);
    for &profile in Profile::ALL {
        let backend = held_to(case, profile)?;
        let (info, is_amd) = (backend.info(), profile.name().starts_with("amd"));
        assert_eq!(info.ways(), [gridstep::Way::Relaunch]);
        assert!(
            info.limits.buffer_bytes <= 1 << 30 && (is_amd || !info.limits.float64),
            "{info:?}"
        );
    }
    Ok(())
}

#[program]
#[allow(clippy::too_many_arguments)]
fn many<G: Grid>(
    a: &[u32],
    b: &[u32],
    c: &[u32],
    d: &[f32],
    e: &[f32],
    f: &mut [u32],
    g: &mut [u32],
    h: &mut [f32],
    i: &mut [Atomic<u32>],
    at: &Step,
) {
    for nth in at.share::<G>(f.len()) {
        f[nth] += a[nth] + 10 * b[nth % 3] + 100 * c[nth];
        g[2 * nth] = f[nth];
        h[nth] = d[nth] - e[nth % 70];
        i[nth % 2].fetch_add(1u32);
    }
}

fn more_buffers_than_bindings_are_bound(case: &Case) -> Outcome {
    const LEN: u32 = 1000;
    let backend = &held_to(case, Profile::WebGpu)?;
    let words = |len| backend.upload(&Vec::from_iter(0..len));
    let floats = |len| backend.upload(&Vec::from_iter((0..len).map(|own: u32| own as f32)));
    let (f, g, h, i) = (
        &mut words(LEN)?,
        &mut words(2 * LEN)?,
        &mut floats(LEN)?,
        &mut words(2)?,
    );
    let (a, b, c, d, e) = (
        &words(LEN)?,
        &words(3)?,
        &words(LEN + 64)?.slice(64..)?,
        &floats(LEN)?,
        &floats(70)?,
    );
    let shape = Shape::new(3, 32, 2);
    backend.run(
        &Many {
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            h,
            i,
            shape,
        },
        &Options::default(),
    )?;
    let sums =
        Vec::from_iter((0..LEN).map(|nth| nth + 2 * (nth + 10 * (nth % 3) + 100 * (nth + 64))));
    assert_eq!(f.download()?, sums);
    assert!(
        g.download()?
            .into_iter()
            .eq((0..LEN).flat_map(|nth| [sums[nth as usize], 2 * nth + 1]))
    );
    assert!(
        h.download()?
            .into_iter()
            .eq((0..LEN).map(|nth| (nth - nth % 70) as f32))
    );
    assert_eq!(i.download()?, [LEN, LEN + 1]);
    Ok(())
}

/// More parts than are kept, from and to the middle of a word.
fn long_copies_arrive_whole(case: &Case) -> Outcome {
    let mut bytes = Vec::from_iter((0..40_000_003u32).map(|nth| (nth % 251) as u8));
    let buffer = case.backend.upload(&bytes)?;
    assert!(buffer.slice(1..)?.download()? == bytes[1..]);
    bytes[4..9_000_004].reverse();
    buffer.slice(4..9_000_004)?.upload(&bytes[4..9_000_004])?;
    assert!(buffer.download()? == bytes);
    Ok(())
}

fn auto_passes_over_a_device_that_does_not_suit(case: &Case) -> Outcome {
    skip_unless(case.kind == BackendKind::Cpu, "the CPU is the last choice")?;
    let narrow = AnyBackend::auto_with(|limits| limits.max_lanes == 1)?;
    assert_eq!(narrow.info().backend, "cpu");
    assert_eq!(
        AnyBackend::auto_with(|_| false)?.info(),
        AnyBackend::auto()?.info()
    );
    Ok(())
}
