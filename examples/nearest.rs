//! Top-K inside a kernel: the points nearest to a query, with no array of distances.

use gridstep::prelude::*;
use gridstep::topk::{GridSelect, scratch_words};

const K: usize = 5;

#[derive(CubeLaunch, CubeType)]
struct Args {
    /// The two coordinates of each.
    points: Box<[f32]>,
    nearest: Box<[u32]>,
    scratch: Box<[u32]>,
    x: f32,
    y: f32,
}

struct Nearest;

#[cube]
impl Kernel for Nearest {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, grid: &mut Group<G>) {
        let (lanes, len) = (G::lanes(), args.points.len() / 2);
        let mut best = GridSelect::<f32>::smallest::<G>(K);
        // All lanes of a block go round equally often, since they offer together.
        for first in range_stepped(grid.position() - G::lane(), len, grid.size()) {
            let point = first + G::lane();
            let dx = args.points[2 * point] - args.x;
            let dy = args.points[2 * point + 1] - args.y;
            best.offer::<G>(dx * dx + dy * dy, point as u32, point < len);
        }
        best.publish::<G>(&mut args.scratch, grid.block());
        grid.sync();
        if grid.block() == 0 {
            let found = best.gather::<G>(&args.scratch, grid.blocks());
            for rank in range_stepped(G::lane(), found, lanes) {
                args.nearest[rank] = best.index(rank);
            }
        }
    }
}

struct NearestJob {
    points: DeviceBuffer<f32>,
    nearest: DeviceBuffer<u32>,
    scratch: DeviceBuffer<u32>,
    query: [f32; 2],
    limits: gridstep::Limits,
}

impl KernelJob for NearestJob {
    type Kernel = Nearest;

    fn blocks(&self) -> u32 {
        self.limits.multiprocessors
    }

    fn lanes(&self) -> u32 {
        self.limits.max_lanes.min(256)
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        let (nearest, scratch) = (bind.output(&self.nearest), bind.output(&self.scratch));
        let [x, y] = self.query;
        ArgsLaunch::new(bind.input(&self.points), nearest, scratch, x, y)
    }
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    let limits = backend.info().limits;
    // A lattice of 100 by 100, on which point 4,217 is at (17, 42).
    let lattice = (0..10_000).flat_map(|point| [(point % 100) as f32, (point / 100) as f32]);
    let job = NearestJob {
        points: backend.upload(&Vec::from_iter(lattice))?,
        nearest: backend.allocate(K)?,
        scratch: backend.allocate(scratch_words(K, limits.multiprocessors))?,
        query: [17.0, 42.0],
        limits,
    };
    Runner::new(&backend, &Options::default())?.enqueue_kernel(&job)?;

    let nearest = job.nearest.download()?;
    println!("nearest to {:?}: {nearest:?}", job.query);
    assert_eq!(nearest, [4217, 4117, 4216, 4218, 4317]);
    Ok(())
}
