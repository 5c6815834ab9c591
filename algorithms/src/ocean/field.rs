//! An ensemble on a lattice, and what it says of a place.

use super::{Domain, Fate, Lattice, Levels, Observation, Real, Size};
use gridstep_core::{Result, check_length};
use std::ops::Range;

/// Values by member, layer, latitude and longitude. Where any member has NaN, that layer is land.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble<F> {
    pub(super) domain: Domain,
    /// The cells that it has values for, in order, unless it has all.
    held: Option<Vec<usize>>,
    /// Its points are those cells.
    pub(super) size: Size,
    pub(super) values: Vec<F>,
    /// By layer and point.
    is_wet: Vec<bool>,
}

/// How an observation is interpolated from a member.
#[derive(Debug)]
pub(super) struct Stencil {
    /// Places among a member's values, with weights that add up to one.
    terms: Vec<(usize, f64)>,
    /// The observation's own, or else that of its layer there, or else NaN.
    pub(super) depth: f64,
}

impl<F: Real> Ensemble<F> {
    /// Fails unless there are just enough `values`. Its layers are the levels of one variable, at unknown depths.
    pub fn new(lattice: Lattice, members: usize, layers: usize, values: Vec<F>) -> Result<Self> {
        Self::of_cells(
            Domain::new(lattice, members, vec![Levels::counted(layers)])?,
            None,
            values,
        )
    }

    /// The same, with its layers as the levels of some variables in turn.
    pub fn with_variables(self, variables: Vec<Levels>) -> Result<Self> {
        let domain = Domain::new(self.domain.lattice.clone(), self.size.members, variables)?;
        check_length(
            "levels of the variables",
            domain.size.layers,
            self.size.layers,
        )?;
        Ok(Self { domain, ..self })
    }

    pub(super) fn of_cells(
        domain: Domain,
        held: Option<Vec<usize>>,
        values: Vec<F>,
    ) -> Result<Self> {
        let points = held.as_ref().map_or(domain.size.points, Vec::len);
        let size = Size {
            points,
            ..domain.size
        };
        check_length("ensemble", values.len(), size.values())?;
        let mut is_wet = vec![true; size.layers * points];
        for member in values.chunks(is_wet.len().max(1)) {
            for (is_wet, value) in is_wet.iter_mut().zip(member) {
                *is_wet &= value.widened().is_finite();
            }
        }
        Ok(Self {
            domain,
            held,
            size,
            values,
            is_wet,
        })
    }

    /// Its shape.
    pub fn domain(&self) -> &Domain {
        &self.domain
    }

    /// Where its cells are.
    pub fn lattice(&self) -> &Lattice {
        &self.domain.lattice
    }

    /// By member, layer, latitude and longitude.
    pub fn values(&self) -> &[F] {
        &self.values
    }

    /// As [`values`](Self::values), with no copy.
    pub fn into_values(self) -> Vec<F> {
        self.values
    }

    /// The root mean square of the observations less the mean of the members, over those that can be compared
    /// with it, if there are any. Gross errors are among them.
    pub fn misfit(&self, observations: &[Observation]) -> Option<f64> {
        let square = |observation: &Observation| {
            self.domain.check(std::slice::from_ref(observation)).ok()?;
            let [mean, _] = self.moments(&self.stencil(observation).ok()?);
            Some((observation.value - mean).powi(2))
        };
        let add = |(count, sum), square| (count + 1.0, sum + square);
        let (count, sum) = observations.iter().filter_map(square).fold((0.0, 0.0), add);
        (count > 0.0).then(|| f64::sqrt(sum / count))
    }

