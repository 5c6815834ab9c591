//! For each root, the least edge that has been offered to it.
//!
//! An edge's key and number are cut into *digits* as wide as an atomic. Each takes a phase, in which only
//! the edges that have matched all digits so far take part. A weight of one word and a wide atomic make
//! one digit.

use super::edges::{EDGE, Edges, Entry, HIGH};
use gridstep_core::element::Kind;
use gridstep_core::order::{Encoding, unsigned};
use gridstep_core::prelude::*;
use gridstep_core::racy::{peek, poke};

define_scalar!(pub(crate) Digit);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ranking {
    pub(crate) encoding: Encoding,
    /// Whether a digit has two words.
    pub(crate) is_wide: bool,
}

impl Ranking {
    pub(crate) fn digit(self) -> Kind {
        if self.is_wide { Kind::U64 } else { Kind::U32 }
    }

    pub(crate) fn digits(self) -> usize {
        self.words().div_ceil(1 + usize::from(self.is_wide))
    }

    fn words(self) -> usize {
        self.encoding.bits() as usize / 32 + 1
    }

    fn no_offer(self) -> u64 {
        u64::MAX >> if self.is_wide { 0 } else { 32 }
    }
}

#[arguments]
pub(crate) struct Offers {
    least: &mut [Atomic<Digit>],
    #[comptime]
    pub(super) ranking: Ranking,
}

#[cube]
impl Offers {
    pub(super) fn digit(&self, edges: &Edges, entry: Entry, #[comptime] digit: usize) -> Digit {
        let words = comptime!(self.ranking.words());
        let first = comptime!(digit << usize::from(self.ranking.is_wide));
        let high = Digit::cast_from(word(edges, entry, first, words));
        if comptime!(self.ranking.is_wide && first + 1 < words) {
            let low = Digit::cast_from(word(edges, entry, comptime!(first + 1), words));
            (high << unsigned::<Digit>(32u64)) | low
        } else {
            high
        }
    }

    pub(super) fn least(&self, root: u32, #[comptime] digit: usize) -> Digit {
        peek::<Digit>(&self.least, self.place(root, digit))
    }

    /// `seen` is what [`least`](Self::least) gave, which spares most offers their atomic.
    pub(super) fn offer(&self, root: u32, #[comptime] digit: usize, value: Digit, seen: Digit) {
        if value < seen {
            self.least[self.place(root, digit)].fetch_min(value);
        }
    }

    pub(super) fn clear(&self, root: u32) {
        let no_offer = unsigned::<Digit>(comptime!(self.ranking.no_offer()));
        #[unroll]
        for digit in 0..comptime!(self.ranking.digits()) {
            poke::<Digit>(&self.least, self.place(root, digit), no_offer);
        }
    }

    fn place(&self, root: u32, #[comptime] digit: usize) -> usize {
        root as usize * comptime!(self.ranking.digits()) + digit
    }
}

#[cube]
fn word(edges: &Edges, entry: Entry, #[comptime] which: usize, #[comptime] words: usize) -> u32 {
    if comptime!(which == 0) {
        entry.extract(HIGH)
    } else if comptime!(which + 1 == words) {
        entry.extract(EDGE)
    } else {
        edges.key(entry.extract(EDGE)).low
    }
}
