//! A double buffer: a phase reads the old half and writes the new, and then they change places.
//!
//! The memory is the front half, the back half, and an element that says which is newer. Around each job,
//! the runner copies the front to the back, and then the back to the front if it is the newer. So the host
//! and other jobs always find the newest values in the same place, also in a recording.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::checking::race::note_double;
use crate::element::Element;
use crate::later::{Place, leave_for};
use crate::loops::note_halves;
use crate::prelude::*;
use crate::{Queue, Result, check_range};
use cubecl::ir::ElemType;

/// The memory of a [`DoubleSlice`]. As a [`Buffer`], it is the newest values.
#[derive(Clone, Debug)]
pub struct DoubleBuffer<T> {
    whole: DeviceBuffer<T>,
    front: DeviceBuffer<T>,
}

impl<T: Element> DoubleBuffer<T> {
    /// Copies `data` to the device, where it takes twice the room.
    pub fn new(backend: &impl Backend, data: &[T]) -> Result<Self> {
        let most = u64::from(u32::MAX / 2);
        check_range("a double buffer's length", data.len() as u64, 0..=most)?;
        let whole = backend.allocate(2 * data.len() + 1)?;
        let front = whole.slice(..data.len())?;
        front.upload(data)?;
        Ok(Self { whole, front })
    }
}

impl<T: Element> Buffer<T> for DoubleBuffer<T> {
    fn device_buffer(&self) -> &DeviceBuffer<T> {
        &self.front
    }
}

/// A [`DoubleBuffer`] in one phase of a [`program`](macro@crate::program).
///
/// Every phase must write each element that any phase writes. The others keep their first values.
/// [`verify`](crate::verify) checks that.
#[derive(CubeType)]
pub struct DoubleSlice<T: Numeric> {
    /// The values after the phase before. Any lane may read any of them.
    pub old: &'static [T],
    /// The values after this phase.
    pub new: Box<[T]>,
}

#[cube]
impl<T: Numeric> DoubleSlice<T> {
    /// The number of elements in each half.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.old.len()
    }
}

pub fn bind_double<T: Element>(buffer: &DoubleBuffer<T>, bind: &mut Binder) -> BufferArg {
    bind.require(bind.shape().check_full_barrier("a double buffer"));
    bind.output(&buffer.whole)
}

#[cube]
pub fn begin_double<G: Grid, T: Numeric>(whole: &mut [T], at: &Step) -> DoubleSlice<T> {
    note_double::<T>(&*whole);
    let (len, is_back_old) = (whole.len() / 2, at.phase as usize % 2);
    mark_when_saved::<G, T>(whole, at);
    halves::<T>(whole, is_back_old * len, len - is_back_old * len, len)
}

#[cube]
#[allow(unused_variables, clippy::extra_unused_type_parameters)]
fn mark_when_saved<G: Grid, T: Numeric>(whole: &mut [T], at: &Step) {
    intrinsic!(|scope| {
        let (mut whole, at) = ((*whole).clone_unchecked(), at.clone_unchecked());
        leave_for(scope, Place::Save, move |scope| {
            mark_newer::expand::<G, T>(scope, &mut whole, &at)
        });
    })
}

#[cube]
#[allow(dead_code, reason = "the driver calls its expansion")]
fn mark_newer<G: Grid, T: Numeric>(whole: &mut [T], at: &Step) {
    if at.block == 0 && G::lane() == 0 {
        let last = whole.len() - 1;
        whole[last] = T::cast_from(1 - at.phase % 2);
    }
}

#[cube]
#[allow(unused_variables)]
fn halves<T: Numeric>(whole: &mut [T], old: usize, new: usize, len: usize) -> DoubleSlice<T> {
    intrinsic!(|scope| {
        let list = whole.__extract_list(scope);
        let half = |start| cubecl::frontend::slice::from_raw_parts::<T>(scope, list, start, len);
        let (old, new) = (half(old), half(new));
        note_halves(scope, old.value(scope), new.value(scope));
        DoubleSliceExpand {
            old: scope.create_kernel_ref(old),
            new: new.expand.into(),
        }
    })
}

/// A double buffer without its type.
#[derive(Debug)]
pub struct Halves {
    whole: DeviceBuffer<u8>,
    element: ElemType,
    len: usize,
}

impl Halves {
    pub fn of<T: Element>(buffer: &DoubleBuffer<T>) -> Self {
        Self {
            whole: buffer.whole.as_bytes(),
            element: T::KIND.device_type(),
            len: buffer.len(),
        }
    }

    /// The job that goes before or after one that has the buffer.
    pub(crate) fn copy(&mut self, backend: &Queue, is_after: bool) -> impl Job {
        CopyHalf {
            element: self.element,
            shape: Shape::covering(backend, self.len, 1),
            whole: &mut self.whole,
            is_after,
        }
    }
}

define_scalar!(Copied);

#[program]
fn copy_half<G: Grid>(element: Declared<Copied>, whole: &mut [Copied], is_after: bool, at: &Step) {
    let len = whole.len() / 2;
    if !is_after {
        for own in at.share::<G>(len) {
            whole[len + own] = whole[own];
        }
        if at.block == 0 && G::lane() == 0 {
            whole[2 * len] = Copied::from_int(0);
        }
    } else if whole[2 * len] != Copied::from_int(0) {
        for own in at.share::<G>(len) {
            whole[own] = whole[len + own];
        }
    }
}
