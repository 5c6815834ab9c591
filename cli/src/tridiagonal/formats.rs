//! The text that holds one system: a table of four columns, or a matrix of the STCollection.

use crate::error::BadInput;
use crate::table::{Header, Row, Table};

const COLUMNS: [&str; 4] = ["lower", "diag", "upper", "rhs"];
/// What headers call them: in words, as textbooks do, and as LAPACK does.
const NAMINGS: [[&[&str]; 4]; 3] = [
    [
        &[
            "lower",
            "sub",
            "subdiagonal",
            "sub-diagonal",
            "lower diagonal",
        ],
        &["diag", "diagonal", "main", "main diagonal"],
        &[
            "upper",
            "super",
            "superdiagonal",
            "super-diagonal",
            "upper diagonal",
        ],
        &["rhs", "right-hand side", "right hand side"],
    ],
    [&["a"], &["b"], &["c"], &["d"]],
    [&["dl"], &["d"], &["du"], &["b", "rhs"]],
];

/// The arrays `lower`, `diag`, `upper` and `rhs`, one after another.
pub(super) fn read(table: &Table, periodic: bool) -> Result<Vec<f64>, BadInput> {
    let named = NAMINGS
        .iter()
        .find_map(|names| Some((Header::find(table, names)?, names)));
    let rows = match named {
        Some((header, names)) => {
            let mut columns = [0; 4];
            for (column, names) in columns.iter_mut().zip(names) {
                *column = header.column(names)?.unwrap_or_default();
            }
            numbers(table, header.rows(&columns), columns, periodic)?
        }
        None => headless(table, periodic)?,
    };
    if rows.is_empty() {
        return Err(BadInput::of_file("there are no rows of numbers"));
    }
    Ok((0..4)
        .flat_map(|column| rows.iter().map(move |row| row[column]))
        .collect())
}

fn headless(table: &Table, periodic: bool) -> Result<Vec<[f64; 4]>, BadInput> {
    let mut rows = table.rows().peekable();
    let mut title = None;
    // A row of data with a slip in it is no title.
    while let Some(row) =
        rows.next_if(|row| !row.has_no_words() && 2 * row.numbers() < row.cells.len())
    {
        title = Some(row);
    }
    let no_header = |row: &Row| {
        BadInput::at(
            row.line,
            "expected a header with lower, diag, upper and rhs, or just those four numbers",
        )
    };
    let Some(first) = rows.peek() else {
        return title.map_or(Ok(Vec::new()), |title| Err(no_header(&title)));
    };
    if first.cells.len() == 1 {
        let (count, line) = (table.number(first, 0, "number of rows")?, first.line);
        return collected(table, rows.skip(1), count, line, periodic);
    }
    // Names that are not known may well be in another order.
    if let Some(names) = title.filter(|title| title.cells.len() == first.cells.len()) {
        return Err(no_header(&names));
    }
    let checked = rows.map(|row| {
        if row.cells.len() == 4 {
            Ok(row)
        } else {
            Err(no_header(&row))
        }
    });
    numbers(table, checked, [0, 1, 2, 3], periodic)
}

fn numbers(
    table: &Table,
    rows: impl Iterator<Item = Result<Row, BadInput>>,
    columns: [usize; 4],
    periodic: bool,
) -> Result<Vec<[f64; 4]>, BadInput> {
    let (mut rows, mut all) = (rows.peekable(), Vec::new());
    while let Some(row) = rows.next().transpose()? {
        let is_outside = [all.is_empty(), false, rows.peek().is_none(), false];
        let mut values = [0.0; 4];
        for (at, value) in values.iter_mut().enumerate() {
            if periodic || !is_outside[at] {
                *value = finite(table, &row, columns[at], COLUMNS[at])?;
            }
        }
        all.push(values);
    }
    Ok(all)
}

