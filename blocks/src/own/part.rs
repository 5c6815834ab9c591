//! A range of a buffer, and its copy in local memory if it has one.

use gridstep_core::prelude::*;

/// Capacities have so many binary digits, so that problems of like size share a kernel.
const DIGITS: u32 = 6;
const LEAST_CAPACITY: usize = 64;

pub(super) fn rounded(len: usize) -> usize {
    let len = len.max(LEAST_CAPACITY);
    len.next_multiple_of(1 << (len.ilog2() + 1 - DIGITS))
}

/// The elements of local memory that a block gets for `len`, or zero.
pub(super) fn claim<T>(bind: &mut Binder, len: usize) -> usize {
    usize::from(bind.claim_local(rounded(len) * size_of::<T>())) * rounded(len)
}

#[derive(CubeType)]
pub(super) struct Part<T: Numeric> {
    pub(super) whole: Box<[T]>,
    local: Box<[T]>,
    start: usize,
    len: usize,
    #[cube(comptime)]
    capacity: usize,
}

#[cube]
impl<T: Numeric> Part<T> {
    pub(super) fn new<G: Grid>(whole: &[T], #[comptime] capacity: usize) -> Part<T> {
        Part::<T> {
            // SAFETY: a kernel's arguments live as long as the kernel, and only this part uses this one.
            whole: unsafe { whole.as_boxed_unchecked() },
            local: G::local::<T>(capacity),
            start: 0usize,
            len: 0usize,
            capacity,
        }
    }

    pub(super) fn load<G: Grid>(&mut self, start: usize, end: usize, at: &Step) {
        self.start = start;
        self.len = end - start;
        if comptime!(self.capacity > 0) {
            for nth in at.alone().share::<G>(end - start) {
                self.local[nth] = self.whole[start + nth];
            }
        }
    }

    pub(super) fn save<G: Grid>(&self, whole: &mut [T], at: &Step) {
        if comptime!(self.capacity > 0) {
            for nth in at.alone().share::<G>(self.len) {
                whole[self.start + nth] = self.local[nth];
            }
        }
    }

    /// The part as a slice, whose check covers both of its ends, and the place in it of an index of the whole.
    #[allow(dead_code, reason = "indexing calls its expansion")]
    fn view(&self, index: usize) -> (Box<[T]>, usize) {
        // SAFETY: both live as long as the kernel.
        let view = unsafe {
            if comptime!(self.capacity > 0) {
                self.local[0..self.len].as_boxed_unchecked()
            } else {
                self.whole[self.start..self.start + self.len].as_boxed_unchecked()
            }
        };
        (view, index - self.start)
    }

    /// Reads an element, at less cost than a check. The memory must not be empty.
    #[allow(dead_code, reason = "a row's loop calls its expansion")]
    pub(super) fn clamped(&self, index: usize) -> T {
        // SAFETY: the index is at most the last.
        unsafe {
            if comptime!(self.capacity > 0) {
                *self
                    .local
                    .get_unchecked(min(index - self.start, comptime!(self.capacity - 1)))
            } else {
                *self.whole.get_unchecked(min(index, self.whole.len() - 1))
            }
        }
    }
}

impl<T: Numeric> PartExpand<T> {
    /// The place of an element, to read or to write.
    pub(super) fn element<'a>(
        &self,
        scope: &Scope,
        index: NativeExpand<usize>,
    ) -> &'a mut NativeExpand<T> {
        let (view, nth) = self.__expand_view_method(scope, index);
        let view: &mut SliceExpand<T> = scope.create_kernel_ref(view.expand.into());
        view.__expand_index_mut_method(scope, nth)
    }
}
