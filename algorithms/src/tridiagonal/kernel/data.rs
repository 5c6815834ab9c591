//! The caller's arrays, and how rows get from them to a slot and back.

#![allow(clippy::too_many_arguments, reason = "some are fixed at compile time")]

use super::real::{Packet, Real, Types, narrowed, tiny, widened, zero};
use super::table::Table;
use super::tape::{Mode, Tape};
use super::tile::Tile;
use super::verdict::DECLINED;
use cubecl::prelude::*;

/// Words for each system of a ragged batch: its number, its start and its rows.
pub(crate) const MEMBER_WORDS: usize = 3;

pub(crate) const ALARM_WORDS: usize = 1;

/// The words of a [`Row`] in a [`Table`]. Solvers leave `x` in place of the right-hand side.
pub(super) const LOWER: usize = 0;
pub(super) const DIAG: usize = 1;
pub(super) const UPPER: usize = 2;
pub(super) const RHS: usize = 3;

/// What of a problem changes a kernel's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub(crate) ragged: bool,
    /// The host has swapped the outer bands, and the kernel shifts them by a row.
    pub(crate) transposed: bool,
    /// The right-hand side is read from `x`.
    pub(crate) in_place: bool,
    /// The rows in a [`Packet`]. Above one, every packet lies wholly inside a system.
    pub(crate) width: usize,
    /// Whether in every array each row is next to the one before.
    pub(crate) dense: bool,
}

/// What the rows past a system's end say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Padding {
    /// That their unknowns are zero.
    Zeros,
    /// That `x[i + 1] = x[i - 1]`, which hands the two unknowns at the system's end on to the slot's.
    Relay,
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Strided {
    packets: Box<[Packet]>,
    offset: u32,
    outer: u32,
    inner: u32,
    row: u32,
}

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Data {
    _types: Types,
    x: Strided,
    lower: Strided,
    diag: Strided,
    upper: Strided,
    rhs: Strided,
    /// The alarm, and then a word for each system.
    statuses: Box<[u32]>,
    /// A system that is declined puts this in the alarm. It differs from call to call, so the alarm
    /// needs no reset, and one that is left on only costs time.
    call: u32,
    members: Box<[u32]>,
    pub(super) tape: Tape,
    pub(super) systems: u32,
    /// The extent of the faster of the two axes that number the systems.
    inner: u32,
    /// The rows of a system, or of the longest.
    pub(super) rows: u32,
    periodic: u32,
    #[cube(comptime)]
    form: Form,
}

/// Which system a slot works on. One past the last works on the last, and stores nothing.
#[derive(CubeType)]
pub(super) struct Place {
    /// Its place among the systems of this launch.
    pub(super) index: usize,
    /// Its place in the batch.
    pub(super) number: usize,
    pub(super) rows: usize,
    pub(super) exists: bool,
    pub(super) outer: usize,
    pub(super) inner: usize,
}

/// `lower x[i - 1] + diag x[i] + upper x[i + 1] = rhs`.
#[derive(CubeType)]
pub(super) struct Row {
    pub(super) lower: Real,
    pub(super) diag: Real,
    pub(super) upper: Real,
    pub(super) rhs: Real,
}

#[cube]
impl Row {
    pub(super) fn read(rows: &Table, record: usize) -> Row {
        Row {
            lower: rows.get(LOWER, record),
            diag: rows.get(DIAG, record),
            upper: rows.get(UPPER, record),
            rhs: rows.get(RHS, record),
        }
    }
}

#[cube]
impl Strided {
    fn packet(&self, place: &Place, row: usize, #[comptime] form: Form) -> usize {
        let system = place.outer * self.outer as usize + place.inner * self.inner as usize;
        let stride = if comptime!(form.dense) {
            1usize.runtime()
        } else {
            self.row as usize
        };
        (self.offset as usize + system) / form.width + row / form.width * stride
    }

    fn read(&self, place: &Place, row: usize, #[comptime] form: Form) -> Packet {
        self.packets[self.packet(place, row, form)]
    }
}

#[cube]
impl Data {
    pub(super) fn place(&self, wanted: usize) -> Place {
        let exists = wanted < self.systems as usize;
        let index = min(wanted, self.systems as usize - 1);
        if comptime!(self.form.ragged) {
            Place {
                index,
                number: self.members[index * MEMBER_WORDS] as usize,
                rows: self.members[index * MEMBER_WORDS + 2] as usize,
                exists,
                outer: self.members[index * MEMBER_WORDS + 1] as usize,
                inner: 0usize,
            }
        } else {
            Place {
                index,
                number: index,
                rows: self.rows as usize,
                exists,
                outer: index / self.inner as usize,
                inner: index % self.inner as usize,
            }
        }
    }

    pub(super) fn status(&self, place: &Place) -> u32 {
        self.statuses[ALARM_WORDS + place.number]
    }

    pub(super) fn set_status(&mut self, place: &Place, status: u32) {
        self.statuses[ALARM_WORDS + place.number] = status;
        if status == DECLINED {
            self.statuses[0] = self.call;
        }
    }

