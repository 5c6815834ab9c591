//! Text that is all numbers, in a column or in rows, perhaps below titles.

use super::{Header, Row, Table};
use crate::error::BadInput;

pub(crate) const VALUE_NAMES: &[&str] = &["value", "score", "key"];
/// Words that stand where a number was meant, and so name no column.
const BLANKS: [&str; 4] = ["n/a", "null", "none", "missing"];

#[derive(Debug)]
pub(crate) struct Numbers {
    pub(crate) values: Vec<f64>,
    /// How many each line has.
    pub(crate) lens: Vec<usize>,
    /// The first line that has more or fewer than those above.
    pub(crate) uneven_line: Option<u64>,
    /// The row that names the columns, unless one of them was picked by its name.
    pub(crate) names: Option<Row>,
}

/// A header with one of `wanted` has its values in that column, whatever others there are.
pub(crate) fn read(text: &str, wanted: &[&str]) -> Result<Numbers, BadInput> {
    read_with(text, wanted, |table, row, column| {
        table.real(row, column, "value")
    })
}

/// As [`read`], with `value` to read and check a row's cell in a column.
pub(crate) fn read_with(
    text: &str,
    wanted: &[&str],
    value: impl Fn(&Table, &Row, usize) -> Result<f64, BadInput>,
) -> Result<Numbers, BadInput> {
    refuse_empty_cell(text)?;
    let mut table = Table::new(text)?;
    if has_decimal_commas(&table)? {
        table = Table::of_one_column(text)?;
    }
    if let Some(header) = header_of_values(&table, wanted) {
        let column = header.column(wanted)?.unwrap_or_default();
        let values: Vec<f64> = header
            .rows(&[column])
            .map(|row| value(&table, &row?, column))
            .collect::<Result<_, _>>()?;
        return Ok(Numbers {
            lens: vec![1; values.len()],
            values,
            uneven_line: None,
            names: None,
        });
    }
    let (names, rows) = below_titles(&table);
    let mut rows = rows.peekable();
    let Some(first) = rows.peek() else {
        return Err(BadInput::of_file("there are no rows of numbers"));
    };
    let names = names.filter(|names| names.cells.len() == first.cells.len());
    let (mut values, mut lens, mut uneven_line) = (Vec::new(), Vec::new(), None);
    // Data frames are saved with their rows' labels, in a first column without a name.
    let labels = usize::from(
        names
            .as_ref()
            .is_some_and(|names| names.cells[0].is_empty()),
    );
    for row in rows.filter(|row| names.as_ref().is_none_or(|names| row.cells != names.cells)) {
        let columns = labels..row.cells.len().max(labels + 1);
        lens.push(columns.len());
        uneven_line = uneven_line.or((columns.len() != lens[0]).then_some(row.line));
        for column in columns {
            values.push(value(&table, &row, column)?);
        }
    }
    Ok(Numbers {
        values,
        lens,
        uneven_line,
        names,
    })
}

/// A data frame of one column saves a missing value as `""`. A table takes that for a blank line,
/// which would shift every index after it.
fn refuse_empty_cell(text: &str) -> Result<(), BadInput> {
    const EMPTY: &str = "\"\"";
    let is_blank = |line: &str| line.is_empty() || line == EMPTY;
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut from_gap = lines
        .skip_while(|(_, line)| is_blank(line))
        .skip_while(|(_, line)| *line != EMPTY);
    let gap = from_gap.next();
    match (gap, from_gap.find(|(_, line)| !is_blank(line))) {
        (Some((line, _)), Some((_, next))) if next.trim_matches('"').parse::<f64>().is_ok() => Err(
            BadInput::at(line, "the value is missing; write NaN, or remove the line"),
        ),
        _ => Ok(()),
    }
}

/// A title may have the same word, but is unlikely to be as wide as the rows just below it.
fn header_of_values<'a>(table: &'a Table, wanted: &[&str]) -> Option<Header<'a>> {
    let header = Header::find(table, &[wanted]);
    header.filter(|header| {
        let (line, width) = (header.row().line, header.row().cells.len());
        let below = table.rows().filter(|row| row.line > line);
        width > 1 && below.take(3).any(|row| row.cells.len() == width)
    })
}

