//! How the observations compare with an ensemble, before and after its analysis.

use super::{Fate, Observation};
use std::collections::BTreeMap;

/// Misfits are summed between these depths.
const BOUNDS_M: &[f64] = &[
    0.0, 10.0, 50.0, 100.0, 200.0, 300.0, 500.0, 700.0, 1000.0, 1500.0, 2000.0, 3000.0, 4000.0,
    12_000.0,
];

/// What became of an observation. Numbers are NaN unless it was used or is a gross error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether it was used, or else why not.
    pub fate: Fate,
    /// What it measured.
    pub variable: usize,
    /// Its level, unless it came with a depth.
    pub level: Option<usize>,
    /// In metres, or NaN if that is not known.
    pub depth: f64,
    /// The mean of the members before the analysis.
    pub background: f64,
    /// Their standard deviation, without the inflation.
    pub background_spread: f64,
    /// The mean after the analysis.
    pub analysis: f64,
    /// The standard deviation after it.
    pub analysis_spread: f64,
}

/// The fit to some observations that were used. Each pair has the figure before the analysis, and that after.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Misfit {
    /// How many there are.
    pub count: usize,
    /// The mean of the observations less the ensemble's mean.
    pub bias: [f64; 2],
    /// The root mean square of the same.
    pub rms: [f64; 2],
    /// That of the ensemble's spread.
    pub spread: [f64; 2],
}

/// The observations of a variable in a range of depths.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Band {
    /// What they measured.
    pub variable: usize,
    /// From the first and below the second, in metres. They are NaN if depths are not known.
    pub depths: [f64; 2],
    /// Their level in that case.
    pub level: Option<usize>,
    /// How they fit.
    pub misfit: Misfit,
}

type Pair<'a> = (&'a Observation, &'a Diagnosis);

impl Misfit {
    /// That of all observations that were used, if there are any.
    pub fn of(observations: &[Observation], diagnoses: &[Diagnosis]) -> Option<Self> {
        let used = Vec::from_iter(used(observations, diagnoses));
        (!used.is_empty()).then(|| Self::of_pairs(&used))
    }

    fn of_pairs(pairs: &[Pair]) -> Self {
        let means = |numbers: fn(&Pair) -> [f64; 2], power: i32| {
            [0, 1].map(|nth| {
                pairs
                    .iter()
                    .map(|own| numbers(own)[nth].powi(power))
                    .sum::<f64>()
                    / pairs.len() as f64
            })
        };
        let misses =
            |(own, found): &Pair| [own.value - found.background, own.value - found.analysis];
        Self {
            count: pairs.len(),
            bias: means(misses, 1),
            rms: means(misses, 2).map(f64::sqrt),
            spread: means(|(_, own)| [own.background_spread, own.analysis_spread], 2)
                .map(f64::sqrt),
        }
    }
}

impl Band {
    /// Those that have observations which were used, by variable and then from the top down.
    pub fn all(observations: &[Observation], diagnoses: &[Diagnosis]) -> Vec<Self> {
        let mut bands = BTreeMap::<_, Vec<Pair>>::new();
        for pair @ (_, own) in used(observations, diagnoses) {
            let below = BOUNDS_M
                .partition_point(|&bound| bound <= own.depth)
                .clamp(1, BOUNDS_M.len() - 1);
            bands
                .entry((
                    own.variable,
                    below,
                    own.level.filter(|_| own.depth.is_nan()),
                ))
                .or_default()
                .push(pair);
        }
        let band =
            |((variable, below, level), pairs): ((usize, usize, Option<usize>), Vec<Pair>)| Self {
                variable,
                depths: level.map_or([BOUNDS_M[below - 1], BOUNDS_M[below]], |_| [f64::NAN; 2]),
                level,
                misfit: Misfit::of_pairs(&pairs),
            };
        bands.into_iter().map(band).collect()
    }
}

impl Diagnosis {
    /// How many have each fate, in the order of [`Fate::ALL`].
    pub fn tally(all: &[Self]) -> Vec<(Fate, usize)> {
        Fate::ALL
            .iter()
            .map(|&fate| (fate, all.iter().filter(|own| own.fate == fate).count()))
            .collect()
    }

    /// A sentence for the user, if most observations of the window were rejected, or none was in it.
    pub fn warning(all: &[Self]) -> Option<String> {
        let tally = Self::tally(all);
        let (used, timely) = (
            tally[Fate::Used as usize].1,
            all.len() - tally[Fate::OutsideWindow as usize].1,
        );
        if timely == 0 && !all.is_empty() {
            return Some(format!(
                "none of the {} observations is in the window, so the ensemble is unchanged",
                all.len()
            ));
        }
        let (cause, count) = *tally[Fate::Flagged as usize..]
            .iter()
            .max_by_key(|own| own.1)?;
        let advice = match cause {
            Fate::GrossError => "; check their units, their errors and the ensemble's spread",
            _ => "",
        };
        let rejected = timely - used;
        (rejected > used).then(|| format!("most observations were rejected: {rejected} of {timely}, and {count} of those as {cause}{advice}"))
    }
}

fn used<'a>(
    observations: &'a [Observation],
    diagnoses: &'a [Diagnosis],
) -> impl Iterator<Item = Pair<'a>> {
    observations
        .iter()
        .zip(diagnoses)
        .filter(|own| own.1.fate == Fate::Used)
}
