//! Builds and runs the programs in `peers/`.

use crate::joules::{self, Energy};
use crate::knapsack::expect;
use crate::timing::{CALLS, SAMPLES, SHORT_CALLS, Timing};
use gridstep::Shape;
use gridstep::element::{Entry, Kind};
use gridstep::fft::Complex;
use gridstep::knapsack::Problem;
use gridstep::tridiagonal::Batch;
use gridstep_benches::Result;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;
use std::time::{Duration, Instant, UNIX_EPOCH};
use tempfile::TempDir;

/// They travel inside the scoreboard, so that a GPU machine needs nothing but the CUDA toolkit.
const SOURCES: [(&str, &str); 13] = [
    ("timing.cuh", include_str!("../../peers/timing.cuh")),
    ("timing.py", include_str!("../../peers/timing.py")),
    ("peers.cu", include_str!("../../peers/peers.cu")),
    ("cusparse.cu", include_str!("../../peers/cusparse.cu")),
    ("graph.cuh", include_str!("../../peers/graph.cuh")),
    ("stencil.cu", include_str!("../../peers/stencil.cu")),
    ("cg.cu", include_str!("../../peers/cg.cu")),
    ("cub.cu", include_str!("../../peers/cub.cu")),
    ("cufft.cu", include_str!("../../peers/cufft.cu")),
    ("vkfft.cu", include_str!("../../peers/vkfft.cu")),
    ("flashinfer.cu", include_str!("../../peers/flashinfer.cu")),
    ("cupy_letkf.py", include_str!("../../peers/cupy_letkf.py")),
    ("torch_topk.py", include_str!("../../peers/torch_topk.py")),
];

pub(crate) struct CudaPeer {
    folder: TempDir,
    /// The rivals that did not compile.
    missing: RefCell<BTreeSet<&'static str>>,
}

impl CudaPeer {
    /// Fails without nvcc. Each program is compiled when it is first needed.
    pub(crate) fn new() -> Result<Self> {
        output_of(Command::new("nvcc").arg("--version"))?;
        let folder = tempfile::tempdir()?;
        for (name, source) in SOURCES {
            std::fs::write(folder.path().join(name), source)?;
        }
        Ok(Self {
            folder,
            missing: RefCell::default(),
        })
    }

    pub(crate) fn launch(&self, shape: Shape) -> Result<Timing> {
        let [blocks, lanes] = [shape.blocks, shape.lanes].map(|count| count.to_string());
        let peer = self.compiled("peers", &[])?;
        let (found, timing) = self.time(peer, &["launch", &blocks, &lanes], SHORT_CALLS)?;
        expect(found.parse()?, 1).map(|()| timing)
    }

    pub(crate) fn steps(&self, shape: Shape) -> Result<Timing> {
        let [blocks, lanes, steps] =
            [shape.blocks, shape.lanes, shape.phases].map(|count| count.to_string());
        self.run(&["step", &blocks, &lanes, &steps], shape.phases.into())
    }

    pub(crate) fn knapsack(&self, problem: &Problem, optimum: u64) -> Result<Timing> {
        let mut text = format!("{} {}\n", problem.weights().len(), problem.capacity());
        for (profit, weight) in problem.profits().iter().zip(problem.weights()) {
            writeln!(text, "{profit} {weight}")?;
        }
        std::fs::write(self.folder.path().join("instance"), text)?;
        self.run(&["knapsack", "instance"], optimum)
    }

    /// Sets the arrays that [`cusparse`](Self::cusparse) solves.
    pub(crate) fn set_arrays<T: Entry>(&self, numbers: &[T]) -> Result<()> {
        let path = self.folder.path().join("arrays");
        Ok(std::fs::write(path, bytemuck::cast_slice(numbers))?)
    }

