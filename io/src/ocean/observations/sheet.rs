//! What the columns of observations are, by their names.

use crate::ErrorKind::{Ambiguous, BadOption};
use crate::ocean::variable::{Variable, find};
use crate::table::{Heading, Role, Type};
use crate::{Options, Result};

#[rustfmt::skip]
pub(super) const ROLES: &[Role] = &[
    Role::new("lon", Type::FloatOrMissing, &["lon", "longitude", "long", "lng"]).called("longitude"),
    Role::new("lat", Type::FloatOrMissing, &["lat", "latitude"]).called("latitude"),
    Role::new("value", Type::FloatOrMissing, &["value", "observation", "obs"]),
    Role::new("error", Type::FloatOrMissing, &["error", "err", "sigma", "std", "sd"]).or(&["stddev", "uncertainty"]),
    Role::new("level", Type::Float, &["level", "layer"]),
    Role::new("depth", Type::FloatOrMissing, &["depth", "deph", "z", "altitude"]),
    Role::new("pressure", Type::FloatOrMissing, &["pres", "pressure", "press", "seawaterpressure", "presadjusted"]),
    Role::new("variable", Type::Label, &["variable"]).or(&["var", "parameter", "quantity"]),
    Role::new("time", Type::Label, &["datetime", "timestamp", "juld", "date", "time"]),
    Role::new("clock", Type::Label, &["time"]),
    Role::new("flag", Type::Label, &["qc", "qcflag"]),
    Role::new("mode", Type::Label, &["datamode"]),
];
/// The flags of these hold for all of a row.
const WHOLE_ROW: &[&str] = &[
    "position",
    "time",
    "juld",
    "lon",
    "lat",
    "longitude",
    "latitude",
    "value",
];

/// A column of numbers, with those of its flags and its errors.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub(super) values: usize,
    pub(super) flags: Option<usize>,
    pub(super) errors: Option<usize>,
}

/// What was measured as it came, and as Argo has adjusted it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Series {
    pub(super) raw: Source,
    pub(super) adjusted: Option<Source>,
}

/// The roles of some named columns.
///
/// A row has a `lon` and a `lat`, and perhaps a `depth`, a `pressure` or a `level`, and a `time`. It has either a `value`
/// of one `variable`, or a column for each variable, which is known by its name or as a temperature or a salinity.
/// `NAME_error`, `NAME_qc` and `NAME_adjusted` belong to a column, as in Argo's files.
#[derive(Debug)]
pub struct Sheet<'a> {
    pub(super) variables: &'a [Variable],
    pub(super) headings: Vec<Heading>,
    roles: Vec<(&'static str, usize)>,
    is_free: Vec<bool>,
    /// The depths or the pressures.
    pub(super) vertical: Option<Series>,
    /// Each with its variable, unless it is the `value`.
    pub(super) measured: Vec<(Option<usize>, Series)>,
    /// Those that hold for all of a row.
    pub(super) flags: Vec<usize>,
}

impl<'a> Sheet<'a> {
    /// For an ensemble of these `variables`. A name may end in its unit, as `depth (m)` does.
    pub fn new(names: &[String], variables: &'a [Variable], options: &Options) -> Result<Self> {
        let headings = Vec::from_iter(names.iter().map(|name| Heading::new(name)));
        let (mut roles, mut is_free) = (Vec::new(), vec![true; names.len()]);
        for (role, name) in &options.columns {
            let column = headings
                .iter()
                .position(|own| own.key == Heading::new(name).key);
            let column =
                column.ok_or_else(|| BadOption.because(format!("no column is named {name:?}")))?;
            roles.extend(
                ROLES
                    .iter()
                    .find(|own| own.name == role)
                    .map(|own| (own.name, column)),
            );
            is_free[column] = false;
        }
        for role in ROLES
            .iter()
            .filter(|own| options.column_of(own.name).is_none())
        {
            match role.columns(&headings, |column| is_free[column], false)[..] {
                [] => {}
                [column] => {
                    roles.push((role.name, column));
                    is_free[column] = false;
                }
                [one, other, ..] => {
                    let (one, other, role) = (&names[one], &names[other], role.name);
                    return Err(Ambiguous.because(format!(
                        "{one:?} and {other:?} may both be the {role}; leave one out"
                    )));
                }
            }
        }
        let sheet = Self::with_roles(headings, variables, roles, is_free);
        match (
            ["lon", "lat"]
                .into_iter()
                .find(|role| sheet.column(role).is_none()),
            &sheet.measured[..],
        ) {
            (Some(role), _) => {
                Err(Ambiguous.because(format!("the observations need a column named {role}")))
            }
            (None, []) => Err(Ambiguous.because(format!(
                "the observations need a column named value{}",
                sheet.other_names()
            ))),
            _ => Ok(sheet),
        }
    }

