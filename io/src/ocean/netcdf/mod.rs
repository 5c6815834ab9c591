//! Ensembles and profiles in NetCDF, by the CF conventions.

mod axes;
mod create;
mod dataset;
mod depths;
mod layout;
mod packing;
mod places;
mod profiles;

pub(super) use create::create;
pub(super) use dataset::Dataset;
pub(super) use profiles::read_profiles;

use super::Scratch;
use crate::ErrorKind::{Malformed, TooLarge, Unreadable};
use crate::{Error, Result};
use netcdf::{AttributeValue, File};
use packing::Packing;
use std::io::Read;
use std::path::PathBuf;

pub(super) const STARTS: &[&[u8]] = &[CLASSIC, b"\x89HDF"];
const CLASSIC: &[u8] = b"CDF";
/// The most bytes of a file that is unpacked or piped, and the most values of a variable in one member.
const MAX_BYTES: u64 = 16 << 30;
const MAX_VALUES: usize = 1 << 31;

impl From<netcdf::Error> for Error {
    fn from(error: netcdf::Error) -> Self {
        Unreadable.because(error)
    }
}

/// The file's own `path`, or else that of a copy. The library reads zeros past the end of a classic file, but pads one
/// that it could have written, so a copy also shows whether such a file is whole.
pub(super) fn placed(
    mut source: impl Read,
    path: Option<PathBuf>,
    trusts_length: bool,
    scratch: Scratch<'_>,
) -> Result<PathBuf> {
    let mut start = [0; CLASSIC.len()];
    source.read_exact(&mut start)?;
    if let Some(path) = path.clone().filter(|_| trusts_length || start != CLASSIC) {
        return Ok(path);
    }
    let (copy, most) = (
        scratch()?,
        if path.is_some() { u64::MAX } else { MAX_BYTES },
    );
    let bytes = std::io::copy(
        &mut start.chain(source).take(most),
        &mut std::fs::File::create(&copy)?,
    )?;
    if bytes == most {
        return Err(TooLarge.because(format!(
            "a packed or piped file must be shorter than {} GiB; give it as a plain one",
            MAX_BYTES >> 30
        )));
    } else if start == CLASSIC {
        netcdf::append(&copy)?.close()?;
    }
    match (copy.metadata()?.len(), path) {
        (announced, _) if announced > bytes => Err(Malformed.because(format!(
            "the header announces {announced} bytes, and the file holds {bytes}"
        ))),
        (_, Some(path)) => Ok(std::fs::File::create(copy).map(|_| path)?),
        (_, None) => Ok(copy),
    }
}

fn find<'a>(file: &'a File, name: &str) -> Result<netcdf::Variable<'a>> {
    file.variable(name).ok_or_else(|| {
        let fields = Vec::from_iter(
            file.variables()
                .filter(|own| own.dimensions().len() > 1)
                .map(|own| own.name()),
        );
        Malformed.because(format!(
            "there is no variable {name:?}, but there are {fields:?}"
        ))
    })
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

/// With NaN for those that are missing.
fn numbers_in(variable: &netcdf::Variable) -> Result<Vec<f64>> {
    let packing = Packing::of(variable)?;
    Ok(stored_in(variable)?
        .into_iter()
        .map(|stored| packing.unpacked(stored))
        .collect())
}

/// The dimensions that are longer than one.
fn long_dimensions(variable: &netcdf::Variable) -> Vec<(String, usize)> {
    variable
        .dimensions()
        .iter()
        .map(|own| (own.name(), own.len()))
        .filter(|own| own.1 != 1)
        .collect()
}
