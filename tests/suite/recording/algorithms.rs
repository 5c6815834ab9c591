//! Every algorithm that can enqueue is recorded at its first call, and replayed on other data.

use crate::harness::{Case, Outcome, tests};
use gridstep::Extent;
use gridstep::balance::Policy;
use gridstep::fft::{Array, Complex, Transform};
use gridstep::graph::Layout;
use gridstep::sort::Rows;
use gridstep::tridiagonal::{Batch, Factors, Matrix, View};
use gridstep::{Backend, Buffer, DeviceBuffer, Pod, Result, Runner};
use gridstep::{apsp, fft, knapsack, mst, ocean, scan, sort, topk, tridiagonal};
use rand::prelude::*;

tests! {
    every_way: [a_scan, a_forest],
    once: [
        a_sort,
        a_selection,
        a_transform,
        shortest_paths,
        a_tridiagonal_solve,
        kept_factors,
        an_ocean_analysis,
        a_knapsack,
    ],
}

const LEN: usize = 20_000;

/// Checks replays against plain calls on two sets of data, the last one after the solver is gone.
fn check<I: Pod, O: Pod>(
    case: &Case,
    (input, draw): (&DeviceBuffer<I>, fn(&mut StdRng) -> I),
    output: &DeviceBuffer<O>,
    mut enqueue: impl FnMut() -> Result<()>,
) -> Outcome {
    let load = |seed| {
        let mut random = StdRng::seed_from_u64(seed);
        input.upload(&Vec::from_iter((0..input.len()).map(|_| draw(&mut random))))
    };
    let result = || output.as_bytes().download();
    let mut runner = Runner::new(&case.backend, &case.options())?;
    load(0)?;
    let recording = runner.record(|_| enqueue())?;
    let first = result()?;
    load(1)?;
    runner.replay(&recording)?;
    let second = result()?;
    assert!(first != second);
    for (seed, right) in [(0, &first), (1, &second)] {
        load(seed)?;
        enqueue()?;
        assert!(result()? == *right, "seed {seed}");
    }

    drop(enqueue);
    let others = (0..16).map(|log| case.backend.upload(&vec![7u32; 4 << log]));
    let others = others.collect::<Result<Vec<_>>>()?;
    load(0)?;
    runner.replay(&recording)?;
    runner.finish()?;
    assert!(result()? == first);
    for other in others {
        assert!(other.download()?.iter().all(|&word| word == 7));
    }
    Ok(())
}

fn buffers<T: Pod, const N: usize>(case: &Case, len: usize) -> [DeviceBuffer<T>; N] {
    [(); N].map(|()| case.backend.allocate(len).unwrap())
}

fn a_scan(case: &Case) -> Outcome {
    let [values, sums] = &buffers::<i32, 2>(case, LEN);
    let mut scanner = scan::Scanner::new(&case.backend, LEN, &case.options())?;
    check(case, (values, StdRng::random), sums, move || {
        scanner.enqueue_inclusive(values, sums)
    })
}

fn a_sort(case: &Case) -> Outcome {
    let [keys, sorted] = &buffers::<u32, 2>(case, LEN);
    let options = sort::Options::default().run(case.options());
    let mut sorter = sort::Sorter::<u32>::new(&case.backend, &Rows::single(LEN), &options)?;
    check(case, (keys, StdRng::random), sorted, move || {
        sorter.enqueue(keys, sorted)
    })
}

fn a_selection(case: &Case) -> Outcome {
    let ([input], [values, indices]) = (&buffers::<u32, 1>(case, LEN), &buffers(case, 50));
    let options = topk::Options::default().run(case.options());
    let mut selector = topk::Selector::new(&case.backend, &Rows::single(LEN), 50, &options)?;
    check(case, (input, StdRng::random), indices, move || {
        selector.enqueue(input, values, indices)
    })
}

fn a_transform(case: &Case) -> Outcome {
    // A prime length needs a table that the device itself transforms.
    let [points, bins] = &buffers::<Complex<f32>, 2>(case, 1009);
    let options = fft::Options::default().run(case.options());
    let mut transform = Transform::forward(&case.backend, &Array::new(&[1009]), &options)?;
    let draw = |random: &mut StdRng| Complex::new(random.random(), random.random());
    check(case, (points, draw), bins, move || {
        transform.enqueue(points, bins)
    })
}

