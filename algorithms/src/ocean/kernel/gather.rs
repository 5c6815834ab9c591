//! The sums over a point's observations.

use super::layout::Layout;
use super::matrix::{Factors, Matrix};
use super::{Packet, Real, Value, Width};
use gridstep_core::collective::block_prefix_sum;
use gridstep_core::prelude::*;

#[arguments]
pub(crate) struct Nearby {
    /// For each observation, its members less their mean, and its value less that mean. Both are
    /// scaled by its error, the inflation and the number of members.
    perturbations: &[Vector<Value, Width>],
    innovations: &[Value],
    /// In halves of the vertical radius, if there is one.
    depths: &[Value],
    count: u32,
    /// Where each point's list starts, plus `base`, wrapping.
    offsets: &[u32],
    base: u32,
    observations: &[u32],
    /// In halves of the radius.
    distances: &[Value],
}

#[cube]
impl Nearby {
    /// The weighted sums of `y y'` and, in every column, of `y d`. It returns how many observations they have.
    pub(super) fn gather<G: Grid>(
        &self,
        point: u32,
        depth: Value,
        factors: &mut Factors,
        gram: &mut Matrix,
        projections: &mut Matrix,
    ) -> usize {
        let layout = comptime!(gram.layout);
        let (width, across) = comptime!((layout.width, layout.across()));
        // Each lane sums `y d` for the packets that it loads, which takes no local memory.
        let kept = comptime!(across.div_ceil(layout.lanes));
        let mut sums = G::private::<Packet>(kept);
        #[unroll]
        for packet in 0..kept {
            sums[packet] = Packet::new(Real::from_int(0));
        }
        let mut next = (self.offsets[point as usize] - self.base) as usize;
        let end = (self.offsets[point as usize + 1] - self.base) as usize;
        // A ring of the observations that have a weight, of which so many have come and so many gone.
        let ring = comptime!(layout.staged());
        let mut observations = G::local::<u32>(ring);
        let mut weights = G::local::<Real>(ring);
        let mut staged = 0usize;
        let mut added = 0usize;
        gram.clear();
        while next < end || added < staged {
            while next < end && staged - added < layout.depth {
                let (observation, weight) =
                    self.entry(min(next + G::lane(), end - 1), depth, layout);
                let mut is_kept = next + G::lane() < end;
                let mut before = G::lane();
                let mut count = min(end - next, layout.lanes);
                if comptime!(layout.is_vertical) {
                    is_kept = is_kept && weight > Real::from_int(0);
                    let (lower, all) = block_prefix_sum::<G, u32>(u32::cast_from(is_kept));
                    before = lower as usize;
                    count = all as usize;
                }
                if is_kept {
                    observations[(staged + before) % ring] = observation;
                    weights[(staged + before) % ring] = weight;
                }
                staged += count;
                next += layout.lanes;
            }
            let len = min(staged - added, layout.depth);
            let groups = (len + width - 1) / width;
            G::block_sync();
            for nth in range_stepped(G::lane(), groups * width * across, layout.lanes) {
                let (slot, packet) = (nth / across, nth % across);
                let at = (added + min(slot, len - 1)) % ring;
                let observation = observations[at] as usize;
                let weight = select(slot < len, weights[at], Real::from_int(0));
                let members = Packet::cast_from(self.perturbations[observation * across + packet]);
                let innovation = Packet::new(Real::cast_from(self.innovations[observation]));
                let weighted = members * Packet::new(weight);
                factors.set_left(slot / width, slot % width, packet, weighted);
                factors.set_right(slot / width, slot % width, packet, members);
                sums[packet % kept] = fma(weighted, innovation, sums[packet % kept]);
            }
            G::block_sync();
            gram.add_terms::<G>(&*factors, groups, layout.side);
            added += len;
        }
        add_up::<G>(projections, factors, &sums, kept);
        added
    }

    /// An observation of a list, and its weight at a depth.
    fn entry(&self, at: usize, depth: Value, #[comptime] layout: Layout) -> (u32, Real) {
        let observation = min(self.observations[at], self.count - 1);
        let mut weight = gaspari_cohn(Real::cast_from(self.distances[at]));
        if comptime!(layout.is_vertical) {
            let apart = Real::cast_from((self.depths[observation as usize] - depth).abs());
            weight *= gaspari_cohn(min(apart, Real::from_int(2)));
        }
        (observation, weight)
    }
}

/// Every column of `projections` becomes the total of the lanes' sums, of which each has `kept`.
#[cube]
fn add_up<G: Grid>(
    projections: &mut Matrix,
    factors: &mut Factors,
    sums: &[Packet],
    #[comptime] kept: usize,
) {
    let layout = comptime!(projections.layout);
    let (width, across) = comptime!((layout.width, layout.across()));
    let slots = comptime!(layout.lanes.div_ceil(across).min(layout.depth));
    G::block_sync();
    for nth in range_stepped(G::lane(), slots * across, layout.lanes) {
        let (slot, packet) = (nth / across, nth % across);
        factors.set_left(slot / width, slot % width, packet, sums[packet % kept]);
    }
    G::block_sync();
    #[unroll(layout.unrolls)]
    for turn in 0..comptime!(layout.turns()) {
        let (down, _) = projections.patch(turn);
        let mut total = Packet::new(Real::from_int(0));
        #[unroll]
        for slot in 0..slots {
            total += factors.left(slot / width, slot % width, down);
        }
        #[unroll]
        for row in 0..width {
            projections.packets[turn * width + row] = Packet::new(total.extract(row));
        }
    }
}

/// Equation 4.10 of Gaspari and Cohn (1999), up to 2. Its outer piece is factored, so that nothing
/// cancels near that end.
#[cube]
pub(super) fn gaspari_cohn(z: Real) -> Real {
    let (one, two) = (Real::from_int(1), Real::from_int(2));
    let cubic = Real::from_int(15) + z * (Real::from_int(12) - Real::from_int(6) * z);
    let inner = Real::from_int(24) + z * z * (z * cubic - Real::from_int(40));
    let square = (two - z) * (two - z);
    let outer = square * square * (two * z * (z + two) - one);
    select(z <= one, inner, outer) / (Real::from_int(24) * max(z, one))
}
