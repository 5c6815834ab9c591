//! An alignment as people read it.

use super::alphabet::complement;
use super::matrix::SKIPPED;
use super::{Alignment, Matrix, Operation, Strand};

const COLUMNS: usize = 60;
const GAP: u8 = b'-';

/// The letters of one side, with gaps.
struct Row {
    name: &'static str,
    signs: Vec<Option<u8>>,
    /// The number of the next letter, and what each letter adds to it.
    next: i64,
    step: i64,
}

impl Alignment {
    /// Two rows of letters with marks between them, in blocks of 60 columns. It takes the sequences as they were uploaded,
    /// and gives nothing without a path, or if the path does not fit them.
    ///
    /// `|` marks equal letters that gain, and `+` others that do. Positions count from 1, and on the reverse strand the
    /// query's count down, as in BLAST.
    pub fn show(&self, query: &[u8], target: &[u8], matrix: &Matrix) -> Option<String> {
        let (start, cigar, codes) = (self.start()?, self.cigar()?, matrix.codes());
        let code = |letter: u8| codes[usize::from(letter)];
        let is_letter = |own: &u8| code(*own) != SKIPPED;
        let mut query = Vec::from_iter(query.iter().copied().filter(is_letter));
        let (mut first, mut step) = (start.query as i64 + 1, 1);
        if self.strand() == Strand::Reverse {
            query = query.into_iter().rev().map(complement).collect();
            (first, step) = (query.len() as i64 - start.query as i64, -1);
        }
        let signs = |letters: &mut dyn Iterator<Item = u8>, gap: Operation| {
            let runs = cigar.runs().iter();
            (runs.flat_map(|&(operation, len)| std::iter::repeat_n(operation, len as usize)))
                .map(|own| {
                    if own == gap {
                        Some(None)
                    } else {
                        letters.next().map(Some)
                    }
                })
                .collect::<Option<Vec<_>>>()
        };
        let mut target = target.iter().copied().filter(is_letter).skip(start.target);
        let mut upper = Row {
            name: "query",
            signs: signs(
                &mut query.into_iter().skip(start.query),
                Operation::Deletion,
            )?,
            next: first,
            step,
        };
        let mut lower = Row {
            name: "target",
            signs: signs(&mut target, Operation::Insertion)?,
            next: start.target as i64 + 1,
            step: 1,
        };
        let mark = |(one, other): (&Option<u8>, &Option<u8>)| match one.zip(*other) {
            Some((one, other)) if matrix.score(one, other) > Some(0) => {
                if code(one) == code(other) { '|' } else { '+' }
            }
            _ => ' ',
        };
        let marks = Vec::from_iter(upper.signs.iter().zip(&lower.signs).map(mark));
        let width = (first.max(lower.next) + marks.len() as i64)
            .to_string()
            .len();
        let block = |(nth, marks): (usize, &[char])| {
            let marks = format!("{:1$}{2}", "", width + 8, String::from_iter(marks));
            [
                upper.line(nth, width),
                marks.trim_end().into(),
                lower.line(nth, width),
            ]
            .join("\n")
        };
        Some(Vec::from_iter(marks.chunks(COLUMNS).enumerate().map(block)).join("\n\n"))
    }
}

impl Row {
    /// Lines are asked for in order. One without letters has the last position before it at both ends.
    fn line(&mut self, nth: usize, width: usize) -> String {
        let signs = &self.signs[nth * COLUMNS..self.signs.len().min((nth + 1) * COLUMNS)];
        let (first, letters) = (self.next, signs.iter().flatten().count() as i64);
        self.next += letters * self.step;
        let last = self.next - self.step;
        let first = if letters > 0 { first } else { last };
        let text = signs
            .iter()
            .map(|own| char::from(own.unwrap_or(GAP).to_ascii_uppercase()));
        format!(
            "{:6} {first:width$} {} {last}",
            self.name,
            String::from_iter(text)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::alignment::Best;
    use super::super::{Cigar, Position};
    use super::*;
    use Operation::{Deletion, Insertion, Match};

    fn alignment(
        strand: Strand,
        [query, target]: [usize; 2],
        runs: &[(Operation, u32)],
    ) -> Alignment {
        let mut cigar = Cigar::default();
        runs.iter().for_each(|&(own, len)| cigar.push(own, len));
        let path = Some(Box::new((Position { query, target }, cigar)));
        Alignment {
            best: Best::default(),
            strand,
            path,
        }
    }

    #[test]
    fn marks_tell_equal_letters_from_similar_ones() {
        let found = alignment(
            Strand::Forward,
            [1, 0],
            &[(Match, 3), (Insertion, 1), (Match, 2)],
        );
        let shown = |query| found.show(query, b"MRxAW", &Matrix::blosum62());
        assert_eq!(
            shown(b"Pm-KXGDW").unwrap(),
            "query  2 MKXGDW 7\n         |+   |\ntarget 1 MRX-AW 5"
        );
        assert_eq!(shown(b"PMK"), None);
    }

    #[test]
    fn the_reverse_strand_counts_down_across_blocks() {
        let found = alignment(
            Strand::Reverse,
            [1, 0],
            &[(Match, 60), (Deletion, 60), (Match, 2)],
        );
        let (query, target) = ("U".repeat(64), "A".repeat(122));
        let matrix = Matrix::named("EDNAFULL").unwrap();
        let shown = found
            .show(query.as_bytes(), target.as_bytes(), &matrix)
            .unwrap();
        let ends = shown
            .lines()
            .filter(|own| own.starts_with(['q', 't']))
            .map(|line| {
                let words = Vec::from_iter(line.split_whitespace());
                format!("{}{}{}", words[1], &words[2][..1], words[3])
            });
        assert_eq!(
            Vec::from_iter(ends),
            ["63A4", "1A60", "4-4", "61A120", "3A2", "121A122"]
        );
    }
}
