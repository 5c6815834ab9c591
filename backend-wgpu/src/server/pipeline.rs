//! A kernel as the driver has compiled it.

use super::gpu::Gpu;
use super::kernels::Loaded;
use crate::compile::Code;
use crate::compile::bindings::{self, Groups};
use cubecl_common::hash::StableHasher;
use cubecl_wgpu::wgpu::{self, BufferBindingType};
use gridstep_core::serving::{Outcome, failure};
use std::path::Path;

/// Names a folder that gets the code of every kernel.
const DUMP_VARIABLE: &str = "GRIDSTEP_DUMP";

pub(super) struct Pipeline {
    pub(super) compute: wgpu::ComputePipeline,
    /// That of its only bind group, if it has one.
    pub(super) layout: Option<wgpu::BindGroupLayout>,
}

impl Pipeline {
    /// `groups` are the bindings of a WGSL kernel's buffers.
    pub(super) fn new(gpu: &Gpu, kernel: &Loaded, groups: &Groups) -> Outcome<Self> {
        let (entry, lanes) = (&kernel.image.entry, kernel.lanes);
        // Each binding with whether it is a row of the table of arguments.
        let mut bindings = Vec::new();
        let (module, immediate_size) = match &kernel.image.code {
            Code::Spirv {
                words,
                immediate_bytes,
            } => {
                dump("spv", bytemuck::cast_slice(words))?;
                bindings.extend(
                    immediate_bytes
                        .is_none()
                        .then_some((BufferBindingType::Uniform, true)),
                );
                let entry_point = wgpu::PassthroughShaderEntryPoint {
                    name: entry.into(),
                    workgroup_size: lanes.into(),
                };
                let request = wgpu::ShaderModuleDescriptorPassthrough {
                    spirv: Some(words.into()),
                    entry_points: vec![entry_point].into(),
                    ..Default::default()
                };
                // SAFETY: CubeCL's SPIR-V is valid on a device that was opened for it.
                let module = gpu.attempt(0, |device| unsafe {
                    device.create_shader_module_passthrough(request)
                })?;
                (module, immediate_bytes.unwrap_or(0))
            }
            Code::Wgsl(source) => {
                let source = bindings::regroup(source, kernel.image.io.len(), groups);
                dump("wgsl", source.as_bytes())?;
                bindings.resize(
                    groups.len(),
                    (BufferBindingType::Storage { read_only: false }, false),
                );
                bindings.push((BufferBindingType::Storage { read_only: true }, true));
                bindings.extend(
                    bindings::is_shared(groups).then_some((BufferBindingType::Uniform, true)),
                );
                let request = wgpu::ShaderModuleDescriptor {
                    label: None,
                    source: wgpu::ShaderSource::Wgsl(source.into()),
                };
                let checks = wgpu::ShaderRuntimeChecks::unchecked();
                // SAFETY: a kernel checks its own indices, unless its author has vouched for them.
                (
                    gpu.attempt(0, |device| unsafe {
                        device.create_shader_module_trusted(request, checks)
                    })?,
                    0,
                )
            }
        };
        let entry_of = |(binding, (ty, has_dynamic_offset))| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset,
                min_binding_size: None,
            },
            count: None,
        };
        let entries = &Vec::from_iter((0..).zip(bindings).map(entry_of));
        gpu.attempt(0, |device| {
            let layout = (!entries.is_empty()).then(|| {
                device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label: None,
                    entries,
                })
            });
            let all = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &Vec::from_iter(layout.iter().map(Some)),
                immediate_size,
            });
            let compute = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&all),
                module: &module,
                entry_point: Some(entry),
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            });
            Self { compute, layout }
        })
    }
}

fn dump(extension: &str, code: &[u8]) -> Outcome {
    let Some(folder) = std::env::var_os(DUMP_VARIABLE).filter(|own| !own.is_empty()) else {
        return Ok(());
    };
    let path = Path::new(&folder).join(format!(
        "{:032x}.{extension}",
        StableHasher::hash_one(&code)
    ));
    (std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, code))).map_err(|error| {
        failure(format!(
            "{DUMP_VARIABLE}: cannot write {}: {error}",
            path.display()
        ))
    })
}
