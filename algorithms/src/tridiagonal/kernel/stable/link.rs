//! What is left of a run of rows once its inner unknowns are gone.

use crate::tridiagonal::kernel::real::Real;
use crate::tridiagonal::kernel::table::Table;
use gridstep_core::prelude::*;

/// A link is two rows of these words: the coefficients of the two unknowns at the run's start, those
/// of the two at its end, and the right-hand side.
pub(super) const ROW_WORDS: usize = 5;
pub(super) const START: usize = 0;
pub(super) const END: usize = 2;
pub(super) const LINK_RHS: usize = 4;
pub(crate) const LINK_WORDS: usize = 2 * ROW_WORDS;

pub(super) const EDGE_WORDS: usize = 4;

/// The unknowns on either side of a cut between two rows.
///
/// Beside each goes its *probe*: the solution for a made-up right-hand side, which is large if the
/// matrix is nearly singular, whatever the true right-hand side.
#[derive(CubeType)]
pub(super) struct Edge {
    pub(super) x_before: Real,
    pub(super) x_after: Real,
    pub(super) probe_before: Real,
    pub(super) probe_after: Real,
}

#[cube]
impl Edge {
    pub(super) fn read(nodes: &Table, word: usize, node: usize) -> Edge {
        Edge {
            x_before: nodes.get(word, node),
            x_after: nodes.get(word + 1, node),
            probe_before: nodes.get(word + 2, node),
            probe_after: nodes.get(word + 3, node),
        }
    }

    pub(super) fn write(&self, nodes: &mut Table, word: usize, node: usize) {
        nodes.set(word, node, self.x_before);
        nodes.set(word + 1, node, self.x_after);
        nodes.set(word + 2, node, self.probe_before);
        nodes.set(word + 3, node, self.probe_after);
    }

    pub(super) fn save(&self, words: &mut [Real], at: usize) {
        words[at] = self.x_before;
        words[at + 1] = self.x_after;
        words[at + 2] = self.probe_before;
        words[at + 3] = self.probe_after;
    }

    pub(super) fn swapped_if(&self, swaps: bool) -> Edge {
        Edge {
            x_before: select(swaps, self.x_after, self.x_before),
            x_after: select(swaps, self.x_before, self.x_after),
            probe_before: select(swaps, self.probe_after, self.probe_before),
            probe_after: select(swaps, self.probe_before, self.probe_after),
        }
    }

    /// What a row with these coefficients makes of the unknowns, and of the probes.
    pub(super) fn weighed(&self, before: Real, after: Real) -> (Real, Real) {
        (
            before * self.x_before + after * self.x_after,
            before * self.probe_before + after * self.probe_after,
        )
    }
}
