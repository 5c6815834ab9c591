//! A block's part of a vector.

use super::part::{Part, claim};
use gridstep_core::element::Number;
use gridstep_core::prelude::*;
use gridstep_core::{ArgsOf, Argument, Resident, Supplied};
use std::ops::{Index, IndexMut};

#[doc(hidden)]
#[arguments]
pub struct SliceMemory<T: Numeric> {
    values: &mut [T],
    #[comptime]
    capacity: usize,
}

#[doc(hidden)]
#[arguments]
pub struct InputMemory<T: Numeric> {
    values: &[T],
    #[comptime]
    capacity: usize,
}

/// A vector of which each block reads and writes only its own part. It is indexed as the whole would be.
#[derive(CubeType)]
pub struct OwnSlice<T: Numeric> {
    part: Part<T>,
}

/// The same for a vector that is only read.
#[derive(CubeType)]
pub struct OwnInput<T: Numeric> {
    part: Part<T>,
}

fn capacity<T>(bind: &mut Binder, len: usize) -> usize {
    claim::<T>(bind, len.div_ceil(bind.shape().blocks as usize))
}

impl<T: Number> Supplied for OwnSlice<T> {
    type Args = SliceMemory<T>;
    type Host<'a> = &'a mut dyn Buffer<T>;

    fn bind(values: &&mut dyn Buffer<T>, bind: &mut Binder) -> ArgsOf<SliceMemory<T>> {
        let values = &mut values.device_buffer().clone();
        let capacity = capacity::<T>(bind, values.len());
        SliceMemory::bind(&HostSliceMemory { values, capacity }, bind)
    }
}

impl<T: Number> Supplied for OwnInput<T> {
    type Args = InputMemory<T>;
    type Host<'a> = &'a dyn Buffer<T>;

    fn bind(&values: &&dyn Buffer<T>, bind: &mut Binder) -> ArgsOf<InputMemory<T>> {
        let capacity = capacity::<T>(bind, values.len());
        InputMemory::bind(&HostInputMemory { values, capacity }, bind)
    }
}

impl<T: Numeric> IndexMut<usize> for OwnSlice<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.part.whole[index]
    }
}

impl<T: Numeric> IndexMutExpand<NativeExpand<usize>> for OwnSliceExpand<T> {
    fn __expand_index_mut_method(
        &mut self,
        scope: &Scope,
        index: NativeExpand<usize>,
    ) -> &mut NativeExpand<T> {
        self.part.element(scope, index)
    }
}

macro_rules! own_part {
    ($own:ident, $expand:ident, $memory:ident, |$this:ident, $args:ident, $at:ident| $save:block) => {
        #[cube]
        impl<T: Numeric> $own<T> {
            /// The length of the whole vector.
            #[allow(clippy::len_without_is_empty)]
            pub fn len(&self) -> usize {
                self.part.whole.len()
            }
        }

        impl<T: Numeric> Index<usize> for $own<T> {
            type Output = T;

            fn index(&self, index: usize) -> &T {
                &self.part.whole[index]
            }
        }

        impl<T: Numeric> IndexExpand<NativeExpand<usize>> for $expand<T> {
            type Output = NativeExpand<T>;

            fn __expand_index_method(&self, scope: &Scope, index: NativeExpand<usize>) -> &NativeExpand<T> {
                self.part.element(scope, index)
            }
        }

        #[cube]
        impl<T: Number> Resident for $own<T> {
            fn declare<G: Grid>(args: &$memory<T>, #[comptime] _nth: usize) -> $own<T> {
                let part = Part::<T>::new::<G>(&args.values, comptime!(args.capacity));
                $own::<T> { part }
            }

            fn load<G: Grid>(this: &mut $own<T>, at: &Step) {
                let (start, end) = at.block_range(this.len());
                this.part.load::<G>(start, end, at);
            }

            fn open<G: Grid>(_this: &mut $own<T>, _at: &Step) {}
            fn begin<G: Grid>(_this: &mut $own<T>, _at: &Step) {}
            fn end<G: Grid>(_this: &mut $own<T>, _at: &Step) {}
            fn close<G: Grid>(_this: &mut $own<T>, _at: &mut Step) {}
            fn save<G: Grid>($this: &$own<T>, $args: &mut $memory<T>, $at: &Step) $save
        }
    };
}

own_part!(OwnSlice, OwnSliceExpand, SliceMemory, |this, args, at| {
    this.part.save::<G>(&mut args.values, at);
});
own_part!(
    OwnInput,
    OwnInputExpand,
    InputMemory,
    |_this, _args, _at| {}
);