/// A symmetric matrix as lines of `row diagonal off-diagonal`, with the right-hand side that ones solve.
fn collected(
    table: &Table,
    lines: impl Iterator<Item = Row>,
    count: usize,
    count_line: u64,
    periodic: bool,
) -> Result<Vec<[f64; 4]>, BadInput> {
    let mut bands = Vec::new();
    for (row, number) in lines.zip(1..) {
        if row.cells.len() > 3 || table.number::<usize>(&row, 0, "row number")? != number {
            return Err(BadInput::at(
                row.line,
                format!("expected the row number {number}, a diagonal and an off-diagonal"),
            ));
        }
        let off_diagonal = match periodic || number < count {
            true => finite(table, &row, 2, "off-diagonal")?,
            false => 0.0,
        };
        bands.push((finite(table, &row, 1, "diagonal")?, off_diagonal));
    }
    if bands.len() != count {
        let cause = format!("{count} rows are announced, and {} follow", bands.len());
        return Err(BadInput::at(count_line, cause));
    }
    let before = bands.last().into_iter().chain(&bands);
    let rows = (before.zip(&bands))
        .map(|(&(_, lower), &(diag, upper))| [lower, diag, upper, lower + diag + upper]);
    Ok(rows.collect())
}

fn finite(table: &Table, row: &Row, column: usize, what: &str) -> Result<f64, BadInput> {
    match table.real(row, column, what)? {
        value if value.is_finite() => Ok(value),
        value => Err(BadInput::at(
            row.line,
            format!("the {what} is {value}, and must be finite"),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, periodic: bool) -> Result<Vec<f64>, String> {
        let values = Table::new(text).and_then(|table| read(&table, periodic));
        values.map_err(|error| error.to_string())
    }

    #[test]
    fn a_system_reads_alike_however_it_was_saved() {
        for text in [
            "lower,diag,upper,rhs\n0,2.5,1,3.5\n1,3,0,4\n",
            "My system\n\nRHS;Note;Upper;Diagonal;Lower\n3,5;first;1;2,5;\n4;;;3;1\n",
            "# a b c d\nNaN 2.5 1 3.5\n1 3 nan 4\n",
            "dl\td\tdu\tb\n-\t2.5\t1\t3.5\n1\t3\tinf\t4\n",
            "9 2.5 1 3.5\n1 3 9 4\n",
            ",2.5,1,3.5\n1,3,,4\n",
            "  2\n 1 0.25D+01 1.\n 2 3.0E+00 0.0\n",
        ] {
            assert_eq!(
                parse(text, false),
                Ok(vec![0., 1., 2.5, 3., 1., 0., 3.5, 4.]),
                "{text}"
            );
        }
        assert_eq!(
            parse("7 2 1 3\n1 3 8 4", true),
            Ok(vec![7., 1., 2., 3., 1., 8., 3., 4.])
        );
    }

    #[test]
    fn what_could_be_misread_is_refused_with_its_line() {
        for (text, cause) in [
            ("", "there are no rows"),
            ("lower,diag,upper,rhs\n", "there are no rows"),
            (
                "lower,diag,upper,rhs\n0,2,1,3\n,3,0,4\n",
                "line 3: the lower is missing",
            ),
            (
                "lower,diag,upper,rhs\n0,NaN,1,3\n",
                "line 2: the diag is NaN",
            ),
            ("lower,diag,upper\n0,2,1\n", "line 1: expected a header"),
            (
                "a,b,c,d\n0,2,1,3\n#DIV/0!,3,0,4\n",
                "line 3: the lower \"#DIV/0!\"",
            ),
            ("w,x,y,z\n0,2,1,3\n", "line 1: expected a header"),
            (
                "0,2,l,3\n1,3,0,4\n",
                "line 1: the upper \"l\" is not a number",
            ),
            ("0 2 1 3\n1 3 0 4 5\n", "line 2: expected a header"),
            (
                "1000000000000\n1 2 3\n",
                "line 1: 1000000000000 rows are announced, and 1 follow",
            ),
            ("2\n1 2 3\n3 2 0\n", "line 3: expected the row number 2"),
        ] {
            let message = parse(text, false).unwrap_err();
            assert!(message.contains(cause), "{text}: {message}");
        }
        assert!(
            parse(",2,1,3\n1,3,1,4", true)
                .unwrap_err()
                .contains("the lower is missing")
        );
    }

    #[test]
    fn damaged_files_get_an_answer() {
        let seeds = [
            "lower,diag,upper,rhs\n,2,1,3\n1,2,,3\n",
            "0 2 1 3\n1 2 0 3\n",
            "2\n1 2.0 1.0\n2 2.0 0.0\n",
        ];
        crate::fuzz::texts(&seeds, |text| {
            parse(text, false).is_ok() | parse(text, true).is_ok()
        });
    }
}
