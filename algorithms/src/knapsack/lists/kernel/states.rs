//! Lists in device memory.
//!
//! Each block writes its states to a segment of its own, so that a step needs no prefix sum over the grid.
//! A list is its segments in their order, and `starts` has the index of each one's first state.

use super::number::{Limb, Limbs, Number};
use gridstep_core::prelude::*;

/// A state's ancestor in the last list that was filed, and a bit for each item since then.
pub(super) type Tag = Vector<u32, Const<2>>;

/// The items from one filed list to the next.
pub(crate) const TAG_ITEMS: u32 = u32::BITS;

#[arguments]
pub(crate) struct States {
    #[host(u32)]
    pub(super) weights: &mut [Number],
    /// They count from one, so that any state beats a zero.
    #[host(u32)]
    pub(super) profits: &mut [Number],
    pub(super) tags: &mut [Tag],
    /// The room in a segment.
    pub(super) stride: usize,
}

/// A list whose first segment starts at `base`.
#[derive(CubeType)]
pub(super) struct Segments {
    pub(super) starts: Box<[u32]>,
    pub(super) count: usize,
    pub(super) base: usize,
    pub(super) stride: usize,
}

#[cube]
impl Segments {
    pub(super) fn start(&self, segment: usize) -> usize {
        self.starts[segment] as usize
    }

    pub(super) fn states(&self) -> usize {
        self.start(self.count)
    }

    /// The segment that holds a state.
    pub(super) fn find(&self, index: usize) -> usize {
        let (mut low, mut high) = (0usize, self.count);
        while low + 1 < high {
            let middle = (low + high) / 2;
            let is_reached = self.start(middle) <= index;
            low = select(is_reached, middle, low);
            high = select(is_reached, high, middle);
        }
        low
    }

    /// Where a state is, in `segment` or soon after.
    pub(super) fn place(&self, segment: usize, index: usize) -> usize {
        let mut own = segment;
        while self.start(own + 1) <= index {
            own += 1;
        }
        self.base + own * self.stride + index - self.start(own)
    }

    pub(super) fn locate(&self, index: usize) -> usize {
        self.place(self.find(index), index)
    }
}

/// Copies a list, a segment in each block, to segments of `each` states.
#[program]
pub(crate) fn repack<G: Grid>(
    limb: Declared<Limb>,
    limbs: DeclaredSize<Limbs>,
    from: &mut States,
    to: &mut States,
    starts: &[u32],
    base: usize,
    each: usize,
    at: &Step,
) {
    let block = at.block as usize;
    let (first, start) = (base + block * from.stride, starts[block] as usize);
    for nth in at.alone().share::<G>(starts[block + 1] as usize - start) {
        let place = (start + nth) / each * to.stride + (start + nth) % each;
        to.weights[place] = from.weights[first + nth];
        to.profits[place] = from.profits[first + nth];
        to.tags[place] = from.tags[first + nth];
    }
}
