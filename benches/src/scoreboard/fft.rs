//! Transforms and convolutions, against cuFFT and VkFFT, or RustFFT.

use crate::Bench;
use crate::board::{OURS, RELAUNCH};
use crate::timing::{ROTATED_BYTES, Timing, calls_on, time, time_calls};
use gridstep::Extent;
use gridstep::fft::{self, Array, Complex, Ends, Transform};
use gridstep::{AnyBackend, Backend, Buffer, DeviceKind, Way};
use gridstep_benches::{Result, check_signal, exact_result, random_signal};

pub(crate) const TRANSFORMS: [Task; 3] = [Task::Forward(16), Task::Forward(20), Task::Forward(24)];
pub(crate) const CONVOLUTIONS: [Task; 2] = [Task::Convolve(16), Task::Convolve(20)];

/// With the logarithm of its length.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    Forward(u32),
    Convolve(u32),
}

impl Task {
    pub(crate) fn name(self) -> String {
        match self {
            Self::Forward(log) => format!("FFT of 2^{log} complex f32"),
            Self::Convolve(log) => format!("convolution by FFT of 2^{log} complex f32"),
        }
    }
}

struct Signals {
    signal: Vec<Complex<f32>>,
    filter: Option<Vec<Complex<f32>>>,
    exact: Vec<Complex<f64>>,
    /// Calls take turns on so many of the signal.
    copies: usize,
}

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    let is_cpu = backend.info().limits.kind == DeviceKind::Cpu;
    for task in TRANSFORMS
        .into_iter()
        .chain(CONVOLUTIONS.into_iter().filter(|_| !is_cpu))
    {
        let name = task.name();
        if !bench.wants(&name) {
            continue;
        }
        let signals = Signals::new(task, is_cpu);
        let default = gridstep::Options::default;
        let variants = [(OURS, default()), (RELAUNCH, default().way(Way::Relaunch))];
        for (variant, run) in variants.into_iter().take(if is_cpu { 1 } else { 2 }) {
            bench
                .board
                .add(&name, backend, variant, false, signals.time(backend, run)?);
        }
        if is_cpu {
            bench
                .board
                .add(&name, backend, "RustFFT", true, signals.time_rustfft()?);
        } else if let Some(peer) = &bench.peer {
            let (found, timing) =
                peer.cufft(&signals.signal, signals.filter.as_deref(), signals.copies)?;
            check_signal(&found, &signals.exact)?;
            bench.board.add(&name, backend, "cuFFT", true, timing);
            if signals.filter.is_none()
                && let Some((found, timing)) = peer.vkfft(&signals.signal, signals.copies)?
            {
                check_signal(&found, &signals.exact)?;
                bench.board.add(&name, backend, "VkFFT", true, timing);
            }
        }
    }
    Ok(())
}

impl Signals {
    fn new(task: Task, is_cpu: bool) -> Self {
        let (Task::Forward(log) | Task::Convolve(log)) = task;
        let signal = random_signal(1, 1 << log);
        let filter = matches!(task, Task::Convolve(_)).then(|| random_signal(2, 1 << log));
        Self {
            exact: exact_result(&signal, filter.as_deref()),
            copies: if is_cpu {
                1
            } else {
                ROTATED_BYTES / size_of_val(&signal[..])
            },
            signal,
            filter,
        }
    }

    fn time(&self, backend: &AnyBackend, run: gridstep::Options) -> Result<Timing> {
        let (len, options) = (self.signal.len(), fft::Options::default().run(run));
        let mut transform = match &self.filter {
            Some(filter) => Transform::convolution(
                backend,
                Extent { count: 1, len },
                filter,
                Ends::Circular,
                &options,
            )?,
            None => Transform::forward(backend, &Array::new(&[len]), &options)?,
        };
        let copies = (0..self.copies).map(|_| backend.upload(&self.signal));
        let (inputs, output) = (
            copies.collect::<gridstep::Result<Vec<_>>>()?,
            backend.allocate(len)?,
        );
        let mut turns = inputs.iter().cycle();
        let mut run = |calls| -> Result<()> {
            turns
                .by_ref()
                .take(calls)
                .try_for_each(|input| transform.enqueue(input, &output))?;
            Ok(transform.finish().map(drop)?)
        };
        run(1)?;
        check_signal(&output.download()?, &self.exact)?;
        time_calls(calls_on(backend), run)
    }

    fn time_rustfft(&self) -> Result<Timing> {
        let transform = rustfft::FftPlanner::new().plan_fft_forward(self.signal.len());
        let [mut output, mut scratch] = [self.signal.len(), transform.get_immutable_scratch_len()]
            .map(|len| vec![Complex::ZERO; len]);
        let timing = time(|calls| {
            (0..calls).for_each(|_| {
                transform.process_immutable_with_scratch(&self.signal, &mut output, &mut scratch)
            });
            Ok(())
        })?;
        check_signal(&output, &self.exact).map(|()| timing)
    }
}
