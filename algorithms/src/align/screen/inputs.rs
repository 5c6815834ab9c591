//! How a kernel finds its rows and its columns, and reports a score.

use super::key::{LAST_PART, SCORE_SHIFT};
use super::layout::Layout;
use crate::align::sequences::SEPARATORS;
use bytemuck::{Pod, Zeroable};
use gridstep_core::prelude::*;

/// The first separator.
pub(super) const END: u32 = SEPARATORS[0] as u32;
const REST: u32 = SEPARATORS[1] as u32;
const SPAN_WORDS: usize = size_of::<Span>() / size_of::<u32>();

/// A held sequence, or a stream.
#[derive(CubeType, Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    /// Its letters in the upload.
    pub(super) start: u32,
    pub(super) len: u32,
    /// What its first sequence adds to the index of a pair's key, and to the key.
    pub(super) pair: u32,
    pub(super) tag: u32,
    /// The first segment of one that is held.
    pub(super) segment: u32,
}

#[cube]
impl Span {
    fn read(words: &[u32], nth: usize) -> Span {
        let at = nth * SPAN_WORDS;
        Span {
            start: words[at],
            len: words[at + 1],
            pair: words[at + 2],
            tag: words[at + 3],
            segment: words[at + 4],
        }
    }
}

#[arguments]
pub(crate) struct Inputs {
    /// The score of each held letter with each streamed one, with `open` added. Padding has zeros.
    pub(super) gains: &[i32],
    held_letters: &[u32],
    streamed_letters: &[u32],
    /// By their first segments.
    #[host(Span)]
    held: &[u32],
    #[host(Span)]
    streams: &[u32],
    runs: u32,
    /// Those of each run.
    pub(super) strips: u32,
    /// How far all streams are swept.
    pub(super) columns: u32,
    /// From the key of a streamed sequence to that of the next.
    pub(super) stride: u32,
    /// The rows of a part.
    part_rows: u32,
    pub(super) open: i32,
    pub(super) extend: i32,
    ceiling: u32,
}

#[cube]
impl Inputs {
    /// What is left of a held sequence from the `nth` segment of this phase's strip on. That is nothing for
    /// padding. Its `segment` counts from the start of the sequence.
    pub(super) fn rows(&self, nth: usize, at: &Step, #[comptime] layout: Layout) -> Span {
        let strip = at.block % self.runs * self.strips + at.phase;
        let segment = strip * comptime!(layout.segments as u32) + nth as u32;
        let mut first = 0usize;
        let mut count = self.held.len() / SPAN_WORDS;
        while count > 1 {
            let middle = first + count / 2;
            first = select(
                Span::read(self.held, middle).segment <= segment,
                middle,
                first,
            );
            count -= count / 2;
        }
        let whole = Span::read(self.held, first);
        let above = min(
            (segment - whole.segment) * comptime!(layout.rows as u32),
            whole.len,
        );
        Span {
            start: whole.start + above,
            len: whole.len - above,
            pair: whole.pair,
            tag: whole.tag | (LAST_PART - min(above / self.part_rows, LAST_PART)),
            segment: select(above < whole.len, segment - whole.segment, 0u32),
        }
    }

    /// The `nth` of this block.
    pub(super) fn stream(&self, nth: usize, at: &Step, #[comptime] layout: Layout) -> Span {
        let first = (at.block / self.runs) as usize * comptime!(layout.streams_in_a_block());
        Span::read(self.streams, first + nth)
    }

    /// Where the gains of a row start.
    pub(super) fn row_code(&self, rows: &Span, row: u32, #[comptime] layout: Layout) -> u32 {
        code(letter(self.held_letters, rows, row), layout)
    }

    pub(super) fn column_letter(&self, stream: &Span, column: u32) -> u32 {
        letter(self.streamed_letters, stream, column)
    }

    /// Cells are held with this added, so that none is negative with a gap's costs taken off.
    pub(super) fn floor(&self) -> i32 {
        self.open + self.extend
    }

    pub(super) fn report(
        &self,
        keys: &mut [Atomic<u32>],
        pair: u32,
        cell: i32,
        tag: u32,
        #[comptime] layout: Layout,
    ) {
        let score = min((cell - self.floor()) as u32, self.ceiling);
        let key = score << SCORE_SHIFT | tag;
        let mut is_due = score > 0;
        // The CPU's atomics are slow, and a GPU would wait for the load.
        if comptime!(layout.is_cpu) {
            if is_due {
                is_due = key > keys[pair as usize].load();
            }
        }
        if is_due {
            keys[pair as usize].fetch_max(key);
        }
    }
}

/// A letter's place in the table, where separators are padding.
#[cube]
pub(super) fn code(letter: u32, #[comptime] layout: Layout) -> u32 {
    min(letter, comptime!(layout.codes as u32 - 1))
}

#[cube]
fn letter(letters: &[u32], span: &Span, nth: u32) -> u32 {
    let mut letter = REST.runtime();
    if nth < span.len {
        let position = span.start + nth;
        letter = (letters[position as usize / 4] >> (position % 4 * 8)) & 0xff;
    }
    letter
}
