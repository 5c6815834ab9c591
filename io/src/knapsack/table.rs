//! A table with a row for each item.

use super::{Finish, Instance, check_count};
use crate::ErrorKind::Malformed;
use crate::table::{Heading, Role, SKIP, Schema, Table, Type};
use crate::{Names, Result, Summary};

#[rustfmt::skip]
const ROLES: &[Role] = &[
    Role::new("weight", Type::Decimal, &["weight"]).or(&["cost", "size", "mass", "wt", "w", "volume", "gewicht", "poids", "peso"]),
    Role::new("profit", Type::Decimal, &["profit", "value"])
        .or(&["benefit", "utility", "npv", "gain", "return", "revenue", "score", "points", "val", "p", "v", "wert", "valeur", "valor"]),
    Role::new("quantity", Type::Float, &["quantity", "qty", "copies", "pieces"]),
    Role::new("capacity", Type::Decimal, &["capacity"]),
    Role::new("name", Type::Label, &[]),
];

pub(super) const SCHEMA: Schema = Schema {
    matters,
    may_be: &["quantity", SKIP],
    ..Schema::new(ROLES, 2)
};

/// Columns that may say how many of an item there are, or which items must or may go together.
fn matters(heading: &Heading) -> bool {
    #[rustfmt::skip]
    let keys = [
        "count", "amount", "stock", "instock", "available", "availability", "units", "num", "number", "max", "limit",
        "bound", "multiplicity", "anzahl", "menge", "required", "mandatory", "must", "requires", "dependson", "excludes",
        "onhand", "inventory", "supply", "conflicts", "group", "instance", "problem",
    ];
    let is_second = |stem: &str| {
        heading
            .key
            .strip_prefix(stem)
            .is_some_and(|rest| rest.parse::<u8>().is_ok())
    };
    heading.is_among(&keys)
        || ["quantity", "qty", "copies"]
            .iter()
            .any(|word| heading.text.to_lowercase().contains(word))
        || is_second("weight")
}

/// If the format `is_given`, two columns without a header are the weight and the profit.
pub(super) fn read(
    mut table: Table,
    is_given: bool,
    finish: &Finish,
) -> Result<(Instance, Summary)> {
    let has_one = table.column("weight").or(table.column("profit")).is_some();
    if !table.has_header() && (is_given || has_one) {
        table.assign_in_order(&["weight", "profit"], &table.free_numbers());
    }
    table.require(&["weight", "profit"])?;
    table.assign_label("name");
    let mut columns = table.read()?;
    let signs = columns.signs("weight");
    let items =
        [columns.decimals("weight")?, columns.decimals("profit")?].map(Option::unwrap_or_default);
    let capacities = columns.decimals("capacity")?.unwrap_or_default();
    columns.lines.check(&capacities, |own| {
        (*own != capacities[0] && finish.capacity.is_none())
            .then(|| "the capacity is unlike that above; give one with --capacity".into())
    })?;
    let mut instance =
        finish.instance(items, capacities.first().copied(), signs, &columns.lines)?;
    if let Some(quantities) = columns.floats("quantity")? {
        let is_bad = |own: &f64| *own < 0.0 || own.fract() != 0.0;
        if let Some(row) = quantities.iter().position(is_bad) {
            let cause = format!("the quantity {} is no whole number from 0", quantities[row]);
            return Err(Malformed.at(columns.lines.of(row), cause));
        }
        // No more copies are of use than fit.
        let useful = |(&quantity, weight): (&f64, _)| {
            let fitting = instance
                .capacity
                .checked_div(weight)
                .and_then(|most| usize::try_from(most.ceil()).ok());
            (quantity as usize).min(fitting.unwrap_or(usize::MAX))
        };
        let quantities = Vec::from_iter(
            quantities
                .iter()
                .zip(instance.weights.iter().copied())
                .map(useful),
        );
        check_count(quantities.iter().copied().fold(0, usize::saturating_add))?;
        instance.quantities = Some(quantities);
    }
    instance.names = columns.labels("name").and_then(Names::unless_places);
    Ok((instance, columns.summary))
}
