//! The filter on the sphere and on a lattice, against the reference.

use super::oracle::{Reference, assert_close, by_member, gaspari_cohn, haversine_km};
use crate::harness::{Case, Outcome, Stop, skip_unless, tests};
use gridstep::Error;
use gridstep::balance::Policy;
use gridstep::ocean::{
    self, Ensemble, Filter, Lattice, Observation, Observed, Options, Place, Problem, Real, Reason,
    Size,
};
use gridstep::{Backend, Buffer, Progress};
use rand::prelude::*;
use std::ops::ControlFlow;
use std::time::Duration;

tests! {
    every_way: [every_policy_matches_the_reference],
    once: [
        singles_of_every_size: Full,
        doubles: Full,
        a_lattice_is_interpolated,
        parts_make_the_whole,
        precise_observations_are_solved_or_refused,
        costs_are_refitted,
        bad_input_is_named,
        checking_mode_agrees: Slow,
    ],
}

const POINTS: usize = 60;

/// Around both poles, across the date line, and past 360 degrees.
fn awkward_places(random: &mut StdRng, count: usize) -> Vec<Place> {
    let place = |nth: usize| {
        let (wide, near) = (
            random.random_range(-400.0..800.0),
            random.random_range(-9.0..9.0f64),
        );
        let (lon, lat) = [
            (wide, 90.0 - near.abs()),
            (wide, near.abs() - 90.0),
            (180.0 + near, near.sin() * 5.0),
            (360.0 + near, 40.0),
        ][nth % 4];
        Place {
            lon: lon - if nth % 8 == 2 { 360.0 } else { 0.0 },
            lat,
        }
    };
    (0..count).map(place).collect()
}

struct Scene<F> {
    size: Size,
    points: Vec<Place>,
    state: Vec<F>,
    places: Vec<Place>,
    observed: [Vec<F>; 3],
}

impl<F: Real> Scene<F> {
    /// It has a point without observations, a missing value of each kind, and a dry layer.
    fn new(members: usize, layers: usize, error: f64) -> Self {
        let (random, count) = (&mut StdRng::seed_from_u64(members as u64), 300);
        let (mut points, places) = (
            awkward_places(random, POINTS),
            awkward_places(random, count),
        );
        points[..2].copy_from_slice(&[
            Place {
                lon: 90.0,
                lat: 0.0,
            },
            Place {
                lon: 0.0,
                lat: 90.0,
            },
        ]);
        let mut draw = |len: usize, centre: f64, span: f64| -> Vec<F> {
            (0..len)
                .map(|_| F::nearest(centre + span * random.random_range(-1.0..1.0)))
                .collect()
        };
        let mut state = draw(members * layers * POINTS, 10.0, 2.0);
        let mut observed = [
            draw(count, 10.5, 2.0),
            draw(count, error, error / 2.0),
            draw(members * count, 10.0, 2.0),
        ];
        [
            observed[0][3],
            observed[2][count + 8],
            state[layers * POINTS + 5],
        ] = [F::nearest(f64::NAN); 3];
        Self {
            size: Size {
                members,
                layers,
                points: POINTS,
            },
            points,
            state,
            places,
            observed,
        }
    }

    fn filter(&self, case: &Case, radius: f64, options: Options) -> Result<Filter<F>, Stop> {
        let mut filter = Filter::on_sphere(
            &case.backend,
            self.size,
            &self.points,
            &options.inflation(1.1).gross_error(None),
        )?;
        let [values, errors, ensemble] = &self.observed;
        assert_eq!(
            filter.observe(
                &Observed {
                    values,
                    errors,
                    ensemble
                },
                &self.places,
                radius
            )?,
            298
        );
        Ok(filter)
    }

    fn check(&self, case: &Case, radius: f64, options: Options, tolerance: f64) -> Outcome {
        let (found, _) = self.filter(case, radius, options)?.run(&self.state, None)?;
        let [values, errors, _] = self
            .observed
            .each_ref()
            .map(|numbers| numbers.iter().map(|&number| number.into()).collect());
        let members = self.size.members;
        let reference = Reference {
            views: by_member(&self.observed[2], members),
            values,
            errors,
            inflation: 1.1,
        };
        let (found, state) = (by_member(&found, members), by_member(&self.state, members));
        let right = reference.analyse(&state, POINTS, |point, nth| {
            gaspari_cohn(haversine_km(self.points[point], self.places[nth]) / radius)
        });
        assert_close(&found, &right, tolerance);
        assert_eq!(found.row(0) == state.row(0), radius < 5000.0);
        Ok(())
    }
}

fn every_policy_matches_the_reference(case: &Case) -> Outcome {
    let options = |policy| Options::default().run(case.options()).policy(policy);
    let scene = Scene::<f32>::new(8, 3, 0.7);
    [Policy::Queue, Policy::Split, Policy::Even]
        .into_iter()
        .try_for_each(|policy| scene.check(case, 900.0, options(policy), 1e-4))
}

