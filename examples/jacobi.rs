//! The program of `docs/guide.md`: the steady temperature of a square plate, by Jacobi's iteration.

use gridstep::prelude::*;

#[derive(CubeLaunch, CubeType)]
struct Args {
    /// Two plates. A phase reads one and writes the other.
    plates: Box<[f32]>,
    side: u32,
    tolerance: f32,
}

struct Jacobi;

#[cube]
impl Stateless for Jacobi {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let side = args.side as usize;
        let cells = side * side;
        let old = at.phase as usize % 2 * cells;
        for cell in at.share::<G>(cells) {
            let (row, column, here) = (cell / side, cell % side, old + cell);
            if row > 0 && row + 1 < side && column > 0 && column + 1 < side {
                let across = args.plates[here - 1] + args.plates[here + 1];
                let mean = (across + args.plates[here - side] + args.plates[here + side]) / 4.0;
                args.plates[cells - old + cell] = mean;
                if (mean - args.plates[here]).abs() > args.tolerance {
                    at.go_on();
                }
            }
        }
    }
}

struct Plate {
    plates: DeviceBuffer<f32>,
    side: u32,
    shape: Shape,
}

impl Job for Plate {
    type Program = Jacobi;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(bind.output(&self.plates), self.side, 1e-4)
    }
}

fn centre(backend: &impl Backend, options: &Options, side: usize) -> gridstep::Result<f32> {
    let cells = side * side;
    let mut start = vec![0.0; cells];
    start[..side].fill(100.0);
    let job = Plate {
        plates: backend.upload(&start.repeat(2))?,
        side: side as u32,
        shape: Shape::covering(backend, cells, 100_000).with_coupling(Coupling::Vote),
    };
    let report = backend.run(&job, options)?;
    assert!(report.ended_by_vote, "it has not converged");
    let last = report.phases as usize % 2 * cells;
    Ok(job.plates.download()?[last + cells / 2])
}

fn main() -> gridstep::Result<()> {
    let backend = AnyBackend::from_env()?;
    let degrees = gridstep::verify(|options| centre(&backend, options, 25))?;
    println!("{degrees:.1} degrees, by {}", backend.info().name);
    // Four such plates, turned and added, would have 100 degrees everywhere.
    assert!((degrees - 25.0).abs() < 0.05);
    Ok(())
}
