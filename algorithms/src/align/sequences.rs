//! Sequences on the device.

use super::matrix::{FOREIGN, SKIPPED};
use super::{MAX_LEN, MAX_LETTERS, MAX_TOTAL_LEN, Matrix, Reason, Strand};
use gridstep_core::{Backend, DeviceBuffer, Queue, Result, check_range};
use std::ops::Range;
use std::sync::Arc;

/// They follow each sequence, so that a kernel can pass from one to the next without a plan.
pub(super) const SEPARATORS: [u8; 2] = [MAX_LETTERS as u8, MAX_LETTERS as u8 + 1];

/// Queries or targets that an [`Aligner`](super::Aligner) has put on its device, at a byte for each
/// letter. Clones share the memory.
#[derive(Clone, Debug)]
pub struct Sequences {
    /// Places in the alphabet, four to a word.
    pub(super) letters: DeviceBuffer<u32>,
    pub(super) alphabet: Vec<u8>,
    /// Where each starts, and where one more would.
    starts: Arc<Vec<u32>>,
    /// The reverse complements then follow the last sequence, in the same order.
    has_both_strands: bool,
}

impl Sequences {
    pub(super) fn new(
        queue: &Queue,
        matrix: &Matrix,
        sequences: &[&[u8]],
        has_both_strands: bool,
    ) -> Result<Self> {
        let complements = has_both_strands
            .then(|| matrix.complement_codes())
            .transpose()?;
        let lengths = || sequences.iter().map(|sequence| sequence.len() as u64);
        let (longest, strands) = (
            lengths().max().unwrap_or(0),
            1 + u64::from(has_both_strands),
        );
        let total = lengths().sum::<u64>() * strands;
        let bytes = total + (sequences.len() * SEPARATORS.len()) as u64 * strands;
        check_range("the length of a sequence", longest, 0..=MAX_LEN as u64)?;
        check_range("the letters of one upload", total, 0..=MAX_TOTAL_LEN as u64)?;
        check_range(
            "the letters of one upload, with two for each sequence",
            bytes,
            0..=u32::MAX.into(),
        )?;

        let mut words = vec![0u32; bytes as usize / 4 + 1];
        let all: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        let (mut starts, mut end) = (vec![0], 0);
        for (sequence, &letters) in sequences.iter().enumerate() {
            end += encode(matrix.codes(), letters.iter(), &mut all[end..]).map_err(|position| {
                Reason::BadLetter {
                    sequence,
                    position,
                    letter: letters[position],
                }
            })?;
            starts.push(end as u32);
        }
        if let Some(codes) = complements {
            for letters in sequences {
                let bytes = encode(&codes, letters.iter().rev(), &mut all[end..]);
                end += bytes.map_err(|_| Reason::NoStrands)?;
            }
        }
        Ok(Self {
            letters: queue.upload(&words)?,
            alphabet: matrix.letters().to_vec(),
            starts: starts.into(),
            has_both_strands,
        })
    }

    /// How many sequences there are.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Those on which they are aligned as queries.
    pub(super) fn strands(&self) -> &'static [Strand] {
        &[Strand::Forward, Strand::Reverse][..1 + usize::from(self.has_both_strands)]
    }

    /// The positions of a sequence's letters.
    pub(super) fn span(&self, sequence: usize, strand: Strand) -> Range<u32> {
        let first = match strand {
            Strand::Forward => 0,
            Strand::Reverse => self.starts[self.len()],
        };
        first + self.starts[sequence]..first + self.starts[sequence + 1] - SEPARATORS.len() as u32
    }

    /// Those of one strand.
    pub(super) fn letters_in(&self, range: Range<usize>) -> u64 {
        u64::from(self.starts[range.end] - self.starts[range.start])
            - (range.len() * SEPARATORS.len()) as u64
    }

    pub(super) fn longest(&self, range: Range<usize>) -> u32 {
        let lens = self.starts[range.start..=range.end]
            .windows(2)
            .map(|own| own[1] - own[0]);
        lens.max().map_or(0, |len| len - SEPARATORS.len() as u32)
    }

    /// How many of the first in a range fit in so many bytes with their separators, and the bytes that they take.
    pub(super) fn fitting(&self, range: Range<usize>, bytes: u32) -> (usize, u32) {
        let starts = &self.starts[range.start..=range.end];
        let count = starts[1..]
            .iter()
            .take_while(|&own| own - starts[0] <= bytes)
            .count();
        (count, starts[count] - starts[0])
    }
}

/// Writes the codes and the separators, and returns their number. The error is the place of a foreign letter.
fn encode<'a>(
    codes: &[u8; 256],
    letters: impl ExactSizeIterator<Item = &'a u8>,
    encoded: &mut [u8],
) -> std::result::Result<usize, usize> {
    let mut len = letters.len();
    let own = &mut encoded[..len];
    (own.iter_mut().zip(letters)).for_each(|(code, &letter)| *code = codes[usize::from(letter)]);
    if own.iter().copied().fold(0, u8::max) >= SKIPPED {
        len = 0;
        for position in 0..own.len() {
            match own[position] {
                FOREIGN => return Err(position),
                SKIPPED => {}
                code => (own[len], len) = (code, len + 1),
            }
        }
    }
    encoded[len..][..SEPARATORS.len()].copy_from_slice(&SEPARATORS);
    Ok(len + SEPARATORS.len())
}
