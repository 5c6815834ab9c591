//! Ensembles in NetCDF, by the CF conventions.

mod axes;
mod packing;

use super::ensemble::{Ensemble, Store, Variable};
use crate::ErrorKind::{BadOption, Malformed, TooLarge, Unreadable};
use crate::error::quoted;
use crate::{Error, Format, Result, Summary};
use axes::{Layout, has_members};
use netcdf::types::{FloatType, NcVariableType};
use netcdf::{AttributeValue, File};
use packing::Packing;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The most bytes of a file, after unpacking, and the most values that are read from it.
const MAX_BYTES: u64 = 16 << 30;
const MAX_VALUES: usize = 1 << 31;

/// A copy of the file. The result is written into it, so that all else in it stays.
pub(super) struct Dataset {
    path: PathBuf,
    variables: Vec<(String, Layout)>,
}

impl From<netcdf::Error> for Error {
    fn from(error: netcdf::Error) -> Self {
        Unreadable.because(error)
    }
}

pub(super) fn read(
    source: impl Read,
    names: &[String],
    path: &Path,
) -> Result<(Ensemble, Summary)> {
    copy_to(path, source)?;
    let file = netcdf::open(path)?;
    let mut names = names.to_vec();
    if names.is_empty() {
        names.extend(
            file.variables()
                .filter(|own| has_members(&file, own))
                .map(|own| own.name()),
        );
    }
    let (mut layouts, mut variables, mut is_single) =
        (Vec::<(String, Layout)>::new(), Vec::new(), true);
    for name in names {
        if layouts.iter().any(|(other, _)| *other == name) {
            continue;
        }
        let variable = find(&file, &name)?;
        let layout = Layout::of(&file, &variable)
            .map_err(|error| error.about(&format!("the variable {}", quoted(&name))))?;
        if let Some((first, _)) = layouts
            .first()
            .filter(|(_, first)| !first.shares_grid(&layout))
        {
            return Err(Malformed.because(format!(
                "{name:?} and {first:?} differ in members or grid; pick some with --variable"
            )));
        }
        is_single &= variable.vartype() == NcVariableType::Float(FloatType::F32);
        variables.push(Variable {
            name: Some(name.clone()),
            unit: text_of(&variable, "units"),
            levels: layout.levels(),
        });
        layouts.push((name, layout));
    }
    let Some((_, first)) = layouts.first() else {
        return Err(Malformed.because("no variable has an axis of members, such as member or realization; name one with --variable"));
    };
    let mut summary = Summary::new(Format::Netcdf, first.members(), "member");
    summary.roles = layouts
        .iter()
        .map(|(name, layout)| (quoted(name), layout.to_string()))
        .collect();
    let is_unused = |own: &netcdf::Variable| {
        own.dimensions().len() > 1 && layouts.iter().all(|(name, _)| *name != own.name())
    };
    summary.unused.extend(
        file.variables()
            .filter(is_unused)
            .map(|own| quoted(&own.name())),
    );
    let ensemble = Ensemble {
        lons: first.lons.clone(),
        lats: first.lats.clone(),
        members: first.members(),
        variables,
        is_single,
        store: Store::Netcdf(Dataset {
            path: path.into(),
            variables: layouts,
        }),
    };
    Ok((ensemble, summary))
}

/// The library reads zeros past the end of a classic file, but pads one that it could have written.
fn copy_to(path: &Path, source: impl Read) -> Result<()> {
    let bytes = std::io::copy(
        &mut source.take(MAX_BYTES + 1),
        &mut std::fs::File::create(path)?,
    )?;
    if bytes > MAX_BYTES {
        return Err(TooLarge.because(format!(
            "the file is longer than the limit of {} GiB",
            MAX_BYTES >> 30
        )));
    }
    let mut magic = [0; 3];
    std::fs::File::open(path)?.read_exact(&mut magic)?;
    if magic == *b"CDF" {
        netcdf::append(path)?.close()?;
    }
    match path.metadata()?.len() {
        announced if announced > bytes => Err(Malformed.because(format!(
            "the header announces {announced} bytes, and the file holds {bytes}"
        ))),
        _ => Ok(()),
    }
}

fn find<'a>(file: &'a File, name: &str) -> Result<netcdf::Variable<'a>> {
    file.variable(name)
        .ok_or_else(|| Malformed.because(format!("there is no variable {name:?}")))
}

fn text_of(variable: &netcdf::Variable, attribute: &str) -> Option<String> {
    match variable.attribute_value(attribute)?.ok()? {
        AttributeValue::Str(text) => Some(text),
        AttributeValue::Strs(texts) => Some(texts.join(" ")),
        _ => None,
    }
}

