//! The ids that a file gives its vertices, and the numbers from 0 that they have in a graph.

use crate::cell::Cell;
use serde::Serialize;
use std::fmt;

/// The ids in ascending order.
#[derive(Debug, PartialEq)]
pub(super) enum Vertices {
    /// All that a file announces, whether they have edges or not.
    Range {
        first: i64,
        count: usize,
    },
    Numbers(Vec<i64>),
    Names(Vec<String>),
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Id<'a> {
    Number(i64),
    Name(&'a str),
}

impl Vertices {
    /// The ids that occur, and the edges by their places among those.
    pub(super) fn of<T: Ord + Clone>(
        ends: &[[T; 2]],
        wrap: fn(Vec<T>) -> Self,
    ) -> (Self, Vec<[u32; 2]>) {
        let mut ids = ends.as_flattened().to_vec();
        ids.sort_unstable();
        ids.dedup();
        ids.shrink_to_fit();
        let place = |id: &T| ids.partition_point(|other| other < id) as u32;
        let ends = ends.iter().map(|edge| edge.each_ref().map(place)).collect();
        (wrap(ids), ends)
    }

    pub(super) fn count(&self) -> usize {
        match self {
            Self::Range { count, .. } => *count,
            Self::Numbers(ids) => ids.len(),
            Self::Names(ids) => ids.len(),
        }
    }

    pub(super) fn id(&self, vertex: u32) -> Id<'_> {
        match self {
            Self::Range { first, .. } => Id::Number(first + i64::from(vertex)),
            Self::Numbers(ids) => Id::Number(ids[vertex as usize]),
            Self::Names(ids) => Id::Name(&ids[vertex as usize]),
        }
    }

    pub(super) fn find(&self, id: &str) -> Option<u32> {
        let number = || id.parse::<i64>().ok();
        let place = match self {
            Self::Range { first, .. } => number()?.checked_sub(*first)?.try_into().ok()?,
            Self::Numbers(ids) => ids.binary_search(&number()?).ok()?,
            Self::Names(ids) => ids.binary_search_by(|name| name.as_str().cmp(id)).ok()?,
        };
        (place < self.count()).then_some(place as u32)
    }
}

impl fmt::Debug for Id<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

impl<'a> From<Id<'a>> for Cell<'a> {
    fn from(id: Id<'a>) -> Self {
        match id {
            Id::Number(number) => Self::Number(number.into()),
            Id::Name(name) => Self::Name(name),
        }
    }
}
