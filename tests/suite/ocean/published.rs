//! Argo's profiles over the relief, against the published counts.

#[path = "../../../examples/ocean/world.rs"]
mod world;

use crate::harness::{Case, Outcome, Stop, data_folder, skip_unless, tests};
use gridstep::balance;
use gridstep::ocean::{self, Ensemble, Observation, Options, Problem, Real};

tests! {
    every_way: [],
    once: [counts_match: Slow, profiles_left_out_are_predicted_better: Slow],
}

fn argo<F: Real>(coarseness: usize) -> Result<(Ensemble<F>, Vec<Observation>), Stop> {
    let folder = data_folder().join("ocean");
    skip_unless(folder.is_dir(), "the data is absent")?;
    world::argo(&folder, coarseness, world::MEMBERS).map_err(|error| Stop::Fail(error.to_string()))
}

fn counts_match(case: &Case) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")?;
    let (ensemble, observations) = argo::<f64>(1)?;
    let problem = Problem::new(ensemble, &observations, world::RADIUS_KM)?;
    let mut filter = problem.filter(
        &case.backend,
        0..problem.points().len(),
        &Options::default(),
    )?;
    assert!(balance::split(&case.backend, &filter.costs(), 64)?.imbalance <= 1.01);

    // The counts include profiles on what the relief takes for land, which an analysis skips.
    let (places, count) = (problem.observed().1, observations.len());
    let (ones, views) = (vec![1.0; count], vec![0.0; world::MEMBERS * count]);
    let observed = ocean::Observed {
        values: &ones,
        errors: &ones,
        ensemble: &views,
    };
    for line in std::fs::read_to_string(data_folder().join("ocean/local_obs_counts.csv"))?
        .lines()
        .skip(1)
    {
        let right = line
            .split(',')
            .map(str::parse)
            .collect::<Result<Vec<f64>, _>>()?;
        filter.observe(&observed, places, right[0])?;
        let mut counts: Vec<_> = filter.counts().iter().copied().map(f64::from).collect();
        let (len, total) = (counts.len(), counts.iter().sum::<f64>());
        // As NumPy cuts them: the first chunks take what is left over.
        let bound = |chunk: usize| chunk * (len / 64) + chunk.min(len % 64);
        let busiest = (0..64)
            .map(|chunk| counts[bound(chunk)..bound(chunk + 1)].iter().sum())
            .fold(0.0, f64::max);
        counts.sort_by(f64::total_cmp);
        let without = counts.partition_point(|&count| count == 0.0) as f64;
        let ranks = [len / 2, len * 99 / 100, len - 1].map(|rank| counts[rank]);
        assert_eq!(
            [
                &[len as f64, total, without][..],
                &ranks,
                &[(64e3 * busiest / total).round() / 1e3]
            ]
            .concat(),
            right[1..]
        );
    }
    Ok(())
}

fn profiles_left_out_are_predicted_better(case: &Case) -> Outcome {
    let (before, all) = argo::<f32>(if case.is_emulated() { 8 } else { 1 })?;
    let (left_out, kept) = all.split_at(all.len() / 10);
    let after = ocean::analyse(
        &case.backend,
        &before,
        kept,
        world::RADIUS_KM,
        &Options::default(),
    )?;
    let [before, after] = [before, after].map(|ensemble| ensemble.misfit(left_out).unwrap());
    assert!(after < 0.7 * before, "{before} before, and {after} after");
    Ok(())
}
