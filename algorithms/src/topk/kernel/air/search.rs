//! What a block knows of its row between two rounds. All its lanes know the same.

use super::window::{BINS, DIGIT_BITS, Window};
use gridstep_blocks::sort::{Entry, Key, Row, View};
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

// The stages of a search.
pub(super) const SEARCHING: u32 = 0;
pub(super) const SELECTED: u32 = 1;
pub(super) const DONE: u32 = 2;

/// In place of a count of buffered candidates, while they are still in the input.
pub(super) const UNBUFFERED: u32 = u32::MAX;

/// A block's saved state: its histogram, and its search.
pub(crate) const SAVED_WORDS: usize = BINS + 9;

/// The most rounds of a search: the sample, a count that it misleads, one for each digit of a key
/// and of an index, the last selection, and the finish.
pub(crate) fn rounds(key_bits: u32) -> usize {
    (4 + key_bits.div_ceil(DIGIT_BITS) + u32::BITS.div_ceil(DIGIT_BITS)) as usize
}

#[derive(CubeType)]
pub(super) struct Search {
    pub(super) window: Window,
    /// How many of the window's entries belong to the result. In the end: how many were selected.
    pub(super) wanted: u32,
    pub(super) buffered: u32,
    pub(super) stage: u32,
}

#[cube]
impl Search {
    pub(super) fn new() -> Search {
        Search {
            window: Window::up_to(Entry::<Key>::padding()),
            wanted: 0u32,
            buffered: UNBUFFERED,
            stage: DONE,
        }
    }

    pub(super) fn begin(&mut self, view: &View, row: &Row) {
        let last_key = unsigned::<Key>(comptime!(view.encoding.last_key()));
        let last = Entry::<Key>::new(last_key, row.len as u32 - 1);
        self.window.assign(&Window::up_to(last));
        self.wanted = row.kept as u32;
        self.buffered = UNBUFFERED;
        self.stage = SEARCHING;
    }

    pub(super) fn load(&mut self, saved: &[Key], at: usize) {
        self.window.first.key = saved[at];
        self.window.first.index = u32::cast_from(saved[at + 1]);
        self.window.last.key = saved[at + 2];
        self.window.last.index = u32::cast_from(saved[at + 3]);
        self.window.base = saved[at + 4];
        self.window.shift = saved[at + 5];
        self.wanted = u32::cast_from(saved[at + 6]);
        self.buffered = u32::cast_from(saved[at + 7]);
        self.stage = u32::cast_from(saved[at + 8]);
    }

    pub(super) fn save(&self, saved: &mut [Key], at: usize) {
        saved[at] = self.window.first.key;
        saved[at + 1] = Key::cast_from(self.window.first.index);
        saved[at + 2] = self.window.last.key;
        saved[at + 3] = Key::cast_from(self.window.last.index);
        saved[at + 4] = self.window.base;
        saved[at + 5] = self.window.shift;
        saved[at + 6] = Key::cast_from(self.wanted);
        saved[at + 7] = Key::cast_from(self.buffered);
        saved[at + 8] = Key::cast_from(self.stage);
    }
}
