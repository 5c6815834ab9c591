//! Host memory that a device copies at its best speed.

use crate::{Error, Pod, Queue, Result};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// Bytes of the host, aligned for every element.
pub type HostMemory = Box<dyn DerefMut<Target = [u8]> + Send + Sync>;

/// A slice of the host from [`Backend::host_buffer`](crate::Backend::host_buffer).
///
/// On CUDA it is pinned, so uploads from it and downloads into it need no copy on the host. The system cannot swap
/// pinned memory out, and takes long to provide it, so it suits buffers that are used many times.
/// On other backends it is ordinary memory.
pub struct HostBuffer<T>(Memory<T>);

enum Memory<T> {
    Pinned(HostMemory, PhantomData<T>),
    Plain(Box<[T]>),
}

impl<T: Pod> HostBuffer<T> {
    pub(crate) fn new(queue: &Queue, len: usize) -> Result<Self> {
        let needed = len as u128 * size_of::<T>() as u128;
        let pinned = match (queue.direct(), isize::try_from(needed)) {
            (Some(direct), Ok(bytes @ 1..)) => direct.pinned(bytes as usize),
            _ => None,
        };
        let memory = match pinned {
            Some(pinned) => pinned.ok().map(|own| Memory::Pinned(own, PhantomData)),
            None => (bytemuck::try_zeroed_slice_box(len).ok()).map(Memory::Plain),
        };
        memory.map(Self).ok_or(Error::HostFull { needed })
    }
}

impl<T> HostBuffer<T> {
    /// Whether the device reads and writes it directly.
    pub fn is_pinned(&self) -> bool {
        matches!(self.0, Memory::Pinned(..))
    }
}

impl<T: Pod> Deref for HostBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Memory::Pinned(bytes, _) => bytemuck::cast_slice(bytes),
            Memory::Plain(elements) => elements,
        }
    }
}

impl<T: Pod> DerefMut for HostBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Memory::Pinned(bytes, _) => bytemuck::cast_slice_mut(bytes),
            Memory::Plain(elements) => elements,
        }
    }
}

impl<T: Pod> std::fmt::Debug for HostBuffer<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let element = std::any::type_name::<T>();
        write!(formatter, "[{element}; {}] on the host", self.len())
    }
}
