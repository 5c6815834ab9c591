//! Writes graphs for ECL-MST, and reads its timer. The program itself is the user's to build.

use crate::cuda_peer::output_of;
use crate::timing::{SAMPLES, Timing};
use gridstep_benches::Result;
use std::path::Path;
use std::process::Command;

/// The numbers of vertices and of arcs, and then the offsets, the targets and the weights, all as
/// native integers of 32 bits.
pub(crate) fn write_graph(path: &Path, rows: &[Vec<u32>; 3]) -> Result<()> {
    let sizes = [rows[0].len() - 1, rows[1].len()].map(|size| size as u32);
    let words = [&sizes[..], &rows[0], &rows[1], &rows[2]].concat();
    Ok(std::fs::write(path, bytemuck::cast_slice(&words))?)
}

/// The median of the times that it prints, in as many runs as that takes.
pub(crate) fn time(program: &Path, graph: &Path) -> Result<Timing> {
    let mut times = Vec::new();
    while times.len() < SAMPLES {
        // Otherwise its timer would include the loading of its kernels.
        let output = output_of(
            Command::new(program)
                .arg(graph)
                .env("CUDA_MODULE_LOADING", "EAGER"),
        )?;
        let timed = output.lines().filter(|line| line.starts_with("Dev"));
        let found: Vec<f64> = timed
            .filter_map(|line| line.split_whitespace().nth(1)?.parse().ok())
            .collect();
        if found.is_empty() || !output.contains("all good") {
            return Err(format!("ECL-MST printed {output:?}").into());
        }
        times.extend(found);
    }
    times.sort_by(f64::total_cmp);
    Ok(Timing::of_one(times[times.len() / 2]))
}
