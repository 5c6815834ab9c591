//! Builds and runs `peers.cu`.

use crate::knapsack::expect;
use crate::timing::{CALLS, SAMPLES, Timing};
use gridstep::Shape;
use gridstep::knapsack::Problem;
use gridstep_benches::Result;
use std::fmt::Write;
use std::process::Command;
use tempfile::TempDir;

/// It travels inside the scoreboard, so that a GPU machine needs nothing but nvcc.
const SOURCE: &str = include_str!("../../peers/peers.cu");

pub(crate) struct CudaPeer {
    folder: TempDir,
}

impl CudaPeer {
    pub(crate) fn build() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("peers.cu"), SOURCE)?;
        let mut nvcc = Command::new("nvcc");
        nvcc.args([
            "-O3",
            "-std=c++17",
            "-arch=native",
            "peers.cu",
            "-o",
            "peers",
        ]);
        output_of(nvcc.current_dir(folder.path()))?;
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

    fn run(&self, arguments: &[&str], right: u64) -> Result<Timing> {
        let mut peers = Command::new(self.folder.path().join("peers"));
        peers
            .args(arguments)
            .args([CALLS, SAMPLES].map(|count| count.to_string()));
        let output = output_of(peers.current_dir(self.folder.path()))?;
        let [found, seconds, latency] = output.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(format!("the peer printed {output:?}").into());
        };
        expect(found.parse()?, right)?;
        Ok(Timing {
            seconds: seconds.parse()?,
            latency: latency.parse()?,
        })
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
