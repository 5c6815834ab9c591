//! The memory behind CubeCL's handles.
//!
//! The device runs all commands in order, so memory can be used again as soon as its last handle is gone.

use super::gpu::Gpu;
use cubecl_environment::collections::{HashMap, HashSet};
use cubecl_runtime::memory_management::{ManagedMemoryHandle, ManagedMemoryId, MemoryUsage};
use cubecl_runtime::server::BufferBinding;
use cubecl_server::storage::ComputeStorage;
use cubecl_wgpu::WgpuStorage;
use cubecl_wgpu::wgpu::{self, BufferUsages};
use gridstep_core::serving::{Outcome, Unwritten, failure};

/// Every device can bind memory at a multiple of this.
pub(super) const ALIGNMENT: u64 = 256;
/// Drivers allow only some thousands of allocations, so those up to this size share pages.
const SMALL_BYTES: u64 = 512 << 10;
const PAGE_BYTES: u64 = 4 << 20;
/// Larger ones are rounded up to one of so many sizes between two powers of two.
const SIZES_IN_AN_OCTAVE: u64 = 8;
/// What is kept for reuse may exceed what is in use by so much.
const SPARE_BYTES: u64 = 256 << 20;
/// CubeCL does not say when a handle is dropped. Each allocation pays for a look at so many, or a large one at all.
const LOOKS_PER_ALLOCATION: usize = 64;
const USAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

/// Some bytes of one of wgpu's buffers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) buffer: wgpu::Buffer,
    pub(super) offset: u64,
    pub(super) bytes: u64,
    /// That of the first byte, if kernels take addresses.
    pub(super) address: u64,
}

impl Place {
    pub(super) fn part(&self, start: u64, bytes: u64) -> Self {
        Self {
            buffer: self.buffer.clone(),
            offset: self.offset + start,
            bytes,
            address: self.address + start,
        }
    }
}

struct Block {
    handle: ManagedMemoryHandle,
    /// Or why there is none.
    place: Outcome<Place>,
    unwritten: Unwritten,
}

pub(super) struct Memory {
    gpu: Gpu,
    has_addresses: bool,
    most_bytes: u64,
    blocks: HashMap<ManagedMemoryId, Block>,
    /// By their sizes.
    free: HashMap<u64, Vec<Place>>,
    /// What is left of the newest page.
    page: Option<Place>,
    looks: usize,
    /// Whether a buffer has been given up, which others may still hold.
    pub(super) has_shrunk: bool,
    /// Until then, nothing is unwritten.
    pub(super) has_seen_failure: bool,
}

impl Memory {
    pub(super) fn new(gpu: Gpu, has_addresses: bool, most_bytes: u64) -> Self {
        Self {
            gpu,
            has_addresses,
            most_bytes,
            blocks: HashMap::default(),
            free: HashMap::default(),
            page: None,
            looks: 0,
            has_shrunk: false,
            has_seen_failure: false,
        }
    }

    /// Room for so many bytes, which the caller gives to [`assign`](Self::assign).
    pub(super) fn reserve(&mut self, bytes: u64) -> Outcome<Place> {
        self.looks += LOOKS_PER_ALLOCATION;
        if self.looks >= self.blocks.len() || bytes > SMALL_BYTES {
            self.sweep();
        }
        let size = match bytes.max(ALIGNMENT) {
            ..=SMALL_BYTES => bytes.max(ALIGNMENT).next_power_of_two(),
            _ if bytes > self.most_bytes => {
                return Err(failure(format!("a buffer cannot have {bytes} bytes")));
            }
            _ => (bytes.next_multiple_of((1 << bytes.ilog2()) / SIZES_IN_AN_OCTAVE))
                .min(self.most_bytes & !3),
        };
        if let Some(place) = self.free.get_mut(&size).and_then(Vec::pop) {
            return Ok(place);
        }
        if size > SMALL_BYTES {
            let usage = self.usage();
            if usage.bytes_reserved > 2 * usage.bytes_in_use + SPARE_BYTES {
                self.release();
            }
            return self.create(size, USAGE);
        }
        let page = match self.page.take().filter(|page| page.bytes >= size) {
            Some(page) => page,
            None => self.create(PAGE_BYTES, USAGE)?,
        };
        self.page = Some(page.part(size, page.bytes - size));
        Ok(page.part(0, size))
    }

