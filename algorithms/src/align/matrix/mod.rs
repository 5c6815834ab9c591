//! The score of each pair of letters.

pub(super) mod named;
mod text;

use super::alphabet::{AMBIGUOUS_BASES, RARE_RESIDUES, complement};
use super::{Alphabet, MAX_COST, MAX_LETTERS, Reason, scale};
use gridstep_core::{Result, check_range};
use named::Table;

/// In [`Matrix::codes`], a byte that is no letter, and one that is passed over.
pub(super) const FOREIGN: u8 = u8::MAX;
pub(super) const SKIPPED: u8 = u8::MAX - 1;

/// A substitution matrix, with the [`Alphabet`] by which it reads letters. Those are ASCII, and their case does not matter.
///
/// [`FromStr`](std::str::FromStr) reads NCBI's format: comments after `#`, a line of letters, and a row of scores for
/// each of them. A row belongs to the query's letter, and may start with it. Such a matrix is [literal](Alphabet::Literal).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix {
    letters: Vec<u8>,
    scores: Vec<i32>,
    scale: u32,
    alphabet: Alphabet,
    codes: Box<[u8; 256]>,
}

impl Matrix {
    /// One score for equal letters and one for others, over `A` to `Z` and `*`. `N` and `X` are
    /// letters like the rest, so they match themselves.
    pub fn uniform(equal: i32, other: i32) -> Result<Self> {
        if let Some(score) = [equal, other]
            .into_iter()
            .find(|own| own.unsigned_abs() > MAX_COST)
        {
            return Err(Reason::BadScore {
                score: score.into(),
            }
            .into());
        }
        Self::comparing(Alphabet::Literal, equal.into(), other.into())
    }

    /// The same in an alphabet, whose N or X matches nothing, not even itself. Fails if `other` is above zero.
    pub fn matching(alphabet: Alphabet, equal: f64, other: f64) -> Result<Self> {
        match other > 0.0 {
            true => Err(Reason::MismatchGains {
                score: other.to_string(),
            }
            .into()),
            false => Self::comparing(alphabet, equal, other),
        }
    }

    /// BLOSUM62 of Henikoff and Henikoff, with `B`, `Z`, `X` and `*`, for protein.
    pub fn blosum62() -> Self {
        Self::named("BLOSUM62").expect("it is among them")
    }

    /// One of the [`NAMES`](Self::NAMES), in any case, with its alphabet.
    pub fn named(name: &str) -> Option<Self> {
        Table::named(name).map(Table::matrix)
    }

    /// The same scores, read by another alphabet. If that needs an N or an X which the matrix lacks, it gains one
    /// that has the lowest score with every letter, and at most zero.
    pub fn with_alphabet(mut self, alphabet: Alphabet) -> Result<Self> {
        self.alphabet = alphabet;
        if let Some((&[unknown, ..], _)) = self.stand_ins()
            && !self.letters.contains(&unknown)
        {
            let (len, lowest) = (
                self.letters.len(),
                self.scores.iter().copied().fold(0, i32::min),
            );
            check_range(
                "the letters of a matrix",
                len as u64 + 1,
                1..=MAX_LETTERS as u64,
            )?;
            let rows = self
                .scores
                .chunks(len)
                .flat_map(|row| row.iter().copied().chain([lowest]));
            self.scores = rows.chain(vec![lowest; len + 1]).collect();
            self.letters.push(unknown);
        }
        Ok(self.with_codes())
    }

    /// How it reads letters.
    pub fn alphabet(&self) -> Alphabet {
        self.alphabet
    }

    /// The letters that have scores of their own, in upper case.
    pub fn letters(&self) -> &[u8] {
        &self.letters
    }

    /// The factor by which its scores have been made whole. It is 1 unless they have decimals.
    pub fn scale(&self) -> u32 {
        self.scale
    }

    /// The score of two letters times the [`scale`](Self::scale), if it reads both.
    pub fn score(&self, query: u8, target: u8) -> Option<i32> {
        let [row, column] = [query, target].map(|own| usize::from(self.codes[usize::from(own)]));
        let len = self.letters.len();
        (row < len && column < len).then(|| self.scores[row * len + column])
    }

    /// Whether two letters are read as the same, and gain.
    pub(super) fn are_identical(&self, query: u8, target: u8) -> bool {
        self.codes[usize::from(query)] == self.codes[usize::from(target)]
            && self.score(query, target) > Some(0)
    }

    /// For each byte, its place among the letters, or else [`FOREIGN`] or [`SKIPPED`].
    pub(super) fn codes(&self) -> &[u8; 256] {
        &self.codes
    }

    /// The same for each byte's complement. Fails unless it reads nucleotides, and the complement of each.
    pub(super) fn complement_codes(&self) -> Result<[u8; 256]> {
        let codes = self.codes();
        let others = std::array::from_fn(|byte| codes[usize::from(complement(byte as u8))]);
        let is_closed =
            (codes.iter().zip(others)).all(|(&own, other)| own == FOREIGN || other != FOREIGN);
        match self.alphabet == Alphabet::Nucleotide && is_closed {
            true => Ok(others),
            false => Err(Reason::NoStrands.into()),
        }
    }

    /// Row by row.
    pub(super) fn scores(&self) -> &[i32] {
        &self.scores
    }

    /// `scale` is a multiple of its own.
    pub(super) fn rescaled(self, scale: u32) -> Result<Self> {
        let whole = |&own: &i32| scale::whole(f64::from(own) / f64::from(self.scale), scale);
        let scores = self.scores.iter().map(whole).collect::<Result<_>>()?;
        Ok(Self {
            scores,
            scale,
            ..self
        })
    }

