//! The targets of wgpu through Vulkan. Each is for one call with its wait.

use crate::board::{Board, OURS, RELAUNCH, Row};
use crate::calls;
use crate::targets::{NVRTC, verdict};

const VULKAN: &str = "wgpu/spirv";
/// Shorter jobs are bound by the launch, which has a target of its own.
const LEAST_CUDA_SECONDS: f64 = 100e-6;

pub(crate) fn rows(board: &Board) -> String {
    let row = |name, platform, variant| board.row(name, platform, Some(variant));
    // Times of different cards say nothing of each other.
    let ratio =
        |slow: &Row, fast: &Row| (slow.device == fast.device).then(|| slow.latency / fast.latency);
    let (jobs, mut text) = (board.benchmarks(), String::new());

    let relaunched = |&name| {
        Some((
            ratio(row(name, VULKAN, RELAUNCH)?, row(name, VULKAN, OURS)?)?,
            name,
        ))
    };
    if let Some((worst, name)) =
        (jobs.iter().filter_map(relaunched)).max_by(|one, other| one.0.total_cmp(&other.0))
    {
        text += &at_most(
            &format!("Vulkan, relaunched over persistent: the worst, {name}"),
            worst,
            [2.5, 1.3],
        );
    }
    let against_cuda = |&name| {
        let cuda = row(name, NVRTC, OURS)
            .filter(|own| own.latency > LEAST_CUDA_SECONDS && !calls::COPIES.contains(&name))?;
        ratio(row(name, VULKAN, OURS)?, cuda)
    };
    let ratios = Vec::from_iter(jobs.iter().filter_map(against_cuda));
    if !ratios.is_empty() {
        let mean = (ratios.iter().map(|own| own.ln()).sum::<f64>() / ratios.len() as f64).exp();
        text += &at_most(
            &format!(
                "Vulkan over CUDA: the geometric mean of {} jobs",
                ratios.len()
            ),
            mean,
            [1.7, 1.2],
        );
    }
    let launches =
        row(calls::LAUNCH, VULKAN, OURS).zip(row(calls::LAUNCH, VULKAN, calls::BARE_WGPU));
    if let Some(ratio) = launches.and_then(|(ours, bare)| ratio(ours, bare)) {
        text += &at_most(
            "Vulkan: an empty launch over that of wgpu alone",
            ratio,
            [1.3, 1.0],
        );
    }
    for copy in calls::COPIES
        .into_iter()
        .filter_map(|name| row(name, VULKAN, OURS))
    {
        let rate = calls::COPIED_BYTES as f64 / copy.latency / 1e9;
        let [must, goal] = [8.0, 15.0].map(|least| verdict(format!("{least} GB/s"), rate >= least));
        text += &format!(
            "| Vulkan: {} | {rate:.1} GB/s | {must} | {goal} |\n",
            copy.benchmark
        );
    }
    text
}

fn at_most(what: &str, ratio: f64, targets: [f64; 2]) -> String {
    let [must, goal] = targets.map(|most| verdict(format!("{most}x"), ratio <= most));
    format!("| {what} | {ratio:.2}x | {must} | {goal} |\n")
}
