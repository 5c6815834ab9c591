//! Tridiagonal systems: a table of four columns, an array, or a matrix of the STCollection.

use crate::ErrorKind::{Ambiguous, Malformed};
use crate::input::Contents;
use crate::number::Series;
use crate::table::{Dialect, Heading, Lines, Record, Records, Role, Schema, Table, Type};
use crate::{Array, Format, Input, Names, Options, Result, Summary, Values};

/// The formats that [`read`] takes.
pub const FORMATS: &[Format] = &[Format::Table, Format::Stcollection, Format::Npy];

const BANDS: [&str; 4] = ["lower", "diag", "upper", "rhs"];

const fn roles([lower, diag, upper, rhs]: [&'static [&'static str]; 4]) -> [Role; 5] {
    [
        Role::new("lower", Type::FloatButFirst, lower),
        Role::new("diag", Type::Float, diag),
        Role::new("upper", Type::FloatButLast, upper),
        Role::new("rhs", Type::Float, rhs),
        Role::new("name", Type::Label, &[]),
    ]
}

/// What headers call the columns: in words, as textbooks do, and as LAPACK does.
#[rustfmt::skip]
const NAMINGS: [&[Role]; 3] = [
    &roles([
        &["lower", "sub", "subdiag", "subdiagonal", "lowerdiag", "lowerdiagonal"],
        &["diag", "diagonal", "main", "maindiag", "maindiagonal"],
        &["upper", "super", "sup", "superdiag", "superdiagonal", "upperdiag", "upperdiagonal"],
        &["rhs", "righthandside"],
    ]),
    &roles([&["a"], &["b"], &["c"], &["d"]]),
    &roles([&["dl"], &["d"], &["du"], &["b", "rhs"]]),
];

/// One or more systems.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Systems {
    /// `lower`, `diag`, `upper` and `rhs`, shaped (4, n) or (4, batch, n). Text gives finite `f64`.
    pub array: Array,
    /// A name for each row.
    pub names: Option<Names>,
}

/// Reads systems. A table has the roles `lower`, `diag`, `upper`, `rhs` and `name`. Unless the system
/// `is_periodic`, its first `lower` and its last `upper` may hold anything.
pub fn read(input: Input, is_periodic: bool, options: &Options) -> Result<(Systems, Summary)> {
    let (text, format) = match input.contents(options, FORMATS)? {
        Contents::Text(text, format) => (text, format),
        other => {
            let array = other.into_array()?.real()?;
            let summary = array.summary();
            return match array.shape[..] {
                [4, (1..)] | [4, _, (1..)] | [4, 0, _] => {
                    Ok((Systems { array, names: None }, summary))
                }
                _ => Err(array.misshapen("(4, n) or (4, batch, n) with n from 1")),
            };
        }
    };
    let records = Records::new(text, Dialect::default(), options)?;
    let schema = |roles| Schema {
        matters: is_further_band,
        ..Schema::new(roles, 4)
    };
    let named = NAMINGS
        .into_iter()
        .map(schema)
        .find(|schema| Table::is_named(&records, schema, options));
    let is_counted = || {
        records
            .ahead()
            .find(|row| is_numbers(row))
            .is_some_and(|first| first.len() == 1)
    };
    let (bands, names, summary) = match format {
        Some(Format::Stcollection) => collected(records, is_periodic, options)?,
        None if named.is_none() && options.header.is_none() && is_counted() => {
            collected(records, is_periodic, options)?
        }
        _ => tabled(
            Table::new(records, &named.unwrap_or(schema(NAMINGS[0])), options)?,
            is_periodic,
        )?,
    };
    let array = Array {
        shape: vec![4, bands[0].len()],
        values: Values::F64(bands.concat()),
        is_complex: false,
    };
    match array.values.is_empty() {
        true => Err(Malformed.because("there are no rows of numbers")),
        false => Ok((Systems { array, names }, summary)),
    }
}

type Bands = ([Vec<f64>; 4], Option<Names>, Summary);

