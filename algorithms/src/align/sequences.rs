//! Sequences on the device.

use super::matrix::{FOREIGN, SKIPPED};
use super::{MAX_LEN, MAX_TOTAL_LEN, Matrix, Reason};
use gridstep_core::{Backend, DeviceBuffer, Queue, Result, check_range};
use std::ops::Range;

/// Queries or targets that an [`Aligner`](super::Aligner) has put on its device, at a byte for each
/// letter. Clones share the memory.
#[derive(Clone, Debug)]
pub struct Sequences {
    /// Places in the alphabet, four to a word.
    pub(super) letters: DeviceBuffer<u32>,
    pub(super) alphabet: Vec<u8>,
    /// Where each starts, and where the last ends.
    starts: Vec<u32>,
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
        let longest = lengths().max().unwrap_or(0);
        let total = lengths().sum::<u64>() << u32::from(has_both_strands);
        check_range("the length of a sequence", longest, 0..=MAX_LEN as u64)?;
        check_range("the letters of one upload", total, 0..=MAX_TOTAL_LEN as u64)?;

        let codes = matrix.codes();
        let mut words = vec![0u32; total as usize / 4 + 1];
        let all: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        let (mut starts, mut end) = (vec![0], 0);
        for (sequence, letters) in sequences.iter().enumerate() {
            let own = &mut all[end..][..letters.len()];
            encode(&codes, letters, own);
            if let Some(position) = own.iter().position(|&code| code == FOREIGN) {
                let letter = letters[position];
                return Err(Reason::BadLetter {
                    sequence,
                    position,
                    letter,
                }
                .into());
            }
            end += close_gaps(own);
            starts.push(end as u32);
        }
        if let Some(codes) = complements {
            for letters in sequences {
                let own = &mut all[end..][..letters.len()];
                encode(&codes, letters, own);
                own.reverse();
                end += close_gaps(own);
            }
        }
        Ok(Self {
            letters: queue.upload(&words)?,
            alphabet: matrix.letters().to_vec(),
            starts,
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

    /// The positions of a sequence's letters.
    pub(super) fn span(&self, sequence: usize) -> Range<u32> {
        self.starts[sequence]..self.starts[sequence + 1]
    }

    pub(super) fn reverse_span(&self, sequence: usize) -> Option<Range<u32>> {
        let (span, first) = (self.span(sequence), self.starts[self.len()]);
        self.has_both_strands
            .then(|| first + span.start..first + span.end)
    }
}

fn encode(codes: &[u8; 256], letters: &[u8], encoded: &mut [u8]) {
    (encoded.iter_mut().zip(letters))
        .for_each(|(code, &letter)| *code = codes[usize::from(letter)]);
}

/// Moves the letters to the front, and returns their number. What follows them is a letter too, since kernels read whole words.
fn close_gaps(codes: &mut [u8]) -> usize {
    if !codes.contains(&SKIPPED) {
        return codes.len();
    }
    let kept = Vec::from_iter(codes.iter().copied().filter(|&code| code != SKIPPED));
    codes.fill(0);
    codes[..kept.len()].copy_from_slice(&kept);
    kept.len()
}
