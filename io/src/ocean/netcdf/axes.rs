//! What each dimension of a variable is: chapters 4 and 5 of the CF conventions.

use super::packing::Packing;
use super::{MAX_VALUES, stored_in, text_of};
use crate::ErrorKind::{Malformed, TooLarge};
use crate::Result;
use netcdf::{File, Variable};
use std::fmt;

#[rustfmt::skip]
const MEMBER_NAMES: &[&str] = &[
    "member", "members", "ensemble", "ens", "realization", "realisation", "number", "ensemble_member", "member_id", "nens",
];
const LEVEL_STARTS: &[&str] = &[
    "depth", "lev", "layer", "z", "height", "altitude", "pres", "plev", "st_", "s_rho", "olevel",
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
/// How far the coordinates of one row or column may differ, in degrees. Floats of 32 bits round them by less.
const TOLERANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Axis {
    Member,
    Level,
    Lat,
    Lon,
    Time,
    Unknown,
}

impl Axis {
    /// By a coordinate variable's attributes, and else by its name.
    fn of(name: &str, coordinate: Option<&Variable>) -> Self {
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

fn coordinate_of<'a>(file: &'a File, dimension: &netcdf::Dimension) -> Option<Variable<'a>> {
    let name = dimension.name();
    file.variable(&name)
        .filter(|own| matches!(own.dimensions(), [only] if only.name() == name))
}

fn axes_of(file: &File, variable: &Variable) -> Vec<Axis> {
    let axis = |dimension: &netcdf::Dimension| {
        Axis::of(&dimension.name(), coordinate_of(file, dimension).as_ref())
    };
    variable.dimensions().iter().map(axis).collect()
}

pub(super) fn has_members(file: &File, variable: &Variable) -> bool {
    variable.dimensions().len() > 2 && axes_of(file, variable).contains(&Axis::Member)
}

/// Where a variable has its members, levels, latitudes and longitudes, in whichever order it stores them.
pub(super) struct Layout {
    /// For each of those four, its name, its length and its stride.
    axes: [(Option<String>, usize, usize); 4],
    pub(super) lats: Vec<f64>,
    pub(super) lons: Vec<f64>,
}

impl Layout {
    /// An error is the end of a sentence about the variable.
    pub(super) fn of(file: &File, variable: &Variable) -> Result<Self> {
        let dimensions = variable.dimensions();
        let lens = Vec::from_iter(dimensions.iter().map(netcdf::Dimension::len));
        if !(1..=MAX_VALUES).contains(&lens.iter().copied().fold(1, usize::saturating_mul)) {
            return Err(TooLarge.because(format!("must have from 1 to {MAX_VALUES} values")));
        }
        let names = Vec::from_iter(dimensions.iter().map(netcdf::Dimension::name));
        let unfit = |cause: &str| {
            Malformed.because(format!(
                "has the dimensions {names:?}, and must have member, [level,] lat and lon; {cause}"
            ))
        };
        let mut axes = axes_of(file, variable);
        let mut places = [Vec::new(), Vec::new()];
        for (own, axis) in places.iter_mut().zip([Axis::Lat, Axis::Lon]) {
            let (dimension, values) = coordinates(file, variable, &axes, axis)?
                .ok_or_else(|| unfit("it lacks latitudes or longitudes in degrees"))?;
            (axes[dimension], *own) = (axis, values);
        }
        // Dimensions that nothing describes are the members and then the levels.
        for axis in [Axis::Member, Axis::Level] {
            let unknown = (0..axes.len()).find(|&nth| axes[nth] == Axis::Unknown && lens[nth] > 1);
            if let Some(nth) = unknown.filter(|_| !axes.contains(&axis)) {
                axes[nth] = axis;
            }
        }
        if let Some(nth) = (0..axes.len()).find(|&nth| axes[nth] == Axis::Time && lens[nth] > 1) {
            return Err(unfit(&format!(
                "{:?} has {} times, so cut the file to one",
                names[nth], lens[nth]
            )));
        }
        let find = |axis| {
            (0..axes.len())
                .filter(|&nth| axes[nth] == axis)
                .max_by_key(|&nth| lens[nth])
        };
        let found = [Axis::Member, Axis::Level, Axis::Lat, Axis::Lon].map(find);
        if found[0].is_none() {
            return Err(unfit(
                "none is one of members, so join the members' files along a dimension named member",
            ));
        }
        if let Some(nth) = (0..axes.len())
            .find(|&nth| lens[nth] > 1 && !found.contains(&Some(nth)))
            .or(found[2].xor(found[3]))
        {
            return Err(unfit(&format!("{:?} is none of those", names[nth])));
        }
        let [lats, lons] = places;
        let describe = |nth: usize| {
            (
                Some(names[nth].clone()),
                lens[nth],
                lens[nth + 1..].iter().product(),
            )
        };
        Ok(Self {
            axes: found.map(|nth| nth.map_or((None, 1, 0), describe)),
            lats,
            lons,
        })
    }

    pub(super) fn members(&self) -> usize {
        self.axes[0].1
    }

    pub(super) fn levels(&self) -> usize {
        self.axes[1].1
    }

    pub(super) fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.1).product()
    }

    pub(super) fn shares_grid(&self, other: &Self) -> bool {
        (self.members(), &self.lats, &self.lons) == (other.members(), &other.lats, &other.lons)
    }

    /// Where a member's values are stored, by level, latitude and longitude.
    pub(super) fn places(&self, member: usize) -> impl Iterator<Item = usize> {
        let steps = move |nth: usize, start: usize| {
            (0..self.axes[nth].1).map(move |at| start + at * self.axes[nth].2)
        };
        steps(1, member * self.axes[0].2)
            .flat_map(move |level| steps(2, level))
            .flat_map(move |row| steps(3, row))
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self
            .axes
            .iter()
            .zip(["members", "levels", "latitudes", "longitudes"]);
        let named = named.filter_map(|((name, len, _), role)| {
            Some(format!("{len} {role} along {:?}", name.as_ref()?))
        });
        write!(formatter, "{}", Vec::from_iter(named).join(", "))
    }
}

