//! A sorted tile in local memory, with a *run* of values for each digit, and how it is written.
//!
//! A GPU takes far longer over a part of a sector than over all of it. So a run may be laid out in sectors as it
//! will be in the row. Its *tail*, which does not fill one, then waits to be the *head* of the next tile's run.

use super::{
    Args, DIGITS, Task, digit_of, digits_each, is_last_pass, start_after, store_for_next_pass,
};
use crate::sort::{Key, Tag, Tags};
use crate::tile::Tile;
use gridstep_core::prelude::*;

/// Slots that a lane reads before it writes the first.
const WRITES: usize = 4;
/// A range has the first slot to write in so many bits, and their number above.
const SLOT_BITS: u32 = 16;

/// Those of a tile, if each run has a head and is padded to whole sectors.
pub(super) fn slots(tile: Tile, sector: usize) -> usize {
    (tile.len() + 2 * (sector - 1) * DIGITS).next_multiple_of(WRITES * tile.lanes)
}

#[derive(CubeType)]
pub(super) struct Runs {
    bits: Box<[Key]>,
    tags: Box<[Tag]>,
    /// For each digit: how far its values move from their slots to the row, and the slots to write.
    shifts: Box<[u32]>,
    ranges: Box<[u32]>,
    /// The tails of this lane's own digits, between two tiles.
    tail_bits: Box<[Key]>,
    tail_tags: Box<[Tag]>,
    /// Where the row starts in the array that is written.
    origin: u32,
    #[cube(comptime)]
    pub(super) tile: Tile,
    #[cube(comptime)]
    sector: usize,
    #[cube(comptime)]
    has_tags: bool,
}

#[cube]
impl Runs {
    /// For a span that writes from these places on.
    pub(super) fn new<G: Grid>(args: &Args, task: &Task, places: &[u32]) -> Runs {
        let (tile, sector) = comptime!((args.tile, args.sector));
        let (has_tags, slots) = comptime!((args.view.tags != Tags::None, slots(tile, sector)));
        let each = comptime!(digits_each(tile.lanes));
        let held = start_after(args, &task.row, task.pass);
        let mut runs = Runs {
            bits: G::local::<Key>(slots),
            tags: G::local::<Tag>(comptime!(if has_tags { slots } else { 1 })),
            shifts: G::local::<u32>(DIGITS),
            ranges: G::local::<u32>(comptime!(if sector > 1 { DIGITS } else { 1 })),
            tail_bits: G::private::<Key>(comptime!(each * sector)),
            tail_tags: G::private::<Tag>(comptime!(each * sector)),
            origin: select(is_last_pass(args, task), task.row.result_start, held) as u32,
            tile,
            sector,
            has_tags,
        };
        if comptime!(sector > 1) && G::lane() * each < DIGITS {
            for digit in G::lane() * each..(G::lane() + 1) * each {
                // The first head is another span's to write.
                let head = runs.head(places[digit]);
                runs.ranges[digit] = head;
            }
        }
        runs
    }

    /// The values before this place in its sector.
    pub(super) fn head(&self, place: u32) -> u32 {
        (self.origin + place) % comptime!(self.sector as u32)
    }

    pub(super) fn in_whole_sectors(&self, slots: u32) -> u32 {
        let sector = comptime!(self.sector as u32);
        (slots + sector - 1) / sector * sector
    }

    pub(super) fn set(&mut self, slot: usize, bits: Key, tag: Tag) {
        self.bits[slot] = bits;
        if comptime!(self.has_tags) {
            self.tags[slot] = tag;
        }
    }

