//! A sequence on the host, with its name.

use super::{Alphabet, Reason};
use gridstep_core::Result;
use std::sync::Arc;

/// A query or a target of a [`Search`](super::Search). Clones share the memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record(Arc<Fields>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Fields {
    name: String,
    letters: Vec<u8>,
    qualities: Option<Vec<u8>>,
}

impl Record {
    /// One without qualities.
    pub fn new(name: impl Into<String>, letters: impl Into<Vec<u8>>) -> Self {
        let (name, letters) = (name.into(), letters.into());
        Self(Arc::new(Fields {
            name,
            letters,
            qualities: None,
        }))
    }

    /// The same with a quality for each letter, as FASTQ spells them. SAM passes them on.
    pub fn with_qualities(mut self, qualities: impl Into<Vec<u8>>) -> Result<Self> {
        let (qualities, letters) = (qualities.into(), self.letters().len());
        if qualities.len() != letters || !qualities.iter().all(u8::is_ascii_graphic) {
            return Err(Reason::BadQualities { letters }.into());
        }
        Arc::make_mut(&mut self.0).qualities = Some(qualities);
        Ok(self)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its letters. Those in [`Results`](super::Results) have lost their gap signs.
    pub fn letters(&self) -> &[u8] {
        &self.0.letters
    }

    /// Its qualities, if it has any.
    pub fn qualities(&self) -> Option<&[u8]> {
        self.0.qualities.as_deref()
    }

    /// Without its gap signs, which leave `len` letters.
    pub(super) fn ungapped(&self, alphabet: Alphabet, len: u64) -> Self {
        if self.letters().len() as u64 == len {
            return self.clone();
        }
        let kept = |all: &[u8]| {
            let pairs = all.iter().zip(self.letters());
            Vec::from_iter(
                pairs
                    .filter(|(_, own)| !alphabet.passes_over(**own))
                    .map(|(own, _)| *own),
            )
        };
        Self(Arc::new(Fields {
            name: self.name().into(),
            letters: kept(self.letters()),
            qualities: self.qualities().map(kept),
        }))
    }
}

impl AsRef<[u8]> for Record {
    fn as_ref(&self) -> &[u8] {
        self.letters()
    }
}
