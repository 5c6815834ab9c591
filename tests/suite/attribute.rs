//! Programs that are written with the attribute: their arguments, state, double buffers and reductions.

use crate::harness::{Case, Outcome, tests};
use gridstep::prelude::*;
use gridstep::{Error, verify};

tests! {
    every_way: [
        every_kind_of_argument_arrives,
        state_is_kept,
        a_double_buffer_holds_the_newest,
        a_double_buffer_follows_a_vote_and_a_replay,
        a_reduction_adds_up_all_contributions,
        a_vote_in_a_helper_needs_no_coupling,
    ],
    once: [
        a_total_in_the_wrong_phase_fails,
        what_a_job_cannot_have_is_refused,
        an_error_names_a_nested_argument,
    ],
}

#[arguments]
struct Line<F: Real> {
    slopes: &[F],
    offset: F,
}

#[program]
fn apply<G: Grid, F: Real>(
    line: &Line<F>,
    pairs: &[Vector<i32, Const<2>>],
    output: &mut [F],
    calls: &mut [Atomic<u32>],
    first: usize,
    negates: bool,
    #[comptime] factor: i32,
    at: &Step,
) {
    for i in at.share::<G>(output.len()) {
        let x = F::cast_from(pairs[i].extract(1usize) * factor);
        let y = line.slopes[first + i] * x + line.offset;
        output[i] = select(negates, -y, y);
        calls[0].fetch_add(1u32);
    }
}

fn applied(case: &Case, first: usize, negates: bool) -> gridstep::Result<(Vec<f32>, Vec<u32>)> {
    let backend = &case.backend;
    let job = Apply {
        line: HostLine {
            slopes: &backend.upload(&[9.0f32, 1.0, 2.0, 3.0])?,
            offset: 0.5,
        },
        pairs: &backend.upload(&[0, 1, 0, 2, 0, -3])?,
        output: &mut backend.allocate(3)?,
        calls: &mut backend.upload(&[0])?,
        first,
        negates,
        factor: 10,
        shape: Shape::new(2, case.lanes(), 1),
    };
    backend.run(&job, &case.options())?;
    Ok((job.output.download()?, job.calls.download()?))
}

fn every_kind_of_argument_arrives(case: &Case) -> Outcome {
    assert_eq!(applied(case, 1, false)?, (vec![10.5, 40.5, -89.5], vec![3]));
    assert_eq!(applied(case, 0, true)?.0, [-90.5, -20.5, 59.5]);
    Ok(())
}

fn an_error_names_a_nested_argument(case: &Case) -> Outcome {
    let (buffer, index, len) = ("line.slopes".into(), 4, 4);
    assert_eq!(
        applied(case, 2, false),
        Err(Error::IndexOutOfRange { buffer, index, len })
    );
    Ok(())
}

/// Each lane sums its own number, and each block turns an array by one place and adds to it.
#[program]
fn remember<G: Grid>(
    output: &mut [u32],
    #[comptime] len: usize,
    #[state] sum: &mut u32,
    #[state(len + 1)] ring: &mut [u32],
    at: &Step,
) {
    *sum += at.block + G::lane() as u32;
    if G::lane() == 0 {
        ring[at.phase as usize % len] += at.phase * (at.block + 1);
    }
    G::block_sync();
    output[at.block as usize * G::lanes() + G::lane()] = *sum * 1000 + ring[G::lane() % len];
}

fn state_is_kept(case: &Case) -> Outcome {
    let (blocks, lanes) = (case.blocks(), case.lanes());
    let job = Remember {
        output: &mut case.backend.allocate((blocks * lanes) as usize)?,
        len: 3,
        shape: Shape::new(blocks, lanes, 7),
    };
    let of_lane = |block, lane| 7000 * (block + lane) + [9, 5, 7][lane as usize % 3] * (block + 1);
    let expected = Vec::from_iter((0..blocks * lanes).map(|at| of_lane(at / lanes, at % lanes)));
    let mut runner = Runner::new(&case.backend, &case.options().window(3))?;
    // The second job finds the first one's state in the runner's memory, and must start from zeros.
    for _ in 0..2 {
        runner.enqueue(&job)?;
        assert_eq!(job.output.download()?, expected);
    }
    Ok(())
}

/// Moves all values but the first up by one place, and goes on while the last is below `until`.
#[program]
fn shift<G: Grid>(values: &mut DoubleSlice<u32>, until: u32, at: &mut Step) {
    for i in at.share::<G>(values.len() - 1) {
        values.new[i + 1] = values.old[i] + 1;
        if i + 2 == values.len() && values.new[i + 1] < until {
            at.go_on();
        }
    }
}

fn shifted(start: &[u32], phases: u32) -> Vec<u32> {
    let shift = |old: Vec<u32>, _| {
        Vec::from_iter(
            [old[0]]
                .into_iter()
                .chain(old.iter().map(|value| value + 1))
                .take(old.len()),
        )
    };
    (0..phases).fold(start.to_vec(), shift)
}

fn a_double_buffer_holds_the_newest(case: &Case) -> Outcome {
    let mut expected = Vec::from_iter((0..301).map(|i| i * i % 50));
    let mut values = DoubleBuffer::new(&case.backend, &expected)?;
    let mut runner = Runner::new(&case.backend, &case.options())?;
    for phases in [3, 0, 1, 4] {
        let shape = Shape::new(case.blocks(), case.lanes(), phases);
        runner.enqueue(&Shift {
            values: &mut values,
            until: u32::MAX,
            shape,
        })?;
        expected = shifted(&expected, phases);
    }
    assert_eq!(values.download()?, expected);

    // It is a buffer like any other, and the element that no phase writes follows an upload.
    values.upload(&[7; 301])?;
    let shape = Shape::new(case.blocks(), case.lanes(), 3);
    runner.enqueue(&Shift {
        values: &mut values,
        until: u32::MAX,
        shape,
    })?;
    assert_eq!(values.download()?, shifted(&[7; 301], 3));
    Ok(())
}

