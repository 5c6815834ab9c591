//! The project's speed targets, judged against a board. A miss is shown, and fails nothing.

use crate::board::{Board, duration};
use crate::{barrier, knapsack};
use std::fmt::Write;

const NVRTC: &str = "cuda/nvrtc";

/// A Markdown table of the targets whose rows have been measured.
pub(crate) fn table(board: &Board) -> String {
    let mut text =
        String::from("\n### Targets\n\n| | measured | must | goal |\n|---|--:|---|---|\n");
    let seconds = |benchmark: &str, (platform, variant): (&str, &str)| {
        let mut rows = board.rows(benchmark);
        rows.find(|row| row.platform == platform && row.variant == variant)
            .map(|row| row.seconds)
    };
    let mut speed =
        |benchmark: &str, against: &str, ours, theirs, must: Option<f64>, goal: Option<f64>| {
            if let (Some(ours), Some(theirs)) =
                (seconds(benchmark, ours), seconds(benchmark, theirs))
            {
                let ratio = theirs / ours;
                let judge = |least: Option<f64>| {
                    least.map_or(String::new(), |least| {
                        verdict(format!("{least:.2}x"), ratio >= least)
                    })
                };
                _ = writeln!(
                    text,
                    "| {benchmark}: {against} | {ratio:.2}x | {} | {} |",
                    judge(must),
                    judge(goal)
                );
            }
        };

    let (ptx, sync) = ((NVRTC, "ptx barrier"), (NVRTC, barrier::PEER));
    speed(
        barrier::STEP,
        "against `grid.sync()`",
        ptx,
        sync,
        Some(1.0 / 1.1),
        Some(1.0),
    );
    let ours = (NVRTC, knapsack::OURS);
    for name in [knapsack::SMALL, knapsack::LARGE] {
        speed(
            name,
            "against `grid.sync()` per item",
            ours,
            (NVRTC, knapsack::CUDA_PEER),
            Some(3.0),
            Some(10.0),
        );
        speed(
            name,
            "against itself as a graph",
            ours,
            (NVRTC, knapsack::GRAPH),
            None,
            Some(2.0),
        );
        speed(
            name,
            "Vulkan against CUDA",
            ("wgpu/spirv", knapsack::OURS),
            ours,
            Some(0.5),
            Some(1.0 / 1.2),
        );
    }
    let (cpu, plain) = (
        ("cpu/llvm", knapsack::OURS),
        ("cpu/llvm", knapsack::CPU_PEER),
    );
    speed(
        knapsack::LARGE,
        "the CPU against a plain loop",
        cpu,
        plain,
        Some(1.5),
        Some(3.0),
    );

    let jooken = board
        .rows(knapsack::JOOKEN)
        .filter(|row| row.platform == NVRTC);
    if let Some(slowest) = jooken.map(|row| row.latency).reduce(f64::max) {
        let [must, goal] = [1.0, 0.2].map(|most| verdict(format!("{most} s"), slowest < most));
        _ = writeln!(
            text,
            "| {}: the slowest | {} | {must} | {goal} |",
            knapsack::JOOKEN,
            duration(slowest)
        );
    }
    text
}

fn verdict(target: String, is_met: bool) -> String {
    format!("{target}: {}", if is_met { "met" } else { "**missed**" })
}