    /// Returns the routine's backward error too.
    pub(crate) fn cusparse<T: Entry>(
        &self,
        routine: &str,
        bands: usize,
        batch: &Batch,
        copies: usize,
        calls: usize,
    ) -> Result<(f64, Timing)> {
        let letter = [["s", "c"], ["d", "z"]][usize::from(T::PART == Kind::F64)][T::PARTS - 1];
        let [bands, rows, systems, copies] =
            [bands, batch.rows(), batch.systems(), copies].map(|count| count.to_string());
        let arguments = [routine, letter, "arrays", &bands, &rows, &systems, &copies];
        let (error, timing) = self.time(
            self.compiled("cusparse", &["-lcusparse"])?,
            &arguments,
            calls,
        )?;
        Ok((error.parse()?, timing))
    }

    /// Sets the input of [`cub`](Self::cub) and [`torch_topk`](Self::torch_topk).
    pub(crate) fn set_words(&self, words: &[u32]) -> Result<()> {
        let path = self.folder.path().join("words");
        Ok(std::fs::write(path, bytemuck::cast_slice(words))?)
    }

    /// `sizes` are the length, k and the copies. Returns the result's checksum too.
    pub(crate) fn cub(&self, routine: &str, sizes: [usize; 3]) -> Result<(u64, Timing)> {
        let mut peer = self.compiled("cub", &[])?;
        peer.arg(routine);
        self.time_on_words(peer, sizes)
    }

    /// `sizes` are the rows, k and the copies. Returns the result's checksum too.
    pub(crate) fn torch_topk(&self, sizes: [usize; 3]) -> Result<(u64, Timing)> {
        let mut peer = Command::new("python3");
        peer.arg("torch_topk.py");
        self.time_on_words(peer, sizes)
    }

    /// `sizes` are as for CUB. There is none without FlashInfer's headers.
    pub(crate) fn flashinfer(
        &self,
        rows: usize,
        is_sorted: bool,
        sizes: [usize; 3],
    ) -> Result<Option<(u64, Timing)>> {
        let Some(mut peer) = self.if_installed("flashinfer", &[]) else {
            return Ok(None);
        };
        peer.args([rows, is_sorted.into()].map(|own| own.to_string()));
        self.time_on_words(peer, sizes).map(Some)
    }

    /// Returns the result too. There is none without VkFFT's header.
    pub(crate) fn vkfft(
        &self,
        signal: &[Complex<f32>],
        copies: usize,
    ) -> Result<Option<(Vec<Complex<f32>>, Timing)>> {
        let Some(peer) = self.if_installed("vkfft", &["-lcuda", "-lnvrtc"]) else {
            return Ok(None);
        };
        self.set_words(bytemuck::cast_slice(signal))?;
        (self.replace_words(peer, &[signal.len(), copies], SHORT_CALLS)).map(Some)
    }

    /// Transforms a signal, or convolves it with a filter. Returns the result too.
    pub(crate) fn cufft(
        &self,
        signal: &[Complex<f32>],
        filter: Option<&[Complex<f32>]>,
        copies: usize,
    ) -> Result<(Vec<Complex<f32>>, Timing)> {
        let path = self.folder.path().join("points");
        std::fs::write(
            &path,
            bytemuck::cast_slice(&[signal, filter.unwrap_or(signal)].concat()),
        )?;
        let [len, copies] = [signal.len(), copies].map(|count| count.to_string());
        let arguments = [
            filter.map_or("forward", |_| "convolve"),
            "points",
            &len,
            &copies,
        ];
        let (_, timing) = self.time(
            self.compiled("cufft", &["-lcufft"])?,
            &arguments,
            SHORT_CALLS,
        )?;
        Ok((bytemuck::pod_collect_to_vec(&std::fs::read(path)?), timing))
    }

    /// Runs `stencil` or `cg` on the words that were set, and returns its result too.
    pub(crate) fn graph(&self, program: &str, sizes: &[usize]) -> Result<(Vec<f32>, Timing)> {
        self.replace_words(self.compiled(program, &[])?, sizes, CALLS)
    }

