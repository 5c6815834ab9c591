//! A matrix's factors, as the values by which a solver multiplies the right-hand side.
//!
//! Each such value passes through [`Tape::remember`]. A recording stores it, and a replay loads it,
//! after which the compiler drops all that computed it: the bands, the divisions and the checks.

use super::real::Real;
use gridstep_core::prelude::*;

/// Words at the start of the tape for each matrix: two of its norms, and [`SCALES_COLUMNS`].
pub(crate) const MATRIX_WORDS: usize = 3;
/// One if the stable method has scaled the matrix's columns.
pub(super) const SCALES_COLUMNS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    Off,
    Record,
    Replay,
}

/// What of a tape is fixed at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Deck {
    pub(crate) mode: Mode,
    /// Whether all systems have one matrix.
    pub(crate) shared: bool,
    /// Tracks whose words are interleaved, since neighbouring slots read them together.
    pub(crate) bundle: usize,
}

/// A track of `track_words` for each slot's worth of each matrix.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Tape {
    words: Box<[Real]>,
    pub(super) matrices: u32,
    track_words: u32,
    #[cube(comptime)]
    pub(super) deck: Deck,
}

#[cube]
impl Tape {
    /// The matrix of the system of this index.
    pub(super) fn matrix(&self, index: usize) -> usize {
        if comptime!(self.deck.shared) {
            0usize.runtime()
        } else {
            index
        }
    }

    /// For code that repeats what has been recorded. Compiled again, it might round otherwise, and
    /// factors of two roundings do not fit together.
    pub(super) fn rewound(&self) -> Tape {
        self.in_mode(comptime!(match self.deck.mode {
            Mode::Off => Mode::Off,
            _ => Mode::Replay,
        }))
    }

    /// The same words, apart from the arguments that hold them.
    pub(super) fn in_mode(&self, #[comptime] mode: Mode) -> Tape {
        let deck = comptime!(self.deck);
        Tape {
            // SAFETY: a kernel's arguments live as long as the kernel. CubeCL assumes nothing of
            // two names for one buffer.
            words: unsafe { self.words.as_boxed_unchecked() },
            matrices: self.matrices,
            track_words: self.track_words,
            deck: comptime!(Deck { mode, ..deck }),
        }
    }

    /// Where the track of this number starts.
    pub(super) fn track(&self, number: usize) -> usize {
        let bundle = comptime!(self.deck.bundle);
        let before = self.matrices as usize * MATRIX_WORDS;
        before + number / bundle * bundle * self.track_words as usize + number % bundle
    }

    /// The rest of a track, after so many words.
    pub(super) fn after(&self, track: usize, words: usize) -> usize {
        track + words * comptime!(self.deck.bundle)
    }

    pub(super) fn remember(&mut self, track: usize, word: usize, value: Real) -> Real {
        let at = self.after(track, word);
        self.pass(at, value)
    }

    pub(super) fn remember_of_matrix(&mut self, index: usize, word: usize, value: Real) -> Real {
        let at = self.matrix(index) * MATRIX_WORDS + word;
        self.pass(at, value)
    }

    fn pass(&mut self, at: usize, value: Real) -> Real {
        if comptime!(self.deck.mode == Mode::Record) {
            self.words[at] = value;
        }
        if comptime!(self.deck.mode == Mode::Replay) {
            self.words[at]
        } else {
            value
        }
    }
}
