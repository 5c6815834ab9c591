//! Sorts pieces of a row by one lane.
//!
//! A piece is distributed by the highest bits in which its keys differ, over so many digits that most get only a few values.
//! A digit that gets many is a piece again. Runs of the others are [ranked](super::rank) straight into the result.

use super::rank::{MOST_APART, Ranker};
use super::split::MAX_BUCKETS;
use super::{Args, CHUNK, log2, shift_for};
use crate::sort::{Key, Row, Tags, last_key};
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

const ORDER_CHUNK: usize = 64;
/// If half of so many values of a bucket have one key, that is parted from the others first.
const PROBES: usize = 8;
const MAX_DIGIT_BITS: usize = 12;
const MAX_DIGITS: usize = 1 << MAX_DIGIT_BITS;
/// A distribution adds a piece for each digit at most, and uses up those bits of the keys. A partition adds two.
const MAX_PIECES: usize =
    MAX_BUCKETS + 2 + (u64::BITS as usize).div_ceil(MAX_DIGIT_BITS) * MAX_DIGITS;

/// Where a row's values are in the two halves of the scratch.
#[derive(CubeType)]
pub(super) struct Homes {
    pub(super) first: usize,
    /// Here it is the start of each bucket in turn, so that this memory stays in the cache.
    pub(super) second: usize,
}

/// A stack of the pieces that wait.
#[derive(CubeType)]
pub(super) struct Pieces {
    count: usize,
    starts: Box<[u32]>,
    ends: Box<[u32]>,
    /// How far apart two of a piece's values can be that are in the wrong order.
    apart: Box<[u32]>,
    /// How often it has been distributed. It changes halves each time.
    depths: Box<[u32]>,
    places: Box<[u32]>,
    digits: Box<[u32]>,
    ranker: Ranker,
}

#[cube]
impl Pieces {
    pub(super) fn new<G: Grid>() -> Pieces {
        Pieces {
            count: 0usize,
            starts: G::private::<u32>(MAX_PIECES),
            ends: G::private::<u32>(MAX_PIECES),
            apart: G::private::<u32>(MAX_PIECES),
            depths: G::private::<u32>(MAX_PIECES),
            places: G::private::<u32>(MAX_DIGITS),
            digits: G::private::<u32>(CHUNK),
            ranker: Ranker::new::<G>(),
        }
    }

    /// Adds a bucket, which is in the first half and is not empty.
    pub(super) fn push(&mut self, start: usize, end: usize) {
        self.push_at(start as u32, end as u32, (end - start - 1) as u32, 0u32);
    }

    fn push_at(&mut self, start: u32, end: u32, apart: u32, depth: u32) {
        let top = self.count;
        if start < end && top < MAX_PIECES {
            self.starts[top] = start;
            self.ends[top] = end;
            self.apart[top] = apart;
            self.depths[top] = depth;
            self.count = top + 1;
        }
    }

    /// Sorts all that wait, as far as the result has them.
    pub(super) fn sort(&mut self, args: &mut Args, row: &Row, homes: &Homes) {
        let mut second = homes.second;
        while self.count > 0 {
            let top = self.count - 1;
            self.count = top;
            let (start, end) = (self.starts[top] as usize, self.ends[top] as usize);
            let (apart, depth) = (self.apart[top] as usize, self.depths[top]);
            if depth == 0 {
                second = homes.second - start;
            }
            let from = select(depth % 2 == 0, homes.first, second) + start;
            let to = select(depth % 2 == 0, second, homes.first) + start;
            if start < row.kept {
                if apart <= MOST_APART {
                    self.ranker.write(args, row, from, start, end, apart);
                } else {
                    self.distribute(args, from, to, start as u32, end - start, depth);
                }
            }
        }
    }

