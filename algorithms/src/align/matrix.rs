//! The score of each pair of letters.

use super::{MAX_COST, MAX_LETTERS, Reason};
use gridstep_core::{Error, Result};
use std::str::FromStr;

/// A line's contents, or what is wrong with it.
type Parsed<T> = std::result::Result<T, String>;

/// A substitution matrix. Its letters are ASCII, and their case does not matter.
///
/// [`FromStr`] reads NCBI's format: comments after `#`, a line of letters, and a row of scores for
/// each of them. A row belongs to the query's letter, and may start with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    letters: Vec<u8>,
    scores: Vec<i32>,
}

impl Matrix {
    /// One score for equal letters and one for others, over `A` to `Z` and `*`. `N` and `X` are
    /// letters like the rest, so they match themselves.
    pub fn uniform(equal: i32, other: i32) -> Result<Self> {
        let letters: Vec<u8> = (b'A'..=b'Z').chain([b'*']).collect();
        let (equal, other) = (checked(equal.into())?, checked(other.into())?);
        let row = |own| {
            letters
                .iter()
                .map(move |letter| if letter == own { equal } else { other })
        };
        let scores = letters.iter().flat_map(row).collect();
        Ok(Self { letters, scores })
    }

    /// BLOSUM62 of Henikoff and Henikoff, with `B`, `Z`, `X` and `*`.
    pub fn blosum62() -> Self {
        include_str!("blosum62.txt")
            .parse()
            .expect("a test reads it")
    }

    /// The alphabet, in upper case.
    pub fn letters(&self) -> &[u8] {
        &self.letters
    }

    /// The score of two letters, if both are in the alphabet.
    pub fn score(&self, query: u8, target: u8) -> Option<i32> {
        let (row, column) = (
            index_of(&self.letters, query)?,
            index_of(&self.letters, target)?,
        );
        Some(self.scores[row * self.letters.len() + column])
    }

    /// Row by row.
    pub(super) fn scores(&self) -> &[i32] {
        &self.scores
    }

    /// Whether a comparison of letters does as well as the table. Padding then scores as a mismatch,
    /// which must not gain.
    pub(super) fn is_comparison(&self) -> bool {
        let diagonal = self.letters.len() + 1;
        let alike = |(at, score): (usize, &i32)| {
            self.scores.get(usize::from(at % diagonal > 0)) == Some(score)
        };
        self.scores.get(1).is_some_and(|&other| other <= 0)
            && self.scores.iter().enumerate().all(alike)
    }
}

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
        let scores = rows.into_iter().flatten().flatten().collect();
        Ok(Self { letters, scores })
    }
}

fn checked(score: i64) -> Result<i32> {
    let fits = score.unsigned_abs() <= MAX_COST.into();
    fits.then_some(score as i32)
        .ok_or_else(|| Reason::BadScore { score }.into())
}

fn index_of(letters: &[u8], letter: u8) -> Option<usize> {
    letters
        .iter()
        .position(|own| own.eq_ignore_ascii_case(&letter))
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
fn row_of(letters: &[u8], nth: usize, cells: &[&str]) -> Parsed<(usize, Vec<i32>)> {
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
        (cell.parse().ok().and_then(|score| checked(score).ok()))
            .ok_or_else(|| format!("has {cell:?} for a whole number within {MAX_COST} of zero"))
    };
    Ok((own, cells.iter().map(score).collect::<Parsed<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blosum62_has_its_known_scores() {
        let matrix = Matrix::blosum62();
        let scores = [b"WW", b"aR", b"X*", b"UA"].map(|pair| matrix.score(pair[0], pair[1]));
        assert_eq!(scores, [Some(11), Some(-1), Some(-4), None]);
        assert!(!matrix.is_comparison());
    }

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
                "A\nA 1.5",
                "line 2 of the matrix has \"1.5\" for a whole number",
            ),
        ] {
            let error = text.parse::<Matrix>().unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }

    #[test]
    fn letters_are_compared_only_if_a_mismatch_gains_nothing() {
        let compares = |equal, other| Matrix::uniform(equal, other).unwrap().is_comparison();
        assert_eq!(
            [compares(2, -3), compares(1, 0), compares(2, 1)],
            [true, true, false]
        );
    }
}
