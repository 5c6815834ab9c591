//! An alignment as people read it.

use super::Found;
use crate::align::Strand;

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

impl Found<'_> {
    /// Two rows of letters with marks between them, in blocks of 60 columns, if it has a path.
    ///
    /// `|` marks equal letters that gain, and `+` others that do. Positions count from 1, and on the reverse strand the
    /// query's count down, as in BLAST.
    pub fn show(&self) -> Option<String> {
        let ([query, target], matrix) = (self.ranges()?, &self.results.scoring.matrix);
        let (first, step) = match self.hit.alignment.strand() {
            Strand::Forward => (query.start as i64 + 1, 1),
            Strand::Reverse => (query.end as i64, -1),
        };
        let (above, below) = self.columns()?.unzip();
        let mut upper = Row {
            name: "query",
            signs: above,
            next: first,
            step,
        };
        let mut lower = Row {
            name: "target",
            signs: below,
            next: target.start as i64 + 1,
            step: 1,
        };
        let mark = |(one, other): (&Option<u8>, &Option<u8>)| match one.zip(*other) {
            Some((one, other)) if matrix.are_identical(one, other) => '|',
            Some((one, other)) if matrix.score(one, other) > Some(0) => '+',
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
    use crate::align::alignment::Best;
    use crate::align::{
        Alignment, Cigar, Database, Hit, Matrix, Operation, Position, Record, Results, Scoring,
        Strand,
    };
    use Operation::{Deletion, Insertion, Match};

    fn shown(
        sequences: [&str; 2],
        matrix: &str,
        strand: Strand,
        [query, target]: [usize; 2],
        runs: &[(Operation, u32)],
    ) -> String {
        let (mut cigar, mut best) = (Cigar::default(), Best::default());
        (best.rows, best.columns) = (query as u32, target as u32);
        for &(own, len) in runs {
            cigar.push(own, len);
            best.rows += if own == Deletion { 0 } else { len };
            best.columns += if own == Insertion { 0 } else { len };
        }
        let path = Some(Box::new((Position { query, target }, cigar)));
        let results = Results {
            hits: vec![Hit {
                query: 0,
                target: 0,
                alignment: Alignment { best, strand, path },
            }],
            queries: vec![Record::new("", sequences[0])],
            targets: vec![(0, Record::new("", sequences[1]))],
            database: Database::default(),
            references: None,
            statistics: None,
            scoring: Scoring::new(Matrix::named(matrix).unwrap(), 1, 1).unwrap(),
            has_paths: true,
        };
        results.iter().next().unwrap().show().unwrap()
    }

    #[test]
    fn marks_tell_equal_letters_from_similar_ones() {
        let runs = [(Match, 3), (Insertion, 1), (Match, 2)];
        assert_eq!(
            shown(
                ["PmKXGDW", "MRxAW"],
                "BLOSUM62",
                Strand::Forward,
                [1, 0],
                &runs
            ),
            "query  2 MKXGDW 7\n         |+   |\ntarget 1 MRX-AW 5"
        );
    }

    #[test]
    fn the_reverse_strand_counts_down_across_blocks() {
        let runs = [(Match, 60), (Deletion, 60), (Match, 2)];
        let sequences = [&"U".repeat(64)[..], &"A".repeat(122)];
        let shown = shown(sequences, "EDNAFULL", Strand::Reverse, [1, 0], &runs);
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
