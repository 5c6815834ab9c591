//! The caller's arrays, and how rows get from them to a slot and back.

#![allow(clippy::too_many_arguments, reason = "some are fixed at compile time")]

use super::magnitude::{binade, is_nonzero, magnitude};
use super::real::{Packet, Real, Types, narrowed, one, widened, zero};
use super::table::Table;
use super::tape::{Mode, Tape};
use super::tile::Tile;
use super::verdict::{AGAIN, DECLINED};
use gridstep_core::prelude::*;

/// Words for each system of a ragged batch: its number, its start and its rows.
pub(crate) const MEMBER_WORDS: usize = 3;

/// One for the systems that are declined, and one for each later attempt of the stable method.
pub(crate) const ALARM_WORDS: usize = 3;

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
    /// `rhs` is scratch, which keeps a right-hand side that is in place for a later attempt.
    pub(crate) has_spare: bool,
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
    /// The alarms, and then a word for each system.
    statuses: Box<[u32]>,
    /// A system that needs more work puts this in an alarm. It differs from call to call, so an alarm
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
    pub(super) form: Form,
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
    /// Whether an earlier attempt has put `x` in place of its right-hand side.
    pub(super) is_overwritten: bool,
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
impl Place {
    pub(super) fn overwritten_if(self, is_overwritten: bool) -> Place {
        Place {
            index: self.index,
            number: self.number,
            rows: self.rows,
            exists: self.exists,
            outer: self.outer,
            inner: self.inner,
            is_overwritten,
        }
    }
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

    /// Writes the word `RHS` of a slot's records.
    fn write(
        &mut self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &Table,
        record: usize,
        #[comptime] tile: Tile,
        #[comptime] form: Form,
    ) {
        let width = comptime!(form.width);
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
                let at = self.packet(place, row, form);
                self.packets[at] = values;
            }
        }
    }

    /// The magnitude of one row's value, which is zero only if that is.
    fn magnitude(&self, place: &Place, row: usize, #[comptime] form: Form) -> u32 {
        let packet = self.read(place, row, form);
        let mut found = 0u32;
        #[unroll]
        for within in 0..form.width {
            let value = widened(packet.extract(within));
            let own = max(magnitude(value), is_nonzero(value));
            found = select(row % form.width == within, own, found);
        }
        found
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
                is_overwritten: false,
            }
        } else {
            Place {
                index,
                number: index,
                rows: self.rows as usize,
                exists,
                outer: index / self.inner as usize,
                inner: index % self.inner as usize,
                is_overwritten: false,
            }
        }
    }

    pub(super) fn status(&self, place: &Place) -> u32 {
        self.statuses[ALARM_WORDS + place.number]
    }

    pub(super) fn set_status(&mut self, place: &Place, status: u32) {
        self.statuses[ALARM_WORDS + place.number] = status;
        if status == DECLINED || status >= AGAIN {
            self.statuses[(status / AGAIN) as usize] = self.call;
        }
    }

    /// Whether any system may be waiting for this attempt of the stable method.
    pub(super) fn may_want(&self, attempt: u32) -> bool {
        self.statuses[attempt as usize] == self.call
    }

    /// The largest magnitude in a column of the matrix, which a replay does not have.
    pub(super) fn column(&self, place: &Place, column: usize) -> u32 {
        if comptime!(self.tape.deck.mode == Mode::Replay) {
            0u32.runtime()
        } else {
            self.largest_of_column(place, column)
        }
    }

    fn largest_of_column(&self, place: &Place, column: usize) -> u32 {
        let (form, is_open) = (comptime!(self.form), self.periodic == 0);
        let (is_first, is_last) = (column == 0, column + 1 == place.rows);
        let (_, above) = self.rows_of_outer_bands(place, select(is_first, place.rows, column) - 1);
        let (below, _) = self.rows_of_outer_bands(place, select(is_last, 0usize, column + 1));
        let upper = select(
            is_open && is_first,
            0u32,
            self.upper.magnitude(place, above, form),
        );
        let lower = select(
            is_open && is_last,
            0u32,
            self.lower.magnitude(place, below, form),
        );
        max(self.diag.magnitude(place, column, form), max(upper, lower))
    }

    /// Whether up to `count` rows from `first` on have a subnormal coefficient, and such a right-hand side.
    pub(super) fn subnormals(&self, place: &Place, first: usize, count: usize) -> (bool, bool) {
        let form = comptime!(self.form);
        // One less than the least magnitude, so that zero wraps to the top.
        let mut matrix = u32::MAX.runtime();
        let mut rhs = u32::MAX.runtime();
        for row in first..min(first + count, place.rows) {
            if comptime!(self.tape.deck.mode != Mode::Replay) {
                let (above, below) = self.rows_of_outer_bands(place, row);
                matrix = min(matrix, self.lower.magnitude(place, above, form) - 1);
                matrix = min(matrix, self.diag.magnitude(place, row, form) - 1);
                matrix = min(matrix, self.upper.magnitude(place, below, form) - 1);
            }
            // The spare has been filled by now.
            if comptime!(form.in_place && !form.has_spare) {
                rhs = min(rhs, self.x.magnitude(place, row, form) - 1);
            } else {
                rhs = min(rhs, self.rhs.magnitude(place, row, form) - 1);
            }
        }
        (matrix < binade() - 1, rhs < binade() - 1)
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
                    rows.replace_if(is_outside, LOWER, at, one());
                    rows.replace_if(is_outside, DIAG, at, zero());
                    rows.replace_if(is_outside, UPPER, at, -one());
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
            if comptime!(form.has_spare) {
                let mut packet = self.x.read(place, row, form);
                if place.is_overwritten {
                    packet = self.rhs.read(place, row, form);
                }
                spread(packet, rows, RHS, at, tile, width);
            } else if comptime!(form.in_place) {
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
        if comptime!(self.tape.deck.mode != Mode::Record) {
            self.x
                .write(place, first, step, rows, record, tile, self.form);
        }
    }

    /// Keeps the right-hand side of the rows that have been fetched from `first` on.
    pub(super) fn back_up(
        &mut self,
        place: &Place,
        first: usize,
        rows: &Table,
        #[comptime] tile: Tile,
    ) {
        if comptime!(self.form.has_spare) {
            if !place.is_overwritten {
                self.rhs
                    .write(place, first, 1usize, rows, 0usize, tile, self.form);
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
