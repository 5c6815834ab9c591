//! From CubeCL's arguments to a dispatch, and from a graph to its replay.

use super::batch::TABLE_WORDS;
use super::kernels::Loaded;
use super::memory::{ALIGNMENT, Place};
use super::pipeline::Pipeline;
use super::state::State;
use crate::compile::Code;
use crate::compile::bindings::{self, Groups};
use cubecl_environment::stream::StreamId;
use cubecl_runtime::id::GraphId;
use cubecl_runtime::kernel::BufferIOAttr;
use cubecl_runtime::server::{BufferBinding, MetadataBindingInfo};
use cubecl_wgpu::wgpu::{self, BufferSize, BufferTransition, BufferUsages, BufferUses};
use gridstep_core::serving::{Arguments, Outcome, failure};
use std::sync::Arc;

/// Bind groups hold their buffers, so only so many are kept.
const MOST_BIND_GROUPS: usize = 1024;

/// A launch of a graph.
pub(super) struct Recorded {
    kernel: Arc<Loaded>,
    count: [u32; 3],
    buffers: Vec<BufferBinding>,
    info: MetadataBindingInfo,
}

impl State {
    /// A failure stays with the memory that the launch was to write, or with the graph that is being captured.
    pub(super) fn launch(
        &mut self,
        kernel: Outcome<(Arc<Loaded>, [u32; 3])>,
        arguments: Arguments<'_>,
        stream: StreamId,
    ) {
        match (self.captures.get_mut(&stream), kernel) {
            (Some(Ok(launches)), Ok((kernel, count))) => launches.push(Recorded {
                kernel,
                count,
                buffers: arguments.buffers.into(),
                info: MetadataBindingInfo::new(
                    arguments.info.data.clone(),
                    arguments.info.dynamic_metadata_offset,
                ),
            }),
            (Some(capture @ Ok(_)), Err(cause)) => *capture = Err(cause),
            (Some(Err(_)), _) => {}
            (None, Ok((kernel, count))) => {
                _ = self.run(&kernel, count, arguments.buffers, arguments.info)
            }
            (None, Err(cause)) => _ = self.note(arguments, Err(cause)),
        }
    }

    pub(super) fn replay(&mut self, graph: GraphId) -> Outcome {
        let launches =
            (self.graphs.get(&graph).cloned()).ok_or_else(|| failure("there is no such graph"))?;
        let outcomes = launches
            .iter()
            .map(|own| self.run(&own.kernel, own.count, &own.buffers, &own.info));
        // Launches after a failed one pass it on to what they write.
        outcomes.reduce(Outcome::and).unwrap_or(Ok(()))
    }

    fn run(
        &mut self,
        kernel: &Loaded,
        count: [u32; 3],
        buffers: &[BufferBinding],
        info: &MetadataBindingInfo,
    ) -> Outcome {
        let arguments = Arguments {
            buffers,
            io: &kernel.image.io,
            info,
        };
        let outcome = self.try_run(kernel, count, arguments);
        self.note(arguments, outcome)
    }

    fn note(&mut self, arguments: Arguments<'_>, outcome: Outcome) -> Outcome {
        (arguments.those(BufferIOAttr::is_writable))
            .for_each(|own| self.memory.note_write(own, &outcome));
        outcome.inspect_err(|cause| self.profiler.failure(cause))
    }

