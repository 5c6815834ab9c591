//! The cost of a step: every barrier, and every way of doing without one.

use crate::Bench;
use crate::timing::{Timing, time};
use gridstep::{AnyBackend, Backend, DeviceKind, Job, Options, Runner, Way, stress};
use gridstep_benches::{IdleJob, Result};

pub(crate) const STEP: &str = "a step of an empty program";
pub(crate) const PEER: &str = "grid.sync()";
/// Steps in a call, where they are barriers and where they are launches.
const BARRIERS: u32 = 20_000;
const LAUNCHES: u32 = 500;

pub(crate) fn measure(bench: &mut Bench, backend: &AnyBackend) -> Result<()> {
    if !bench.wants(STEP) {
        return Ok(());
    }
    let mut add = |variant: &str, is_peer, steps: u32, timing: Timing| {
        bench
            .board
            .add(STEP, backend, variant, is_peer, timing.per(steps));
    };

    let job = IdleJob::new(backend, BARRIERS);
    if let Some(peer) = &bench.peer {
        add(PEER, true, BARRIERS, peer.steps(job.shape())?);
    }
    for barrier in backend.barriers() {
        let options = Options::default().way(Way::Persistent).barrier(barrier);
        if stress::run(backend, &options, BARRIERS)?.stale_reads != 0 {
            return Err(format!("the {barrier} barrier let stale data through").into());
        }
        let mut runner = Runner::new(backend, &options)?;
        add(
            &format!("{barrier} barrier"),
            false,
            BARRIERS,
            repeat(&mut runner, |runner| runner.enqueue(&job))?,
        );
    }

    let mut runner = Runner::new(backend, &Options::default().way(Way::Relaunch))?;
    let job = IdleJob::new(backend, LAUNCHES);
    add(
        "back-to-back launches",
        false,
        LAUNCHES,
        repeat(&mut runner, |runner| runner.enqueue(&job))?,
    );
    if backend.info().limits.kind != DeviceKind::Cpu {
        let recording = runner.record(|runner| runner.enqueue(&job))?;
        add(
            "replayed graph",
            false,
            LAUNCHES,
            repeat(&mut runner, |runner| runner.replay(&recording))?,
        );
    }
    let job = IdleJob::new(backend, 1);
    let launch_and_wait = |runner: &mut Runner| {
        (0..LAUNCHES).try_for_each(|_| {
            runner.enqueue(&job)?;
            runner.finish().map(drop)
        })
    };
    add(
        "waiting on the host",
        false,
        LAUNCHES,
        repeat(&mut runner, launch_and_wait)?,
    );
    Ok(())
}

fn repeat(
    runner: &mut Runner,
    mut call: impl FnMut(&mut Runner) -> gridstep::Result<()>,
) -> Result<Timing> {
    time(|calls| {
        (0..calls).try_for_each(|_| call(runner))?;
        Ok(runner.finish().map(drop)?)
    })
}
