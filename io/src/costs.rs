//! A sequence of costs, to split into parts.

use crate::ErrorKind::Malformed;
use crate::input::Contents;
use crate::table::{Dialect, Records, Role, Schema, Table, Type};
use crate::{Format, Input, Names, Options, Result, Summary};

/// The formats that [`read`] takes.
pub const FORMATS: &[Format] = &[Format::Table, Format::Npy];

const SCHEMA: Schema = Schema::new(
    &[
        Role::new("cost", Type::Float, &["cost", "load", "weight", "value"]),
        Role::new("name", Type::Label, &[]),
    ],
    1,
);

/// Costs in their order.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Costs {
    /// Those of text are finite, and zero or more.
    pub costs: Vec<f64>,
    /// A name for each.
    pub names: Option<Names>,
}

/// Reads an array of one axis, one line of numbers, or the column `cost` of a table. The other role is `name`.
pub fn read(input: Input, options: &Options) -> Result<(Costs, Summary)> {
    let text = match input.contents(options, FORMATS)? {
        Contents::Text(text, _) => text,
        other => {
            let array = other.into_array()?.real()?;
            let costs = Costs {
                costs: array.values.to_f64(),
                names: None,
            };
            return match array.shape.len() {
                1 => Ok((costs, array.summary())),
                _ => Err(array.misshapen("that of one axis")),
            };
        }
    };
    let records = Records::new(text, Dialect::for_columns(options, true), options)?;
    let mut table = Table::new(records, &SCHEMA, options)?;
    let (rows, numbers) = (table.ahead().count(), table.free_numbers());
    match numbers[..] {
        _ if rows == 0 => return Err(Malformed.because("there are no rows of numbers")),
        _ if table.column("cost").is_some() => {}
        [only] => table.assign("cost", only),
        [] if table.width() == 1 => table.assign("cost", 0),
        [_, ..] if rows == 1 && !table.has_header() => {}
        [.., last] => {
            return Err(table.doubt(last, "is one of several columns of numbers", &["cost"]));
        }
        [] => table.require(&["cost"])?,
    }
    table.assign_label("name");
    let (costs, names, columns) = match table.column("cost") {
        Some(_) => {
            let mut columns = table.read()?;
            (
                columns.floats("cost")?.unwrap_or_default(),
                columns.labels("name"),
                columns,
            )
        }
        None => {
            let (line, columns) = table.read_matrix::<Vec<f64>>("cost", false, |cell| cell)?;
            (line.values, None, columns)
        }
    };
    if let Some(at) = costs
        .iter()
        .position(|cost| !(0.0..f64::INFINITY).contains(cost))
    {
        let line = columns.lines.of(at.min(columns.lines.len() - 1));
        return Err(Malformed.at(
            line,
            format!("the cost {} is negative or not finite", costs[at]),
        ));
    }
    let names = names.and_then(Names::unless_places);
    Ok((Costs { costs, names }, columns.summary))
}
