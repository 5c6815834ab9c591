//! Where the cells of a variable are, and which of them are land.

use super::axes::{Axis, axes_of, coordinate_of, named_coordinates};
use super::layout::Layout;
use super::{long_dimensions, numbers_in};
use crate::ErrorKind::Malformed;
use crate::Result;
use crate::ocean::Grid;
use netcdf::{File, Variable};

/// How far the coordinates of one row or column may differ, in degrees. Floats of 32 bits round them by less.
const TOLERANCE: f64 = 1e-4;
/// What NEMO, MOM and ROMS call the latitudes and the longitudes of their cells, whatever units they give them.
const LATITUDES: &[&str] = &[
    "nav_lat", "gphit", "geolat", "geolat_t", "lat_rho", "lat_u", "lat_v",
];
const LONGITUDES: &[&str] = &[
    "nav_lon", "glamt", "geolon", "geolon_t", "lon_rho", "lon_u", "lon_v",
];
/// Each is 0 on land.
const MASKS: &[&str] = &[
    "mask_rho", "mask_u", "mask_v", "wet", "wet_u", "wet_v", "tmask",
];

/// Values over some dimensions of a variable, which are given by their places.
struct Coordinate {
    dimensions: Vec<usize>,
    values: Vec<f64>,
}

/// Where a variable has the dimensions of another. The last two of a grid's own file may have other names.
fn dimensions_in(variable: &Variable, other: &Variable, is_foreign: bool) -> Option<Vec<usize>> {
    let all = Vec::from_iter(
        variable
            .dimensions()
            .iter()
            .map(|own| (own.name(), own.len())),
    );
    let own = match other.dimensions() {
        [only] => vec![(only.name(), only.len())],
        _ => long_dimensions(other),
    };
    let named = own
        .iter()
        .map(|own| all.iter().position(|other| other == own))
        .collect::<Option<Vec<_>>>();
    let last = Vec::from_iter(all.len().saturating_sub(own.len())..all.len());
    let fits = is_foreign
        && own.len() > 1
        && last
            .iter()
            .map(|&nth| all[nth].1)
            .eq(own.iter().map(|own| own.1));
    named.or(fits.then_some(last))
}

/// Those that the variable names come first, and then those of two dimensions, since a dimension's own may be only nominal.
fn coordinate(files: &[File], variable: &Variable, axis: Axis) -> Result<Option<Coordinate>> {
    let (named, axes) = (named_coordinates(variable), axes_of(&files[0], variable));
    let (usual, stem) = if axis == Axis::Lat {
        (LATITUDES, "lat")
    } else {
        (LONGITUDES, "lon")
    };
    let mut candidates = Vec::new();
    for (nth, own) in files
        .iter()
        .enumerate()
        .flat_map(|(nth, file)| file.variables().map(move |own| (nth, own)))
    {
        let name = own.name();
        let (is_named, rank) = (
            named.contains(&name),
            usual.iter().position(|own| *own == name),
        );
        let fits = |all: &Vec<usize>| all.len() == 2 || (is_named && all.len() == 1);
        if rank.is_some() || Axis::of(&name, Some(&own)) == axis {
            let dimensions = dimensions_in(variable, &own, nth > 0).filter(fits);
            candidates.extend(dimensions.map(|all| {
                (
                    (
                        all.len() < 2,
                        !is_named,
                        nth,
                        rank.unwrap_or(usual.len()),
                        name.len(),
                    ),
                    all,
                    own,
                )
            }));
        }
    }
    let best = candidates
        .into_iter()
        .min_by_key(|own| own.0)
        .map(|own| (own.1, own.2));
    let is_lacking =
        |name: &&String| name.to_lowercase().contains(stem) && files[0].variable(name).is_none();
    if let Some(name) = named
        .iter()
        .find(is_lacking)
        .filter(|own| best.is_none() && usual.contains(&own.as_str()))
    {
        return Err(Malformed.because(format!("has its places in {name:?}, which the file lacks; give the model's grid with --grid-file")));
    }
    let nominal = || {
        let nth = axes.iter().position(|&own| own == axis)?;
        Some((
            vec![nth],
            coordinate_of(&files[0], &variable.dimensions()[nth])?,
        ))
    };
    let read = |(dimensions, own): (_, Variable)| {
        Ok(Coordinate {
            dimensions,
            values: numbers_in(&own)?,
        })
    };
    best.or_else(nominal).map(read).transpose()
}

