//! Sequences to align, and their scores.

use crate::Result;
use gridstep::align::{Matrix, Scoring};
use rand::prelude::*;
use std::path::Path;

/// Both letters of an aligned pair of [`Relatives`] have places less than this apart.
const BAND: usize = 64;

/// Two sequences of bases that differ in one letter of 20, and by a short gap in about every 100.
#[derive(Debug)]
pub struct Relatives {
    /// The query and the target, of one length.
    pub sequences: [Vec<u8>; 2],
}

impl Relatives {
    /// For equal letters and for others, to open a gap and to extend it.
    pub const SCORES: [i32; 4] = [1, -3, 5, 2];

    /// Seeded by the length.
    pub fn new(len: usize) -> Self {
        let mut random = StdRng::seed_from_u64(len as u64);
        let base = |random: &mut StdRng| b"ACGT"[random.random_range(0..4)];
        let query: Vec<_> = (0..len).map(|_| base(&mut random)).collect();
        let mut shift = 0;
        let letter = |at: usize| {
            if random.random_ratio(1, 100) {
                shift = random.random_range(0..6);
            }
            let kept = query
                .get(at + shift)
                .filter(|_| !random.random_ratio(1, 15));
            kept.copied().unwrap_or_else(|| base(&mut random))
        };
        let target = (0..len).map(letter).collect();
        Self {
            sequences: [query, target],
        }
    }

    /// [`SCORES`](Self::SCORES), for gridstep.
    pub fn scoring() -> Result<Scoring> {
        let [equal, other, open, extend] = Self::SCORES;
        Ok(Scoring::new(
            Matrix::uniform(equal, other)?,
            open as u32,
            extend as u32,
        )?)
    }

    /// The best score near the diagonal. Elsewhere the letters are unrelated.
    pub fn score(&self) -> i32 {
        let ([query, target], [equal, other, open, extend]) = (&self.sequences, Self::SCORES);
        let (mut above, mut best) = (vec![(0, 0); target.len() + 1], 0);
        for (row, letter) in query.iter().enumerate() {
            let first = row.saturating_sub(BAND);
            let (mut corner, mut across) = (above[first].0, 0);
            for (own, (score, down)) in target[first..]
                .iter()
                .zip(&mut above[first + 1..])
                .take(2 * BAND)
            {
                let matched = corner + if own == letter { equal } else { other };
                (corner, *score) = (*score, matched.max(across).max(*down).max(0));
                (across, *down) = (
                    (across - extend).max(*score - open),
                    (*down - extend).max(*score - open),
                );
                best = best.max(*score);
            }
        }
        best
    }
}

/// The published queries and proteins, under BLOSUM62 with gaps of 11 and 1.
#[derive(Debug)]
pub struct Proteins {
    /// The twenty of CUDASW++.
    pub queries: Vec<Vec<u8>>,
    /// Five hundred of UniProt.
    pub targets: Vec<Vec<u8>>,
    /// By query, and then by target.
    pub scores: Vec<i32>,
}

impl Proteins {
    /// From the folder of published data.
    pub fn read(data: &Path) -> Result<Self> {
        let read = |name: &str| std::fs::read_to_string(data.join("sequences").join(name));
        let letters = |record: &str| record.lines().skip(1).flat_map(str::bytes).collect();
        let score = |line: &str| line.split(',').nth(2).unwrap_or_default().parse();
        let scores = read("scores_queries20_x_uniprot500.csv")?;
        Ok(Self {
            queries: read("cudasw_queries20.fasta")?
                .split("\n>")
                .map(letters)
                .collect(),
            targets: read("uniprot500.fasta")?
                .split("\n>")
                .map(letters)
                .collect(),
            scores: scores
                .lines()
                .skip(1)
                .map(score)
                .collect::<std::result::Result<_, _>>()?,
        })
    }
}

/// Reads of the human mitochondrion, in which one base of 50 is drawn anew, except near the ends.
#[derive(Debug)]
pub struct Reads {
    /// The mitochondrion.
    pub genome: Vec<u8>,
    /// All of [`LEN`](Self::LEN) bases, on the forward strand.
    pub reads: Vec<Vec<u8>>,
    /// Where each ends in the genome.
    pub ends: Vec<usize>,
}

impl Reads {
    /// The bases of a read.
    pub const LEN: usize = 150;

    /// From the folder of published data, and seeded by their number.
    pub fn new(data: &Path, count: usize) -> Result<Self> {
        let text = std::fs::read_to_string(data.join("sequences/MT-human.fa"))?;
        let genome = Vec::from_iter(text.lines().skip(1).flat_map(str::bytes));
        let mut random = StdRng::seed_from_u64(count as u64);
        let ends =
            Vec::from_iter((0..count).map(|_| random.random_range(Self::LEN..=genome.len())));
        let read = |&end: &usize| {
            let mut read = genome[end - Self::LEN..end].to_vec();
            for _ in 0..Self::LEN / 50 {
                read[random.random_range(10..Self::LEN - 10)] = b"ACGT"[random.random_range(0..4)];
            }
            read
        };
        let reads = ends.iter().map(read).collect();
        Ok(Self {
            genome,
            reads,
            ends,
        })
    }
}
