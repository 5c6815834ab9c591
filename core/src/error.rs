//! The one error of every call.

use crate::device::DRIVER_LOCAL_BYTES;
use crate::{AnyReason, Fault, Way, footprint, rule};
use cubecl::CompilationError;
use cubecl::server::{IoError, LaunchError, ResourceLimitError, ServerError};
use std::time::Duration;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call has no result. The backend stays usable after any of these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not there to be used.
    #[error("the {backend} backend is unavailable: {reason}")]
    Unavailable {
        /// Its name.
        backend: &'static str,
        /// Why.
        reason: String,
    },

    /// No backend has this name.
    #[error("there is no backend named {name:?}; the names are auto, cpu, wgpu and cuda")]
    UnknownBackend {
        /// As it was given.
        name: String,
    },

    /// The way that was forced could hang or give wrong results.
    #[error("the {way} way is not safe on {device}: {reason}")]
    UnsafeWay {
        /// The way.
        way: Way,
        /// The device's name.
        device: String,
        /// Why.
        reason: &'static str,
    },

    /// The device lacks a type or a feature.
    #[error("{device} does not support {what}")]
    Unsupported {
        /// What it is about.
        what: String,
        /// The device's name.
        device: String,
    },

    /// A size or an index is beyond its limit.
    #[error("{what} must be {}, not {asked}", range(*least, *most))]
    OutOfRange {
        /// What it is about.
        what: &'static str,
        /// What was given.
        asked: u64,
        /// The least that is allowed.
        least: u64,
        /// The most that is allowed.
        most: u64,
    },

    /// An array does not have the size that the call needs.
    #[error("{array} has {len} elements, and needs {needed}")]
    WrongLength {
        /// Its name.
        array: &'static str,
        /// Its length.
        len: usize,
        /// The length that it should have.
        needed: usize,
    },

    /// Something does not fit on the device.
    #[error(
        "{what} needs {} of device memory, and the limit is {}",
        bytes(*needed),
        bytes(u128::from(*available))
    )]
    OutOfMemory {
        /// What it is about.
        what: &'static str,
        /// The bytes that it takes.
        needed: u128,
        /// The bytes that there are.
        available: u64,
    },

    /// A kernel declares more memory than a block or a lane can have.
    #[error(
        "the kernel declares {needed} bytes of {what}, and the limit is {available}: use smaller \
         arrays, or a buffer"
    )]
    KernelMemory {
        /// Local memory or private memory.
        what: &'static str,
        /// The bytes that it declares.
        needed: usize,
        /// The bytes that it may.
        available: usize,
    },

    /// A buffer is within the limits, but too little memory is free.
    #[error("the device has no room left for a buffer of {}", bytes(*needed))]
    DeviceFull {
        /// The bytes that it takes.
        needed: u128,
    },

    /// The host cannot provide a [`HostBuffer`](crate::HostBuffer).
    #[error("the host has no room left for a buffer of {}: ask for a shorter one", bytes(*needed))]
    HostFull {
        /// The bytes that it takes.
        needed: u128,
    },

    /// A backend cannot use memory or a stream of the caller's. The text says why, and what to do.
    #[error("{0}")]
    Unusable(String),

    /// A buffer has outlived the [`Loan`](crate::Loan) of its memory.
    #[error("the loan of the buffer's memory has ended: keep the `Loan` for as long as it is used")]
    LoanEnded,

    /// A buffer was used during its own [`read_with`](crate::Buffer::read_with) or [`write_with`](crate::Buffer::write_with).
    #[error(
        "the buffer's memory is lent to a closure of `read_with` or `write_with`: use it after that has returned"
    )]
    Lent,

    /// A buffer was given to a backend that did not make it.
    #[error(
        "the buffer belongs to another device, or to another server of this one: make it with the backend that uses it"
    )]
    ForeignBuffer,

    /// An output overlaps another buffer of its launch.
    #[error(
        "a launch binds the same memory twice, and writes to it: give the output a buffer of its own"
    )]
    AliasedBuffer,

    /// A buffer that was bound by hand has other elements than the kernel's argument.
    #[error(
        "{buffer} is bound to a buffer of {held}, and the kernel takes {needed}: bind a buffer of {needed}, \
         or its `as_bytes()` if the bits are meant"
    )]
    WrongElement {
        /// The argument's name.
        buffer: String,
        /// The buffer's elements.
        held: &'static str,
        /// The argument's.
        needed: String,
    },

    /// The kernel has code that writes a buffer which was bound as an input.
    #[error("the kernel writes {buffer}, which is bound as an input: bind it with `bind.output`")]
    WrittenInput {
        /// The argument's name.
        buffer: String,
    },

    /// A straight-line kernel would have one block of the device, since blocks do not wait for each other.
    #[error(
        "a straight-line kernel would run on 1 of its {blocks} blocks, since {reason}: write it as a program \
         of phases, or accept that with `Options::allow_one_block`"
    )]
    OneBlock {
        /// The blocks that it asks for.
        blocks: u32,
        /// Why they do not wait.
        reason: String,
    },

    /// A slice does not start at a multiple of [`Limits::alignment`](crate::Limits::alignment).
    #[error(
        "a slice at byte {offset} cannot be used here: it must start at a multiple of {alignment}"
    )]
    MisalignedBuffer {
        /// Its first byte.
        offset: u64,
        /// The bytes of which that must be a multiple.
        alignment: u64,
    },

    /// The roll call found fewer blocks than the options ask for.
    #[error("{required} blocks must run at once, and only {present} could")]
    TooFewBlocks {
        /// The blocks that were asked for.
        required: u32,
        /// The blocks that came.
        present: u32,
    },

    /// A wait ran out.
    #[error("a block did not reach the barrier after phase {phase} within {timeout:?}")]
    Stalled {
        /// The phase before the barrier.
        phase: u32,
        /// How long blocks were to wait.
        timeout: Duration,
    },

    /// A kernel used an index past the end of its memory.
    #[error(
        "the kernel used index {index} of {buffer}, whose length is {len}: test the index with \
         an `if` before the access{}",
        if *index > i32::MAX as u32 { "; an index this large is often one below zero" } else { "" }
    )]
    IndexOutOfRange {
        /// The field of the arguments, such as `input`, or else a description of the memory.
        buffer: String,
        /// One of the indices that were out of range.
        index: u32,
        /// The number of elements.
        len: u32,
    },

    /// A kernel divided an integer by zero.
    #[error("the kernel divided an integer by zero: test the divisor with an `if` first")]
    DivisionByZero,

    /// A program called [`Step::go_on`](crate::Step::go_on) under a coupling that has no vote.
    #[error(
        "the program calls `go_on()`, which its coupling ignores: give its shape \
         `.with_coupling(Coupling::Vote)`, or remove the call"
    )]
    IgnoredVote,

    /// A program, or a building block in it, called [`Step::fail`](crate::Step::fail).
    #[error("the program failed in phase {phase}: {rule}")]
    BrokenRule {
        /// The text of the [`Rule`](crate::Rule).
        rule: &'static str,
        /// When it was broken.
        phase: u32,
    },

    /// A building block or a loop is used against its contract, as its code or its data show before the run.
    #[error("{0}")]
    Misuse(String),

    /// A program has an argument that needs a barrier across all blocks, and its coupling has none.
    #[error(
        "{what} needs all blocks to be in the same phase: use it with `Coupling::All`, `Vote` or `Consensus`"
    )]
    NarrowCoupling {
        /// What it is about.
        what: &'static str,
    },

    /// A [`Reduction`](crate::collective::Reduction) or a tally was read in the wrong phase.
    #[error(
        "the total of {reduction} was read in phase {phase}, where it is not ready: contribute to it in \
         the phase before, if only a zero, and read it before contributing again"
    )]
    UnreadyTotal {
        /// The argument's name.
        reduction: String,
        /// The phase of the read.
        phase: u32,
    },

    /// A block contributed to a tally twice in one phase.
    #[error(
        "a block put two values into {tally} in phase {phase}: combine them first, or use two tallies"
    )]
    RepeatedPut {
        /// The argument's name.
        tally: String,
        /// The phase.
        phase: u32,
    },

    /// Something was asked for inside [`Runner::record`](crate::Runner::record) that no replay could repeat.
    #[error("a recording cannot hold {what}: do that before or after `record`")]
    Unrecordable {
        /// What it was.
        what: &'static str,
    },

    /// A recording was given to another runner than its own.
    #[error("the recording was made by another runner: replay it with that one")]
    ForeignRecording,

    /// A solver or a runner and a replay of its jobs were enqueued at the same time.
    #[error(
        "a replay and a runner or solver that it recorded are being enqueued at once: let one call \
         return before the other starts"
    )]
    InUse,

    /// An algorithm cannot use its data. [`reason`](Self::reason) gives that as the algorithm's own type.
    #[error("{0}")]
    Algorithm(AnyReason),

    /// The driver limits the turns of loops, and the kernel needed more.
    #[error("the driver ended a loop of the kernel early, so its result is not to be trusted")]
    LoopsCut,

    /// Some blocks left no completion mark.
    #[error(
        "{finished} of {launched} launched blocks reached the end of the kernel: every lane of a block must \
         reach each of its syncs, and none may call `terminate!`"
    )]
    Incomplete {
        /// The blocks that left one.
        finished: u32,
        /// The blocks that should have.
        launched: u32,
    },

    /// A [`Watch`](crate::Watch) ended the run.
    #[error("the run was cancelled")]
    Cancelled,

    /// [`verify`](crate::verify) has found a fault.
    #[error("the program is faulty: {fault}")]
    FaultyProgram {
        /// The seed of [checking mode](crate::Options::checking) that showed it.
        seed: u64,
        /// What it is.
        fault: Fault,
    },

    /// [`verify`](crate::verify) could not check a computation.
    #[error("`verify` cannot check this, since {reason}")]
    Unverified {
        /// Why, and what to change.
        reason: String,
    },

    /// CubeCL or the driver failed, most often to compile a kernel.
    #[error("the device failed: {0}")]
    Device(String),
}

