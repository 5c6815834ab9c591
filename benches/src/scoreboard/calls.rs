//! The host's side of a call: an empty launch, one-line calls from slices to a result, and long copies.

use crate::Bench;
use crate::board::OURS;
use crate::timing::{Timing, calls_on, time_calls};
use gridstep::tridiagonal::{self, Batch};
use gridstep::{AnyBackend, Backend, Buffer, DeviceKind, Job, Options, Runner, fft, sort, topk};
use gridstep_benches::{
    IdleJob, Pattern, Result, Systems, check_signal, exact_result, plain_thomas, random_signal,
};

const SHORT: usize = 1000;
const LONG: usize = 1 << 22;
const COPIED_WORDS: usize = 64_000_000;

pub(crate) const LAUNCH: &str = "an empty launch";
pub(crate) const BARE_WGPU: &str = "wgpu alone";
pub(crate) const PINNED: &str = "gridstep, pinned";

type Measure = fn(&AnyBackend) -> Result<Timing>;
pub(crate) const SHORT_CALLS: [(&str, Measure); 4] = [
    ("one-line sort of 1,000", of_sort),
    ("one-line top 10 of 1,000", of_topk),
    ("one-line FFT of 1,000", of_fft),
    ("one-line tridiagonal of 1,000", |backend| {
        of_tridiagonal(backend, &Systems::random(SHORT, true))
    }),
];
pub(crate) const LONG_SYSTEM: &str = "one-line tridiagonal of 2^22";
pub(crate) const COPIES: [&str; 2] = ["upload of 256 MB", "download of 256 MB"];
pub(crate) const COPIED_BYTES: usize = COPIED_WORDS * size_of::<u32>();

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    if bench.wants(LAUNCH) {
        let job = IdleJob::new(backend, 1);
        let mut runner = Runner::new(backend, &Options::default())?;
        let timing = time_calls(calls_on(backend), |calls| {
            (0..calls).try_for_each(|_| runner.enqueue(&job))?;
            Ok(runner.finish().map(drop)?)
        })?;
        bench.board.add(LAUNCH, backend, OURS, false, timing);
        if let Some(peer) = &bench.peer {
            let timing = peer.launch(job.shape())?;
            bench.board.add(LAUNCH, backend, "CUDA", true, timing);
        }
        #[cfg(feature = "wgpu")]
        if backend.info().backend == gridstep::WgpuBackend::NAME {
            let timing = crate::bare_wgpu::launch(&backend.info().name, job.shape())?;
            bench.board.add(LAUNCH, backend, BARE_WGPU, true, timing);
        }
    }
    for (name, measure) in SHORT_CALLS {
        if bench.wants(name) {
            (bench.board).add(name, backend, OURS, false, measure(backend)?);
        }
    }
    if bench.wants(LONG_SYSTEM) {
        let systems = Systems::random(LONG, true);
        let timing = of_tridiagonal(backend, &systems)?;
        bench.board.add(LONG_SYSTEM, backend, OURS, false, timing);
        if backend.info().limits.kind == DeviceKind::Cpu {
            let thomas = || {
                let mut x = vec![0.0; LONG];
                plain_thomas(&systems.arrays, LONG, &mut x);
                Ok(x)
            };
            let timing = time_call(thomas, |x| systems.check(&Batch::single(LONG), 1, &x))?;
            (bench.board).add(LONG_SYSTEM, backend, "Thomas on one core", true, timing);
        }
    }
    if COPIES.iter().any(|name| bench.wants(name)) {
        let mut add = |variant, timings: [Timing; 2]| {
            for (name, timing) in COPIES.into_iter().zip(timings) {
                bench.board.add(name, backend, variant, false, timing);
            }
        };
        add(OURS, of_copies(backend, &mut vec![0; COPIED_WORDS])?);
        let mut host = backend.host_buffer(COPIED_WORDS)?;
        if host.is_pinned() {
            add(PINNED, of_copies(backend, &mut host)?);
        }
    }
    Ok(())
}

/// Checks the second call, which is the first to use what was kept.
fn time_call<T>(
    mut call: impl FnMut() -> gridstep::Result<T>,
    check: impl FnOnce(T) -> Result<()>,
) -> Result<Timing> {
    call()?;
    check(call()?)?;
    time_calls(1, |_| Ok(call().map(drop)?))
}

fn same<T: PartialEq>(found: &[T], right: &[T]) -> Result<()> {
    (found == right)
        .then_some(())
        .ok_or("a result is wrong".into())
}

fn keys() -> [Vec<u32>; 2] {
    let keys = Pattern::Random.words(SHORT);
    let mut sorted = keys.clone();
    sorted.sort_unstable();
    [keys, sorted]
}

fn of_sort(backend: &AnyBackend) -> Result<Timing> {
    let [keys, sorted] = keys();
    time_call(|| sort::sort(backend, &keys), |found| same(&found, &sorted))
}

fn of_topk(backend: &AnyBackend) -> Result<Timing> {
    let [keys, sorted] = keys();
    time_call(
        || topk::smallest(backend, &keys, 10),
        |found| same(&found.values, &sorted[..10]),
    )
}

fn of_fft(backend: &AnyBackend) -> Result<Timing> {
    let signal = random_signal(1, SHORT);
    time_call(
        || fft::forward(backend, &signal),
        |found| check_signal(&found, &exact_result(&signal, None)),
    )
}

fn of_tridiagonal(backend: &AnyBackend, systems: &Systems<f32>) -> Result<Timing> {
    let [lower, diag, upper, rhs] = &systems.arrays;
    time_call(
        || tridiagonal::solve(backend, lower, diag, upper, rhs),
        |found| systems.check(&Batch::single(rhs.len()), 1, &found.x),
    )
}

fn of_copies(backend: &AnyBackend, host: &mut [u32]) -> Result<[Timing; 2]> {
    let words = Vec::from_iter(0..COPIED_WORDS as u32);
    host.copy_from_slice(&words);
    let buffer = backend.allocate(COPIED_WORDS)?;
    let last = buffer.slice(COPIED_WORDS - 1..)?;
    // The download of one word waits for the upload.
    let upload = || buffer.upload(host).and_then(|()| last.download());
    let up = time_call(upload, |found| same(&found, &words[COPIED_WORDS - 1..]))?;
    host.fill(0);
    let down = time_calls(1, |_| Ok(buffer.download_into(host)?))?;
    same(host, &words).map(|()| [up, down])
}
