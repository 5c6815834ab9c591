//! The scoreboard of the docs: for each job and device, gridstep beside its fastest peer.

use crate::board::{Board, OURS, Row, duration};
use crate::{banded, barrier, calls, knapsack, order, stencil};
use std::fmt::Write;

const HEAD: &str = "# Scoreboard

*One* is the time of one call with its wait. *Queued* is the time of each of several calls before one wait.
The peer is the fastest that was timed in the same run. Data is on the device, except for one-line calls.
[Benchmarking](benchmarking.md) has the method, and what bounds each row. The scoreboard program writes this page from
[`scoreboard.json`](scoreboard/scoreboard.json), which also has the other CUDA compiler, further sizes and the joules. [Vulkan](wgpu.md#speed) has a table of its own, and so has
[the CPU against NumPy, SciPy, parasail and OR-Tools](python.md#on-the-cpu).
[The protein search](alignment.md#speed) is set against CUDASW++4 on its own page.

A stencil *with a field* keeps its cells on chip in that [building block](blocks.md). A top-K with *ties waived* may take any of
equal values, as CUB's does. In tridiagonal and banded jobs, *n* is the rows of one system, and a batch has 2^24 unknowns in all.
They are *interleaved* if the same row of all systems lies together in memory.
";
const PLATFORMS: [&str; 2] = ["cuda/nvrtc", "cpu/llvm"];
/// Jobs that lie between two that are shown, or are a part of one.
const LEFT_OUT: [&str; 5] = [
    "n = 1024",
    "n = 256",
    "once they are",
    "with one stream",
    "8192 vertices, i32",
];

pub(crate) fn text(board: &Board) -> String {
    let mut tables: Vec<(&Row, String)> = Vec::new();
    for platform in PLATFORMS {
        for benchmark in board.benchmarks() {
            if LEFT_OUT.iter().any(|part| benchmark.contains(part)) {
                continue;
            }
            let rows = Vec::from_iter(board.rows(benchmark).filter(|row| row.platform == platform));
            let peers = rows.iter().filter(|row| {
                row.is_peer && ![order::READ, banded::COPY].contains(&row.variant.as_str())
            });
            let peer = peers.min_by(|one, other| one.seconds.total_cmp(&other.seconds));
            for row in shown(benchmark, &rows) {
                let line = line(row, peer.copied());
                match tables
                    .iter_mut()
                    .find(|(first, _)| first.device == row.device)
                {
                    Some((_, table)) => *table += &line,
                    None => tables.push((row, line)),
                }
            }
        }
    }
    let mut text = String::from(HEAD);
    for (first, table) in tables {
        _ = write!(
            text,
            "\n## {}\n\n| job | one | queued | peer | one | queued |\n|---|--:|--:|---|--:|--:|\n{table}",
            first.device
        );
    }
    text
}

/// Our rows that stand for a job: what a user gets by default, and does the peer's work.
fn shown<'a>(benchmark: &str, rows: &[&'a Row]) -> Vec<&'a Row> {
    let own = rows.iter().copied().filter(|row| !row.is_peer);
    let named = |variants: &[&str]| {
        (own.clone()
            .filter(|row| variants.contains(&row.variant.as_str())))
        .collect()
    };
    match benchmark {
        // The default barrier is timed first.
        barrier::STEP => own.take(1).collect(),
        knapsack::JOOKEN => {
            Vec::from_iter(own.max_by(|one, other| one.latency.total_cmp(&other.latency)))
        }
        _ => named(&[OURS, stencil::PLAIN, stencil::FIELD, calls::PINNED]),
    }
}

fn line(row: &Row, peer: Option<&Row>) -> String {
    let times = |row: &Row| format!("{} | {}", duration(row.latency), duration(row.seconds));
    let peer = peer.map_or("| |".into(), |peer| {
        format!("{} | {}", peer.variant, times(peer))
    });
    let form = row.variant.strip_prefix(OURS).unwrap_or_default();
    format!("| {}{form} | {} | {peer} |\n", row.benchmark, times(row))
}
