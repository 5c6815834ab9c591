//! The range of entries that is known to hold the k-th, and how it is cut into bins.

use gridstep_blocks::sort::{Entry, Key, key_bits};
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

pub(crate) const DIGIT_BITS: u32 = 11;
pub(crate) const BINS: usize = 1 << DIGIT_BITS;

/// Entries are binned by key. Once all have one key, the index is the rest of it.
#[derive(CubeType)]
pub(super) struct Window {
    pub(super) first: Entry<Key>,
    pub(super) last: Entry<Key>,
    /// Where the bins start. The first also has whatever lies below.
    pub(super) base: Key,
    /// The binary logarithm of a bin's width.
    pub(super) shift: Key,
}

#[cube]
impl Window {
    pub(super) fn between(first: Entry<Key>, last: Entry<Key>) -> Window {
        let is_tied = first.key == last.key;
        let base = ordinate(&first, is_tied);
        Window {
            shift: shift_for(ordinate(&last, is_tied) - base, DIGIT_BITS),
            base,
            first,
            last,
        }
    }

    /// All entries up to `last`.
    pub(super) fn up_to(last: Entry<Key>) -> Window {
        Window::between(Entry::<Key>::new(unsigned::<Key>(0u64), 0u32), last)
    }

    /// Spends half of the bins on the keys from `least` on, and half on those just below.
    pub(super) fn focus(&mut self, least: Key) {
        if !self.is_tied() {
            self.shift = shift_for(self.last.key - least, comptime!(DIGIT_BITS - 1));
            self.base = least
                - min(
                    least,
                    unsigned::<Key>(comptime!(BINS as u64 / 2 - 1)) << self.shift,
                );
        }
    }

    pub(super) fn assign(&mut self, other: &Window) {
        self.first.assign(&other.first);
        self.last.assign(&other.last);
        self.base = other.base;
        self.shift = other.shift;
    }

    pub(super) fn is_tied(&self) -> bool {
        self.first.key == self.last.key
    }

    pub(super) fn bin_of(&self, entry: &Entry<Key>) -> usize {
        let offset = max(ordinate(entry, self.is_tied()), self.base) - self.base;
        usize::cast_from(offset >> self.shift) & comptime!(BINS - 1)
    }

    /// The entries of one bin, in a row whose last index is `last_index`.
    pub(super) fn narrowed(&self, bin: u32, last_index: u32) -> Window {
        let (is_tied, one) = (self.is_tied(), unsigned::<Key>(1u64));
        let start = self.base + (Key::cast_from(bin) << self.shift);
        let low = select(bin == 0, ordinate(&self.first, is_tied), start);
        let high = start
            + min(
                (one << self.shift) - one,
                ordinate(&self.last, is_tied) - start,
            );
        let bound = select(high == self.last.key, self.last.index, last_index);
        let tied_first = Entry::<Key>::new(self.first.key, u32::cast_from(low));
        let tied_last = Entry::<Key>::new(self.last.key, u32::cast_from(high));
        Window::between(
            Entry::<Key>::new(low, 0u32).unless(is_tied, &tied_first),
            Entry::<Key>::new(high, bound).unless(is_tied, &tied_last),
        )
    }
}

#[cube]
fn ordinate(entry: &Entry<Key>, is_tied: bool) -> Key {
    select(is_tied, Key::cast_from(entry.index), entry.key)
}

/// The least shift that leaves `range` no more than `digit_bits` bits.
#[cube]
fn shift_for(range: Key, #[comptime] digit_bits: u32) -> Key {
    let mut bits = 32 - u32::leading_zeros(u32::cast_from(range));
    let key_bits = key_bits::<Key>();
    if comptime!(key_bits > 32) {
        let upper = u32::cast_from(range >> unsigned::<Key>(32u64));
        bits = select(upper == 0, bits, 64 - u32::leading_zeros(upper));
    }
    Key::cast_from(max(bits, digit_bits) - digit_bits)
}
