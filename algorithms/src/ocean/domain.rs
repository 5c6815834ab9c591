//! The shape of an ensemble.

use super::reason::bad_observation;
use super::{Lattice, Levels, Observation, Place, Reason, Size};
use gridstep_core::{Result, check_length};

/// An ensemble without its values: so many members, each with some variables on a lattice.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    pub(super) lattice: Lattice,
    pub(super) variables: Vec<Levels>,
    /// Its points are all cells, wet or not.
    pub(super) size: Size,
}

impl Domain {
    /// The levels of the variables follow each other as a member's layers.
    pub fn new(lattice: Lattice, members: usize, variables: Vec<Levels>) -> Result<Self> {
        let layers = variables
            .iter()
            .map(Levels::count)
            .fold(0, usize::saturating_add);
        let size = Size {
            members,
            layers,
            points: lattice.cells(),
        };
        size.check()?;
        for levels in variables.iter().filter(|own| own.is_by_cell()) {
            check_length("depths of a level", levels.cells(), size.points)?;
        }
        Ok(Self {
            lattice,
            variables,
            size,
        })
    }

    /// Where its cells are.
    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    /// The levels of each variable.
    pub fn variables(&self) -> &[Levels] {
        &self.variables
    }

    /// Its points are all cells, wet or not.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The layer of a variable's first level.
    pub fn first_layer(&self, variable: usize) -> usize {
        self.variables[..variable].iter().map(Levels::count).sum()
    }

    /// The layer of a variable whose mean depth is nearest to so many metres, or its first if depths are not known.
    pub fn layer_near(&self, variable: usize, depth: f64) -> usize {
        let levels = &self.variables[variable];
        let apart = |level: usize| {
            let known = || (0..levels.cells()).filter_map(|cell| levels.depth(level, cell));
            (known().sum::<f64>() / known().count().max(1) as f64 - depth).abs()
        };
        let nearest =
            (0..levels.count()).min_by(|&one, &other| apart(one).total_cmp(&apart(other)));
        self.first_layer(variable) + nearest.unwrap_or(0)
    }

    /// The variable and the level of each layer.
    pub(super) fn layers(&self) -> impl Iterator<Item = (usize, usize)> {
        (self.variables.iter().enumerate())
            .flat_map(|(variable, own)| (0..own.count()).map(move |level| (variable, level)))
    }

    /// The variable that an observation measured, and its level unless it has a depth.
    pub(super) fn subject(&self, observation: &Observation) -> (usize, Option<usize>) {
        if observation.depth.is_some() {
            return (observation.variable, None);
        }
        let (mut variable, mut level) = (0, observation.layer);
        while variable + 1 < self.variables.len() && level >= self.variables[variable].count() {
            (variable, level) = (variable + 1, level - self.variables[variable].count());
        }
        (variable, Some(level))
    }

    /// Refuses the first that is invalid. What is missing or flagged often has no error or place either.
    pub(super) fn check(&self, observations: &[Observation]) -> Result<()> {
        for (nth, own) in observations
            .iter()
            .enumerate()
            .filter(|own| own.1.value.is_finite() && !own.1.is_flagged)
        {
            let (Place { lon, lat }, (variable, level)) = (own.place, self.subject(own));
            let flaw = match (self.variables.get(variable), level) {
                (None, _) => "is of a variable that the ensemble does not have",
                (Some(levels), Some(level)) if level >= levels.count() => {
                    "is of a layer that the ensemble does not have"
                }
                (Some(levels), None) if !levels.has_depths() => {
                    return Err(Reason::NoDepth {
                        layer: self.first_layer(variable),
                    }
                    .into());
                }
                _ if lat.abs() > 90.0 || lon.is_infinite() => "is not on the sphere",
                _ if own.error <= 0.0 => "has an error that is not positive",
                _ => continue,
            };
            return Err(bad_observation(nth, flaw));
        }
        Ok(())
    }
}
