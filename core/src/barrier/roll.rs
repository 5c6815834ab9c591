//! The roll call, which finds the workers that are running (Sorensen et al., OOPSLA 2016).

use super::{Order, Seat};
use crate::control::{FOUND, PRESENT, REQUIRED, ROLL, STALLED};
use cubecl::prelude::*;

/// Added to the count of tickets when the roll closes. It is above every count.
const CLOSED: u32 = 1 << 30;

/// A ticket, which is this worker's rank. Only lane 0 takes one.
#[cube]
pub(super) fn take_ticket(seat: &Seat) -> u32 {
    seat.control[ROLL].fetch_add(1u32)
}

/// Learns how many hold a ticket. A worker that came after the roll had closed learns that none does.
///
/// A worker with a ticket has started, and so is safe to wait for. Whether a ticket counts is
/// decided by the order of atomics on one word, so all agree. If that word is seen to reach the
/// number launched while still open, everyone is here, and nobody needs to close it.
#[cube]
pub(super) fn answer<O: Order>(seat: &mut Seat, rank: u32) -> u32 {
    let (workers, timeout) = (seat.workers, seat.params.timeout);
    let mut present = 0u32;
    if rank == 0 {
        present = close::<O>(seat);
    } else if rank < CLOSED {
        present = seat.poll::<O>(ROLL, workers, timeout);
        if present != workers {
            present = seat.poll::<O>(PRESENT, 1u32, timeout);
        }
        if present == 0 {
            // Others count on this worker, and must not wait for it.
            seat.raise_stall();
        }
    }
    present
}

/// Holds the roll open for the required workers as long as any wait, and for the rest briefly.
#[cube]
fn close<O: Order>(seat: &mut Seat) -> u32 {
    let required = seat.params.required;
    if required > 1 {
        seat.poll::<O>(ROLL, required, seat.params.timeout);
    }
    let mut present = seat.poll::<O>(ROLL, seat.workers, seat.params.roll_call);
    if present != seat.workers {
        present = seat.control[ROLL].fetch_or(CLOSED);
        if present >= required {
            seat.control[PRESENT].store(present);
        } else {
            seat.control[FOUND].store(present);
            seat.control[REQUIRED].store(required);
            seat.control[STALLED].fetch_max(1u32);
            present = 0u32;
        }
    }
    present
}
