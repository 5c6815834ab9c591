//! Plain loops that say what is right, and sequences to try.

use gridstep::align::{Alignment, Operation, Position, Scoring};
use rand::prelude::*;

/// Gotoh's recurrence, a column at a time, which finds the first of equal cells first.
fn best_cell(query: &[u8], target: &[u8], scoring: &Scoring) -> (i64, Option<Position>) {
    let open = scoring.gap(1) as i64;
    let extend = scoring.gap(2) as i64 - open;
    let matrix = scoring.matrix();
    let profile: Vec<Vec<i64>> = (0..128)
        .map(|letter| {
            query
                .iter()
                .map_while(|&own| matrix.score(own, letter).map(i64::from))
                .collect()
        })
        .collect();
    let (mut column_before, mut best) = (vec![(0, -open); query.len()], (0, None));
    for (column, &letter) in target.iter().enumerate() {
        let (mut corner, mut down) = (0, -open);
        for (row, (left, across)) in column_before.iter_mut().enumerate() {
            let score = (corner + profile[usize::from(letter)][row])
                .max(*across)
                .max(down)
                .max(0);
            (corner, *left) = (*left, score);
            (*across, down) = (
                (*across - extend).max(score - open),
                (down - extend).max(score - open),
            );
            if score > best.0 {
                best = (
                    score,
                    Some(Position {
                        query: row,
                        target: column,
                    }),
                );
            }
        }
    }
    best
}

/// Checks the score and the end, and the start and the CIGAR if `has_path`.
#[track_caller]
pub(super) fn check(
    found: &Alignment,
    [query, target]: [&[u8]; 2],
    scoring: &Scoring,
    has_path: bool,
) {
    let what = format!(
        "{} by {}, gaps of {} and {}",
        query.len(),
        target.len(),
        scoring.gap(1),
        scoring.gap(2)
    );
    let (score, end) = best_cell(query, target, scoring);
    assert_eq!(
        (i64::from(found.score()), found.end()),
        (score, end),
        "{what}"
    );
    let Some(end) = end.filter(|_| has_path) else {
        return assert_eq!((found.start(), found.cigar()), (None, None), "{what}");
    };
    let reversed = |letters: &[u8]| letters.iter().rev().copied().collect::<Vec<_>>();
    let back = best_cell(
        &reversed(&query[..=end.query]),
        &reversed(&target[..=end.target]),
        scoring,
    )
    .1
    .unwrap();
    let (mut row, mut column) = (end.query - back.query, end.target - back.target);
    assert_eq!(
        found.start(),
        Some(Position {
            query: row,
            target: column
        }),
        "{what}"
    );

    let mut sum = 0;
    for &(operation, len) in found.cigar().unwrap().runs() {
        let pairs = query[row..]
            .iter()
            .zip(&target[column..])
            .take(len as usize);
        sum += match operation {
            Operation::Match => pairs
                .map(|(&one, &other)| i64::from(scoring.matrix().score(one, other).unwrap()))
                .sum(),
            _ => -(scoring.gap(len) as i64),
        };
        row += if operation == Operation::Deletion {
            0
        } else {
            len as usize
        };
        column += if operation == Operation::Insertion {
            0
        } else {
            len as usize
        };
    }
    assert_eq!(
        (sum, row, column),
        (score, end.query + 1, end.target + 1),
        "{what}"
    );
}

pub(super) fn random_letters(random: &mut StdRng, alphabet: &[u8], len: usize) -> Vec<u8> {
    (0..len)
        .map(|_| *alphabet.choose(random).unwrap())
        .collect()
}

/// A copy with changed letters, and with gaps of both kinds, a few of which are long.
pub(super) fn relative(random: &mut StdRng, alphabet: &[u8], letters: &[u8]) -> Vec<u8> {
    let (mut copy, mut at) = (Vec::new(), 0);
    while at < letters.len() {
        let len = if random.random_ratio(1, 8) {
            random.random_range(20..90)
        } else {
            random.random_range(1..4)
        };
        match random.random_range(0..60) {
            0 => at += len,
            1 => copy.extend(random_letters(random, alphabet, len)),
            2..6 => copy.extend(random_letters(random, alphabet, 1)),
            _ => copy.push(letters[at]),
        }
        at += 1;
    }
    copy
}
