//! Splits, and batches of tasks.

use crate::harness::{Case, Outcome, Stop, tests};
use gridstep::balance::{self, Batch, NO_TASK, Policy, Reason, Split, Splitter, Tasks};
use gridstep::prelude::*;
use rand::prelude::*;

tests! {
    every_way: [the_split_is_the_optimum_of_bisection, a_splitter_runs_again_and_is_recorded],
    once: [known_cases, no_part_is_left_empty_without_need, many_parts, bad_input_is_named, every_task_is_taken_once, checking_mode_agrees],
}

/// The least time in which a greedy fill gets through.
fn bisection(costs: &[f64], speeds: &[f64]) -> f64 {
    let is_enough = |time: f64| {
        let mut rest = costs.iter().peekable();
        for speed in speeds {
            let mut load = 0.0;
            while let Some(cost) = rest.next_if(|&cost| (load + cost) / speed <= time) {
                load += cost;
            }
        }
        rest.next().is_none()
    };
    // The bits of positive floats are in their order.
    let (mut short, mut enough) = (0, f64::MAX.to_bits());
    while short < enough {
        let middle = short.midpoint(enough);
        (short, enough) = if is_enough(f64::from_bits(middle)) {
            (short, middle)
        } else {
            (middle + 1, enough)
        };
    }
    f64::from_bits(enough)
}

fn checked(case: &Case, run: Options, costs: &[f64], speeds: &[f64]) -> Result<Split, Stop> {
    let split = balance::split_with(
        &case.backend,
        costs,
        speeds,
        &balance::Options::default().run(run),
    )?;
    assert!(split.bounds.is_sorted() && split.bounds.len() == speeds.len() + 1);
    assert_eq!(
        (split.bounds[0], split.bounds[speeds.len()]),
        (0, costs.len())
    );
    let loads = split
        .parts()
        .zip(speeds)
        .map(|(part, speed)| costs[part].iter().sum::<f64>() / speed);
    assert_eq!(loads.fold(0.0, f64::max), split.max_load);
    let best = bisection(costs, speeds);
    assert!(
        (split.max_load - best).abs() <= 1e-14 * best,
        "{} for {best}: {speeds:?}",
        split.max_load
    );
    Ok(split)
}

fn the_split_is_the_optimum_of_bisection(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(1);
    for round in 0..60 {
        let (len, parts) = (
            random.random_range(0..[8, 60, 3000][round % 3]),
            random.random_range(1..20),
        );
        let most = [2, 100, 1u64 << 40][round / 3 % 3];
        let mut cost = |_| {
            if round % 5 == 0 {
                random.random::<f64>().powi(8)
            } else {
                random.random_range(0..most) as f64
            }
        };
        let costs: Vec<_> = (0..len).map(&mut cost).collect();
        let speeds: Vec<_> = (0..parts)
            .map(|_| {
                if round % 2 == 0 {
                    1.0
                } else {
                    random.random_range(0.1..10.0)
                }
            })
            .collect();
        checked(case, case.options(), &costs, &speeds)?;
    }
    // A heavy cost among light ones leaves each cut a wide choice, and so gives several blocks work.
    let costs: Vec<_> = (0..9000)
        .map(|nth| if nth == 6000 { 2000.0 } else { 1.0 })
        .collect();
    case.assert_ran_as_asked(checked(case, case.options(), &costs, &[1.0; 7])?.report);
    Ok(())
}

fn a_splitter_runs_again_and_is_recorded(case: &Case) -> Outcome {
    let costs = Vec::from_iter((0..3000).map(|nth| if nth == 2000 { 700.0 } else { 1.0 }));
    let speeds = [1.0, 2.0, 1.0, 1.0];
    let right = checked(case, case.options(), &costs, &speeds)?;
    let options = balance::Options::default().run(case.options());
    let mut splitter = Splitter::new(&case.backend, &costs, &speeds, &options)?;
    // A `finish` with nothing to wait for must not pass for a run.
    assert_eq!(splitter.finish()?.launches, 0);
    assert_eq!(splitter.split()?.bounds, right.bounds);

    let mut runner = Runner::new(&case.backend, &case.options())?;
    let recording = runner.record(|_| splitter.enqueue())?;
    splitter.finish()?;
    splitter.enqueue()?;
    runner.replay(&recording)?;
    let report = splitter.finish()?;
    assert_eq!(report.launches, 2 * right.report.launches);
    let split = splitter.split()?;
    assert_eq!((&split.bounds, split.report), (&right.bounds, report));

    runner.replay(&recording)?;
    let split = splitter.split()?;
    assert_eq!(split.loads, right.loads);
    assert_eq!(split.report.launches, right.report.launches);
    Ok(())
}

fn known_cases(case: &Case) -> Outcome {
    let bounds = |costs: &[f64], speeds: &[f64]| {
        checked(case, case.options(), costs, speeds).map(|split| split.bounds)
    };
    assert_eq!(
        bounds(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0], &[1.0; 3])?,
        [0, 5, 7, 9]
    );
    assert_eq!(bounds(&[1.0; 8], &[3.0, 1.0])?, [0, 6, 8]);
    // A greedy fill would leave the last part empty.
    assert_eq!(bounds(&[1.0; 4], &[1.0; 3])?, [0, 1, 3, 4]);
    assert_eq!(bounds(&[0.0; 4], &[1.0; 2])?, [0, 2, 4]);
    assert_eq!(
        bounds(&[100.0, 1.0, 1.0, 1.0], &[1.0; 5])?,
        [0, 1, 2, 3, 4, 4]
    );
    assert_eq!(bounds(&[], &[1.0; 2])?, [0, 0, 0]);
    assert_eq!(bounds(&[5e-324, 5e-324], &[1.0; 2])?, [0, 1, 2]);
    assert_eq!(bounds(&[1e300, 2e300, 3e300], &[1.0; 2])?, [0, 2, 3]);
    assert_eq!(
        balance::split(&case.backend, &[3.0, 1.0], 2)?.imbalance,
        1.5
    );
    Ok(())
}

