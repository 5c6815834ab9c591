//! Finds the best pair of states from two lists that fits (Horowitz and Sahni, 1974).

use super::number::{Limb, Limbs, Number, has_greatest, less, minus, plus, zero};
use super::states::States;
use gridstep_core::prelude::*;

/// Each list is one full segment.
#[program]
pub(crate) fn pair<G: Grid>(
    limb: Declared<Limb>,
    limbs: DeclaredSize<Limbs>,
    first: &mut States,
    second: &mut States,
    #[host(u32)] capacity: &[Number],
    /// For each block, the profits of its best pair or zero, and the indices of its states.
    #[host(u32)]
    values: &mut [Number],
    indices: &mut [u32],
    at: &Step,
) {
    let (mut best, mut best_index, mut best_partner) = (zero(), 0usize, 0usize);
    // A lane's states grow heavier, so its last partner bounds the next.
    let mut fitting = second.stride;
    for index in at.share::<G>(first.stride) {
        let room = minus(capacity[0], first.weights[index]);
        let (mut low, mut leap) = (fitting, 1usize);
        let mut is_too_heavy = low > 0;
        while is_too_heavy {
            is_too_heavy = less(room, second.weights[low - 1]);
            if is_too_heavy {
                fitting = low - 1;
                low -= min(leap, low);
                leap *= 2;
                is_too_heavy = low > 0;
            }
        }
        while low < fitting {
            let middle = (low + fitting) / 2;
            let is_over = less(room, second.weights[middle]);
            low = select(is_over, low, middle + 1);
            fitting = select(is_over, middle, fitting);
        }
        if fitting > 0 {
            let value = plus(first.profits[index], second.profits[fitting - 1]);
            if less(best, value) {
                best = value;
                best_index = index;
                best_partner = fitting - 1;
            }
        }
    }
    if has_greatest::<G>(best) {
        let block = at.block as usize;
        values[block] = best;
        indices[2 * block] = best_index as u32;
        indices[2 * block + 1] = best_partner as u32;
    }
}
