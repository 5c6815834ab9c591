//! Places on the Earth, and the cells in which they are looked for.

use super::kernel::search::SIDE;
use std::collections::HashSet;

/// The radius of the sphere on which distances are measured.
pub const EARTH_RADIUS_KM: f64 = 6371.0;
/// Covers the rounding of coordinates to `f32`.
const MARGIN: f64 = 2e-6;

/// In degrees. Longitudes may be in any range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    /// East of Greenwich.
    pub lon: f64,
    /// North of the equator.
    pub lat: f64,
}

impl Place {
    /// Along a great circle.
    pub fn distance_km(self, other: Self) -> f64 {
        let (one, other) = (self.vector(), other.vector());
        let norm = |sign: f64| {
            let squares = (0..3).map(|axis| (one[axis] + sign * other[axis]).powi(2));
            squares.sum::<f64>().sqrt()
        };
        2.0 * norm(-1.0).atan2(norm(1.0)) * EARTH_RADIUS_KM
    }

    pub(super) fn is_valid(self) -> bool {
        self.lon.is_finite() && self.lat.abs() <= 90.0
    }

    #[inline]
    pub(super) fn vector(self) -> [f64; 3] {
        // A remainder is exact, but slow.
        let turned = if self.lon.abs() < 720.0 {
            self.lon
        } else {
            self.lon % 360.0
        };
        let [lon, lat] = [turned, self.lat].map(sin_cos);
        [lat.1 * lon.1, lat.1 * lon.0, lat.0]
    }
}

/// Of fewer than 720 degrees, by the series of a quarter of the angle. The standard library's would take a third as long
/// as a whole analysis on a GPU.
#[inline]
fn sin_cos(degrees: f64) -> (f64, f64) {
    let turns = (degrees * (1.0 / 360.0) + 2.5) as i32 - 2;
    let angle = (degrees - 360.0 * f64::from(turns)).to_radians() / 4.0;
    let term = |(sin, cos): (f64, f64), nth: u32| {
        let factor = |first: u32| angle * angle * f64::from(first * (first + 1)).recip();
        (1.0 - sin * factor(2 * nth), 1.0 - cos * factor(2 * nth - 1))
    };
    let (ratio, cos) = [8, 7, 6, 5, 4, 3, 2, 1].into_iter().fold((1.0, 1.0), term);
    let doubled = |(sin, cos): (f64, f64)| (2.0 * sin * cos, 1.0 - 2.0 * sin * sin);
    doubled(doubled((angle * ratio, cos)))
}

/// A radius, as the device's search takes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    radians: f64,
    /// The straight distance between two unit vectors that are so far apart.
    chord: f64,
}

impl Reach {
    pub(super) fn new(radius_km: f64) -> Self {
        let radians = radius_km / EARTH_RADIUS_KM;
        // Past the antipode, everything is in reach.
        let chord = match radians < std::f64::consts::PI {
            true => 2.0 * (radians / 2.0).sin(),
            false => 3.0,
        };
        Self { radians, chord }
    }

    pub(super) fn cells_in_a_unit(self) -> f64 {
        (self.chord + MARGIN).recip().min(f64::from(SIDE / 2 - 2))
    }

    /// The search's first three.
    pub(super) fn constants(self) -> [f64; 3] {
        [
            self.cells_in_a_unit(),
            self.chord * self.chord,
            (2.0 / self.radians).min(1e18),
        ]
    }

    /// A test that holds for every place in reach of one of the `points`, and for none that is about three times as far.
    pub(super) fn around(self, points: impl Iterator<Item = Place>) -> impl Fn(Place) -> bool {
        const CELLS_IN_REACH: i32 = 2;
        let cells_in_a_unit = self.cells_in_a_unit().min(50.0) * f64::from(CELLS_IN_REACH);
        let cell_of = move |place: Place| {
            place
                .vector()
                .map(|own| (own * cells_in_a_unit).floor() as i32)
        };
        let steps = || -CELLS_IN_REACH..=CELLS_IN_REACH;
        let mut cells: HashSet<_> = points.map(cell_of).collect();
        for axis in 0..3 {
            let moved = |cell: [i32; 3], step| {
                std::array::from_fn(|nth| cell[nth] + step * i32::from(nth == axis))
            };
            cells = cells
                .iter()
                .flat_map(|&cell| steps().map(move |step| moved(cell, step)))
                .collect();
        }
        move |place| cells.contains(&cell_of(place))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sines_are_those_of_the_standard_library() {
        for degrees in (-7199..7200).map(|tenths| f64::from(tenths) / 10.0) {
            let (found, right) = (sin_cos(degrees), degrees.to_radians().sin_cos());
            assert!(
                (found.0 - right.0).hypot(found.1 - right.1) < 3e-15,
                "{degrees}"
            );
        }
    }

    #[test]
    fn distances_cross_the_pole_and_the_date_line() {
        let degrees = |(lon, lat), other: (f64, f64)| {
            let km = Place { lon, lat }.distance_km(Place {
                lon: other.0,
                lat: other.1,
            });
            ((km / EARTH_RADIUS_KM).to_degrees() * 1e9).round() / 1e9
        };
        assert_eq!(degrees((179.0, 0.0), (-178.0, 0.0)), 3.0);
        assert_eq!(degrees((20.0, 89.0), (560.0, 88.0)), 3.0);
        assert_eq!(degrees((0.0, 90.0), (77.0, -90.0)), 180.0);
    }
}
