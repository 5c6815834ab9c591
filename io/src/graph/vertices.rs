//! The ids that a file gives its vertices, and the places from 0 that they have in a graph.

use crate::Names;
use std::fmt;

/// The ids in ascending order. They are numbers only if each is written as a plain whole number, so that `007`
/// and `7` stay apart.
#[derive(Debug, PartialEq)]
pub enum Vertices {
    /// All that a file announces, whether they have edges or not.
    Range {
        /// The lowest id.
        first: i64,
        /// How many there are.
        count: usize,
    },
    /// The numbers that occur.
    Numbers(Vec<i64>),
    /// The names that occur.
    Names(Names),
}

/// The id of a vertex.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Id<'a> {
    /// In a graph whose ids are all numbers.
    Number(i64),
    /// In any other.
    Name(&'a str),
}

impl Vertices {
    /// Orders some ids, and turns the `ends` from places among those into places among the ordered ones.
    pub(super) fn of<'a>(
        ids: impl Iterator<Item = &'a str> + Clone,
        ends: &mut [[u32; 2]],
    ) -> Self {
        match ids.clone().map(number).collect::<Option<Vec<_>>>() {
            Some(numbers) => Self::Numbers(ordered(&numbers, ends)),
            None => Self::Names(Names::from_iter(ordered(&Vec::from_iter(ids), ends))),
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        match self {
            Self::Range { count, .. } => *count,
            Self::Numbers(ids) => ids.len(),
            Self::Names(ids) => ids.len(),
        }
    }

    /// The id of the vertex at a place.
    pub fn id(&self, vertex: u32) -> Id<'_> {
        match self {
            Self::Range { first, .. } => Id::Number(first + i64::from(vertex)),
            Self::Numbers(ids) => Id::Number(ids[vertex as usize]),
            Self::Names(ids) => Id::Name(&ids[vertex as usize]),
        }
    }

    /// The place of the vertex with an id.
    pub fn find(&self, id: &str) -> Option<u32> {
        let place = match self {
            Self::Range { first, .. } => number(id)?.checked_sub(*first)?.try_into().ok()?,
            Self::Numbers(ids) => ids.binary_search(&number(id)?).ok()?,
            Self::Names(ids) => ids.iter().position(|name| name == id)?,
        };
        (place < self.count()).then_some(place as u32)
    }
}

fn ordered<T: Ord + Copy>(ids: &[T], ends: &mut [[u32; 2]]) -> Vec<T> {
    let mut sorted = ids.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    let places = Vec::from_iter(
        ids.iter()
            .map(|id| sorted.partition_point(|other| other < id) as u32),
    );
    (ends.as_flattened_mut().iter_mut()).for_each(|end| *end = places[*end as usize]);
    sorted
}

/// Tools that hold ids as floats write 7 as `7.0` or as `7.000000000000000000e+00`.
pub(super) fn number(id: &str) -> Option<i64> {
    let (whole, fraction) = id.split_once('.').unwrap_or((id, "0"));
    if fraction.contains("e+") && fraction.len() > 6 {
        let float = id
            .parse::<f64>()
            .ok()
            .filter(|float| float.fract() == 0.0 && float.abs() < 1e15)?;
        return Some(float as i64);
    }
    let digits = whole.strip_prefix('-').unwrap_or(whole);
    let is_plain = whole == "0" || digits.starts_with(|first| ('1'..='9').contains(&first));
    (is_plain && !fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0'))
        .then(|| whole.parse().ok())?
}

impl fmt::Debug for Id<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}
