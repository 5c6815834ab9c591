//! Finds the quadrilateral of a curvilinear lattice that holds a place, and the place's coordinates in it.
//!
//! Ranges of rows and columns are halved again and again, each with a box around its unit vectors. That needs no
//! order among the coordinates, so folds, poles and the date line are like anywhere else.

use crate::ocean::Place;
use std::ops::Range;

type Vector = [f64; 3];

/// The most quadrilaterals of a box that is not halved.
const LEAF: usize = 16;
/// How far a place may be beyond the lattice's edge, in steps, and beyond any other edge for rounding.
const BEYOND_EDGE: f64 = 0.5;
const ROUNDING: f64 = 1e-6;
/// The gap from a row's last cell to its first is closed if it is at most so many steps.
const WIDEST_SEAM: f64 = 1.5;
const NEWTON_STEPS: usize = 12;
/// NEMO writes these for both coordinates of the land that it leaves out.
const STAND_INS: [f64; 2] = [0.0, -1.0];

#[derive(Debug)]
pub(super) struct Mesh {
    columns: usize,
    /// NaN where a place is missing.
    vectors: Vec<Vector>,
    root: Node,
}

#[derive(Debug, Default)]
struct Node {
    /// The first rows and the first columns of its quadrilaterals.
    ranges: [Range<usize>; 2],
    least: Vector,
    most: Vector,
    halves: Vec<Node>,
}

impl Mesh {
    pub(super) fn new(columns: usize, lons: &[f64], lats: &[f64]) -> Self {
        let places = || lons.iter().zip(lats).map(|(&lon, &lat)| Place { lon, lat });
        let is_repeated = |&own: &Place| places().filter(|&place| place == own).count() > 2;
        let missing = Vec::from_iter(
            STAND_INS
                .map(|own| Place { lon: own, lat: own })
                .into_iter()
                .filter(is_repeated),
        );
        let vector = |place: Place| {
            if missing.contains(&place) || !place.is_valid() {
                [f64::NAN; 3]
            } else {
                place.vector()
            }
        };
        let mut mesh = Self {
            columns,
            vectors: places().map(vector).collect(),
            root: Node::default(),
        };
        mesh.root = mesh.node([0..lons.len() / columns - 1, 0..columns]);
        mesh
    }

    /// The two rows and the two columns around a place, with their weights.
    pub(super) fn around(&self, place: Place) -> Option<[[(usize, f64); 2]; 2]> {
        let (vector, mut pending) = (place.is_valid().then(|| place.vector())?, vec![&self.root]);
        let mut best: Option<(f64, [usize; 2], [f64; 2])> = None;
        while let Some(node) = pending.pop() {
            if !(0..3).all(|axis| (node.least[axis]..=node.most[axis]).contains(&vector[axis])) {
                continue;
            }
            if !node.halves.is_empty() {
                pending.extend(&node.halves);
                continue;
            }
            for first in quadrilaterals(&node.ranges) {
                let Some(shares) = self.corners(first).and_then(|own| coordinates(own, vector))
                else {
                    continue;
                };
                let beyond = shares
                    .iter()
                    .map(|own| (own - 0.5).abs() - 0.5)
                    .fold(0.0, f64::max);
                if beyond <= BEYOND_EDGE + ROUNDING && best.is_none_or(|own| beyond < own.0) {
                    best = Some((beyond, first, shares));
                }
            }
            if best.is_some_and(|own| own.0 <= ROUNDING) {
                break;
            }
        }
        let (_, [row, column], shares) = best?;
        let snapped = |own: f64| {
            if (own - own.round()).abs() <= ROUNDING {
                own.round()
            } else {
                own
            }
        };
        let [down, across] = shares.map(|own| snapped(own).clamp(0.0, 1.0));
        Some([
            [(row, 1.0 - down), (row + 1, down)],
            [
                (column, 1.0 - across),
                ((column + 1) % self.columns, across),
            ],
        ])
    }

