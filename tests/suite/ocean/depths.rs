//! Observations as they come: at depths and times, with garbage among them, and on curved grids.

use super::oracle::{Reference, assert_close, by_member, gaspari_cohn, haversine_km};
use crate::harness::{Case, Outcome, Stop, tests};
use gridstep::ocean::{
    self, Band, Diagnosis, Domain, Ensemble, Fate, Field, Lattice, Levels, Map, Observation,
    Options, Place, Problem, Reason,
};
use gridstep::ranks::Alone;
use rand::prelude::*;

tests! {
    every_way: [levels_match_the_reference],
    once: [
        a_depth_is_between_two_levels,
        one_observation_follows_kalman,
        each_rejection_has_its_cause,
        the_spread_is_relaxed,
        a_turned_grid_is_interpolated,
    ],
}

const ORIGIN: Place = Place { lon: 0.0, lat: 0.0 };
const DAY: f64 = 86_400.0;

/// Two members that are 14 and 16 at the surface and 4 and 6 at 1,000 m. The second cell is shallow, and the third
/// is land. It returns the mean, the spread and the diagnoses.
fn assimilate(
    case: &Case,
    observations: &[Observation],
    options: Options,
) -> Result<([Vec<f32>; 2], Vec<Diagnosis>), Stop> {
    let domain = Domain::new(
        Lattice::new(&[0.0, 20.0, 40.0], &[0.0])?,
        2,
        vec![Levels::at(&[0.0, 1000.0])?],
    )?;
    let read = |member, _| {
        Ok([14.0, 14.0, f32::NAN, 4.0, f32::NAN, f32::NAN]
            .map(|own| own + 2.0 * member as f32)
            .to_vec())
    };
    let found = ocean::assimilate(
        &case.backend,
        &Alone,
        domain,
        read,
        observations,
        500.0,
        &options.run(case.options()),
    )?;
    Ok((
        [Field::Mean, Field::Spread].map(|own| found.field(own)),
        found.diagnoses,
    ))
}

#[track_caller]
fn assert_first_cell(field: &[f32], right: [f64; 2]) {
    assert_close(
        &by_member(&[field[0], field[3]], 1),
        &by_member(&right, 1),
        1e-5,
    );
}

fn a_depth_is_between_two_levels(case: &Case) -> Outcome {
    let observations = [Observation::at_depth(ORIGIN, 0, 500.0, 12.0, 1.0)];
    let ([mean, _], found) = assimilate(case, &observations, Options::default())?;
    assert_first_cell(&mean, [15.0 + 4.0 / 3.0, 5.0 + 4.0 / 3.0]);
    let [band] = Band::all(&observations, &found)[..] else {
        panic!("there is one band")
    };
    assert_eq!((band.depths, band.misfit.bias[0]), ([500.0, 700.0], 2.0));
    assert!((band.misfit.rms[1] - 2.0 / 3.0).abs() < 1e-5);
    Ok(())
}

fn one_observation_follows_kalman(case: &Case) -> Outcome {
    for radius in [400.0, 2000.0] {
        let observations = [Observation::at_depth(ORIGIN, 0, 200.0, 15.0, 0.5)];
        let ([mean, spread], _) = assimilate(
            case,
            &observations,
            Options::default().vertical_radius_m(radius),
        )?;
        let gains = [200.0, 800.0].map(|apart| 2.0 / (2.0 + 0.25 / gaspari_cohn(apart / radius)));
        assert_first_cell(&mean, [15.0 + 2.0 * gains[0], 5.0 + 2.0 * gains[1]]);
        assert_first_cell(&spread, gains.map(|gain| f64::sqrt(2.0 * (1.0 - gain))));
    }
    Ok(())
}

fn each_rejection_has_its_cause(case: &Case) -> Outcome {
    let at = |lon, depth, value| {
        Observation::at_depth(Place { lon, lat: 0.0 }, 0, depth, value, 1.0).at_time(0.0)
    };
    let mut flagged = at(0.0, 0.0, 15.0);
    flagged.is_flagged = true;
    let observations = [
        at(0.0, 500.0, 12.0),
        at(0.0, 500.0, 12.0).at_time(30.0 * DAY),
        flagged,
        at(0.0, f64::NAN, 12.0),
        at(90.0, 0.0, 15.0),
        at(40.0, 0.0, 15.0),
        at(20.0, 500.0, 10.0),
        at(0.0, 2000.0, 3.0),
        at(0.0, 0.0, -999.0),
    ];
    let options = Options::default().window(0.0, DAY);
    let ([mean, _], found) = assimilate(case, &observations, options.clone())?;
    assert_eq!(Vec::from_iter(found.iter().map(|own| own.fate)), Fate::ALL);
    assert_first_cell(&mean, [15.0 + 4.0 / 3.0, 5.0 + 4.0 / 3.0]);
    assert!(
        Diagnosis::warning(&found)
            .unwrap()
            .contains("rejected: 7 of 8")
    );
    assert!(assimilate(case, &observations, options.gross_error(None))?.0[0][0] < -100.0);

    let ensemble = Ensemble::new(Lattice::new(&[0.0], &[0.0])?, 2, 1, vec![14f32, 16.0])?;
    let refusal = |ensemble: &Ensemble<f32>| {
        ocean::analyse(
            &case.backend,
            ensemble,
            &observations[..2],
            1.0,
            &Options::default(),
        )
        .err()
    };
    assert_eq!(
        refusal(&ensemble),
        Some(Reason::NoDepth { layer: 0 }.into())
    );
    assert_eq!(
        refusal(&ensemble.with_variables(vec![Levels::at(&[0.0])?])?),
        Some(Reason::TimesFarApart { days: 30.0 }.into())
    );
    Ok(())
}

