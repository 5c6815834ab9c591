//! The layouts of a device, and the batches that fit its memory.

use super::Matrix;
use super::kernel::{Layout, MOST_ROWS, TRACED_ROWS};
use super::piece::{Goal, Piece};
use crate::occupancy::{Occupancy, largest_fitting, usable_memory};
use gridstep_core::{DeviceKind, Limits, Options};

/// The rows that a seat may have. More have less to pass on, and more padding.
const ROWS: [usize; 3] = [4, 8, MOST_ROWS];
/// Two AVX2 registers, whose chains of maxima overlap.
const CPU_SEATS: usize = 16;
/// Tables are rounded up to this, so that similar alphabets share a kernel.
const TABLE_STEP: usize = 128;
/// The most words of a batch's edges, and of its trace.
const MOST_WORDS: u64 = 1 << 26;
/// A batch may take a few times its budget: see [`Plan::batches`].
const BUDGETS_IN_MEMORY: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    layout: Layout,
    /// The most of a launch.
    pub(super) blocks: usize,
    /// What the wait after a phase costs, in turns.
    pub(super) wait_in_turns: f64,
    budget_words: usize,
}

/// Pieces that share a kernel and its buffers, by their places in a list.
#[derive(Debug)]
pub(super) struct Batch {
    pub(super) layout: Layout,
    pub(super) members: Vec<usize>,
}

impl Plan {
    pub(super) fn new(limits: &Limits, run: &Options, matrix: &Matrix) -> Self {
        let occupancy = Occupancy::new(limits, run);
        let (lanes, members, width) = match (limits.kind, limits.plane_lanes as usize) {
            (DeviceKind::Cpu, _) => (1, 1, CPU_SEATS),
            (_, plane) if plane > 1 && plane < occupancy.lanes(512) => {
                (occupancy.lanes(512), plane, 1)
            }
            _ => (occupancy.lanes(32), occupancy.lanes(32), 1),
        };
        let letters = matrix.letters().len();
        let table_len = ((letters + 1) * letters).next_multiple_of(TABLE_STEP);
        let with_copies = |copies| Layout {
            lanes,
            members,
            width,
            rows: MOST_ROWS,
            table_len,
            copies,
            traces: false,
        };
        let fits =
            |copies| with_copies(copies).local_words() * size_of::<u32>() <= limits.local_bytes;
        // Small blocks would crowd each other out with their copies.
        let most_copies = if lanes > members { members } else { 1 };
        let mut layout = with_copies(largest_fitting(1, most_copies, fits));
        // A table takes fewer instructions, as long as each seat has a copy.
        if matrix.is_comparison() && layout.copies < layout.seats() {
            (layout.table_len, layout.copies) = (0, 1);
        }
        let bytes = limits.buffer_bytes.min(usable_memory(limits)) / BUDGETS_IN_MEMORY;
        Self {
            layout,
            blocks: occupancy.blocks(if lanes > members { 1 } else { 8 }, 0),
            wait_in_turns: if limits.kind == DeviceKind::Gpu {
                0.5
            } else {
                8.0
            },
            budget_words: MOST_WORDS.min(bytes / size_of::<u32>() as u64) as usize,
        }
    }

    pub(super) fn crews(&self) -> usize {
        self.blocks * self.layout.crews()
    }

    /// Divides pieces by the rows that suit them, and by memory. Short edges are not counted: each
    /// crew reuses one, and there are at most two pipelines for each crew.
    pub(super) fn batches(&self, pieces: &[Piece], goal: Goal) -> Vec<Batch> {
        let traces = goal == Goal::Trace;
        let empty = |rows| {
            (
                Batch {
                    layout: Layout {
                        rows,
                        traces,
                        ..self.layout
                    },
                    members: Vec::new(),
                },
                0,
            )
        };
        let short = self.budget_words / self.crews();
        let (mut open, mut full) = (ROWS.map(empty), Vec::new());
        for (member, piece) in pieces.iter().enumerate() {
            let suits = |&rows: &usize| match traces {
                true => rows == TRACED_ROWS,
                false => piece.swept_rows(goal) <= rows * self.layout.seats(),
            };
            let class = ROWS.iter().position(suits).unwrap_or(ROWS.len() - 1);
            let edge = 2 * piece.columns as usize;
            let words = match goal {
                Goal::Best if edge <= short || suits(&ROWS[class]) => 0,
                Goal::Best | Goal::Edge => edge,
                Goal::Trace => edge + piece.trace_words() + piece.rows as usize,
            };
            if open[class].1 + words > self.budget_words {
                full.push(std::mem::replace(&mut open[class], empty(ROWS[class])));
            }
            open[class].0.members.push(member);
            open[class].1 += words;
        }
        let all = full.into_iter().chain(open).map(|(batch, _)| batch);
        all.filter(|batch| !batch.members.is_empty()).collect()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::align) fn large_gpu(matrix: &Matrix) -> Plan {
        let mut limits = Limits::default();
        limits.set_multiprocessors(132);
        (limits.max_lanes, limits.plane_lanes, limits.local_bytes) = (1024, 32, 200_000);
        Plan::new(&limits, &Options::default(), matrix)
    }

    #[test]
    fn each_lane_of_a_large_gpu_has_its_own_table() {
        let layout = large_gpu(&Matrix::blosum62()).layout;
        assert_eq!(
            (layout.copies, layout.crews(), layout.strip_rows()),
            (32, 16, 512)
        );
    }

    #[test]
    fn the_largest_alphabet_fits_a_small_gpu() {
        let letters: Vec<_> = (b'<'..=b'~')
            .filter(|c| !c.is_ascii_lowercase())
            .chain(*b"!$%&'()")
            .map(char::from)
            .collect();
        let header: String = letters.iter().flat_map(|&letter| [letter, ' ']).collect();
        let matrix: Matrix = (header + &("\n".to_owned() + &"1 ".repeat(48)).repeat(48))
            .parse()
            .unwrap();
        assert_eq!(matrix.letters().len(), crate::align::MAX_LETTERS);
        let limits = Limits::default();
        let layout = Plan::new(&limits, &Options::default(), &matrix).layout;
        assert!(layout.local_words() * 4 <= limits.local_bytes);
    }

    #[test]
    fn batches_are_divided_by_rows_and_by_memory() {
        let pieces = [
            (100, 9),
            (200, 9),
            (600, 1 << 20),
            (128, 1 << 30),
            (600, 9),
            (600, 1 << 20),
        ];
        let pieces = pieces.map(|(rows, columns)| Piece::new(0..rows, 0..columns));
        let batches = large_gpu(&Matrix::blosum62()).batches(&pieces, Goal::Best);
        let found: Vec<_> = batches
            .iter()
            .map(|batch| (batch.layout.rows, &batch.members[..]))
            .collect();
        assert_eq!(
            found,
            [(16, &[2, 4][..]), (4, &[0, 3]), (8, &[1]), (16, &[5])]
        );
    }
}
