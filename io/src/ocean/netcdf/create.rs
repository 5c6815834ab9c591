//! New files on an ensemble's grid.

use crate::ErrorKind::BadOption;
use crate::Result;
use crate::ocean::{Ensemble, Variable, date_of};
use netcdf::FileMut;
use netcdf::types::{FloatType, NcVariableType};
use std::path::Path;

/// Each variable gets the fields of these `names`, or else a dimension of members.
pub(in crate::ocean) fn create<F: Copy + Into<f64>>(
    ensemble: &Ensemble,
    names: Option<&[&str]>,
    field: &dyn Fn(usize) -> Vec<F>,
    path: &Path,
) -> Result<()> {
    let (mut file, grid) = (netcdf::create(path)?, &ensemble.grid);
    let plane = if grid.is_curvilinear() {
        ["y", "x"]
    } else {
        ["lat", "lon"]
    };
    file.add_attribute("Conventions", "CF-1.8")?;
    if let Some(date) = ensemble.time.and_then(date_of) {
        file.add_attribute("time_coverage_start", date)?;
    }
    file.add_dimension(plane[0], grid.rows)?;
    file.add_dimension(plane[1], grid.columns)?;
    for (nth, (name, units, degrees)) in [
        ("lat", "degrees_north", &grid.lats),
        ("lon", "degrees_east", &grid.lons),
    ]
    .into_iter()
    .enumerate()
    {
        let mut axis = file.add_variable::<f64>(
            name,
            if grid.is_curvilinear() {
                &plane
            } else {
                &plane[nth..=nth]
            },
        )?;
        axis.put_attribute("units", units)?;
        axis.put_values(degrees, ..)?;
    }
    if names.is_none() {
        file.add_dimension("member", ensemble.members())?;
    }
    for nth in 0..names.map_or(ensemble.members(), <[_]>::len) {
        let (values, mut first) = (field(nth), 0);
        for (place, variable) in ensemble.variables.iter().enumerate() {
            let name = match (&variable.name, names) {
                (Some(own), Some(names)) => format!("{own}_{}", names[nth]),
                (own, _) => own
                    .as_deref()
                    .unwrap_or(names.map_or("analysis", |names| names[nth]))
                    .into(),
            };
            let mut stored = match file.variable(&name).is_some() {
                true => file
                    .variable_mut(&name)
                    .ok_or_else(|| BadOption.because("a variable is gone"))?,
                false => {
                    let level = level_of(&mut file, ensemble, place, plane)?;
                    let dimensions = Vec::from_iter(
                        names
                            .is_none()
                            .then_some("member")
                            .into_iter()
                            .chain(level.as_deref())
                            .chain(plane),
                    );
                    add::<F>(
                        &mut file,
                        &name,
                        &dimensions,
                        variable,
                        grid.is_curvilinear(),
                    )?
                }
            };
            let mut extents = Vec::from_iter(stored.dimensions().iter().map(|own| 0..own.len()));
            if names.is_none() {
                extents[0] = nth..nth + 1;
            }
            let len = variable.levels * grid.rows * grid.columns;
            stored.put_values(
                &Vec::<f64>::from_iter(values.iter().skip(first).take(len).map(|&own| own.into())),
                extents,
            )?;
            first += len;
        }
    }
    Ok(file.close()?)
}

fn add<'a, F>(
    file: &'a mut FileMut,
    name: &str,
    dimensions: &[&str],
    variable: &Variable,
    is_curvilinear: bool,
) -> Result<netcdf::VariableMut<'a>> {
    let is_single = size_of::<F>() == size_of::<f32>();
    let float = NcVariableType::Float(if is_single {
        FloatType::F32
    } else {
        FloatType::F64
    });
    let mut stored = file.add_variable_with_type(name, dimensions, &float)?;
    if is_single {
        stored.set_fill_value(f32::NAN)?
    } else {
        stored.set_fill_value(f64::NAN)?
    }
    for (attribute, text) in [
        ("units", variable.unit.as_deref()),
        ("coordinates", is_curvilinear.then_some("lat lon")),
    ] {
        text.map(|own| stored.put_attribute(attribute, own))
            .transpose()?;
    }
    Ok(stored)
}

/// The dimension of a variable's levels, which is added with their depths unless an earlier variable has the same.
fn level_of(
    file: &mut FileMut,
    ensemble: &Ensemble,
    place: usize,
    plane: [&str; 2],
) -> Result<Option<String>> {
    let variable = &ensemble.variables[place];
    if variable.levels == 1
        && variable.depths == [0.0]
        && ensemble.array_shape().is_none_or(|own| own.len() < 4)
    {
        return Ok(None);
    }
    let bits = |own: &Variable| {
        (
            own.levels,
            Vec::from_iter(own.depths.iter().map(|own| own.to_bits())),
        )
    };
    let first = ensemble
        .variables
        .iter()
        .position(|own| bits(own) == bits(variable))
        .unwrap_or(place);
    let suffix = if first == 0 {
        String::new()
    } else {
        format!("_{first}")
    };
    let name = format!("level{suffix}");
    if file.dimension(&name).is_none() {
        file.add_dimension(&name, variable.levels)?;
        let mut axis = match variable.depths.len() {
            0 => return Ok(Some(name)),
            len if len == variable.levels => file.add_variable::<f64>(&name, &[&name])?,
            _ => {
                file.add_variable::<f64>(&format!("depth{suffix}"), &[&name, plane[0], plane[1]])?
            }
        };
        axis.put_attribute("units", if variable.is_in_decibars { "dbar" } else { "m" })?;
        axis.put_attribute("positive", "down")?;
        axis.put_values(&variable.depths, ..)?;
    }
    Ok(Some(name))
}
