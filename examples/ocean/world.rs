//! Ensembles and observations to analyse: made up, or from Argo's floats. The tests and the
//! scoreboard use them too.

use gridstep::ocean::{Ensemble, Lattice, Observation, Place, Real};
use rand::prelude::*;
use std::error::Error;
use std::path::Path;

pub(crate) const MEMBERS: usize = 32;
pub(crate) const RADIUS_KM: f64 = 500.0;
/// The standard deviation of an observation, and about that of the members, in degrees Celsius.
pub(crate) const ERROR: f64 = 0.5;
const SPREAD: f64 = 1.5;
/// The degrees between independent values of the noise.
const NOISE_STEP: usize = 6;
/// The relief's cells along a parallel and along a meridian.
const RELIEF: [usize; 2] = [720, 360];

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A smooth random field.
pub(crate) struct Noise(Vec<f64>);

impl Noise {
    const COLUMNS: usize = 360 / NOISE_STEP;

    pub(crate) fn new(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let knots = Self::COLUMNS * (180 / NOISE_STEP + 2);
        Self(
            (0..knots)
                .map(|_| 2.3 * SPREAD * random.random_range(-1.0..1.0))
                .collect(),
        )
    }

    pub(crate) fn at(&self, place: Place) -> f64 {
        let [x, y] = [place.lon.rem_euclid(360.0), place.lat + 90.0]
            .map(|degrees| degrees / NOISE_STEP as f64);
        let blend = |at: f64, knot: &dyn Fn(usize) -> f64| {
            let share = at.fract().powi(2) * (3.0 - 2.0 * at.fract());
            knot(at as usize) * (1.0 - share) + knot(at as usize + 1) * share
        };
        blend(y, &|row| {
            blend(x, &|column| {
                self.0[row * Self::COLUMNS + column % Self::COLUMNS]
            })
        })
    }
}

/// Members that are a common field plus noise, on a global lattice of so many columns and rows. The
/// field is NaN on land.
pub(crate) fn ensemble<F: Real>(
    [columns, rows]: [usize; 2],
    members: usize,
    field: impl Fn(Place) -> f64,
) -> Result<Ensemble<F>> {
    let centres = |len: usize, span: f64| {
        (0..len).map(move |nth| ((nth as f64 + 0.5) / len as f64 - 0.5) * span)
    };
    let (lons, lats): (Vec<_>, Vec<_>) = (
        centres(columns, 360.0).collect(),
        centres(rows, 180.0).collect(),
    );
    let places = lats
        .iter()
        .flat_map(|&lat| lons.iter().map(move |&lon| Place { lon, lat }));
    let common: Vec<_> = places.map(|place| (place, field(place))).collect();
    let mut values = Vec::with_capacity(members * common.len());
    for noise in (0..members as u64).map(Noise::new) {
        values.extend(
            common
                .iter()
                .map(|&(place, value)| F::nearest(value + noise.at(place))),
        );
    }
    Ok(Ensemble::new(
        Lattice::new(&lons, &lats)?,
        members,
        1,
        values,
    )?)
}

/// The temperatures at 100 dbar of `argo2016.csv`, and members about their zonal mean where
/// `topo_720x360_i16le.bin` is below sea level. `coarseness` of its cells make the side of one.
pub(crate) fn argo<F: Real>(
    folder: &Path,
    coarseness: usize,
    members: usize,
) -> Result<(Ensemble<F>, Vec<Observation>)> {
    let read =
        |name: &str| std::fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"));
    let profile = |line: &str| -> Result<Observation> {
        match line
            .split(',')
            .map(|cell| cell.trim().parse())
            .collect::<std::result::Result<Vec<f64>, _>>()?[..]
        {
            [lon, lat, _, value, ..] if lat.abs() < 90.0 => {
                Ok(Observation::new(Place { lon, lat }, 0, value, ERROR))
            }
            _ => Err(format!("{line:?} is no profile").into()),
        }
    };
    let observations = String::from_utf8(read("argo2016.csv")?)?
        .lines()
        .skip(1)
        .map(profile)
        .collect::<Result<Vec<_>>>()?;
    let relief = read("topo_720x360_i16le.bin")?;
    if relief.len() != 2 * RELIEF[0] * RELIEF[1] {
        return Err("the relief must have 720 by 360 heights of 16 bits".into());
    }

    // Profiles count for less, the further their latitude is.
    let zonal_mean = |row: usize| {
        let weight =
            |own: &Observation| (1.0 + (own.place.lat + 89.75 - row as f64 / 2.0).powi(2)).powi(-3);
        observations
            .iter()
            .map(|own| weight(own) * own.value)
            .sum::<f64>()
            / observations.iter().map(weight).sum::<f64>()
    };
    let means: Vec<_> = (0..RELIEF[1]).map(zonal_mean).collect();
    let field = |place: Place| {
        let (column, row) = (
            (2.0 * (place.lon + 180.0)) as usize,
            (2.0 * (place.lat + 90.0)) as usize,
        );
        let height = i16::from_le_bytes(relief.as_chunks().0[row * RELIEF[0] + column]);
        if height < 0 { means[row] } else { f64::NAN }
    };
    Ok((
        ensemble(RELIEF.map(|cells| cells / coarseness), members, field)?,
        observations,
    ))
}
