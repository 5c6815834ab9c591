//! The filter with a caller's own distances, against theory and over many cycles.

use super::oracle::{assert_close, by_member, perturbations};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::ocean::{Filter, Observed, Options, Size};
use nalgebra::{DMatrix, DVector};
use rand::prelude::*;

tests! {
    every_way: [],
    once: [without_localisation_it_is_the_kalman_update, lorenz_96_is_tracked: Slow],
}

fn normal(random: &mut StdRng) -> f64 {
    (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt()
        * random.random_range(0.0..std::f64::consts::TAU).cos()
}

fn without_localisation_it_is_the_kalman_update(case: &Case) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")?;
    let (random, members, points, count, inflation) =
        (&mut StdRng::seed_from_u64(1), 12, 5, 9, 1.3);
    let mut draw = |rows, columns| DMatrix::from_fn(rows, columns, |_, _| normal(random));
    let (state, operator, values) = (draw(points, members), draw(count, points), draw(count, 1));
    let errors = DVector::from_fn(count, |nth, _| 0.2 + nth as f64 / 4.0);
    let views = &operator * &state;

    let mut filter = Filter::new(
        &case.backend,
        Size {
            members,
            layers: 1,
            points,
        },
        &Options::default().inflation(inflation),
    )?;
    let observed = Observed {
        values: values.as_slice(),
        errors: errors.as_slice(),
        ensemble: views.as_slice(),
    };
    filter.observe_listed(
        &observed,
        &vec![(0..count).map(|nth| (nth, 1e9)).collect(); points],
        f64::INFINITY,
    )?;
    let found = by_member(&filter.run(state.as_slice(), None)?.0, members);

    let covariance =
        |state| perturbations(state) * perturbations(state).transpose() / (members - 1) as f64;
    let prior = covariance(&state) * inflation;
    let total = &operator * &prior * operator.transpose()
        + DMatrix::from_diagonal(&errors.map(|error| error * error));
    let gain = &prior * operator.transpose() * total.try_inverse().unwrap();
    let mean = |state: &DMatrix<f64>| {
        DMatrix::from_column_slice(state.nrows(), 1, state.column_mean().as_slice())
    };
    assert_close(
        &mean(&found),
        &(mean(&state) + &gain * (values - mean(&views))),
        1e-12,
    );
    assert_close(
        &covariance(&found),
        &(&prior - gain * operator * &prior),
        1e-12,
    );
    Ok(())
}

const VARIABLES: usize = 40;
type State = [f64; VARIABLES];

/// One Runge-Kutta step of 0.05, with a forcing of 8.
fn advanced(state: State) -> State {
    let slope = |x: State| -> State {
        let at = |nth: usize| x[nth % VARIABLES];
        std::array::from_fn(|nth| (at(nth + 1) - at(nth + 38)) * at(nth + 39) - at(nth) + 8.0)
    };
    let along = |slope: State, time: f64| std::array::from_fn(|nth| state[nth] + time * slope[nth]);
    let first = slope(state);
    let second = slope(along(first, 0.025));
    let third = slope(along(second, 0.025));
    let fourth = slope(along(third, 0.05));
    along(
        std::array::from_fn(|nth| first[nth] + 2.0 * (second[nth] + third[nth]) + fourth[nth]),
        0.05 / 6.0,
    )
}

fn lorenz_96_is_tracked(case: &Case) -> Outcome {
    let (random, members, spin_up, cycles) = (&mut StdRng::seed_from_u64(2), 8, 100, 800);
    let mut noisy = |state: State| state.map(|value| (value + normal(random)) as f32);
    let mut truth = (0..500).fold(noisy([8.0; VARIABLES]).map(f64::from), |state, _| {
        advanced(state)
    });
    let mut ensemble: Vec<_> = (0..members).flat_map(|_| noisy(truth)).collect();
    let apart =
        |one: usize, other: usize| one.abs_diff(other).min(VARIABLES - one.abs_diff(other)) as f64;
    let lists: Vec<Vec<_>> = (0..VARIABLES)
        .map(|point| (0..VARIABLES).map(|nth| (nth, apart(point, nth))).collect())
        .collect();

    let size = Size {
        members,
        layers: 1,
        points: VARIABLES,
    };
    let mut filter = Filter::new(
        &case.backend,
        size,
        &Options::default().inflation(1.08).gross_error(None),
    )?;
    let mut total = 0.0;
    for cycle in 0..spin_up + cycles {
        truth = advanced(truth);
        let forecast = ensemble
            .as_chunks()
            .0
            .iter()
            .flat_map(|member: &[f32; VARIABLES]| advanced(member.map(f64::from)));
        let forecast: Vec<_> = forecast.map(|value| value as f32).collect();
        filter.observe_listed(
            &Observed {
                values: &noisy(truth),
                errors: &[1.0; VARIABLES],
                ensemble: &forecast,
            },
            &lists,
            14.6,
        )?;
        ensemble = filter.run(&forecast, None)?.0;
        if cycle >= spin_up {
            total += (by_member(&ensemble, members).column_mean()
                - DVector::from_row_slice(&truth))
            .norm()
                / (VARIABLES as f64).sqrt();
        }
    }
    // Hunt et al. (2007) and Sakov and Oke (2008) reach 0.20 to 0.22 with about as many members.
    assert!(
        total / f64::from(cycles) < 0.225,
        "{}",
        total / f64::from(cycles)
    );
    Ok(())
}
