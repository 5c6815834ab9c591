//! A whole analysis with its diagnostics, by one process or by many ranks.

mod exchange;
mod part;

use super::observation::check_times;
use super::reason::check_radius;
use super::{Diagnosis, Domain, Ensemble, Fate, Observation, Options, Problem, Real};
use crate::ranks::{Ranks, agree};
use bytemuck::cast_slice_mut;
use exchange::{exchange, gather};
use gridstep_core::{Backend, Report, Result, check_length};
use part::{Part, corners_of};
use std::fmt;
use std::ops::Range;

/// What can be had of an analysis, by layer and cell. All are NaN on land.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// A member, from 0. On land it is as it was.
    Member(usize),
    /// The mean of the members.
    Mean,
    /// Their standard deviation.
    Spread,
    /// Their mean less what it was before.
    Increment,
}

/// An analysis, of which each rank holds its own cells.
pub struct Assimilation<'a, F> {
    ranks: &'a dyn Ranks,
    ensemble: Ensemble<F>,
    /// The first cell of each rank, and the end of the last one's.
    bounds: Vec<usize>,
    /// The mean before the analysis, in this rank's cells.
    background: Vec<f64>,
    /// One for each observation on the first rank, and none on the others.
    pub diagnoses: Vec<Diagnosis>,
    /// The cells that have a wet layer, of all ranks.
    pub points: usize,
    /// The largest over the mean estimated cost of the ranks' parts, as the first rank has it.
    pub imbalance: f64,
    /// How this rank's device ran.
    pub report: Report,
}

/// Analyses an ensemble of which a rank holds only a balanced part, with the cells around the observations near that.
/// Every rank calls it with the same arguments, and an error on one returns on all. On like devices the result is
/// that of one rank, to the bit.
///
/// `read` gives a range of rows of a member, by layer, row and column. It is asked for each member once, in
/// order, and for all rows of the first.
pub fn assimilate<'a, F: Real>(
    backend: &impl Backend,
    ranks: &'a dyn Ranks,
    domain: Domain,
    mut read: impl FnMut(usize, Range<usize>) -> Result<Vec<F>>,
    observations: &[Observation],
    radius_km: f64,
    options: &Options,
) -> Result<Assimilation<'a, F>> {
    let (size, columns) = (domain.size, domain.lattice.columns());
    let mut read = |member, rows: Range<usize>| {
        let values = read(member, rows.clone())?;
        check_length(
            "rows of a member",
            values.len(),
            size.layers * rows.len() * columns,
        )
        .map(|()| values)
    };
    let mut bounds = vec![size.points; ranks.count() + 1];
    let (mut imbalance, mut prepare) = (1.0, || {
        check_radius(radius_km)?;
        options.check()?;
        domain.check(observations)?;
        check_times(observations, options)?;
        read(0, 0..size.points / columns)
    });
    let first = agree(ranks, prepare())?;
    bounds[0] = 0;
    // One rank decides, since unlike devices may count an observation at the radius differently.
    let split = (ranks.count() > 1 && ranks.rank() == 0).then(|| {
        part::split(
            backend,
            &domain,
            &first,
            (observations, radius_km),
            options,
            ranks.count(),
        )
    });
    if let Some(split) = agree(ranks, split.transpose())? {
        (bounds, imbalance) = split;
    }
    ranks.broadcast(0, cast_slice_mut(&mut bounds));

    let own = bounds[ranks.rank()]..bounds[ranks.rank() + 1];
    let mut part = Part::new(&domain, own.clone(), observations, radius_km, options);
    let near = Vec::from_iter(part.near.iter().map(|&nth| observations[nth]));
    let analyse = || {
        let held = std::mem::take(&mut part.held);
        let ensemble = load(domain.clone(), held, first, read)?;
        let background = ensemble.means(own.clone());
        let mut problem = Problem::new(ensemble, &near, radius_km)?;
        let [first, end] = [own.start, own.end].map(|cell| {
            let point = problem.ensemble.point_of(cell);
            problem.cells.partition_point(|&own| own < point)
        });
        let report = problem.analyse(backend, first..end, options, None)?;
        Ok((problem, background, end - first, report))
    };
    let (mut problem, background, points, report) = agree(ranks, analyse())?;
    borrow(ranks, &mut problem.ensemble, &bounds, &part.borrowed);

    let fates = problem.fates(options);
    let row = |&nth: &usize| {
        let [background, before] = problem.backgrounds[nth].unwrap_or([f64::NAN; 2]);
        let stencil = problem.ensemble.stencil(&near[nth]);
        let [analysis, after] = stencil.map_or([f64::NAN; 2], |own| problem.ensemble.moments(&own));
        [
            part.near[nth] as f64,
            f64::from(fates[nth] as u8),
            problem.depths()[nth],
            background,
            before,
            analysis,
            after,
        ]
    };
    let rows = gather(ranks, part.reported.iter().map(row).collect());
    let mut counts = vec![0usize; ranks.count()];
    ranks.all_gather(&points.to_ne_bytes(), cast_slice_mut(&mut counts));
    Ok(Assimilation {
        diagnoses: diagnoses(
            &domain,
            if ranks.rank() == 0 { observations } else { &[] },
            &rows.concat(),
            options,
        ),
        ranks,
        ensemble: problem.into_ensemble(),
        bounds,
        background,
        points: counts.iter().sum(),
        imbalance,
        report,
    })
}

