//! The project's speed targets, judged against a board. A miss is shown, and fails nothing.

use crate::board::{Board, Figure, GRAPH, OURS, Row, duration};
use crate::order::{self, SORT_LOGS, TOP_LOGS, Top};
use crate::tridiagonal::{self, Job};
use crate::{
    align, banded, barrier, calls, cg, fft, forest, knapsack, ocean, paths, schedule, search,
    stencil,
};
use gridstep_benches::{Pattern, Terrain};
use std::fmt::Write;

pub(crate) const NVRTC: &str = "cuda/nvrtc";

/// A Markdown table of the targets whose rows have been measured.
pub(crate) fn table(board: &Board) -> String {
    let mut text =
        String::from("\n### Targets\n\n| | measured | must | goal |\n|---|--:|---|---|\n");
    let seconds =
        |benchmark: &str, (platform, variant)| board.seconds(benchmark, platform, Some(variant));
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
        Some(1.0),
        None,
    );
    let ours = (NVRTC, OURS);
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
            (NVRTC, GRAPH),
            None,
            Some(2.0),
        );
        speed(
            name,
            "Vulkan against CUDA",
            ("wgpu/spirv", OURS),
            ours,
            Some(0.5),
            Some(1.0 / 1.2),
        );
    }
    let (cpu, plain) = (("cpu/llvm", OURS), ("cpu/llvm", knapsack::CPU_PEER));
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
    text + &author_targets(board)
        + &call_targets(board)
        + &crate::vulkan_targets::rows(board)
        + &tridiagonal_targets(board)
        + &banded_targets(board)
        + &order_targets(board)
        + &graph_targets(board)
        + &align_targets(board)
        + &fft_targets(board)
        + &ocean_targets(board)
        + &schedule_targets(board)
        + &figure_targets(board)
}

fn author_targets(board: &Board) -> String {
    let row = |name: &str, platform, [ours, theirs]: [&str; 2], must, goal| {
        let [own, other] =
            [ours, theirs].map(|variant| board.seconds(name, platform, Some(variant)));
        let ratio = other.zip(own).map(|(other, own)| other / own);
        speed_row(
            format!("{name}, {platform}: {ours}, against {theirs}"),
            ratio,
            must,
            goal,
        )
    };
    let mut text = String::new();
    for name in stencil::SIDES.map(stencil::name) {
        text += &row(
            &name,
            NVRTC,
            [stencil::PLAIN, stencil::CUDA_PEER],
            Some(1.0 / 1.2),
            Some(1.0),
        );
        text += &row(
            &name,
            NVRTC,
            [stencil::FIELD, stencil::CUDA_PEER],
            Some(2.0),
            Some(5.0),
        );
        for ours in [stencil::PLAIN, stencil::FIELD] {
            text += &row(
                &name,
                "cpu/llvm",
                [ours, stencil::CPU_PEER],
                Some(1.0),
                Some(2.0),
            );
        }
    }
    for name in cg::SIDES.map(cg::name) {
        for (_, peer) in cg::PEERS {
            text += &row(&name, NVRTC, [cg::RESIDENT, peer], Some(1.5), Some(3.0));
        }
    }
    for name in Terrain::LARGE.map(search::name) {
        text += &row(&name, NVRTC, [OURS, search::PEER], Some(10.0), Some(50.0));
        text += &row(&name, NVRTC, [OURS, GRAPH], None, None);
    }
    text
}

fn call_targets(board: &Board) -> String {
    let one_call = |name: &str, must, goal| {
        let latency = |variant| Some(board.row(name, NVRTC, variant)?.latency);
        let ratio = (latency(None).zip(latency(Some(OURS)))).map(|(peer, own)| peer / own);
        let what = format!("{name}: one call against the peer's");
        speed_row(what, ratio, Some(must), Some(goal))
    };
    let mut text = one_call(calls::LAUNCH, 1.0 / 1.3, 1.0);
    for (log, transform) in SORT_LOGS.into_iter().zip(fft::TRANSFORMS) {
        text += &one_call(&Top::single(log, false).name(), 1.0, 1.5);
        text += &one_call(
            &order::sort_name(log),
            if log < 24 { 1.0 } else { 0.85 },
            1.5,
        );
        text += &one_call(&transform.name(), 1.0 / 1.5, 1.0);
    }
    for platform in [NVRTC, "cpu/llvm"] {
        for (name, _) in calls::SHORT_CALLS {
            if let Some(seconds) = board.seconds(name, platform, Some(OURS)) {
                let [must, goal] =
                    [60e-6, 25e-6].map(|most| verdict(duration(most), seconds <= most));
                let time = duration(seconds);
                _ = writeln!(text, "| {name}, {platform} | {time} | {must} | {goal} |");
            }
        }
    }
    for name in calls::COPIES {
        text += &rate_row(board, name, (calls::COPIED_BYTES, "bytes"), [15e9, 30e9]);
    }
    let ratio = against_peer(board, calls::LONG_SYSTEM, "cpu/llvm", OURS);
    let what = format!("{}: the CPU against Thomas on one core", calls::LONG_SYSTEM);
    text + &speed_row(what, ratio, Some(2.0), Some(5.0))
}