fn a_forest(case: &Case) -> Outcome {
    let (backend, vertices, edges) = (&case.backend, 500, 2000u32);
    let ends = |step| {
        backend.upload(&Vec::from_iter(
            (0..edges).map(|edge| edge * step % 499 + step % 2),
        ))
    };
    let (starts, targets) = (&ends(2)?, &ends(37)?);
    let ([weights], [chosen], [labels]) = (
        &buffers::<i32, 1>(case, edges as usize),
        &buffers(case, vertices - 1),
        &buffers(case, vertices),
    );
    let options = mst::Options::default().run(case.options());
    let mut solver = mst::Solver::new(
        backend,
        Layout::EdgeList,
        vertices,
        edges as usize,
        &options,
    )?;
    check(case, (weights, StdRng::random), chosen, move || {
        solver.enqueue(starts, targets, weights, chosen, labels)
    })
}

fn shortest_paths(case: &Case) -> Outcome {
    let options = apsp::Options::default().run(case.options());
    let mut solver = apsp::Solver::new(&case.backend, 128, 1, &options)?;
    let [matrix] = &buffers::<i32, 1>(case, 128 * 128);
    let draw = |random: &mut StdRng| random.random_range(1..1000);
    check(case, (matrix, draw), matrix, move || solver.enqueue(matrix))
}

fn band(case: &Case) -> std::result::Result<Matrix<f32>, gridstep::Error> {
    let constant = |value| View::constant(&case.backend, value);
    Ok(Matrix::new(
        constant(-1.0)?,
        constant(4.0)?,
        constant(-1.0)?,
    ))
}

fn a_tridiagonal_solve(case: &Case) -> Outcome {
    let ([rhs, x], matrix) = (&buffers::<f32, 2>(case, LEN), band(case)?);
    let options = tridiagonal::Options::default().run(case.options());
    let mut solver = tridiagonal::Solver::new(&case.backend, &Batch::single(LEN), &options)?;
    check(case, (rhs, StdRng::random), x, move || {
        solver.enqueue(&matrix, &View::packed(rhs), &View::packed(x))
    })
}

fn kept_factors(case: &Case) -> Outcome {
    let ([rhs], batch) = (
        &buffers::<f32, 1>(case, LEN),
        Batch::contiguous(Extent {
            count: LEN / 200,
            len: 200,
        }),
    );
    let options = tridiagonal::Options::default().run(case.options());
    let mut factors = Factors::new(&case.backend, &batch, &band(case)?, &options)?;
    check(case, (rhs, StdRng::random), rhs, move || {
        factors.enqueue_in_place(&View::packed(rhs))
    })
}

fn an_ocean_analysis(case: &Case) -> Outcome {
    let (members, points) = (8, 40);
    let size = ocean::Size {
        members,
        layers: 1,
        points,
    };
    let [state] = &buffers::<f32, 1>(case, members * points);
    let observed = ocean::Observed {
        values: &[0.7],
        errors: &[0.2],
        ensemble: &[0.1, 0.9, 0.4, 0.3, 0.8, 0.2, 0.6, 0.5],
    };
    for policy in [Policy::Queue, Policy::Split] {
        let options = ocean::Options::default().run(case.options()).policy(policy);
        let mut filter = ocean::Filter::new(&case.backend, size, &options)?;
        filter.observe_listed(&observed, &vec![vec![(0, 1.0)]; points], 5.0)?;
        check(case, (state, StdRng::random), state, move || {
            filter.enqueue(state, 3..points)
        })?;
    }
    Ok(())
}

/// Its data is fixed when it is planned.
fn a_knapsack(case: &Case) -> Outcome {
    let problem = knapsack::Problem::new([3, 4, 5, 9, 4], [3, 4, 4, 10, 4], 11)?;
    let options = knapsack::Options::default()
        .presolve(false)
        .run(case.options());
    let mut solver = knapsack::Solver::new(&case.backend, &problem, &options)?;
    let mut runner = Runner::new(&case.backend, &case.options())?;
    let recording = runner.record(|_| solver.enqueue())?;
    let first = solver.solution()?;
    for replays in 1..3 {
        (0..replays).try_for_each(|_| runner.replay(&recording))?;
        let again = solver.solution()?;
        assert_eq!((again.value, &again.items), (11, &first.items));
        assert_eq!(again.report.launches, replays * first.report.launches);
    }
    Ok(())
}
