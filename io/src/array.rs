//! NumPy's `.npy` files.

use crate::ErrorKind::{Malformed, TooLarge, WrongFormat};
use crate::{Format, Result, Summary};
use half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};
use std::cmp::Ordering;
use std::io::Read;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_BYTES: u64 = 16 << 30;
/// The header of a plain array has about a hundred bytes, and two opening brackets. The parser's
/// time doubles with each further level of them.
const MAX_HEADER_BYTES: usize = 4096;
const MAX_BRACKETS: usize = 8;

/// An array whose last axis is the fastest.
#[derive(Debug, PartialEq)]
pub struct Array {
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// All its numbers.
    pub values: Values,
    /// If so, the values are a real and an imaginary part in turn.
    pub is_complex: bool,
}

/// Numbers of one type. Booleans, and integers of fewer than 32 bits, are widened.
#[derive(Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant is named for its type")]
pub enum Values {
    F16(Vec<f16>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    I32(Vec<i32>),
    U32(Vec<u32>),
    I64(Vec<i64>),
    U64(Vec<u64>),
}

/// Evaluates an expression with the vector of whichever type some [`Values`] have.
#[macro_export]
macro_rules! with_values {
    ($values:expr, $vector:ident => $expression:expr) => {
        match $values {
            $crate::Values::F16($vector) => $expression,
            $crate::Values::F32($vector) => $expression,
            $crate::Values::F64($vector) => $expression,
            $crate::Values::I32($vector) => $expression,
            $crate::Values::U32($vector) => $expression,
            $crate::Values::I64($vector) => $expression,
            $crate::Values::U64($vector) => $expression,
        }
    };
}

/// As [`with_values`], for an expression that gives a vector of the same type.
macro_rules! map_values {
    ($values:expr, $vector:ident => $expression:expr) => {
        match $values {
            Values::F16($vector) => Values::F16($expression),
            Values::F32($vector) => Values::F32($expression),
            Values::F64($vector) => Values::F64($expression),
            Values::I32($vector) => Values::I32($expression),
            Values::U32($vector) => Values::U32($expression),
            Values::I64($vector) => Values::I64($expression),
            Values::U64($vector) => Values::U64($expression),
        }
    };
}

impl Array {
    /// How many values an element has.
    pub(crate) fn parts(&self) -> usize {
        1 + usize::from(self.is_complex)
    }

    /// Takes away all from this place on the first axis.
    pub(crate) fn split_off(&mut self, place: usize) -> Self {
        let start = self.values.len() / self.shape[0] * place;
        let mut shape = self.shape.clone();
        (self.shape[0], shape[0]) = (place, shape[0] - place);
        Self {
            shape,
            values: map_values!(&mut self.values, values => values.split_off(start)),
            is_complex: self.is_complex,
        }
    }

    /// For an array of two axes.
    pub(crate) fn transposed(&self) -> Self {
        let (rows, columns, parts) = (self.shape[0], self.shape[1], self.parts());
        let source =
            |at: usize| (at / parts % rows * columns + at / parts / rows) * parts + at % parts;
        let places = (0..self.values.len()).map(source);
        Self {
            shape: vec![columns, rows],
            values: map_values!(&self.values, values => places.map(|at| values[at]).collect()),
            is_complex: self.is_complex,
        }
    }

    /// Refuses complex numbers.
    pub(crate) fn real(self) -> Result<Self> {
        match self.is_complex {
            true => Err(Malformed.because("the array holds complex numbers, not real ones")),
            false => Ok(self),
        }
    }

    /// The refusal of an array whose shape is not as `wanted` says.
    pub(crate) fn misshapen(&self, wanted: &str) -> crate::Error {
        Malformed.because(format!(
            "the shape is {:?}, and must be {wanted}",
            self.shape
        ))
    }

    pub(crate) fn summary(&self) -> Summary {
        let count = self.values.len() >> u32::from(self.is_complex);
        Summary::new(Format::Npy, count, "number").note(format!("shape {:?}", self.shape))
    }
}

impl Values {
    /// How many there are.
    pub fn len(&self) -> usize {
        with_values!(self, values => values.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The nearest `f64` to each.
    pub fn to_f64(&self) -> Vec<f64> {
        (0..self.len()).map(|at| self.get(at)).collect()
    }

    /// The nearest `f64` to a value.
    pub fn get(&self, at: usize) -> f64 {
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

pub(crate) fn read(mut source: impl Read) -> Result<Array> {
    let header = header(&mut source)?;
    let (element, announced) = contents_of(&header)?;
    // It grows only as far as the file goes.
    let mut bytes = Vec::new();
    source.take(announced + 1).read_to_end(&mut bytes)?;
    check_bytes(&element, announced, bytes.len() as u64)?;
    decoded(&header, &element, bytes)
}

/// The type of the elements, and the bytes of all.
pub(crate) fn contents_of(header: &NpyHeader) -> Result<(TypeStr, u64)> {
    let DType::Plain(element) = header.dtype() else {
        return Err(WrongFormat.because("the array holds records, not numbers"));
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
        return Err(TooLarge.because(format!(
            "an array of shape {shape:?} is over the limit of {limit} GiB"
        )));
    };

    Ok((element, announced))
}

pub(crate) fn check_bytes(element: &TypeStr, announced: u64, held: u64) -> Result<()> {
    let found = match held.cmp(&announced) {
        Ordering::Equal => return Ok(()),
        Ordering::Greater => "more".into(),
        Ordering::Less => held.to_string(),
    };
    Err(Malformed.because(format!(
        "the header announces {announced} bytes of {element}, and the file holds {found}"
    )))
}

/// In C's order the `bytes` may be any run of the elements, though the shape is that of all.
pub(crate) fn decoded(header: &NpyHeader, element: &TypeStr, bytes: Vec<u8>) -> Result<Array> {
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
    let values = match (element.type_char(), element.size_field()) {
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
        (TypeChar::Uint | TypeChar::Bool, 1) => {
            Values::U32(raw.decode(|bytes| u8::from_le_bytes(bytes).into())?)
        }
        (TypeChar::Uint, 2) => Values::U32(raw.decode(|bytes| u16::from_le_bytes(bytes).into())?),
        (TypeChar::Uint, 4) => Values::U32(raw.decode(u32::from_le_bytes)?),
        (TypeChar::Uint, 8) => Values::U64(raw.decode(u64::from_le_bytes)?),
        _ => {
            return Err(Malformed.because(format!(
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

pub(crate) fn header(source: &mut impl Read) -> Result<NpyHeader> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Malformed.because(format!("the .npy header cannot be read: {cause}"))
    };
    let mut bytes = Vec::new();
    let mut next = |count: usize| -> Result<Vec<u8>> {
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
    fn decode<T, const SIZE: usize>(&self, value: fn([u8; SIZE]) -> T) -> Result<Vec<T>> {
        let (elements, _) = self.bytes.as_chunks::<SIZE>();
        let mut values = Vec::new();
        (values.try_reserve_exact(elements.len())).map_err(|cause| TooLarge.because(cause))?;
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