fn tridiagonal_targets(board: &Board) -> String {
    let mut text = String::new();
    for platform in [NVRTC, "cpu/llvm"] {
        for (number, job) in ["f32", "f64"]
            .into_iter()
            .flat_map(|number| Job::all().map(move |job| (number, job)))
        {
            let name = job.name(number);
            let (Some(ours), Some(peer)) = (
                board.seconds(&name, platform, Some(OURS)),
                board.seconds(&name, platform, None),
            ) else {
                continue;
            };
            let faster = |least: f64| verdict(format!("{least}x"), peer / ours >= least);
            let copies = board
                .seconds(&tridiagonal::copy_name(number), platform, None)
                .map_or(f64::NAN, |copy| ours / copy);
            let within = |most| copies_verdict(copies, most);
            let (against, must, goal) = match job {
                _ if platform != NVRTC => ("the CPU against Thomas", faster(1.0), faster(3.0)),
                Job::Contiguous(_) => ("against cuSPARSE", faster(3.0), within(1.1)),
                Job::Interleaved(1024..) => ("against cuSPARSE", within(1.9), within(1.2)),
                Job::Interleaved(_) => ("against cuSPARSE", faster(1.0), within(1.1)),
                Job::Huge(_) => ("against cuSPARSE", faster(3.5), faster(5.0)),
            };
            _ = writeln!(
                text,
                "| {name}: {against} | {:.2}x | {must} | {goal} |",
                peer / ours
            );
        }
    }
    let mut at_most = |what: String, share: f64, must: f64, goal: Option<f64>| {
        let judge = |most: f64| verdict(format!("{}%", 100.0 * most), share <= most);
        let (must, goal) = (judge(must), goal.map_or(String::new(), judge));
        _ = writeln!(
            text,
            "| tridiagonal {what} | {:.1}% | {must} | {goal} |",
            100.0 * share
        );
    };
    for survey in board
        .surveys
        .iter()
        .filter(|survey| survey.platform == NVRTC)
    {
        let (losses, count) = (
            || survey.shapes.iter().map(|shape| shape.loss()),
            survey.shapes.len(),
        );
        let mean = losses().sum::<f64>() / count as f64;
        at_most(
            format!("model: time above the best choice, mean of {count} shapes"),
            mean,
            0.1,
            Some(0.03),
        );
        at_most(
            "model: the worst of them".into(),
            losses().fold(0.0, f64::max),
            0.3,
            None,
        );
    }
    if let Some(share) = board.extra_memory {
        at_most(
            "system: extra memory over input, the most".into(),
            share,
            0.25,
            Some(0.05),
        );
    }
    text
}

fn banded_targets(board: &Board) -> String {
    use banded::Job::{Blocks, Complex, FiveContiguous, FiveInterleaved, Slab};
    let mut text = String::new();
    let jobs = [Complex, FiveInterleaved, FiveContiguous, Blocks, Slab].map(|job| (job, NVRTC));
    for (job, platform) in jobs.into_iter().chain([(FiveContiguous, "cpu/llvm")]) {
        let sizes = |real| job.lengths().iter().map(move |&rows| (real, rows));
        for (real, rows) in banded::REALS.into_iter().flat_map(sizes) {
            let name = job.name(real, rows);
            // cuSPARSE has five bands only interleaved.
            let theirs = match (job, platform) {
                (FiveContiguous, NVRTC) => FiveInterleaved.name(real, rows),
                _ => name.clone(),
            };
            let is_rival = |row: &&Row| {
                row.platform == platform
                    && row.is_peer
                    && (job == Blocks || row.variant != banded::COPY)
            };
            let ours = board.row(&name, platform, Some(OURS));
            let Some((ours, peer)) = ours.zip(board.rows(&theirs).find(is_rival)) else {
                continue;
            };
            let ratio = match job {
                Slab => peer.latency / ours.latency,
                _ => peer.seconds / ours.seconds,
            };
            let copy = board.seconds(&name, platform, Some(banded::COPY));
            let within = |most| copies_verdict(ours.seconds / copy.unwrap_or(f64::NAN), most);
            let faster = |least: f64| verdict(format!("{least:.2}x"), ratio >= least);
            let (must, goal) = match job {
                Complex => (faster(3.0), within(1.15)),
                Blocks => (within(3.0), within(1.5)),
                Slab => (faster(1.0 / 2.2), faster(1.0 / 1.3)),
                _ => (
                    faster(2.0),
                    faster(if platform == NVRTC { 5.0 } else { 6.0 }),
                ),
            };
            let against = &peer.variant;
            _ = writeln!(
                text,
                "| {name}: against {against} | {ratio:.2}x | {must} | {goal} |"
            );
        }
    }
    text
}

