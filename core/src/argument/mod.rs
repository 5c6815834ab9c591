//! Arguments that have a typed side on the host, which [`program`](macro@crate::program) joins into a job.

mod declared;
pub(crate) mod double;
mod field;
pub(crate) mod resident;
mod scalar;
pub(crate) mod state;
mod words;

pub use declared::{Declared, DeclaredSize};
pub use double::{DoubleBuffer, DoubleSlice, DoubleSliceExpand};
pub use field::Field;
pub use resident::{Resident, Supplied};
pub use scalar::{Counted, Flag, Index, Uniform};
pub(crate) use words::Words;

use crate::{Binder, Pod, bf16, f16};
use cubecl::prelude::*;

/// A kernel's argument that is bound from a typed value of the host.
///
/// [`arguments`](macro@crate::arguments) implements it for a struct. Do so by hand where the host decides at
/// run time what is bound, or whether it is written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the argument of a program",
    note = "put `#[arguments]` on its declaration, or `#[comptime]` before this argument"
)]
pub trait Argument: LaunchArg {
    /// What the job holds for it.
    type Host<'a>;

    /// Its part of one launch. Every buffer goes through `bind`.
    fn bind(host: &Self::Host<'_>, bind: &mut Binder) -> Self::RuntimeArg;
}

/// What a kernel may see a buffer's elements as.
#[diagnostic::on_unimplemented(
    message = "it is not known which buffer holds elements of `{Self}`",
    note = "name the host's element with `#[host(T)]` before the argument"
)]
pub trait Stored {
    /// The elements of the buffer: bytes, for a type that is [`Declared`] at the launch.
    type Host: Pod;
}

macro_rules! stored_as_itself {
    ($($number:ty),*) => {$(
        impl Stored for $number {
            type Host = Self;
        }
    )*};
}

stored_as_itself!(u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64);

impl Stored for usize {
    type Host = u32;
}

impl<Marker: 'static> Stored for DynamicScalar<Marker> {
    type Host = u8;
}

impl<T: Stored + Scalar, N: Size> Stored for Vector<T, N> {
    type Host = T::Host;
}
