//! What `gridstep assimilate` prints.

use crate::output::Float;
use gridstep::ocean::Fate;
use serde::{Serialize, Serializer};
use std::fmt;

#[derive(Serialize)]
pub(super) struct Record {
    pub(super) points: usize,
    pub(super) members: usize,
    pub(super) observations_used: usize,
    pub(super) observations_skipped: usize,
    #[serde(serialize_with = "by_name")]
    pub(super) fates: Vec<(Fate, usize)>,
    pub(super) warning: Option<String>,
    pub(super) rms_before: Option<Float<f64>>,
    pub(super) rms_after: Option<Float<f64>>,
    pub(super) variables: Vec<Fit>,
    pub(super) imbalance: f64,
    pub(super) ranks: usize,
    pub(super) backend: &'static str,
    pub(super) sync: String,
    pub(super) seconds: f64,
}

/// Of the observations of a variable that were used.
#[derive(Serialize)]
pub(super) struct Fit {
    pub(super) name: String,
    pub(super) observations_used: usize,
    pub(super) bias_before: Float<f64>,
    pub(super) bias_after: Float<f64>,
    pub(super) rms_before: Float<f64>,
    pub(super) rms_after: Float<f64>,
}

fn by_name<S: Serializer>(fates: &[(Fate, usize)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fates.iter().map(|(fate, count)| (fate.name(), count)))
}

impl fmt::Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            points,
            observations_used: used,
            observations_skipped: skipped,
            imbalance,
            ..
        } = self;
        write!(
            formatter,
            "points {points}\nobservations {used} used, {skipped} skipped"
        )?;
        for (fate, count) in self
            .fates
            .iter()
            .filter(|own| own.0 != Fate::Used && own.1 > 0)
        {
            write!(formatter, "\n  {fate} {count}")?;
        }
        if let (Some(before), Some(after)) = (self.rms_before, self.rms_after) {
            write!(formatter, "\nrms {before:?} before, {after:?} after")?;
        }
        for own in self.variables.iter().filter(|_| self.variables.len() > 1) {
            write!(
                formatter,
                "\n  {} {:?} before, {:?} after",
                own.name.escape_debug(),
                own.rms_before,
                own.rms_after
            )?;
        }
        write!(formatter, "\nimbalance {imbalance:?}")
    }
}
