//! A measurement, and what becomes of it.

use super::{MAX_DAYS, Options, Place, Reason};
use gridstep_core::Result;
use std::fmt;

const DAY: f64 = 86_400.0;

/// A measurement of one layer, or of a variable at a depth.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// Where it was made.
    pub place: Place,
    /// What it measured, unless it has a depth: a level or a variable, from 0.
    pub layer: usize,
    /// Which of the ensemble's [variables](super::Ensemble::with_variables) it measured, if it has a depth.
    pub variable: usize,
    /// In metres below the surface.
    pub depth: Option<f64>,
    /// NaN if it is missing.
    pub value: f64,
    /// Its standard deviation.
    pub error: f64,
    /// In seconds from any one moment. One without a time is in every window, and one with NaN in none.
    pub time: Option<f64>,
    /// Whether its provider has marked it as bad.
    pub is_flagged: bool,
}

/// What an analysis does with an observation. The first cause that holds counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Fate {
    /// It is assimilated.
    Used,
    /// Its time is not in the window.
    OutsideWindow,
    /// Its provider has marked it as bad.
    Flagged,
    /// It lacks its value, its error, its place or its depth.
    Missing,
    /// It is more than half a step beyond the lattice's edge.
    OffGrid,
    /// All cells around it are dry.
    OnLand,
    /// Those cells are dry at its depth.
    BelowBottom,
    /// It is above or below all levels.
    OutsideLevels,
    /// It is [too far](Options::gross_error) from the ensemble.
    GrossError,
}

impl Fate {
    /// Every one, in order.
    pub const ALL: &[Self] = &[
        Self::Used,
        Self::OutsideWindow,
        Self::Flagged,
        Self::Missing,
        Self::OffGrid,
        Self::OnLand,
        Self::BelowBottom,
        Self::OutsideLevels,
        Self::GrossError,
    ];

    /// As the command spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Used => "used",
            Self::OutsideWindow => "outside_window",
            Self::Flagged => "flagged",
            Self::Missing => "missing",
            Self::OffGrid => "off_grid",
            Self::OnLand => "on_land",
            Self::BelowBottom => "below_bottom",
            Self::OutsideLevels => "outside_levels",
            Self::GrossError => "gross_error",
        }
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Observation {
    /// Of `value` with the standard deviation `error`.
    pub fn new(place: Place, layer: usize, value: f64, error: f64) -> Self {
        Self {
            place,
            layer,
            value,
            error,
            ..Self::default()
        }
    }

    /// The same for a variable at so many metres.
    pub fn at_depth(place: Place, variable: usize, depth: f64, value: f64, error: f64) -> Self {
        Self {
            variable,
            depth: Some(depth),
            ..Self::new(place, 0, value, error)
        }
    }

    /// The same at a sea pressure in decibars.
    pub fn at_pressure(
        place: Place,
        variable: usize,
        pressure: f64,
        value: f64,
        error: f64,
    ) -> Self {
        Self::at_depth(
            place,
            variable,
            depth_of_pressure(pressure, place.lat),
            value,
            error,
        )
    }

    /// Sets its [`time`](Self::time).
    pub fn at_time(self, time: f64) -> Self {
        Self {
            time: Some(time),
            ..self
        }
    }

    /// Why it cannot be compared with any ensemble, if it cannot.
    pub(super) fn defect(&self) -> Option<Fate> {
        let Place { lon, lat } = self.place;
        let has_numbers = [self.value, self.error, self.depth.unwrap_or(0.0)]
            .iter()
            .all(|own| own.is_finite());
        match () {
            () if self.is_flagged => Some(Fate::Flagged),
            () => (!has_numbers || lon.is_nan() || lat.is_nan()).then_some(Fate::Missing),
        }
    }

    pub(super) fn is_in_window(&self, options: &Options) -> bool {
        (self.time.zip(options.window))
            .is_none_or(|(own, [time, len])| own > time - len / 2.0 && own <= time + len / 2.0)
    }
}

/// The metres of a sea pressure in decibars at a latitude, by the formula of Saunders and Fofonoff (UNESCO, 1983).
pub fn depth_of_pressure(pressure: f64, lat: f64) -> f64 {
    let square = lat.to_radians().sin().powi(2);
    let gravity = 9.780318 * (1.0 + (5.2788e-3 + 2.36e-5 * square) * square) + 1.092e-6 * pressure;
    let terms = [-1.82e-15, 2.279e-10, -2.2512e-5, 9.72659];
    terms.iter().fold(0.0, |sum, term| (sum + term) * pressure) / gravity
}

/// Refuses observations whose times are far apart, unless the options have a window.
pub(super) fn check_times(observations: &[Observation], options: &Options) -> Result<()> {
    let times = || {
        observations
            .iter()
            .filter(|own| own.defect().is_none())
            .filter_map(|own| own.time)
    };
    let days = (times().fold(f64::MIN, f64::max) - times().fold(f64::MAX, f64::min)) / DAY;
    match options.window.is_none() && days > MAX_DAYS {
        true => Err(Reason::TimesFarApart { days }.into()),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pressure_has_unescos_depth() {
        assert!((super::depth_of_pressure(10_000.0, 30.0) - 9712.653).abs() < 1e-3);
    }
}
