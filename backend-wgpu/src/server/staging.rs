//! Mapped memory through which copies pass. It is kept, since making it costs more than filling it.

use super::batch::{Batch, Ticket};
use super::gpu::Gpu;
use super::memory::Place;
use crate::vulkan;
use cubecl_environment::collections::HashMap;
use cubecl_wgpu::wgpu::{self, BufferAsyncError, BufferUsages, MapMode};
use gridstep_core::serving::{Outcome, failure, lock};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

/// The longest part of a copy. Each costs a submission.
pub(super) const PART_BYTES: usize = 2 << 20;
const LEAST_PART_BYTES: u64 = 4 << 10;
/// The parts that are kept of each size and direction. A thread uses two.
pub(super) const MOST_PARTS: usize = 16;

type Mapped = Arc<OnceLock<Result<(), BufferAsyncError>>>;

pub(super) struct Staging {
    gpu: Gpu,
    /// In the order in which they were given back. The device may still be reading them.
    uploads: Mutex<VecDeque<Part>>,
    /// By their sizes.
    downloads: Mutex<HashMap<u64, Vec<wgpu::Buffer>>>,
}

/// A buffer that wgpu maps once the device is done with it.
pub(super) struct Part {
    buffer: wgpu::Buffer,
    mapped: Mapped,
    /// That of its last copy.
    pub(super) ticket: Ticket,
}

impl Part {
    /// Has the batch map it after all that it holds so far.
    fn after(batch: &mut Batch, buffer: wgpu::Buffer, mode: MapMode, bytes: u64) -> Self {
        let (mapped, ticket) = (Mapped::default(), batch.ticket());
        let told = mapped.clone();
        (batch.encoder())
            .map_buffer_on_submit(&buffer, mode, ..bytes, move |outcome| _ = told.set(outcome));
        Self {
            buffer,
            mapped,
            ticket,
        }
    }

    fn wait(&self, gpu: &Gpu) -> Outcome {
        gpu.wait_until(self.ticket.get(), || self.mapped.get().is_some())?;
        (self.mapped.get().cloned().transpose().map(drop))
            .map_err(|error| failure(error.to_string()))
    }
}

impl Staging {
    pub(super) fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            uploads: Mutex::default(),
            downloads: Mutex::default(),
        }
    }

    /// A buffer that starts with `data`, which are whole words and at most a part.
    pub(super) fn fill(&self, data: &[u8]) -> Outcome<wgpu::Buffer> {
        let mut parts = lock(&self.uploads);
        let is_full = parts.len() >= MOST_PARTS / 2;
        let oldest = parts.pop_front_if(|part| is_full || part.mapped.get().is_some());
        drop(parts);
        let part = oldest.map_or_else(|| self.new_upload(), Ok)?;
        part.wait(&self.gpu)?;
        (part.buffer.get_mapped_range_mut(..data.len() as u64))
            .map_err(|error| failure(error.to_string()))?
            .copy_from_slice(data);
        part.buffer.unmap();
        Ok(part.buffer)
    }

    /// Submits the copy of a buffer that has been filled.
    pub(super) fn send(&self, batch: &mut Batch, buffer: wgpu::Buffer, to: &Place) -> Outcome {
        (batch.encoder()).copy_buffer_to_buffer(&buffer, 0, &to.buffer, to.offset, to.bytes);
        let part = Part::after(batch, buffer, MapMode::Write, PART_BYTES as u64);
        batch.submit()?;
        let mut parts = lock(&self.uploads);
        if parts.len() < MOST_PARTS {
            parts.push_back(part);
        }
        Ok(())
    }

    /// Enqueues the copy of whole words, which are at most a part.
    pub(super) fn ask(&self, batch: &mut Batch, from: &Place) -> Outcome<Part> {
        let size = from.bytes.next_power_of_two().max(LEAST_PART_BYTES);
        let kept = lock(&self.downloads).get_mut(&size).and_then(Vec::pop);
        let request = request(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let buffer = kept.map_or_else(
            || {
                self.gpu
                    .attempt(size, |device| device.create_buffer(&request))
            },
            Ok,
        )?;
        (batch.encoder()).copy_buffer_to_buffer(&from.buffer, from.offset, &buffer, 0, from.bytes);
        Ok(Part::after(batch, buffer, MapMode::Read, from.bytes))
    }

    /// Fills `into` with what follows the first `skipped` bytes of a part whose copy has been submitted.
    pub(super) fn receive(&self, part: Part, skipped: usize, into: &mut [u8]) -> Outcome {
        part.wait(&self.gpu)?;
        let end = skipped + into.len();
        let words = part
            .buffer
            .get_mapped_range(..end.next_multiple_of(4) as u64);
        into.copy_from_slice(&words.map_err(|error| failure(error.to_string()))?[skipped..end]);
        part.buffer.unmap();
        let mut downloads = lock(&self.downloads);
        let kept = downloads.entry(part.buffer.size()).or_default();
        if kept.len() < MOST_PARTS {
            kept.push(part.buffer);
        }
        Ok(())
    }

    pub(super) fn release(&self) {
        lock(&self.uploads).clear();
        lock(&self.downloads).clear();
    }

    fn new_upload(&self) -> Outcome<Part> {
        let request = request(
            PART_BYTES as u64,
            BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
        );
        let buffer = self.gpu.attempt(request.size, |device| {
            vulkan::upload_buffer(device, &request)
                .unwrap_or_else(|| device.create_buffer(&request))
        })?;
        let (mapped, ticket) = (Mapped::default(), Ticket::default());
        let told = mapped.clone();
        buffer.map_async(MapMode::Write, .., move |outcome| _ = told.set(outcome));
        Ok(Part {
            buffer,
            mapped,
            ticket,
        })
    }
}

fn request(size: u64, usage: BufferUsages) -> wgpu::BufferDescriptor<'static> {
    wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    }
}