fn singles_of_every_size(case: &Case) -> Outcome {
    for (members, layers, radius) in [
        (2, 1, 300.0),
        (7, 20, 15_000.0),
        (20, 2, 1200.0),
        (32, 1, 700.0),
        (64, 2, f64::INFINITY),
        (100, 2, 700.0),
        (256, 1, 200.0),
    ] {
        Scene::<f32>::new(members, layers, 0.7).check(case, radius, Options::default(), 3e-4)?;
    }
    Ok(())
}

fn doubles(case: &Case) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")?;
    for (members, layers, error, radius, tolerance) in [
        (12, 17, 0.7, 900.0, 1e-12),
        (12, 1, 0.7, 19_000.0, 1e-11),
        (64, 2, 1e-3, 900.0, 1e-7),
    ] {
        Scene::<f64>::new(members, layers, error).check(
            case,
            radius,
            Options::default(),
            tolerance,
        )?;
    }
    Ok(())
}

fn checking_mode_agrees(case: &Case) -> Outcome {
    Scene::<f32>::new(8, 3, 0.7).check(
        case,
        900.0,
        Options::default().run(case.options().checking(0)),
        1e-4,
    )
}

/// Each member is a plane, which bilinear interpolation gives exactly. One cell is land.
fn planes() -> Result<Ensemble<f32>, Error> {
    let (lons, lats) = ([170.0, 175.0, -180.0, -174.0], [10.0, 5.0, -2.0]);
    let value = |at: usize| {
        let (member, layer, lat, lon) = (at / 24, at / 12 % 2, lats[at / 4 % 3], lons[at % 4]);
        if at % 24 == 11 {
            f32::NAN
        } else {
            plane(member, layer, Place { lon, lat }) as f32
        }
    };
    Ensemble::new(
        Lattice::new(&lons, &lats)?,
        8,
        2,
        (0..8 * 24).map(value).collect(),
    )
}

fn plane(member: usize, layer: usize, place: Place) -> f64 {
    let slope = |seed: usize| (seed * (member + 3) % 7) as f64 / 32.0;
    (layer + member % 3) as f64
        + slope(2) * (place.lon.rem_euclid(360.0) - 180.0)
        + slope(3) * place.lat
}

fn observation(lon: f64, lat: f64, layer: usize, value: f64) -> Observation {
    Observation::new(Place { lon, lat }, layer, value, 0.5)
}

fn a_lattice_is_interpolated(case: &Case) -> Outcome {
    let used = [
        observation(172.0, 7.0, 0, 2.0),
        observation(538.5, 0.0, 1, 1.0),
        observation(-176.0, -1.0, 1, 4.0),
    ];
    let skipped = [
        observation(100.0, 7.0, 0, 2.0),
        observation(172.0, 7.0, 0, f64::NAN),
        observation(186.0, -2.0, 0, 2.0),
    ];
    let (before, all) = (planes()?, [used, skipped].concat());
    let problem = Problem::new(before.clone(), &all, 800.0)?;
    assert_eq!(
        (problem.observations_used(), problem.points().len()),
        (3, 12)
    );
    let after = ocean::analyse(&case.backend, &before, &all, 800.0, &Options::default())?;
    assert!(after.misfit(&all) < before.misfit(&used) && before.misfit(&skipped).is_none());

    let views = nalgebra::DMatrix::from_fn(3, 8, |nth, member| {
        plane(member, used[nth].layer, used[nth].place)
    });
    let reference = Reference {
        views,
        values: used.map(|own| own.value).into(),
        errors: vec![0.5; 3],
        inflation: 1.0,
    };
    let distance =
        |point: usize, nth: usize| haversine_km(problem.points()[point], used[nth].place) / 800.0;
    assert_close(
        &by_member(after.values(), 8),
        &reference.analyse(&by_member(before.values(), 8), 12, |point, nth| {
            gaspari_cohn(distance(point, nth))
        }),
        1e-5,
    );
    Ok(())
}

fn parts_make_the_whole(case: &Case) -> Outcome {
    let bits = |values: Vec<f32>| values.into_iter().map(f32::to_bits).collect::<Vec<_>>();
    let (all, options) = (
        [
            observation(172.0, 7.0, 0, 2.0),
            observation(-176.0, -1.0, 1, 4.0),
        ],
        Options::default(),
    );
    let whole = ocean::analyse(&case.backend, &planes()?, &all, 2000.0, &options)?;
    let mut problem = Problem::new(planes()?, &all, 2000.0)?;
    let cancelled = problem.analyse(
        &case.backend,
        0..12,
        &options,
        Some(&mut |_| ControlFlow::Break(())),
    );
    assert_eq!(cancelled, Err(gridstep::Error::Cancelled));
    let mut last = 0.0;
    let mut note = |progress: Progress| {
        last = progress.fraction();
        ControlFlow::Continue(())
    };
    for part in [7..12, 7..7, 0..7] {
        problem.analyse(&case.backend, part, &options, Some(&mut note))?;
    }
    assert_eq!(
        (bits(problem.into_ensemble().into_values()), last),
        (bits(whole.into_values()), 1.0)
    );
    Ok(())
}

