//! Sorts many short rows by one lane, with a row in each element of a vector.
//!
//! The network is Batcher's merge exchange (Knuth, algorithm 5.2.2M), which takes any length. All rows of a *bundle*
//! make the same comparisons, so there are no branches on the data and no shuffles.

use super::PLANNED;
use crate::sort::{Key, Tag, Tags, View, last_key};
use gridstep_core::prelude::*;

define_size!(pub(crate) Width);

/// The keys at one place of all rows in a bundle.
pub(crate) const VECTOR_BYTES: usize = 64;
pub(crate) const MAX_LEN: usize = 4096;

type Keys = Vector<Key, Width>;

#[program(job = Network, bounds = PLANNED)]
pub(crate) struct Args {
    view: View,
    size: DeclaredSize<Width>,
    /// The rows of a bundle.
    #[comptime]
    width: usize,
}

#[derive(CubeType)]
struct Bundle {
    /// A row after another, [`PITCH`] apart.
    rows: Box<[Key]>,
    keys: Box<[Keys]>,
    indices: Box<[Keys]>,
}

/// So that the rows' places are in different sets of the cache.
const PITCH: usize = MAX_LEN + 16;

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let width = comptime!(args.width);
        let mut bundle = Bundle {
            rows: G::private::<Key>(comptime!(width * PITCH)),
            keys: G::private::<Keys>(MAX_LEN),
            indices: G::private::<Keys>(MAX_LEN),
        };
        let each = ((args.view.rows - 1) / (width * at.blocks as usize) + 1) * width;
        let start = at.block as usize * each;
        let end = min(start + each, args.view.rows);
        for first in range_stepped(start, end, width) {
            let count = min(end - first, width);
            let is_lossy = bundle.load(&args.view, first, count, width);
            if comptime!(args.view.tags != Tags::None) || is_lossy {
                bundle.sort(&mut args.view, first, count, width, true);
            } else {
                bundle.sort(&mut args.view, first, count, width, false);
            }
        }
    }
}

#[cube]
impl Bundle {
    /// Returns whether a key lacks some bits of its value, as that of a negative zero does.
    fn load(&mut self, view: &View, first: usize, count: usize, #[comptime] width: usize) -> bool {
        let mut lost = Key::cast_from(0u32);
        for member in 0..width {
            let (row, start) = (view.row(first + min(member, count - 1)), member * PITCH);
            view.copy_bits(&row, 0usize, row.len, &mut self.rows, start);
            for index in 0..row.len {
                let bits = self.rows[start + index];
                let key = view.key_of(bits);
                lost |= bits ^ view.bits_of(key);
                self.rows[start + index] = key;
            }
            for index in row.len..view.len {
                self.rows[start + index] = last_key::<Key>();
            }
        }
        for index in 0..view.len {
            let mut keys = Keys::new(Key::cast_from(0u32));
            #[unroll]
            for member in 0..width {
                keys.insert(member, self.rows[member * PITCH + index]);
            }
            self.keys[index] = keys;
        }
        lost != Key::cast_from(0u32)
    }

    /// Sorts the rows, and writes them. Without indices the values are made from their keys.
    fn sort(
        &mut self,
        view: &mut View,
        first: usize,
        count: usize,
        #[comptime] width: usize,
        #[comptime] has_indices: bool,
    ) {
        if comptime!(has_indices) {
            for index in 0..view.len {
                self.indices[index] = Keys::new(Key::cast_from(index));
            }
        }
        self.merge_exchange(view.len, has_indices);
        for place in 0..view.most_kept() {
            let own = if comptime!(has_indices) {
                self.indices[place]
            } else {
                self.keys[place]
            };
            #[unroll]
            for member in 0..width {
                self.rows[member * PITCH + place] = own.extract(member);
            }
        }
        for member in 0..count {
            let row = view.row(first + member);
            for rank in 0..row.kept {
                let own = self.rows[member * PITCH + rank];
                if comptime!(has_indices) {
                    view.store_index(&row, rank, u32::cast_from(own));
                } else {
                    let bits = view.bits_of(own);
                    view.store(&row, rank, bits, Tag::cast_from(0u32));
                }
            }
        }
    }

    fn merge_exchange(&mut self, len: usize, #[comptime] has_indices: bool) {
        let bits = 32 - (len as u32 - 1).leading_zeros();
        for round in 0..bits {
            let bit = (1u32 << (bits - 1 - round)) as usize;
            for turn in 0..round + 1 {
                // After the first turn, places with the bit meet ever nearer ones without it.
                let start = select(turn == 0, 0usize, bit);
                let distance = select(turn == 0, bit, (1usize << (bits - turn) as usize) - bit);
                let mut low = start;
                while low + distance < len {
                    self.order(low, low + distance, has_indices);
                    // The next place that agrees with the first in this bit.
                    low = (((low | bit) + 1) & !bit) | start;
                }
            }
        }
    }

    fn order(&mut self, low: usize, high: usize, #[comptime] has_indices: bool) {
        let (one, other) = (self.keys[low], self.keys[high]);
        self.keys[low] = min(one, other);
        self.keys[high] = max(one, other);
        if comptime!(has_indices) {
            let (own, others) = (self.indices[low], self.indices[high]);
            let is_tie = one.equal(&other);
            let least = select_many(one.less_than(&other), own, others);
            let least = select_many(is_tie, min(own, others), least);
            self.indices[low] = least;
            self.indices[high] = own + others - least;
        }
    }
}
