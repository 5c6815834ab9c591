//! The columns that a crew is working on, through which each seat tells the one below.

use super::Scores;
use super::layout::Layout;
use gridstep_core::Grid;
use gridstep_core::prelude::*;

// The fields of a column: its letter's code, and what the last row so far passes down.
pub(super) const CODE: usize = 0;
pub(super) const OPENED: usize = 1;
pub(super) const DOWN: usize = 2;
pub(super) const FIELDS: usize = 3;

/// The columns of this turn and of the one before. They are held from last to first, so that
/// neighbouring seats, of which the lower is a column behind, read neighbouring words.
#[derive(CubeType)]
pub(super) struct Window {
    words: Box<[i32]>,
    /// This crew's first word.
    start: usize,
    /// This lane's first seat.
    pub(super) seat: usize,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Window {
    pub(super) fn new<G: Grid>(#[comptime] layout: Layout) -> Window {
        Window {
            words: G::local::<i32>(comptime!(layout.crews() * layout.window_words())),
            start: G::lane() / layout.members * comptime!(layout.window_words()),
            seat: G::lane() % layout.members * layout.width,
            layout,
        }
    }

    /// Waits for the crew's other lanes.
    pub(super) fn sync<G: Grid>(&self) {
        if comptime!(self.layout.crews() > 1) {
            sync_plane();
        } else {
            G::block_sync();
        }
    }

    /// The `nth` column of this turn, or of the one before if its `age` is one.
    pub(super) fn get(&self, #[comptime] field: usize, #[comptime] age: usize, nth: usize) -> i32 {
        self.words[self.first(field, age) - nth]
    }

    pub(super) fn set(
        &mut self,
        #[comptime] field: usize,
        #[comptime] age: usize,
        nth: usize,
        value: i32,
    ) {
        let at = self.first(field, age) - nth;
        self.words[at] = value;
    }

    /// The columns that this lane's seats have in a step of the turn.
    pub(super) fn read(&self, #[comptime] field: usize, step: usize) -> Scores {
        let at = self.first(field, 0usize) + self.seat - step;
        let mut values = Scores::new(self.words[at]);
        #[unroll]
        for seat in 1..comptime!(self.layout.width) {
            values.insert(seat, self.words[at + seat]);
        }
        values
    }

    pub(super) fn write(&mut self, #[comptime] field: usize, step: usize, values: Scores) {
        let at = self.first(field, 0usize) + self.seat - step;
        #[unroll]
        for seat in 0..comptime!(self.layout.width) {
            self.words[at + seat] = values.extract(seat);
        }
    }

    fn first(&self, #[comptime] field: usize, #[comptime] age: usize) -> usize {
        self.start + comptime!((2 * field + age + 1) * self.layout.seats() - 1)
    }
}
