//! The file formats of knapsack instances, told apart by their contents.
//!
//! | format | layout |
//! |---|---|
//! | table | a header with `weight` and `profit` or `value`, then a row an item |
//! | Pisinger, plain | `n capacity`, then `profit weight` lines, and perhaps a line of 0s and 1s |
//! | Pisinger, CSV | many of: a name, `n`, `c`, `z`, `time`, `index,profit,weight,x` lines, `-----` |
//! | Jooken | `n`, then `id profit weight` lines, then the capacity |
//! | kplib | `n`, the capacity, then `profit weight` lines |

use crate::error::BadInput;
use crate::table::{Header, Row, Table};
use gridstep::knapsack::{Decimal, Scaled};
use std::ops::RangeInclusive;

const WEIGHT: &[&str] = &["weight"];
const PROFIT: &[&str] = &["profit", "value"];
/// The most items in a file, which keeps the command within 2 GB.
const MAX_ITEMS: usize = 5_000_000;

type Result<T> = std::result::Result<T, BadInput>;

#[derive(Debug, PartialEq)]
pub(super) struct Instance {
    pub(super) name: Option<String>,
    pub(super) scaled: Scaled,
}

/// Reads every instance of a file. `capacity` overrides the file's.
pub(super) fn read(table: &Table, capacity: Option<Decimal>) -> Result<Vec<Instance>> {
    let mut reader = Reader {
        table,
        capacity,
        weights: Vec::new(),
        profits: Vec::new(),
        items: 0,
    };
    let before_numbers = table.rows().take_while(|row| !row.is_numeric());
    let keys: Vec<String> = before_numbers
        .filter_map(|row| keyed(&row))
        .map(|(key, _)| key)
        .collect();
    if ["n", "c"]
        .iter()
        .all(|key| keys.iter().any(|found| found == key))
    {
        return reader.pisinger_csv();
    }
    let scaled = match Header::find(table, &[WEIGHT, PROFIT]) {
        Some(header) => reader.columns(&header)?,
        None => reader.counted()?,
    };
    Ok(vec![Instance { name: None, scaled }])
}

struct Reader<'a> {
    table: &'a Table,
    capacity: Option<Decimal>,
    /// The items of the current instance, and the number in all.
    weights: Vec<Decimal>,
    profits: Vec<Decimal>,
    items: usize,
}

