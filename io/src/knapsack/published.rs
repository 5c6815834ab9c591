//! The formats of published instances.
//!
//! | format | layout |
//! |---|---|
//! | Pisinger | `n capacity`, then `profit weight` lines, and perhaps a line of 0s and 1s |
//! | Pisinger, CSV | many of: a name, `n`, `c`, `z`, `time`, `index,profit,weight,x` lines, `-----` |
//! | Jooken | `n`, then `id profit weight` lines, then the capacity |
//! | kplib | `n`, the capacity, then `profit weight` lines |

use super::{Finish, Instance, check_count};
use crate::ErrorKind::Malformed;
use crate::number::Series;
use crate::table::{Kind, Lines, Record, Records};
use crate::{Decimal, Error, Format, Result, Summary};

pub(super) const KEYS: &[&str] = &["n", "c", "z", "time"];
const AS_TABLE: &str = "a table needs a header with weight and profit, or --columns";

/// `None` unless the first rows are those of a published format.
pub(super) fn format_of(records: &Records) -> Option<Format> {
    let top = || records.ahead().take_while(|row| !row.is_numeric());
    let has_key = |wanted| top().filter_map(keyed).any(|(key, _)| key == wanted);
    if has_key('n') && has_key('c') {
        return Some(Format::PisingerCsv);
    }
    let mut rows = records.ahead().skip_while(|row| is_title(row));
    let first = rows.next().filter(|first| first.is_numeric())?;
    // Names above the first row make it an item, and no count.
    let is_named = top()
        .last()
        .is_some_and(|above| above.len() == 2 && records.delimiter != b' ');
    let lens = Vec::from_iter(rows.map(Record::len));
    let has_no_items = first.cell(0) == "0" && lens.len() == 1;
    match (first.len(), lens.first()) {
        // A column of sizes.
        (1, _) if lens.iter().all(|&len| len == 1) && !has_no_items => None,
        (2, _) if !is_named => Some(Format::Pisinger),
        (1, Some(3)) => Some(Format::Jooken),
        (1, _) => Some(Format::Kplib),
        _ => None,
    }
}

fn is_title(row: &Record) -> bool {
    2 * (0..row.len())
        .filter(|&column| row.kind(column).is_value())
        .count()
        <= row.len()
}

pub(super) fn read(
    mut records: Records,
    format: Format,
    finish: &Finish,
) -> Result<(Vec<Instance>, Summary)> {
    let instances = match format {
        Format::PisingerCsv => named(&mut records, finish)?,
        _ => vec![counted(&mut records, format, finish)?],
    };
    let items = instances
        .iter()
        .map(|instance| instance.weights.len())
        .sum();
    let mut summary = records.summary(format, items, "item");
    summary
        .notes
        .extend((instances.len() > 1).then(|| format!("{} instances", instances.len())));
    Ok((instances, summary))
}

/// The items of one instance. Its capacity is read with its weights, whose style it has.
struct Items {
    count: usize,
    count_line: u64,
    weights: Series<Vec<Decimal>>,
    profits: Series<Vec<Decimal>>,
    capacity_at: Option<usize>,
    lines: Lines,
}

impl Items {
    fn new(row: &Record, column: usize) -> Result<Self> {
        Ok(Self {
            count: row
                .whole(column, "number of items")
                .map_err(|error| error.with_remedy(AS_TABLE))?,
            count_line: row.line,
            weights: Series::new("weight"),
            profits: Series::new("profit"),
            capacity_at: None,
            lines: Lines::default(),
        })
    }

    fn is_full(&self) -> bool {
        self.lines.len() == self.count
    }

    fn set_capacity(&mut self, cell: &str, line: u64) -> Result<()> {
        if self.capacity_at.replace(self.weights.len()).is_some() {
            return Err(Malformed.at(line, "there is a second capacity"));
        }
        self.weights.push(cell, line)
    }

    /// The profit is in `column`, and the weight in the next.
    fn push(&mut self, row: &Record, column: usize, most_cells: usize) -> Result<()> {
        if !(column + 2..=most_cells).contains(&row.len()) {
            let cause = format!(
                "an item has {most_cells} cells, and this line has {}",
                row.len()
            );
            return Err(Malformed.at(row.line, cause));
        }
        check_count(self.lines.len())?;
        self.lines.push(row.line);
        self.profits.push(row.cell(column), row.line)?;
        self.weights.push(row.cell(column + 1), row.line)
    }

    fn too_few(&self) -> Error {
        Malformed.at(
            self.count_line,
            format!(
                "{} items are announced, and {} follow",
                self.count,
                self.lines.len()
            ),
        )
    }

