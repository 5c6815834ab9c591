//! Plain loops that say what is right, and sequences to try.

use gridstep::align::{Alignment, Mode, Operation, Position, Scoring};
use rand::prelude::*;

/// Gotoh's recurrence, a column at a time, which finds the first of equal cells first. It gives the best score,
/// and the letters up to its cell.
pub(super) fn best_cell(
    [query, target]: [&[u8]; 2],
    scoring: &Scoring,
    mode: Mode,
) -> (i64, Position) {
    let open = scoring.gap(1) as i64;
    let extend = scoring.gap(2) as i64 - open;
    let border = |len: usize| {
        if mode == Mode::Global {
            -(scoring.gap(len as u32) as i64)
        } else {
            0
        }
    };
    let floor = if mode == Mode::Local { 0 } else { i64::MIN };
    let at = |query, target| Position { query, target };
    if query.is_empty() || target.is_empty() {
        let stop = if mode == Mode::Global {
            at(query.len(), target.len())
        } else {
            at(0, 0)
        };
        return (border(query.len() + target.len()), stop);
    }
    let matrix = scoring.matrix();
    let gains = |letter| {
        query
            .iter()
            .map_while(|&own| matrix.score(own, letter).map(i64::from))
            .collect()
    };
    let profile: Vec<Vec<i64>> = (0..128).map(gains).collect();
    let mut column_before =
        Vec::from_iter((1..=query.len()).map(|row| (border(row), border(row) - open)));
    let mut best = (floor, at(0, 0));
    for (column, &letter) in target.iter().enumerate() {
        let (mut corner, mut down) = (border(column), border(column + 1) - open);
        for (row, (left, across)) in column_before.iter_mut().enumerate() {
            let matched = corner + profile[usize::from(letter)][row];
            let score = matched.max(*across).max(down).max(floor);
            (corner, *left) = (*left, score);
            (*across, down) = (
                (*across - extend).max(score - open),
                (down - extend).max(score - open),
            );
            let is_last = [row + 1 == query.len(), column + 1 == target.len()];
            let may_end = match mode {
                Mode::Global => is_last == [true; 2],
                Mode::SemiGlobal => is_last != [false; 2],
                _ => true,
            };
            if may_end && score > best.0 {
                best = (score, at(row + 1, column + 1));
            }
        }
    }
    best
}

/// Checks the score and the end of a local alignment, and the start and the CIGAR if `has_path`.
#[track_caller]
pub(super) fn check(found: &Alignment, pair: [&[u8]; 2], scoring: &Scoring, has_path: bool) {
    check_in(Mode::Local, found, pair, scoring, has_path);
}

/// The same in any mode.
#[track_caller]
pub(super) fn check_in(
    mode: Mode,
    found: &Alignment,
    [query, target]: [&[u8]; 2],
    scoring: &Scoring,
    has_path: bool,
) {
    let gaps = [1, 2].map(|len| scoring.gap(len));
    let what = format!(
        "{mode}, {} by {}, gaps of {gaps:?}",
        query.len(),
        target.len()
    );
    let (score, stop) = best_cell([query, target], scoring, mode);
    assert_eq!(
        (i64::from(found.score()), found.stop()),
        (score, stop),
        "{what}"
    );
    if !has_path || found.is_empty() {
        return assert_eq!((found.start(), found.cigar()), (None, None), "{what}");
    }
    let Position {
        query: mut row,
        target: mut column,
    } = found.start().unwrap();
    match mode {
        Mode::Global => assert_eq!((row, column), (0, 0), "{what}"),
        Mode::SemiGlobal => assert_eq!(row.min(column), 0, "{what}"),
        _ => {
            let reversed = |letters: &[u8]| letters.iter().rev().copied().collect::<Vec<_>>();
            let (_, back) = best_cell(
                [
                    &reversed(&query[..stop.query]),
                    &reversed(&target[..stop.target]),
                ],
                scoring,
                mode,
            );
            assert_eq!(
                (row + back.query, column + back.target),
                (stop.query, stop.target),
                "{what}"
            );
        }
    }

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
        row += usize::from(operation != Operation::Deletion) * len as usize;
        column += usize::from(operation != Operation::Insertion) * len as usize;
    }
    assert_eq!(
        (sum, row, column),
        (score, stop.query, stop.target),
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
