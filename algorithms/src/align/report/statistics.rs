//! Bit scores and E-values, by Karlin and Altschul's statistics with the gapped parameters that NCBI publishes for BLAST.

use crate::align::alphabet::RESIDUES;
use crate::align::{Alphabet, Matrix, Mode, Scoring};

const TABLE: &str = include_str!("parameters");
/// The parameters of these matches and mismatches hold for even scores.
const EVEN_ONLY: [[i32; 2]; 3] = [[2, -3], [2, -5], [2, -7]];

/// The size of all targets of a search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Database {
    /// How many there are.
    pub sequences: usize,
    /// Their letters.
    pub letters: u64,
}

/// How unlikely a score is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Significance {
    /// The score in bits.
    pub bits: f64,
    /// How many alignments so good are expected by chance in the database.
    pub e_value: f64,
}

/// The distribution of a scoring's local scores between unrelated sequences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    lambda: f64,
    k: f64,
    /// An alignment of chance has `alpha` letters for each unit of its score, and `beta` more.
    alpha: f64,
    beta: f64,
    /// Scores are rounded down to a multiple of this.
    step: i32,
}

impl Statistics {
    /// Those of a local alignment under one of BLAST's matrices, or its scores for nucleotides, with gaps that it supports.
    pub fn of(scoring: &Scoring, mode: Mode) -> Option<Self> {
        let (name, factor, step) = name_of(scoring).filter(|_| mode == Mode::Local)?;
        let gaps = [scoring.open - scoring.extend, scoring.extend]
            .map(|own| f64::from(own) / f64::from(factor));
        TABLE.lines().find_map(|line| {
            let (own, numbers) = line
                .split_once(' ')
                .filter(|(own, _)| own.trim_end_matches('+') == name)?;
            let numbers = Vec::from_iter(numbers.split(' ').filter_map(|own| own.parse().ok()));
            let [open, extend, lambda, k, alpha, beta]: [f64; 6] = numbers.try_into().ok()?;
            let is_above = own.ends_with('+') && gaps[0] >= open && gaps[1] >= extend;
            let [lambda, alpha] = [lambda, alpha].map(|own| own / f64::from(factor));
            (is_above || gaps == [open, extend]).then_some(Self {
                lambda,
                k,
                alpha,
                beta,
                step,
            })
        })
    }

    /// That of an [`Alignment::score`](crate::align::Alignment::score), for a query of so many letters.
    pub fn significance(&self, score: i32, query_len: usize, database: Database) -> Significance {
        let nats = |score: i32| self.lambda * f64::from(score) - self.k.ln();
        Significance {
            bits: nats(score) / std::f64::consts::LN_2,
            e_value: (self.search_space(query_len, database).ln()
                - nats(score - score % self.step))
            .exp(),
        }
    }

    /// The pairs of letters at which an alignment can start. Each sequence loses the length of one of chance.
    fn search_space(&self, query_len: usize, Database { sequences, letters }: Database) -> f64 {
        let (query, letters) = (query_len as f64, letters as f64);
        let space =
            |loss: usize| (query - loss as f64) * (letters - sequences as f64 * loss as f64);
        let is_possible = |loss: usize| {
            let chances = self.k * space(loss);
            chances >= query.max(letters)
                && loss as f64 <= self.alpha / self.lambda * chances.ln() + self.beta
        };
        let (mut least, mut most) = (0, query_len);
        while least + 1 < most {
            let middle = least.midpoint(most);
            *(if is_possible(middle) {
                &mut least
            } else {
                &mut most
            }) = middle;
        }
        space(least)
    }
}

/// The name of the scores in the table, the factor by which they are larger than there, and their step.
fn name_of(scoring: &Scoring) -> Option<(String, i32, i32)> {
    let matrix = &scoring.matrix;
    if matrix.alphabet() == Alphabet::Nucleotide {
        let (equal, other) = (matrix.score(b'A', b'A')?, matrix.score(b'A', b'C')?);
        let factor = (1..=equal)
            .rev()
            .find(|own| equal % own == 0 && other % own == 0)?;
        let scores = [equal, other].map(|own| own / factor);
        let step = if EVEN_ONLY.contains(&scores) {
            2 * factor
        } else {
            1
        };
        let is_uniform =
            |one, two| matrix.score(one, two) == Some(if one == two { equal } else { other });
        return all_pairs(b"ACGT", is_uniform)
            .then(|| (format!("{}/{}", scores[0], scores[1]), factor, step));
    }
    let factor = matrix.scale() as i32;
    let is_same = |table: Matrix| {
        all_pairs(RESIDUES, |one, two| {
            table
                .score(one, two)
                .is_some_and(|own| matrix.score(one, two) == Some(own * factor))
        })
    };
    let name = Matrix::NAMES
        .iter()
        .find(|own| Matrix::named(own).is_some_and(is_same))?;
    Some((name.to_string(), factor, 1))
}

fn all_pairs(letters: &[u8], holds: impl Fn(u8, u8) -> bool) -> bool {
    letters
        .iter()
        .all(|&one| letters.iter().all(|&other| holds(one, other)))
}
