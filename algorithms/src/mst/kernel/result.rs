//! From sets and bits to labels and a list of edges.

use super::offers::Digit;
use super::partition::Part;
use super::sets::root;
use super::{Args, status};
use gridstep_core::collective::{Sum, block_prefix_sum, tally};
use gridstep_core::prelude::*;
use gridstep_core::racy::{peek, poke};

/// Labels each vertex with its root. After the last pass, vertices offer themselves to it as well, and
/// the chosen edges are counted.
#[cube]
pub(super) fn flatten<G: Grid>(args: &mut Args, part: &Part, at: &Step, is_last: bool) {
    let (lanes, share) = (G::lanes(), part.share(args.edges.vertices as usize));
    for first in range_stepped(0usize, share, part.group.lanes) {
        let vertex = part.place(min(first + part.group.lane, share - 1)) as u32;
        let label = root(&args.parents, vertex);
        args.labels[vertex as usize] = label;
        let previous = part.group.previous(label);
        let repeats = part.group.lane > 0 && previous == label;
        if is_last && vertex < label && !repeats {
            let seen = args.offers.least(label, 0usize);
            args.offers
                .offer(label, 0usize, Digit::cast_from(vertex), seen);
        }
    }
    if is_last {
        let (start, end) = span_of_words(&*args, at);
        let mut count = 0u32;
        for word in range_stepped(start + G::lane(), end, lanes) {
            count += u32::count_ones(peek::<u32>(&args.chosen_bits, word));
        }
        tally::put::<G, u32, Sum>(&mut args.tally, at, count);
    }
}

/// Labels each vertex with the lowest of its component, and lists the chosen edges in order.
#[cube]
pub(super) fn report<G: Grid>(args: &mut Args, part: &Part, at: &Step) {
    let (lanes, vertices) = (G::lanes(), args.edges.vertices);
    for nth in range_stepped(
        part.group.lane,
        part.share(vertices as usize),
        part.group.lanes,
    ) {
        let label = args.labels[part.place(nth)];
        let lowest = u32::cast_from(args.offers.least(label, 0usize));
        if lowest < label {
            args.labels[part.place(nth)] = lowest;
        }
    }

    let (start, end) = span_of_words(&*args, at);
    let mut listed = tally::prefix_sum::<G, u32>(&args.tally, at);
    for first in range_stepped(start, end, lanes) {
        let word = first + G::lane();
        let mut bits = select(
            word < end,
            peek::<u32>(&args.chosen_bits, min(word, end - 1)),
            0u32,
        );
        let (before, count) = block_prefix_sum::<G, u32>(u32::count_ones(bits));
        let mut place = listed + before;
        while bits != 0 && place + 1 < vertices {
            args.chosen[place as usize] = word as u32 * 32 + u32::trailing_zeros(bits);
            bits &= bits - 1;
            place += 1;
        }
        listed += count;
    }
    if at.block + 1 == at.blocks && G::lane() == 0 {
        poke::<u32>(&args.status, status::CHOSEN, listed);
    }
}

/// The block's words of the chosen bits.
#[cube]
fn span_of_words(args: &Args, at: &Step) -> (usize, usize) {
    let words = (args.edges.count + 31) / 32;
    let span = (words + at.blocks - 1) / at.blocks;
    let start = min(at.block * span, words);
    (start as usize, min(start + span, words) as usize)
}