/// As `lower2`, `subsub`, `e`, `rhs2` or `diag_im`.
fn is_further_band(heading: &Heading) -> bool {
    let stems = ["lower", "upper", "sub", "super", "diag", "rhs", "band"];
    let letters = heading
        .key
        .trim_end_matches(|last: char| last.is_ascii_digit());
    let is_named = stems
        .iter()
        .any(|stem| heading.key.starts_with(stem) || heading.key.ends_with(stem));
    (is_named && !heading.key.starts_with("subject"))
        || [
            "a", "b", "c", "d", "e", "f", "dl", "du", "dll", "duu", "ds", "dw", "ll", "uu",
        ]
        .contains(&letters)
}

fn is_numbers(row: &Record) -> bool {
    2 * (0..row.len())
        .filter(|&column| row.kind(column).is_value())
        .count()
        > row.len()
}

fn tabled(mut table: Table, is_periodic: bool) -> Result<Bands> {
    if table.ahead().next().is_none() {
        return Err(Malformed.because("there are no rows of numbers"));
    }
    // Names that are not known may well be in another order.
    if !table.has_header() {
        let all = Vec::from_iter((0..table.width()).filter(|&column| table.is_free(column)));
        _ = table.assign_in_order(&BANDS, &all)
            || table.assign_in_order(&BANDS, &table.free_numbers());
    }
    table.require(&BANDS)?;
    table.assign_label("name");
    if is_periodic {
        table.set_type("lower", Type::Float);
        table.set_type("upper", Type::Float);
    }
    let mut columns = table.read()?;
    let mut bands = <[Vec<f64>; 4]>::default();
    for (band, role) in bands.iter_mut().zip(BANDS) {
        *band = columns.floats(role)?.unwrap_or_default();
        if let Some(last) = band.last_mut().filter(|_| role == "upper" && !is_periodic) {
            *last = 0.0;
        }
        check_finite(band, role, &columns.lines)?;
    }
    Ok((
        bands,
        columns.labels("name").and_then(Names::unless_places),
        columns.summary,
    ))
}

/// A symmetric matrix as lines of `row diagonal off-diagonal`, with the right-hand side that ones solve.
fn collected(mut records: Records, is_periodic: bool, options: &Options) -> Result<Bands> {
    Format::Stcollection.refuse_columns(options)?;
    records.skip_titles(is_numbers);
    let first = records
        .next_row()?
        .ok_or_else(|| Malformed.because("there are no rows of numbers"))?;
    let (count, count_line): (usize, _) = (first.whole(0, "number of rows")?, first.line);
    let [mut diag, mut upper] = ["diagonal", "off-diagonal"].map(Series::<Vec<f64>>::new);
    let mut lines = Lines::default();
    while let Some(row) = records.next_row()? {
        let number = lines.len() + 1;
        if row.len() > 3 || row.whole::<usize>(0, "row number")? != number {
            let cause = format!("expected the row number {number}, a diagonal and an off-diagonal");
            return Err(Ambiguous.at(
                row.line,
                format!("{cause}, since line {count_line} has a number of rows"),
            ));
        }
        diag.push(row.cell(1), row.line)?;
        upper.push(
            if is_periodic || number < count {
                row.cell(2)
            } else {
                "0e0"
            },
            row.line,
        )?;
        lines.push(row.line);
    }
    if lines.len() != count {
        return Err(Malformed.at(
            count_line,
            format!("{count} rows are announced, and {} follow", lines.len()),
        ));
    }
    let style = records.style(diag.signs() | upper.signs());
    let (diag, upper) = (diag.finish(style)?, upper.finish(style)?);
    check_finite(&diag, "diagonal", &lines).and(check_finite(&upper, "off-diagonal", &lines))?;
    let lower = Vec::from_iter(upper.last().into_iter().chain(&upper).take(count).copied());
    let rhs = (0..count)
        .map(|row| lower[row] + diag[row] + upper[row])
        .collect();
    Ok((
        [lower, diag, upper, rhs],
        None,
        records.summary(Format::Stcollection, count, "row"),
    ))
}

fn check_finite(band: &[f64], what: &str, lines: &Lines) -> Result<()> {
    lines.check(band, |value| {
        (!value.is_finite()).then(|| format!("the {what} is {value}, and must be finite"))
    })
}
