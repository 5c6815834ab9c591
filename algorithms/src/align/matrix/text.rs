//! NCBI's format of a matrix.

use super::{Matrix, index_of};
use crate::align::{MAX_COST, MAX_LETTERS, Reason, scale};
use gridstep_core::{Error, Result};
use std::str::FromStr;

/// A line's contents, or what is wrong with it.
type Parsed<T> = std::result::Result<T, String>;

impl FromStr for Matrix {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |line, reason| Reason::BadMatrix { line, reason };
        let mut lines = (1..)
            .zip(
                text.trim_start_matches('\u{feff}')
                    .lines()
                    .flat_map(|line| line.split('\r')),
            )
            .map(|(line, text)| (line, cells_of(text)))
            .filter(|(_, cells)| !cells.is_empty());
        let is_header = |cells: &[&str]| cells.iter().all(|cell| letter_of(cell).is_some());
        let (first, header) = (lines.find(|(_, cells)| is_header(cells)))
            .ok_or_else(|| bad(1, "should be a row of letters, and no line is".into()))?;
        let letters: Vec<u8> = header.iter().filter_map(|cell| letter_of(cell)).collect();
        check_letters(&letters).map_err(|reason| bad(first, reason))?;

        let mut rows = vec![None; letters.len()];
        for (nth, (line, cells)) in lines.enumerate() {
            let (own, scores) =
                row_of(&letters, nth, &cells).map_err(|reason| bad(line, reason))?;
            if rows[own].replace(scores).is_some() {
                return Err(bad(
                    line,
                    format!("repeats the row of {}", char::from(letters[own])),
                )
                .into());
            }
        }
        if let Some(own) = rows.iter().position(Option::is_none) {
            return Err(bad(
                first,
                format!("names {}, which has no row", char::from(letters[own])),
            )
            .into());
        }
        Self::literal(
            letters,
            &Vec::from_iter(rows.into_iter().flatten().flatten()),
        )
    }
}

fn cells_of(line: &str) -> Vec<&str> {
    let data = line.split('#').next().unwrap_or_default();
    let cells = data.split(|c: char| c.is_whitespace() || ",;\"".contains(c));
    cells.filter(|cell| !cell.is_empty()).collect()
}

fn letter_of(cell: &str) -> Option<u8> {
    match cell.as_bytes() {
        [letter] if !letter.is_ascii_digit() => Some(letter.to_ascii_uppercase()),
        _ => None,
    }
}

fn check_letters(letters: &[u8]) -> Parsed<()> {
    match (0..letters.len()).find(|&at| letters[..at].contains(&letters[at])) {
        Some(at) => Err(format!("has {} twice", char::from(letters[at]))),
        None if letters.len() > MAX_LETTERS => Err(format!(
            "has {} letters, and the limit is {MAX_LETTERS}",
            letters.len()
        )),
        None => Ok(()),
    }
}

/// The place of the `nth` row in the alphabet, and its scores.
fn row_of(letters: &[u8], nth: usize, cells: &[&str]) -> Parsed<(usize, Vec<f64>)> {
    let (own, cells) = match letter_of(cells[0]) {
        Some(letter) => (index_of(letters, letter), &cells[1..]),
        None => ((nth < letters.len()).then_some(nth), cells),
    };
    let own = own.ok_or("is the row of no letter in the header")?;
    if cells.len() != letters.len() {
        return Err(format!(
            "has {} scores for {} letters",
            cells.len(),
            letters.len()
        ));
    }
    let score = |cell: &&str| {
        let is_usable = |&own: &f64| {
            scale::common(&[own], 1)
                .and_then(|by| scale::whole(own, by))
                .is_ok()
        };
        (cell.parse().ok().filter(is_usable)).ok_or_else(|| {
            format!("has {cell:?} for a number of up to four places within {MAX_COST} of zero")
        })
    };
    Ok((own, cells.iter().map(score).collect::<Parsed<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_may_be_unnamed_or_in_any_order() {
        let plain: Matrix = "A C\nA 1 -2\nC -3 4".parse().unwrap();
        assert_eq!(plain.score(b'A', b'C'), Some(-2));
        for text in [
            "# x\r\n a c\r\n1 -2\r\n\r\n-3 +4",
            "My scores\n,A,C\nC,-3,4\nA,1,-2 # y",
        ] {
            assert_eq!(text.parse(), Ok(plain.clone()));
        }
    }

    #[test]
    fn a_faulty_matrix_names_its_line() {
        for (text, message) in [
            ("", "line 1 of the matrix should be a row of letters"),
            ("A a", "line 1 of the matrix has A twice"),
            (
                "#\nA C\nA 1 2",
                "line 2 of the matrix names C, which has no row",
            ),
            (
                "A C\nA 1",
                "line 2 of the matrix has 1 scores for 2 letters",
            ),
            (
                "A C\nA 1 2\nA 1 2",
                "line 3 of the matrix repeats the row of A",
            ),
            (
                "A\nG 1",
                "line 2 of the matrix is the row of no letter in the header",
            ),
            (
                "A\nA 1.00001",
                "line 2 of the matrix has \"1.00001\" for a number of up to four places",
            ),
        ] {
            let error = text.parse::<Matrix>().unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
