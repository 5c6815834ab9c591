//! Records of a few numbers, in a lane's or a block's memory.

use super::real::Real;
use gridstep_core::prelude::*;

/// All records' first words, then all their second ones, so that neighbours lie side by side.
#[derive(CubeType)]
pub(super) struct Table {
    words: Box<[Real]>,
    #[cube(comptime)]
    records: usize,
}

#[cube]
impl Table {
    pub(super) fn private<G: Grid>(#[comptime] words: usize, #[comptime] records: usize) -> Table {
        Table {
            words: G::private::<Real>(comptime!(words * records)),
            records,
        }
    }

    pub(super) fn local<G: Grid>(#[comptime] words: usize, #[comptime] records: usize) -> Table {
        Table {
            words: G::local::<Real>(comptime!(words * records)),
            records,
        }
    }

    pub(super) fn get(&self, word: usize, record: usize) -> Real {
        self.words[word * self.records + record]
    }

    pub(super) fn set(&mut self, word: usize, record: usize, value: Real) {
        self.words[word * self.records + record] = value;
    }

    pub(super) fn replace_if(&mut self, condition: bool, word: usize, record: usize, value: Real) {
        let kept = self.get(word, record);
        self.set(word, record, select(condition, value, kept));
    }
}