/// The dimension along which the latitudes or the longitudes change, and those. The variables that the attribute
/// `coordinates` names come first, since a dimension's own may then be only nominal.
fn coordinates(
    file: &File,
    variable: &Variable,
    axes: &[Axis],
    axis: Axis,
) -> Result<Option<(usize, Vec<f64>)>> {
    let dimensions = variable.dimensions();
    let place = |own: &netcdf::Dimension| {
        dimensions
            .iter()
            .position(|other| other.name() == own.name())
    };
    let named = text_of(variable, "coordinates").unwrap_or_default();
    let auxiliary = named
        .split_whitespace()
        .filter_map(|name| file.variable(name));
    let auxiliary = auxiliary
        .filter(|own| Axis::of(&own.name(), Some(own)) == axis)
        .max_by_key(|own| own.dimensions().len());
    let nominal = || coordinate_of(file, &dimensions[axes.iter().position(|&own| own == axis)?]);
    let Some(found) = auxiliary.or_else(nominal) else {
        return Ok(None);
    };
    let packing = Packing::of(&found)?;
    let values = Vec::from_iter(
        stored_in(&found)?
            .into_iter()
            .map(|stored| packing.unpacked(stored)),
    );
    let is_near = |one: f64, other: f64| (one - other).abs() <= TOLERANCE;
    let along = match found.dimensions() {
        [only] => Some((only, values)),
        [rows, columns] if !values.is_empty() => {
            let (width, cells) = (columns.len(), || values.iter().copied().enumerate());
            let by_rows = cells().all(|(at, value)| is_near(value, values[at - at % width]));
            let by_columns = cells().all(|(at, value)| is_near(value, values[at % width]));
            match (by_rows, by_columns) {
                (true, _) if !by_columns || axis == Axis::Lat => {
                    Some((rows, values.iter().copied().step_by(width).collect()))
                }
                (_, true) => Some((columns, values[..width].to_vec())),
                _ => {
                    return Err(Malformed.because(format!(
                        "is on a curvilinear grid, as {:?} shows; interpolate it to one of longitudes and latitudes",
                        found.name()
                    )));
                }
            }
        }
        _ => None,
    };
    Ok(along.and_then(|(dimension, values)| Some((place(dimension)?, values))))
}
