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
}

impl Sequences {
    pub(super) fn new(queue: &Queue, matrix: &Matrix, sequences: &[&[u8]]) -> Result<Self> {
        let lengths = || sequences.iter().map(|sequence| sequence.len() as u64);
        let (longest, total) = (lengths().max().unwrap_or(0), lengths().sum());
        check_range("the length of a sequence", longest, 0..=MAX_LEN as u64)?;
        check_range("the letters of one upload", total, 0..=MAX_TOTAL_LEN as u64)?;

        let codes = matrix.codes();
        let mut words = vec![0u32; total as usize / 4 + 1];
        let all: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        let mut starts = vec![0];
        for (sequence, letters) in sequences.iter().enumerate() {
            let own = &mut all[starts[sequence] as usize..][..letters.len()];
            own.iter_mut()
                .zip(*letters)
                .for_each(|(code, &letter)| *code = codes[usize::from(letter)]);
            if own.contains(&FOREIGN) {
                let position = own.iter().take_while(|&&code| code != FOREIGN).count();
                return Err(Reason::BadLetter {
                    sequence,
                    position,
                    letter: letters[position],
                }
                .into());
            }
            starts.push(starts[sequence] + close_gaps(own) as u32);
        }
        Ok(Self {
            letters: queue.upload(&words)?,
            alphabet: matrix.letters().to_vec(),
            starts,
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
