//! The layers of a point, which all get the same weights.

use super::matrix::{Factors, Matrix};
use super::{Packet, Real};
use gridstep_core::prelude::*;

/// By member, layer and point.
#[arguments]
pub(crate) struct Ensemble {
    values: &mut [Real],
    members: usize,
    layers: usize,
    points: usize,
}

#[cube]
impl Ensemble {
    /// Each layer becomes its mean, plus its perturbations times `weights`. One whose mean is not
    /// below `largest` in magnitude lacks a value, and stays as it is.
    pub(super) fn update<G: Grid>(
        &mut self,
        point: u32,
        factors: &mut Factors,
        weights: &Matrix,
        largest: Real,
    ) {
        let layout = comptime!(weights.layout);
        let mut before = Matrix::new::<G>(layout);
        let mut after = Matrix::new::<G>(layout);
        let mut means = G::local::<Real>(layout.side);
        for first in range_stepped(0usize, self.layers, layout.side) {
            let layers = min(self.layers - first, layout.side);
            G::block_sync();
            for layer in range_stepped(G::lane(), layers, layout.lanes) {
                means[layer] = self.mean(point, first + layer);
            }
            G::block_sync();
            before.clear();
            #[unroll(layout.unrolls)]
            for nth in 0..comptime!(layout.turns() * layout.width) {
                let (layer, member) = corner(&before, nth);
                if layer < layers && means[layer].abs() < largest {
                    let mut packet = Packet::new(Real::from_int(0));
                    #[unroll]
                    for column in 0..layout.width {
                        if member + column < self.members {
                            let index = self.index(member + column, first + layer, point);
                            packet.insert(column, self.values[index] - means[layer]);
                        }
                    }
                    before.packets[nth] = packet;
                }
            }
            after.multiply::<G>(factors, &before, weights);
            #[unroll(layout.unrolls)]
            for nth in 0..comptime!(layout.turns() * layout.width) {
                let (layer, member) = corner(&after, nth);
                if layer < layers && means[layer].abs() < largest {
                    #[unroll]
                    for column in 0..layout.width {
                        if member + column < self.members {
                            let index = self.index(member + column, first + layer, point);
                            self.values[index] = means[layer] + after.packets[nth].extract(column);
                        }
                    }
                }
            }
        }
    }

    /// Summed about the first member, so that a large offset costs no digits.
    fn mean(&self, point: u32, layer: usize) -> Real {
        let origin = self.values[self.index(0usize, layer, point)];
        let mut sum = Real::from_int(0);
        for member in 1..self.members {
            sum += self.values[self.index(member, layer, point)] - origin;
        }
        origin + sum / Real::cast_from(self.members as u32)
    }

    fn index(&self, member: usize, layer: usize, point: u32) -> usize {
        (member * self.layers + layer) * self.points + point as usize
    }
}

/// The row and the first column of a lane's `nth` packet.
#[cube]
fn corner(matrix: &Matrix, nth: usize) -> (usize, usize) {
    let width = comptime!(matrix.layout.width);
    let (down, across) = matrix.patch(nth / width);
    (down * width + nth % width, across * width)
}
