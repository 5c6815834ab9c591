//! The tables that are built in.

use super::Matrix;
use crate::align::Alphabet;

/// A table, with the costs of gaps that BLAST or, for EDNAFULL, EMBOSS takes with it.
pub(in crate::align) struct Table {
    pub(in crate::align) name: &'static str,
    text: &'static str,
    pub(in crate::align) gaps: [f64; 2],
}

macro_rules! tables {
    ($($name:literal: $open:literal, $extend:literal;)*) => {
        const TABLES: &[Table] = &[$(Table {
            name: $name,
            text: include_str!(concat!("tables/", $name)),
            gaps: [$open as f64, $extend as f64],
        }),*];

        impl Matrix {
            /// Those that [`named`](Self::named) knows.
            pub const NAMES: &[&str] = &[$($name),*];
        }
    };
}

tables! {
    "BLOSUM45": 17, 2;
    "BLOSUM50": 15, 2;
    "BLOSUM62": 12, 1;
    "BLOSUM80": 11, 1;
    "BLOSUM90": 11, 1;
    "PAM30": 10, 1;
    "PAM70": 11, 1;
    "PAM250": 16, 2;
    "EDNAFULL": 10, 0.5;
}

impl Table {
    pub(in crate::align) fn named(name: &str) -> Option<&'static Self> {
        TABLES
            .iter()
            .find(|own| own.name.eq_ignore_ascii_case(name))
    }

    pub(in crate::align) fn matrix(&self) -> Matrix {
        let literal: Matrix = self.text.parse().expect("a test reads them all");
        let alphabet = Alphabet::of_letters(literal.letters());
        (literal.with_alphabet(alphabet)).expect("they have room for a letter")
    }
}
