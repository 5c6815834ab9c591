//! The measured rows, as data and as text.

use crate::growth::Growth;
use crate::joules::Energy;
use crate::survey::Survey;
use crate::timing::Timing;
use gridstep::{Backend, DeviceKind};
use gridstep_benches::Result;
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::path::PathBuf;

pub(crate) const OURS: &str = "gridstep";
pub(crate) const RELAUNCH: &str = "gridstep, relaunched";
pub(crate) const GRAPH: &str = "gridstep as a replayed graph";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) benchmark: String,
    /// The backend and its compiler, such as `cuda/nvrtc`.
    pub(crate) platform: String,
    pub(crate) device: String,
    pub(crate) variant: String,
    /// Whether this is another program than gridstep.
    pub(crate) is_peer: bool,
    pub(crate) seconds: f64,
    pub(crate) latency: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) energy: Option<Energy>,
}

/// A measurement that is no time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Figure {
    pub(crate) name: String,
    pub(crate) platform: String,
    pub(crate) value: f64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Board {
    rows: Vec<Row>,
    #[serde(default)]
    pub(crate) figures: Vec<Figure>,
    /// The tridiagonal model's predictions, beside what was measured.
    #[serde(default)]
    pub(crate) surveys: Vec<Survey>,
    #[serde(default)]
    pub(crate) growths: Vec<Growth>,
    /// The most that a GPU allocated to solve one huge tridiagonal system, as a share of the input.
    #[serde(default)]
    pub(crate) extra_memory: Option<f64>,
    #[serde(skip)]
    folder: Option<PathBuf>,
}

impl Board {
    pub(crate) fn saved_in(folder: Option<PathBuf>) -> Self {
        Self {
            folder,
            ..Self::default()
        }
    }

    pub(crate) fn save(&self) -> Result<()> {
        if let Some(folder) = &self.folder {
            std::fs::create_dir_all(folder)?;
            let json = serde_json::to_string_pretty(self)? + "\n";
            std::fs::write(folder.join("scoreboard.json"), json)?;
        }
        Ok(())
    }

    /// Saves the board too, so that a run that is cut short keeps its rows. The next [`save`](Self::save) reports a failure.
    pub(crate) fn add(
        &mut self,
        benchmark: &str,
        backend: &impl Backend,
        variant: &str,
        is_peer: bool,
        timing: Timing,
    ) {
        let info = backend.info();
        let row = Row {
            benchmark: benchmark.into(),
            platform: platform(backend),
            device: match info.limits.kind {
                DeviceKind::Cpu => format!("{}, {} cores", info.name, info.limits.multiprocessors),
                _ => info.name.clone(),
            },
            variant: variant.into(),
            is_peer,
            seconds: timing.seconds,
            latency: timing.latency,
            energy: timing.energy,
        };
        eprintln!(
            "{benchmark}, {}, {variant}: {}",
            row.platform,
            duration(row.seconds)
        );
        self.merge(Self {
            rows: vec![row],
            ..Self::default()
        });
        _ = self.save();
    }

    pub(crate) fn add_figure(&mut self, name: &str, backend: &impl Backend, value: f64) {
        let figure = Figure {
            name: name.into(),
            platform: platform(backend),
            value,
        };
        eprintln!("{name}, {}: {value:.3}", figure.platform);
        self.merge(Self {
            figures: vec![figure],
            ..Self::default()
        });
    }

    pub(crate) fn add_growth(&mut self, growth: Growth) {
        (self.growths).retain(|own| (&own.job, &own.platform) != (&growth.job, &growth.platform));
        self.growths.push(growth);
    }

    /// Adds another board's rows, in place of any that measured the same.
    pub(crate) fn merge(&mut self, other: Self) {
        self.extra_memory = self
            .extra_memory
            .into_iter()
            .chain(other.extra_memory)
            .reduce(f64::max);
        for survey in other.surveys {
            self.surveys.retain(|own| own.platform != survey.platform);
            self.surveys.push(survey);
        }
        for growth in other.growths {
            self.add_growth(growth);
        }
        for figure in other.figures {
            self.figures
                .retain(|own| (&own.name, &own.platform) != (&figure.name, &figure.platform));
            self.figures.push(figure);
        }
        for row in other.rows {
            let key = |row: &Row| {
                (
                    row.benchmark.clone(),
                    row.platform.clone(),
                    row.variant.clone(),
                )
            };
            match self.rows.iter_mut().find(|own| key(own) == key(&row)) {
                Some(own) => *own = row,
                None => self.rows.push(row),
            }
        }
    }

    pub(crate) fn benchmarks(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for row in &self.rows {
            if !names.contains(&row.benchmark.as_str()) {
                names.push(row.benchmark.as_str());
            }
        }
        names
    }

    pub(crate) fn rows<'a>(&'a self, benchmark: &'a str) -> impl Iterator<Item = &'a Row> {
        self.rows
            .iter()
            .filter(move |row| row.benchmark == benchmark)
    }

    pub(crate) fn row<'a>(
        &'a self,
        benchmark: &'a str,
        platform: &str,
        variant: Option<&str>,
    ) -> Option<&'a Row> {
        let is_meant = |row: &&Row| variant.map_or(row.is_peer, |variant| row.variant == variant);
        let mut rows = self.rows(benchmark).filter(|row| row.platform == platform);
        rows.find(is_meant)
    }

    /// The time of a variant, or of the first peer if none is named.
    pub(crate) fn seconds(
        &self,
        benchmark: &str,
        platform: &str,
        variant: Option<&str>,
    ) -> Option<f64> {
        (self.row(benchmark, platform, variant)).map(|row| row.seconds)
    }

    /// A Markdown table for each benchmark.
    pub(crate) fn tables(&self) -> String {
        let mut text = String::new();
        for benchmark in self.benchmarks() {
            _ = writeln!(text, "\n### {benchmark}\n");
            let has_energy = self.rows(benchmark).any(|row| row.energy.is_some());
            let more = if has_energy {
                [" energy | watts | spread | idle |", "--:|--:|--:|--:|"]
            } else {
                [""; 2]
            };
            _ = writeln!(
                text,
                "| backend | program | time | latency | speed against the peer |{}",
                more[0]
            );
            _ = writeln!(text, "|---|---|--:|--:|--:|{}", more[1]);
            for row in self.rows(benchmark) {
                let peer = self
                    .rows(benchmark)
                    .find(|peer| peer.is_peer && peer.platform == row.platform);
                let ratio = peer.map_or(String::new(), |peer| {
                    format!("{:.2}x", peer.seconds / row.seconds)
                });
                let (time, latency) = (duration(row.seconds), duration(row.latency));
                let energy = match row.energy {
                    Some(Energy {
                        joules,
                        watts,
                        spread,
                        idle_watts,
                    }) => format!(" {joules:.2e} J | {watts:.0} | {spread:.0} | {idle_watts:.0} |"),
                    None => if has_energy {
                        " not measured | | | |"
                    } else {
                        ""
                    }
                    .into(),
                };
                _ = writeln!(
                    text,
                    "| {} | {} | {time} | {latency} | {ratio} |{energy}",
                    row.platform, row.variant
                );
            }
        }
        text
    }
}

pub(crate) fn platform(backend: &impl Backend) -> String {
    format!("{}/{}", backend.info().backend, backend.info().compiler)
}

/// Three significant digits, and a unit.
pub(crate) fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-3 => (seconds * 1e6, "µs"),
        ..1.0 => (seconds * 1e3, "ms"),
        _ => (seconds, "s"),
    };
    let places = 2 - (value.max(1.0).log10() as usize).min(2);
    format!("{value:.places$} {unit}")
}