fn filled<F: Copy>(len: usize, value: F) -> Result<Vec<F>> {
    if len > MAX_VALUES {
        return Err(TooLarge.because(format!(
            "there are {len} values, and the limit is {MAX_VALUES}"
        )));
    }
    let mut values = Vec::new();
    values
        .try_reserve_exact(len)
        .map_err(|cause| TooLarge.because(cause))?;
    values.resize(len, value);
    Ok(values)
}

fn stored_in(variable: &netcdf::Variable) -> Result<Vec<f64>> {
    let mut stored = filled(variable.len(), 0.0)?;
    variable.get_values_into(&mut stored, ..)?;
    Ok(stored)
}

impl Dataset {
    /// Each member has its part of every variable in turn.
    pub(super) fn values<F: Copy>(&self, members: usize, nearest: fn(f64) -> F) -> Result<Vec<F>> {
        let file = netcdf::open(&self.path)?;
        let total = self.variables.iter().map(|(_, layout)| layout.len()).sum();
        let (mut values, mut first) = (filled(total, nearest(0.0))?, 0);
        for (name, layout) in &self.variables {
            let variable = find(&file, name)?;
            let (packing, stored) = (Packing::of(&variable)?, stored_in(&variable)?);
            for (member, own) in values.chunks_mut(total / members).enumerate() {
                for (value, at) in own[first..].iter_mut().zip(layout.places(member)) {
                    *value = nearest(packing.unpacked(stored[at]));
                }
            }
            first += layout.len() / members;
        }
        Ok(values)
    }

    /// Values that the analysis left alone keep their bits.
    pub(super) fn update<F: Copy + Into<f64>>(
        &self,
        members: usize,
        values: &[F],
        nearest: fn(f64) -> F,
    ) -> Result<()> {
        let (mut file, mut first) = (netcdf::append(&self.path)?, 0);
        if values.len() != self.variables.iter().map(|(_, layout)| layout.len()).sum() {
            return Err(BadOption.because("there are not as many values as the file has"));
        }
        for (name, layout) in &self.variables {
            let mut variable = file
                .variable_mut(name)
                .ok_or_else(|| Unreadable.because("a variable is gone"))?;
            let (packing, mut stored) = (Packing::of(&variable)?, stored_in(&variable)?);
            for (member, own) in values.chunks(values.len() / members).enumerate() {
                for (&value, at) in own[first..].iter().zip(layout.places(member)) {
                    let (before, value) =
                        (nearest(packing.unpacked(stored[at])).into(), value.into());
                    if value != before && !before.is_nan() {
                        stored[at] = packing.packed(value).ok_or_else(|| {
                            Malformed.because(format!("{name:?} would store {value} as missing or out of its range; write .npy instead"))
                        })?;
                    }
                }
            }
            let whole = Vec::from_iter(
                variable
                    .dimensions()
                    .iter()
                    .map(|dimension| 0..dimension.len()),
            );
            (variable.put_values(&stored, whole)).map_err(|cause| {
                Malformed.because(format!("{name:?} cannot hold its analysis: {cause}"))
            })?;
            first += layout.len() / members;
        }
        Ok(file.close()?)
    }
}

pub(super) fn create<F: Copy + Into<f64>>(
    ensemble: &Ensemble,
    values: &[F],
    path: &Path,
) -> Result<()> {
    let (mut file, shape) = (netcdf::create(path)?, ensemble.shape());
    let names: &[&str] = if shape.len() == 3 {
        &["member", "lat", "lon"]
    } else {
        &["member", "level", "lat", "lon"]
    };
    for (name, &len) in names.iter().zip(&shape) {
        file.add_dimension(name, len)?;
    }
    for (name, units, coordinates) in [
        ("lat", "degrees_north", &ensemble.lats),
        ("lon", "degrees_east", &ensemble.lons),
    ] {
        let mut axis = file.add_variable::<f64>(name, &[name])?;
        axis.put_attribute("units", units)?;
        axis.put_values(coordinates, ..)?;
    }
    let float = if size_of::<F>() == size_of::<f32>() {
        FloatType::F32
    } else {
        FloatType::F64
    };
    let values = Vec::<f64>::from_iter(values.iter().map(|&value| value.into()));
    (file.add_variable_with_type("analysis", names, &NcVariableType::Float(float))?)
        .put_values(&values, ..)?;
    Ok(file.close()?)
}