impl Error {
    pub(crate) fn device(cause: ServerError) -> Self {
        let root = root_of(&cause);
        let typed = match root {
            ServerError::Launch(LaunchError::TooManyResources(
                ResourceLimitError::SharedMemory { requested, max, .. },
            )) => Some(Self::KernelMemory {
                what: footprint::LOCAL,
                needed: *requested,
                available: max.saturating_sub(DRIVER_LOCAL_BYTES),
            }),
            ServerError::Launch(LaunchError::CompilationError(CompilationError::Validation {
                reason,
                ..
            })) => footprint::refusal(reason)
                .or_else(|| rule::refusal(reason).map(|line| Self::Misuse(line.into()))),
            _ => None,
        };
        typed.unwrap_or_else(|| Self::Device(root.to_string()))
    }

    /// Why `needed` bytes were not allocated.
    pub(crate) fn of_allocation(cause: ServerError, needed: u128) -> Self {
        match root_of(&cause) {
            ServerError::Io(IoError::OutOfMemory { .. } | IoError::BufferTooBig { .. }) => {
                Self::DeviceFull { needed }
            }
            _ => Self::device(cause),
        }
    }
}

/// CubeCL reports a failure on the buffers that it left unwritten, with the cause inside.
fn root_of(cause: &ServerError) -> &ServerError {
    match cause {
        ServerError::Unwritten { root, .. } => root_of(root),
        ServerError::Several { errors, .. } if errors.len() == 1 => root_of(&errors[0]),
        other => other,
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

/// Fails with [`Error::WrongLength`] unless `array` has as many elements as it needs.
pub fn check_length(array: &'static str, len: usize, needed: usize) -> Result<()> {
    match len == needed {
        true => Ok(()),
        false => Err(Error::WrongLength { array, len, needed }),
    }
}

fn bytes(count: u128) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(size, _)| count as f64 >= *size) {
        Some((size, unit)) => format!("{:.1} {unit}", count as f64 / size),
        None => format!("{count} bytes"),
    }
}

fn range(least: u64, most: u64) -> String {
    match least == most {
        true => least.to_string(),
        false => format!("from {least} to {most}"),
    }
}
