//! The layers of a point. Those of a *level* get the same weights.

use super::matrix::{Factors, Matrix};
use super::{Packet, Real, Value};
use gridstep_core::prelude::*;

/// By member, layer and point.
#[arguments]
pub(crate) struct Ensemble {
    values: &mut [Value],
    members: usize,
    layers: usize,
    points: usize,
    /// The layers, level by level, and where those of each level start.
    by_level: &[u32],
    level_starts: &[u32],
    /// In halves of the vertical radius: one for each level, or one for each level and point.
    depths: &[Value],
    has_depths_by_point: bool,
}

#[cube]
impl Ensemble {
    pub(super) fn depth(&self, point: u32, level: usize) -> Value {
        self.depths[select(
            self.has_depths_by_point,
            level * self.points + point as usize,
            level,
        )]
    }

    /// Whether the first member has a value below `largest` in magnitude there.
    pub(super) fn may_be_wet(&self, point: u32, level: usize, largest: Real) -> bool {
        let mut is_wet = false;
        for nth in self.level_starts[level]..self.level_starts[level + 1] {
            is_wet = is_wet || self.value(0usize, nth as usize, point).abs() < largest;
        }
        is_wet
    }

    /// Each layer of a level becomes its mean, plus its perturbations times `weights`. One whose mean is not
    /// below `largest` in magnitude lacks a value, and stays as it is.
    pub(super) fn update<G: Grid>(
        &mut self,
        point: u32,
        level: usize,
        factors: &mut Factors,
        weights: &Matrix,
        largest: Real,
        relaxation: Real,
    ) {
        let layout = comptime!(weights.layout);
        let mut before = Matrix::new::<G>(layout);
        let mut after = Matrix::new::<G>(layout);
        let mut means = G::local::<Real>(layout.side);
        let mut spreads = G::local::<Real>(layout.side);
        let (relaxes, end) = (
            relaxation > Real::from_int(0),
            self.level_starts[level + 1] as usize,
        );
        for first in range_stepped(self.level_starts[level] as usize, end, layout.side) {
            let layers = min(end - first, layout.side);
            G::block_sync();
            for layer in range_stepped(G::lane(), layers, layout.lanes) {
                means[layer] = self.mean(point, first + layer);
                if relaxes {
                    spreads[layer] = self.spread(point, first + layer, means[layer]);
                }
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
                            packet.insert(
                                column,
                                self.value(member + column, first + layer, point) - means[layer],
                            );
                        }
                    }
                    before.packets[nth] = packet;
                }
            }
            after.multiply_rows::<G>(factors, &before, weights, layers);
            #[unroll(layout.unrolls)]
            for nth in 0..comptime!(layout.turns() * layout.width) {
                let (layer, member) = corner(&after, nth);
                if layer < layers && means[layer].abs() < largest {
                    #[unroll]
                    for column in 0..layout.width {
                        if member + column < self.members {
                            let value = means[layer] + after.packets[nth].extract(column);
                            self.set(member + column, first + layer, point, value);
                        }
                    }
                }
            }
            if relaxes {
                G::storage_sync();
                for layer in range_stepped(G::lane(), layers, layout.lanes) {
                    if means[layer].abs() < largest {
                        self.relax(point, first + layer, spreads[layer], relaxation);
                    }
                }
            }
        }
    }

    /// Equation 3 of Whitaker and Hamill (2012): the spread goes that part of the way back to the `prior` one.
    fn relax(&mut self, point: u32, nth: usize, prior: Real, relaxation: Real) {
        let mean = self.mean(point, nth);
        let spread = self.spread(point, nth, mean);
        if spread > Real::from_int(0) {
            let growth = relaxation * (prior - spread) / spread;
            for member in 0..self.members {
                let value = self.value(member, nth, point);
                self.set(member, nth, point, value + growth * (value - mean));
            }
        }
    }

    /// Summed about the first member, so that a large offset costs no digits.
    fn mean(&self, point: u32, nth: usize) -> Real {
        let origin = self.value(0usize, nth, point);
        let mut sum = Real::from_int(0);
        for member in 1..self.members {
            sum += self.value(member, nth, point) - origin;
        }
        origin + sum / Real::cast_from(self.members as u32)
    }

    /// Up to a factor.
    fn spread(&self, point: u32, nth: usize, mean: Real) -> Real {
        let mut sum = Real::from_int(0);
        for member in 0..self.members {
            let apart = self.value(member, nth, point) - mean;
            sum += apart * apart;
        }
        sum.sqrt()
    }

    /// Of the layer that is the `nth` by level.
    fn value(&self, member: usize, nth: usize, point: u32) -> Real {
        Real::cast_from(self.values[self.index(member, nth, point)])
    }

    fn set(&mut self, member: usize, nth: usize, point: u32, value: Real) {
        let index = self.index(member, nth, point);
        self.values[index] = Value::cast_from(value);
    }

    fn index(&self, member: usize, nth: usize, point: u32) -> usize {
        (member * self.layers + self.by_level[nth] as usize) * self.points + point as usize
    }
}

/// The row and the first column of a lane's `nth` packet.
#[cube]
fn corner(matrix: &Matrix, nth: usize) -> (usize, usize) {
    let width = comptime!(matrix.layout.width);
    let (down, across) = matrix.patch(nth / width);
    (down * width + nth % width, across * width)
}
