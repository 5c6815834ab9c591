//! The caller's arrays: from a row's values to keys, and from an index to the result.

use super::Tile;
use crate::declared::Declared;
use cubecl::ir::{ElemType, FloatKind};
use gridstep_core::order::{Encoding, key_of_bits, unsigned};
use gridstep_core::prelude::*;

// A value as it is in the caller's arrays, and an unsigned word that holds its bits or its key.
define_scalar!(pub(crate) Stored);
define_scalar!(pub(crate) Key);
// The same for what goes along with a value: its index, or the other half of a pair.
define_scalar!(pub(crate) StoredTag);
define_scalar!(pub(crate) Tag);

/// Words for each of a ragged group's rows: its start, its length, and its start in the result.
pub(crate) const MEMBER_WORDS: usize = 3;

/// What goes along with the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tags {
    None,
    Indices,
    Given,
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct View {
    _stored: Declared<Stored>,
    _key: Declared<Key>,
    _stored_tag: Declared<StoredTag>,
    _tag: Declared<Tag>,
    values: Box<[Stored]>,
    given_tags: Box<[StoredTag]>,
    result_values: Box<[Stored]>,
    result_tags: Box<[StoredTag]>,
    members: Box<[u32]>,
    pub(crate) rows: u32,
    /// The length of a row, or of the longest.
    pub(crate) len: u32,
    /// The most values of a row that the result has.
    keep: u32,
    row_stride: u32,
    step: u32,
    is_ragged: u32,
    descends: u32,
    writes_values: u32,
    #[cube(comptime)]
    pub(crate) encoding: Encoding,
    #[cube(comptime)]
    pub(crate) tags: Tags,
}

/// One of a group's rows, none of which is empty.
#[derive(CubeType)]
pub(crate) struct Row {
    pub(crate) number: usize,
    pub(crate) len: usize,
    /// How many of its values the result has.
    pub(crate) kept: usize,
    start: usize,
    result_start: usize,
}

#[cube]
impl View {
    pub(crate) fn row(&self, number: usize) -> Row {
        let mut start = number * self.row_stride as usize;
        let mut len = self.len as usize;
        let mut result_start = number * self.keep as usize;
        if self.is_ragged != 0 {
            start = self.members[number * MEMBER_WORDS] as usize;
            len = self.members[number * MEMBER_WORDS + 1] as usize;
            result_start = self.members[number * MEMBER_WORDS + 2] as usize;
        }
        Row {
            number,
            len,
            kept: min(len, self.keep as usize),
            start,
            result_start,
        }
    }

    /// Where a value is. An index past the end stands for the last.
    fn place(&self, row: &Row, index: usize) -> usize {
        row.start + min(index, row.len - 1) * self.step as usize
    }

    pub(crate) fn bits(&self, row: &Row, index: usize) -> Key {
        widened::<Stored, Key>(self.values[self.place(row, index)])
    }

    pub(crate) fn tag(&self, row: &Row, index: usize) -> Tag {
        if comptime!(self.tags == Tags::Given) {
            widened::<StoredTag, Tag>(self.given_tags[self.place(row, index)])
        } else {
            Tag::cast_from(index)
        }
    }

    pub(crate) fn key_of(&self, bits: Key) -> Key {
        let all_ones = unsigned::<Key>(comptime!(self.encoding.last_key()));
        let flip = select(self.descends != 0, all_ones, unsigned::<Key>(0u64));
        key_of_bits::<Key>(bits, self.encoding) ^ flip
    }

    pub(crate) fn key(&self, row: &Row, index: usize) -> Key {
        self.key_of(self.bits(row, index))
    }

    /// Reads the keys of a lane's items, which are a block's lanes apart from `first` on.
    pub(crate) fn fetch(&self, row: &Row, first: usize, keys: &mut [Key], #[comptime] tile: Tile) {
        if comptime!(tile.lanes == 1) {
            // Only a loop without strides or clamps is vectorised.
            if self.step == 1 && first + tile.items <= row.len {
                for item in 0..tile.items {
                    let value = self.values[row.start + first + item];
                    keys[item] = self.key_of(widened::<Stored, Key>(value));
                }
            } else {
                self.fetch_any(row, first, keys, tile);
            }
        } else {
            self.fetch_any(row, first, keys, tile);
        }
    }

    fn fetch_any(&self, row: &Row, first: usize, keys: &mut [Key], #[comptime] tile: Tile) {
        #[unroll(tile.unrolls())]
        for item in 0..tile.items {
            keys[item] = self.key(row, first + item * tile.lanes);
        }
    }

    /// Writes a place of the result, if it has that many.
    pub(crate) fn store(&mut self, row: &Row, rank: usize, bits: Key, tag: Tag) {
        if rank < row.kept {
            if self.writes_values != 0 {
                self.result_values[row.result_start + rank] = narrowed::<Key, Stored>(bits);
            }
            if comptime!(self.tags != Tags::None) {
                self.result_tags[row.result_start + rank] = narrowed::<Tag, StoredTag>(tag);
            }
        }
    }

    /// As [`store`](View::store), for the value at an index. A key would have lost a zero's sign.
    pub(crate) fn deliver(&mut self, row: &Row, rank: usize, index: u32) {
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
fn widened<From: Numeric, To: Numeric>(value: From) -> To {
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
