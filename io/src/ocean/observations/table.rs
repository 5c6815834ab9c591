//! A table of observations.

use super::sheet::{ROLES, Sheet};
use super::{Cells, Errors, Observations};
use crate::ErrorKind::Malformed;
use crate::ocean::Variable;
use crate::table::{Dialect, Heading, Records, SKIP, Schema, Table};
use crate::text::Text;
use crate::{Options, Result, Summary};

const SCHEMA: Schema = Schema {
    matters: is_unclear,
    may_be: &["flag", SKIP],
    ..Schema::new(ROLES, 2)
};

/// A flag may be on any scale, and a unit may differ from row to row.
fn is_unclear(heading: &Heading) -> bool {
    heading.key.ends_with("flag")
        || heading.is_among(&["quality", "unit"])
        || heading.key.starts_with("qc")
}

pub(super) fn read(
    text: Text,
    variables: &[Variable],
    errors: &Errors,
    options: &Options,
) -> Result<(Observations, Summary)> {
    let mut table = Table::new(
        Records::new(text, Dialect::default(), options)?,
        &SCHEMA,
        options,
    )?;
    if table.width() == 0 {
        return Err(Malformed.because(
            "there must be a header with lon, lat, value and error, or just those four columns",
        ));
    }
    let all = ["lon", "lat", "value", "error"];
    if !table.has_header() {
        let free = Vec::from_iter((0..table.width()).filter(|&column| table.is_free(column)));
        let needed = &all[..if errors.0.is_empty() { 4 } else { 3 }];
        _ = table.assign_in_order(&all, &free) || table.assign_in_order(needed, &free);
        table
            .require(needed)
            .map_err(|error| error.with_remedy("or give one error for all with --error"))?;
    }
    table.require(&all[..2])?;
    if errors.0.iter().any(|own| own.0.is_none()) {
        table.release("error");
    }
    let given = Vec::from_iter(
        ROLES
            .iter()
            .filter_map(|role| Some((role.name, table.column(role.name)?))),
    );
    let is_free = (0..table.width())
        .map(|column| table.is_free(column))
        .collect();
    let sheet = Sheet::with_roles(table.headings().to_vec(), variables, given.clone(), is_free);
    if sheet.measured.is_empty() {
        table
            .require(&["value"])
            .map_err(|error| error.with_remedy(sheet.other_names().trim_start_matches(", ")))?;
    }
    sheet.roles()[given.len()..]
        .iter()
        .for_each(|&(role, column)| table.assign_also(role, column));

    let (order, line) = (table.assigned(), table.line());
    let mut columns = table.read()?;
    let mut take = |column: usize| {
        let (numbers, text) =
            columns.nth(order.iter().position(|&own| own == column).unwrap_or(0))?;
        Ok(text.map_or(Cells::Numbers(numbers), Cells::Text))
    };
    let cells = sheet
        .wanted()
        .into_iter()
        .map(&mut take)
        .collect::<Result<_>>()?;
    let observations = sheet
        .read(cells, errors, Some(columns.lines))
        .map_err(|error| error.or_at(line))?;
    columns
        .summary
        .notes
        .extend(observations.notes.iter().cloned());
    Ok((observations, columns.summary))
}
