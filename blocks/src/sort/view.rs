//! The caller's arrays: from a row's values to keys, and from an index to the result.

use super::Tags;
use super::along::Along;
use crate::tile::Tile;
use cubecl::ir::{ElemType, FloatKind};
use gridstep_core::order::{Encoding, bits_of_key, key_of_bits, unsigned};
use gridstep_core::prelude::*;

// A value as it is in the caller's arrays, and an unsigned word that holds its bits or its key.
define_scalar!(pub Stored);
define_scalar!(pub Key);
// The same for what goes along with a value: its index, or the other half of a pair.
define_scalar!(pub StoredTag);
define_scalar!(pub Tag);

/// Words for each of a ragged group's rows: its start, its length, and its start in the result.
pub(super) const MEMBER_WORDS: usize = 3;

/// A group of rows as keys, and the result that they go to. Each lane calls its methods for itself.
///
/// It declares [`Key`] and [`Tag`], and so comes before other arguments that use them.
#[arguments]
pub struct View {
    stored: Declared<Stored>,
    key: Declared<Key>,
    stored_tag: Declared<StoredTag>,
    tag: Declared<Tag>,
    values: &[Stored],
    given_tags: &[StoredTag],
    result_values: &mut [Stored],
    result_tags: &mut [StoredTag],
    #[host(u8)]
    members: &[u32],
    pub rows: usize,
    /// The length of a row, or of the longest.
    pub len: usize,
    /// The most values of a row that the result has.
    keep: usize,
    row_stride: u32,
    step: u32,
    is_ragged: bool,
    descends: bool,
    writes_values: bool,
    #[comptime]
    pub encoding: Encoding,
    #[comptime]
    pub tags: Tags,
}

/// One of a group's rows, none of which is empty.
#[derive(CubeType)]
pub struct Row {
    pub number: usize,
    pub len: usize,
    /// How many of its values the result has.
    pub kept: usize,
    start: usize,
    pub(super) result_start: usize,
}

#[cube]
impl View {
    /// The row of this number, which is below `rows`.
    pub fn row(&self, number: usize) -> Row {
        let mut start = number * self.row_stride as usize;
        let mut len = self.len;
        let mut result_start = number * self.keep;
        if self.is_ragged {
            start = self.members[number * MEMBER_WORDS] as usize;
            len = self.members[number * MEMBER_WORDS + 1] as usize;
            result_start = self.members[number * MEMBER_WORDS + 2] as usize;
        }
        Row {
            number,
            len,
            kept: min(len, self.keep),
            start,
            result_start,
        }
    }

    /// The most values of a row that the result has.
    pub fn most_kept(&self) -> usize {
        min(self.len, self.keep)
    }

    /// Where a value is. An index past the end stands for the last.
    fn place(&self, row: &Row, index: usize) -> usize {
        row.start + min(index, row.len - 1) * self.step as usize
    }

    /// The bits of a value. Here and below, an index past the end stands for the last.
    pub fn bits(&self, row: &Row, index: usize) -> Key {
        widened::<Stored, Key>(self.values[self.place(row, index)])
    }

    /// What goes along with a value.
    pub fn tag(&self, row: &Row, index: usize) -> Tag {
        if comptime!(self.tags == Tags::Given) {
            widened::<StoredTag, Tag>(self.given_tags[self.place(row, index)])
        } else {
            Tag::cast_from(index)
        }
    }

    /// The key of these bits. The least key comes first, also in a descending sort.
    pub fn key_of(&self, bits: Key) -> Key {
        key_of_bits::<Key>(bits, self.encoding) ^ self.flip()
    }

    /// The bits of a value with this key. A zero is positive, and all NaNs are the same.
    pub fn bits_of(&self, key: Key) -> Key {
        bits_of_key::<Key>(key ^ self.flip(), self.encoding)
    }

    fn flip(&self) -> Key {
        let all_ones = unsigned::<Key>(comptime!(self.encoding.last_key()));
        select(self.descends, all_ones, unsigned::<Key>(0u64))
    }

    /// The key of a value.
    pub fn key(&self, row: &Row, index: usize) -> Key {
        self.key_of(self.bits(row, index))
    }

