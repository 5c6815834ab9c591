//! The sums over a point's observations.

use super::matrix::{Factors, Matrix};
use super::{Packet, Real};
use cubecl::prelude::*;
use gridstep_core::Grid;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Nearby {
    /// For each observation, its members less their mean, and its value less that mean. Both are
    /// scaled by its error, the inflation and the number of members.
    perturbations: Box<[Packet]>,
    innovations: Box<[Real]>,
    count: u32,
    /// Where each point's list starts, plus `base`, wrapping.
    offsets: Box<[u32]>,
    base: u32,
    observations: Box<[u32]>,
    /// In halves of the radius.
    distances: Box<[Real]>,
}

#[cube]
impl Nearby {
    /// The weighted sums of `y y'` and, in every column, of `y d`.
    pub(super) fn gather<G: Grid>(
        &self,
        point: u32,
        factors: &mut Factors,
        squares: &mut Matrix,
        pulls: &mut Matrix,
    ) {
        let layout = comptime!(squares.layout);
        let (width, across, loads) = comptime!((layout.width, layout.across(), layout.loads()));
        let mut innovations = G::local::<Real>(layout.depth);
        let mut members = G::private::<Packet>(loads);
        let mut innovation = G::private::<Real>(loads);
        let mut distance = G::private::<Real>(loads);
        let start = (self.offsets[point as usize] - self.base) as usize;
        let end = (self.offsets[point as usize + 1] - self.base) as usize;
        squares.clear();
        pulls.clear();
        for first in range_stepped(start, end, layout.depth) {
            let groups = (min(end - first, layout.depth) + width - 1) / width;
            G::block_sync();
            for share in range_stepped(G::lane(), groups * width * across, loads * layout.lanes) {
                // Nothing is stored before all is asked for, so the trips to memory overlap.
                #[unroll]
                for load in 0..loads {
                    let nth = share + load * layout.lanes;
                    let at = min(first + nth / across, end - 1);
                    let observation = min(self.observations[at], self.count - 1) as usize;
                    members[load] = self.perturbations[observation * across + nth % across];
                    innovation[load] = self.innovations[observation];
                    distance[load] = self.distances[at];
                }
                #[unroll]
                for load in 0..loads {
                    let nth = share + load * layout.lanes;
                    let (slot, packet) = (nth / across, nth % across);
                    let weight = select(
                        first + slot < end,
                        gaspari_cohn(distance[load]),
                        Real::from_int(0),
                    );
                    factors.set_left(
                        slot / width,
                        slot % width,
                        packet,
                        members[load] * Packet::new(weight),
                    );
                    factors.set_right(slot / width, slot % width, packet, members[load]);
                    if packet == 0 {
                        innovations[slot] = innovation[load];
                    }
                }
            }
            G::block_sync();
            squares.add_terms::<G>(&*factors, groups);
            add_pulls(pulls, &*factors, &innovations, groups);
        }
    }
}

#[cube]
fn add_pulls(pulls: &mut Matrix, factors: &Factors, innovations: &[Real], groups: usize) {
    let layout = comptime!(pulls.layout);
    #[unroll(layout.unrolls())]
    for turn in 0..comptime!(layout.turns()) {
        let (down, _) = pulls.patch(turn);
        let mut sum = Packet::new(Real::from_int(0));
        for group in 0..groups {
            #[unroll]
            for term in 0..layout.width {
                let innovation = Packet::new(innovations[group * layout.width + term]);
                sum = fma(factors.left(group, term, down), innovation, sum);
            }
        }
        #[unroll]
        for row in 0..layout.width {
            pulls.packets[turn * layout.width + row] += Packet::new(sum.extract(row));
        }
    }
}

/// Equation 4.10 of Gaspari and Cohn (1999), up to 2. Its outer piece is factored, so that nothing
/// cancels near that end.
#[cube]
fn gaspari_cohn(z: Real) -> Real {
    let (one, two) = (Real::from_int(1), Real::from_int(2));
    let cubic = Real::from_int(15) + z * (Real::from_int(12) - Real::from_int(6) * z);
    let inner = Real::from_int(24) + z * z * (z * cubic - Real::from_int(40));
    let square = (two - z) * (two - z);
    let outer = square * square * (two * z * (z + two) - one);
    select(z <= one, inner, outer) / (Real::from_int(24) * max(z, one))
}
