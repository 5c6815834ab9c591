//! What every algorithm has from the runner: progress, cancellation, and `verify`.

use crate::harness::{Case, Outcome, tests};
use gridstep::graph::Graph;
use gridstep::ocean::{Ensemble, Lattice, Observation, Place};
use gridstep::{AnyBackend, Error, Options, Progress, Result, Rows, verify, watch};
use gridstep::{Backend, Buffer};
use gridstep::{
    align, apsp, balance, fft, knapsack, mst, ocean, scan, sort, sssp, topk, tridiagonal,
};
use std::ops::ControlFlow;

tests! {
    every_way: [],
    once: [
        progress_rises_to_its_total_and_can_cancel: Slow,
        every_algorithm_passes_verify: Full,
        one_error_carries_every_reason,
    ],
}

/// A small problem, and its result as text.
type Call = fn(&AnyBackend, &Options) -> Result<String>;

const CALLS: [(&str, Call); 12] = [
    ("scan", |backend, run| {
        let sums = backend.allocate(300)?;
        scan::Scanner::new(backend, 300, run)?
            .enqueue_inclusive(&backend.upload(&keys())?, &sums)?;
        Ok(format!("{:?}", sums.download()?))
    }),
    ("sort", |backend, run| {
        let options = sort::Options::default().run(run.clone());
        Ok(format!(
            "{:?}",
            sort::sort_rows(backend, &ragged(), &keys(), &options)?.values
        ))
    }),
    ("topk", |backend, run| {
        let options = topk::Options::default().run(run.clone());
        Ok(format!(
            "{:?}",
            topk::select_rows(backend, &ragged(), &keys(), 3, &options)?.values
        ))
    }),
    ("tridiagonal", |backend, run| {
        let options = tridiagonal::Options::default().run(run.clone());
        let bands: [&[f32]; 3] = [&[-1.0], &[4.0], &[-1.0]];
        let solution =
            tridiagonal::solve_batch(backend, &ragged().into(), bands, &[1.0; 300], &options)?;
        Ok(format!("{:?}", solution.x))
    }),
    ("fft", |backend, run| {
        let options = fft::Options::default().run(run.clone());
        let mut transform =
            fft::Transform::forward_real(backend, &fft::Array::new(&[300]), &options)?;
        Ok(format!("{:?}", transform.run(&[1.0f32; 300])?.0))
    }),
    ("mst", |backend, run| {
        let options = mst::Options::default().run(run.clone());
        Ok(format!(
            "{:?}",
            mst::solve_with(backend, &ring()?, &options)?.edges
        ))
    }),
    ("apsp", |backend, run| {
        let options = apsp::Options::default().run(run.clone());
        Ok(format!(
            "{:?}",
            apsp::solve_with(backend, &ring()?, &options, None)?.matrix()
        ))
    }),
    ("sssp", |backend, run| {
        let options = sssp::Options::default().run(run.clone());
        let paths = sssp::solve_with(backend, &ring()?, &[3], &options)?;
        Ok(format!("{:?}", (paths.distances(), paths.predecessors())))
    }),
    ("knapsack", |backend, run| {
        let problem = knapsack::Problem::new([3, 4, 5, 9, 4], [3, 4, 4, 10, 4], 11)?;
        let options = knapsack::Options::default()
            .presolve(false)
            .run(run.clone());
        Ok(format!(
            "{:?}",
            knapsack::solve_with(backend, &problem, &options, None)?.items
        ))
    }),
    ("align", |backend, run| {
        let scoring = align::Scoring::new(align::Matrix::uniform(3, -9)?, 4, 1)?;
        let options = align::Options::default().paths(true).run(run.clone());
        let mut aligner = align::Aligner::new(backend, &scoring, &options)?;
        let both = aligner.upload(&["AAAACCCC", "AAAAGGCCCC"])?;
        Ok(format!("{:?}", aligner.search(&both, &both, None)?))
    }),
    ("balance", |backend, run| {
        let options = balance::Options::default().run(run.clone());
        let costs = Vec::from_iter(keys().into_iter().map(f64::from));
        Ok(format!(
            "{:?}",
            balance::split_with(backend, &costs, &[1.0, 2.0, 1.0], &options)?.bounds
        ))
    }),
    ("ocean", |backend, run| {
        let ensemble = Ensemble::new(
            Lattice::new(&[0.0, 1.0], &[0.0, 1.0])?,
            2,
            1,
            [[10.0f32; 4], [12.0; 4]].concat(),
        )?;
        let warm = Observation::new(Place { lon: 0.0, lat: 0.0 }, 0, 14.0, 1.0);
        let options = ocean::Options::default().run(run.clone());
        Ok(format!(
            "{:?}",
            ocean::analyse(backend, &ensemble, &[warm], 500.0, &options)?.values()
        ))
    }),
];

fn keys() -> Vec<u32> {
    (0..300).map(|i| i * i % 101).collect()
}

/// Rows of unlike lengths take a launch each.
fn ragged() -> Rows {
    Rows::ragged(&[10, 60, 230])
}

fn ring() -> Result<Graph<i32>> {
    Graph::from_edges(
        40,
        (0..40).map(|from| (from, (from + 1) % 40, from as i32 % 7)),
    )
}

fn progress_rises_to_its_total_and_can_cancel(case: &Case) -> Outcome {
    for (name, call) in CALLS {
        let (run, mut seen) = (|| call(&case.backend, &case.options()), Vec::new());
        let mut note = |progress: Progress| {
            seen.push(progress.fraction());
            ControlFlow::Continue(())
        };
        assert_eq!(watch(&mut note, run)?, run()?, "{name}");
        assert!(
            seen.is_sorted() && seen.last() == Some(&1.0),
            "{name}: {seen:?}"
        );
        assert_eq!(
            watch(&mut |_| ControlFlow::Break(()), run),
            Err(Error::Cancelled),
            "{name}"
        );
    }
    Ok(())
}

fn every_algorithm_passes_verify(case: &Case) -> Outcome {
    for (name, call) in CALLS {
        let verified = verify(|options| call(&case.backend, options));
        assert_eq!(verified, call(&case.backend, &case.options()), "{name}");
    }
    Ok(())
}

fn one_error_carries_every_reason(case: &Case) -> Outcome {
    let both = |k| -> Result<u64> {
        let best = topk::largest(&case.backend, &[3u32, 9], k)?;
        Ok(knapsack::solve(&case.backend, &[1], &vec![1; best.values.len()], 1)?.value)
    };
    let (too_few, unequal) = (both(3).unwrap_err(), both(2).unwrap_err());
    assert_eq!(
        too_few.reason(),
        Some(&topk::Reason::TooFewValues { k: 3, len: 2 })
    );
    assert_eq!(too_few.reason::<knapsack::Reason>(), None);
    assert_eq!(
        unequal,
        knapsack::Reason::UnequalLengths {
            weights: 1,
            profits: 2
        }
        .into()
    );
    assert_eq!(unequal.to_string(), "there are 1 weights and 2 profits");
    Ok(())
}
