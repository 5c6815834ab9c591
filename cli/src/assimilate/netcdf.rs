//! Ensembles in NetCDF, by the CF conventions.

use super::fields::{Fields, Number, Store, Variable};
use gridstep::ocean::Lattice;
use netcdf::types::{FloatType, NcVariableType};
use netcdf::{AttributeValue, File};
use std::io::{self, Read, Write};
use tempfile::NamedTempFile;

/// The most bytes of a file, after unpacking, and the most values that are read from it.
const MAX_BYTES: u64 = 16 << 30;
const MAX_VALUES: usize = 1 << 31;
const MEMBER_NAMES: [&str; 7] = [
    "member",
    "members",
    "ensemble",
    "ens",
    "realization",
    "number",
    "ensemble_member",
];
/// For the latitude and the longitude: how the dimension's name starts, or how its units end.
const AXES: [(&str, &str); 2] = [("lat", "north"), ("lon", "east")];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A copy of the file. The result is written into it, so that all else in it stays.
pub(super) struct Draft {
    copy: NamedTempFile,
    names: Vec<String>,
}

/// Without `names`, it takes every variable that has members, latitudes and longitudes.
pub(super) fn read(source: impl Read, names: &[String]) -> Result<Fields> {
    let copy = copied(source)?;
    let file = netcdf::open(copy.path())?;
    let is_ensemble = |variable: &netcdf::Variable| {
        let dimensions = variable.dimensions();
        dimensions.len() > 2
            && dimensions
                .iter()
                .any(|dimension| is_member(&dimension.name()))
    };
    let names: Vec<_> = match names {
        [] => file
            .variables()
            .filter(is_ensemble)
            .map(|variable| variable.name())
            .collect(),
        _ => (0..names.len())
            .filter(|&nth| !names[..nth].contains(&names[nth]))
            .map(|nth| names[nth].clone())
            .collect(),
    };
    let (mut variables, mut common, mut is_single) = (Vec::new(), None, true);
    for name in &names {
        let variable = find(&file, name)?;
        let (members, levels, lattice) =
            shape_of(&file, &variable).map_err(|cause| format!("the variable {name:?} {cause}"))?;
        if *common.get_or_insert_with(|| (members, lattice.clone())) != (members, lattice) {
            return Err(format!(
                "{name:?} and {:?} differ in members or grid; pick some with --variable",
                names[0]
            )
            .into());
        }
        is_single &= variable.vartype() == NcVariableType::Float(FloatType::F32);
        variables.push(Variable {
            name: Some(name.clone()),
            levels,
        });
    }
    let (members, lattice) =
        common.ok_or("no variable has a dimension named member; name one with --variable")?;
    drop(file);
    Ok(Fields {
        lattice,
        members,
        variables,
        is_single,
        store: Store::Netcdf(Draft { copy, names }),
    })
}

/// The library reads zeros past the end of a classic file, but pads one that it could have written.
fn copied(source: impl Read) -> Result<NamedTempFile> {
    let mut copy = crate::draft::new()?;
    let bytes = io::copy(&mut source.take(MAX_BYTES + 1), &mut copy)?;
    if bytes > MAX_BYTES {
        return Err(format!(
            "the file is longer than the limit of {} GiB",
            MAX_BYTES >> 30
        )
        .into());
    }
    let mut magic = [0; 3];
    copy.reopen()?.read_exact(&mut magic)?;
    if magic == *b"CDF" {
        netcdf::append(copy.path())?.close()?;
    }
    match copy.as_file().metadata()?.len() {
        announced if announced > bytes => Err(format!(
            "the header announces {announced} bytes, and the file holds {bytes}"
        )
        .into()),
        _ => Ok(copy),
    }
}

fn is_member(dimension: &str) -> bool {
    MEMBER_NAMES.contains(&dimension.to_lowercase().as_str())
}

fn find<'a>(file: &'a File, name: &str) -> Result<netcdf::Variable<'a>> {
    Ok(file
        .variable(name)
        .ok_or_else(|| format!("there is no variable {name:?}"))?)
}