fn a_double_buffer_follows_a_vote_and_a_replay(case: &Case) -> Outcome {
    let job = Shift {
        values: &mut DoubleBuffer::new(&case.backend, &[0; 40])?,
        until: 21,
        shape: Shape::new(case.blocks(), case.lanes(), 30),
    };
    let mut runner = Runner::new(&case.backend, &case.options())?;
    let recording = runner.record(|runner| runner.enqueue(&job))?;
    for start in [0, 17, 20] {
        if start > 0 {
            job.values.upload(&[start; 40])?;
            runner.replay(&recording)?;
        }
        let report = runner.finish()?;
        assert_eq!((report.phases, report.ended_by_vote), (21 - start, true));
        case.assert_ran_as_asked(report);
        assert_eq!(job.values.download()?, shifted(&[start; 40], 21 - start));
    }
    Ok(())
}

/// Contributes in phase `put`, and reads in phase `get`: after contributing, if `is_late`.
#[program]
fn extremes<G: Grid>(
    values: &[f32],
    found: &mut [f32],
    sum: &mut Reduction<f32>,
    least: &mut Reduction<f32, Min>,
    most: &mut Reduction<f32, Max>,
    put: u32,
    get: u32,
    is_late: bool,
    at: &Step,
) {
    if at.phase == put || is_late {
        for i in at.share::<G>(values.len()) {
            sum.add(values[i]);
            sum.add(100.0f32);
            least.add(values[i]);
            most.add(-values[i]);
        }
    }
    // One lane is enough, so neither call can wait for others.
    if at.phase == get && at.block == 0 && G::lane() == 0 {
        found[0] = sum.total();
        found[1] = least.total();
        found[2] = most.total();
    }
}

fn reduced(
    case: &Case,
    options: &Options,
    len: usize,
    phases: [u32; 2],
    is_late: bool,
) -> gridstep::Result<Vec<f32>> {
    let job = Extremes {
        values: &case
            .backend
            .upload(&Vec::from_iter((0..len).map(|i| (i + 5) as f32)))?,
        found: &mut case.backend.allocate(3)?,
        put: phases[0],
        get: phases[1],
        is_late,
        shape: Shape::new(case.blocks(), case.lanes(), 4),
    };
    case.backend.run(&job, options)?;
    job.found.download()
}

fn a_reduction_adds_up_all_contributions(case: &Case) -> Outcome {
    // With one value, most lanes and blocks have none.
    for (len, put) in [(1, 0), (1000, 1), (77, 2)] {
        let sum = (len * 105 + len * (len - 1) / 2) as f32;
        assert_eq!(
            reduced(case, &case.options(), len, [put, put + 1], false)?,
            [sum, 5.0, -5.0]
        );
    }
    Ok(())
}

fn a_total_in_the_wrong_phase_fails(case: &Case) -> Outcome {
    for (phases, is_late) in [
        ([0, 0], false),
        ([0, 2], false),
        ([2, 1], false),
        ([0, 1], true),
    ] {
        let (reduction, phase) = ("sum".into(), phases[1]);
        let outcome = reduced(case, &case.options(), 1000, phases, is_late);
        assert_eq!(outcome, Err(Error::UnreadyTotal { reduction, phase }));
    }
    let verified = verify(|options| reduced(case, options, 3, [1, 2], false))?;
    assert_eq!(verified, [318.0, 5.0, -5.0]);
    Ok(())
}

#[cube]
fn go_on_below(count: u32, limit: u32, at: &mut Step) {
    if count < limit {
        at.go_on();
    }
}

#[program]
fn count<G: Grid>(counts: &mut [u32], at: &mut Step) {
    for i in at.share::<G>(counts.len()) {
        counts[i] += 1;
        go_on_below(counts[i], 5u32, at);
    }
}

fn a_vote_in_a_helper_needs_no_coupling(case: &Case) -> Outcome {
    let job = Count {
        counts: &mut case.backend.upload(&[3, 0, 4])?,
        shape: Shape::new(case.blocks(), case.lanes(), 50),
    };
    let report = case.backend.run(&job, &case.options())?;
    assert_eq!((report.phases, report.ended_by_vote), (5, true));
    assert_eq!(job.counts.download()?, [8, 5, 9]);
    Ok(())
}

#[program]
fn idle<G: Grid>(grid: &mut Group<G>) {
    grid.sync();
}

fn what_a_job_cannot_have_is_refused(case: &Case) -> Outcome {
    let (backend, options) = (&case.backend, case.options());
    assert!(matches!(
        applied(case, 1 << 32, false),
        Err(Error::OutOfRange { .. })
    ));

    let job = Shift {
        values: &mut DoubleBuffer::new(backend, &[0; 4])?,
        until: 0,
        shape: Shape::new(2, 1, 2).with_coupling(Coupling::Left { lead: 1 }),
    };
    assert!(matches!(
        backend.run(&job, &options),
        Err(Error::NarrowCoupling { .. })
    ));

    let idle = |phases| {
        backend.run_kernel(
            &Idle {
                shape: Shape::new(1, 1, phases),
            },
            &options,
        )
    };
    assert_eq!(idle(1)?.launches, 1);
    assert!(matches!(idle(2), Err(Error::OutOfRange { .. })));
    Ok(())
}
