//! Loads of a lane's items from a row.

use super::view::widened;
use gridstep_core::prelude::*;

/// A compiler that knows a place to be below this can rule out that offsets from it wrap, and so makes them
/// part of the loads.
const LOW_PLACES: usize = 1 << 31;

/// A row within an array, of which a lane takes `items` values that are `gap` apart.
#[derive(CubeType)]
pub(super) struct Along {
    start: usize,
    len: usize,
    step: usize,
    #[cube(comptime)]
    items: usize,
    #[cube(comptime)]
    gap: usize,
}

#[cube]
impl Along {
    pub(super) fn new(
        start: usize,
        len: usize,
        step: usize,
        #[comptime] items: usize,
        #[comptime] gap: usize,
    ) -> Along {
        Along {
            start,
            len,
            step,
            items,
            gap,
        }
    }

    /// From the index `first` on. One past the end stands for the last.
    pub(super) fn load<From: Numeric, To: Numeric>(
        &self,
        values: &[From],
        first: usize,
        to: &mut [To],
    ) {
        let (items, gap) = comptime!((self.items, self.gap));
        let is_inside = first < self.len && self.len - first > comptime!((items - 1) * gap);
        if self.step == 1 && is_inside && self.start + first < LOW_PLACES {
            let from = (self.start + first) % LOW_PLACES;
            #[unroll]
            for item in 0..items {
                to[item] = widened::<From, To>(values[from + item * gap]);
            }
        } else {
            #[unroll]
            for item in 0..items {
                let index = min(first + item * gap, self.len - 1);
                to[item] = widened::<From, To>(values[self.start + index * self.step]);
            }
        }
    }
}
