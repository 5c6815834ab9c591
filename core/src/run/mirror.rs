//! A second copy of a launch's arguments, which lets the calling thread launch it.
//!
//! CubeCL's launcher shows what it has been given only to a server's thread, and the way there takes longer than a
//! launch. So gridstep's own argument types note their values here as they register them. An argument of another type
//! notes nothing. The mirror is then shorter than the kernel's parameters, and the launch takes CubeCL's way.

use cubecl::InfoBuilder;
use cubecl::ir::AddressType;
use cubecl::prelude::*;
use cubecl::server::{KernelArguments, KernelResource};
use std::cell::RefCell;

thread_local!(static MIRROR: RefCell<Mirror> = RefCell::default());

#[derive(Default)]
struct Mirror {
    is_open: bool,
    info: InfoBuilder,
    buffers: Vec<KernelResource>,
    scalars: usize,
}

/// The arguments that were noted, in their order. They are all if the kernel has as many buffers and scalars.
#[derive(Debug)]
pub struct Mirrored {
    /// As CubeCL would give them to a server.
    pub arguments: KernelArguments,
    /// How many scalars they have.
    pub scalars: usize,
}

/// Starts to note what this thread registers.
pub(super) fn open() {
    // One that a panic has left open.
    close();
    MIRROR.with_borrow_mut(|mirror| mirror.is_open = true);
}

pub(super) fn close() -> Option<Mirrored> {
    noting(|mirror| {
        let mut arguments = KernelArguments::new();
        arguments.resources = std::mem::take(&mut mirror.buffers);
        arguments.info = mirror.info.finish(AddressType::U32);
        let scalars = std::mem::take(&mut mirror.scalars);
        mirror.is_open = false;
        Mirrored { arguments, scalars }
    })
}

/// Must come just before the buffer is registered as a slice of `T`.
pub fn note_buffer<T: CubePrimitive>(buffer: &BufferArg, launcher: &mut KernelLauncher) {
    if let BufferArg::Handle { handle } = buffer {
        noting(|mirror| {
            let element = launcher.with_scope(|scope| T::__expand_size(scope)) as u64;
            let len = handle.handle.size_in_used() / element;
            mirror.info.metadata.register_buffer(len, AddressType::U32);
            mirror
                .buffers
                .push(KernelResource::Buffer(handle.handle.clone()));
        });
    }
}

/// The same for a scalar.
pub(crate) fn note_scalar<T: Scalar>(value: T, launcher: &mut KernelLauncher) {
    noting(|mirror| {
        let element = launcher.with_scope(|scope| T::elem_type(scope));
        // A `usize` is narrower on the device.
        if element.expand_size(AddressType::U32) == size_of::<T>() {
            // SAFETY: it is a number, which has no padding.
            let bytes =
                unsafe { std::slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) };
            mirror.info.scalars.push_raw(bytes, element);
            mirror.scalars += 1;
        }
    });
}

/// The same for so many `u32`.
pub(crate) fn note_words(words: &[u32]) {
    noting(|mirror| {
        (mirror.info.scalars).push_raw(bytemuck::cast_slice(words), u32::elem_type_native());
        mirror.scalars += words.len();
    });
}

fn noting<T>(work: impl FnOnce(&mut Mirror) -> T) -> Option<T> {
    MIRROR.with_borrow_mut(|mirror| mirror.is_open.then(|| work(mirror)))
}