/// The grid, and the dimensions of its rows and its columns. An error is the end of a sentence about the variable.
pub(super) fn grid_of(files: &[File], variable: &Variable) -> Result<Option<(Grid, [usize; 2])>> {
    let (Some(lats), Some(lons)) = (
        coordinate(files, variable, Axis::Lat)?,
        coordinate(files, variable, Axis::Lon)?,
    ) else {
        return Ok(None);
    };
    let len = |dimension: usize| variable.dimensions()[dimension].len();
    let mut both = [&lats.dimensions[..], &lons.dimensions].concat();
    both.sort_unstable();
    both.dedup();
    let [one, other] = both[..] else {
        return Ok(None);
    };
    let by_cell = |own: &Coordinate, [rows, columns]: [usize; 2]| {
        let at = |cell: usize| {
            let index = |dimension| {
                if dimension == rows {
                    cell / len(columns)
                } else {
                    cell % len(columns)
                }
            };
            own.values[own
                .dimensions
                .iter()
                .fold(0, |at, &dimension| at * len(dimension) + index(dimension))]
        };
        Vec::from_iter((0..len(rows) * len(columns)).map(at))
    };
    for axes in [[one, other], [other, one]] {
        let ([lats, lons], [rows, columns]) =
            ([&lats, &lons].map(|own| by_cell(own, axes)), axes.map(len));
        let is_near = |one: f64, other: f64| (one - other).abs() <= TOLERANCE;
        if (0..lats.len()).all(|at| {
            is_near(lats[at], lats[at - at % columns]) && is_near(lons[at], lons[at % columns])
        }) {
            let grid = Grid {
                lats: lats.into_iter().step_by(columns).collect(),
                lons: lons[..columns].to_vec(),
                rows,
                columns,
            };
            return Ok(Some((grid, axes)));
        }
    }
    let [lats, lons] = [&lats, &lons].map(|own| by_cell(own, [one, other]));
    Ok(Some((
        Grid {
            lons,
            lats,
            rows: len(one),
            columns: len(other),
        },
        [one, other],
    )))
}

/// The values of a variable of the grid, by cell or by level and cell.
pub(super) fn on_grid(
    own: &Variable,
    variable: &Variable,
    layout: &Layout,
    is_foreign: bool,
) -> Result<Option<Vec<f64>>> {
    let (dimensions, [_, level, row, column]) = (
        dimensions_in(variable, own, is_foreign).unwrap_or_default(),
        layout.dimensions,
    );
    let is_long = |nth: &usize| variable.dimensions()[*nth].len() > 1;
    let is = |wanted: &[Option<usize>]| {
        !dimensions.is_empty()
            && dimensions
                .iter()
                .copied()
                .eq(wanted.iter().flatten().copied().filter(is_long))
    };
    (is(&[row, column]) || is(&[level, row, column]))
        .then(|| numbers_in(own))
        .transpose()
}

/// Whether each cell is land, or each level of each. It is empty without a mask.
pub(super) fn land_of(files: &[File], variable: &Variable, layout: &Layout) -> Result<Vec<bool>> {
    for is_foreign in [false, true] {
        for own in files[usize::from(is_foreign)..]
            .iter()
            .flat_map(|file| MASKS.iter().filter_map(|name| file.variable(name)))
        {
            if let Some(mask) = on_grid(&own, variable, layout, is_foreign)? {
                return Ok(mask.into_iter().map(|own| own == 0.0).collect());
            }
        }
    }
    Ok(Vec::new())
}
