//! Places on the Earth, and the cells in which the device looks for them.

/// The radius of the sphere on which distances are measured.
pub const EARTH_RADIUS_KM: f64 = 6371.0;
/// The most cells along an axis, for as many observations. So many make a table of 64 MB.
const MOST_SIDE: f64 = 256.0;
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

    pub(super) fn vector(self) -> [f64; 3] {
        // A remainder is exact, but slow.
        let turned = if self.lon.abs() < 720.0 {
            self.lon
        } else {
            self.lon % 360.0
        };
        let lon = turned.to_radians().sin_cos();
        let lat = self.lat.to_radians().sin_cos();
        [lat.1 * lon.1, lat.1 * lon.0, lat.0]
    }
}

/// Observations, sorted into the cells of a cube around them.
#[derive(Debug)]
pub(super) struct Cells {
    /// The observations, cell by cell.
    pub(super) order: Vec<usize>,
    pub(super) vectors: Vec<[f64; 3]>,
    pub(super) starts: Vec<u32>,
    pub(super) side: usize,
    /// Those of the search kernel.
    pub(super) constants: [f64; 6],
}

impl Cells {
    pub(super) fn new(places: &[Place], observations: &[usize], radius_km: f64) -> Self {
        let vectors = Vec::from_iter(observations.iter().map(|&nth| places[nth].vector()));
        let radians = radius_km / EARTH_RADIUS_KM;
        // Past the antipode, everything is in reach.
        let chord = if radians < std::f64::consts::PI {
            2.0 * (radians / 2.0).sin()
        } else {
            3.0
        };
        let along = |axis: usize| vectors.iter().map(move |vector| vector[axis]);
        let corner = [0, 1, 2].map(|axis| along(axis).fold(1.0, f64::min));
        let extent = (0..3)
            .map(|axis| along(axis).fold(-1.0, f64::max) - corner[axis])
            .fold(0.0, f64::max);
        let most = MOST_SIDE.min(4.0 * (vectors.len() as f64).cbrt() + 1.0);
        let width = (chord + MARGIN).max(extent / most);
        let side = (extent / width) as usize + 1;
        let cell_of = |vector: &[f64; 3]| {
            (0..3).fold(0, |cell, axis| {
                cell * side + ((vector[axis] - corner[axis]) / width) as usize
            })
        };

        let cells: Vec<_> = vectors.iter().map(cell_of).collect();
        let mut starts = vec![0u32; side.pow(3) + 2];
        cells.iter().for_each(|&cell| starts[cell + 2] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let mut sorted = vec![0; cells.len()];
        for (nth, &cell) in cells.iter().enumerate() {
            sorted[starts[cell + 1] as usize] = nth;
            starts[cell + 1] += 1;
        }
        let ([x, y, z], halves) = (corner, (2.0 / radians).min(1e30));
        Self {
            order: sorted.iter().map(|&nth| observations[nth]).collect(),
            vectors: sorted.iter().map(|&nth| vectors[nth]).collect(),
            starts,
            side,
            constants: [x, y, z, 1.0 / width, chord * chord, halves],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
