//! What a launch and its wait cost a program that uses wgpu alone.

use crate::timing::{SHORT_CALLS, Timing, time_calls};
use cubecl::future::block_on;
use cubecl_wgpu::wgpu;
use gridstep::Shape;
use gridstep_benches::Result;

/// It keeps its pipeline and its bind group, and reads nothing back.
pub(crate) fn launch(adapter_name: &str, shape: Shape) -> Result<Timing> {
    let backends = wgpu::Backends::PRIMARY;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let adapters = block_on(instance.enumerate_adapters(backends));
    // Some drivers do not survive being unloaded.
    std::mem::forget(instance);
    let adapter = (adapters
        .iter()
        .find(|own| adapter_name.starts_with(&own.get_info().name)))
    .ok_or("the adapter is gone")?;
    let (device, queue) = block_on(adapter.request_device(&Default::default()))?;

    let source = format!(
        "@group(0) @binding(0) var<storage, read_write> marks: atomic<u32>;
        @compute @workgroup_size({}) fn main(@builtin(local_invocation_index) lane: u32) {{
            if lane == 0 {{ atomicAdd(&marks, 1u); }}
        }}",
        shape.lanes
    );
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let marks = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry {
            binding: 0,
            resource: marks.as_entire_binding(),
        }],
    });
    time_calls(SHORT_CALLS, |calls| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        (0..calls).for_each(|_| pass.dispatch_workgroups(shape.blocks, 1, 1));
        drop(pass);
        queue.submit([encoder.finish()]);
        Ok(device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    })
}
