//! The longitudes or the latitudes of a regular lattice, and linear interpolation along them.

use crate::ocean::Reason;
use gridstep_core::Result;

/// Coordinates from the first, in the direction in which they rise.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Axis {
    origin: f64,
    sign: f64,
    offsets: Vec<f64>,
    is_angle: bool,
}

impl Axis {
    pub(super) fn new(axis: &'static str, coordinates: &[f64], is_angle: bool) -> Result<Self> {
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

    pub(super) fn around(&self, coordinate: f64) -> Option<[(usize, f64); 2]> {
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
    use crate::ocean::Lattice;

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
