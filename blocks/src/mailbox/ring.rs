//! The slots of messages to the right neighbour, for a program that lays out its own buffer.

use gridstep_core::prelude::*;

/// The slots that each block's messages use in turn under [`Coupling::Left`], where blocks drift apart. Pass it
/// to a kernel as a `#[comptime]` value.
///
/// A block numbers its messages, and sends one in a phase. Its neighbour must receive that message in the next
/// phase. The caller owns the buffer, and decides how long a slot is and which lanes fill it.
///
/// ```
/// use gridstep_blocks::mailbox::Ring;
///
/// let ring = Ring { lead: 2 };
/// assert_eq!(ring.coupling(), gridstep::Coupling::Left { lead: 2 });
/// assert_eq!(ring.total_slots(10), 40);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ring {
    /// How many phases a block may run ahead of its right neighbour.
    pub lead: u32,
}

impl Ring {
    /// The loosest coupling under which no message is overwritten before it is read.
    pub const fn coupling(self) -> Coupling {
        Coupling::Left { lead: self.lead }
    }

    /// The slots of one block: one that is being written, one that is being read, and one for each phase
    /// of the lead.
    pub const fn block_slots(self) -> u32 {
        self.lead + 2
    }

    /// The slots that the buffer needs for so many blocks.
    pub const fn total_slots(self, blocks: usize) -> usize {
        blocks * self.block_slots() as usize
    }
}

/// The slot from which `block` receives the message with this number, and the slot to which it sends its own
/// with the same number. Any lane may call this alone.
///
/// Nobody sends to the first block. The last block must not send, since its slot is past the buffer's end.
#[cube]
pub fn slots(block: u32, message: u32, #[comptime] ring: Ring) -> (u32, u32) {
    let len = comptime!(ring.block_slots());
    let from = block * len + message % len;
    (from, from + len)
}
