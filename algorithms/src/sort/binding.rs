//! From a caller's buffers and a group of rows to the arguments that every kernel shares.

use super::Element;
use super::element::Kind;
use super::kernel::entry::EntriesLaunch;
use super::kernel::view::{Key, Tags, ViewLaunch};
use super::rows::Group;
use super::{Error, Rows};
use crate::scratch::{Allocator, Bytes};
use gridstep_core::{Binder, Buffer, DeviceBuffer, Result};

/// What is sorted, and which way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    pub(crate) value: Kind,
    pub(crate) tag: Kind,
    pub(crate) tags: Tags,
    pub(crate) descends: bool,
}

impl Format {
    pub(crate) fn key_bytes(&self) -> usize {
        self.value.word.size()
    }

    /// The bytes of a key with its index.
    pub(crate) fn entry_bytes(&self) -> usize {
        self.key_bytes() + size_of::<u32>()
    }

    /// The bytes of a value with its tag, both widened.
    pub(super) fn item_bytes(&self) -> usize {
        self.key_bytes() + usize::from(self.tags != Tags::None) * self.tag.word.size()
    }
}

/// The buffers of one call, whose lengths have been checked.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub(crate) values: Bytes,
    pub(crate) given_tags: Option<Bytes>,
    pub(crate) result_values: Option<Bytes>,
    pub(crate) result_tags: Option<Bytes>,
}

/// An array of a call, if it has the shape of `rows`.
pub(crate) fn checked<T: Element>(
    array: &'static str,
    buffer: &impl Buffer<T>,
    rows: &Rows,
) -> std::result::Result<Bytes, Error> {
    let buffer = buffer.device_buffer();
    rows.check_array(array, buffer.len())?;
    Ok(buffer.as_bytes())
}

impl Allocator<'_> {
    pub(crate) fn entries(&mut self, len: usize, format: &Format) -> Result<EntryBuffers> {
        Ok(EntryBuffers {
            keys: self.words(len, format.key_bytes())?,
            indices: self.counts(len)?,
        })
    }

    pub(crate) fn binding(&mut self, group: &Group, format: &Format) -> Result<Binding> {
        let members = group.members.as_deref().unwrap_or(&[[0; _]]).as_flattened();
        Ok(Binding {
            group: group.clone(),
            format: *format,
            members: self.upload(members)?,
            unwanted: self.words(1, size_of::<u64>())?,
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct EntryBuffers {
    keys: Bytes,
    indices: Bytes,
}

impl EntryBuffers {
    pub(crate) fn bind(&self, bind: &mut Binder) -> EntriesLaunch<Key> {
        EntriesLaunch::new(bind.output(&self.keys), bind.output(&self.indices))
    }
}

/// A group, with what its kernels need on the device.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub(crate) group: Group,
    pub(crate) format: Format,
    members: DeviceBuffer<u32>,
    /// Stands in for the one result that a call may do without.
    unwanted: Bytes,
}

impl Binding {
    pub(crate) fn view(&self, call: &Call, bind: &mut Binder) -> ViewLaunch {
        let Self { group, format, .. } = self;
        ViewLaunch::new(
            format.value.stored,
            format.value.word,
            format.tag.stored,
            format.tag.word,
            bind.input(&call.values),
            match &call.given_tags {
                Some(tags) => bind.input(tags),
                None => bind.input(&self.members),
            },
            bind.output(call.result_values.as_ref().unwrap_or(&self.unwanted)),
            bind.output(call.result_tags.as_ref().unwrap_or(&self.unwanted)),
            bind.input(&self.members),
            group.rows as u32,
            group.len as u32,
            group.keep as u32,
            group.strides[0] as u32,
            group.strides[1] as u32,
            group.members.is_some().into(),
            format.descends.into(),
            call.result_values.is_some().into(),
            format.value.encoding,
            format.tags,
        )
    }
}
