//! The memory behind CubeCL's handles: where it is, which streams use it, and what has failed to write it.

use super::streams::{Key, Streams};
use crate::driver::{Card, Stream, call, checked};
use cubecl_environment::backtrace::BackTrace;
use cubecl_environment::collections::HashMap;
use cubecl_runtime::memory_management::{ManagedMemoryHandle, ManagedMemoryId, MemoryUsage};
use cubecl_runtime::server::{BufferBinding, IoError, ServerError};
use cudarc::driver::sys::{self, CUmemPool_attribute::*, CUresult};
use gridstep_core::serving::{Outcome, Unwritten, failure};
use std::ptr::null_mut;
use std::sync::Arc;

/// CubeCL does not say when a handle is dropped. Each allocation pays for a look at so many, or a large one at all.
const LOOKS_PER_ALLOCATION: usize = 64;
const LARGE_BYTES: u64 = 1 << 20;

pub(super) struct Memory {
    /// A pool of our own, so that other libraries' settings of the default one stay. Some drivers have no pools.
    pool: Option<sys::CUmemoryPool>,
    blocks: HashMap<ManagedMemoryId, Block>,
    looks: usize,
    /// Until then, nothing is unwritten.
    pub(super) has_seen_failure: bool,
}

// SAFETY: any thread may use a pool.
unsafe impl Send for Memory {}

struct Block {
    handle: ManagedMemoryHandle,
    /// Or why there is none.
    address: Outcome<u64>,
    /// Zero for memory that is not ours.
    own_bytes: u64,
    /// The stream on which it was allocated or lent, and then all others that have used it.
    users: Vec<Key>,
    unwritten: Unwritten,
}

impl Memory {
    pub(super) fn new(card: Card) -> Outcome<Self> {
        let has_pools = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
        let pool = (card.attribute(has_pools) != 0).then(|| new_pool(card));
        Ok(Self {
            pool: pool.transpose()?,
            blocks: HashMap::default(),
            looks: 0,
            has_seen_failure: false,
        })
    }

    /// A failure stays with the handle, for whoever uses it.
    pub(super) fn allocate(
        &mut self,
        handle: ManagedMemoryHandle,
        bytes: u64,
        user: Outcome<Key>,
        streams: &Streams,
    ) -> Outcome {
        self.looks += LOOKS_PER_ALLOCATION;
        if self.looks >= self.blocks.len() || bytes >= LARGE_BYTES {
            self.sweep(streams);
        }
        let bytes = bytes.max(1);
        let address = user.clone().and_then(|user| {
            let stream = streams.get(user);
            (self.reserve(bytes, stream)).or_else(|_| {
                self.release(streams)
                    .and_then(|()| self.reserve(bytes, stream))
            })
        });
        let own_bytes = if address.is_ok() { bytes } else { 0 };
        self.insert(handle, address.clone(), own_bytes, user.ok());
        address.map(drop)
    }

    pub(super) fn borrow(&mut self, handle: ManagedMemoryHandle, address: u64, lender: Key) {
        self.insert(handle, Ok(address), 0, Some(lender));
    }

    /// Forgets the memory, and returns the lender's stream, which is now behind all work on it.
    pub(super) fn end_loan(
        &mut self,
        id: ManagedMemoryId,
        streams: &Streams,
    ) -> Option<Arc<Stream>> {
        let users = self.blocks.remove(&id)?.users;
        let lender = streams.get(*users.first()?);
        (users[1..].iter()).for_each(|&user| _ = lender.follow(streams.get(user)));
        Some(lender.clone())
    }

    /// The address, for work of `user`. That is put behind the allocating stream when it first uses the memory.
    pub(super) fn address(
        &mut self,
        binding: &BufferBinding,
        user: Key,
        streams: &Streams,
    ) -> Outcome<u64> {
        let block = (self.blocks.get_mut(&binding.memory.id())).ok_or_else(unknown)?;
        let address = block.address.clone()?;
        if !block.users.contains(&user) {
            streams.get(user).follow(streams.get(block.users[0]))?;
            block.users.push(user);
        }
        Ok(address + binding.range().start)
    }

    /// Fails if these bytes have no memory, or if failed work was to write some of them.
    pub(super) fn check(&self, binding: &BufferBinding) -> Outcome {
        let block = self.blocks.get(&binding.memory.id()).ok_or_else(unknown)?;
        (block.address.clone()).and_then(|_| block.unwritten.check(binding.range()))
    }