fn order_targets(board: &Board) -> String {
    let mut text = String::new();
    let mut speed = |what, ratio, must, goal| text += &speed_row(what, ratio, must, goal);
    let against = |name: &str, platform: &str, peer: Option<&str>| {
        Some(board.seconds(name, platform, peer)? / board.seconds(name, platform, Some(OURS))?)
    };

    let unsorted = TOP_LOGS.map(|log| Top::single(log, false).name());
    for name in &unsorted {
        speed(
            format!("{name}: against CUB"),
            against(name, NVRTC, None),
            Some(1.0),
            None,
        );
    }
    let product: Option<f64> = unsorted
        .iter()
        .map(|name| against(name, NVRTC, None))
        .product();
    let mean = product.map(|product| product.powf(1.0 / unsorted.len() as f64));
    speed(
        "the geometric mean of those".into(),
        mean,
        Some(1.7),
        Some(2.5),
    );
    for name in TOP_LOGS.map(|log| Top::single(log, true).name()) {
        speed(
            format!("{name}: against PyTorch"),
            against(&name, NVRTC, None),
            Some(3.0),
            Some(8.0),
        );
    }
    let batch = Top::BATCH.name();
    speed(
        format!("{batch}: against PyTorch"),
        against(&batch, NVRTC, None),
        Some(4.0),
        None,
    );
    for (name, goal) in [(&unsorted[3], 1.0), (&batch, 1.0 / 1.3)] {
        let ratio = against(name, NVRTC, Some(order::READ));
        speed(format!("{name}: against one read"), ratio, None, Some(goal));
    }
    let sorts = SORT_LOGS
        .map(order::sort_name)
        .into_iter()
        .chain([order::PAIRS.into()]);
    for (name, goal) in sorts.zip([2.0, 2.0, 1.3, 1.3]) {
        speed(
            format!("{name}: against CUB"),
            against(&name, NVRTC, None),
            Some(1.0),
            Some(goal),
        );
    }
    let names = || {
        Top::all()
            .map(Top::name)
            .chain(SORT_LOGS.map(order::sort_name))
    };
    for name in names() {
        let of_pattern = |pattern| against(&name, NVRTC, Some(&order::pattern_variant(pattern)));
        let slowest = Pattern::ALL
            .into_iter()
            .filter_map(of_pattern)
            .reduce(f64::max);
        let what = format!("{name}: the worst pattern against random input");
        speed(
            what,
            slowest.map(f64::recip),
            Some(1.0 / 3.0),
            Some(1.0 / 1.5),
        );
    }
    text
}

fn graph_targets(board: &Board) -> String {
    let mut text = String::new();
    // ECL-MST's timer covers one call and the wait for it, so that is what counts here.
    let against = |name: &str, platform: &str, variant: &str| {
        let latency = |variant| Some(board.row(name, platform, variant)?.latency);
        Some(latency(None)? / latency(Some(variant))?)
    };
    let forests = forest::NETWORKS.map(forest::name);
    for (name, (must, goal)) in forests.iter().zip([(2.0, 5.0), (1.0, 2.0), (1.0, 2.0)]) {
        for (input, variant) in [("an edge list", OURS), ("CSR", forest::ROWS)] {
            let what = format!("{name}, from {input}: against ECL-MST");
            text += &speed_row(what, against(name, NVRTC, variant), Some(must), Some(goal));
        }
    }
    let name = paths::LARGE.name::<f32>();
    text += &rate_row(
        board,
        &name,
        (paths::LARGE.vertices.pow(3), "updates"),
        [1.05e13, 1.3e13],
    );
    text
}

