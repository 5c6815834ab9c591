//! Buffers that are bound by hand are checked against the kernel, and a tally against its phases.

use crate::harness::{Case, Outcome, tests};
use crate::programs::{Args, TestJob};
use gridstep::collective::tally;
use gridstep::prelude::*;
use gridstep::{Error, Pod};

tests! {
    every_way: [a_misused_tally_fails],
    once: [other_elements_are_refused, a_written_input_is_refused],
}

#[derive(CubeLaunch, CubeType)]
struct Copied {
    input: Box<[f32]>,
    output: Box<[f32]>,
    #[cube(comptime)]
    clears: bool,
}

#[cube]
impl Stateless for Copied {
    type Args = Copied;

    fn step<G: Grid>(args: &mut Copied, _at: &mut Step) {
        args.output[0] = args.input[0];
        if comptime!(args.clears) {
            args.input[0] = 0.0f32;
        }
    }
}

struct CopyJob<T> {
    input: DeviceBuffer<T>,
    output: DeviceBuffer<f32>,
    clears: bool,
}

impl<T: Pod> Job for CopyJob<T> {
    type Program = Copied;

    fn shape(&self) -> Shape {
        Shape::new(1, 1, 1)
    }

    fn args(&self, bind: &mut Binder) -> CopiedLaunch {
        // Not in the order of the arguments.
        let output = bind.output(&self.output);
        CopiedLaunch::new(bind.input(&self.input), output, self.clears)
    }
}

fn copied<T: Pod>(case: &Case, input: &[T], clears: bool) -> gridstep::Result<f32> {
    let (input, output) = (case.backend.upload(input)?, case.backend.allocate(1)?);
    let job = CopyJob {
        input,
        output,
        clears,
    };
    case.backend.run(&job, &case.options())?;
    Ok(job.output.download()?[0])
}

fn other_elements_are_refused(case: &Case) -> Outcome {
    let wrong = |held| {
        let (buffer, needed) = ("input".into(), "f32".into());
        Err(Error::WrongElement {
            buffer,
            held,
            needed,
        })
    };
    assert_eq!(copied(case, &[1.5f32], false), Ok(1.5));
    assert_eq!(copied(case, &[1u32], false), wrong("u32"));
    assert_eq!(copied(case, &[1.5f64], false), wrong("f64"));
    assert_eq!(copied(case, &[[1i32; 2]], false), wrong("[i32; 2]"));
    assert_eq!(copied(case, &[[1.5f32; 2]], false), Ok(1.5));
    assert_eq!(
        copied(case, &[gridstep::fft::Complex::new(1.5f32, 0.0)], false),
        Ok(1.5)
    );
    assert!(copied(case, &[gridstep::fft::Complex::new(1.5f64, 0.0)], false).is_err());
    assert_eq!(copied(case, &1.5f32.to_ne_bytes(), false), Ok(1.5));
    Ok(())
}

fn a_written_input_is_refused(case: &Case) -> Outcome {
    let buffer = "input".into();
    assert_eq!(
        copied(case, &[1.5f32], true),
        Err(Error::WrittenInput { buffer })
    );
    Ok(())
}

/// Puts in phase 1, twice if `parameter` is 0, and reads in the phase of that number.
struct Tallied;

#[cube]
impl Stateless for Tallied {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if at.phase == 1 {
            for _ in 0..select(args.parameter == 0, 2u32, 1u32) {
                tally::put::<G, u32, Sum>(&mut args.data, &*at, 1u32);
            }
        }
        if at.phase == args.parameter && at.phase > 0 {
            args.counters[0].store(tally::total::<G, u32, Sum>(&args.data, &*at));
        }
    }
}

fn a_misused_tally_fails(case: &Case) -> Outcome {
    let shape = Shape::new(case.blocks(), case.lanes(), 5);
    let mut job =
        TestJob::<Tallied>::new(&case.backend, shape, tally::words(shape.blocks) as u32, 2)?;
    // What the first run leaves in the tally is no second contribution.
    for _ in 0..2 {
        case.backend.run(&job, &case.options())?;
        assert_eq!(job.counters.download()?[0], shape.blocks * shape.lanes);
    }
    for phase in [1, 3, 4] {
        job.parameter = phase;
        let reduction = "data".into();
        assert_eq!(
            case.backend.run(&job, &case.options()),
            Err(Error::UnreadyTotal { reduction, phase })
        );
    }
    job.parameter = 0;
    let (tally, phase) = ("data".into(), 1);
    assert_eq!(
        case.backend.run(&job, &case.options()),
        Err(Error::RepeatedPut { tally, phase })
    );
    Ok(())
}
