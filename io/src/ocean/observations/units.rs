//! From the units of observations to those of an ensemble.

use crate::ErrorKind::Malformed;
use crate::Result;
use crate::error::quoted;
use crate::ocean::variable::{Quantity, Variable};
use crate::table::Heading;

const ZERO_CELSIUS: f64 = 273.15;
/// Reference salinity in g/kg over practical salinity (TEOS-10).
const ABSOLUTE_SALINITY: f64 = 35.16504 / 35.0;

/// What turns a column into degrees east or north.
pub(super) fn degrees_in(heading: Option<&Heading>, backwards: &str) -> f64 {
    let (unit, letter) = (
        heading.and_then(Heading::lower_unit).unwrap_or_default(),
        &backwards[..1],
    );
    match () {
        () if unit.starts_with("rad") => 1f64.to_degrees(),
        () if unit.ends_with(backwards)
            || [letter, &format!("°{letter}"), &format!("deg {letter}")]
                .contains(&unit.as_str()) =>
        {
            -1.0
        }
        () => 1.0,
    }
}

/// What turns a column into metres or decibars, and whether it is those.
pub(super) fn depths_in(heading: Option<&Heading>, is_pressure: bool) -> Result<(f64, bool)> {
    let unit = heading.and_then(Heading::lower_unit).unwrap_or_default();
    Ok(match unit.trim_end_matches('s') {
        "" => (1.0, is_pressure),
        "m" | "meter" | "metre" => (1.0, false),
        "cm" => (0.01, false),
        "km" => (1e3, false),
        "ft" | "feet" => (0.3048, false),
        "db" | "dbar" | "decibar" => (1.0, true),
        "bar" => (10.0, true),
        _ => return Err(Malformed.because(format!("a depth in {} is not in metres or decibars; convert it, or leave it out with --columns skip=NAME", quoted(&unit)))),
    })
}

/// What a scale of temperature has at the freezing point.
fn freezing_point(unit: Option<&str>) -> Option<f64> {
    let unit = unit?.to_lowercase().replace(['_', ' ', '°'], "");
    match unit
        .trim_start_matches("degrees")
        .trim_start_matches("degree")
        .trim_start_matches("deg")
    {
        "k" | "kelvin" => Some(ZERO_CELSIUS),
        "c" | "celsius" => Some(0.0),
        "f" | "fahrenheit" => Some(32.0),
        _ => None,
    }
}

/// How the values of a column become those of a variable.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    /// Of the column and of the variable.
    freezing_points: [f64; 2],
    to_potential: bool,
    factor: f64,
}

impl Conversion {
    /// A column of this `quantity` may be another sort of temperature or salinity than the variable.
    pub(super) fn new(
        heading: Option<&Heading>,
        quantity: Option<Quantity>,
        variable: &Variable,
    ) -> Result<Self> {
        let freezing_points = match [
            heading.and_then(|own| own.unit.as_deref()),
            variable.unit.as_deref(),
        ]
        .map(freezing_point)
        {
            [Some(own), Some(other)] if own != other && [own, other].contains(&32.0) => {
                return Err(Malformed.because("only one of the values and the ensemble is in degrees Fahrenheit; convert them"));
            }
            [Some(own), Some(other)] => [own, other],
            [own, other] => [own.or(other).unwrap_or(0.0); 2],
        };
        let is = |own, other| (quantity, variable.quantity()) == (Some(own), Some(other));
        let to_absolute = is(
            Quantity::Salinity { is_absolute: false },
            Quantity::Salinity { is_absolute: true },
        );
        Ok(Self {
            freezing_points,
            to_potential: is(
                Quantity::Temperature {
                    is_potential: false,
                },
                Quantity::Temperature { is_potential: true },
            ),
            factor: if to_absolute { ABSOLUTE_SALINITY } else { 1.0 },
        })
    }

    pub(super) fn of(self, value: f64, decibars: f64) -> f64 {
        let [own, other] = self.freezing_points;
        (value + (other - own)) * self.factor
            - if self.to_potential {
                warming(value - own, decibars)
            } else {
                0.0
            }
    }

    pub(super) fn notes(self) -> impl Iterator<Item = String> {
        let notes = [
            (
                self.freezing_points[0] != self.freezing_points[1],
                "kelvin and Celsius converted",
            ),
            (self.to_potential, "temperatures made potential"),
            (self.factor != 1.0, "salinities made absolute"),
        ];
        notes
            .into_iter()
            .filter(|own| own.0)
            .map(|own| own.1.into())
    }
}

/// The temperature less the potential one, by the polynomial of Bryden (1973) at a salinity of 35.
fn warming(celsius: f64, decibars: f64) -> f64 {
    let polynomial = |terms: &[f64], x: f64| terms.iter().rfold(0.0, |sum, term| sum * x + term);
    let terms: [&[f64]; 4] = [
        &[],
        &[3.6504e-4, 8.3198e-5, -5.4065e-7, 4.0274e-9],
        &[8.9309e-7, -3.1628e-8, 2.1987e-10],
        &[-1.6056e-10, 5.0484e-12],
    ];
    polynomial(&terms.map(|own| polynomial(own, celsius)), decibars / 10.0)
}
