//! NumPy's `.npy` files.

use gridstep::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::io::{self, Read};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_BYTES: u64 = 16 << 30;
/// The header of a plain array has about a hundred bytes, and two opening brackets. The parser's
/// time doubles with each further level of them.
const MAX_HEADER_BYTES: usize = 4096;
const MAX_BRACKETS: usize = 8;

/// An array whose last axis is the fastest.
#[derive(Debug, PartialEq)]
pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Values,
    /// If so, the values are a real and an imaginary part in turn.
    pub(crate) is_complex: bool,
}

/// Integers of fewer than 32 bits are widened.
#[derive(Debug, PartialEq)]
pub(crate) enum Values {
    F16(Vec<f16>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    I32(Vec<i32>),
    U32(Vec<u32>),
    I64(Vec<i64>),
    U64(Vec<u64>),
}

/// Evaluates an expression with the vector of whichever type some [`Values`] have.
macro_rules! with_values {
    ($values:expr, $vector:ident => $expression:expr) => {
        match $values {
            Values::F16($vector) => $expression,
            Values::F32($vector) => $expression,
            Values::F64($vector) => $expression,
            Values::I32($vector) => $expression,
            Values::U32($vector) => $expression,
            Values::I64($vector) => $expression,
            Values::U64($vector) => $expression,
        }
    };
}
pub(crate) use with_values;

impl Values {
    pub(crate) fn len(&self) -> usize {
        with_values!(self, values => values.len())
    }

    /// The nearest `f64` to a value.
    pub(crate) fn get(&self, at: usize) -> f64 {
        match self {
            Self::F16(values) => values[at].into(),
            Self::F32(values) => values[at].into(),
            Self::F64(values) => values[at],
            Self::I32(values) => values[at].into(),
            Self::U32(values) => values[at].into(),
            Self::I64(values) => values[at] as f64,
            Self::U64(values) => values[at] as f64,
        }
    }
}

/// An array's bytes, and how to read them.
struct Raw {
    shape: Vec<usize>,
    bytes: Vec<u8>,
    /// The numbers in an element.
    parts: usize,
    is_big_endian: bool,
    order: Order,
}

pub(crate) fn read(mut source: impl Read) -> io::Result<Array> {
    let header = header(&mut source)?;
    let DType::Plain(element) = header.dtype() else {
        return Err(io::Error::other("the array holds records, not numbers"));
    };
    let size = element.size_field();
    let announced =
        (header.shape().iter()).try_fold(size, |bytes, &extent| bytes.checked_mul(extent));
    let is_within_limit = |bytes: &u64| {
        header
            .shape()
            .iter()
            .chain([bytes])
            .all(|&count| count <= MAX_BYTES)
    };
    let Some(announced) = announced.filter(is_within_limit) else {
        let (shape, limit) = (header.shape(), MAX_BYTES >> 30);
        return Err(io::Error::other(format!(
            "an array of shape {shape:?} is over the limit of {limit} GiB"
        )));
    };

    // It grows only as far as the file goes.
    let mut bytes = Vec::new();
    source.by_ref().take(announced).read_to_end(&mut bytes)?;
    let is_longer = source.read(&mut [0])? > 0;
    if is_longer || (bytes.len() as u64) < announced {
        let found = if is_longer {
            "more".into()
        } else {
            bytes.len().to_string()
        };
        return Err(io::Error::other(format!(
            "the header announces {announced} bytes of {element}, and the file holds {found}"
        )));
    }
    let is_complex = element.type_char() == TypeChar::Complex;
    let raw = Raw {
        shape: header
            .shape()
            .iter()
            .map(|&extent| extent as usize)
            .collect(),
        bytes,
        parts: if is_complex { 2 } else { 1 },
        is_big_endian: element.endianness() == Endianness::Big,
        order: header.order(),
    };
    let values = match (element.type_char(), size) {
        (TypeChar::Float, 2) => Values::F16(raw.decode(f16::from_le_bytes)?),
        (TypeChar::Float, 4) | (TypeChar::Complex, 8) => {
            Values::F32(raw.decode(f32::from_le_bytes)?)
        }
        (TypeChar::Float, 8) | (TypeChar::Complex, 16) => {
            Values::F64(raw.decode(f64::from_le_bytes)?)
        }
        (TypeChar::Int, 1) => Values::I32(raw.decode(|bytes| i8::from_le_bytes(bytes).into())?),
        (TypeChar::Int, 2) => Values::I32(raw.decode(|bytes| i16::from_le_bytes(bytes).into())?),
        (TypeChar::Int, 4) => Values::I32(raw.decode(i32::from_le_bytes)?),
        (TypeChar::Int, 8) => Values::I64(raw.decode(i64::from_le_bytes)?),
        (TypeChar::Uint, 1) => Values::U32(raw.decode(|bytes| u8::from_le_bytes(bytes).into())?),
        (TypeChar::Uint, 2) => Values::U32(raw.decode(|bytes| u16::from_le_bytes(bytes).into())?),
        (TypeChar::Uint, 4) => Values::U32(raw.decode(u32::from_le_bytes)?),
        (TypeChar::Uint, 8) => Values::U64(raw.decode(u64::from_le_bytes)?),
        _ => {
            return Err(io::Error::other(format!(
                "the array holds {element}, not numbers of up to 64 bits"
            )));
        }
    };
    Ok(Array {
        shape: raw.shape,
        values,
        is_complex,
    })
}

fn header(source: &mut impl Read) -> io::Result<NpyHeader> {
    let damaged = |cause: &dyn std::fmt::Display| {
        io::Error::other(format!("the .npy header cannot be read: {cause}"))
    };
    let mut bytes = Vec::new();
    let mut next = |count: usize| -> io::Result<Vec<u8>> {
        let mut part = vec![0; count];
        source
            .read_exact(&mut part)
            .map_err(|cause| damaged(&cause))?;
        bytes.extend(&part);
        Ok(part)
    };
    let version = next(MAGIC.len() + 2)?[MAGIC.len()];
    let digits = next(if version == 1 { 2 } else { 4 })?;
    let len = (digits.iter().rev()).fold(0, |len, &digit| len << 8 | usize::from(digit));
    if len > MAX_HEADER_BYTES
        || next(len)?
            .iter()
            .filter(|byte| b"([{".contains(byte))
            .count()
            > MAX_BRACKETS
    {
        return Err(damaged(&"it is not that of a plain array"));
    }
    NpyHeader::from_reader(&bytes[..]).map_err(|cause| damaged(&cause))
}

impl Raw {
    fn decode<T, const SIZE: usize>(&self, value: fn([u8; SIZE]) -> T) -> io::Result<Vec<T>> {
        let (elements, _) = self.bytes.as_chunks::<SIZE>();
        let mut values = Vec::new();
        values.try_reserve_exact(elements.len())?;
        values.extend((0..elements.len()).map(|place| {
            let mut bytes =
                elements[self.stored_at(place / self.parts) * self.parts + place % self.parts];
            if self.is_big_endian {
                bytes.reverse();
            }
            value(bytes)
        }));
        Ok(values)
    }

