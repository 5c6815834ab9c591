//! The types that arrays may hold.

use cubecl::ir::FloatKind;
use cubecl::prelude::BufferArg;
use gridstep_core::{Binder, Buffer, DeviceBuffer, DeviceInfo, Error, Pod, bf16, f16};

/// `f32` and `f64`, and `f16` and `bf16`, which are computed in `f32`.
pub trait Element: Pod + Sealed {}

pub(super) use sealed::{Sealed, Storage};

mod sealed {
    use super::*;

    pub trait Sealed: Sized {
        const KIND: FloatKind;
        const NAN: Self;
        fn erase(buffer: DeviceBuffer<Self>) -> Storage;
    }

    /// A buffer of any element, so that the solver is compiled once and not by each caller.
    #[derive(Clone, Debug)]
    pub enum Storage {
        F16(DeviceBuffer<f16>),
        BF16(DeviceBuffer<bf16>),
        F32(DeviceBuffer<f32>),
        F64(DeviceBuffer<f64>),
    }
}

macro_rules! elements {
    ($($element:ty: $kind:ident),*) => {
        $(impl Element for $element {}

        impl Sealed for $element {
            const KIND: FloatKind = FloatKind::$kind;
            const NAN: Self = <$element>::NAN;
            fn erase(buffer: DeviceBuffer<Self>) -> Storage {
                Storage::$kind(buffer)
            }
        })*

        impl Storage {
            pub(super) fn allocate(
                queue: &gridstep_core::Queue,
                kind: FloatKind,
                len: usize,
            ) -> gridstep_core::Result<Self> {
                use gridstep_core::Backend;
                Ok(match kind {
                    $(FloatKind::$kind => Self::$kind(queue.allocate(len)?),)*
                    _ => Self::F32(queue.allocate(len)?),
                })
            }

            pub(super) fn len(&self) -> usize {
                match self {
                    $(Self::$kind(buffer) => buffer.len(),)*
                }
            }

            pub(super) fn input(&self, bind: &mut Binder) -> BufferArg {
                match self {
                    $(Self::$kind(buffer) => bind.input(buffer),)*
                }
            }

            pub(super) fn output(&self, bind: &mut Binder) -> BufferArg {
                match self {
                    $(Self::$kind(buffer) => bind.output(buffer),)*
                }
            }
        }
    };
}
elements!(f16: F16, bf16: BF16, f32: F32, f64: F64);

/// What the arrays hold, and what the arithmetic is done in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Precision {
    pub(super) stored: FloatKind,
    pub(super) real: FloatKind,
}

impl Precision {
    pub(super) fn of(stored: FloatKind) -> Self {
        let real = match stored {
            FloatKind::F64 => FloatKind::F64,
            _ => FloatKind::F32,
        };
        Self { stored, real }
    }

    pub(super) fn stored_bytes(&self) -> usize {
        bytes_of(self.stored)
    }

    pub(super) fn real_bytes(&self) -> usize {
        bytes_of(self.real)
    }

    /// The rows in the widest load: sixteen bytes, and no more than WGSL's four elements.
    pub(super) fn packet_rows(&self) -> usize {
        (16 / self.stored_bytes()).min(4)
    }

    pub(super) fn check(&self, info: &DeviceInfo) -> gridstep_core::Result<()> {
        let (name, is_supported) = match self.stored {
            FloatKind::F16 => ("f16", info.limits.float16),
            FloatKind::BF16 => ("bf16", info.limits.int16),
            FloatKind::F64 => ("f64", info.limits.float64 && info.limits.int64),
            _ => ("f32", true),
        };
        is_supported
            .then_some(())
            .ok_or_else(|| Error::Unsupported {
                what: format!("arrays of {name}"),
                device: info.name.clone(),
            })
    }
}

fn bytes_of(kind: FloatKind) -> usize {
    cubecl::ir::ElemType::Float(kind).size()
}