/// Whether the costs can be divided so that each part has some, and none takes longer than `time`.
fn can_fill(costs: &[f64], speeds: &[f64], time: f64) -> bool {
    let Some((speed, others)) = speeds.split_first() else {
        return costs.is_empty();
    };
    (1..=costs.len())
        .take_while(|&len| costs[..len].iter().sum::<f64>() / speed <= time)
        .any(|len| can_fill(&costs[len..], others, time))
}

fn no_part_is_left_empty_without_need(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(3);
    let mut problems = vec![(vec![30., 4., 4., 4., 4., 4., 4., 30.], vec![1.0; 6])];
    for round in 0..60 {
        let (len, parts) = (random.random_range(1..12), random.random_range(1..7));
        let mut draw = |len, values: &[f64]| {
            Vec::from_iter((0..len).map(|_| *values.choose(&mut random).unwrap()))
        };
        let speeds = draw(parts, &[1.0, 2.0, 8.0][..1 + round % 3]);
        problems.push((draw(len, &[0.0, 1.0, 2.0, 4.0, 30.0]), speeds));
    }
    for (costs, speeds) in problems {
        let split = checked(case, case.options(), &costs, &speeds)?;
        assert_eq!(
            split.parts().all(|part| !part.is_empty()),
            can_fill(&costs, &speeds, split.max_load),
            "{costs:?} at {speeds:?}: {:?}",
            split.bounds
        );
    }
    Ok(())
}

fn many_parts(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(2);
    let costs: Vec<_> = (0..200_000)
        .map(|_| (random.random::<f64>().powi(6) * 600.0).round())
        .collect();
    checked(
        case,
        case.options(),
        &costs,
        &vec![1.0; case.phases(4000) as usize],
    )
    .map(drop)
}

fn bad_input_is_named(case: &Case) -> Outcome {
    let refusal = |costs: &[f64], speeds: &[f64]| {
        balance::split_with(&case.backend, costs, speeds, &Default::default()).err()
    };
    for costs in [[1.0, -1.0], [1.0, f64::NAN], [f64::MAX, f64::MAX]] {
        assert_eq!(
            refusal(&costs, &[1.0]),
            Some(Reason::BadCost { index: 1 }.into())
        );
    }
    assert_eq!(
        refusal(&[1.0], &[1.0, 0.0]),
        Some(Reason::BadSpeed { part: 1 }.into())
    );
    for parts in [0, usize::MAX] {
        let refusal = balance::split(&case.backend, &[1.0], parts);
        assert!(matches!(refusal, Err(gridstep::Error::OutOfRange { .. })));
    }
    Ok(())
}

fn checking_mode_agrees(case: &Case) -> Outcome {
    let costs: Vec<_> = (0..3000)
        .map(|nth| if nth == 2000 { 700.0 } else { 1.0 })
        .collect();
    checked(
        case,
        case.options().checking(1),
        &costs,
        &[1.0, 2.0, 1.0, 1.0],
    )
    .map(drop)
}

#[derive(CubeLaunch, CubeType)]
struct TallyArgs {
    tasks: Tasks,
    visits: Box<[Atomic<u32>]>,
}

/// Each lane of a block counts the one task that it takes in a phase.
struct Tally;

#[cube]
impl Stateless for Tally {
    type Args = TallyArgs;

    fn step<G: Grid>(args: &mut TallyArgs, at: &mut Step) {
        let task = args.tasks.take::<G>(at.block);
        if task != NO_TASK {
            args.visits[task as usize].fetch_add(1u32);
        }
    }
}

struct TallyJob<'a>(&'a Batch, &'a DeviceBuffer<u32>, Shape);

impl Job for TallyJob<'_> {
    type Program = Tally;

    fn shape(&self) -> Shape {
        self.2
    }

    fn args(&self, bind: &mut Binder) -> TallyArgsLaunch {
        TallyArgsLaunch::new(self.0.args(bind), bind.output(self.1))
    }
}

/// The same with the attribute.
#[program]
fn typed_tally<G: Grid>(tasks: &mut Tasks, visits: &mut [Atomic<u32>], at: &Step) {
    let task = tasks.take::<G>(at.block);
    if task != NO_TASK {
        visits[task as usize].fetch_add(1u32);
    }
}

fn every_task_is_taken_once(case: &Case) -> Outcome {
    let costs: Vec<_> = (0..300).map(|nth| f64::from(nth * 7919 % 11)).collect();
    for policy in [Policy::Queue, Policy::Split, Policy::Even] {
        let batch = Batch::new(
            &case.backend,
            &costs,
            case.blocks() as usize,
            policy,
            &Default::default(),
        )?;
        let visits = case.backend.upload(&[0; 300])?;
        let job = TallyJob(
            &batch,
            &visits,
            Shape::new(case.blocks(), case.lanes(), batch.turns() as u32),
        );
        for _ in 0..2 {
            case.backend.run(&job, &case.options())?;
            batch.rewind()?;
        }
        let typed = TypedTally {
            tasks: &batch,
            visits: &mut visits.clone(),
            shape: job.2,
        };
        case.backend.run(&typed, &case.options())?;
        let right: Vec<_> = costs
            .iter()
            .map(|&cost| if cost > 0.0 { 3 * case.lanes() } else { 0 })
            .collect();
        assert_eq!(visits.download()?, right, "{policy:?}");
    }
    Ok(())
}