    /// Runs a program that leaves its result in place of the words.
    fn replace_words<T: bytemuck::Pod>(
        &self,
        mut peer: Command,
        sizes: &[usize],
        calls: usize,
    ) -> Result<(Vec<T>, Timing)> {
        peer.arg("words").args(sizes.iter().map(usize::to_string));
        let (_, timing) = self.time(peer, &[], calls)?;
        let result = std::fs::read(self.folder.path().join("words"))?;
        Ok((bytemuck::pod_collect_to_vec(&result), timing))
    }

    /// `sizes` are the members, the points and the observations. Returns the analysis too.
    pub(crate) fn cupy_letkf(
        &self,
        numbers: &[f32],
        sizes: [usize; 4],
        radii: [f64; 2],
        search: &str,
    ) -> Result<(Vec<f32>, Timing)> {
        self.set_words(bytemuck::cast_slice(numbers))?;
        let mut peer = Command::new("python3");
        peer.args(["cupy_letkf.py", "words"])
            .args(sizes.map(|size| size.to_string()));
        peer.args(radii.map(|radius| radius.to_string()));
        let (_, timing) = self.time(peer, &[search], 1)?;
        Ok((
            bytemuck::pod_collect_to_vec(&std::fs::read(self.folder.path().join("words"))?),
            timing,
        ))
    }

    fn time_on_words(&self, mut peer: Command, sizes: [usize; 3]) -> Result<(u64, Timing)> {
        peer.arg("words").args(sizes.map(|size| size.to_string()));
        let (checksum, timing) = self.time(peer, &[], SHORT_CALLS)?;
        Ok((checksum.parse()?, timing))
    }

    fn if_installed(&self, program: &'static str, libraries: &[&str]) -> Option<Command> {
        let mut missing = self.missing.borrow_mut();
        if missing.contains(program) {
            return None;
        }
        let skip = |error: &_| {
            eprintln!("skipping {program}: {error}");
            missing.insert(program);
        };
        self.compiled(program, libraries).inspect_err(skip).ok()
    }

    fn compiled(&self, program: &str, libraries: &[&str]) -> Result<Command> {
        let path = self.folder.path().join(program);
        if !path.exists() {
            let mut nvcc = Command::new("nvcc");
            nvcc.args(["-O3", "-std=c++17", "-arch=native", "-o", program]);
            nvcc.arg(format!("{program}.cu")).args(libraries);
            output_of(nvcc.current_dir(self.folder.path()))?;
        }
        Ok(Command::new(path))
    }

    fn run(&self, arguments: &[&str], right: u64) -> Result<Timing> {
        let (found, timing) = self.time(self.compiled("peers", &[])?, arguments, CALLS)?;
        expect(found.parse()?, right).map(|()| timing)
    }

    /// What a program found, and how long that took.
    fn time(
        &self,
        mut peer: Command,
        arguments: &[&str],
        calls: usize,
    ) -> Result<(String, Timing)> {
        peer.args(arguments)
            .args([calls, SAMPLES].map(|count| count.to_string()));
        peer.envs(joules::span().map(|span| ("REPEAT_SECONDS", span.as_secs_f64().to_string())));
        let output = output_of(peer.current_dir(self.folder.path()))?;
        let [found, seconds, latency] = output.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(format!("the peer printed {output:?}").into());
        };
        let timing = Timing {
            seconds: seconds.parse()?,
            latency: latency.parse()?,
            energy: self.energy()?,
        };
        Ok((found.into(), timing))
    }

    /// Of the calls that the last program repeated.
    fn energy(&self) -> Result<Option<Energy>> {
        let text = std::fs::read_to_string(self.folder.path().join("repeated"))?;
        let [start, seconds, calls] = text.split(' ').collect::<Vec<_>>()[..] else {
            return Err(format!("the peer noted {text:?}").into());
        };
        let ago = (UNIX_EPOCH + Duration::from_secs_f64(start.parse()?)).elapsed()?;
        joules::of_span(
            Instant::now() - ago,
            Duration::from_secs_f64(seconds.parse()?),
            calls.parse()?,
        )
    }
}

pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("{program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
