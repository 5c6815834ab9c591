//! What the letters of a sequence mean.

use std::fmt;

const BASES: &[u8] = b"ACGTU";
/// IUPAC's codes for several bases, and the X that masks one.
pub(super) const AMBIGUOUS_BASES: &[u8] = b"NRYSWKMBDHVX";
pub(super) const RESIDUES: &[u8] = b"ACDEFGHIKLMNPQRSTVWY";
/// Selenocysteine, pyrrolysine, and the codes for several residues.
pub(super) const RARE_RESIDUES: &[u8] = b"XUOJBZ";
const GAP_SIGNS: &[u8] = b"-.";

/// The letters that tell a side's kind, and the most of those from one sequence.
const SAMPLE: usize = 1 << 16;
const SAMPLE_OF_ONE: usize = 1 << 12;
/// Among so many letters, a few that are no base are faults of the file. A protein has about 30% of A, C, G, T and N.
const LEAST_WITH_STRAYS: usize = 100;

/// How letters are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alphabet {
    /// DNA and RNA. U is T, and an ambiguity code that the matrix lacks is N. Gap signs are passed over.
    Nucleotide,
    /// Amino acids. U, O, J, B and Z are X where the matrix lacks them. Gap signs are passed over.
    Protein,
    /// Each letter stands for itself, and must be in the matrix.
    Literal,
}

impl Alphabet {
    /// Every one.
    pub const ALL: &[Self] = &[Self::Nucleotide, Self::Protein, Self::Literal];

    /// As the command spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nucleotide => "nucleotide",
            Self::Protein => "protein",
            Self::Literal => "literal",
        }
    }

    /// Tells nucleotides from protein by the first letters of some sequences, unless they have none.
    pub fn of(sequences: &[impl AsRef<[u8]>]) -> Option<Self> {
        let starts = sequences
            .iter()
            .flat_map(|own| letters(own.as_ref()).take(SAMPLE_OF_ONE));
        let (mut all, mut bases, mut strays) = (0, 0, 0);
        for letter in starts.take(SAMPLE) {
            all += 1;
            bases += usize::from(BASES.contains(&letter) || letter == b'N');
            strays += usize::from(!BASES.contains(&letter) && !AMBIGUOUS_BASES.contains(&letter));
        }
        let is_nucleotide = match strays {
            0 => 2 * bases > all || all >= LEAST_WITH_STRAYS,
            _ => 10 * bases >= 9 * all && all >= LEAST_WITH_STRAYS,
        };
        (all > 0).then_some(if is_nucleotide {
            Self::Nucleotide
        } else {
            Self::Protein
        })
    }

    /// Whether a byte is a gap sign that is not read.
    pub(super) fn passes_over(self, byte: u8) -> bool {
        self != Self::Literal && GAP_SIGNS.contains(&byte)
    }

    /// That of a matrix with these letters.
    pub(super) fn of_letters(letters: &[u8]) -> Self {
        let has = |own: &u8| letters.contains(own);
        let is_base = |own: &u8| {
            [BASES, AMBIGUOUS_BASES, b"*-."]
                .iter()
                .any(|set| set.contains(own))
        };
        if RESIDUES.iter().all(has) {
            Self::Protein
        } else if b"ACG".iter().all(has) && letters.iter().all(is_base) {
            Self::Nucleotide
        } else {
            Self::Literal
        }
    }
}

/// The base, or the IUPAC code, that pairs with a letter.
pub(super) fn complement(letter: u8) -> u8 {
    // Each letter from A to Z has its place.
    let place = usize::from(letter.to_ascii_uppercase().wrapping_sub(b'A'));
    *b"TVGHEFCDIJMLKNOPQYSAABWXRZ".get(place).unwrap_or(&letter)
}

fn letters(sequence: &[u8]) -> impl Iterator<Item = u8> {
    (sequence.iter().filter(|own| own.is_ascii_alphabetic())).map(u8::to_ascii_uppercase)
}

impl fmt::Display for Alphabet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nucleotides_are_told_from_protein() {
        let genome = "ACGT".repeat(30) + "E";
        for text in [
            "acguugcu",
            "NNNNNNNNNNACGTCA",
            "AC--GT.RY",
            "ACGT1ACGT\n",
            &genome,
        ] {
            assert_eq!(Alphabet::of(&[text]), Some(Alphabet::Nucleotide), "{text}");
        }
        for text in ["MKCUGW", "MKW", "AAAAAAAE", &"MKVLAAGIT".repeat(20)] {
            assert_eq!(Alphabet::of(&[text]), Some(Alphabet::Protein), "{text}");
        }
        assert_eq!(Alphabet::of(&["", "--"]), None);
    }
}
