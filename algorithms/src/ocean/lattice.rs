//! A grid of longitudes by latitudes, and bilinear interpolation on it.

use super::{Place, Reason};
use gridstep_core::Result;

/// A row of points for each latitude, with one for each longitude.
///
/// Both may rise or fall, at any spacing, and longitudes may cross the date line. If they go round
/// the Earth, the last is a neighbour of the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    lons: Vec<f64>,
    lats: Vec<f64>,
    /// Of the longitudes and of the latitudes.
    axes: [Axis; 2],
}

/// Coordinates from the first, in the direction in which they rise.
#[derive(Clone, Debug, PartialEq)]
struct Axis {
    origin: f64,
    sign: f64,
    offsets: Vec<f64>,
    is_angle: bool,
}

impl Lattice {
    /// In degrees. Neighbouring longitudes must be less than half a turn apart.
    pub fn new(lons: &[f64], lats: &[f64]) -> Result<Self> {
        let axes = [
            Axis::new("longitudes", lons, true)?,
            Axis::new("latitudes", lats, false)?,
        ];
        match lats.iter().position(|lat| lat.abs() > 90.0) {
            Some(row) => Err(Reason::BadPoint {
                point: row * lons.len(),
            }
            .into()),
            None => Ok(Self {
                lons: lons.to_vec(),
                lats: lats.to_vec(),
                axes,
            }),
        }
    }

    /// The longitudes.
    pub fn lons(&self) -> &[f64] {
        &self.lons
    }

    /// The latitudes.
    pub fn lats(&self) -> &[f64] {
        &self.lats
    }

    pub(super) fn cells(&self) -> usize {
        self.lons.len().saturating_mul(self.lats.len())
    }

    pub(super) fn place(&self, cell: usize) -> Place {
        Place {
            lon: self.lons[cell % self.lons.len()],
            lat: self.lats[cell / self.lons.len()],
        }
    }

    /// The four cells around a place, with their weights. It may be half a step beyond the edge.
    pub(super) fn corners(&self, place: Place) -> Option<[(usize, f64); 4]> {
        let columns = self.axes[0].around(place.lon)?;
        let rows = self.axes[1].around(place.lat)?;
        Some(std::array::from_fn(|nth| {
            let ((row, down), (column, across)) = (rows[nth / 2], columns[nth % 2]);
            (row * self.lons.len() + column, down * across)
        }))
    }
}

impl Axis {
    fn new(axis: &'static str, coordinates: &[f64], is_angle: bool) -> Result<Self> {
        let step = |pair: &[f64]| match is_angle {
            true => (pair[1] - pair[0] + 180.0).rem_euclid(360.0) - 180.0,
            false => pair[1] - pair[0],
        };
        let bad = |index| Reason::BadAxis { axis, index };
        let origin = coordinates.first().filter(|first| first.is_finite());
        let origin = *origin.ok_or(bad(0))?;
        let sign = coordinates.get(..2).map_or(1.0, |pair| step(pair).signum());
        let mut offsets = vec![0.0];
        for (before, pair) in coordinates.windows(2).enumerate() {
            match sign * step(pair) {
                step if step > 0.0 && step.is_finite() => offsets.push(offsets[before] + step),
                _ => return Err(bad(before + 1).into()),
            }
        }
        Ok(Self {
            origin,
            sign,
            offsets,
            is_angle,
        })
    }

    fn around(&self, coordinate: f64) -> Option<[(usize, f64); 2]> {
        let (offsets, last) = (&self.offsets, self.offsets.len() - 1);
        let steps = [
            offsets[last.min(1)],
            offsets[last] - offsets[last.saturating_sub(1)],
        ];
        let between = |low, high, share: f64| Some([(low, 1.0 - share), (high, share)]);
        let mut offset = self.sign * (coordinate - self.origin);
        if self.is_angle {
            let gap = 360.0 - offsets[last];
            offset = offset.rem_euclid(360.0);
            if offset > offsets[last] && gap < 1.5 * steps[0].max(steps[1]) {
                return between(last, 0, (offset - offsets[last]) / gap);
            } else if offset > offsets[last] + gap / 2.0 && gap > 0.0 {
                offset -= 360.0;
            }
        }
        match offsets.partition_point(|&own| own <= offset) {
            0 => between(0, 0, 0.0).filter(|_| -offset <= steps[0] / 2.0),
            above if above > last => {
                between(last, last, 0.0).filter(|_| offset - offsets[last] <= steps[1] / 2.0)
            }
            above => between(
                above - 1,
                above,
                (offset - offsets[above - 1]) / (offsets[above] - offsets[above - 1]),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The interpolated column, or row.
    fn index(coordinates: &[f64], is_angle: bool, at: f64) -> Option<f64> {
        let around = Axis::new("", coordinates, is_angle).unwrap().around(at)?;
        Some(
            around
                .iter()
                .map(|(index, weight)| *index as f64 * weight)
                .sum(),
        )
    }

    #[test]
    fn a_whole_turn_is_closed() {
        let found =
            [45.0, 292.5, -22.5, 765.0].map(|lon| index(&[0.0, 90.0, 180.0, 270.0], true, lon));
        assert_eq!(found, [0.5, 2.25, 0.75, 0.5].map(Some));
    }

    #[test]
    fn a_region_ends_half_a_step_beyond_its_edge() {
        let found = [164.0, 166.0, 185.0, -166.0, -164.0]
            .map(|lon| index(&[170.0, 180.0, -170.0], true, lon));
        assert_eq!(found, [None, Some(0.0), Some(1.5), Some(2.0), None]);
        let found =
            [36.0, 25.0, 5.0, -11.0, f64::NAN].map(|lat| index(&[30.0, 20.0, 0.0], false, lat));
        assert_eq!(found, [None, Some(0.5), Some(1.75), None, None]);
    }

    #[test]
    fn an_axis_that_turns_back_is_refused() {
        let bad = |axis, index| Err(Reason::BadAxis { axis, index }.into());
        assert_eq!(Lattice::new(&[0.0, 2.0, 1.0], &[0.0]), bad("longitudes", 2));
        assert_eq!(Lattice::new(&[0.0], &[]), bad("latitudes", 0));
    }
}
