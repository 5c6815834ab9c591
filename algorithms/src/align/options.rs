//! What a caller may ask of an alignment.

use super::plan::Goal;
use std::fmt;

/// How much of two sequences is aligned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// The parts that score best, as by Smith and Waterman.
    #[default]
    Local,
    /// All of both, as by Needleman and Wunsch.
    Global,
    /// From the start of either to the end of either. What overhangs is free, and is no part of the alignment.
    SemiGlobal,
}

impl Mode {
    /// Every one.
    pub const ALL: &[Self] = &[Self::Local, Self::Global, Self::SemiGlobal];

    /// As the command spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Global => "global",
            Self::SemiGlobal => "semi-global",
        }
    }

    pub(super) fn goal(self) -> Goal {
        let is_free = self == Self::SemiGlobal;
        match self {
            Self::Local => Goal::Best,
            _ => Goal::Rim {
                has_free_start: is_free,
                has_free_end: is_free,
            },
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

methods! {
    /// How all queries are scored with all targets. The result is the same.
    {
        /// Each pair by itself, in 32 bits.
        Pairs = "pairs",
        /// Local scores of all pairs together, in 16 bits. Pairs that overflow are then swept by themselves.
        Screen16 = "screen-16",
        /// The same with a word for each score, which suits a GPU that has no packed instructions.
        Screen32 = "screen-32",
    }
}

options! {
    /// How to align.
    #[derive(Eq)]
    {
        paths: bool = false,
        mode: Mode = Mode::Local,
        method: Option<Method> = None,
        upload_letters: Option<usize> = None,
    }
}

impl Options {
    /// Whether to find each alignment's start and CIGAR too, which takes up to four times the cells.
    pub fn paths(mut self, paths: bool) -> Self {
        self.paths = paths;
        self
    }

    /// How much of the sequences is aligned.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.mode = mode;
        self
    }

    /// Forces a method.
    pub fn method(mut self, method: Method) -> Self {
        self.method = Some(method);
        self
    }

    /// The most letters that a [`Search`](super::Search) uploads at once, unless one sequence has more. By default
    /// they take an eighth of the device's memory, and at most 256 MiB.
    pub fn upload_letters(mut self, letters: usize) -> Self {
        self.upload_letters = Some(letters);
        self
    }
}
