//! What each dimension of a variable is: chapters 4 and 5 of the CF conventions.

use super::text_of;
use netcdf::{File, Variable};

#[rustfmt::skip]
const MEMBER_NAMES: &[&str] = &[
    "member", "members", "ensemble", "ens", "realization", "realisation", "number", "ensemble_member", "member_id", "nens",
];
const LEVEL_STARTS: &[&str] = &[
    "depth", "lev", "layer", "z", "height", "altitude", "pres", "plev", "st_", "s_rho", "s_w",
    "olevel", "nav_lev", "sigma",
];
const VERTICAL_UNITS: &[&str] = &[
    "m",
    "meter",
    "meters",
    "metre",
    "metres",
    "cm",
    "centimeters",
    "dbar",
    "decibar",
    "pa",
    "hpa",
];
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Axis {
    Member,
    Level,
    Lat,
    Lon,
    Time,
    Unknown,
}

impl Axis {
    /// By a coordinate variable's attributes, and else by its name.
    pub(super) fn of(name: &str, coordinate: Option<&Variable>) -> Self {
        let text = |attribute| {
            coordinate
                .and_then(|own| text_of(own, attribute))
                .unwrap_or_default()
                .to_lowercase()
        };
        let (name, units, standard, axis) = (
            name.to_lowercase(),
            text("units"),
            text("standard_name"),
            text("axis"),
        );
        let points = |direction: &str| {
            let rest = units
                .strip_prefix("degrees")
                .or(units.strip_prefix("degree"))
                .map(|rest| rest.trim_start_matches(['_', ' ']));
            rest.is_some_and(|rest| rest == direction || rest == &direction[..1])
        };
        // A rotated or projected grid has axes in plain degrees or metres, which are no places on the Earth.
        let may_be_place =
            standard.is_empty() && ["", "degree", "degrees", "deg"].contains(&units.as_str());
        let is_called =
            |start: &str| name.starts_with(start) || name.starts_with(&format!("nav_{start}"));
        match () {
            () if standard == "realization" || MEMBER_NAMES.contains(&name.as_str()) => {
                Self::Member
            }
            () if standard.starts_with("grid_") || standard.starts_with("projection_") => {
                Self::Unknown
            }
            () if points("north")
                || standard == "latitude"
                || (may_be_place && is_called("lat")) =>
            {
                Self::Lat
            }
            () if points("east")
                || standard == "longitude"
                || (may_be_place && is_called("lon")) =>
            {
                Self::Lon
            }
            () if axis == "t"
                || units.contains(" since ")
                || standard.contains("time")
                || standard == "forecast_period" =>
            {
                Self::Time
            }
            () if axis == "z" || !text("positive").is_empty() || standard == "depth" => Self::Level,
            () if axis == "e" => Self::Member,
            () if name.contains("time")
                || ["t", "step", "month", "year", "day", "date", "lead"]
                    .contains(&name.as_str()) =>
            {
                Self::Time
            }
            () if LEVEL_STARTS.iter().any(|start| name.starts_with(start)) => Self::Level,
            () if axis.is_empty()
                && VERTICAL_UNITS.contains(&units.as_str())
                && !["x", "y"].contains(&name.as_str()) =>
            {
                Self::Level
            }
            () => Self::Unknown,
        }
    }
}

pub(super) fn coordinate_of<'a>(
    file: &'a File,
    dimension: &netcdf::Dimension,
) -> Option<Variable<'a>> {
    let name = dimension.name();
    file.variable(&name)
        .filter(|own| matches!(own.dimensions(), [only] if only.name() == name))
}

pub(super) fn axes_of(file: &File, variable: &Variable) -> Vec<Axis> {
    let axis = |dimension: &netcdf::Dimension| {
        Axis::of(&dimension.name(), coordinate_of(file, dimension).as_ref())
    };
    variable.dimensions().iter().map(axis).collect()
}

pub(super) fn has_members(file: &File, variable: &Variable) -> bool {
    variable.dimensions().len() > 2 && axes_of(file, variable).contains(&Axis::Member)
}

/// The variables that its attribute `coordinates` names.
pub(super) fn named_coordinates(variable: &Variable) -> Vec<String> {
    text_of(variable, "coordinates")
        .unwrap_or_default()
        .split_whitespace()
        .map(String::from)
        .collect()
}