/// The `held` cells of all members, of which the `first` has been read whole.
fn load<F: Real>(
    domain: Domain,
    held: Vec<usize>,
    first: Vec<F>,
    mut read: impl FnMut(usize, Range<usize>) -> Result<Vec<F>>,
) -> Result<Ensemble<F>> {
    let (size, columns) = (domain.size, domain.lattice.columns());
    let rows = (held.first().zip(held.last()))
        .map_or(0..1, |(first, last)| first / columns..last / columns + 1);
    let mut values = Vec::with_capacity(size.members * size.layers * held.len());
    let mut keep = |member: Vec<F>, first_cell: usize| {
        for layer in member.chunks(member.len() / size.layers) {
            values.extend(held.iter().map(|cell| layer[cell - first_cell]));
        }
    };
    keep(first, 0);
    for member in 1..size.members {
        keep(read(member, rows.clone())?, rows.start * columns);
    }
    Ensemble::of_cells(domain, (held.len() < size.points).then_some(held), values)
}

/// Replaces some `cells` by their owners' analysis.
fn borrow<F: Real>(
    ranks: &dyn Ranks,
    ensemble: &mut Ensemble<F>,
    bounds: &[usize],
    cells: &[usize],
) {
    let of_rank = |own: &[usize]| {
        Vec::from_iter(
            cells
                .iter()
                .copied()
                .filter(|cell| (own[0]..own[1]).contains(cell)),
        )
    };
    let (points, fields) = (
        ensemble.size.points,
        ensemble.size.members * ensemble.size.layers,
    );
    let places = |cells: &[usize]| {
        let of_cell = |&cell: &usize| (ensemble.point_of(cell)..).step_by(points).take(fields);
        Vec::from_iter(cells.iter().flat_map(of_cell))
    };
    let asked = exchange(ranks, &Vec::from_iter(bounds.windows(2).map(of_rank)));
    let answers = asked.iter().map(|cells| {
        places(cells)
            .iter()
            .map(|&at| ensemble.values[at])
            .collect()
    });
    let values = exchange::<F>(ranks, &Vec::from_iter(answers)).concat();
    (places(cells).into_iter().zip(values)).for_each(|(at, value)| ensemble.values[at] = value);
}

/// `rows` has the numbers of the observations that were compared with the ensemble.
fn diagnoses(
    domain: &Domain,
    observations: &[Observation],
    rows: &[[f64; 7]],
    options: &Options,
) -> Vec<Diagnosis> {
    let mut found = vec![None; observations.len()];
    rows.iter()
        .for_each(|row| found[row[0] as usize] = Some(row));
    let diagnosis = |(own, row): (&Observation, Option<&[f64; 7]>)| {
        let [
            _,
            fate,
            depth,
            background,
            background_spread,
            analysis,
            analysis_spread,
        ] = *row.unwrap_or(&[f64::NAN; 7]);
        let fate = match row {
            Some(_) => Fate::ALL[fate as usize],
            None => corners_of(domain, own, options)
                .err()
                .unwrap_or(Fate::OffGrid),
        };
        let ((variable, level), depth) = (domain.subject(own), own.depth.unwrap_or(depth));
        Diagnosis {
            fate,
            variable,
            level,
            depth,
            background,
            background_spread,
            analysis,
            analysis_spread,
        }
    };
    observations.iter().zip(found).map(diagnosis).collect()
}

impl<F: Real> Assimilation<'_, F> {
    /// The shape of the ensemble.
    pub fn domain(&self) -> &Domain {
        &self.ensemble.domain
    }

    /// Gives the first rank a field, and the others nothing. Every rank calls it for the same field.
    ///
    /// # Panics
    /// If there is no such member.
    pub fn field(&self, field: Field) -> Vec<F> {
        let (size, rank) = (self.ensemble.size, self.ranks.rank());
        let cells = self.bounds[rank]..self.bounds[rank + 1];
        let (ensemble, narrowed) = (&self.ensemble, |all: Vec<f64>| {
            all.into_iter().map(F::nearest).collect()
        });
        let own = match field {
            Field::Member(member) => Vec::from_iter(ensemble.layers(member, cells)).concat(),
            Field::Mean => narrowed(ensemble.means(cells)),
            Field::Spread => narrowed(ensemble.spreads(cells)),
            Field::Increment => (ensemble.means(cells).iter().zip(&self.background))
                .map(|(after, before)| F::nearest(after - before))
                .collect(),
        };
        let parts = gather(self.ranks, own);
        let of_layer = |layer: usize| {
            parts.iter().map(move |own| {
                &own[layer * (own.len() / size.layers)..][..own.len() / size.layers]
            })
        };
        Vec::from_iter((0..size.layers).flat_map(of_layer)).concat()
    }
}

impl<F> fmt::Debug for Assimilation<'_, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Assimilation"))
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}