    /// A kernel that would read what failed work has left unwritten does not run, and passes the failure on.
    fn try_run(&mut self, kernel: &Loaded, count: [u32; 3], arguments: Arguments<'_>) -> Outcome {
        if self.memory.has_seen_failure {
            (arguments.those(BufferIOAttr::is_readable))
                .try_for_each(|own| self.memory.check(own))?;
        }
        let (most, scalars) = (
            self.utilities.properties.hardware.max_cube_count.0,
            &arguments.info.data[..],
        );
        if count.contains(&0) {
            return Ok(());
        } else if count.iter().any(|&own| own > most) {
            return Err(failure(format!(
                "a launch has at most {most} cubes along an axis, not {count:?}"
            )));
        } else if scalars.len() > TABLE_WORDS / 2 {
            return Err(failure("the scalars and shapes of a launch are too long"));
        }
        let places = (arguments.buffers.iter().map(|own| self.memory.place(own)))
            .collect::<Outcome<Vec<_>>>()?;
        self.batch.make_room(scalars.len() + places.len() + 1)?;
        match kernel.image.code {
            Code::Spirv { .. } => self.dispatch_by_address(kernel, count, &places, scalars),
            Code::Wgsl(_) => self.dispatch_by_binding(kernel, count, &places, scalars),
        }
    }

    fn dispatch_by_address(
        &mut self,
        kernel: &Loaded,
        [x, y, z]: [u32; 3],
        places: &[Place],
        scalars: &[u64],
    ) -> Outcome {
        let groups = &Groups::new();
        let pipeline = kernel.pipeline(groups, || Pipeline::new(&self.gpu, kernel, groups))?;
        let table = self.batch.table.clone();
        let row = table.address + u64::from(self.batch.row(scalars));
        let addresses = Vec::from_iter(places.iter().map(|own| own.address).chain([row]));
        if pipeline.layout.is_some() {
            let group = self.bind_group(
                &pipeline,
                vec![table.part(0, size_of_val(&addresses[..]) as u64)],
            )?;
            let row = self.batch.row(&addresses);
            self.batch.pass().set_bind_group(0, &group, &[row]);
        }
        let pass = self.batch.pass();
        pass.set_pipeline(&pipeline.compute);
        if pipeline.layout.is_none() {
            pass.set_immediates(0, bytemuck::cast_slice(&addresses));
        }
        // wgpu does not see what an address points to, and would put no barrier between launches.
        let mut transitions = vec![BufferTransition {
            buffer: &table.buffer,
            state: BufferUses::STORAGE_READ_ONLY,
        }];
        for Place { buffer, .. } in places {
            if !transitions.iter().any(|own| own.buffer == buffer) {
                transitions.push(BufferTransition {
                    buffer,
                    state: BufferUses::STORAGE_READ_WRITE,
                });
            }
        }
        pass.transition_resources(transitions.into_iter(), std::iter::empty());
        pass.dispatch_workgroups(x, y, z);
        Ok(())
    }

    fn dispatch_by_binding(
        &mut self,
        kernel: &Loaded,
        [x, y, z]: [u32; 3],
        places: &[Place],
        scalars: &[u64],
    ) -> Outcome {
        let (io, most) = (
            &kernel.image.io,
            self.utilities.properties.hardware.max_bindings as usize,
        );
        let bytes = Vec::from_iter(places.iter().map(|own| own.bytes));
        let groups = bindings::groups(&kernel.types, io, &bytes, most).ok_or_else(|| {
            failure(format!(
                "the kernel's buffers have more types than the device has bindings, which is {most}"
            ))
        })?;
        let pipeline = kernel.pipeline(&groups, || Pipeline::new(&self.gpu, kernel, &groups))?;

        let (mut bound, mut copies) = (Vec::with_capacity(groups.len() + 2), Vec::new());
        for (binding, group) in groups.iter().enumerate() {
            bound.push(match group[..] {
                [only] => bindable(&places[only]),
                _ => self.share_binding(binding, group, places, &mut copies)?,
            });
        }
        let mut rows = Vec::with_capacity(2);
        let mut add_row = |words: &[u64]| {
            rows.push(self.batch.row(words));
            bound.push(
                self.batch
                    .table
                    .part(0, (size_of_val(words) as u64).max(ALIGNMENT)),
            );
        };
        add_row(scalars);
        if !copies.is_empty() {
            let elements = &(kernel.parameters.as_ref())
                .ok_or_else(|| {
                    failure(format!(
                        "a kernel that takes tensors can have {most} buffers on this device"
                    ))
                })?
                .elements;
            let mut starts = vec![0; places.len().next_multiple_of(4)];
            for (nth, copy) in &copies {
                starts[*nth] = (copy.offset / u64::from(elements[*nth])) as u32;
            }
            add_row(&bytemuck::pod_collect_to_vec::<u32, u64>(&starts));
        }
        let group = self.bind_group(&pipeline, bound)?;

        (copies.iter()).for_each(|(nth, copy)| self.batch.copy(&in_words(&places[*nth]), copy));
        let pass = self.batch.pass();
        pass.set_pipeline(&pipeline.compute);
        pass.set_bind_group(0, &group, &rows);
        pass.dispatch_workgroups(x, y, z);
        let written =
            (copies.iter()).filter(|(nth, _)| io.get(*nth).is_none_or(BufferIOAttr::is_writable));
        written.for_each(|(nth, copy)| self.batch.copy(copy, &in_words(&places[*nth])));
        Ok(())
    }

