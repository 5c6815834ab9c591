//! The levels of a variable, and interpolation between them.

use super::Reason;
use gridstep_core::{Result, check_length};
use std::sync::Arc;

/// A single level stands for the water within so many metres of it.
const SINGLE_LEVEL_REACH_M: f64 = 10.0;

/// The levels of one variable, which are layers of an [`Ensemble`](super::Ensemble) in turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Levels {
    count: usize,
    /// None, one for each level, or one for each level and cell.
    depths: Arc<[f64]>,
}

impl Levels {
    /// So many, whose depths are not known.
    pub fn counted(count: usize) -> Self {
        Self {
            count,
            depths: Arc::new([]),
        }
    }

    /// At so many metres below the surface, which may rise or fall.
    pub fn at(depths: &[f64]) -> Result<Self> {
        Self::by_cell(depths.len(), depths)
    }

    /// So many whose depths follow the terrain, by level and then by cell. A dry cell's may be NaN.
    pub fn by_cell(count: usize, depths: &[f64]) -> Result<Self> {
        let bad = |index| {
            Err(Reason::BadAxis {
                axis: "depths",
                index,
            }
            .into())
        };
        if count == 0 || depths.is_empty() {
            return bad(0);
        }
        let cells = depths.len().div_ceil(count);
        check_length("array of depths", depths.len(), count * cells)?;
        for cell in (0..cells).filter(|&cell| cells == 1 || !depths[cell].is_nan()) {
            let depth = |level: usize| depths[level * cells + cell];
            let sign = (depth(1.min(count - 1)) - depth(0)).signum();
            let is_in_order =
                |level: usize| level == 0 || sign * (depth(level) - depth(level - 1)) > 0.0;
            if let Some(level) =
                (0..count).find(|&own| !depth(own).is_finite() || !is_in_order(own))
            {
                return bad(level);
            }
        }
        Ok(Self {
            count,
            depths: depths.into(),
        })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// That of a level in a cell, if it is known.
    pub fn depth(&self, level: usize, cell: usize) -> Option<f64> {
        let at = if self.is_by_cell() {
            level * self.cells() + cell
        } else {
            level
        };
        self.depths.get(at).copied().filter(|own| !own.is_nan())
    }

    pub(super) fn has_depths(&self) -> bool {
        !self.depths.is_empty()
    }

    pub(super) fn is_by_cell(&self) -> bool {
        self.depths.len() > self.count
    }

    pub(super) fn cells(&self) -> usize {
        self.depths.len() / self.count
    }

    /// The two levels around a depth, with their weights. The top level stands for all water above it, unless
    /// that is deeper than the next level is below.
    pub(super) fn around(&self, depth: f64, cell: usize) -> Option<[(usize, f64); 2]> {
        let last = self.count - 1;
        let is_upwards = self.depth(0, cell)? > self.depth(last, cell)?;
        let level = |nth: usize| if is_upwards { last - nth } else { nth };
        let at = |nth: usize| self.depth(level(nth), cell).unwrap_or(f64::NAN);
        let between =
            |upper, lower, share: f64| Some([(level(upper), 1.0 - share), (level(lower), share)]);
        if last == 0 {
            return between(0, 0, 0.0).filter(|_| (depth - at(0)).abs() <= SINGLE_LEVEL_REACH_M);
        }
        match (0..=last).find(|&nth| at(nth) >= depth)? {
            0 => between(0, 0, 0.0)
                .filter(|_| depth == at(0) || (depth >= 0.0 && at(0) <= at(1) - at(0))),
            lower => between(
                lower - 1,
                lower,
                (depth - at(lower - 1)) / (at(lower) - at(lower - 1)),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_are_interpolated_whichever_way_they_run() {
        let level = |depths: &[f64], depth| {
            let around = Levels::at(depths).unwrap().around(depth, 0)?;
            Some(
                around
                    .iter()
                    .map(|&(own, weight)| own as f64 * weight)
                    .sum::<f64>(),
            )
        };
        let depths = [-1.0, 0.0, 10.0, 115.0, 116.0];
        assert_eq!(
            depths.map(|own| level(&[5.0, 15.0, 115.0], own)),
            [None, Some(0.0), Some(0.5), Some(2.0), None]
        );
        assert_eq!(
            depths.map(|own| level(&[115.0, 15.0, 5.0], own)),
            [None, Some(2.0), Some(1.5), Some(0.0), None]
        );
        assert_eq!(
            [50.0, 100.0].map(|own| level(&[100.0, 110.0], own)),
            [None, Some(0.0)]
        );
        assert_eq!([4.0, 11.0].map(|own| level(&[0.0], own)), [Some(0.0), None]);
        assert!(Levels::at(&[0.0, 9.0, 5.0]).is_err());
    }
}
