//! Finishes a piece whose values are near their places.
//!
//! A value moves on by one for each lesser one after it, and back for each greater one before it. Counting those takes no
//! branch, and vectors do it for neighbours at once, which makes it faster than an insertion sort.

use super::{Args, CHUNK};
use crate::sort::{Key, Row, Tag, Tags, last_key};
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

/// If values in the wrong order can be further apart, another distribution is faster.
pub(super) const MOST_APART: usize = 48;
/// The distances that are tried in one sweep.
const DISTANCES: usize = 4;
/// A sweep takes a multiple of so many values, which leaves vectors no remainder.
const GROUP: usize = 32;

#[derive(CubeType)]
pub(super) struct Ranker {
    /// The least keys come before the piece's, and the greatest after.
    keys: Box<[Key]>,
    moves: Box<[Key]>,
}

#[cube]
impl Ranker {
    pub(super) fn new<G: Grid>() -> Ranker {
        let mut keys = G::private::<Key>(comptime!(CHUNK + 2 * MOST_APART + GROUP));
        for nth in 0..MOST_APART {
            keys[nth] = unsigned::<Key>(0u64);
        }
        Ranker {
            keys,
            moves: G::private::<Key>(CHUNK),
        }
    }

    /// Writes the result from `start` to `end`. Only values that are in order already may be more than a chunk.
    pub(super) fn write(
        &mut self,
        args: &mut Args,
        row: &Row,
        from: usize,
        start: usize,
        end: usize,
        apart: usize,
    ) {
        for first in range_stepped(0usize, end - start, CHUNK) {
            let count = min(end - start - first, CHUNK);
            self.find_moves(&*args, from + first, count, apart);
            for nth in 0..count {
                let rank = (start + first + nth) as u32 + u32::cast_from(self.moves[nth]);
                let mut tag = Tag::cast_from(0u32);
                if comptime!(args.view.tags != Tags::None) {
                    tag = args.tags[from + first + nth];
                }
                args.view
                    .store(row, rank as usize, args.bits[from + first + nth], tag);
            }
        }
    }

    /// A move back wraps around.
    fn find_moves(&mut self, args: &Args, from: usize, count: usize, apart: usize) {
        let padded = (count + comptime!(GROUP - 1)) / GROUP * GROUP;
        for nth in 0..count {
            self.keys[MOST_APART + nth] = args.view.key_of(args.bits[from + nth]);
        }
        for nth in 0..MOST_APART {
            self.keys[MOST_APART + count + nth] = last_key::<Key>();
        }
        for nth in 0..padded {
            self.moves[nth] = unsigned::<Key>(0u64);
        }
        for tried in range_stepped(0usize, apart, DISTANCES) {
            let (after, before) = (MOST_APART + tried + 1, MOST_APART - tried - DISTANCES);
            for nth in 0..padded {
                let (own, mut moves) = (self.keys[MOST_APART + nth], self.moves[nth]);
                #[unroll]
                for distance in 0..DISTANCES {
                    moves += Key::cast_from(self.keys[after + distance + nth] < own);
                    moves -= Key::cast_from(self.keys[before + distance + nth] > own);
                }
                self.moves[nth] = moves;
            }
        }
    }
}
