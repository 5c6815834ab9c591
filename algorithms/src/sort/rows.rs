//! How many rows there are, how long, and where they lie.

use super::Error;
use super::kernel::view::MEMBER_WORDS;
use gridstep_core::check_range;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Ragged rows up to this long are one group, and from there each has a factor of two.
const SHORT_LEN: usize = 16;

/// The shape of an input. Each row is a problem of its own, and results lie one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Rows {
    count: usize,
    longest: usize,
    elements: usize,
    strides: Option<[usize; 2]>,
    lens: Option<Arc<[usize]>>,
}

impl Rows {
    /// One row.
    pub fn single(len: usize) -> Self {
        Self::uniform(1, len)
    }

    /// `count` rows of one length, one after another.
    pub fn uniform(count: usize, len: usize) -> Self {
        Self {
            count,
            longest: len,
            elements: count.saturating_mul(len),
            strides: None,
            lens: None,
        }
    }

    /// Rows of a view: value `i` of row `r` is element `r * strides[0] + i * strides[1]`.
    ///
    /// The columns of a matrix are `Rows::strided(columns, rows, [1, columns])`.
    pub fn strided(count: usize, len: usize, strides: [usize; 2]) -> Self {
        Self {
            strides: Some(strides),
            ..Self::uniform(count, len)
        }
    }

    /// Rows of these lengths, one after another.
    pub fn ragged(lens: &[usize]) -> Self {
        Self {
            count: lens.len(),
            longest: lens.iter().copied().max().unwrap_or(0),
            elements: lens.iter().copied().fold(0, usize::saturating_add),
            strides: None,
            lens: Some(lens.into()),
        }
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The length of the longest row.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// The values of all rows together.
    pub fn elements(&self) -> usize {
        self.elements
    }

    /// The length of each row.
    pub fn lens(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.count).map(|row| self.lens.as_ref().map_or(self.longest, |lens| lens[row]))
    }

    /// The rows of a result that keeps up to `keep` values of each.
    pub(crate) fn truncated(&self, keep: usize) -> Self {
        match self.lens {
            Some(_) if keep >= self.longest => self.clone(),
            Some(_) => Self::ragged(&Vec::from_iter(self.lens().map(|len| len.min(keep)))),
            None => Self::uniform(self.count, self.longest.min(keep)),
        }
    }

    pub(crate) fn check(&self, most: u64) -> gridstep_core::Result<()> {
        check_range("the number of rows", self.count as u64, 0..=most)?;
        check_range("the number of values", self.elements as u64, 0..=most)?;
        let reach = self.reach() as u64;
        check_range(
            "the elements that the strides span",
            reach,
            0..=u32::MAX.into(),
        )
    }

    /// Fails unless an array of `len` elements is these rows, or holds them if they are a view.
    pub(crate) fn check_array(&self, array: &'static str, len: usize) -> Result<(), Error> {
        let needed = self.reach();
        match len == needed || (len > needed && self.strides.is_some()) {
            true => Ok(()),
            false => Err(Error::WrongLength { array, len, needed }),
        }
    }

    fn reach(&self) -> usize {
        match self.strides {
            Some([row_stride, step]) if self.elements > 0 => (self.count - 1)
                .saturating_mul(row_stride)
                .saturating_add((self.longest - 1).saturating_mul(step))
                .saturating_add(1),
            _ => self.elements,
        }
    }

    /// The rows that have anything to keep, the shortest first. They must have been checked.
    pub(crate) fn groups(&self, keep: usize) -> Vec<Group> {
        let group = |rows: usize, len: usize, members| Group {
            rows,
            len,
            keep: keep.min(len),
            strides: self.strides.unwrap_or([len, 1]),
            members,
        };
        if self.elements == 0 || keep == 0 {
            return Vec::new();
        }
        if self.lens.is_none() {
            return vec![group(self.count, self.longest, None)];
        }
        let mut classes = BTreeMap::<usize, Vec<_>>::new();
        let (mut start, mut result_start) = (0, 0);
        for len in self.lens().filter(|&len| len > 0) {
            let class = classes.entry(len.max(SHORT_LEN).next_power_of_two());
            (class.or_default()).push([start, len, result_start].map(|word| word as u32));
            start += len;
            result_start += len.min(keep);
        }
        let of_class = |members: Vec<[u32; MEMBER_WORDS]>| {
            let longest = members.iter().map(|[_, len, _]| *len).max().unwrap_or(1);
            group(members.len(), longest as usize, Some(members.into()))
        };
        classes.into_values().map(of_class).collect()
    }
}

/// Rows that one launch takes: all, or those of ragged ones that are of about one length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Group {
    pub(crate) rows: usize,
    /// The length of the longest.
    pub(crate) len: usize,
    /// How many of that row's values the result has.
    pub(crate) keep: usize,
    pub(crate) strides: [usize; 2],
    pub(crate) members: Option<Arc<[[u32; MEMBER_WORDS]]>>,
}

impl Group {
    /// The values that it would have if all rows were as long as the longest.
    pub(crate) fn elements(&self) -> usize {
        self.rows * self.len
    }
}
