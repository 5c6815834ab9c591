//! The cells of the table that can matter.

use crate::knapsack::dense::instance::Instance;

/// After `i` items, only the capacities from `lowest(i)` to `highest(i)` need computing.
///
/// Above the band all those items fit, so a cell holds the sum of their profits. Below it, the items
/// still to come are too light to carry a cell's value up to one that is wanted. Kernels may leave
/// anything in cells below the band, since a cell inside never reads one.
#[derive(Clone, Debug)]
pub(crate) struct Band<'a> {
    pub(crate) instance: &'a Instance,
    /// The lowest capacity that is wanted of the last row.
    wanted: u64,
    weights: Vec<u64>,
    profits: Vec<u64>,
}

impl<'a> Band<'a> {
    pub(crate) fn new(instance: &'a Instance, wanted: u64) -> Self {
        let (mut weights, mut profits) = (vec![0u64], vec![0u64]);
        for (done, item) in instance.items.iter().enumerate() {
            weights.push(weights[done].saturating_add(item.weight));
            profits.push(profits[done].saturating_add(item.profit));
        }
        Self {
            instance,
            wanted: wanted.min(instance.capacity),
            weights,
            profits,
        }
    }

    pub(crate) fn lowest(&self, done: usize) -> usize {
        let to_come = self.weights[self.instance.items.len()] - self.weights[done];
        self.wanted.saturating_sub(to_come) as usize
    }

    pub(crate) fn highest(&self, done: usize) -> usize {
        self.weights[done].min(self.instance.capacity) as usize
    }

    /// The capacity from which the first `done` items all fit, and the value of such a cell.
    pub(crate) fn plateau(&self, done: usize) -> (u32, u64) {
        (
            self.weights[done].try_into().unwrap_or(u32::MAX),
            self.profits[done],
        )
    }
}
