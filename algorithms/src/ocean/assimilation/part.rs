//! Which cells and observations a rank takes.

use crate::balance;
use crate::ocean::solver::Costs;
use crate::ocean::sphere::Reach;
use crate::ocean::{Domain, Fate, Filter, Observation, Observed, Options, Real, Size};
use gridstep_core::{Backend, Result};
use std::cell::LazyCell;
use std::ops::Range;

/// The observations that a rank compares with the ensemble, and the cells that this takes.
pub(super) struct Part {
    /// Their places among all.
    pub(super) near: Vec<usize>,
    /// Those of them that it reports on, by their places among the near ones.
    pub(super) reported: Vec<usize>,
    /// Its own cells and those around the near observations, in order.
    pub(super) held: Vec<usize>,
    /// The other ranks' cells around those that it reports on, in order.
    pub(super) borrowed: Vec<usize>,
}

/// The cells around an observation, or why the ensemble's values do not matter to it.
pub(super) fn corners_of(
    domain: &Domain,
    observation: &Observation,
    options: &Options,
) -> std::result::Result<[usize; 4], Fate> {
    if !observation.is_in_window(options) {
        return Err(Fate::OutsideWindow);
    }
    observation.defect().map_or(Ok(()), Err)?;
    Ok(domain
        .lattice
        .corners(observation.place)
        .ok_or(Fate::OffGrid)?
        .map(|own| own.0))
}

impl Part {
    /// A rank reports on the observations whose first corner is its `own`.
    pub(super) fn new(
        domain: &Domain,
        own: Range<usize>,
        observations: &[Observation],
        radius_km: f64,
        options: &Options,
    ) -> Self {
        let places = own
            .clone()
            .map(|cell| domain.lattice.place(cell))
            .filter(|own| own.is_valid());
        // It is slow to make, and a rank that has all cells never asks.
        let is_near = LazyCell::new(|| Reach::new(radius_km).around(places));
        let (mut near, mut reported, mut held, mut borrowed) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (nth, observation) in observations.iter().enumerate() {
            let Ok(corners) = corners_of(domain, observation, options) else {
                continue;
            };
            let (is_reported, others) = (
                own.contains(&corners[0]),
                corners.into_iter().filter(|cell| !own.contains(cell)),
            );
            if is_reported {
                reported.push(near.len());
                borrowed.extend(others.clone());
            }
            if is_reported || is_near(observation.place) {
                near.push(nth);
                held.extend(others);
            }
        }
        held.extend(own);
        for cells in [&mut held, &mut borrowed] {
            cells.sort_unstable();
            cells.dedup();
        }
        Self {
            near,
            reported,
            held,
            borrowed,
        }
    }
}

/// The first cell of each of so many parts and the end of the last, and their imbalance. The costs are those of the
/// cells that are wet in a `member`, with all observations that may be used.
pub(super) fn split<F: Real>(
    backend: &impl Backend,
    domain: &Domain,
    member: &[F],
    (observations, radius_km): (&[Observation], f64),
    options: &Options,
    parts: usize,
) -> Result<(Vec<usize>, f64)> {
    let Size {
        members,
        layers,
        points: cells,
    } = domain.size;
    let is_wet = |&cell: &usize| {
        member[cell..]
            .iter()
            .step_by(cells)
            .any(|own| own.widened().is_finite())
    };
    let wet = Vec::from_iter((0..cells).filter(is_wet));
    let points = Vec::from_iter(wet.iter().map(|&cell| domain.lattice.place(cell)));
    let candidates = observations
        .iter()
        .filter(|own| corners_of(domain, own, options).is_ok());
    let places = Vec::from_iter(candidates.map(|own| own.place));

    let size = Size {
        members: 2,
        layers: 1,
        points: points.len(),
    };
    let mut counter = Filter::on_sphere(
        backend,
        size,
        &points,
        &Options::default().run(options.run.clone()),
    )?;
    let ones = vec![1f32; 2 * places.len()];
    let (values, errors) = ones.split_at(places.len());
    counter.observe(
        &Observed {
            values,
            errors,
            ensemble: &ones,
        },
        &places,
        radius_km,
    )?;
    let levels = options
        .vertical_radius_m
        .and(domain.variables.iter().map(|own| own.count()).max());
    let costs = Costs::new(members, layers, levels.unwrap_or(1)).modelled(counter.counts(), false);
    let split = balance::split(backend, &costs, parts)?;
    let first_cell = |(part, &point): (usize, &usize)| {
        if part == 0 {
            0
        } else {
            wet.get(point).copied().unwrap_or(cells)
        }
    };
    Ok((
        split.bounds.iter().enumerate().map(first_cell).collect(),
        split.imbalance,
    ))
}
