//! Every test that needs a device, run on each backend and in each way of synchronising.
//!
//! - `GRIDSTEP_REQUIRE=cpu,wgpu` makes a missing backend a failure in place of a skip.
//! - `GRIDSTEP_FULL=1` adds the exhaustive matrices, and the slow tests in every way and on emulated GPUs.
//! - `GRIDSTEP_BARRIERS` sets how many barriers the stress test crosses.
//! - `GRIDSTEP_DATA` names the folder of published data, `../shared/data` by default.

mod align;
mod attribute;
mod balance;
mod barrier;
mod binding;
mod blocks;
mod bounds;
mod buffers;
mod checking;
mod conformance;
#[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
mod cuda;
mod fft;
mod graph;
mod guide;
mod harness;
mod kept;
mod knapsack;
mod loops;
mod ocean;
mod order;
mod pool;
#[cfg(feature = "wgpu")]
mod profiles;
mod programs;
mod races;
mod recording;
mod running;
mod semantics;
#[cfg(feature = "cpu")]
mod small_jobs;
mod soak;
mod soundness;
mod straight_line;
mod streams;
mod tridiagonal;
mod uniform;

fn main() -> std::process::ExitCode {
    let mut suite = harness::Suite::new();
    buffers::register(&mut suite);
    barrier::register(&mut suite);
    straight_line::register(&mut suite);
    running::register(&mut suite);
    bounds::register(&mut suite);
    soundness::register(&mut suite);
    streams::register(&mut suite);
    recording::register(&mut suite);
    attribute::register(&mut suite);
    loops::register(&mut suite);
    blocks::register(&mut suite);
    binding::register(&mut suite);
    semantics::register(&mut suite);
    checking::register(&mut suite);
    races::register(&mut suite);
    conformance::register(&mut suite);
    #[cfg(feature = "wgpu")]
    profiles::register(&mut suite);
    #[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
    cuda::register(&mut suite);
    knapsack::register(&mut suite);
    tridiagonal::register(&mut suite);
    order::register(&mut suite);
    graph::register(&mut suite);
    align::register(&mut suite);
    fft::register(&mut suite);
    balance::register(&mut suite);
    ocean::register(&mut suite);
    uniform::register(&mut suite);
    kept::register(&mut suite);
    #[cfg(feature = "cpu")]
    small_jobs::register(&mut suite);
    pool::register(&mut suite);
    guide::register(&mut suite);
    soak::register(&mut suite);
    suite.run()
}
