//! The radix sort of lampshade, a crate of primitives for wgpu.

use crate::timing::{Timing, time_calls};
use cubecl::future::block_on;
use cubecl_wgpu::wgpu::util::{BufferInitDescriptor, DeviceExt};
use cubecl_wgpu::wgpu::{BufferUsages, MapMode, PollType};
use gridstep_benches::Result;
use lampshade::{Context, Sorter};

pub(crate) const NAME: &str = "lampshade";

/// Takes turns on `copies` of the keys, with `calls` in one submission. There is no time if the crate picks another adapter.
pub(crate) fn sort(
    adapter_name: &str,
    keys: &[u32],
    copies: usize,
    calls: usize,
) -> Result<Option<Timing>> {
    let context = block_on(Context::init())?;
    if !adapter_name.starts_with(&context.adapter_info.name) {
        return Ok(None);
    }
    let (device, queue, mut sorter) = (
        &context.device,
        &context.queue,
        Sorter::from_context(&context),
    );
    let buffer = |usage| {
        device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(keys),
            usage: usage | BufferUsages::COPY_DST,
        })
    };
    let on_device = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
    let (inputs, sorted) = (
        Vec::from_iter((0..copies).map(|_| buffer(on_device))),
        buffer(on_device),
    );
    let mut turns = inputs.iter().cycle();
    let timing = time_calls(calls, |calls| {
        let mut encoder = device.create_command_encoder(&Default::default());
        for input in turns.by_ref().take(calls) {
            sorter.record_sort(&mut encoder, input, &sorted, keys.len() as u32)?;
        }
        queue.submit([encoder.finish()]);
        Ok(device.poll(PollType::wait_indefinitely()).map(drop)?)
    })?;

    let (found, mut encoder) = (
        buffer(BufferUsages::MAP_READ),
        device.create_command_encoder(&Default::default()),
    );
    encoder.copy_buffer_to_buffer(&sorted, 0, &found, 0, None);
    encoder.map_buffer_on_submit(&found, MapMode::Read, .., drop);
    queue.submit([encoder.finish()]);
    device.poll(PollType::wait_indefinitely())?;
    let mut right = keys.to_vec();
    right.sort_unstable();
    match *found.get_mapped_range(..)? == *bytemuck::cast_slice::<u32, u8>(&right) {
        true => Ok(Some(timing)),
        false => Err(format!("{NAME}'s result is wrong").into()),
    }
}
