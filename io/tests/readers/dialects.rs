//! A random problem in a random dialect gives the clean file's answer or a refusal, never another answer.
//!
//! `GRIDSTEP_FUZZ` sets the rounds, for a longer search than the tests make.

use crate::cases::Reader;
use gridstep_io::{Input, Options};
use rand::prelude::*;

const ROUNDS: u64 = 400;
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "ash", "C", "N", "n 3", "New York", "a,b", "x;y", "5\" nail", "Köln", "A7", "007", "2020-01", "=1+1", "c", "e", "it's", "7up",
];
const TITLES: &[&str] = &[
    "Results",
    "Survey of 2024, north",
    "Run 7",
    "Made on 2024-03-01 at 10:30",
    "Weight and value of all items",
];
const COMMENTS: &[&str] = &[
    "# checked",
    "% 3 4",
    "// x, y; z",
    "# 5\" long",
    "# see table 2 for more",
];
#[rustfmt::skip]
const UNUSED: &[(&str, &[&str])] = &[
    ("note", &["", "red, ripe", "1,2", "ok", "see 3.5"]), ("shelves", &["1,2", "4", "1.250"]), ("checked", &["2024-03-01", "2023-12-31"]),
];

#[derive(Clone)]
enum Cell {
    /// In thousandths.
    Number(i64),
    Text(String),
}

/// The headings, and the rows.
type Table = (Vec<String>, Vec<Vec<Cell>>);

/// As a spreadsheet or a program in some locale writes a table.
struct Dialect {
    delimiter: &'static str,
    decimal: char,
    group: &'static str,
    /// Whether a column's numbers all have as many decimals as its longest.
    pads: bool,
    quotes_text: bool,
    end: &'static str,
}

const CLEAN: Dialect = Dialect {
    delimiter: ",",
    decimal: '.',
    group: "",
    pads: false,
    quotes_text: true,
    end: "\n",
};

impl Dialect {
    fn random(random: &mut StdRng) -> Self {
        let delimiter = *[",", ";", "\t", " ", "|", ", "].choose(random).unwrap();
        let decimal = if [";", "\t"].contains(&delimiter) && random.random() {
            ','
        } else {
            '.'
        };
        // Unless semicolons show the locale, a lone 1.234 is a fraction, as all programs write it.
        let groups = match (decimal, delimiter) {
            (',', ";") => ["", "", ".", "\u{a0}"],
            (',', _) => ["", "", "\u{202f}", "\u{a0}"],
            (_, ";") => ["", "", "", "'"],
            _ => ["", "", ",", "'"],
        };
        let group = groups.choose(random).unwrap();
        Self {
            delimiter,
            decimal,
            group,
            pads: random.random(),
            quotes_text: random.random(),
            end: ["\n", "\r\n"].choose(random).unwrap(),
        }
    }

    fn number(&self, thousandths: i64, places: usize) -> String {
        let (whole, fraction) = (
            thousandths.abs() / 1000,
            format!("{:03}", thousandths.abs() % 1000),
        );
        let fraction = &fraction[..if self.pads {
            places
        } else {
            places_of(thousandths)
        }];
        let whole = if whole < 1000 {
            whole.to_string()
        } else {
            format!("{}{}{:03}", whole / 1000, self.group, whole % 1000)
        };
        let (sign, mark) = (
            if thousandths < 0 { "-" } else { "" },
            String::from_iter((!fraction.is_empty()).then_some(self.decimal)),
        );
        format!("{sign}{whole}{mark}{fraction}")
    }

    fn cell(&self, cell: &Cell, places: usize) -> String {
        let (text, must_quote) = match cell {
            Cell::Number(number) => (self.number(*number, places), false),
            Cell::Text(text) => (text.clone(), self.quotes_text || text.contains('"')),
        };
        // Between spaces, only quotes can show an empty cell.
        let must_quote = must_quote || (text.is_empty() && self.delimiter == " ");
        match must_quote || text.contains(&self.delimiter[..1]) {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text,
        }
    }

    fn lines(&self, (headings, rows): &Table) -> Vec<String> {
        let places = |column: usize| {
            rows.iter()
                .map(|row| {
                    if let Cell::Number(own) = row[column] {
                        places_of(own)
                    } else {
                        0
                    }
                })
                .max()
                .unwrap()
        };
        let line = |row: &Vec<Cell>| {
            Vec::from_iter(
                row.iter()
                    .enumerate()
                    .map(|(column, cell)| self.cell(cell, places(column))),
            )
            .join(self.delimiter)
        };
        let header = Vec::from_iter(headings.iter().cloned().map(Cell::Text));
        [&header].into_iter().chain(rows).map(line).collect()
    }
}

fn places_of(thousandths: i64) -> usize {
    format!("{:03}", thousandths.abs() % 1000)
        .trim_end_matches('0')
        .len()
}

