//! Carries a number, an index or a flag to a kernel.

use super::Argument;
use crate::run::mirror;
use crate::{Binder, check_range};
use cubecl::prelude::*;
use std::marker::PhantomData;

/// A number of any type, also a generic one.
#[derive(Debug)]
pub struct Uniform<T>(PhantomData<T>);

/// A `usize`, which has 32 bits on a device.
#[derive(Debug)]
pub struct Index;

/// A `bool`.
#[derive(Debug)]
pub struct Flag;

/// Gives the length of scratch a type that names its elements, which a generic job must do somewhere.
pub trait Counted {
    /// A `usize`.
    type Len;
}

impl<T> Counted for T {
    type Len = usize;
}

impl<T: ScalarArgSettings> CubeType for Uniform<T> {
    type ExpandType = NativeExpand<T>;
}

impl<T: ScalarArgSettings> LaunchArg for Uniform<T> {
    type RuntimeArg = T;
    type CompilationArg = ();

    fn register(value: T, launcher: &mut KernelLauncher) {
        mirror::register_scalar(value, launcher);
    }

    fn expand(_: &(), builder: &mut KernelBuilder) -> NativeExpand<T> {
        T::expand_scalar(builder)
    }
}

impl<T: ScalarArgSettings> Argument for Uniform<T> {
    type Host<'a> = T;

    fn bind(value: &T, _: &mut Binder) -> T {
        *value
    }
}

macro_rules! carried_in_a_word {
    ($($carrier:ty: $own:ty, $of_word:ident;)*) => {$(
        impl CubeType for $carrier {
            type ExpandType = NativeExpand<$own>;
        }

        impl LaunchArg for $carrier {
            type RuntimeArg = u32;
            type CompilationArg = ();

            fn register(word: u32, launcher: &mut KernelLauncher) {
                mirror::register_scalar(word, launcher);
            }

            fn expand(_: &(), builder: &mut KernelBuilder) -> NativeExpand<$own> {
                let word = u32::expand_scalar(builder);
                $of_word::expand(&builder.scope, word)
            }
        }
    )*};
}

carried_in_a_word! {
    Index: usize, as_index;
    Flag: bool, as_flag;
}

#[cube]
fn as_index(word: u32) -> usize {
    word as usize
}

#[cube]
fn as_flag(word: u32) -> bool {
    word != 0
}

impl Argument for Index {
    type Host<'a> = usize;

    fn bind(&index: &usize, bind: &mut Binder) -> u32 {
        let range = 0..=u32::MAX.into();
        bind.require(check_range("a kernel's `usize`", index as u64, range));
        index as u32
    }
}

impl Argument for Flag {
    type Host<'a> = bool;

    fn bind(&flag: &bool, _: &mut Binder) -> u32 {
        flag.into()
    }
}
