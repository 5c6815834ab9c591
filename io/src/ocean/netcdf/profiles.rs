//! Argo's files of profiles, by its user's manual, and others whose variables are by profile and level or by row.

use super::{MAX_VALUES, numbers_in, text_of};
use crate::ErrorKind::{Malformed, TooLarge};
use crate::error::quoted;
use crate::ocean::{Cells, Errors, Observations, Sheet, Variable};
use crate::{Format, Names, Options, Result, Summary};
use netcdf::types::NcVariableType;
use std::path::Path;

pub(in crate::ocean) fn read_profiles(
    path: &Path,
    variables: &[Variable],
    errors: &Errors,
    options: &Options,
) -> Result<(Observations, Summary)> {
    let file = netcdf::open(path)?;
    let all = Vec::from_iter(
        file.variables()
            .filter(|own| matches!(own.dimensions().len(), 1 | 2)),
    );
    let heading = |own: &netcdf::Variable| {
        text_of(own, "units").map_or(own.name(), |unit| format!("{} ({unit})", own.name()))
    };
    let sheet = Sheet::new(&Vec::from_iter(all.iter().map(heading)), variables, options)?;
    let dimensions = |nth: usize| {
        Vec::from_iter(
            all[nth]
                .dimensions()
                .iter()
                .map(|own| (own.name(), own.len())),
        )
    };
    let shape = sheet
        .wanted()
        .into_iter()
        .map(dimensions)
        .max_by_key(Vec::len)
        .unwrap_or_default();
    let rows = shape.iter().map(|own| own.1).fold(1, usize::saturating_mul);
    if rows > MAX_VALUES {
        return Err(TooLarge.because(format!(
            "there are {rows} values, and the limit is {MAX_VALUES}"
        )));
    }
    let (mut columns, mut summary) = (
        Vec::new(),
        Summary::new(
            Format::Netcdf,
            shape[0].1,
            if shape.len() > 1 { "profile" } else { "row" },
        ),
    );
    for (role, nth) in sheet.roles() {
        let variable = &all[nth];
        if !shape.starts_with(&dimensions(nth)) {
            return Err(Malformed.because(format!(
                "{:?} is not by profile and level like the others, so this is no file of profiles",
                variable.name()
            )));
        }
        let places = (0..rows).map(|row| row / (rows / variable.len()));
        columns.push(match variable.vartype() {
            NcVariableType::Char => {
                let letters = variable.get_raw_values(..)?;
                Cells::Text(Names::from_iter(
                    places.map(|at| String::from_utf8_lossy(letters[at..=at].trim_ascii())),
                ))
            }
            _ => {
                let numbers = numbers_in(variable)?;
                Cells::Numbers(places.map(|at| numbers[at]).collect())
            }
        });
        summary.roles.push((role.into(), quoted(&variable.name())));
    }
    let observations = sheet.observations(columns, errors)?;
    summary.notes.extend(observations.notes.iter().cloned());
    Ok((observations, summary))
}
