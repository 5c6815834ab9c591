//! The graph in compressed rows, as a search reads it.

use super::{Key, Length, constants, status};
use gridstep_core::order::{Encoding, bits_of_key, key_of_bits, unsigned};
use gridstep_core::prelude::*;
use gridstep_core::racy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Encoded {
    pub(crate) encoding: Encoding,
    pub(crate) is_weighted: bool,
    /// Whether a distance is read before an atomic tries to lower it.
    pub(crate) peeks: bool,
}

#[arguments]
pub(crate) struct Arcs {
    length: Declared<Length>,
    key: Declared<Key>,
    pub(super) offsets: &[u32],
    pub(super) targets: &[u32],
    weights: &[Length],
    pub(super) constants: &[Length],
    #[comptime]
    pub(super) encoded: Encoded,
}

#[cube]
impl Arcs {
    pub(super) fn vertices(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn len(&self) -> usize {
        self.offsets[self.vertices()] as usize
    }

    pub(super) fn of(&self, vertex: u32) -> (u32, u32) {
        (
            self.offsets[vertex as usize],
            self.offsets[vertex as usize + 1],
        )
    }

    pub(super) fn weight(&self, arc: usize) -> Length {
        if comptime!(self.encoded.is_weighted) {
            self.weights[arc]
        } else {
            Length::from_int(1)
        }
    }

    pub(super) fn key_of(&self, length: Length) -> Key {
        key_of_bits::<Key>(Key::reinterpret(length), comptime!(self.encoded.encoding))
    }

    pub(super) fn length_of(&self, key: Key) -> Length {
        Length::reinterpret(bits_of_key::<Key>(key, comptime!(self.encoded.encoding)))
    }

    pub(super) fn unreached(&self) -> Key {
        unsigned::<Key>(comptime!(self.encoded.encoding.last_key()))
    }

    /// Offers a vertex a path of this length. Returns whether that is its shortest so far, and whether it is its first.
    pub(super) fn relax(
        &self,
        keys: &[Atomic<Key>],
        status: &[Atomic<u32>],
        vertex: u32,
        length: Length,
    ) -> (bool, bool) {
        let key = self.key_of(length);
        let mut known = self.unreached();
        if comptime!(self.encoded.peeks) {
            known = racy::peek::<Key>(keys, vertex as usize);
        }
        if length > self.constants[constants::MOST] {
            racy::poke::<u32>(status, status::DROPPED, 0u32);
            known = key;
        } else if key < known {
            known = keys[vertex as usize].fetch_min(key);
        }
        (key < known, known == self.unreached())
    }

    /// Starts a source at zero, and returns whether it is a vertex that was not reached before.
    pub(super) fn start_at(
        &self,
        keys: &[Atomic<Key>],
        status: &[Atomic<u32>],
        source: u32,
    ) -> bool {
        let mut is_new = false;
        if source as usize >= self.vertices() {
            status[status::BAD_SOURCE].fetch_min(min(source, status::NONE - 1));
        } else {
            is_new = keys[source as usize].fetch_min(self.key_of(Length::from_int(0)))
                == self.unreached();
        }
        is_new
    }
}

/// The row of an entry, from one at or before it. It gallops, since a lane's next entry is near its last.
#[cube]
pub(super) fn row_of(offsets: &[u32], entry: usize, earlier: usize) -> usize {
    let rows = offsets.len() - 1;
    let (mut row, mut step) = (earlier, 1usize);
    while row + step < rows && offsets[row + step] as usize <= entry {
        row += step;
        step *= 2;
    }
    while step > 1 {
        step /= 2;
        if row + step < rows && offsets[row + step] as usize <= entry {
            row += step;
        }
    }
    row
}
