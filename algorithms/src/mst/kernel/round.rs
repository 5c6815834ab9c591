//! The phases of a round.

use super::edges::{EDGE, Entry, FROM, HIGH, Key, TO};
use super::partition::Part;
use super::sets::{join, roots};
use super::{ALL, Args, HEAVY, LIGHT, status};
use gridstep_core::prelude::*;
use gridstep_core::racy::settled;

/// Keeps the edges that join two components, with the roots as their ends, and offers them. They come
/// from the graph if it `gathers`, and else from the list. Returns how many are listed then.
#[cube]
pub(super) fn compact(args: &mut Args, part: &Part, gathers: bool, pass: u32, listed: u32) -> u32 {
    let mut kept = 0u32;
    if gathers {
        let share = part.share(args.edges.count as usize);
        let pivot = select(pass == ALL, 0u32, settled(&args.status, status::PIVOT));
        if share > 0 {
            let pivot_key = args.edges.key(pivot);
            for first in range_stepped(0usize, share, part.group.lanes) {
                let nth = first + part.group.lane;
                let mut entry = Entry::new(0u32);
                if nth < share {
                    entry = read(&*args, part.place(nth) as u32, pass, &pivot_key, pivot);
                }
                kept += keep(args, part, entry, kept);
            }
        }
    } else {
        for first in range_stepped(0usize, listed as usize, part.group.lanes) {
            let nth = first + part.group.lane;
            let mut entry = Entry::new(0u32);
            if nth < listed as usize {
                entry = args.entries[part.place(nth)];
                let (from, to) = roots(&args.parents, entry.extract(FROM), entry.extract(TO));
                entry.insert(FROM, from);
                entry.insert(TO, to);
            }
            kept += keep(args, part, entry, kept);
        }
    }
    kept
}

/// An edge of the graph. One that is faulty, or not of this pass, becomes a loop.
#[cube]
fn read(args: &Args, edge: u32, pass: u32, pivot_key: &Key, pivot: u32) -> Entry {
    let (key, to) = (args.edges.key(edge), args.edges.targets[edge as usize]);
    let mut from = 0u32;
    if !args.edges.is_csr {
        from = args.edges.starts[edge as usize];
    }
    let mut entry = Entry::new(0u32);
    if pass == ALL || pass == select(key.precedes(edge, pivot_key, pivot), LIGHT, HEAVY) {
        if args.edges.is_csr {
            from = args.edges.row(edge);
        }
        if max(from, to) >= args.edges.vertices {
            args.status[status::BAD_VERTEX].fetch_min(edge);
        } else if key.is_nan {
            args.status[status::NAN].fetch_min(edge);
        } else if pass == HEAVY {
            entry.insert(FROM, args.labels[from as usize]);
            entry.insert(TO, args.labels[to as usize]);
        } else {
            entry.insert(FROM, from);
            entry.insert(TO, to);
        }
    }
    entry.insert(HIGH, key.high);
    entry.insert(EDGE, edge);
    entry
}

/// Lists and offers the group's entries that are no loops, after the `kept` so far. Returns their number.
#[cube]
fn keep(args: &mut Args, part: &Part, entry: Entry, kept: u32) -> u32 {
    let (from, to) = (entry.extract(FROM), entry.extract(TO));
    let (before, count) = part.group.count(from != to);
    if from != to {
        args.entries[part.place((kept + before) as usize)] = entry;
        let digit = args.offers.digit(&args.edges, entry, 0usize);
        let (at_from, at_to) = (
            args.offers.least(from, 0usize),
            args.offers.least(to, 0usize),
        );
        args.offers.offer(from, 0usize, digit, at_from);
        args.offers.offer(to, 0usize, digit, at_to);
    }
    count
}

/// Offers a later digit of the edges that lead in all before it.
#[cube]
pub(super) fn narrow(args: &Args, part: &Part, digit: u32, listed: u32) {
    #[unroll]
    for known in 1..comptime!(args.offers.ranking.digits()) {
        if digit as usize == known {
            for nth in range_stepped(part.group.lane, listed as usize, part.group.lanes) {
                let entry = args.entries[part.place(nth)];
                offer_if_leading(args, entry, entry.extract(FROM), known);
                offer_if_leading(args, entry, entry.extract(TO), known);
            }
        }
    }
}

#[cube]
fn offer_if_leading(args: &Args, entry: Entry, root: u32, #[comptime] digit: usize) {
    let mut leads = true;
    #[unroll]
    for earlier in 0..digit {
        if leads {
            leads =
                args.offers.least(root, earlier) == args.offers.digit(&args.edges, entry, earlier);
        }
    }
    if leads {
        let value = args.offers.digit(&args.edges, entry, digit);
        args.offers
            .offer(root, digit, value, args.offers.least(root, digit));
    }
}

/// Adds the edges that won to the forest. A winner clears its offer, which no other edge has matched.
#[cube]
pub(super) fn link(args: &Args, part: &Part, listed: u32) {
    let last = comptime!(args.offers.ranking.digits() - 1);
    for nth in range_stepped(part.group.lane, listed as usize, part.group.lanes) {
        let entry = args.entries[part.place(nth)];
        let (from, to, edge) = (entry.extract(FROM), entry.extract(TO), entry.extract(EDGE));
        let digit = args.offers.digit(&args.edges, entry, last);
        let (at_from, at_to) = (args.offers.least(from, last), args.offers.least(to, last));
        let (wins_from, wins_to) = (at_from == digit, at_to == digit);
        if wins_from {
            args.offers.clear(from);
        }
        if wins_to {
            args.offers.clear(to);
        }
        if wins_from || wins_to {
            args.chosen_bits[edge as usize / 32].fetch_or(1u32 << (edge % 32));
            join(
                &args.parents,
                select(wins_from, from, to),
                select(wins_from, to, from),
            );
        }
    }
}