    /// Reads the last tile's tails, which the next one is about to overwrite.
    pub(super) fn take_tails(&mut self, lane: usize) {
        let (each, sector) = comptime!((digits_each(self.tile.lanes), self.sector));
        // Without this, a compiler keeps their registers for the whole kernel.
        #[unroll(each == 1)]
        for nth in 0..comptime!(each * sector) {
            self.tail_bits[nth] = Key::from_int(0);
            self.tail_tags[nth] = Tag::from_int(0);
        }
        if comptime!(sector > 1) && lane * each < DIGITS {
            #[unroll(each == 1)]
            for offset in 0..each {
                let tail = self.first_unwritten(lane * each + offset) as usize / sector * sector;
                #[unroll]
                for nth in 0..sector {
                    let slot = tail + in_turn(lane, nth, sector);
                    self.tail_bits[offset * sector + nth] = self.bits[slot];
                    self.tail_tags[offset * sector + nth] = self.tag(slot);
                }
            }
        }
    }

    /// Gives this lane's digit at `offset` the slots from `first` to `end`, for values that go to the row from `place` on.
    pub(super) fn place(
        &mut self,
        lane: usize,
        offset: usize,
        place: u32,
        first: u32,
        end: u32,
        is_last: bool,
    ) {
        let (each, sector) = comptime!((digits_each(self.tile.lanes), self.sector));
        let (digit, width) = (lane * each + offset, comptime!(sector as u32));
        self.shifts[digit] = place - first;
        if comptime!(sector > 1) {
            let start = first / width * width;
            if first > start {
                #[unroll]
                for nth in 0..sector {
                    let (bits, tag) = (
                        self.tail_bits[offset * sector + nth],
                        self.tail_tags[offset * sector + nth],
                    );
                    self.set(start as usize + in_turn(lane, nth, sector), bits, tag);
                }
            }
            let from = start + self.first_unwritten(digit) % width;
            let to = max(select(is_last, end, end / width * width), from);
            self.ranges[digit] = from | (to - from) << SLOT_BITS;
        }
    }

    /// Writes what is due of so many slots.
    pub(super) fn write<G: Grid>(
        &self,
        args: &mut Args,
        task: &Task,
        slots: usize,
        #[comptime] is_result: bool,
    ) {
        let lanes = comptime!(self.tile.lanes);
        let (mut bits, mut tags) = (G::private::<Key>(WRITES), G::private::<Tag>(WRITES));
        let (mut places, mut limits) = (G::private::<u32>(WRITES), G::private::<u32>(WRITES));
        for first in range_stepped(G::lane(), slots, comptime!(WRITES * lanes)) {
            #[unroll]
            for nth in 0..WRITES {
                let slot = first + nth * lanes;
                bits[nth] = self.bits[slot];
                tags[nth] = self.tag(slot);
                let digit = digit_of(&*args, task, bits[nth]);
                places[nth] = slot as u32 + self.shifts[digit];
                limits[nth] = self.ranges[digit * comptime!(usize::from(self.sector > 1))];
            }
            #[unroll]
            for nth in 0..WRITES {
                let slot = first + nth * lanes;
                // Whatever an unused slot holds, it lies outside the range of that digit.
                let is_due = if comptime!(self.sector > 1) {
                    slot as u32 - first_of(limits[nth]) < limits[nth] >> SLOT_BITS
                } else {
                    slot < slots
                };
                if is_due {
                    if comptime!(is_result) {
                        args.view
                            .store(&task.row, places[nth] as usize, bits[nth], tags[nth]);
                    } else {
                        store_for_next_pass(args, task, places[nth] as usize, bits[nth], tags[nth]);
                    }
                }
            }
        }
    }

    fn tag(&self, slot: usize) -> Tag {
        self.tags[slot * comptime!(usize::from(self.has_tags))]
    }

    fn first_unwritten(&self, digit: usize) -> u32 {
        first_of(self.ranges[digit]) + (self.ranges[digit] >> SLOT_BITS)
    }
}

#[cube]
fn first_of(range: u32) -> u32 {
    range & comptime!((1u32 << SLOT_BITS) - 1)
}

/// Lanes go round their sectors from different slots, and so meet different banks.
#[cube]
fn in_turn(lane: usize, nth: usize, #[comptime] sector: usize) -> usize {
    (nth + lane) % sector
}
