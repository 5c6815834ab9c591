//! The types that can be sorted, and how each is held on a device.

use cubecl::ir::{ElemType, FloatKind, UIntKind};
use gridstep_core::element::Element;
use gridstep_core::order::Encoding;
use gridstep_core::{DeviceInfo, Error, Result};

/// How a kernel sees an element. Only its bits matter, so `f64` needs no floating point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
    pub(crate) stored: ElemType,
    /// The unsigned word that it is widened to.
    pub(crate) word: ElemType,
    pub(crate) encoding: Encoding,
}

impl Kind {
    pub(crate) const INDEX: Self = Self::bits(Encoding::U32, UIntKind::U32, UIntKind::U32);

    pub(crate) fn of<T: Element>(info: &DeviceInfo) -> Result<Self> {
        let (limits, encoding) = (&info.limits, T::KIND.encoding());
        match encoding.bits() {
            16 if limits.int16 => Ok(Self::bits(encoding, UIntKind::U16, UIntKind::U32)),
            16 if limits.float16 && encoding == Encoding::F16 => Ok(Self {
                stored: ElemType::Float(FloatKind::F16),
                encoding: Encoding::F32,
                ..Self::INDEX
            }),
            32 => Ok(Self::bits(encoding, UIntKind::U32, UIntKind::U32)),
            64 if limits.int64 => Ok(Self::bits(encoding, UIntKind::U64, UIntKind::U64)),
            _ => Err(Error::Unsupported {
                what: format!("arrays of {}", T::KIND.name()),
                device: info.name.clone(),
            }),
        }
    }

    const fn bits(encoding: Encoding, stored: UIntKind, word: UIntKind) -> Self {
        Self {
            stored: ElemType::UInt(stored),
            word: ElemType::UInt(word),
            encoding,
        }
    }
}