fn precise_observations_are_solved_or_refused(case: &Case) -> Outcome {
    let has_doubles = case.limits().float64;
    let (error, tolerance) = if has_doubles {
        (0.002, 1e-3)
    } else {
        (0.025, 0.03)
    };
    Scene::<f32>::new(32, 1, error).check(case, 900.0, Options::default(), tolerance)?;
    let scene = Scene::<f32>::new(32, 1, 1e-8);
    let (mut filter, state) = (
        scene.filter(case, 900.0, Options::default())?,
        case.backend.upload(&scene.state)?,
    );
    filter.enqueue(&state, 0..POINTS)?;
    assert_eq!(
        filter.finish(),
        Err(Reason::IllConditioned {
            point: 1,
            number: if has_doubles { "f64" } else { "f32" }
        }
        .into())
    );
    assert_eq!(state.download()?[1], scene.state[1]);
    gridstep::watch(&mut |_| std::ops::ControlFlow::Continue(()), || {
        filter.enqueue(&state, 0..1)
    })?;
    Ok(filter.finish().map(drop)?)
}

fn costs_are_refitted(case: &Case) -> Outcome {
    let mut filter = Scene::<f32>::new(8, 1, 0.7).filter(case, 900.0, Options::default())?;
    let right: Vec<_> = filter
        .counts()
        .iter()
        .map(|&count| 1e-3 * f64::from(count))
        .collect();
    let timed = |first: usize| first..POINTS.min(2 * first + 1);
    let time = |part: std::ops::Range<usize>| {
        (
            part.clone(),
            Duration::from_secs_f64(0.5 + right[part].iter().sum::<f64>()),
        )
    };
    filter.refit(&(0..POINTS).map(timed).map(time).collect::<Vec<_>>())?;
    assert_close(&by_member(&filter.costs(), 1), &by_member(&right, 1), 2e-3);

    for swing in [[0.8, 1.2], [1.2, 0.8]] {
        let time = |point: usize| {
            (
                point..point + 1,
                Duration::from_secs_f64(0.5 + right[point] * swing[point % 2]),
            )
        };
        filter.refit(&(0..POINTS).map(time).collect::<Vec<_>>())?;
    }
    let swings = filter
        .costs()
        .into_iter()
        .zip(&right)
        .map(|(cost, right)| (cost - right).abs());
    assert!(swings.sum::<f64>() < 0.1 * right.iter().sum::<f64>());
    Ok(())
}

fn bad_input_is_named(case: &Case) -> Outcome {
    let refusal = |observation, radius| {
        Problem::new(planes().unwrap(), &[observation], radius)
            .unwrap_err()
            .to_string()
    };
    let good = observation(172.0, 7.0, 0, 2.0);
    assert_eq!(refusal(good, 0.0), "the radius must be positive, not 0");
    assert_eq!(
        refusal(Observation::new(good.place, 0, 2.0, 0.0), 1.0),
        "observation 0 has an error that is not positive"
    );
    assert_eq!(
        refusal(observation(7.0, 172.0, 0, 2.0), 1.0),
        "observation 0 is not on the sphere"
    );
    assert!(refusal(observation(172.0, 7.0, 2, 2.0), 1.0).contains("layer"));

    let filter = |members, options| {
        Filter::<f32>::new(
            &case.backend,
            Size {
                members,
                layers: 1,
                points: 1,
            },
            &options,
        )
    };
    for members in [1, 257] {
        assert!(
            filter(members, Options::default())
                .unwrap_err()
                .to_string()
                .contains("from 2 to 256")
        );
    }
    assert_eq!(
        filter(2, Options::default().inflation(0.0)).err(),
        Some(Reason::BadInflation { inflation: 0.0 }.into())
    );
    let mut filter = filter(2, Options::default())?;
    let observed = Observed {
        values: &[1.0],
        errors: &[1.0],
        ensemble: &[0.0, 3.0],
    };
    assert_eq!(
        filter.observe(&observed, &[Place::default()], 1.0),
        Err(Reason::NoPlaces.into())
    );
    for entry in [(1, 0.0), (0, -1.0), (0, f64::NAN)] {
        assert_eq!(
            filter.observe_listed(&observed, &[vec![(0, 0.0), entry]], 1.0),
            Err(Reason::BadEntry { point: 0, entry: 1 }.into())
        );
    }
    assert_eq!(
        filter.run(&[1.0], None),
        Err(Error::WrongLength {
            array: "ensemble",
            len: 1,
            needed: 2
        })
    );
    Ok(())
}