    /// The memory of a binding that holds a group of buffers. It adds where the copy of each is to go.
    fn share_binding(
        &mut self,
        binding: usize,
        group: &[usize],
        places: &[Place],
        copies: &mut Vec<(usize, Place)>,
    ) -> Outcome<Place> {
        let room = |nth: usize| places[nth].bytes.max(1).next_multiple_of(ALIGNMENT);
        let (bytes, most) = (
            group.iter().map(|&nth| room(nth)).sum::<u64>(),
            self.utilities.properties.memory.max_page_size,
        );
        if bytes > most {
            return Err(failure(format!(
                "the device has so few bindings that buffers of {bytes} bytes must share one, which holds {most}: split the problem"
            )));
        }
        let shared = match self
            .shared_bindings
            .remove(&binding)
            .filter(|own| own.bytes >= bytes)
        {
            Some(shared) => shared,
            None => {
                self.bind_groups.clear();
                let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
                self.memory
                    .create(bytes.next_power_of_two().min(most & !3), usage)?
            }
        };
        let mut start = 0;
        for &nth in group {
            copies.push((nth, shared.part(start, in_words(&places[nth]).bytes)));
            start += room(nth);
        }
        Ok(self
            .shared_bindings
            .entry(binding)
            .or_insert(shared)
            .part(0, bytes))
    }

    fn bind_group(&mut self, pipeline: &Pipeline, places: Vec<Place>) -> Outcome<wgpu::BindGroup> {
        let layout =
            (pipeline.layout.clone()).ok_or_else(|| failure("the kernel has no bindings"))?;
        let key = (layout, places);
        if let Some(group) = self.bind_groups.get(&key) {
            return Ok(group.clone());
        }
        let (layout, places) = &key;
        let entries =
            &Vec::from_iter(
                (0..)
                    .zip(places)
                    .map(|(binding, place)| wgpu::BindGroupEntry {
                        binding,
                        resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                            buffer: &place.buffer,
                            offset: place.offset,
                            size: BufferSize::new(place.bytes),
                        }),
                    }),
            );
        let request = wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        };
        let group = self
            .gpu
            .attempt(0, |device| device.create_bind_group(&request))?;
        if self.bind_groups.len() >= MOST_BIND_GROUPS {
            self.bind_groups.clear();
        }
        Ok(self.bind_groups.entry(key).or_insert(group).clone())
    }
}

fn in_words(place: &Place) -> Place {
    place.part(0, place.bytes.next_multiple_of(4))
}

/// WGSL binds no array that is shorter than one of its elements. Kernels take their lengths from the scalars.
fn bindable(place: &Place) -> Place {
    let bytes = in_words(place).bytes.max(ALIGNMENT);
    place.part(0, bytes.min(place.buffer.size() - place.offset))
}
