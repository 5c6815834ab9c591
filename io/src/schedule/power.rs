//! What each machine draws.

use crate::ErrorKind::Malformed;
use crate::table::{Dialect, Records, Role, Schema, Table, Type};
use crate::{Format, Input, Names, Options, Result, Summary};
use indexmap::IndexMap;

/// The roles of [`read_power`].
pub const POWER_ROLES: &[&str] = &["idle", "busy", "machine", "speed", "rate"];

const SCHEMA: Schema = Schema::new(
    &[
        Role::new("idle", Type::Float, &["idle", "idlewatts", "idlepower"]).called("idle power"),
        Role::new(
            "busy",
            Type::Float,
            &["busy", "busywatts", "busypower", "peak"],
        )
        .or(&["active", "load", "max", "tdp"])
        .called("busy power"),
        Role::new("machine", Type::Label, &["machine"]),
        Role::new("speed", Type::Float, &["speed"]),
        Role::new("rate", Type::Float, &["rate"]),
    ],
    2,
);

/// A machine's power, in watts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Machine {
    /// While it waits.
    pub idle: f64,
    /// Each speed at which it can work, with its power then.
    pub states: Vec<(f64, f64)>,
    /// Its operations a second, if the file has those.
    pub rate: Option<f64>,
}

/// Reads a table of `idle` and `busy`, or the HCSP's lines of `cores rate idle peak`. Rows of the same `machine`
/// are its states. The machines come in the order of their `names` in the table of times, or else of their numbers.
pub fn read_power(
    input: Input,
    names: Option<&Names>,
    options: &Options,
) -> Result<(Vec<Machine>, Summary)> {
    let (text, _) = input.text(options, &[Format::Table])?;
    let mut table = Table::new(
        Records::new(text, Dialect::default(), options)?,
        &SCHEMA,
        options,
    )?;
    match table.free_numbers()[..] {
        _ if table.has_header() => {}
        [_cores, rate, idle, busy] => {
            _ = table.assign_in_order(&["rate", "idle", "busy"], &[rate, idle, busy])
        }
        ref others => _ = table.assign_in_order(&["idle", "busy"], others),
    }
    table.require(&["idle", "busy"])?;
    // Only a column of that name makes rows into states.
    let has_states = table.column("machine").is_some();
    table.assign_label("machine");
    let watts_in = |role| match table
        .column(role)
        .and_then(|column| table.heading(column)?.unit.as_deref())
    {
        Some("kW" | "kw" | "KW") => 1e3,
        Some("MW") => 1e6,
        Some("mW" | "mw") => 1e-3,
        _ => 1.0,
    };
    let units = ["idle", "busy"].map(watts_in);
    let mut columns = table.read()?;
    let [idle, busy] =
        [columns.floats("idle")?, columns.floats("busy")?].map(Option::unwrap_or_default);
    let (speeds, rates, labels) = (
        columns.floats("speed")?,
        columns.floats("rate")?,
        columns.labels("machine"),
    );
    let is_bad =
        |rate: &f64| (rate.is_nan() || *rate <= 0.0).then(|| "the rate must be positive".into());
    columns
        .lines
        .check(rates.as_deref().unwrap_or_default(), is_bad)?;

    let mut machines = IndexMap::<_, _, std::hash::RandomState>::default();
    for row in 0..idle.len() {
        let name = labels.as_ref().map_or("", |labels| &labels[row]);
        let key = (
            name,
            if has_states && !name.is_empty() {
                0
            } else {
                row
            },
        );
        let new = Machine {
            idle: idle[row] * units[0],
            states: Vec::new(),
            rate: rates.as_ref().map(|rates| rates[row]),
        };
        let machine = machines.entry(key).or_insert_with(|| new.clone());
        if machine.idle.total_cmp(&new.idle).is_ne() {
            return Err(Malformed.at(
                columns.lines.of(row),
                "this machine has another idle power above",
            ));
        }
        machine.states.push((
            speeds.as_ref().map_or(1.0, |speeds| speeds[row]),
            busy[row] * units[1],
        ));
    }
    let machines = Vec::from_iter(
        machines
            .into_iter()
            .map(|((name, _), machine)| (name, machine)),
    );
    Ok((ordered(machines, names)?, columns.summary))
}

fn ordered(mut machines: Vec<(&str, Machine)>, names: Option<&Names>) -> Result<Vec<Machine>> {
    let names = Vec::from_iter(
        names
            .iter()
            .flat_map(|names| names.iter())
            .map(|name| crate::table::Heading::new(name).key),
    );
    let place = |name: &str| {
        names
            .iter()
            .position(|own| !own.is_empty() && *own == crate::table::Heading::new(name).key)
    };
    let mut places = Vec::from_iter(machines.iter().filter_map(|(name, _)| place(name)));
    places.sort_unstable();
    places.dedup();
    let are_numbered = machines.iter().all(|(name, _)| name.parse::<u64>().is_ok());
    if places.len() == machines.len() {
        machines.sort_by_cached_key(|(name, _)| place(name));
    } else if are_numbered {
        machines.sort_by_key(|(name, _)| name.parse::<u64>().ok());
    } else if let Some((name, _)) = machines
        .iter()
        .find(|(name, _)| place(name).is_none())
        .filter(|_| !places.is_empty())
    {
        return Err(Malformed.because(format!(
            "the table of times has no machine {name:?}; name the machines alike in both files"
        )));
    }
    Ok(machines.into_iter().map(|(_, machine)| machine).collect())
}