    /// Loads the keys of a lane's striped items, the first from the index `first`.
    pub fn load_keys(&self, row: &Row, first: usize, keys: &mut [Key], #[comptime] tile: Tile) {
        if comptime!(!tile.unrolls && tile.lanes == 1) {
            // Only a loop without strides or clamps is vectorised.
            if self.step == 1 && first + tile.items <= row.len {
                for item in 0..tile.items {
                    let value = self.values[row.start + first + item];
                    keys[item] = self.key_of(widened::<Stored, Key>(value));
                }
            } else {
                self.load_any_keys(row, first, keys, tile);
            }
        } else {
            self.load_any_keys(row, first, keys, tile);
        }
    }

    fn load_any_keys(&self, row: &Row, first: usize, keys: &mut [Key], #[comptime] tile: Tile) {
        #[unroll(tile.unrolls)]
        for item in 0..tile.items {
            keys[item] = self.key(row, first + item * tile.lanes);
        }
    }

    /// Loads the bits of a lane's items, which are `gap` apart. Nothing waits for them yet.
    pub fn load_bits(
        &self,
        row: &Row,
        first: usize,
        bits: &mut [Key],
        #[comptime] items: usize,
        #[comptime] gap: usize,
    ) {
        let along = Along::new(row.start, row.len, self.step as usize, items, gap);
        along.load::<Stored, Key>(self.values, first, bits);
    }

    /// The same for what goes along with them.
    pub(super) fn load_tags(
        &self,
        row: &Row,
        first: usize,
        tags: &mut [Tag],
        #[comptime] items: usize,
        #[comptime] gap: usize,
    ) {
        if comptime!(self.tags == Tags::Given) {
            let along = Along::new(row.start, row.len, self.step as usize, items, gap);
            along.load::<StoredTag, Tag>(self.given_tags, first, tags);
        } else {
            #[unroll]
            for item in 0..items {
                tags[item] = Tag::cast_from(first + item * gap);
            }
        }
    }

    /// Copies the bits of the values from `start` to `end`, which must exist, to `to` from `at` on.
    pub fn copy_bits(&self, row: &Row, start: usize, end: usize, to: &mut [Key], at: usize) {
        if self.step == 1 {
            for nth in 0..end - start {
                to[at + nth] = widened::<Stored, Key>(self.values[row.start + start + nth]);
            }
        } else {
            for nth in 0..end - start {
                to[at + nth] = self.bits(row, start + nth);
            }
        }
    }

    /// Writes a place of the result, if it has that many.
    pub fn store(&mut self, row: &Row, rank: usize, bits: Key, tag: Tag) {
        if rank < row.kept {
            if self.writes_values {
                self.result_values[row.result_start + rank] = narrowed::<Key, Stored>(bits);
            }
            if comptime!(self.tags != Tags::None) {
                self.result_tags[row.result_start + rank] = narrowed::<Tag, StoredTag>(tag);
            }
        }
    }

    /// As [`store`](View::store), for the value at an index. A key would have lost a zero's sign.
    pub fn store_index(&mut self, row: &Row, rank: usize, index: u32) {
        if rank < row.kept {
            let (bits, tag) = (
                self.bits(row, index as usize),
                self.tag(row, index as usize),
            );
            self.store(row, rank, bits, tag);
        }
    }
}

/// A device without `u16` holds `f16` as such, and then its bits are those of an `f32`.
#[cube]
pub(super) fn widened<From: Numeric, To: Numeric>(value: From) -> To {
    let is_half = is_half::<From>();
    if comptime!(is_half) {
        To::cast_from(u32::reinterpret(f32::cast_from(value)))
    } else {
        To::cast_from(value)
    }
}

#[cube]
fn narrowed<From: Numeric, To: Numeric>(bits: From) -> To {
    let is_half = is_half::<To>();
    if comptime!(is_half) {
        To::cast_from(f32::reinterpret(u32::cast_from(bits)))
    } else {
        To::cast_from(bits)
    }
}

#[cube]
#[allow(clippy::extra_unused_type_parameters)]
fn is_half<T: Numeric>() -> comptime_type!(bool) {
    intrinsic!(|scope| T::elem_type(scope) == ElemType::Float(FloatKind::F16))
}
