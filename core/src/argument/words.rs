//! A slice of atomic words as an argument by itself.

use crate::run::mirror;
use cubecl::prelude::*;
use std::ops::Deref;

type Slice = Box<[Atomic<u32>]>;

/// Unlike a bare slice it registers with a mirror, and unlike a struct it adds nothing to its buffer's name.
pub struct Words(Slice);

impl CubeType for Words {
    type ExpandType = NativeExpand<Slice>;
}

impl LaunchArg for Words {
    type RuntimeArg = BufferArg;
    type CompilationArg = BufferCompilationArg;

    fn register(words: BufferArg, launcher: &mut KernelLauncher) -> BufferCompilationArg {
        mirror::register_buffer::<Atomic<u32>>(words, launcher)
    }

    fn expand(words: &BufferCompilationArg, builder: &mut KernelBuilder) -> NativeExpand<Slice> {
        Slice::expand(words, builder)
    }
}

impl Deref for Words {
    type Target = Slice;

    fn deref(&self) -> &Slice {
        &self.0
    }
}
