//! The statuses of a solve, for a caller that keeps them on the device.

use super::status::{BY_STABLE, FAILED};
use super::systems::PENDING_WORDS;
use gridstep_core::collective::{Max, block_reduce};
use gridstep_core::prelude::*;

#[program]
pub(crate) fn codes<G: Grid>(
    statuses: &[u32],
    codes: &mut [u32],
    /// For each block.
    worst: &mut [u32],
    at: &Step,
) {
    let mut own = 0u32;
    for system in at.share::<G>(codes.len()) {
        let code = min(statuses[PENDING_WORDS + system] % BY_STABLE, FAILED);
        codes[system] = code;
        own = max(own, code);
    }
    let of_block = block_reduce::<G, u32, Max>(own);
    if G::lane() == 0 {
        worst[at.block as usize] = of_block;
    }
}
