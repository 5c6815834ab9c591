//! What is sorted, and how a device holds it.

use cubecl::ir::{ElemType, UIntKind};
use gridstep_core::element::Kind;
use gridstep_core::order::Encoding;
use gridstep_core::{DeviceInfo, Error, Result};

/// How a kernel sees an element. Only its bits matter, so `f64` needs no floating point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    /// What it is read and written as.
    pub stored: ElemType,
    /// The unsigned word that it is widened to.
    pub word: Kind,
    /// What the bits of that word mean.
    pub encoding: Encoding,
}

impl Storage {
    /// That of a `u32`, and so of an index.
    pub const INDEX: Self = Self {
        stored: ElemType::UInt(UIntKind::U32),
        word: Kind::U32,
        encoding: Encoding::U32,
    };

    /// Fails if the device cannot read such elements.
    pub fn new(kind: Kind, info: &DeviceInfo) -> Result<Self> {
        let (limits, encoding) = (&info.limits, kind.encoding());
        let (stored, word, encoding) = match encoding.bits() {
            16 if limits.int16 => (ElemType::UInt(UIntKind::U16), Kind::U32, encoding),
            16 if limits.float16 && kind == Kind::F16 => {
                (kind.device_type(), Kind::U32, Encoding::F32)
            }
            32 => (Kind::U32.device_type(), Kind::U32, encoding),
            64 if limits.int64 => (Kind::U64.device_type(), Kind::U64, encoding),
            _ => {
                let (what, device) = (format!("arrays of {}", kind.name()), info.name.clone());
                return Err(Error::Unsupported { what, device });
            }
        };
        Ok(Self {
            stored,
            word,
            encoding,
        })
    }
}

/// What goes along with each value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tags {
    /// Nothing.
    None,
    /// Its index in its row.
    Indices,
    /// The other half of a pair.
    Given,
}

/// What is sorted, and which way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The values that are compared.
    pub value: Storage,
    /// What goes along: [`Storage::INDEX`], unless tags are given.
    pub tag: Storage,
    pub tags: Tags,
    /// Whether the greatest value comes first.
    pub descends: bool,
}

impl Format {
    /// The bytes of a key.
    pub fn key_bytes(self) -> usize {
        self.value.word.bytes()
    }

    /// The bytes of a key with its index.
    pub fn entry_bytes(self) -> usize {
        self.key_bytes() + size_of::<u32>()
    }

    /// The bytes of a value with its tag, both widened.
    pub(super) fn item_bytes(self) -> usize {
        self.key_bytes() + usize::from(self.tags != Tags::None) * self.tag.word.bytes()
    }
}
