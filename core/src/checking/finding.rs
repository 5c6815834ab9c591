//! What [`verify`](crate::verify) finds.

use std::fmt;

/// The rule that a program has broken, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// One lane writes an element that another reads, with nothing to order the two.
    ReadRace(Race),
    /// Two lanes write different values to one element, with nothing to order the two.
    WriteRace(Race),
    /// A phase leaves out an element of a double buffer, which therefore goes back to an older value.
    Unwritten {
        /// The argument's name.
        buffer: String,
        /// The element.
        index: u32,
        /// The phase.
        phase: u32,
    },
    /// A phase reads the new half of a double buffer before it has written that element.
    EarlyRead {
        /// The argument's name.
        buffer: String,
        /// The element.
        index: u32,
        /// The phase.
        phase: u32,
    },
    /// The result depends on state that is not loaded and saved, or on how far blocks drift apart.
    Unsteady {
        /// An argument that ends with other contents in two runs.
        buffer: String,
        /// An element of it that does.
        index: u32,
        /// The phase of that element's last write. No other such element has an earlier one.
        phase: u32,
        /// The block that made that write.
        block: u32,
    },
    /// The result differs from run to run, though the plain stores that were traced do not.
    Differs,
}

/// Two accesses to one element. The first is a write.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Race {
    /// The argument's name.
    pub buffer: String,
    /// The element.
    pub index: u32,
    /// The phase. In a straight-line kernel, it is the number of grid-wide syncs before the accesses.
    pub phase: u32,
    /// The block of each access.
    pub blocks: [u32; 2],
    /// The lane of each access, in its block.
    pub lanes: [u32; 2],
}

impl Race {
    fn describe(&self, other_access: &str, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            buffer,
            index,
            phase,
            blocks: [block, other],
            lanes,
        } = self;
        write!(formatter, "in phase {phase}, ")?;
        if block == other {
            let [lane, other] = lanes;
            write!(
                formatter,
                "lane {lane} of block {block} writes {buffer}[{index}] and lane {other} {other_access}: put \
                 `G::storage_sync()` between the two, give each lane its own elements, or use an atomic"
            )
        } else {
            write!(
                formatter,
                "block {block} writes {buffer}[{index}] and block {other} {other_access}: put a phase or a \
                 `grid.sync()` between the two, read the `old` half of a double buffer, or use a reduction or \
                 an atomic"
            )
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ReadRace(race) => race.describe("reads it", formatter),
            Self::WriteRace(race) => race.describe("writes another value to it", formatter),
            Self::Unwritten { buffer, index, phase } => write!(
                formatter,
                "phase {phase} does not write {buffer}.new[{index}], so it goes back to an older value: copy it \
                 from `old` where it does not change"
            ),
            Self::EarlyRead { buffer, index, phase } => write!(
                formatter,
                "phase {phase} reads {buffer}.new[{index}] before it is written: read `old` in its place"
            ),
            Self::Unsteady { buffer, index, phase, block } => write!(
                formatter,
                "what block {block} writes to {buffer}[{index}] in phase {phase} changes from run to run: load \
                 and save all state, write local memory before reading it, and give messages enough slots"
            ),
            Self::Differs => formatter.write_str(
                "its result changes from run to run: look for an order that atomics decide, or for memory \
                 that is read before it is written",
            ),
        }
    }
}
