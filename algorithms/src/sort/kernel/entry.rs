//! A value's key with its index, and arrays of them.

use gridstep_core::Grid;
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

#[derive(CubeType)]
pub(crate) struct Entry<K: Int> {
    pub(crate) key: K,
    pub(crate) index: u32,
}

#[cube]
impl<K: Int> Entry<K> {
    pub(crate) fn new(key: K, index: u32) -> Entry<K> {
        Entry::<K> { key, index }
    }

    /// It comes after every entry of a row, whatever that holds.
    pub(crate) fn padding() -> Entry<K> {
        Entry::<K>::new(last_key::<K>(), u32::MAX)
    }

    pub(crate) fn precedes(&self, other: &Entry<K>) -> bool {
        self.key < other.key || (self.key == other.key && self.index < other.index)
    }

    /// This one, or `other` if the condition holds.
    pub(crate) fn unless(&self, condition: bool, other: &Entry<K>) -> Entry<K> {
        Entry::<K> {
            key: select(condition, other.key, self.key),
            index: select(condition, other.index, self.index),
        }
    }

    pub(crate) fn assign(&mut self, other: &Entry<K>) {
        self.key = other.key;
        self.index = other.index;
    }
}

#[cube]
pub(crate) fn last_key<K: Int>() -> K {
    let bits = key_bits::<K>();
    unsigned::<K>(comptime!(u64::MAX >> (u64::BITS - bits)))
}

#[cube]
#[allow(clippy::extra_unused_type_parameters)]
pub(crate) fn key_bits<K: Int>() -> comptime_type!(u32) {
    intrinsic!(|scope| K::__expand_size(scope) as u32 * u8::BITS)
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Entries<K: Int> {
    pub(crate) keys: Box<[K]>,
    pub(crate) indices: Box<[u32]>,
}

#[cube]
impl<K: Int> Entries<K> {
    pub(crate) fn local<G: Grid>(#[comptime] len: usize) -> Entries<K> {
        Entries::<K> {
            keys: G::local::<K>(len),
            indices: G::local::<u32>(len),
        }
    }

    pub(crate) fn private<G: Grid>(#[comptime] len: usize) -> Entries<K> {
        Entries::<K> {
            keys: G::private::<K>(len),
            indices: G::private::<u32>(len),
        }
    }

    pub(crate) fn get(&self, at: usize) -> Entry<K> {
        Entry::<K>::new(self.keys[at], self.indices[at])
    }

    pub(crate) fn set(&mut self, at: usize, entry: &Entry<K>) {
        self.keys[at] = entry.key;
        self.indices[at] = entry.index;
    }
}