fn the_spread_is_relaxed(case: &Case) -> Outcome {
    let observations = [Observation::at_depth(ORIGIN, 0, 500.0, 12.0, 1.0)];
    let ([mean, spread], _) = assimilate(case, &observations, Options::default().relaxation(0.75))?;
    assert_first_cell(&mean, [15.0 + 4.0 / 3.0, 5.0 + 4.0 / 3.0]);
    assert_first_cell(
        &spread,
        [0.75 * f64::sqrt(2.0) + 0.25 * f64::sqrt(2.0 / 3.0); 2],
    );
    Ok(())
}

/// Two variables, whose levels differ and run in opposite directions.
fn levels_match_the_reference(case: &Case) -> Outcome {
    let (random, members, depths) = (
        &mut StdRng::seed_from_u64(3),
        10,
        [5.0, 50.0, 200.0, 900.0, 200.0, 120.0, 5.0],
    );
    let axis = [0.0, 2.0, 4.0, 6.0];
    let values = (0..members * depths.len() * 16)
        .map(|_| random.random_range(8.0..12.0f32))
        .collect();
    let ensemble = Ensemble::new(Lattice::new(&axis, &axis)?, members, depths.len(), values)?;
    let ensemble =
        ensemble.with_variables(vec![Levels::at(&depths[..4])?, Levels::at(&depths[4..])?])?;
    let observation = |nth: usize| {
        let [lon, lat, depth, value] =
            [0.0..6.0, 0.0..6.0, 5.0..200.0, 9.0..11.0].map(|own| random.random_range(own));
        Observation::at_depth(Place { lon, lat }, nth % 2, depth, value, 0.8)
    };
    let observations = Vec::from_iter((0..150).map(observation));
    let options = Options::default()
        .vertical_radius_m(120.0)
        .inflation(1.1)
        .run(case.options());
    let found = ocean::analyse(&case.backend, &ensemble, &observations, 400.0, &options)?;

    let problem = Problem::new(ensemble.clone(), &observations, 400.0)?;
    let reference = Reference {
        views: by_member(problem.observed().0.ensemble, members),
        values: observations.iter().map(|own| own.value).collect(),
        errors: vec![0.8; observations.len()],
        inflation: 1.1,
    };
    let weight = |row: usize, nth: usize| {
        let apart = (depths[row / 16] - problem.depths()[nth]).abs();
        gaspari_cohn(apart / 120.0)
            * gaspari_cohn(
                haversine_km(problem.points()[row % 16], observations[nth].place) / 400.0,
            )
    };
    let state = by_member(ensemble.values(), members);
    assert_close(
        &by_member(found.values(), members),
        &reference.analyse(&state, state.nrows(), weight),
        2e-4,
    );
    assert_eq!(found.values()[48..64], ensemble.values()[48..64]);
    Ok(())
}

fn a_turned_grid_is_interpolated(_: &Case) -> Outcome {
    let place = |column: f64, row: f64| Place {
        lon: 179.0 + 0.2 * column - 0.1 * row,
        lat: 10.0 + 0.1 * column + 0.2 * row,
    };
    let places =
        Vec::from_iter((0..100).map(|cell| place(f64::from(cell % 10), f64::from(cell / 10))));
    let (lons, lats): (Vec<_>, Vec<_>) = places
        .iter()
        .map(|own| ((own.lon + 180.0) % 360.0 - 180.0, own.lat))
        .unzip();
    let lattice = Lattice::curvilinear(10, &lons, &lats)?;
    let field = Vec::from_iter((0..100).map(|cell| f64::from(cell % 10 - 3 * (cell / 10))));
    let ensemble = Ensemble::new(lattice.clone(), 2, 1, field.repeat(2))?;
    let misfit = |column, row| {
        ensemble.misfit(&[Observation::new(
            place(column, row),
            0,
            column - 3.0 * row,
            1.0,
        )])
    };
    for (column, row) in [(0.3, 0.4), (6.5, 3.2), (8.9, 8.1)] {
        assert!(misfit(column, row).unwrap() < 5e-3);
    }
    assert_eq!(misfit(-1.0, 4.0), None);
    let map = Map::new(&lattice, &field)?;
    assert_eq!(
        (map.limit, map.pixels.len()),
        (27.0, map.width * map.height)
    );
    Ok(())
}
