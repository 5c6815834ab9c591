//! A value's key with its index, and arrays of them.

use super::{Format, Key};
use crate::{Bytes, Scratch};
use gridstep_core::Result;
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

/// A key, and the index of its value in its row.
#[derive(CubeType)]
pub struct Entry<K: Int> {
    pub key: K,
    pub index: u32,
}

#[cube]
impl<K: Int> Entry<K> {
    /// The entry of these two.
    pub fn new(key: K, index: u32) -> Entry<K> {
        Entry::<K> { key, index }
    }

    /// It comes after every entry of a row, whatever that holds.
    pub fn padding() -> Entry<K> {
        Entry::<K>::new(last_key::<K>(), u32::MAX)
    }

    /// Whether it comes first: by key, and then by index.
    pub fn precedes(&self, other: &Entry<K>) -> bool {
        self.key < other.key || (self.key == other.key && self.index < other.index)
    }

    /// This one, or `other` if the condition holds.
    pub fn unless(&self, condition: bool, other: &Entry<K>) -> Entry<K> {
        Entry::<K> {
            key: select(condition, other.key, self.key),
            index: select(condition, other.index, self.index),
        }
    }

    /// Becomes a copy of `other`.
    pub fn assign(&mut self, other: &Entry<K>) {
        self.key = other.key;
        self.index = other.index;
    }
}

/// The greatest key of this type.
#[cube]
pub fn last_key<K: Int>() -> K {
    let bits = key_bits::<K>();
    unsigned::<K>(comptime!(u64::MAX >> (u64::BITS - bits)))
}

/// The bits of this type.
#[cube]
#[allow(clippy::extra_unused_type_parameters)]
pub fn key_bits<K: Int>() -> comptime_type!(u32) {
    intrinsic!(|scope| K::__expand_size(scope) as u32 * u8::BITS)
}

/// An array of entries, in global, local or private memory.
#[arguments]
pub struct Entries<K: Int> {
    #[host(<K as AnyKey>::Byte)]
    pub keys: &mut [K],
    pub indices: &mut [u32],
}

/// Says `u8` in terms of `K`, since the fields of [`HostEntries`] must name its parameter.
pub trait AnyKey {
    type Byte: gridstep_core::Pod;
}

impl<K> AnyKey for K {
    type Byte = u8;
}

#[cube]
impl<K: Int> Entries<K> {
    /// Declares them in local (shared) memory.
    pub fn local<G: Grid>(#[comptime] len: usize) -> Entries<K> {
        Entries::<K> {
            keys: G::local::<K>(len),
            indices: G::local::<u32>(len),
        }
    }

    /// Declares them for this lane alone.
    pub fn private<G: Grid>(#[comptime] len: usize) -> Entries<K> {
        Entries::<K> {
            keys: G::private::<K>(len),
            indices: G::private::<u32>(len),
        }
    }

    /// Reads one.
    pub fn get(&self, at: usize) -> Entry<K> {
        Entry::<K>::new(self.keys[at], self.indices[at])
    }

    /// Writes one.
    pub fn set(&mut self, at: usize, entry: &Entry<K>) {
        self.keys[at] = entry.key;
        self.indices[at] = entry.index;
    }
}

/// The memory of [`Entries`] that a launch takes. A clone shares it.
#[derive(Clone, Debug)]
pub struct EntryBuffers {
    keys: Bytes,
    indices: DeviceBuffer<u32>,
}

impl EntryBuffers {
    /// Allocates `len` entries.
    pub fn new(scratch: &mut Scratch, len: usize, format: Format) -> Result<Self> {
        Ok(Self {
            keys: scratch.allocate_kind(format.value.word, len)?,
            indices: scratch.allocate(len)?,
        })
    }

    /// As the argument of a job. A [`View`](super::View) must come before it, to declare [`Key`].
    pub fn host(&mut self) -> HostEntries<'_, Key> {
        HostEntries {
            keys: &mut self.keys,
            indices: &mut self.indices,
        }
    }
}