impl Reader<'_> {
    fn columns(&mut self, header: &Header) -> Result<Scaled> {
        let (Some(weight), Some(profit)) = (header.column(WEIGHT)?, header.column(PROFIT)?) else {
            return Err(BadInput::of_file(
                "the header needs the columns weight and profit",
            ));
        };
        for row in header.rows(&[weight, profit]) {
            self.item(&row?, profit, weight)?;
        }
        self.finish(None)
    }

    /// The three formats that start with the number of items.
    fn counted(&mut self) -> Result<Scaled> {
        let table = self.table;
        let mut rows = table.rows().skip_while(|row| !row.is_numeric()).peekable();
        let Some(first) = rows.next() else {
            return Err(BadInput::of_file(match table.rows().next() {
                None => "the file is empty",
                Some(_) => {
                    "found neither a header with the columns weight and profit, nor a number of items"
                }
            }));
        };
        let hint = "; a table needs a header with the columns weight and profit";
        if first.cells.len() > 2 {
            return Err(BadInput::at(
                first.line,
                format!("expected the number of items{hint}"),
            ));
        }
        let count: usize = table.number(&first, 0, "number of items")?;
        let mut capacity = match first.cells.len() {
            2 => Some(table.number(&first, 1, "capacity")?),
            _ => self.lone_capacity(rows.next_if(|row| row.cells.len() == 1))?,
        };

        let width = if capacity.is_some() { 2 } else { 3 };
        while self.weights.len() < count {
            let is_capacity = |row: &Row| width == 3 && row.cells.len() == 1;
            let Some(row) = rows.next_if(|row| !is_capacity(row)) else {
                return Err(self.too_few(first.line, count));
            };
            expect_cells(&row, width..=width)?;
            self.item(&row, width - 2, width - 1)?;
        }
        if capacity.is_none() {
            capacity = self.lone_capacity(rows.next_if(|row| row.cells.len() == 1))?;
        }
        rows.next_if(|row| {
            row.cells.len() == count && row.cells.iter().all(|cell| cell == "0" || cell == "1")
        });
        match rows.next() {
            Some(row) => Err(BadInput::at(
                row.line,
                format!(
                    "line {} announces {count} items, and more follows them{hint}",
                    first.line
                ),
            )),
            None => self.finish(capacity),
        }
    }

    fn pisinger_csv(&mut self) -> Result<Vec<Instance>> {
        let table = self.table;
        let mut rows = table.rows().peekable();
        let (mut instances, mut name) = (Vec::new(), None);
        while let Some(row) = rows.next() {
            let Some((_, announced)) = keyed(&row).filter(|(key, _)| key == "n") else {
                if row.numbers() > 1 {
                    return Err(BadInput::at(
                        row.line,
                        "this item is beyond the number that n announces",
                    ));
                }
                name = Some(row).filter(|row| !row.cells[0].starts_with("--"));
                continue;
            };
            let count: usize = table.number(&announced, 0, "number of items")?;
            let mut capacity = None;
            while let Some((key, value)) = rows.peek().and_then(keyed).filter(|(key, _)| key != "n")
            {
                if key == "c" {
                    capacity = Some(table.number(&value, 0, "capacity")?);
                }
                rows.next();
            }
            while self.weights.len() < count {
                let item = rows
                    .next_if(|row| row.cells.len() > 1)
                    .ok_or_else(|| self.too_few(row.line, count))?;
                expect_cells(&item, 3..=4)?;
                self.item(&item, 1, 2)?;
            }
            let name = name.take().map(|row| row.cells.join(" "));
            let scaled = self
                .finish(capacity)
                .map_err(|cause| BadInput::at(row.line, cause))?;
            instances.push(Instance { name, scaled });
        }
        Ok(instances)
    }

    fn lone_capacity(&self, row: Option<Row>) -> Result<Option<Decimal>> {
        row.map(|row| self.table.number(&row, 0, "capacity"))
            .transpose()
    }

    fn item(&mut self, row: &Row, profit_column: usize, weight_column: usize) -> Result<()> {
        let weight: Decimal = self.table.number(row, weight_column, "weight")?;
        if weight.is_negative() {
            return Err(BadInput::at(
                row.line,
                format!("the weight {weight} is negative"),
            ));
        }
        self.items += 1;
        if self.items > MAX_ITEMS {
            return Err(BadInput::at(
                row.line,
                format!("a file may hold at most {MAX_ITEMS} items"),
            ));
        }
        self.weights.push(weight);
        self.profits
            .push(self.table.number(row, profit_column, "profit")?);
        Ok(())
    }

    fn too_few(&self, line: u64, count: usize) -> BadInput {
        BadInput::at(
            line,
            format!(
                "{count} items are announced, and {} follow",
                self.weights.len()
            ),
        )
    }

    fn finish(&mut self, capacity: Option<Decimal>) -> Result<Scaled> {
        let capacity = self.capacity.or(capacity);
        let capacity = capacity
            .ok_or_else(|| BadInput::of_file("there is no capacity; give one with --capacity"))?;
        let (weights, profits) = (
            std::mem::take(&mut self.weights),
            std::mem::take(&mut self.profits),
        );
        Scaled::new(&weights, &profits, capacity).map_err(BadInput::of_file)
    }
}

/// A line of Pisinger's such as `c 970`: its key, and its value as a row of one cell.
fn keyed(row: &Row) -> Option<(String, Row)> {
    let text = row.cells.join(" ");
    let (key, value) = text.split_once(char::is_whitespace)?;
    let key = key.to_lowercase();
    let value = Row {
        cells: vec![value.trim().into()],
        ..row.clone()
    };
    ["n", "c", "z", "time"]
        .contains(&key.as_str())
        .then_some((key, value))
}

fn expect_cells(row: &Row, counts: RangeInclusive<usize>) -> Result<()> {
    let (found, expected) = (row.cells.len(), counts.end());
    match counts.contains(&found) {
        true => Ok(()),
        false => Err(BadInput::at(
            row.line,
            format!("an item has {expected} cells, and this line has {found}"),
        )),
    }
}