    fn finish(self, records: &Records, finish: &Finish) -> Result<Instance> {
        if !self.is_full() {
            return Err(self.too_few());
        }
        let signs = self.weights.signs();
        let style = records.style(signs | self.profits.signs());
        let (mut weights, profits) = (self.weights.finish(style)?, self.profits.finish(style)?);
        let capacity = self.capacity_at.map(|at| weights.remove(at));
        finish.instance([weights, profits], capacity, signs, &self.lines)
    }
}

/// The three formats that start with the number of items.
fn counted(records: &mut Records, format: Format, finish: &Finish) -> Result<Instance> {
    records.skip_titles(|row| !is_title(row));
    let first =
        (records.next_row()?).ok_or_else(|| Malformed.because("there is no number of items"))?;
    let mut items = Items::new(first, 0)?;
    match (format, first.len()) {
        (Format::Pisinger, 2) => items.set_capacity(first.cell(1), first.line)?,
        (Format::Jooken | Format::Kplib, 1) => {}
        _ => {
            return Err(Malformed.at(
                first.line,
                format!("this is not the first line of {}", format.description()),
            ));
        }
    }
    let (column, mut has_solution) = (usize::from(format == Format::Jooken), false);
    while let Some(row) = records.next_row()? {
        let is_solution =
            || row.len() == items.count && row.cells().all(|cell| cell == "0" || cell == "1");
        match (
            items.is_full(),
            row.len() == 1 && items.capacity_at.is_none(),
        ) {
            (false, true) if format == Format::Jooken => return Err(items.too_few()),
            (_, true) => items.set_capacity(row.cell(0), row.line)?,
            (false, _) => items.push(row, column, column + 2)?,
            (true, _) if is_solution() && !has_solution => has_solution = true,
            (true, _) => {
                let cause = format!(
                    "line {} announces {} items, and more follows them",
                    items.count_line, items.count
                );
                return Err(Malformed.at(row.line, cause).with_remedy(AS_TABLE));
            }
        }
    }
    match items.is_full() {
        true => items.finish(records, finish),
        false => Err(items.too_few().with_remedy(AS_TABLE)),
    }
}

fn named(records: &mut Records, finish: &Finish) -> Result<Vec<Instance>> {
    let (mut instances, mut all_items) = (Vec::new(), 0);
    let (mut next_name, mut open): (Option<String>, Option<(Option<String>, Items)>) = (None, None);
    loop {
        let row = records.next_row()?.cloned();
        let key = row.as_ref().and_then(keyed);
        if matches!(key, Some(('n', _))) || row.is_none() {
            if let Some((name, items)) = open.take() {
                let line = items.count_line;
                all_items += items.lines.len();
                check_count(all_items)?;
                let instance = items
                    .finish(records, finish)
                    .map_err(|error| error.or_at(line))?;
                instances.push(Instance { name, ..instance });
            }
        }
        let Some(row) = row else {
            return Ok(instances);
        };
        let numbers = row
            .cells()
            .filter(|cell| Kind::of(cell) == Kind::Number)
            .count();
        match (key, &mut open) {
            (Some(('n', value)), _) => open = Some((next_name.take(), Items::new(&value, 0)?)),
            (Some(('c', value)), Some((_, items))) => {
                items.set_capacity(value.cell(0), row.line)?
            }
            (Some(_), _) => {}
            (None, Some((_, items))) if !items.is_full() && row.len() > 1 => {
                items.push(&row, 1, 4)?
            }
            (None, Some((_, items))) if !items.is_full() => return Err(items.too_few()),
            (None, _) if numbers > 1 => {
                return Err(
                    Malformed.at(row.line, "this item is beyond the number that n announces")
                );
            }
            (None, _) => {
                records.titles += usize::from(
                    next_name
                        .replace(Vec::from_iter(row.cells()).join(" "))
                        .is_some(),
                )
            }
        }
    }
}

/// A line of Pisinger's such as `c 970`: its first letter, and its value as a record.
fn keyed(row: &Record) -> Option<(char, Record)> {
    let text = Vec::from_iter(row.cells().take(3)).join(" ").to_lowercase();
    let (key, value) = text.split_once(char::is_whitespace)?;
    let mut value = Record::of_line(value, b'\n');
    value.line = row.line;
    let is_key = KEYS.contains(&key) && row.len() <= 2 && value.kind(0) != Kind::Word;
    is_key.then_some((key.chars().next()?, value))
}