/// The last of the rows of words at the top, and the rows after it.
fn below_titles(table: &Table) -> (Option<Row>, impl Iterator<Item = Row>) {
    let mut rows = table.rows().peekable();
    let mut titles = Vec::from_iter(std::iter::from_fn(|| rows.next_if(is_title)));
    // Between a header and the data, a row with a number in it is data, though it has words.
    let width = rows.peek().or(titles.last()).map(|row| row.cells.len());
    let has_number = |row: &Row| {
        row.numbers() > 0 || (width == Some(1) && row.cells[0].contains(char::is_numeric))
    };
    let header = (titles.iter()).rposition(|row| {
        Some(row.cells.len()) == width && (!has_number(row) || row.cells[0].is_empty())
    });
    let slip = (header.map_or(0, |header| header + 1)..titles.len()).find(|&at| {
        let row = &titles[at];
        match header {
            Some(_) => has_number(row),
            None => row.numbers() > 0 && Some(row.cells.len()) == width,
        }
    });
    let slips = titles.split_off(slip.unwrap_or(titles.len()));
    (titles.pop(), slips.into_iter().chain(rows))
}

/// A row of data with a slip in it is no title.
fn is_title(row: &Row) -> bool {
    let is_name = |cell: &String| {
        !cell.starts_with(|first: char| first.is_numeric() || "+-−.#".contains(first))
            && !BLANKS.contains(&cell.to_lowercase().as_str())
    };
    // A data frame's columns are numbered unless they are named.
    let counts_from_zero =
        (row.cells[1..].iter().zip(0..)).all(|(cell, number)| *cell == format!("{number}"));
    let is_mostly_words = 2 * row.numbers() <= row.cells.len() && !row.has_no_words();
    (row.cells[0].is_empty() && counts_from_zero) || (is_mostly_words && is_name(&row.cells[0]))
}

/// Whether lines such as `1,05` are one column, and not rows of two whole numbers.
fn has_decimal_commas(table: &Table) -> Result<bool, BadInput> {
    let (names, rows) = below_titles(table);
    let (mut first_pair, mut has_singles, mut is_certain) = (None, false, false);
    let is_digits = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
    for row in rows {
        match &row.cells[..] {
            [whole] if !whole.contains('.') => has_singles = true,
            [whole, fraction]
                if is_digits(whole.trim_start_matches('-')) && is_digits(fraction) =>
            {
                first_pair = first_pair.or(Some(row.line));
                is_certain |= whole == "-0" || (fraction.len() > 1 && fraction.starts_with('0'));
            }
            _ => return Ok(false),
        }
    }
    let columns = names.map(|names| names.cells.len());
    match first_pair.filter(|_| table.has_commas_between_cells() && columns != Some(2)) {
        Some(_) if is_certain || columns == Some(1) => Ok(true),
        Some(line) if has_singles => Err(BadInput::at(
            line,
            "this may be one number with a decimal comma, or a row of two; put a header above the \
             column, or spaces between the numbers of a row",
        )),
        _ => Ok(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Numbers, BadInput> {
        super::read(text, VALUE_NAMES)
    }

    #[test]
    fn lines_keep_their_lengths() {
        let Numbers { values, lens, .. } = read("1,5\n2,25\n").unwrap();
        assert_eq!((values, lens), (vec![1., 5., 2., 25.], vec![2, 2]));
        assert_eq!(read("1,05\n2\n").unwrap().values, [1.05, 2.0]);
        let Numbers { values, lens, .. } = read("a,b,c\nNaN,-inf,1\n2,,\n").unwrap();
        assert_eq!(
            (format!("{values:?}"), lens),
            ("[NaN, -inf, 1.0, 2.0]".into(), vec![3, 1])
        );
    }

    #[test]
    fn a_slip_is_never_passed_over() {
        for (text, cause) in [
            ("", "no rows of numbers"),
            ("1O\n2\n", "line 1: the value \"1O\" is not a number"),
            ("#DIV/0!\n2\n", "line 1"),
            ("null\n2\n", "line 1"),
            ("value\n1\n\"\"\n2\n", "line 3: the value is missing"),
            ("value\nabout 1.5\n2\n", "line 2"),
            ("name,score\nash,\nelm,2\n", "line 2: the value is missing"),
            ("x,2,3\n4,5,6\n", "line 1"),
            ("ash,2\nelm,5\n", "line 1"),
            ("x,2\n4,5\n", "line 1"),
            ("1,,3\n4,5,6\n", "line 1: the value is missing"),
            ("1\n2\ntotal\n", "line 3"),
            (
                "2\n1,5\n",
                "line 2: this may be one number with a decimal comma",
            ),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text:?}: {message}");
        }
    }
}
