//! How deep the levels of a variable are: section 4.3 and appendix D of the CF conventions.

use super::axes::{Axis, coordinate_of, named_coordinates};
use super::layout::Layout;
use super::places::on_grid;
use super::{long_dimensions, numbers_in, text_of};
use crate::Result;
use netcdf::{File, Variable};

/// As a [`Variable`](crate::ocean::Variable) has them, and whether they are decibars. Without levels it is at the surface.
pub(super) fn depths_of(
    files: &[File],
    variable: &Variable,
    layout: &Layout,
) -> Result<(Vec<f64>, bool)> {
    let dimension = layout.dimensions[1].map(|nth| &variable.dimensions()[nth]);
    let along = Vec::from_iter(
        dimension
            .map(|own| (own.name(), own.len()))
            .filter(|own| own.1 > 1),
    );
    let names = named_coordinates(variable)
        .into_iter()
        .chain(["nav_lev".into()]);
    let named = names.filter_map(|name| files[0].variable(&name));
    let named = named.filter(|own| {
        Axis::of(&own.name(), Some(own)) == Axis::Level && long_dimensions(own) == along
    });
    for axis in dimension
        .and_then(|own| coordinate_of(&files[0], own))
        .into_iter()
        .chain(named)
    {
        let text = |attribute| text_of(&axis, attribute).unwrap_or_default().to_lowercase();
        let (values, name) = (numbers_in(&axis)?, axis.name().to_lowercase());
        if text("standard_name").starts_with("ocean_s") || name.starts_with("s_") {
            return Ok((
                following_terrain(files, variable, layout, &axis)?.unwrap_or_default(),
                false,
            ));
        }
        let counts = values.len() > 1
            && values[0] <= 1.0
            && values.windows(2).all(|own| own[1] - own[0] == 1.0);
        let (scale, is_in_decibars) = match text("units").trim_end_matches('s') {
            "m" | "meter" | "metre" => (1.0, false),
            "cm" | "centimeter" => (0.01, false),
            "km" => (1e3, false),
            "dbar" | "decibar" => (1.0, true),
            "" | "model_level"
                if !counts
                    && ["dep", "z", "nav_lev"]
                        .iter()
                        .any(|own| name.starts_with(own)) =>
            {
                (1.0, false)
            }
            _ => continue,
        };
        // Some models write heights and call them positive down, so the numbers say which they are.
        let total: f64 = values.iter().sum();
        if total <= 0.0 || text("positive") != "up" {
            return Ok((
                values
                    .iter()
                    .map(|own| own * scale * total.signum() + 0.0)
                    .collect(),
                is_in_decibars,
            ));
        }
    }
    Ok((
        if along.is_empty() {
            vec![0.0]
        } else {
            Vec::new()
        },
        false,
    ))
}

/// Below a sea at rest. ROMS has the same names for the terms where it does not list them.
fn following_terrain(
    files: &[File],
    variable: &Variable,
    layout: &Layout,
    axis: &Variable,
) -> Result<Option<Vec<f64>>> {
    let (terms, standard) = (
        text_of(axis, "formula_terms").unwrap_or_default(),
        text_of(axis, "standard_name").unwrap_or_default(),
    );
    let find = |term: &str, usual: &str| {
        let name = terms
            .split_whitespace()
            .skip_while(|own| *own != term)
            .nth(1)
            .unwrap_or(usual);
        files
            .iter()
            .enumerate()
            .find_map(|(nth, file)| Some((file.variable(name)?, nth > 0)))
    };
    let numbers = |term, usual| find(term, usual).map_or(Ok(Vec::new()), |own| numbers_in(&own.0));
    let bottoms =
        find("depth:", "h").map(|(own, is_foreign)| on_grid(&own, variable, layout, is_foreign));
    let Some(bottoms) = bottoms.transpose()?.flatten() else {
        return Ok(None);
    };
    let shares = numbers_in(axis)?;
    let (curve, critical) = match standard.as_str() {
        "ocean_sigma_coordinate" => (shares.clone(), vec![0.0]),
        _ => (
            numbers("C:", if axis.name() == "s_w" { "Cs_w" } else { "Cs_r" })?,
            numbers("depth_c:", "hc")?,
        ),
    };
    let (&[critical], true) = (&critical[..], curve.len() == shares.len()) else {
        return Ok(None);
    };
    let is_second_form = standard.ends_with("g2") || numbers("Vtransform:", "Vtransform")? == [2.0];
    let depth = |share: f64, curve: f64, bottom: f64| match () {
        () if bottom <= 0.0 => f64::NAN,
        () if is_second_form => -bottom * (critical * share + bottom * curve) / (critical + bottom),
        () => -(critical * share + (bottom - critical) * curve),
    };
    let level = |(&share, &curve): (&f64, &f64)| {
        bottoms
            .iter()
            .map(move |&bottom| depth(share, curve, bottom))
    };
    Ok(Some(shares.iter().zip(&curve).flat_map(level).collect()))
}