/// The members, the levels and the lattice. Other dimensions of length one, such as a time, do not count.
fn shape_of(file: &File, variable: &netcdf::Variable) -> Result<(usize, usize, Lattice)> {
    let dimensions = variable.dimensions();
    let unfit = || {
        let names: Vec<_> = dimensions.iter().map(netcdf::Dimension::name).collect();
        format!(
            "has the dimensions {names:?}, and must have member, [level,] lat and lon, in that order"
        )
    };
    let values = dimensions.iter().fold(1, |values, dimension| {
        dimension.len().saturating_mul(values)
    });
    if !(1..=MAX_VALUES).contains(&values) {
        return Err(format!("must have from 1 to {MAX_VALUES} values").into());
    }
    let (leading, last) = dimensions.split_last_chunk::<2>().ok_or_else(unfit)?;
    let (members, levels) = match leading
        .iter()
        .filter(|dimension| dimension.len() > 1)
        .collect::<Vec<_>>()[..]
    {
        [members] => (members, 1),
        [members, levels] => (members, levels.len()),
        _ => return Err(unfit().into()),
    };
    if !is_member(&members.name()) && leading.iter().any(|dimension| is_member(&dimension.name())) {
        return Err(unfit().into());
    }
    let coordinates = |nth: usize| -> Result<Vec<f64>> {
        let (name, (start, end)) = (last[nth].name(), AXES[nth]);
        let own = file
            .variable(&name)
            .filter(|own| own.dimensions().len() == 1 && own.len() == last[nth].len());
        let own = own.ok_or_else(|| format!("has no coordinates for its dimension {name:?}"))?;
        let units = own
            .attribute_value("units")
            .and_then(|units| String::try_from(units.ok()?).ok());
        match name.to_lowercase().starts_with(start)
            || units.is_some_and(|units| units.ends_with(end))
        {
            true => Ok(own.get_values(..)?),
            false => Err(unfit().into()),
        }
    };
    let lattice = Lattice::new(&coordinates(1)?, &coordinates(0)?)
        .map_err(|cause| format!("has a bad grid: {cause}"))?;
    Ok((members.len(), levels, lattice))
}

/// How a variable's numbers are stored.
struct Packing {
    scale: f64,
    offset: f64,
    missing: Vec<f64>,
    is_whole: bool,
}

impl Packing {
    fn of(variable: &netcdf::Variable) -> Result<Self> {
        let numbers = |name: &str| -> Result<Vec<f64>> {
            Ok(match variable.attribute_value(name).transpose()? {
                None => Vec::new(),
                Some(AttributeValue::Doubles(numbers)) => numbers,
                Some(AttributeValue::Floats(numbers)) => {
                    numbers.into_iter().map(f64::from).collect()
                }
                Some(other) => vec![
                    f64::try_from(other)
                        .map_err(|_| format!("{name} of {:?} is no number", variable.name()))?,
                ],
            })
        };
        let mut missing = [numbers("_FillValue")?, numbers("missing_value")?].concat();
        // What the library leaves in floats that were never written.
        missing.push(9.969_209_968_386_869e36);
        if variable.vartype() == NcVariableType::Float(FloatType::F32) {
            missing
                .iter_mut()
                .for_each(|number| *number = f64::from(*number as f32));
        }
        Ok(Self {
            scale: numbers("scale_factor")?.pop().unwrap_or(1.0),
            offset: numbers("add_offset")?.pop().unwrap_or(0.0),
            missing,
            is_whole: matches!(variable.vartype(), NcVariableType::Int(_)),
        })
    }

    fn unpacked(&self, stored: f64) -> f64 {
        if self.missing.contains(&stored) {
            f64::NAN
        } else {
            stored * self.scale + self.offset
        }
    }

    fn packed(&self, value: f64) -> f64 {
        let stored = (value - self.offset) / self.scale;
        if self.is_whole {
            stored.round()
        } else {
            stored
        }
    }
}

