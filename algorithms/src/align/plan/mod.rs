//! The layouts of a device, and the batches that fit its memory.

mod piece;
mod schedule;

pub(super) use piece::{Goal, Piece, total_cells};
pub(super) use schedule::Schedule;

use super::Matrix;
use super::kernel::traceback::{MOVES_IN_A_PHASE, Walker};
use super::kernel::{Layout, MOST_ROWS, TRACED_ROWS};
use super::policy::POLICY;
use gridstep_blocks::{Occupancy, largest_fitting, usable_memory};
use gridstep_core::{Limits, Options, Shape};

/// The rows that a segment may have. More have less to pass on, and more padding.
const ROWS: [usize; 3] = [4, 8, MOST_ROWS];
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
    blocks: usize,
    /// What the wait after a phase costs, in turns.
    wait_in_turns: f64,
    budget_words: usize,
}

/// Pieces that share a kernel and its buffers, by their places in a list.
#[derive(Debug)]
pub(super) struct Batch {
    pub(super) layout: Layout,
    pub(super) members: Vec<usize>,
    /// The words of its edges and its trace that count against the budget.
    words: usize,
}

impl Plan {
    pub(super) fn new(limits: &Limits, run: &Options, matrix: &Matrix) -> Self {
        let (policy, occupancy) = (POLICY.of(limits), Occupancy::new(limits, run));
        let (lanes, plane) = (occupancy.lanes(policy.lanes), limits.plane_lanes as usize);
        let has_planes = plane > 1 && plane < lanes;
        let [lanes, group_lanes] = match has_planes {
            true => [lanes, plane],
            false => [occupancy.lanes(policy.group_lanes); 2],
        };
        let letters = matrix.letters().len();
        let table_len = ((letters + 1) * letters).next_multiple_of(TABLE_STEP);
        let with_copies = |copies| Layout {
            lanes,
            group_lanes,
            width: policy.width,
            rows: MOST_ROWS,
            table_len,
            copies,
            traces: false,
            ends_at_rim: false,
            unrolls: policy.unrolls,
        };
        let fits =
            |copies| with_copies(copies).local_words() * size_of::<u32>() <= limits.local_bytes;
        // Small blocks would crowd each other out with their copies.
        let most_copies = if has_planes { plane } else { 1 };
        let mut layout = with_copies(largest_fitting(1, most_copies, fits));
        // A table takes fewer instructions, as long as each segment has a copy.
        if matrix.compared_letters().is_some() && layout.copies < layout.segments() {
            (layout.table_len, layout.copies) = (0, 1);
        }
        let bytes = limits.buffer_bytes.min(usable_memory(limits)) / BUDGETS_IN_MEMORY;
        Self {
            layout,
            blocks: occupancy.blocks(if has_planes { 1 } else { 8 }, 0),
            wait_in_turns: policy.wait_in_turns,
            budget_words: MOST_WORDS.min(bytes / size_of::<u32>() as u64) as usize,
        }
    }

    /// About how many cells the sweep of a pair takes, with its padding.
    pub(super) fn swept_cells(&self, rows: f64, columns: f64) -> f64 {
        let segments = self.layout.segments() as f64;
        let strip = |own: usize| own as f64 * segments;
        let strip = ROWS
            .map(strip)
            .into_iter()
            .find(|&own| rows <= own)
            .unwrap_or(strip(MOST_ROWS));
        (rows / strip).ceil() * strip * (columns + segments)
    }

    pub(super) fn groups(&self) -> usize {
        self.blocks * self.layout.groups()
    }

    /// Divides pieces by the rows that suit them, and by memory. Short edges are not counted: each
    /// group reuses one, and there are at most two pipelines for each group.
    pub(super) fn batches(&self, pieces: &[Piece], goal: Goal) -> Vec<Batch> {
        let traces = goal == Goal::Trace;
        let empty = |rows| Batch {
            layout: Layout {
                rows,
                traces,
                ends_at_rim: matches!(goal, Goal::Rim { .. }),
                ..self.layout
            },
            members: Vec::new(),
            words: 0,
        };
        let short = self.budget_words / self.groups();
        let (mut open, mut full) = (ROWS.map(empty), Vec::new());
        for (member, piece) in pieces.iter().enumerate() {
            let suits = |&rows: &usize| match traces {
                true => rows == TRACED_ROWS,
                false => piece.swept_rows(goal) <= rows * self.layout.segments(),
            };
            let class = ROWS.iter().position(suits).unwrap_or(ROWS.len() - 1);
            let edge = 2 * piece.columns as usize;
            let words = match goal {
                Goal::Best | Goal::Rim { .. } if edge <= short || suits(&ROWS[class]) => 0,
                Goal::Best | Goal::Rim { .. } | Goal::Edge => edge,
                Goal::Trace => edge + piece.trace_words() + piece.rows as usize,
            };
            if open[class].words + words > self.budget_words {
                full.push(std::mem::replace(&mut open[class], empty(ROWS[class])));
            }
            open[class].members.push(member);
            open[class].words += words;
        }
        full.extend(open);
        full.retain(|batch| !batch.members.is_empty());
        full
    }
}

/// A lane for each walker, as far as the device has them.
pub(super) fn traceback_shape(occupancy: Occupancy, walkers: &[Walker]) -> Shape {
    let lanes = occupancy.lanes(POLICY.of(occupancy.limits).traceback_lanes);
    let moves = walkers.iter().map(|walker| walker.rows + walker.columns);
    let (count, moves) = (walkers.len(), moves.max().unwrap_or(1));
    let blocks = occupancy.blocks(8, count.saturating_mul(moves as usize));
    let blocks = blocks.min(count.div_ceil(lanes)) as u32;
    Shape::new(blocks, lanes as u32, moves.div_ceil(MOVES_IN_A_PHASE))
        .with_work(count as u64 * u64::from(moves.min(MOVES_IN_A_PHASE)))
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn large_gpu(matrix: &Matrix) -> Plan {
        let mut limits = Limits::default();
        limits.set_multiprocessors(132);
        (limits.max_lanes, limits.plane_lanes, limits.local_bytes) = (1024, 32, 200_000);
        Plan::new(&limits, &Options::default(), matrix)
    }

    #[test]
    fn each_lane_of_a_large_gpu_has_its_own_table() {
        let layout = large_gpu(&Matrix::blosum62()).layout;
        assert_eq!(
            (layout.copies, layout.groups(), layout.strip_rows()),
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
