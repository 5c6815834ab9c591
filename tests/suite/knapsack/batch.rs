//! Problems whose numbers are on the device.

use super::oracle::{plain_loop, random_problem};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::knapsack::{self, Batch, Method, Options, Problem, Solver};
use gridstep::{Backend, Buffer, Error, Runner};

tests! {
    every_way: [short_and_long_rows_match_a_plain_loop],
    once: [
        a_problem_without_an_optimum_is_marked: Slow,
        wrong_sizes_are_refused,
        rows_leave_some_of_the_hosts_memory,
    ],
}

fn options(case: &Case) -> Options {
    Options::default().run(case.options())
}

fn short_and_long_rows_match_a_plain_loop(case: &Case) -> Outcome {
    let (backend, items) = (&case.backend, 13);
    // The budgets make the problems take turns.
    for (count, most, budget) in [(70, 300, 100_000), (5, 140_000, 500_000)] {
        let problems = Vec::from_iter(
            (0..count)
                .map(|nth| random_problem(nth, items, 0..=most / 3, most - nth * (most / count))),
        );
        let upload = |of: fn(&Problem) -> Vec<u64>| {
            backend.upload(&Vec::from_iter(
                problems.iter().flat_map(of).map(|number| number as i32),
            ))
        };
        let (weights, profits) = (
            upload(|own| own.weights().into())?,
            upload(|own| own.profits().into())?,
        );
        let capacities = upload(|own| vec![own.capacity()])?;
        let (optima, taken) = (
            backend.allocate(problems.len())?,
            backend.allocate(weights.len())?,
        );
        let mut batch = Batch::new(
            backend,
            problems.len(),
            items,
            most as usize,
            &options(case).table_budget(budget),
        )?;
        let mut runner = Runner::new(backend, &case.options())?;
        let recording =
            runner.record(|_| batch.enqueue(&weights, &profits, &capacities, &optima, &taken))?;
        assert!(batch.finish()?.launches > 3);
        optima.upload(&vec![0; problems.len()])?;
        runner.replay(&recording)?;

        let (optima, taken) = (optima.download()?, taken.download()?);
        for ((problem, optimum), flags) in problems.iter().zip(optima).zip(taken.chunks(items)) {
            let sum = |of: &[u64]| {
                of.iter()
                    .zip(flags)
                    .map(|(number, &flag)| number * u64::from(flag))
                    .sum::<u64>()
            };
            assert_eq!(
                [optimum as u64, sum(problem.profits())],
                [plain_loop(problem); 2]
            );
            assert!(sum(problem.weights()) <= problem.capacity());
        }
    }
    Ok(())
}

fn a_problem_without_an_optimum_is_marked(case: &Case) -> Outcome {
    skip_unless(case.limits().int64, "the device has no 64-bit integers")?;
    let (backend, most) = (&case.backend, i64::MAX);
    let weights = [
        [1, -1, 1],
        [1, 1, 1],
        [most, 1, 1],
        [1, 1, 1],
        [1, 1, 1],
        [3, 3, 3],
    ];
    let profits = [
        [1, 1, 1],
        [most - 1; 3],
        [9, 3, -4],
        [1, 1, 1],
        [1, 1, 1],
        [7, most - 1, 7],
    ];
    let (optima, taken) = (backend.allocate(6)?, backend.allocate(18)?);
    Batch::new(backend, 6, 3, 3, &options(case))?.enqueue(
        &backend.upload(weights.as_flattened())?,
        &backend.upload(profits.as_flattened())?,
        &backend.upload(&[3, 3, 3, 4, -1, 3])?,
        &optima,
        &taken,
    )?;
    assert_eq!(optima.download()?, [-1, -1, 3, -1, -1, most - 1]);
    let taken = taken.download()?;
    assert_eq!(
        Vec::from_iter((0..18).filter(|&item| taken[item] != 0)),
        [7, 16]
    );
    Ok(())
}

fn rows_leave_some_of_the_hosts_memory(case: &Case) -> Outcome {
    skip_unless(
        case.limits().kind != gridstep::DeviceKind::Gpu,
        "a GPU's rows may take all of its memory",
    )?;
    // Two rows take 8 MB, and the decisions up to 2 MB.
    let (backend, capacity) = (&case.backend, 1_000_000);
    let problem = random_problem(1, 16, 200_000..=400_000, capacity);
    let outcomes = |budget| {
        let options = options(case)
            .presolve(false)
            .method(Method::Sweep)
            .memory_budget(budget);
        [
            Batch::<i32>::new(backend, 1, 16, capacity as usize, &options).err(),
            Solver::new(backend, &problem, &options).err(),
            knapsack::solve_with(backend, &problem, &options, None).err(),
        ]
    };
    // At first the rows alone are too large, and then only beside their decisions.
    for budget in [12_000_000, 13_500_000] {
        for refusal in outcomes(budget) {
            let is_short =
                matches!(refusal, Some(Error::OutOfMemory { available, .. }) if available < budget);
            assert!(is_short, "{budget}: {refusal:?}");
        }
    }
    assert_eq!(outcomes(32_000_000), [None, None, None]);
    Ok(())
}

fn wrong_sizes_are_refused(case: &Case) -> Outcome {
    let backend = &case.backend;
    let refusal = Batch::<i32>::new(backend, 1, 100_000, 100_000_000, &options(case));
    assert!(matches!(refusal, Err(Error::OutOfMemory { .. })));
    let (two, taken) = (backend.upload(&[1, 2])?, backend.allocate(2)?);
    let refusal =
        Batch::new(backend, 1, 2, 5, &options(case))?.enqueue(&two, &two, &two, &two, &taken);
    assert!(matches!(
        refusal,
        Err(Error::WrongLength {
            array: "capacities",
            ..
        })
    ));
    Ok(())
}
