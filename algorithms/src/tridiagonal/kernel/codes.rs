//! The statuses of a solve, for a caller that keeps them on the device.

use super::status::{BY_STABLE, FAILED, SOLVED};
use super::systems::PENDING_WORDS;
use gridstep_core::prelude::*;

#[program]
pub(crate) fn codes<G: Grid>(
    statuses: &[u32],
    codes: &mut [u32],
    /// By code, the last call in which a system had it. So they need no reset.
    last_calls: &mut [Atomic<u32>],
    call: u32,
    at: &Step,
) {
    for system in at.share::<G>(codes.len()) {
        let code = min(statuses[PENDING_WORDS + system] % BY_STABLE, FAILED);
        codes[system] = code;
        if code != SOLVED {
            last_calls[code as usize].store(call);
        }
    }
}