    pub(super) fn may_have_declined(&self) -> bool {
        self.statuses[0] == self.call
    }

    /// Reads the rows `first`, `first + step` and so on into a slot's records, `tile.each()` apart,
    /// without what lies outside the matrix.
    pub(super) fn fetch(
        &self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &mut Table,
        record: usize,
        #[comptime] tile: Tile,
        #[comptime] padding: Padding,
    ) {
        let is_open = self.periodic == 0;
        let last = first + comptime!(tile.rows - 1) * step;
        // A GPU must not branch before its loads, and a CPU is faster if it need not clamp them.
        if comptime!(tile.lanes > 1) {
            self.load(place, first, step, rows, record, tile, true);
        }
        if max(first, last) < place.rows {
            if comptime!(tile.lanes == 1) {
                self.load(place, first, step, rows, record, tile, false);
            }
        } else {
            if comptime!(tile.lanes == 1) {
                self.load(place, first, step, rows, record, tile, true);
            }
            #[unroll]
            for index in 0..tile.rows {
                let (row, at) = (
                    first + index * step,
                    record + index * comptime!(tile.each()),
                );
                let is_outside = row >= place.rows;
                if comptime!(padding == Padding::Relay) {
                    // Too small to count in the norm, and scaled like any row.
                    rows.replace_if(is_outside, LOWER, at, tiny());
                    rows.replace_if(is_outside, DIAG, at, zero());
                    rows.replace_if(is_outside, UPPER, at, -tiny());
                } else {
                    rows.replace_if(is_outside, LOWER, at, zero());
                    rows.replace_if(is_outside, UPPER, at, zero());
                }
                rows.replace_if(is_outside, RHS, at, zero());
                rows.replace_if(is_open && row + 1 == place.rows, UPPER, at, zero());
            }
        }
        rows.replace_if(is_open && first == 0, LOWER, record, zero());
        let at = record + comptime!((tile.rows - 1) * tile.each());
        rows.replace_if(is_open && last + 1 == place.rows, UPPER, at, zero());
    }

    /// If it `clamps`, it reads the last rows again in place of those past the end.
    fn load(
        &self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &mut Table,
        record: usize,
        #[comptime] tile: Tile,
        #[comptime] clamps: bool,
    ) {
        let (form, width) = (comptime!(self.form), comptime!(self.form.width));
        #[unroll]
        for packet in 0..comptime!(tile.rows / width) {
            let mut row = first + packet * width * step;
            if comptime!(clamps) {
                row = min(row, place.rows - width);
            }
            let at = record + packet * width * comptime!(tile.each());
            if comptime!(self.tape.deck.mode != Mode::Replay) {
                let (above, below) = self.rows_of_outer_bands(place, row);
                spread(
                    self.lower.read(place, above, form),
                    rows,
                    LOWER,
                    at,
                    tile,
                    width,
                );
                spread(
                    self.diag.read(place, row, form),
                    rows,
                    DIAG,
                    at,
                    tile,
                    width,
                );
                spread(
                    self.upper.read(place, below, form),
                    rows,
                    UPPER,
                    at,
                    tile,
                    width,
                );
            }
            if comptime!(form.in_place) {
                spread(self.x.read(place, row, form), rows, RHS, at, tile, width);
            } else {
                spread(self.rhs.read(place, row, form), rows, RHS, at, tile, width);
            }
        }
    }

    /// Writes the solution from where [`fetch`](Data::fetch) put the right-hand side.
    pub(super) fn store(
        &mut self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &Table,
        record: usize,
        #[comptime] tile: Tile,
    ) {
        let (form, width) = (comptime!(self.form), comptime!(self.form.width));
        if comptime!(self.tape.deck.mode != Mode::Record) {
            #[unroll]
            for packet in 0..comptime!(tile.rows / width) {
                let mut values = Packet::empty();
                #[unroll]
                for within in 0..width {
                    let at = record + (packet * width + within) * comptime!(tile.each());
                    values.insert(within, narrowed(rows.get(RHS, at)));
                }
                let row = first + packet * width * step;
                if place.exists && row < place.rows {
                    let at = self.x.packet(place, row, form);
                    self.x.packets[at] = values;
                }
            }
        }
    }

    fn rows_of_outer_bands(&self, place: &Place, row: usize) -> (usize, usize) {
        if comptime!(self.form.transposed) {
            (
                select(row == 0, place.rows, row) - 1,
                select(row + 1 == place.rows, 0usize, row + 1),
            )
        } else {
            (row, row)
        }
    }
}

/// Puts a packet's values into one word of a slot's records.
#[cube]
fn spread(
    packet: Packet,
    rows: &mut Table,
    word: usize,
    record: usize,
    #[comptime] tile: Tile,
    #[comptime] width: usize,
) {
    #[unroll]
    for within in 0..width {
        rows.set(
            word,
            record + within * comptime!(tile.each()),
            widened(packet.extract(within)),
        );
    }
}