    /// How many of the first letters match themselves, if a comparison of letters does as well as the table.
    /// Padding then scores as a mismatch, which must not gain.
    pub(super) fn compared_letters(&self) -> Option<usize> {
        let (len, &[equal, other]) = (self.letters.len(), self.scores.first_chunk()?);
        let matching = len - usize::from(self.scores.last() != Some(&equal));
        let is_alike =
            |(at, &score): (usize, &i32)| match at / len == at % len && at / len < matching {
                true => score == equal,
                false => score == other,
            };
        (other <= 0 && self.scores.iter().enumerate().all(is_alike)).then_some(matching)
    }

    fn literal(letters: Vec<u8>, scores: &[f64]) -> Result<Self> {
        let scale = scale::common(scores, 1)?;
        Ok(Self {
            letters,
            scores: (scores.iter().map(|&own| scale::whole(own, scale))).collect::<Result<_>>()?,
            scale,
            alphabet: Alphabet::Literal,
            codes: Box::new([FOREIGN; 256]),
        }
        .with_codes())
    }

    fn with_codes(mut self) -> Self {
        *self.codes = std::array::from_fn(|byte| match self.place_of(byte as u8) {
            _ if self.alphabet.passes_over(byte as u8) => SKIPPED,
            Some(place) => place as u8,
            None => FOREIGN,
        });
        self
    }

    fn comparing(alphabet: Alphabet, equal: f64, other: f64) -> Result<Self> {
        let all = (b'A'..=b'Z').chain([b'*']);
        let (letters, unknown): (Vec<u8>, _) = match alphabet {
            Alphabet::Nucleotide => (b"ACGTN".into(), b'N'),
            Alphabet::Protein => (all.filter(|&own| own != b'X').chain([b'X']).collect(), b'X'),
            Alphabet::Literal => (all.collect(), 0),
        };
        let row = |&own: &u8| {
            (letters.iter()).map(move |&one| {
                if one == own && own != unknown {
                    equal
                } else {
                    other
                }
            })
        };
        let scores = Vec::from_iter(letters.iter().flat_map(row));
        Self::literal(letters, &scores)?.with_alphabet(alphabet)
    }

    /// The letters for which the first of them stands in, and two that stand in for each other.
    fn stand_ins(&self) -> Option<(&'static [u8], &'static [u8])> {
        match self.alphabet {
            Alphabet::Nucleotide => Some((AMBIGUOUS_BASES, b"TU")),
            Alphabet::Protein => Some((RARE_RESIDUES, b"")),
            Alphabet::Literal => None,
        }
    }

    fn place_of(&self, letter: u8) -> Option<usize> {
        index_of(&self.letters, letter).or_else(|| {
            let (unknown, same) = self.stand_ins()?;
            match index_of(same, letter) {
                Some(nth) => index_of(&self.letters, same[1 - nth]),
                None => index_of(unknown, letter).and_then(|_| index_of(&self.letters, unknown[0])),
            }
        })
    }
}

fn index_of(letters: &[u8], letter: u8) -> Option<usize> {
    letters
        .iter()
        .position(|own| own.eq_ignore_ascii_case(&letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores<const N: usize>(matrix: &Matrix, pairs: [&[u8; 2]; N]) -> [Option<i32>; N] {
        pairs.map(|pair| matrix.score(pair[0], pair[1]))
    }

    #[test]
    fn the_tables_are_symmetric_and_have_their_known_scores() {
        let known = [15, 15, 11, 11, 11, 13, 13, 17, -1];
        for (name, tryptophan) in Matrix::NAMES.iter().zip(known) {
            let matrix = Matrix::named(name).unwrap();
            assert_eq!(matrix.score(b'W', b'w'), Some(tryptophan), "{name}");
            let pairs = (b'A'..=b'Z').flat_map(|one| (b'A'..one).map(move |other| (one, other)));
            assert!(
                { pairs }.all(|(one, other)| matrix.score(one, other) == matrix.score(other, one))
            );
            assert_eq!(matrix.compared_letters(), None);
        }
        let found = scores(&Matrix::blosum62(), [b"aR", b"X*", b"UA", b"uU", b"1A"]);
        assert_eq!(found, [Some(-1), Some(-4), Some(0), Some(-1), None]);
    }

    #[test]
    fn what_is_unknown_earns_no_match() -> Result<()> {
        let dna = Matrix::matching(Alphabet::Nucleotide, 2.0, -3.0)?;
        let found = scores(&dna, [b"uT", b"NN", b"RR", b"RA", b"EE"]);
        assert_eq!(found, [Some(2), Some(-3), Some(-3), Some(-3), None]);
        let protein = Matrix::matching(Alphabet::Protein, 1.0, -0.5)?;
        assert_eq!(
            (scores(&protein, [b"NN", b"XX"]), protein.scale()),
            ([Some(2), Some(-1)], 2)
        );
        let rna: Matrix = "A C G U\n1 0 0 0\n0 1 0 -7\n0 0 1 0\n0 0 0 5".parse()?;
        let found = scores(
            &rna.with_alphabet(Alphabet::Nucleotide)?,
            [b"TU", b"YN", b"AN"],
        );
        assert_eq!(found, [Some(5), Some(-7), Some(-7)]);
        Ok(())
    }

    #[test]
    fn letters_are_compared_only_if_a_mismatch_gains_nothing() -> Result<()> {
        let compared = |equal, other| Matrix::uniform(equal, other).unwrap().compared_letters();
        assert_eq!(
            [compared(2, -3), compared(1, 0), compared(2, 1)],
            [Some(27), Some(27), None]
        );
        assert_eq!(
            Matrix::matching(Alphabet::Nucleotide, 2.0, -3.0)?.compared_letters(),
            Some(4)
        );
        Ok(())
    }
}