    fn distribute(
        &mut self,
        args: &mut Args,
        from: usize,
        to: usize,
        start: u32,
        len: usize,
        depth: u32,
    ) {
        let (mut common, mut is_common) = (unsigned::<Key>(0u64), false);
        if depth == 0 && len > CHUNK {
            let (key, count) = commonest(&*args, from, len);
            common = key;
            is_common = 2 * count >= PROBES;
        }
        if self.is_in_order(&*args, from, len) {
            self.push_at(start, start + len as u32, 0u32, depth);
        } else if is_common {
            self.partition(args, from, to, start, len, common);
        } else {
            let (mut low, mut high) = (last_key::<Key>(), unsigned::<Key>(0u64));
            for nth in 0..len {
                let key = args.view.key_of(args.bits[from + nth]);
                low = min(low, key);
                high = max(high, key);
            }
            let shift = shift_for(high - low, min(log2(len) - 1, MAX_DIGIT_BITS as u32));
            let last = (high - low) >> shift;
            let digits = usize::cast_from(last) + 1;
            for digit in 0..digits {
                self.places[digit] = 0u32;
            }
            for first in range_stepped(0usize, len, CHUNK) {
                let count = min(len - first, CHUNK);
                self.find_digits(&*args, from + first, count, low, shift);
                for nth in 0..count {
                    self.places[self.digits[nth] as usize] += 1;
                }
            }
            // Unless the digits are whole keys, there is more to do within each.
            self.place_digits(digits, start, shift != unsigned::<Key>(0u64), depth + 1);
            for first in range_stepped(0usize, len, CHUNK) {
                let count = min(len - first, CHUNK);
                if len > CHUNK {
                    self.find_digits(&*args, from + first, count, low, shift);
                }
                for nth in 0..count {
                    let digit = self.digits[nth] as usize;
                    let place = self.places[digit];
                    self.places[digit] = place + 1;
                    let target = to + min(place as usize, len - 1);
                    args.bits[target] = args.bits[from + first + nth];
                    if comptime!(args.view.tags != Tags::None) {
                        args.tags[target] = args.tags[from + first + nth];
                    }
                }
            }
        }
    }

    /// Each distribution would move all values of a common key again, and count them one after another.
    fn partition(
        &mut self,
        args: &mut Args,
        from: usize,
        to: usize,
        start: u32,
        len: usize,
        common: Key,
    ) {
        let (mut lesser, mut greater) = (0u32, 0u32);
        for nth in 0..len {
            let key = args.view.key_of(args.bits[from + nth]);
            lesser += u32::cast_from(key < common);
            greater += u32::cast_from(key > common);
        }
        let end = len as u32 - greater;
        self.push_at(start, start + lesser, max(lesser, 1u32) - 1, 1u32);
        self.push_at(start + lesser, start + end, 0u32, 1u32);
        self.push_at(
            start + end,
            start + len as u32,
            max(greater, 1u32) - 1,
            1u32,
        );
        let (mut low, mut middle, mut high) = (0u32, lesser, end);
        for nth in 0..len {
            let bits = args.bits[from + nth];
            let key = args.view.key_of(bits);
            let place = select(key < common, low, select(key > common, high, middle));
            low += u32::cast_from(key < common);
            middle += u32::cast_from(key == common);
            high += u32::cast_from(key > common);
            args.bits[to + place as usize] = bits;
            if comptime!(args.view.tags != Tags::None) {
                args.tags[to + place as usize] = args.tags[from + nth];
            }
        }
    }

    /// It stops at the first chunk that is not, and so costs random keys next to nothing.
    fn is_in_order(&self, args: &Args, from: usize, len: usize) -> bool {
        let (mut descents, mut first) = (0u32, 1usize);
        while first < len && descents == 0 {
            for nth in from + first..from + min(first + ORDER_CHUNK, len) {
                let before = args.view.key_of(args.bits[nth - 1]);
                descents += u32::cast_from(args.view.key_of(args.bits[nth]) < before);
            }
            first += ORDER_CHUNK;
        }
        descents == 0
    }

    fn find_digits(&mut self, args: &Args, from: usize, count: usize, low: Key, shift: Key) {
        for nth in 0..count {
            let digit = (args.view.key_of(args.bits[from + nth]) - low) >> shift;
            self.digits[nth] = u32::cast_from(digit) % MAX_DIGITS as u32;
        }
    }

    /// Turns the digits' counts into their places, and adds the pieces that they will make.
    fn place_digits(&mut self, digits: usize, start: u32, is_mixed: bool, depth: u32) {
        let (mut place, mut run, mut most) = (0u32, 0u32, 1u32);
        for digit in 0..digits {
            let count = self.places[digit];
            self.places[digit] = place;
            let is_large = max(most, count) > comptime!(MOST_APART as u32 + 1);
            if (is_large || place + count - run > CHUNK as u32) && is_mixed {
                self.push_at(start + run, start + place, most - 1, depth);
                run = place;
                most = 1;
            }
            most = max(most, count);
            place += count;
        }
        self.push_at(
            start + run,
            start + place,
            select(is_mixed, most - 1, 0u32),
            depth,
        );
    }
}

/// The commonest key of a few, and how many of them have it.
#[cube]
fn commonest(args: &Args, from: usize, len: usize) -> (Key, usize) {
    let (mut best, mut most) = (unsigned::<Key>(0u64), 0usize);
    for nth in 0..PROBES {
        let (key, mut count) = (
            args.view.key_of(args.bits[from + nth * (len / PROBES)]),
            0usize,
        );
        for other in 0..PROBES {
            let bits = args.bits[from + other * (len / PROBES)];
            count += usize::cast_from(args.view.key_of(bits) == key);
        }
        best = select(count > most, key, best);
        most = max(most, count);
    }
    (best, most)
}