fn align_targets(board: &Board) -> String {
    let mut text = rate_row(
        board,
        align::LONG_PAIR,
        (align::CELLS[0], "cells"),
        [5e11, 2e12],
    );
    text += &rate_row(
        board,
        align::SEARCH,
        (align::CELLS[1], "cells"),
        [3e12, 6e12],
    );
    text += &rate_row(
        board,
        align::READS,
        (align::CELLS[2], "cells"),
        [2e12, 5e12],
    );
    text
}

fn fft_targets(board: &Board) -> String {
    let mut text = String::new();
    for (tasks, platform, against, must, goal) in [
        (&fft::TRANSFORMS[..], NVRTC, "against cuFFT", 0.9, 1.1),
        (&fft::CONVOLUTIONS, NVRTC, "against cuFFT", 1.0, 2.0),
        (
            &fft::TRANSFORMS,
            "cpu/llvm",
            "the CPU against RustFFT",
            1.0 / 3.0,
            1.0,
        ),
    ] {
        for name in tasks.iter().map(|task| task.name()) {
            let ratio = against_peer(board, &name, platform, OURS);
            text += &speed_row(format!("{name}: {against}"), ratio, Some(must), Some(goal));
        }
    }
    text
}

fn ocean_targets(board: &Board) -> String {
    let against = |name| against_peer(board, name, NVRTC, OURS);
    let rows = [
        (ocean::WHOLE, Some(7.0), Some(12.0)),
        (ocean::COUNTED, None, None),
        (ocean::LARGE, Some(3.0), Some(6.0)),
        (ocean::DEEP, Some(3.0), Some(8.0)),
    ];
    let row =
        |(name, must, goal)| speed_row(format!("{name}: against CuPy"), against(name), must, goal);
    rows.map(row).concat()
}

fn schedule_targets(board: &Board) -> String {
    let row = |name, against, platform, must| {
        speed_row(
            format!("{name}: against {against}"),
            against_peer(board, name, platform, OURS),
            Some(must),
            None,
        )
    };
    row(schedule::MIN_MIN, "the textbook loop", "cpu/llvm", 20.0)
        + &row(schedule::POOL, "the best single device", NVRTC, 1.15)
        + &row(schedule::ONE_STREAM, "the GPU alone", NVRTC, 1.15)
}

fn figure_targets(board: &Board) -> String {
    let mut text = String::new();
    for Figure {
        name,
        platform,
        value,
    } in &board.figures
    {
        let most = match name.as_str() {
            ocean::ESTIMATED => [Some(1.01), None],
            ocean::MEASURED => [Some(1.1), Some(1.03)],
            schedule::GAP => [Some(3.0), Some(1.0)],
            schedule::OVER_BOUND => [None, Some(1.05)],
            _ => [None; 2],
        };
        let [must, goal] = most.map(|most| {
            most.map_or(String::new(), |most| {
                verdict(format!("at most {most}"), *value <= most)
            })
        });
        _ = writeln!(
            text,
            "| {name}, {platform} | {value:.3} | {must} | {goal} |"
        );
    }
    text
}

fn against_peer(board: &Board, name: &str, platform: &str, variant: &str) -> Option<f64> {
    Some(board.seconds(name, platform, None)? / board.seconds(name, platform, Some(variant))?)
}

/// So many units of work in a call, against the must and the goal for a second.
fn rate_row(board: &Board, name: &str, (count, units): (usize, &str), least: [f64; 2]) -> String {
    board
        .seconds(name, NVRTC, Some(OURS))
        .map_or(String::new(), |seconds| {
            let rate = count as f64 / seconds;
            let [must, goal] = least.map(|least| verdict(format!("{least:e}"), rate >= least));
            format!("| {name}: {units} a second | {rate:.2e} | {must} | {goal} |\n")
        })
}

/// Nothing, unless the ratio has been measured.
fn speed_row(what: String, ratio: Option<f64>, must: Option<f64>, goal: Option<f64>) -> String {
    ratio.map_or(String::new(), |ratio| {
        let judge = |least: f64| verdict(format!("{least:.2}x"), ratio >= least);
        let [must, goal] = [must, goal].map(|least| least.map_or(String::new(), judge));
        format!("| {what} | {ratio:.2}x | {must} | {goal} |\n")
    })
}

fn copies_verdict(copies: f64, most: f64) -> String {
    verdict(format!("{most} copies"), copies <= most) + &format!(" ({copies:.2})")
}

pub(crate) fn verdict(target: String, is_met: bool) -> String {
    format!("{target}: {}", if is_met { "met" } else { "**missed**" })
}