    /// A failure stays with the handle, for whoever uses it.
    pub(super) fn assign(&mut self, handle: ManagedMemoryHandle, place: Outcome<Place>) {
        let unwritten = Unwritten::default();
        (self.blocks).insert(
            handle.descriptor().id,
            Block {
                handle,
                place,
                unwritten,
            },
        );
    }

    /// A buffer of its own, which is not counted.
    pub(super) fn create(&self, bytes: u64, usage: BufferUsages) -> Outcome<Place> {
        let resource = self.gpu.attempt(bytes, |device| {
            let mut storage = WgpuStorage::new(
                ALIGNMENT as usize,
                device.clone(),
                usage,
                self.has_addresses,
            );
            storage.alloc(bytes).and_then(|handle| storage.get(&handle))
        })??;
        Ok(Place {
            buffer: resource.buffer,
            offset: 0,
            bytes,
            address: resource.address.map_or(0, u64::from),
        })
    }

    pub(super) fn place(&self, binding: &BufferBinding) -> Outcome<Place> {
        let (whole, bytes) = (
            self.block(binding)?.place.as_ref().map_err(Clone::clone)?,
            binding.range(),
        );
        // An empty slice may lie past the end, where nothing can be bound.
        let start = if bytes.is_empty() { 0 } else { bytes.start };
        Ok(whole.part(start, bytes.end.saturating_sub(bytes.start)))
    }

    /// Fails if these bytes have no memory, or if failed work was to write some of them.
    pub(super) fn check(&self, binding: &BufferBinding) -> Outcome {
        let block = self.block(binding)?;
        block.place.as_ref().map_err(Clone::clone)?;
        block.unwritten.check(binding.range())
    }

    /// Notes whether the work that was to write these bytes has been enqueued.
    pub(super) fn note_write(&mut self, binding: &BufferBinding, outcome: &Outcome) {
        self.has_seen_failure |= outcome.is_err();
        if self.has_seen_failure
            && let Some(block) = self.blocks.get_mut(&binding.memory.id())
        {
            block.unwritten.note(binding.range(), outcome);
        }
    }

    /// Gives up the buffers of which no handle holds a part.
    pub(super) fn release(&mut self) {
        self.sweep();
        let held = HashSet::<_>::from_iter(self.in_use().map(|place| place.buffer.clone()));
        for places in self.free.values_mut() {
            places.retain(|place| held.contains(&place.buffer));
        }
        self.page.take_if(|page| !held.contains(&page.buffer));
        self.has_shrunk = true;
    }

    pub(super) fn usage(&mut self) -> MemoryUsage {
        self.sweep();
        let all = self.in_use().chain(self.free.values().flatten());
        let buffers = HashSet::<_>::from_iter(all.map(|place| &place.buffer));
        MemoryUsage {
            number_allocs: self.blocks.len() as u64,
            bytes_in_use: self.in_use().map(|place| place.bytes).sum(),
            bytes_padding: 0,
            bytes_reserved: buffers.iter().map(|buffer| buffer.size()).sum(),
        }
    }

    fn in_use(&self) -> impl Iterator<Item = &Place> {
        self.blocks.values().flat_map(|block| &block.place)
    }

    fn block(&self, binding: &BufferBinding) -> Outcome<&Block> {
        (self.blocks.get(&binding.memory.id()))
            .ok_or_else(|| failure("the handle has no memory: it was never allocated"))
    }

    fn sweep(&mut self) {
        self.looks = 0;
        let dropped = self.blocks.extract_if(|_, block| block.handle.is_free());
        for place in dropped.flat_map(|(_, block)| block.place) {
            self.free.entry(place.bytes).or_default().push(place);
        }
    }
}
