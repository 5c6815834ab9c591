//! A launch's arguments in a form that the calling thread can launch.
//!
//! CubeCL's launcher shows what it has been given only to a server's thread, and the way there takes longer than a
//! launch. So while a mirror is open, gridstep's own argument types register with it. An argument of another type
//! does not. The mirror is then shorter than the kernel's parameters, and the launch takes CubeCL's way.

use super::capture::Prepared;
use crate::{Direct, Parameters, Queue};
use cubecl::InfoBuilder;
use cubecl::ir::{AddressType, ElemType};
use cubecl::prelude::*;
use cubecl::server::BufferBinding;
use std::cell::RefCell;
use std::sync::Arc;

const MOST_SCALAR_BYTES: usize = 8;

thread_local!(static MIRROR: RefCell<Mirror> = RefCell::default());

#[derive(Default)]
struct Mirror {
    is_open: bool,
    arguments: Arguments,
}

#[derive(Default)]
struct Arguments {
    buffers: Vec<BufferBinding>,
    /// The job's, each with its type and its size.
    scalars: Vec<(ElemType, [u8; MOST_SCALAR_BYTES], usize)>,
    /// The driver's, which come after those.
    words: Vec<u32>,
}

/// A loaded kernel with its arguments. It serves all launches of a job, which differ only in the driver's words.
pub(super) struct DirectLaunch {
    kernel: usize,
    cubes: u32,
    elements: Arc<[u32]>,
    arguments: Arguments,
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
        let arguments = noting(|mirror| std::mem::take(&mut mirror.arguments))?;
        let is_whole = arguments.scalars.len() + arguments.words.len() == scalars
            && arguments.buffers.len() == elements.len();
        is_whole.then_some(Self {
            kernel,
            cubes,
            elements,
            arguments,
        })
    }

    pub(super) fn words(&mut self) -> &mut [u32] {
        &mut self.arguments.words
    }

    pub(super) fn launch(&self, queue: &Queue) {
        thread_local!(static INFO: RefCell<InfoBuilder> = RefCell::default());
        let Arguments {
            buffers,
            scalars,
            words,
        } = &self.arguments;
        let info = INFO.with_borrow_mut(|info| {
            for (element, bytes, len) in scalars {
                info.scalars.push_raw(&bytes[..*len], *element);
            }
            (info.scalars).push_raw(bytemuck::cast_slice(words), u32::elem_type_native());
            for (buffer, &element) in buffers.iter().zip(&*self.elements) {
                let len = buffer.size_in_used() / u64::from(element);
                info.metadata.register_buffer(len, AddressType::U32);
            }
            info.finish(AddressType::U32)
        });
        if let Some(direct) = queue.direct() {
            // SAFETY: it is the launch that the client would make.
            unsafe { direct.launch(self.kernel, self.cubes, (buffers, &info), queue.stream()) };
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
            noting(|mirror| mirror.arguments.buffers.push(handle.handle));
            BufferCompilationArg { inplace: None }
        }
        _ => <[T]>::register(buffer, launcher),
    }
}

pub(crate) fn register_scalar<T: ScalarArgSettings>(value: T, launcher: &mut KernelLauncher) {
    let noted = noting(|mirror| {
        let element = launcher.with_scope(|scope| T::elem_type(scope));
        // A `usize` is narrower on the device.
        if element.expand_size(AddressType::U32) == size_of::<T>()
            && size_of::<T>() <= MOST_SCALAR_BYTES
        {
            // SAFETY: it is a number, which has no padding.
            let bytes =
                unsafe { std::slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) };
            let mut padded = [0; MOST_SCALAR_BYTES];
            padded[..bytes.len()].copy_from_slice(bytes);
            mirror
                .arguments
                .scalars
                .push((element, padded, bytes.len()));
        }
    });
    noted.unwrap_or_else(|| value.register(launcher));
}

/// For words that are registered with the launcher too, as the fields of a struct that derives `CubeLaunch`.
pub(super) fn note_words(words: &[u32]) {
    noting(|mirror| mirror.arguments.words.extend(words));
}

fn noting<T>(work: impl FnOnce(&mut Mirror) -> T) -> Option<T> {
    MIRROR.with_borrow_mut(|mirror| mirror.is_open.then(|| work(mirror)))
}
