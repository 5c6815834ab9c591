//! From a batch and a device's limits to a plain value: which method, with which tiles.

mod candidates;
mod choice;
mod config;
mod cost;
mod model;
mod pass;
#[cfg(test)]
mod tests;

pub use choice::Choice;
pub(super) use config::Config;
pub use model::Model;
pub(super) use pass::{FactorSizes, PassPlan, Role};

use super::element::Precision;
use super::{Batch, Method, Options, Reason};
use candidates::candidates;
use gridstep_core::element::{Floating, Kind};
use gridstep_core::{Limits, Result};
use std::collections::BTreeMap;
use std::fmt;

/// Ragged systems up to this long are one group, and from there each has a factor of four.
const SHORT_ROWS: usize = 16;

/// Systems that one launch solves: a batch, or those of a ragged one that are of about one size.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Group {
    pub(super) systems: usize,
    /// The rows of the longest.
    pub(super) rows: usize,
    /// Whether neighbours in memory belong to different systems.
    pub(super) interleaved: bool,
    pub(super) periodic: bool,
    pub(super) precision: Precision,
    /// Whether rows are likely to be loaded several at a time.
    pub(super) has_packets: bool,
    /// In a ragged batch, each system's number, start and rows.
    pub(super) members: Vec<[u32; 3]>,
}

/// A group, and how it is solved.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Part {
    pub(super) group: Group,
    /// The fastest first.
    pub(super) choices: Vec<Choice>,
    /// The fastest form of the stable method.
    pub(super) stable: Config,
}

impl Part {
    pub(super) fn config(&self) -> Config {
        self.choices[0].config
    }
}

/// How a batch will be solved. Printing it explains the choice.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub(super) parts: Vec<Part>,
}

impl Plan {
    /// Plans for a device with these limits, which need not be present.
    pub fn new<T: Floating>(batch: &Batch, limits: &Limits, options: &Options) -> Result<Self> {
        Self::among(Method::ALL, T::KIND, batch, limits, options)
    }

    /// What could solve the batch, the chosen one first. For a ragged batch, its longest systems.
    pub fn choices(&self) -> &[Choice] {
        self.parts.last().map_or(&[], |part| &part.choices)
    }

    pub(super) fn among(
        methods: &[Method],
        stored: Kind,
        batch: &Batch,
        limits: &Limits,
        options: &Options,
    ) -> Result<Self> {
        batch.check()?;
        let mut precision = Precision::of(stored);
        if options.refinements > 0 {
            if stored != Kind::F64 {
                return Err(Reason::CannotRefine.into());
            }
            precision.real = Kind::F32;
        }
        let parts = groups(batch, precision)
            .into_iter()
            .map(|group| part(methods, group, limits, options));
        Ok(Self {
            parts: parts.collect::<Result<_>>()?,
        })
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Part { group, choices, .. } in &self.parts {
            let is_ragged = !group.members.is_empty();
            let up_to = if is_ragged { "up to " } else { "" };
            writeln!(formatter, "{} x {up_to}{} rows:", group.systems, group.rows)?;
            let mut shown = Vec::new();
            for choice in choices {
                if !shown.contains(&choice.method()) {
                    let mark = if shown.is_empty() { '*' } else { ' ' };
                    writeln!(formatter, "{mark} {choice}: {:.1?}", choice.predicted())?;
                    shown.push(choice.method());
                }
            }
        }
        Ok(())
    }
}

fn groups(batch: &Batch, precision: Precision) -> Vec<Group> {
    let interleaved = batch.layout.strides().element > 1;
    let whole = Group {
        systems: batch.systems(),
        rows: batch.rows(),
        interleaved,
        periodic: batch.periodic,
        precision,
        has_packets: !interleaved && batch.fills_packets(precision.packet_rows()),
        members: Vec::new(),
    };
    let Some(sizes) = batch.layout.ragged_lens() else {
        return Vec::from_iter((batch.elements() > 0).then_some(whole));
    };
    let mut classes = BTreeMap::<u32, Vec<[u32; 3]>>::new();
    let mut start = 0;
    for (number, &rows) in sizes.iter().enumerate().filter(|(_, rows)| **rows > 0) {
        let class = (rows.max(SHORT_ROWS) - 1).ilog(4);
        let member = [number, start, rows].map(|word| word as u32);
        classes.entry(class).or_default().push(member);
        start += rows;
    }
    let group = |members: Vec<[u32; 3]>| Group {
        systems: members.len(),
        rows: members.iter().map(|member| member[2]).max().unwrap_or(1) as usize,
        members,
        ..whole.clone()
    };
    classes.into_values().map(group).collect()
}

fn part(methods: &[Method], group: Group, limits: &Limits, options: &Options) -> Result<Part> {
    let mut allowed = methods.to_vec();
    allowed.retain(|&method| options.method.is_none_or(|forced| method == forced));
    let mut choices = ranked(&allowed, &group, limits, options);
    if let Some(forced) = options.choice {
        choices.retain(|choice| choice.config == forced.config);
    }
    if choices.is_empty() {
        let method = options.method.unwrap_or(Method::Stable);
        let limit = why_not(method, methods, &group, limits);
        return Err(Reason::Unsuited { method, limit }.into());
    }
    Ok(Part {
        stable: fastest_stable(&group, limits, options)?,
        group,
        choices,
    })
}

pub(super) fn fastest_stable(group: &Group, limits: &Limits, options: &Options) -> Result<Config> {
    let choices = ranked(&[Method::Stable], group, limits, options);
    let (method, limit) = (
        Method::Stable,
        "needs more local memory than the device has".into(),
    );
    let fastest = choices.first().ok_or(Reason::Unsuited { method, limit })?;
    Ok(fastest.config)
}

fn ranked(methods: &[Method], group: &Group, limits: &Limits, options: &Options) -> Vec<Choice> {
    let model = options.model.unwrap_or_else(|| Model::of(limits));
    let mut choices = Vec::new();
    for &method in methods {
        for config in candidates(method, group, limits) {
            let seconds = model.predict(&config, group, limits);
            choices.push(Choice { config, seconds });
        }
    }
    choices.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    choices
}

fn why_not(method: Method, methods: &[Method], group: &Group, limits: &Limits) -> String {
    let fits = |rows: &usize| {
        let group = Group {
            rows: *rows,
            ..group.clone()
        };
        !candidates(method, &group, limits).is_empty()
    };
    if !methods.contains(&method) {
        "has no factors to store".into()
    } else if group.periodic && method != Method::Stable {
        "does not solve periodic systems".into()
    } else if fits(&group.rows) {
        "was given parameters that were not planned for this batch and device".into()
    } else {
        let lengths = (0..=group.rows.ilog2()).rev().map(|log| 1 << log);
        let most = lengths.into_iter().find(fits).unwrap_or(0);
        format!(
            "solves up to about {most} rows on this device, not {}",
            group.rows
        )
    }
}