    /// That of an observation which the domain has checked. Each corner is interpolated in depth, and those
    /// that are wet there share the weight of the others.
    pub(super) fn stencil(&self, observation: &Observation) -> std::result::Result<Stencil, Fate> {
        if let Some(fate) = observation.defect() {
            return Err(fate);
        }
        let corners = self
            .domain
            .lattice
            .corners(observation.place)
            .ok_or(Fate::OffGrid)?;
        let (variable, level) = self.domain.subject(observation);
        let (levels, first) = (
            &self.domain.variables[variable],
            self.domain.first_layer(variable),
        );
        let (mut terms, mut fate, mut depths) = (Vec::with_capacity(8), Fate::OnLand, 0.0);
        for (cell, weight) in corners.into_iter().filter(|own| own.1 > 0.0) {
            let point = self.point_of(cell);
            let at = |level: usize| (first + level) * self.size.points + point;
            let around = match level {
                Some(level) => Some([(level, 1.0), (level, 0.0)]),
                None => observation
                    .depth
                    .and_then(|depth| levels.around(depth, cell)),
            };
            let own = around.map(|own| own.into_iter().filter(|own| own.1 > 0.0));
            match own {
                Some(own) if own.clone().all(|(level, _)| self.is_wet[at(level)]) => {
                    terms.extend(own.map(|(level, share)| (at(level), weight * share)));
                    depths += weight
                        * level
                            .and_then(|own| levels.depth(own, cell))
                            .unwrap_or(f64::NAN);
                }
                _ if !(0..levels.count()).any(|own| self.is_wet[at(own)]) => {}
                Some(_) => fate = fate.max(Fate::BelowBottom),
                None => fate = Fate::OutsideLevels,
            }
        }
        let total: f64 = terms.iter().map(|own| own.1).sum();
        terms.iter_mut().for_each(|own| own.1 /= total);
        let depth = observation.depth.unwrap_or(depths / total);
        if terms.is_empty() {
            Err(fate)
        } else {
            Ok(Stencil { terms, depth })
        }
    }

    /// What each member gives for an observation.
    pub(super) fn views(&self, stencil: &Stencil) -> impl Iterator<Item = f64> + Clone {
        let view = |member: &[F]| {
            stencil
                .terms
                .iter()
                .map(|&(at, weight)| member[at].widened() * weight)
                .sum()
        };
        self.values.chunks(self.is_wet.len()).map(view)
    }

    /// The mean of those, and their standard deviation.
    pub(super) fn moments(&self, stencil: &Stencil) -> [f64; 2] {
        moments(&Vec::from_iter(self.views(stencil)))
    }

    /// A member's values in each layer of some cells that are held.
    pub(super) fn layers(&self, member: usize, cells: Range<usize>) -> impl Iterator<Item = &[F]> {
        let Size { layers, points, .. } = self.size;
        let (first, len) = (
            member * layers * points + self.point_of(cells.start),
            cells.len(),
        );
        (0..layers).map(move |layer| &self.values[first + layer * points..][..len])
    }

    /// The mean of the members in those, by layer and cell.
    pub(super) fn means(&self, cells: Range<usize>) -> Vec<f64> {
        let count = self.size.members as f64;
        let sums = self.sums(cells, |value, _| value);
        sums.into_iter().map(|sum| sum / count).collect()
    }

    /// The same for their standard deviation.
    pub(super) fn spreads(&self, cells: Range<usize>) -> Vec<f64> {
        let (means, freedom) = (self.means(cells.clone()), (self.size.members - 1) as f64);
        let sums = self.sums(cells, |value, at| (value - means[at]).powi(2));
        sums.into_iter().map(|sum| (sum / freedom).sqrt()).collect()
    }

    /// A `term` takes a value and the place of its sum. Members take turns, since a cell's values lie far apart.
    fn sums(&self, cells: Range<usize>, term: impl Fn(f64, usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.size.layers * cells.len()];
        for member in 0..self.size.members {
            for (layer, values) in self.layers(member, cells.clone()).enumerate() {
                let first = layer * cells.len();
                for (nth, (sum, value)) in sums[first..].iter_mut().zip(values).enumerate() {
                    *sum += term(value.widened(), first + nth);
                }
            }
        }
        sums
    }

    /// The points that have a wet layer.
    pub(super) fn wet_points(&self) -> Vec<usize> {
        let points = self.size.points;
        let has_wet_layer =
            |&point: &usize| self.is_wet[point..].iter().step_by(points).any(|&is| is);
        (0..points).filter(has_wet_layer).collect()
    }

    pub(super) fn cell_of(&self, point: usize) -> usize {
        self.held.as_ref().map_or(point, |held| held[point])
    }

    /// That of the first cell from this one on that is held.
    pub(super) fn point_of(&self, cell: usize) -> usize {
        (self.held.as_ref()).map_or(cell, |held| held.partition_point(|&own| own < cell))
    }
}

/// The mean of some members, and their standard deviation.
pub(super) fn moments(members: &[f64]) -> [f64; 2] {
    let mean = members.iter().sum::<f64>() / members.len() as f64;
    let squares: f64 = members.iter().map(|own| (own - mean).powi(2)).sum();
    [mean, (squares / (members.len() - 1) as f64).sqrt()]
}
