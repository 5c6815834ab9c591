//! Builds and runs the programs in `peers/`.

use crate::knapsack::expect;
use crate::timing::{CALLS, SAMPLES, Timing};
use gridstep::Shape;
use gridstep::knapsack::Problem;
use gridstep::tridiagonal::Batch;
use gridstep_benches::{Number, Result};
use std::fmt::Write;
use std::process::Command;
use tempfile::TempDir;

/// They travel inside the scoreboard, so that a GPU machine needs nothing but the CUDA toolkit.
const SOURCES: [(&str, &str); 3] = [
    ("timing.cuh", include_str!("../../peers/timing.cuh")),
    ("peers.cu", include_str!("../../peers/peers.cu")),
    ("cusparse.cu", include_str!("../../peers/cusparse.cu")),
];

pub(crate) struct CudaPeer {
    folder: TempDir,
}

impl CudaPeer {
    pub(crate) fn build() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        for (name, source) in SOURCES {
            std::fs::write(folder.path().join(name), source)?;
        }
        for (program, libraries) in [("peers", &[][..]), ("cusparse", &["-lcusparse"])] {
            let mut nvcc = Command::new("nvcc");
            nvcc.args(["-O3", "-std=c++17", "-arch=native", "-o", program]);
            nvcc.arg(format!("{program}.cu")).args(libraries);
            output_of(nvcc.current_dir(folder.path()))?;
        }
        Ok(Self { folder })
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
    pub(crate) fn set_arrays<T: Number>(&self, arrays: &[Vec<T>; 4]) -> Result<()> {
        let words = arrays.concat();
        Ok(std::fs::write(
            self.folder.path().join("arrays"),
            bytemuck::cast_slice(&words),
        )?)
    }

    /// Returns the routine's backward error too.
    pub(crate) fn cusparse<T>(
        &self,
        routine: &str,
        batch: &Batch,
        copies: usize,
        calls: usize,
    ) -> Result<(f64, Timing)> {
        let [bytes, rows, systems, copies] =
            [size_of::<T>(), batch.rows(), batch.systems(), copies].map(|count| count.to_string());
        let arguments = [routine, &bytes, "arrays", &rows, &systems, &copies];
        let (error, timing) = self.time("cusparse", &arguments, calls)?;
        Ok((error.parse()?, timing))
    }

    fn run(&self, arguments: &[&str], right: u64) -> Result<Timing> {
        let (found, timing) = self.time("peers", arguments, CALLS)?;
        expect(found.parse()?, right).map(|()| timing)
    }

    /// What a program found, and how long that took.
    fn time(&self, program: &str, arguments: &[&str], calls: usize) -> Result<(String, Timing)> {
        let mut peer = Command::new(self.folder.path().join(program));
        peer.args(arguments)
            .args([calls, SAMPLES].map(|count| count.to_string()));
        let output = output_of(peer.current_dir(self.folder.path()))?;
        let [found, seconds, latency] = output.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(format!("the peer printed {output:?}").into());
        };
        let timing = Timing {
            seconds: seconds.parse()?,
            latency: latency.parse()?,
        };
        Ok((found.into(), timing))
    }
}

fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("{program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
