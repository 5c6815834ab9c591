//! A table of observations.

use super::Variable;
use crate::ErrorKind::{Ambiguous, Malformed};
use crate::error::quoted;
use crate::table::{Columns, Dialect, Heading, Lines, Records, Role, SKIP, Schema, Table, Type};
use crate::{Error, Format, Input, Options, Result, Summary};

#[rustfmt::skip]
const ROLES: &[Role] = &[
    Role::new("lon", Type::FloatOrMissing, &["lon", "longitude", "long", "lng"]).called("longitude"),
    Role::new("lat", Type::FloatOrMissing, &["lat", "latitude"]).called("latitude"),
    Role::new("value", Type::FloatOrMissing, &["value", "observation", "obs"]),
    Role::new("error", Type::FloatOrMissing, &["error", "err", "sigma", "std", "sd"]).or(&["stddev", "uncertainty"]),
    Role::new("level", Type::Float, &["level", "layer"]),
    Role::new("depth", Type::FloatOrMissing, &["depth", "pressure", "pres", "z", "deph", "presadjusted", "altitude"]),
    Role::new("variable", Type::Label, &["variable"]).or(&["var", "parameter", "quantity"]),
];
const SCHEMA: Schema = Schema {
    matters: is_flag,
    ..Schema::new(ROLES, 2)
};

/// What data centres write for a missing value.
const FILLS: &[f64] = &[-999.0, -999.9, -999.99, -9999.0, -99999.0, 99999.0];

/// A flag may mark a row as bad, and a unit may differ from row to row.
fn is_flag(heading: &Heading) -> bool {
    heading.key.ends_with("qc")
        || heading.key.ends_with("flag")
        || heading.is_among(&["quality", "unit"])
        || heading.key.starts_with("qc")
}

/// One measurement. A number that the file lacks is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// In degrees east.
    pub lon: f64,
    /// In degrees north.
    pub lat: f64,
    /// Among the levels of all variables in turn.
    pub layer: usize,
    /// What was measured.
    pub value: f64,
    /// Its standard deviation.
    pub error: f64,
}

/// The rows of a table of observations.
#[derive(Debug)]
pub struct Observations {
    /// In the file's order.
    pub all: Vec<Observation>,
    lines: Lines,
}

impl Observations {
    /// The refusal of one of them, with its line.
    pub fn refusal(&self, observation: usize, cause: &str) -> Error {
        Malformed.at(self.lines.of(observation), cause)
    }
}

/// Reads a table with the roles `lon`, `lat`, `value`, `error`, `level`, `depth` and `variable`, for an ensemble
/// of these `variables`. `error` stands for that column. A depth other than 0 needs a level beside it.
pub fn read_observations(
    input: Input,
    variables: &[Variable],
    error: Option<f64>,
    options: &Options,
) -> Result<(Observations, Summary)> {
    let (text, _) = input.text(options, &[Format::Table])?;
    let mut table = Table::new(
        Records::new(text, Dialect::default(), options)?,
        &SCHEMA,
        options,
    )?;
    choose_columns(&mut table, variables, error.is_some())?;
    let [east, north] = [("lon", "west"), ("lat", "south")]
        .map(|(role, backwards)| degrees_in(&table, role, backwards));
    check_unit(&table, variables)?;
    let is_percent = |role| {
        table
            .column(role)
            .and_then(|column| table.heading(column)?.unit.as_deref())
            .is_some_and(|unit| ["%", "percent"].contains(&unit))
    };
    if is_percent("error") && !is_percent("value") {
        return Err(Malformed.at(
            table.line(),
            "the errors are percentages; give them in the unit of the values",
        ));
    }
    let depth = table.column("depth").map(|column| {
        let cause = "says how deep an observation is, and only a level from 0 can; add a column level, or leave the depths out";
        table.doubt(column, cause, &[SKIP])
    });
    let variable = table
        .column("variable")
        .map(|column| table.doubt(column, "names variables, and an array has none", &[SKIP]));

    let mut columns = table.read()?;
    let rows = columns.lines.len();
    let mut floats = |role| columns.floats(role).map(Option::unwrap_or_default);
    let [lons, lats, values, errors, levels, depths] = [
        floats("lon")?,
        floats("lat")?,
        floats("value")?,
        floats("error")?,
        floats("level")?,
        floats("depth")?,
    ];
    if let Some(depth) =
        depth.filter(|_| levels.is_empty() && depths.iter().any(|&depth| depth != 0.0))
    {
        return Err(depth);
    }
    columns.lines.check(&values, |value| {
        (FILLS.contains(value) || (1e20..f64::INFINITY).contains(&value.abs())).then(|| format!("the value {value:?} looks like a mark for a missing one; leave its cell empty, or write NaN"))
    })?;
    let kinds = variables_of(&mut columns, variables, !levels.is_empty(), variable)?;
    let observation = |row: usize| {
        let (nth, level) = (
            kinds.get(row).copied().unwrap_or(0),
            levels.get(row).copied().unwrap_or(0.0),
        );
        let own = variables.get(nth).map_or(1, |own| own.levels);
        if level.fract() != 0.0 || !(0.0..own as f64).contains(&level) {
            return Err(Malformed.at(
                columns.lines.of(row),
                format!("the level must be from 0 to {}, not {level}", own - 1),
            ));
        }
        Ok(Observation {
            lon: lons[row] * east,
            lat: lats[row] * north,
            layer: variables[..nth].iter().map(|own| own.levels).sum::<usize>() + level as usize,
            value: values[row],
            error: error.unwrap_or_else(|| errors[row]),
        })
    };
    let all = (0..rows).map(observation).collect::<Result<_>>()?;
    Ok((
        Observations {
            all,
            lines: columns.lines,
        },
        columns.summary,
    ))
}

