//! From what a user has said about scoring, and the sequences, to a [`Scoring`].

use super::matrix::named::Table;
use super::{Alphabet, Matrix, Reason, Scoring};
use gridstep_core::Result;

/// Those of blastn.
const NUCLEOTIDE_SCORES: [f64; 2] = [2.0, -3.0];
const NUCLEOTIDE_GAPS: [f64; 2] = [7.0, 2.0];
const PROTEIN_TABLE: &str = "BLOSUM62";

/// What pairs of letters score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scores {
    /// One score for equal letters, and one for others.
    Uniform {
        /// That of equal letters.
        equal: f64,
        /// That of others, which is zero or less.
        other: f64,
    },
    /// One of [`Matrix::NAMES`].
    Named(String),
    /// A matrix of one's own.
    Matrix(Matrix),
}

/// A scoring of which any part may be left to the sequences and to custom.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// By default those of blastn for nucleotides, and BLOSUM62 for protein.
    pub scores: Option<Scores>,
    /// What the first letter of a gap costs. Default scores and named tables have a default.
    pub open: Option<f64>,
    /// What each further letter costs.
    pub extend: Option<f64>,
    /// By default that of the matrix's letters, or else that of the sequences.
    pub alphabet: Option<Alphabet>,
    /// Whether queries are aligned on both strands. By default they are where nucleotides get the default scores.
    pub both_strands: Option<bool>,
}

impl Request {
    /// The scoring for these sequences, and a description of it.
    pub fn scoring(
        &self,
        queries: &[impl AsRef<[u8]>],
        targets: &[impl AsRef<[u8]>],
    ) -> Result<(Scoring, String)> {
        let sides = [Alphabet::of(queries), Alphabet::of(targets)];
        // A short peptide may look like nucleotides, and no nucleotides look like protein.
        let found = match sides.contains(&Some(Alphabet::Protein)) {
            true => Alphabet::Protein,
            false => Alphabet::Nucleotide,
        };
        let (scores, gaps) = match (&self.scores, self.alphabet.unwrap_or(found)) {
            (Some(scores), _) => (scores.clone(), None),
            (None, _)
                if self.alphabet.is_none()
                    && matches!(sides, [Some(one), Some(other)] if one != other) =>
            {
                let [queries, targets] = sides.map(|own| own.unwrap_or(found));
                return Err(Reason::MixedAlphabets { queries, targets }.into());
            }
            (None, Alphabet::Protein) => (Scores::Named(PROTEIN_TABLE.into()), None),
            (None, _) => {
                let [equal, other] = NUCLEOTIDE_SCORES;
                (Scores::Uniform { equal, other }, Some(NUCLEOTIDE_GAPS))
            }
        };
        let (matrix, name, gaps) = match scores {
            Scores::Uniform { equal, other } => {
                let matrix = Matrix::matching(self.alphabet.unwrap_or(found), equal, other)?;
                (matrix, format!("match {equal}, mismatch {other}"), gaps)
            }
            Scores::Named(name) => {
                let table = Table::named(&name).ok_or(Reason::NoSuchMatrix { name })?;
                (table.matrix(), table.name.into(), Some(table.gaps))
            }
            Scores::Matrix(matrix) => (matrix, "the given matrix".into(), None),
        };
        let alphabet = self.alphabet.unwrap_or(match matrix.alphabet() {
            Alphabet::Literal => Alphabet::of_letters(matrix.letters()),
            own => own,
        });
        let costs =
            (self.open.or(gaps.map(|own| own[0]))).zip(self.extend.or(gaps.map(|own| own[1])));
        let (open, extend) = costs.ok_or(Reason::NoGapCosts)?;
        let scoring = Scoring::decimal(matrix.with_alphabet(alphabet)?, open, extend)?;
        let strands = match (self.has_both_strands(&scoring), alphabet) {
            (true, _) => ", both strands",
            (false, Alphabet::Nucleotide) => ", on the forward strand only",
            (false, _) => "",
        };
        let text =
            format!("{alphabet} letters, {name}, gap open {open}, gap extend {extend}{strands}");
        Ok((scoring, text))
    }

    /// Whether queries are to be [uploaded with both strands](super::Aligner::upload_both_strands) for that scoring.
    pub fn has_both_strands(&self, scoring: &Scoring) -> bool {
        let is_nucleotide = scoring.matrix.alphabet() == Alphabet::Nucleotide;
        self.both_strands
            .unwrap_or(is_nucleotide && self.scores.is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(request: &Request, query: &str, target: &str) -> Result<String> {
        Ok(request.scoring(&[query], &[target])?.1)
    }

    #[test]
    fn the_sequences_choose_the_default() -> Result<()> {
        let mut request = Request::default();
        let dna =
            "nucleotide letters, match 2, mismatch -3, gap open 7, gap extend 2, both strands";
        assert_eq!(described(&request, "ACGU", "")?, dna);
        let (queries, targets) = (Alphabet::Nucleotide, Alphabet::Protein);
        let mixed = Reason::MixedAlphabets { queries, targets };
        assert_eq!(described(&request, "GATTACA", "MKLV"), Err(mixed.into()));
        (request.alphabet, request.extend) = (Some(targets), Some(0.5));
        let protein = "protein letters, BLOSUM62, gap open 12, gap extend 0.5";
        assert_eq!(described(&request, "GATTACA", "MKLV")?, protein);
        Ok(())
    }

    #[test]
    fn only_known_scores_have_usual_gaps() {
        let with = |scores| Request {
            scores: Some(scores),
            ..Request::default()
        };
        let uniform = with(Scores::Uniform {
            equal: 1.0,
            other: -1.0,
        });
        assert_eq!(
            described(&uniform, "A", "A"),
            Err(Reason::NoGapCosts.into())
        );
        let named = described(&with(Scores::Named("ednafull".into())), "A", "A");
        assert_eq!(
            named.unwrap(),
            "nucleotide letters, EDNAFULL, gap open 10, gap extend 0.5, on the forward strand only"
        );
        let unknown = described(&with(Scores::Named("PAM1".into())), "A", "A");
        assert!(unknown.unwrap_err().to_string().contains("PAM250"));
    }
}