    /// Those of the first row, and then those of the second. The last column has a quadrilateral only at a seam.
    fn corners(&self, [row, column]: [usize; 2]) -> Option<[Vector; 4]> {
        let at = |down: usize, column: usize| {
            self.vectors[(row + down) * self.columns + column % self.columns]
        };
        let step = |column| {
            distance(at(0, column), at(0, column + 1)) + distance(at(1, column), at(1, column + 1))
        };
        let is_open = column + 1 == self.columns
            && (column < 2 || step(column) > WIDEST_SEAM * step(column - 1).max(step(0)));
        let corners = [
            at(0, column),
            at(0, column + 1),
            at(1, column),
            at(1, column + 1),
        ];
        (!is_open && corners.iter().all(|own| !own[0].is_nan())).then_some(corners)
    }

    fn node(&self, ranges: [Range<usize>; 2]) -> Node {
        let (mut least, mut most, mut halves) = ([f64::MAX; 3], [f64::MIN; 3], Vec::new());
        let mut widen = |low: Vector, high: Vector| {
            (0..3).for_each(|axis| {
                (least[axis], most[axis]) = (least[axis].min(low[axis]), most[axis].max(high[axis]))
            });
        };
        if ranges[0].len() * ranges[1].len() > LEAF {
            let axis = usize::from(ranges[1].len() > ranges[0].len());
            let Range { start, end } = ranges[axis];
            for half in [start..start.midpoint(end), start.midpoint(end)..end] {
                let mut own = ranges.clone();
                own[axis] = half;
                halves.push(self.node(own));
            }
            halves.iter().for_each(|own| widen(own.least, own.most));
            // Models stretch some cells over land, and those are looked at last.
            halves.sort_by(|one, other| {
                distance(other.least, other.most).total_cmp(&distance(one.least, one.most))
            });
        } else {
            for corners in quadrilaterals(&ranges).filter_map(|own| self.corners(own)) {
                // That covers half a step beyond, and the sphere's bulge.
                let diagonal =
                    distance(corners[0], corners[3]).max(distance(corners[1], corners[2]));
                let spans = [0, 1, 2]
                    .map(|axis| widened(corners.map(|own| own[axis]), diagonal * diagonal / 2.0));
                widen(spans.map(|own| own[0]), spans.map(|own| own[1]));
            }
        }
        Node {
            ranges,
            least,
            most,
            halves,
        }
    }
}

fn quadrilaterals([rows, columns]: &[Range<usize>; 2]) -> impl Iterator<Item = [usize; 2]> {
    rows.clone()
        .flat_map(|row| columns.clone().map(move |column| [row, column]))
}

/// The shares down and across at which the bilinear blend of the corners points at a place, by Newton's method.
fn coordinates(corners: [Vector; 4], place: Vector) -> Option<[f64; 2]> {
    if corners.iter().any(|&own| dot(own, place) <= 0.0) {
        return None;
    }
    // Two directions across the place's vector.
    let one = cross(
        place,
        if place[2].abs() < 0.5 {
            [0.0, 0.0, 1.0]
        } else {
            [1.0, 0.0, 0.0]
        },
    );
    let [xs, ys] = [one, cross(place, one)].map(|axis| corners.map(|own| dot(own, axis)));
    if [xs, ys]
        .map(|own| widened(own, 0.0))
        .iter()
        .any(|own| own[0] > 0.0 || own[1] < 0.0)
    {
        return None;
    }
    let [mut down, mut across] = [0.5; 2];
    for _ in 0..NEWTON_STEPS {
        let blend = |own: [f64; 4]| {
            let twist = own[0] - own[1] - own[2] + own[3];
            let slopes = [
                own[2] - own[0] + twist * across,
                own[1] - own[0] + twist * down,
            ];
            (
                own[0] + slopes[0] * down + (own[1] - own[0]) * across,
                slopes,
            )
        };
        let ((x, dx), (y, dy)) = (blend(xs), blend(ys));
        let determinant = dx[0] * dy[1] - dx[1] * dy[0];
        let steps = [
            (x * dy[1] - y * dx[1]) / determinant,
            (y * dx[0] - x * dy[0]) / determinant,
        ];
        (down, across) = (down - steps[0], across - steps[1]);
        if steps[0].abs() + steps[1].abs() < ROUNDING / 100.0 {
            return Some([down, across]);
        }
    }
    None
}

