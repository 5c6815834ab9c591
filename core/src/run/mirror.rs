//! A launch's arguments in a form that the calling thread can launch.
//!
//! CubeCL's launcher shows what it has been given only to a server's thread, and the way there takes longer than a
//! launch. So while a mirror is open, gridstep's own argument types register with it. An argument of another type
//! does not. The mirror is then shorter than the kernel's parameters, and the launch takes CubeCL's way.

use super::capture::Prepared;
use crate::{Direct, Parameters, Queue};
use cubecl::InfoBuilder;
use cubecl::ir::AddressType;
use cubecl::prelude::*;
use cubecl::server::{BufferBinding, MetadataBindingInfo};
use std::cell::RefCell;

thread_local!(static MIRROR: RefCell<Mirror> = RefCell::default());

#[derive(Default)]
struct Mirror {
    is_open: bool,
    info: InfoBuilder,
    buffers: Vec<BufferBinding>,
    scalars: usize,
}

/// A loaded kernel, with its arguments as CubeCL would give them to a server.
pub(super) struct DirectLaunch {
    kernel: usize,
    cubes: u32,
    buffers: Vec<BufferBinding>,
    info: MetadataBindingInfo,
}

impl DirectLaunch {
    /// Calls `prepare` with a mirror open. There is none if the kernel is not loaded yet, or the mirror is too short.
    pub(super) fn of(direct: &dyn Direct, prepare: impl FnOnce() -> Prepared) -> Option<Self> {
        /// Also after a panic of `prepare`.
        struct Close;
        impl Drop for Close {
            fn drop(&mut self) {
                noting(|mirror| *mirror = Mirror::default());
            }
        }

        MIRROR.with_borrow_mut(|mirror| mirror.is_open = true);
        let _close = Close;
        let Prepared {
            launcher,
            kernel,
            cubes,
        } = prepare();
        launcher.discard();
        let (kernel, Parameters { elements, scalars }) = direct.loaded(&kernel.id())?;
        noting(|mirror| {
            (mirror.scalars == scalars && mirror.buffers.len() == elements.len()).then_some(())?;
            for (buffer, &element) in mirror.buffers.iter().zip(&*elements) {
                let len = buffer.size_in_used() / u64::from(element);
                mirror.info.metadata.register_buffer(len, AddressType::U32);
            }
            (mirror.is_open, mirror.scalars) = (false, 0);
            Some(Self {
                kernel,
                cubes,
                buffers: std::mem::replace(&mut mirror.buffers, Vec::with_capacity(elements.len())),
                info: mirror.info.finish(AddressType::U32),
            })
        })?
    }

    pub(super) fn launch(&self, queue: &Queue) {
        if let Some(direct) = queue.direct() {
            let arguments = (&self.buffers[..], &self.info);
            // SAFETY: it is the launch that the client would make.
            unsafe { direct.launch(self.kernel, self.cubes, arguments, queue.stream()) };
        }
    }
}

/// As `<[T]>::register`.
pub fn register_buffer<T: CubePrimitive>(
    buffer: BufferArg,
    launcher: &mut KernelLauncher,
) -> BufferCompilationArg {
    match buffer {
        BufferArg::Handle { handle } if noting(|_| ()).is_some() => {
            noting(|mirror| mirror.buffers.push(handle.handle));
            BufferCompilationArg { inplace: None }
        }
        _ => <[T]>::register(buffer, launcher),
    }
}

pub(crate) fn register_scalar<T: ScalarArgSettings>(value: T, launcher: &mut KernelLauncher) {
    let noted = noting(|mirror| {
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
    noted.unwrap_or_else(|| value.register(launcher));
}

/// For words that are registered with the launcher too, as the fields of a struct that derives `CubeLaunch`.
pub(super) fn note_words(words: &[u32]) {
    noting(|mirror| {
        (mirror.info.scalars).push_raw(bytemuck::cast_slice(words), u32::elem_type_native());
        mirror.scalars += words.len();
    });
}

fn noting<T>(work: impl FnOnce(&mut Mirror) -> T) -> Option<T> {
    MIRROR.with_borrow_mut(|mirror| mirror.is_open.then(|| work(mirror)))
}
