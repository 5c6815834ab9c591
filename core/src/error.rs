//! What can go wrong on a device.

use crate::Way;
use std::time::Duration;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call has no result. The backend stays usable after any of these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("the {backend} backend is unavailable: {reason}")]
    Unavailable {
        backend: &'static str,
        reason: String,
    },

    #[error("there is no backend named {name:?}; the names are auto, cpu, wgpu and cuda")]
    UnknownBackend { name: String },

    #[error("the {way} way is not safe on {device}: {reason}")]
    UnsafeWay {
        way: Way,
        device: String,
        reason: &'static str,
    },

    #[error("{device} does not support {what}")]
    Unsupported { what: String, device: String },

    #[error("{what} must be from {least} to {most}, not {asked}")]
    OutOfRange {
        what: &'static str,
        asked: u64,
        least: u64,
        most: u64,
    },

    #[error(
        "{what} needs {} of device memory, and the limit is {}",
        bytes(*needed),
        bytes(u128::from(*available))
    )]
    OutOfMemory {
        what: &'static str,
        needed: u128,
        available: u64,
    },

    #[error("the buffer belongs to another device")]
    ForeignBuffer,

    #[error("a launch binds the same memory twice, and writes to it")]
    AliasedBuffer,

    #[error(
        "a slice at byte {offset} cannot be used here: it must start at a multiple of {alignment}"
    )]
    MisalignedBuffer { offset: u64, alignment: u64 },

    #[error("{required} blocks must run at once, and only {present} could")]
    TooFewBlocks { required: u32, present: u32 },

    #[error("a block did not reach the barrier after phase {phase} within {timeout:?}")]
    Stalled { phase: u32, timeout: Duration },

    #[error("the driver ended a loop of the kernel early, so its result is not to be trusted")]
    LoopsCut,

    #[error("{finished} of {launched} launched blocks reached the end of the kernel")]
    Incomplete { finished: u32, launched: u32 },

    #[error("the run was cancelled")]
    Cancelled,

    #[error(
        "the program's result changes in checking mode with seed {seed}: it keeps state that it \
         does not save, or reads what another block may still be writing"
    )]
    FaultyProgram { seed: u64 },

    /// CubeCL or the driver failed, most often to compile a kernel.
    #[error("the device failed: {0}")]
    Device(String),
}

impl Error {
    pub(crate) fn device(cause: impl std::fmt::Display) -> Self {
        Self::Device(cause.to_string())
    }
}

/// Fails with [`Error::OutOfRange`] unless `asked` lies in `range`.
pub fn check_range(
    what: &'static str,
    asked: u64,
    range: std::ops::RangeInclusive<u64>,
) -> Result<()> {
    if range.contains(&asked) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(Error::OutOfRange {
        what,
        asked,
        least,
        most,
    })
}

fn bytes(count: u128) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(size, _)| count as f64 >= *size) {
        Some((size, unit)) => format!("{:.1} {unit}", count as f64 / size),
        None => format!("{count} bytes"),
    }
}
