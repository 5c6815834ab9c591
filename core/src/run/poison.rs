//! The check of a run on the device itself, for results that the host never downloads.

use super::binder;
use crate::control::{CUT, FAULT, FINISHED, REQUIRED, STALLED};
use crate::{DeviceKind, Queue};
use cubecl::prelude::*;
use cubecl::server::Handle;

/// Few enough for a driver that limits loops, and so many that a healthy run costs few blocks.
const LANE_WORDS: u64 = 16_384;
const LANES: u32 = 64;

/// Fills `words` with ones, unless the status is clean and has `marks`. Without any, it has failed.
pub(super) fn enqueue(queue: &Queue, control: &Handle, marks: Option<u32>, words: &Handle) {
    let (cubes, lanes) = match queue.device_info().limits.kind {
        DeviceKind::Cpu => (1, 1),
        _ => (
            (words.size_in_used() / 4).div_ceil(LANE_WORDS * u64::from(LANES)) as u32,
            LANES,
        ),
    };
    let (cubes, lanes) = (CubeCount::Static(cubes, 1, 1), CubeDim::new_1d(lanes));
    let client = &queue.own_client();
    poison::launch(
        client,
        cubes,
        lanes,
        binder::words(control, client.service_id()),
        binder::words(words, client.service_id()),
        marks.unwrap_or(0),
        marks.is_none().into(),
    );
}

#[cube(launch)]
fn poison(control: &[u32], words: &mut [u32], marks: u32, has_failed: u32) {
    let faults = has_failed | control[STALLED] | control[CUT] | control[REQUIRED];
    if faults | control[FAULT] != 0 || control[FINISHED] != marks {
        for at in range_stepped(
            ABSOLUTE_POS,
            words.len(),
            (CUBE_COUNT_X * CUBE_DIM_X) as usize,
        ) {
            words[at] = 0xffff_ffffu32;
        }
    }
}