impl Draft {
    /// Each member has its part of every variable in turn.
    pub(super) fn values<F: Number>(&self, members: usize) -> Result<Vec<F>> {
        let file = netcdf::open(self.copy.path())?;
        let total = self
            .names
            .iter()
            .map(|name| Ok(find(&file, name)?.len()))
            .sum::<Result<usize>>()?;
        if total > MAX_VALUES {
            return Err(format!(
                "the variables have {total} values, and the limit is {MAX_VALUES}"
            )
            .into());
        }
        let (mut values, mut first) = (zeros(total)?, 0);
        for name in &self.names {
            let variable = find(&file, name)?;
            let (packing, stored) = (Packing::of(&variable)?, stored_in(&variable)?);
            for (member, own) in values
                .chunks_mut(total / members)
                .zip(stored.chunks(stored.len() / members))
            {
                member[first..]
                    .iter_mut()
                    .zip(own)
                    .for_each(|(value, &stored)| *value = F::nearest(packing.unpacked(stored)));
            }
            first += stored.len() / members;
        }
        Ok(values)
    }

    /// Values that the analysis left alone keep their bits.
    fn update<F: Number>(&self, members: usize, values: &[F]) -> Result<()> {
        let (mut file, mut first) = (netcdf::append(self.copy.path())?, 0);
        for name in &self.names {
            let mut variable = file.variable_mut(name).ok_or("a variable is gone")?;
            let (packing, mut stored) = (Packing::of(&variable)?, stored_in(&variable)?);
            let len = stored.len() / members;
            for (member, own) in values
                .chunks(values.len() / members)
                .zip(stored.chunks_mut(len))
            {
                for (&value, stored) in member[first..].iter().zip(own) {
                    let (before, value) =
                        (F::nearest(packing.unpacked(*stored)).into(), value.into());
                    if value != before && !before.is_nan() {
                        *stored = packing.packed(value);
                        if packing.missing.contains(stored) {
                            return Err(format!(
                                "{name:?} would store {value} as missing; write .npy instead"
                            )
                            .into());
                        }
                    }
                }
            }
            let whole: Vec<_> = variable
                .dimensions()
                .iter()
                .map(|dimension| 0..dimension.len())
                .collect();
            (variable.put_values(&stored, whole))
                .map_err(|cause| format!("{name:?} cannot hold its analysis: {cause}"))?;
            first += len;
        }
        Ok(file.close()?)
    }
}

fn zeros<F: Number>(len: usize) -> Result<Vec<F>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len)?;
    values.resize(len, F::nearest(0.0));
    Ok(values)
}

fn stored_in(variable: &netcdf::Variable) -> Result<Vec<f64>> {
    let mut stored = zeros(variable.len())?;
    variable.get_values_into(&mut stored, ..)?;
    Ok(stored)
}

/// An array becomes the variable `analysis` of a new file.
pub(super) fn write<F: Number>(fields: &Fields, values: &[F], sink: &mut dyn Write) -> Result<()> {
    let new;
    let draft = match &fields.store {
        Store::Netcdf(draft) => draft.update(fields.members, values).map(|()| &draft.copy)?,
        Store::Array(array) => {
            new = created(&fields.lattice, &array.shape, values)?;
            &new
        }
    };
    Ok(io::copy(&mut std::fs::File::open(draft.path())?, sink).map(drop)?)
}

fn created<F: Number>(lattice: &Lattice, shape: &[usize], values: &[F]) -> Result<NamedTempFile> {
    let draft = crate::draft::new()?;
    let mut file = netcdf::create(draft.path())?;
    let names: &[&str] = if shape.len() == 3 {
        &["member", "lat", "lon"]
    } else {
        &["member", "level", "lat", "lon"]
    };
    for (name, &len) in names.iter().zip(shape) {
        file.add_dimension(name, len)?;
    }
    for ((name, direction), coordinates) in AXES.into_iter().zip([lattice.lats(), lattice.lons()]) {
        let mut axis = file.add_variable::<f64>(name, &[name])?;
        axis.put_attribute("units", format!("degrees_{direction}"))?;
        axis.put_values(coordinates, ..)?;
    }
    let float = if size_of::<F>() == size_of::<f32>() {
        FloatType::F32
    } else {
        FloatType::F64
    };
    let values: Vec<f64> = values.iter().map(|&value| value.into()).collect();
    file.add_variable_with_type("analysis", names, &NcVariableType::Float(float))?
        .put_values(&values, ..)?;
    file.close()?;
    Ok(draft)
}
