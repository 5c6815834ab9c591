//! An ocean analysis in balanced parts, with maps of its increment and of each part's load.
//!
//! Without an argument it is a twin experiment: a made-up truth is observed, and must be recovered.
//! With a folder that holds `argo2016.csv` and `topo_720x360_i16le.bin`, it takes those. Either way a
//! tenth of the observations is left out, to judge the analysis by.

mod map;
mod world;

use gridstep::ocean::{Ensemble, Observation, Options, Place, Problem};
use gridstep::{AnyBackend, balance};
use rand::prelude::*;
use world::{ERROR, MEMBERS, Noise, RADIUS_KM, Result};

const PARTS: usize = 16;
/// The increment that gets the strongest colour, in degrees.
const FULL_INCREMENT: f64 = 4.0;

fn main() -> Result<()> {
    let backend = AnyBackend::from_env()?;
    let (ensemble, all) = match std::env::args_os().nth(1) {
        Some(folder) => world::argo(folder.as_ref(), 1, MEMBERS)?,
        None => twin()?,
    };
    let (left_out, kept) = all.split_at(all.len() / 10);
    let mut problem = Problem::new(ensemble, kept, RADIUS_KM)?;
    let (points, options) = (problem.points().len(), Options::default());
    let before = (
        problem.ensemble().misfit(left_out),
        problem.part(0..points)?,
    );

    let costs = problem.filter(&backend, 0..points, &options)?.costs();
    let split = balance::split(&backend, &costs, PARTS)?;
    for part in split.parts() {
        problem.analyse(&backend, part, &options, None)?;
    }

    let after = (
        problem.ensemble().misfit(left_out),
        problem.part(0..points)?,
    );
    let (rms_before, rms_after) = before.0.zip(after.0).ok_or("no observation was left out")?;
    println!(
        "{points} points and {} observations",
        problem.observations_used()
    );
    println!(
        "those left out are missed by {rms_before:.2} before the analysis, and {rms_after:.2} after"
    );
    assert!(rms_after < rms_before);

    let increment = |point: usize| {
        let changes = (point..after.1.len())
            .step_by(points)
            .map(|at| f64::from(after.1[at] - before.1[at]));
        changes.sum::<f64>() / MEMBERS as f64 / FULL_INCREMENT
    };
    map::draw(
        "increment.png",
        problem.ensemble().lattice(),
        problem.points(),
        (0..points).map(increment),
    )?;
    let even: Vec<_> = (0..=PARTS).map(|part| points * part / PARTS).collect();
    draw_loads("even_loads.png", &problem, &costs, &even)?;
    draw_loads("balanced_loads.png", &problem, &costs, &split.bounds)
}

/// A part is red if it has more than its share, and blue if less. Every other is tinted, to tell them apart.
fn draw_loads(path: &str, problem: &Problem<f32>, costs: &[f64], bounds: &[usize]) -> Result<()> {
    let share = costs.iter().sum::<f64>() / PARTS as f64;
    let loads: Vec<_> = bounds
        .windows(2)
        .map(|part| costs[part[0]..part[1]].iter().sum::<f64>() / share)
        .collect();
    println!(
        "{path}: the busiest part has {:.3} times its share",
        loads.iter().copied().fold(0.0, f64::max)
    );
    let shade = |part: usize| loads[part] - 1.0 - 0.06 * (part % 2) as f64;
    let shades = (0..PARTS)
        .flat_map(|part| std::iter::repeat_n(shade(part), bounds[part + 1] - bounds[part]));
    map::draw(path, problem.ensemble().lattice(), problem.points(), shades)
}

/// The truth is one more draw like the members. Floats crowd in the northern mid-latitudes.
fn twin() -> Result<(Ensemble<f32>, Vec<Observation>)> {
    let (land, truth) = (Noise::new(100), Noise::new(101));
    let climate = |place: Place| match land.at(Place {
        lon: place.lon / 4.0,
        lat: place.lat / 4.0,
    }) {
        ..1.0 => 28.0 * place.lat.to_radians().cos().powi(2),
        _ => f64::NAN,
    };
    let mut random = StdRng::seed_from_u64(1);
    let float = |_| {
        let lat = 35.0
            + (0..3)
                .map(|_| random.random_range(-18.0..18.0))
                .sum::<f64>();
        let place = Place {
            lon: random.random_range(-180.0..180.0),
            lat,
        };
        let value =
            climate(place) + truth.at(place) + 3f64.sqrt() * ERROR * random.random_range(-1.0..1.0);
        Observation::new(place, 0, value, ERROR)
    };
    let observations = (0..3000).map(float).collect();
    Ok((world::ensemble([120, 60], MEMBERS, climate)?, observations))
}
