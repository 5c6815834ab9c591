//! Straight-line code with grid-wide collectives: scales values to sum to one, in one launch.

use gridstep::prelude::*;

#[derive(CubeLaunch, CubeType)]
struct Args {
    values: Box<[f32]>,
}

struct Normalise;

#[cube]
impl Kernel for Normalise {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, grid: &mut Group<G>) {
        // The grid is whichever blocks are present, so the work is divided by its size.
        let mut own = 0.0f32;
        for at in range_stepped(grid.position(), args.values.len(), grid.size()) {
            own += args.values[at];
        }
        // This includes a `grid.sync()`.
        let total = grid.sum::<f32>(own);
        for at in range_stepped(grid.position(), args.values.len(), grid.size()) {
            args.values[at] /= total;
        }
    }
}

struct NormaliseJob {
    values: DeviceBuffer<f32>,
    limits: gridstep::Limits,
}

impl KernelJob for NormaliseJob {
    type Kernel = Normalise;

    fn blocks(&self) -> u32 {
        self.limits.multiprocessors
    }

    fn lanes(&self) -> u32 {
        self.limits.max_lanes.min(256)
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(bind.output(&self.values))
    }
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    let job = NormaliseJob {
        values: backend.upload(&[1.0, 3.0].repeat(1 << 14))?,
        limits: backend.info().limits,
    };
    let mut runner = Runner::new(&backend, &Options::default())?;
    runner.enqueue_kernel(&job)?;
    let report = runner.finish()?;

    let sum: f32 = job.values.download()?.iter().sum();
    println!(
        "{} blocks on {} left a sum of {sum}",
        report.present,
        backend.info().name
    );
    assert!((sum - 1.0).abs() < 1e-5);
    Ok(())
}