    pub(super) fn with_roles(
        headings: Vec<Heading>,
        variables: &'a [Variable],
        roles: Vec<(&'static str, usize)>,
        is_free: Vec<bool>,
    ) -> Self {
        let mut sheet = Self {
            variables,
            headings,
            roles,
            is_free,
            vertical: None,
            measured: Vec::new(),
            flags: Vec::new(),
        };
        sheet.flags.extend(sheet.column("flag"));
        let vertical = ["depth", "pressure"]
            .into_iter()
            .find_map(|role| Some((role, sheet.column(role)?)));
        sheet.vertical = vertical
            .filter(|_| sheet.column("level").is_none())
            .map(|(role, column)| sheet.series(role, column, false));
        if let Some(column) = sheet.column("value") {
            let series = sheet.series("value", column, true);
            sheet.measured.push((None, series));
        }
        let by_name = if sheet.measured.is_empty() {
            variables
        } else {
            &[]
        };
        for (nth, variable) in by_name.iter().enumerate() {
            let stem = |column: usize| sheet.headings[column].key.trim_end_matches("adjusted");
            let those = (0..sheet.headings.len()).filter(|&column| {
                sheet.is_free[column] && find(variables, stem(column)) == Some(nth)
            });
            if let Some(column) = those.min_by_key(|&column| {
                (
                    !variable.is_called(stem(column)),
                    sheet.headings[column].key.ends_with("adjusted"),
                )
            }) {
                sheet.assign("value", column);
                let series = sheet.series("value", column, true);
                sheet.measured.push((Some(nth), series));
            }
        }
        for stem in WHOLE_ROW {
            let column = sheet.companion("flag", stem, "qc");
            sheet.flags.extend(column);
        }
        sheet
    }

    fn assign(&mut self, role: &'static str, column: usize) {
        self.roles.push((role, column));
        self.is_free[column] = false;
    }

    /// Gives a role to the column whose name is a key and a suffix. A key has lost the s that its name ends in.
    fn companion(&mut self, role: &'static str, key: &str, suffix: &str) -> Option<usize> {
        let keys = [format!("{key}{suffix}"), format!("{key}s{suffix}")];
        let found = (0..self.headings.len())
            .find(|&column| self.is_free[column] && keys.contains(&self.headings[column].key));
        found.inspect(|&column| self.assign(role, column))
    }

    fn series(&mut self, role: &'static str, column: usize, has_errors: bool) -> Series {
        let source = |sheet: &mut Self, values: usize| {
            let key = sheet
                .headings
                .get(values)
                .map_or("value".into(), |own| own.key.clone());
            let errors = has_errors.then(|| {
                sheet
                    .companion("error", &key, "error")
                    .or_else(|| sheet.companion("error", &key, "err"))
            });
            (
                Source {
                    values,
                    flags: sheet.companion("flag", &key, "qc"),
                    errors: errors.flatten(),
                },
                key,
            )
        };
        let (raw, key) = source(self, column);
        Series {
            raw,
            adjusted: self
                .companion(role, &key, "adjusted")
                .map(|own| source(self, own).0),
        }
    }

    /// The end of a sentence that asks for a column of values.
    pub(super) fn other_names(&self) -> String {
        match Vec::from_iter(self.variables.iter().filter_map(|own| own.name.as_deref())).join(", ")
        {
            names if names.is_empty() => {
                ", or a name for the ensemble's variable, such as temp".into()
            }
            names => format!(", or one named after a variable: {names}"),
        }
    }

    pub(super) fn column(&self, role: &str) -> Option<usize> {
        self.roles.iter().find(|own| own.0 == role).map(|own| own.1)
    }

    /// The places of the columns that are read, each with its role.
    pub fn roles(&self) -> Vec<(&'static str, usize)> {
        self.roles.clone()
    }

    /// The places alone.
    pub fn wanted(&self) -> Vec<usize> {
        self.roles.iter().map(|own| own.1).collect()
    }

    pub(super) fn is_argos(&self) -> bool {
        self.headings.iter().any(|own| {
            own.is_among(&["platformnumber", "datamode"]) || own.key.ends_with("adjusted")
        })
    }
}
