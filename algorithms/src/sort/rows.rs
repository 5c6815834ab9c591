//! Divides rows into the groups that one launch each takes.

use super::kernel::view::MEMBER_WORDS;
use gridstep_blocks::Rows;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Ragged rows up to this long are one group, and from there each has a factor of two.
const SHORT_LEN: usize = 16;

/// The rows that have anything to keep, the shortest first. They must have been checked.
pub(crate) fn groups(all: &Rows, keep: usize) -> Vec<Group> {
    let strides = all.even_strides().unwrap_or(all.strides());
    let group = |rows: usize, len: usize, members| Group {
        rows,
        len,
        keep: keep.min(len),
        strides: [strides.row, strides.element],
        members,
    };
    if all.elements() == 0 || keep == 0 {
        return Vec::new();
    }
    if all.even_strides().is_some() {
        return vec![group(all.count(), all.longest(), None)];
    }
    let (mut classes, mut result_start) = (BTreeMap::<usize, Vec<_>>::new(), 0);
    for (start, len) in all.starts().zip(all.lens()).filter(|&(_, len)| len > 0) {
        let class = classes.entry(len.max(SHORT_LEN).next_power_of_two());
        (class.or_default()).push([start, len, result_start].map(|word| word as u32));
        result_start += len.min(keep);
    }
    let of_class = |members: Vec<[u32; MEMBER_WORDS]>| {
        let longest = members.iter().map(|[_, len, _]| *len).max().unwrap_or(1);
        group(members.len(), longest as usize, Some(members.into()))
    };
    classes.into_values().map(of_class).collect()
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
