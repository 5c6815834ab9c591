//! How a variable's numbers are stored, and which of them are missing: sections 2.5.1 and 8.1 of the CF conventions.

use super::text_of;
use crate::ErrorKind::Malformed;
use crate::Result;
use netcdf::AttributeValue as Value;
use netcdf::types::{FloatType, IntType, NcVariableType};
use std::ops::RangeInclusive;

const ALL: RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

pub(super) struct Packing {
    scale: f64,
    offset: f64,
    missing: Vec<f64>,
    /// Of the stored numbers, and of the unpacked ones.
    valid: [RangeInclusive<f64>; 2],
    is_whole: bool,
    /// What a negative number lacks, where a signed type holds unsigned ones.
    wrap: f64,
}

impl Packing {
    pub(super) fn of(variable: &netcdf::Variable) -> Result<Self> {
        let kind = variable.vartype();
        let is_whole = matches!(kind, NcVariableType::Int(_));
        let is_unsigned =
            text_of(variable, "_Unsigned").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let wrap = if is_whole && is_unsigned {
            2f64.powi(8 * kind.size() as i32)
        } else {
            0.0
        };
        let stored = |name| -> Result<Vec<f64>> {
            let as_stored = |number: f64| match kind {
                NcVariableType::Float(FloatType::F32) => f64::from(number as f32),
                _ => number + if number < 0.0 { wrap } else { 0.0 },
            };
            Ok(numbers(variable, name)?
                .into_iter()
                .map(as_stored)
                .collect())
        };
        let (scale, offset) = (
            numbers(variable, "scale_factor")?.pop(),
            numbers(variable, "add_offset")?.pop(),
        );
        let range = match stored("valid_range")?[..] {
            [least, most] => least..=most,
            _ => {
                stored("valid_min")?.pop().unwrap_or(*ALL.start())
                    ..=stored("valid_max")?.pop().unwrap_or(*ALL.end())
            }
        };
        // A range of floats for packed integers is one of the unpacked numbers.
        let is_float = |name| {
            matches!(
                variable.attribute_value(name),
                Some(Ok(Value::Float(_)
                    | Value::Floats(_)
                    | Value::Double(_)
                    | Value::Doubles(_)))
            )
        };
        let is_unpacked = is_whole
            && scale.or(offset).is_some()
            && ["valid_range", "valid_min", "valid_max"]
                .into_iter()
                .any(is_float);
        let mut missing = stored("_FillValue")?;
        if missing.is_empty() || !is_whole {
            missing.extend(default_fill(&kind).filter(|_| !is_unsigned));
        }
        missing.extend(stored("missing_value")?);
        Ok(Self {
            scale: scale.unwrap_or(1.0),
            offset: offset.unwrap_or(0.0),
            missing,
            valid: if is_unpacked {
                [ALL, range]
            } else {
                [range, ALL]
            },
            is_whole,
            wrap,
        })
    }

    /// NaN if it is missing.
    pub(super) fn unpacked(&self, stored: f64) -> f64 {
        let stored = stored + if stored < 0.0 { self.wrap } else { 0.0 };
        let value = stored * self.scale + self.offset;
        let is_valid = self.valid[0].contains(&stored) && self.valid[1].contains(&value);
        if is_valid && !self.missing.contains(&stored) {
            value
        } else {
            f64::NAN
        }
    }

    /// `None` if it would be read as missing.
    pub(super) fn packed(&self, value: f64) -> Option<f64> {
        let exact = (value - self.offset) / self.scale;
        let stored = if self.is_whole { exact.round() } else { exact };
        if self.wrap > 0.0 && !(0.0..self.wrap).contains(&stored) {
            return None;
        }
        let stored = stored
            - if stored >= self.wrap / 2.0 {
                self.wrap
            } else {
                0.0
            };
        (!self.unpacked(stored).is_nan()).then_some(stored)
    }
}

/// What the library leaves where nothing was written, as in `netcdf.h`. Bytes have too few values to spare one.
fn default_fill(kind: &NcVariableType) -> Option<f64> {
    Some(match kind {
        NcVariableType::Float(_) => 9.969_209_968_386_869e36,
        NcVariableType::Int(IntType::I16) => -32_767.0,
        NcVariableType::Int(IntType::U16) => 65_535.0,
        NcVariableType::Int(IntType::I32) => -2_147_483_647.0,
        NcVariableType::Int(IntType::U32) => 4_294_967_295.0,
        NcVariableType::Int(IntType::I64) => i64::MIN as f64,
        NcVariableType::Int(IntType::U64) => u64::MAX as f64,
        _ => return None,
    })
}

fn numbers(variable: &netcdf::Variable, name: &str) -> Result<Vec<f64>> {
    fn all<T: Into<f64>>(numbers: Vec<T>) -> Vec<f64> {
        numbers.into_iter().map(T::into).collect()
    }
    let no_number = || Malformed.because(format!("{name} of {:?} is no number", variable.name()));
    Ok(match variable.attribute_value(name).transpose()? {
        None => Vec::new(),
        Some(Value::Doubles(numbers)) => numbers,
        Some(Value::Floats(numbers)) => all(numbers),
        Some(Value::Ints(numbers)) => all(numbers),
        Some(Value::Uints(numbers)) => all(numbers),
        Some(Value::Shorts(numbers)) => all(numbers),
        Some(Value::Ushorts(numbers)) => all(numbers),
        Some(Value::Schars(numbers)) => all(numbers),
        Some(Value::Uchars(numbers)) => all(numbers),
        Some(Value::Longlongs(numbers)) => {
            numbers.into_iter().map(|number| number as f64).collect()
        }
        Some(Value::Ulonglongs(numbers)) => {
            numbers.into_iter().map(|number| number as f64).collect()
        }
        Some(Value::Str(text)) => vec![
            text.trim()
                .trim_end_matches('f')
                .parse()
                .map_err(|_| no_number())?,
        ],
        Some(other) => vec![f64::try_from(other).map_err(|_| no_number())?],
    })
}
