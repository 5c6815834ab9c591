//! Divides rows into the groups that one launch each takes, and makes a view of each.

use super::view::MEMBER_WORDS;
use super::{Format, HostView};
use crate::{Bytes, Rows, Scratch, Strides};
use gridstep_core::element::Kind;
use gridstep_core::{Buffer, DeviceInfo, Pod, Result};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Ragged rows up to this long are one group, and from there each has a factor of two.
const SHORT_LEN: usize = 16;

/// Rows that one launch takes: all, or those of ragged ones that are of about one length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowGroup {
    /// How many there are.
    pub rows: usize,
    /// The length of the longest.
    pub len: usize,
    /// How many of that row's values the result has.
    pub keep: usize,
    strides: Strides,
    /// Each row's place, unless the strides give it.
    members: Option<Arc<[[u32; MEMBER_WORDS]]>>,
}

impl RowGroup {
    /// The groups of the rows that have anything to keep, the shortest first. The rows must have passed
    /// [`Rows::check`]. The result has up to `keep` values of each.
    ///
    /// ```
    /// use gridstep_blocks::{Rows, sort::RowGroup};
    ///
    /// let groups = RowGroup::split(&Rows::ragged(&[100, 0, 3, 9]), 5);
    /// let sizes = groups.iter().map(|group| (group.rows, group.len, group.keep));
    /// assert!(sizes.eq([(2, 9, 5), (1, 100, 5)]));
    /// ```
    pub fn split(all: &Rows, keep: usize) -> Vec<Self> {
        let group = |rows: usize, len: usize, members| Self {
            rows,
            len,
            keep: keep.min(len),
            strides: all.even_strides().unwrap_or(all.strides()),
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

    /// The values that it would have if all rows were as long as the longest.
    pub fn elements(&self) -> usize {
        self.rows * self.len
    }
}

/// The arrays of one call, each from [`checked`](Self::checked).
#[derive(Clone, Debug)]
pub struct Arrays {
    pub values: Bytes,
    /// Needed for [`Tags::Given`](super::Tags::Given), and laid out as the values are.
    pub given_tags: Option<Bytes>,
    /// Without it, the values are not written.
    pub result_values: Option<Bytes>,
    /// Needed unless the format has no tags.
    pub result_tags: Option<Bytes>,
    /// Whether those are indices of 64 bits, which the device must have.
    pub has_wide_indices: bool,
}

impl Arrays {
    /// With no results yet.
    pub fn new(values: Bytes) -> Self {
        Self {
            values,
            given_tags: None,
            result_values: None,
            result_tags: None,
            has_wide_indices: false,
        }
    }

    /// The bytes of an array, if it has the shape of `rows`.
    pub fn checked<T: Pod>(
        array: &'static str,
        buffer: &impl Buffer<T>,
        rows: &Rows,
    ) -> Result<Bytes> {
        let buffer = buffer.device_buffer();
        rows.check_array(array, buffer.len())?;
        Ok(buffer.as_bytes())
    }

    /// The same arrays, with the indices of a result of `rows`.
    pub fn with_indices(self, indices: &impl Buffer<u32>, rows: &Rows) -> Result<Self> {
        Ok(Self {
            result_tags: Some(Self::checked("indices", indices, rows)?),
            ..self
        })
    }

    /// The same for indices of 64 bits, if the device has them.
    pub fn with_wide_indices(
        self,
        indices: &impl Buffer<i64>,
        rows: &Rows,
        info: &DeviceInfo,
    ) -> Result<Self> {
        Kind::I64.check_support(info, "indices")?;
        Ok(Self {
            result_tags: Some(Self::checked("indices", indices, rows)?),
            has_wide_indices: true,
            ..self
        })
    }
}

/// A group, with what a [`View`](super::View) of it needs on the device.
#[derive(Clone, Debug)]
pub struct GroupView {
    group: RowGroup,
    format: Format,
    members: Bytes,
    /// Stands in for the one result that a call may do without. Both are the same memory.
    unwanted: [Bytes; 2],
}

impl GroupView {
    /// Uploads the places of the group's rows.
    pub fn new(scratch: &mut Scratch, group: RowGroup, format: Format) -> Result<Self> {
        let members = group.members.as_deref().unwrap_or(&[[0; _]]).as_flattened();
        let members = scratch.upload(members)?.as_bytes();
        // Eight bytes, which hold an element of any type.
        let unwanted = scratch.allocate_kind(Kind::U64, 1)?;
        Ok(Self {
            group,
            format,
            members,
            unwanted: [unwanted.clone(), unwanted],
        })
    }

    /// Its rows.
    pub fn group(&self) -> &RowGroup {
        &self.group
    }

    /// What they hold.
    pub fn format(&self) -> Format {
        self.format
    }

    /// As the argument of a job.
    pub fn host<'a>(&'a mut self, arrays: &'a mut Arrays) -> HostView<'a> {
        let (group, format, [no_values, no_tags]) = (&self.group, self.format, &mut self.unwanted);
        HostView {
            stored: format.value.stored,
            key: format.value.word.device_type(),
            stored_tag: match arrays.has_wide_indices {
                true => Kind::U64.device_type(),
                false => format.tag.stored,
            },
            tag: format.tag.word.device_type(),
            writes_values: arrays.result_values.is_some(),
            values: &arrays.values,
            given_tags: arrays.given_tags.as_ref().unwrap_or(&self.members),
            result_values: arrays.result_values.as_mut().unwrap_or(no_values),
            result_tags: arrays.result_tags.as_mut().unwrap_or(no_tags),
            members: &self.members,
            rows: group.rows,
            len: group.len,
            keep: group.keep,
            // A stride that does not fit is never used: it belongs to a single row or element.
            row_stride: group.strides.row as u32,
            step: group.strides.element as u32,
            is_ragged: group.members.is_some(),
            descends: format.descends,
            encoding: format.value.encoding,
            tags: format.tags,
        }
    }
}
