//! A pair's result in one word, of which the greatest counts.
//!
//! From the top, it has the score, a bit for the forward strand, and a count down from [`LAST_PART`] of the
//! parts of the held sequence. So of equal scores the forward strand wins, and then the first part.

use crate::align::Strand;
use gridstep_core::prelude::*;

pub(super) const SCORE_SHIFT: u32 = 17;
pub(super) const FORWARD: u32 = 1 << 16;
pub(super) const LAST_PART: u32 = FORWARD - 1;

/// The score, the strand and the part.
pub(crate) fn decode(key: u32) -> (i32, Strand, u32) {
    let strand = match key & FORWARD != 0 || key == 0 {
        true => Strand::Forward,
        false => Strand::Reverse,
    };
    ((key >> SCORE_SHIFT) as i32, strand, !key & LAST_PART)
}

/// Ties between pairs must not depend on parts, whose size differs between devices.
#[program]
pub(crate) fn scores_of<G: Grid>(keys: &[u32], scores: &mut [i32], at: &Step) {
    for pair in at.share::<G>(keys.len()) {
        scores[pair] = (keys[pair] >> SCORE_SHIFT) as i32;
    }
}

/// Takes the keys of `top` targets for each query.
#[program]
pub(crate) fn keys_of<G: Grid>(
    keys: &[u32],
    chosen: &[u32],
    kept: &mut [u32],
    targets: usize,
    top: usize,
    at: &Step,
) {
    for hit in at.share::<G>(chosen.len()) {
        kept[hit] = keys[hit / top * targets + chosen[hit] as usize];
    }
}