/// A heading that ends in `*` has names, one in `#` counts the rows, and one in `-` may be negative.
fn problem(headings: &[&str], random: &mut StdRng) -> Table {
    let mut rows = vec![Vec::new(); random.random_range(1..8)];
    for heading in headings {
        let (step, most) = (
            *[1, 10, 250, 1000].choose(random).unwrap(),
            *[9_000, 900_000, 90_000_000].choose(random).unwrap(),
        );
        for (nth, row) in rows.iter_mut().enumerate() {
            row.push(match heading.chars().last() {
                Some('*') => Cell::Text(NAMES.choose(random).unwrap().to_string()),
                Some('#') => Cell::Number(500 * nth as i64),
                last => Cell::Number(
                    random.random_range(if last == Some('-') { -most } else { 0 }..most) / step
                        * step,
                ),
            });
        }
    }
    (
        headings
            .iter()
            .map(|own| own.trim_end_matches(['*', '#', '-']).into())
            .collect(),
        rows,
    )
}

/// Adds an unused column and a data frame's index, and changes the order and the case of the headings.
fn dressed((mut headings, mut rows): Table, takes_any: bool, random: &mut StdRng) -> Table {
    if random.random() {
        let (heading, cells) = UNUSED[..if takes_any { UNUSED.len() } else { 1 }]
            .choose(random)
            .unwrap();
        headings.push(heading.to_string());
        rows.iter_mut()
            .for_each(|row| row.push(Cell::Text(cells.choose(random).unwrap().to_string())));
    }
    if takes_any {
        let turn = random.random_range(0..headings.len());
        headings.rotate_left(turn);
        rows.iter_mut().for_each(|row| row.rotate_left(turn));
        headings
            .iter_mut()
            .filter(|_| random.random())
            .for_each(|own| *own = own.to_uppercase());
    }
    if random.random_ratio(1, 4) {
        headings.insert(0, String::new());
        rows.iter_mut()
            .zip(0..)
            .for_each(|(row, nth)| row.insert(0, Cell::Number(1000 * nth)));
    }
    (headings, rows)
}

/// Unless the reader `takes_any` order, its columns are the problem's own, as machines are.
fn check(reader: Reader, headings: &[&str], takes_any: bool) {
    let rounds = std::env::var("GRIDSTEP_FUZZ").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let (random, mut refusals, mut faults) =
        (&mut StdRng::seed_from_u64(20), Vec::new(), Vec::new());
    for _ in 0..rounds {
        let (table, dialect) = (problem(headings, random), Dialect::random(random));
        let right = reader(
            Input::from_bytes(CLEAN.lines(&table).join("\n")),
            &Options::default().decimal(gridstep_io::Mark::Point),
        );
        let mut lines = dialect.lines(&dressed(table, takes_any, random));
        for _ in 0..random.random_range(0..3) {
            lines.insert(
                random.random_range(0..=lines.len()),
                COMMENTS
                    .iter()
                    .chain(&[""])
                    .choose(random)
                    .unwrap()
                    .to_string(),
            );
        }
        lines.splice(
            0..0,
            TITLES
                .choose(random)
                .filter(|_| random.random())
                .map(|title| title.to_string()),
        );
        let text = lines.join(dialect.end);
        match (
            reader(Input::from_bytes(text.clone()), &Options::default()),
            right,
        ) {
            (Err(error), _) => refusals.push(format!("{text:?}: {error}")),
            (found, right) => faults.extend(
                (found != right).then(|| format!("{text:?}\n  gave {found:?}\n  not {right:?}\n")),
            ),
        }
    }
    assert!(
        faults.is_empty(),
        "{} are misread:\n{}",
        faults.len(),
        faults[..faults.len().min(8)].concat()
    );
    assert!(
        refusals.len() as u64 * 5 < rounds,
        "{} are refused:\n{}",
        refusals.len(),
        refusals[..12].join("\n")
    );
}

#[test]
fn items() {
    check(
        &crate::knapsack::with("50"),
        &["name*", "weight", "profit"],
        true,
    );
}

#[test]
fn values() {
    check(&crate::rows::read, &["name*", "value-"], true);
}

#[test]
fn edges() {
    check(
        &crate::graph::with(true),
        &["source*", "target*", "weight-"],
        true,
    );
}

#[test]
fn systems() {
    check(
        &crate::tridiagonal::with(true),
        &["name*", "lower-", "diag-", "upper-", "rhs-"],
        true,
    );
}

#[test]
fn signals() {
    check(&crate::signal::read, &["time#", "value-"], true);
}

#[test]
fn run_times() {
    check(
        &crate::schedule::with(None),
        &["task*", "cpu", "gpu", "fpga"],
        false,
    );
}

#[test]
fn observations() {
    check(
        &crate::observations::with(&[("", 1)], ""),
        &["lon-", "lat-", "value-", "error"],
        true,
    );
}