/// The least and the most that a blend of the corners reaches, up to half a step beyond them, with a margin.
fn widened([one, two, three, four]: [f64; 4], margin: f64) -> [f64; 2] {
    let (least, most) = (
        one.min(two).min(three.min(four)),
        one.max(two).max(three.max(four)),
    );
    let room = 0.51 * (most - least) + (one - two - three + four).abs() + margin;
    [least - room, most + room]
}

fn dot(one: Vector, other: Vector) -> f64 {
    (0..3).map(|axis| one[axis] * other[axis]).sum()
}

fn cross(one: Vector, other: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(next, last)| one[next] * other[last] - one[last] * other[next])
}

fn distance(one: Vector, other: Vector) -> f64 {
    let apart = [0, 1, 2].map(|axis| one[axis] - other[axis]);
    dot(apart, apart).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The interpolated row and column, to two places.
    fn index(mesh: &Mesh, lon: f64, lat: f64) -> Option<[f64; 2]> {
        let mean = |own: [(usize, f64); 2]| {
            (own.iter()
                .map(|&(at, weight)| at as f64 * weight)
                .sum::<f64>()
                * 100.0)
                .round()
                / 100.0
        };
        Some(mesh.around(Place { lon, lat })?.map(mean))
    }

    fn mesh(rows: usize, columns: usize, place: impl Fn(f64, f64) -> (f64, f64)) -> Mesh {
        let cells =
            (0..rows * columns).map(|at| place((at / columns) as f64, (at % columns) as f64));
        let (lons, lats): (Vec<_>, Vec<_>) = cells.unzip();
        Mesh::new(columns, &lons, &lats)
    }

    #[test]
    fn a_rotated_region_crosses_the_date_line_and_ends_half_a_step_out() {
        let place = |row: f64, column: f64| {
            (
                (359.0 + 0.08 * column - 0.06 * row) % 360.0 - 180.0,
                0.06 * column + 0.08 * row + 3.0,
            )
        };
        let region = mesh(30, 40, place);
        for (at, right) in [
            ([7.25, 20.5], Some([7.25, 20.5])),
            ([29.4, 3.0], Some([29.0, 3.0])),
            ([5.0, 39.6], None),
        ] {
            let (lon, lat) = place(at[0], at[1]);
            assert_eq!(index(&region, lon, lat), right);
        }
    }

    #[test]
    fn the_pole_and_the_seam_are_inside() {
        let cap = mesh(4, 4, |row, column| {
            (
                (row - 1.5).atan2(column - 1.5).to_degrees(),
                90.0 - (row - 1.5).hypot(column - 1.5),
            )
        });
        assert_eq!(index(&cap, 77.0, 90.0), Some([1.5, 1.5]));
        let belt = mesh(3, 90, |row, column| (4.0 * column, row - 1.0));
        assert_eq!(index(&belt, -2.0, 0.0), Some([1.0, 44.5]));
    }

    #[test]
    fn land_without_a_place_holds_nothing() {
        let coast = mesh(6, 6, |row, column| {
            if row > 3.0 {
                (-1.0, -1.0)
            } else {
                (20.0 + column, 20.0 + row)
            }
        });
        assert_eq!(
            [index(&coast, 10.0, 10.0), index(&coast, 22.0, 22.0)],
            [None, Some([2.0, 2.0])]
        );
    }
}