    /// Notes whether the work that was to write these bytes has been enqueued.
    pub(super) fn note_write(&mut self, binding: &BufferBinding, outcome: &Outcome) {
        self.has_seen_failure |= outcome.is_err();
        let block = (self.has_seen_failure).then(|| self.blocks.get_mut(&binding.memory.id()));
        if let Some(block) = block.flatten() {
            block.unwritten.note(binding.range(), outcome);
        }
    }

    /// Gives the device all that no handle holds.
    pub(super) fn release(&mut self, streams: &Streams) -> Outcome {
        self.sweep(streams);
        // The pool gives back only what the host has seen being freed.
        streams.wait_for_all()?;
        // SAFETY: the pool is alive.
        (self.pool).map_or(Ok(()), |pool| unsafe { call!(cuMemPoolTrimTo(pool, 0)) })
    }

    pub(super) fn usage(&mut self, streams: &Streams) -> MemoryUsage {
        self.sweep(streams);
        let bytes_in_use: u64 = self.blocks.values().map(|block| block.own_bytes).sum();
        let mut bytes_reserved = bytes_in_use;
        if let Some(pool) = self.pool {
            let (what, answer) = (
                CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                &raw mut bytes_reserved,
            );
            // SAFETY: the pool is alive, and the attribute is a `u64`.
            _ = unsafe { sys::cuMemPoolGetAttribute(pool, what, answer.cast()) };
        }
        MemoryUsage {
            number_allocs: self.blocks.len() as u64,
            bytes_in_use,
            bytes_padding: 0,
            bytes_reserved,
        }
    }

    fn insert(
        &mut self,
        handle: ManagedMemoryHandle,
        address: Outcome<u64>,
        own_bytes: u64,
        user: Option<Key>,
    ) {
        let block = Block {
            handle,
            address,
            own_bytes,
            users: Vec::from_iter(user),
            unwritten: Unwritten::default(),
        };
        self.blocks.insert(block.handle.descriptor().id, block);
    }

    fn reserve(&self, size: u64, stream: &Stream) -> Outcome<u64> {
        let (mut address, bytes) = (0, size as usize);
        // SAFETY: either writes one address.
        let status = unsafe {
            match self.pool {
                Some(pool) => sys::cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream.raw),
                None => sys::cuMemAlloc_v2(&mut address, bytes),
            }
        };
        if status == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            let backtrace = BackTrace::capture();
            return Err(IoError::OutOfMemory { size, backtrace }.into());
        }
        checked("an allocation", status).map(|()| address)
    }

    fn sweep(&mut self, streams: &Streams) {
        self.looks = 0;
        for (_, block) in self.blocks.extract_if(|_, block| block.handle.is_free()) {
            if let (Ok(address), 1..) = (block.address, block.own_bytes) {
                // This fails only on a device that runs nothing any more.
                _ = free(self.pool.is_some(), address, &block.users, streams);
            }
        }
    }
}

fn free(is_pooled: bool, address: u64, users: &[Key], streams: &Streams) -> Outcome {
    let stream = match users {
        [only] => streams.get(*only),
        _ => {
            (users.iter()).try_for_each(|&user| streams.spare.follow(streams.get(user)))?;
            &streams.spare
        }
    };
    // SAFETY: no handle is left, and the stream is behind all work on the memory.
    unsafe {
        match is_pooled {
            true => call!(cuMemFreeAsync(address, stream.raw)),
            false => stream.wait().and_then(|()| call!(cuMemFree_v2(address))),
        }
    }
}

fn new_pool(card: Card) -> Outcome<sys::CUmemoryPool> {
    let (mut pool, mut keep_all) = (null_mut(), u64::MAX);
    let location = [
        sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as i32,
        card.0,
    ];
    // SAFETY: zero is valid in every field. A location is its type and an ordinal in all versions, which name the
    // second differently. The threshold is a `u64`.
    unsafe {
        let mut properties: sys::CUmemPoolProps = std::mem::zeroed();
        properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location = std::mem::transmute::<[i32; 2], sys::CUmemLocation>(location);
        call!(cuMemPoolCreate(&mut pool, &properties))?;
        let (what, value) = (CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &raw mut keep_all);
        call!(cuMemPoolSetAttribute(pool, what, value.cast()))?;
    }
    Ok(pool)
}

fn unknown() -> ServerError {
    failure("the handle has no memory: its loan has ended, or it was never allocated")
}
