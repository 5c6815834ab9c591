//! The tables of observations and of their statistics.

use super::inputs::Inputs;
use crate::output::{Cell, Table};
use gridstep::ocean::{Band, Diagnosis};

#[rustfmt::skip]
const OBSERVATIONS: &[&str] = &[
    "file", "row", "lon", "lat", "depth", "level", "time", "variable", "value", "error", "background", "background_spread",
    "analysis", "analysis_spread", "fate",
];
#[rustfmt::skip]
const STATISTICS: &[&str] = &[
    "variable", "from_depth", "to_depth", "level", "count", "bias_before", "bias_after", "rms_before", "rms_after",
    "spread_before", "spread_after",
];

fn level_of<'a>(level: Option<usize>) -> Cell<'a> {
    level.map_or(f64::NAN.into(), Cell::from)
}

/// `dates` has that of each observation.
pub(super) fn observations<'a>(
    inputs: &'a Inputs,
    diagnoses: &'a [Diagnosis],
    dates: &'a [String],
) -> Table<'a> {
    Table::new(OBSERVATIONS, diagnoses.len(), |row, column| {
        let (own, found) = (&inputs.observations[row], &diagnoses[row]);
        match OBSERVATIONS[column] {
            "file" => Cell::Name(inputs.origin(row).0.to_str().unwrap_or_default()),
            "row" => {
                let (_, table, nth) = inputs.origin(row);
                table.all[nth].row.into()
            }
            "lon" => own.place.lon.into(),
            "lat" => own.place.lat.into(),
            "depth" => found.depth.into(),
            "level" => level_of(found.level),
            "time" => Cell::Name(&dates[row]),
            "variable" => Cell::Name(inputs.name_of(found.variable)),
            "value" => own.value.into(),
            "error" => own.error.into(),
            "background" => found.background.into(),
            "background_spread" => found.background_spread.into(),
            "analysis" => found.analysis.into(),
            "analysis_spread" => found.analysis_spread.into(),
            _ => Cell::Name(found.fate.name()),
        }
    })
}

pub(super) fn statistics<'a>(inputs: &'a Inputs, bands: &'a [Band]) -> Table<'a> {
    Table::new(STATISTICS, bands.len(), |row, column| {
        let Band {
            variable,
            depths,
            level,
            misfit,
            ..
        } = bands[row];
        match column {
            0 => Cell::Name(inputs.name_of(variable)),
            1 | 2 => depths[column - 1].into(),
            3 => level_of(level),
            4 => misfit.count.into(),
            _ => [misfit.bias, misfit.rms, misfit.spread].as_flattened()[column - 5].into(),
        }
    })
}
