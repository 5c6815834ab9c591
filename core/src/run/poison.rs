//! The check of a run on the device itself, for results that the host never downloads.

use super::binder;
use super::builder::launcher;
use super::capture::Prepared;
use super::mirror::{self, DirectLaunch};
use crate::control::{CUT, FAULT, FINISHED, REQUIRED, STALLED};
use crate::{DeviceKind, Queue};
use cubecl::prelude::*;
use cubecl::server::Handle;

/// Few enough for a driver that limits loops, and so many that a healthy run costs few blocks.
const LANE_WORDS: u64 = 16_384;
const LANES: u32 = 64;

/// Fills one buffer or two with ones, unless the status is clean and has `marks`. Without any, it has failed.
pub(super) fn enqueue(queue: &Queue, control: &Handle, marks: Option<u32>, buffers: &[Handle]) {
    let words = buffers
        .iter()
        .map(|own| own.size_in_used() / 4)
        .sum::<u64>();
    let (cubes, lanes) = match queue.device_info().limits.kind {
        DeviceKind::Cpu => (1, 1),
        _ => (words.div_ceil(LANE_WORDS * u64::from(LANES)) as u32, LANES),
    };
    let client = queue.idle_client();
    let prepare = || {
        let mut launcher = launcher(client, CubeDim::new_1d(lanes));
        let settings = launcher.settings.clone();
        let (device, target) = (
            client.properties_shared(),
            client.target_properties_shared(),
        );
        let mut bind = |own: &Handle| {
            mirror::register_buffer::<u32>(binder::words(own, queue.service()), &mut launcher)
        };
        let (control, first) = (bind(control), bind(&buffers[0]));
        let kernel: Box<dyn CubeKernel> = match buffers.get(1).map(bind) {
            None => Box::new(poison::Poison::new(
                settings,
                device,
                target,
                control,
                first,
                (),
                (),
            )),
            Some(second) => Box::new(poison_two::PoisonTwo::new(
                settings,
                device,
                target,
                control,
                first,
                second,
                (),
                (),
            )),
        };
        mirror::register_scalar(marks.unwrap_or(0), &mut launcher);
        mirror::register_scalar(u32::from(marks.is_none()), &mut launcher);
        Prepared {
            launcher,
            kernel,
            cubes,
        }
    };
    match (queue.idle_direct()).and_then(|direct| DirectLaunch::of(direct, prepare)) {
        Some(launch) => launch.launch(queue),
        None => prepare().launch(&queue.own_client()),
    }
}

#[cube(launch_unchecked)]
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

#[cube(launch_unchecked)]
fn poison_two(control: &[u32], first: &mut [u32], second: &mut [u32], marks: u32, has_failed: u32) {
    poison(control, first, marks, has_failed);
    poison(control, second, marks, has_failed);
}
