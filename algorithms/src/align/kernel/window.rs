//! The columns that a group is working on, through which each segment passes its last row down.

use super::Scores;
use super::layout::Layout;
use gridstep_blocks::plane::LaneGroup;
use gridstep_core::prelude::*;

// The fields of a column: its letter's code, and what the last row so far passes down.
pub(super) const CODE: usize = 0;
pub(super) const OPENED: usize = 1;
pub(super) const DOWN: usize = 2;
pub(super) const FIELDS: usize = 3;

/// The columns of this turn and of the one before. They are held from last to first, so that
/// neighbouring segments, of which the lower is a column behind, read neighbouring words.
#[derive(CubeType)]
pub(super) struct Window {
    pub(super) group: LaneGroup,
    words: Box<[i32]>,
    /// This group's first word.
    start: usize,
    /// This lane's first segment.
    pub(super) segment: usize,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Window {
    pub(super) fn new<G: Grid>(#[comptime] layout: Layout) -> Window {
        let group = LaneGroup::new::<G>(layout.group_lanes);
        Window {
            words: G::local::<i32>(comptime!(layout.groups() * layout.window_words())),
            start: group.index * comptime!(layout.window_words()),
            segment: group.lane * layout.width,
            group,
            layout,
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

    /// The columns that this lane's segments have in a step of the turn.
    pub(super) fn read(&self, #[comptime] field: usize, step: usize) -> Scores {
        let at = self.first(field, 0usize) + self.segment - step;
        let mut values = Scores::new(self.words[at]);
        #[unroll]
        for segment in 1..comptime!(self.layout.width) {
            values.insert(segment, self.words[at + segment]);
        }
        values
    }

    pub(super) fn write(&mut self, #[comptime] field: usize, step: usize, values: Scores) {
        let at = self.first(field, 0usize) + self.segment - step;
        #[unroll]
        for segment in 0..comptime!(self.layout.width) {
            self.words[at + segment] = values.extract(segment);
        }
    }

    fn first(&self, #[comptime] field: usize, #[comptime] age: usize) -> usize {
        self.start + comptime!((2 * field + age + 1) * self.layout.segments() - 1)
    }
}