fn choose_columns(table: &mut Table, variables: &[Variable], has_error: bool) -> Result<()> {
    if table.width() == 0 {
        return Err(Malformed.because(
            "there must be a header with lon, lat, value and error, or just those four columns",
        ));
    }
    let needed = &["lon", "lat", "value", "error"][..4 - usize::from(has_error)];
    if !table.has_header() {
        let free = Vec::from_iter((0..table.width()).filter(|&column| table.is_free(column)));
        _ = table.assign_in_order(&["lon", "lat", "value", "error"], &free)
            || table.assign_in_order(needed, &free);
    }
    if let (
        None,
        [
            Variable {
                name: Some(name), ..
            },
        ],
    ) = (table.column("value"), variables)
    {
        let named = table.free().find(|&column| {
            table
                .heading(column)
                .is_some_and(|own| own.key == Heading::new(name).key)
        });
        named.inspect(|&column| table.assign("value", column));
    }
    if has_error {
        table.release("error");
    }
    table.require(&needed[..3])?;
    table
        .require(needed)
        .map_err(|error| error.with_remedy("or give one for all with --error"))
}

/// What turns a column into degrees east or north.
fn degrees_in(table: &Table, role: &str, backwards: &str) -> f64 {
    let unit = table
        .column(role)
        .and_then(|column| table.heading(column)?.lower_unit())
        .unwrap_or_default();
    let letter = &backwards[..1];
    match () {
        () if unit.starts_with("rad") => 1f64.to_degrees(),
        () if unit.ends_with(backwards)
            || [letter, &format!("°{letter}"), &format!("deg {letter}")]
                .contains(&unit.as_str()) =>
        {
            -1.0
        }
        () => 1.0,
    }
}

/// Temperatures are the values whose units are most often mixed up.
fn check_unit(table: &Table, variables: &[Variable]) -> Result<()> {
    let scale = |unit: &str| {
        let unit = unit.to_lowercase().replace(['_', ' ', '°'], "");
        match unit
            .trim_start_matches("degrees")
            .trim_start_matches("degree")
            .trim_start_matches("deg")
        {
            "k" | "kelvin" => Some("kelvin"),
            "c" | "celsius" => Some("degrees Celsius"),
            "f" | "fahrenheit" => Some("degrees Fahrenheit"),
            _ => None,
        }
    };
    let own = table
        .column("value")
        .and_then(|column| scale(table.heading(column)?.unit.as_deref()?));
    match (own, variables) {
        (
            Some(own),
            [
                Variable {
                    unit: Some(unit), ..
                },
            ],
        ) if scale(unit).is_some_and(|other| other != own) => Err(Malformed.at(
            table.line(),
            format!(
                "the values are in {own}, and the ensemble is in {}; convert them",
                quoted(unit)
            ),
        )),
        _ => Ok(()),
    }
}

/// The variable of each row, or none if there is only one. `doubt` refuses the column that names them.
fn variables_of(
    columns: &mut Columns,
    variables: &[Variable],
    has_levels: bool,
    doubt: Option<Error>,
) -> Result<Vec<usize>> {
    let (Some(names), Some(doubt)) = (columns.labels("variable"), doubt) else {
        let cause =
            "there are several variables; add a column variable, or pick one with --variable";
        return match variables.len() > 1 && columns.lines.len() > 0 {
            true => Err(Ambiguous.at(columns.lines.of(0), cause)),
            false => Ok(Vec::new()),
        };
    };
    // An array's levels may be those of several variables.
    if let [
        Variable {
            name: None, levels, ..
        },
    ] = variables
    {
        let is_one = names.iter().all(|name| name == &names[0]);
        return if is_one && (*levels == 1 || has_levels) {
            Ok(Vec::new())
        } else {
            Err(doubt)
        };
    }
    let find = |(row, name): (usize, &str)| {
        let found = variables
            .iter()
            .position(|own| own.name.as_deref() == Some(name));
        found.ok_or_else(|| {
            Malformed.at(
                columns.lines.of(row),
                format!("no variable {} is analysed", quoted(name)),
            )
        })
    };
    names.iter().enumerate().map(find).collect()
}