    /// In Fortran's order, the first axis is the fastest.
    fn stored_at(&self, place: usize) -> usize {
        let reverse = |(rest, stored): (usize, usize), &extent: &usize| {
            (rest / extent, stored * extent + rest % extent)
        };
        match self.order {
            Order::C => place,
            Order::Fortran => self.shape.iter().rev().fold((place, 0), reverse).1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn npy(dtype: &str, is_fortran: &str, shape: &str, data: &[u8]) -> io::Result<Array> {
        let header =
            format!("{{'descr': {dtype}, 'fortran_order': {is_fortran}, 'shape': {shape}, }}\n");
        let len = (header.len() as u16).to_le_bytes();
        read(&[MAGIC, &[1, 0], &len, header.as_bytes(), data].concat()[..])
    }

    #[test]
    fn every_order_of_bytes_and_axes_reads_alike() {
        let right = Array {
            shape: vec![2, 3],
            values: Values::F64(vec![1., 2., 3., 4., 5., -6.]),
            is_complex: false,
        };
        let big = [1., 2., 3., 4., 5., -6.].map(f64::to_be_bytes);
        assert_eq!(
            npy("'>f8'", "False", "(2, 3)", big.as_flattened()).unwrap(),
            right
        );
        let columns = [1., 4., 2., 5., 3., -6.].map(f64::to_le_bytes);
        assert_eq!(
            npy("'<f8'", "True", "(2, 3)", columns.as_flattened()).unwrap(),
            right
        );
    }

    #[test]
    fn complex_numbers_keep_their_parts_together() {
        let columns = [1., -1., 3., -3., 2., -2., 4., -4.].map(f32::to_be_bytes);
        let array = npy("'>c8'", "True", "(2, 2)", columns.as_flattened()).unwrap();
        assert_eq!(
            array.values,
            Values::F32(vec![1., -1., 2., -2., 3., -3., 4., -4.])
        );
        assert!(array.is_complex);
    }

    #[test]
    fn a_header_is_not_believed() {
        for (dtype, shape, cause) in [
            (
                "'<f8'",
                "(4, 1000000)",
                "announces 32000000 bytes of <f8, and the file holds 16",
            ),
            ("'<f8'", "(1,)", "the file holds more"),
            ("'<f8'", "(4, 1000000000000)", "over the limit"),
            ("'<f8'", "(4294967296, 4294967296, 0)", "over the limit"),
            ("'<f16'", "(1,)", "not numbers of up to 64 bits"),
            ("[('a', '<f8')]", "(2,)", "records"),
            ("'<f8'", &"(".repeat(500), "not that of a plain array"),
            ("'<f8'", "(-1,)", "cannot be read"),
        ] {
            let message = npy(dtype, "False", shape, &[0; 16])
                .unwrap_err()
                .to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn damaged_files_get_an_answer() {
        let file = |header: &str| {
            [
                MAGIC,
                &[1, 0, header.len() as u8, 0],
                header.as_bytes(),
                &[7; 16],
            ]
            .concat()
        };
        let plain = file("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2), }\n");
        let complex = file("{'descr': '>c8', 'fortran_order': False, 'shape': (2,), }\n");
        crate::fuzz::bytes(&[&plain, &complex], |bytes| read(bytes).is_ok());
        // Damage inside a header, whose length then still holds.
        let seed = "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 1, 4), }\n";
        crate::fuzz::texts(&[seed], |header| read(&file(header)[..]).is_ok());
    }
}
