//! The types that arrays may hold.

use cubecl::ir::FloatKind;
use cubecl::prelude::BufferArg;
use gridstep_core::element::{Floating, Kind};
use gridstep_core::{Binder, Buffer, DeviceBuffer, DeviceInfo, Error, Queue, Result};

pub(super) fn float_kind<T: Floating>() -> FloatKind {
    match T::KIND {
        Kind::F16 => FloatKind::F16,
        Kind::BF16 => FloatKind::BF16,
        Kind::F64 => FloatKind::F64,
        _ => FloatKind::F32,
    }
}

#[derive(Clone, Debug)]
pub(super) struct Storage(DeviceBuffer<u8>, usize);

impl Storage {
    pub(super) fn of<T: Floating>(buffer: DeviceBuffer<T>) -> Self {
        Self(buffer.as_bytes(), size_of::<T>())
    }

    pub(super) fn allocate(queue: &Queue, kind: FloatKind, len: usize) -> Result<Self> {
        let kind = match bytes_of(kind) {
            2 => Kind::F16,
            8 => Kind::F64,
            _ => Kind::F32,
        };
        Ok(Self(kind.allocate(queue, len)?, kind.bytes()))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len() / self.1
    }

    pub(super) fn input(&self, bind: &mut Binder) -> BufferArg {
        bind.input(&self.0)
    }

    pub(super) fn output(&self, bind: &mut Binder) -> BufferArg {
        bind.output(&self.0)
    }
}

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
