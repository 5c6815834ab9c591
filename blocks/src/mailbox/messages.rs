//! A mailbox as a parameter of a program.

use super::Ring;
use gridstep_core::element::Number;
use gridstep_core::prelude::*;
use gridstep_core::refuse;
use gridstep_core::{ArgsOf, Argument, Resident, Supplied};

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Neighbourhood {
    layout: [u32; 3],
    /// The messages that a block keeps.
    slots: u32,
    is_left_only: bool,
}

#[doc(hidden)]
#[arguments]
pub struct MailboxMemory<T: Numeric> {
    #[scratch]
    messages: &mut [T],
    len: usize,
    #[comptime]
    around: Neighbourhood,
}

/// A `#[resident]` parameter of a program, for which the job has the length of a message.
///
/// Any lane may send and receive any element. Offsets are -1, 0 or 1, and known at compile time.
#[derive(CubeType)]
pub struct Mailbox<T: Numeric> {
    messages: Box<[T]>,
    len: usize,
    block: u32,
    phase: u32,
    #[cube(comptime)]
    around: Neighbourhood,
}

#[cube]
impl<T: Numeric> Mailbox<T> {
    /// Writes an element of this phase's message.
    pub fn send(&mut self, index: usize, value: T) {
        let start = self.start(self.block, self.phase);
        let end = start + self.len;
        let message = &mut self.messages[start..end];
        message[index] = value;
    }

    /// An element of the last message of the block so far on along the last axis.
    pub fn receive_1d(&self, #[comptime] columns: i32, index: usize) -> T {
        self.receive_3d(0i32, 0i32, columns, index)
    }

    /// The same along the last two axes.
    pub fn receive_2d(&self, #[comptime] rows: i32, #[comptime] columns: i32, index: usize) -> T {
        self.receive_3d(0i32, rows, columns, index)
    }

    /// The same along all three.
    pub fn receive_3d(
        &self,
        #[comptime] layers: i32,
        #[comptime] rows: i32,
        #[comptime] columns: i32,
        index: usize,
    ) -> T {
        let (offset, around) = comptime!(([layers, rows, columns], self.around));
        admit(offset, around);
        let (mut own, mut sender) = (self.block, 0u32);
        #[unroll]
        for turn in 0..3usize {
            let blocks = comptime!(around.layout[2 - turn]);
            let stride = comptime!(around.layout[3 - turn..].iter().product::<u32>());
            sender += (own + comptime!(blocks.wrapping_add_signed(offset[2 - turn].signum())))
                % blocks
                * stride;
            own /= blocks;
        }
        let mut value = T::from_int(0);
        if self.phase > 0 && self.block >= comptime!(u32::from(around.is_left_only)) {
            let start = self.start(sender, self.phase - 1);
            let message = &self.messages[start..start + self.len];
            value = message[index];
        }
        value
    }

    fn start(&self, block: u32, phase: u32) -> usize {
        let slots = comptime!(self.around.slots);
        (block * slots + phase % slots) as usize * self.len
    }
}

#[cube]
#[allow(unused_variables)]
fn admit(#[comptime] offset: [i32; 3], #[comptime] around: Neighbourhood) {
    intrinsic!(|scope| {
        let is_left = offset == [0, 0, -1] && around.layout[..2] == [1, 1];
        if offset.iter().any(|own| own.abs() > 1) || (around.is_left_only && !is_left) {
            refuse(
                scope,
                &format!(
                    "a mailbox is read at the offset {offset:?}, for which the coupling does not wait: offsets \
                 are -1, 0 or 1, and only -1 in a row of blocks under `Coupling::Left`"
                ),
            );
        }
    })
}

impl<T: Number> Supplied for Mailbox<T> {
    type Args = MailboxMemory<T>;
    type Host<'a> = usize;

    fn bind(&len: &usize, bind: &mut Binder) -> ArgsOf<MailboxMemory<T>> {
        let shape = bind.shape();
        let lead = match shape.coupling {
            Coupling::Left { lead } => Some(lead),
            _ => None,
        };
        let ring = Ring {
            lead: lead.unwrap_or(0),
        };
        let memory = HostMailboxMemory::<T> {
            messages: ring.total_slots(shape.blocks as usize).saturating_mul(len),
            len,
            around: Neighbourhood {
                layout: shape.layout(),
                slots: ring.block_slots(),
                is_left_only: lead.is_some(),
            },
        };
        MailboxMemory::<T>::bind(&memory, bind)
    }
}

#[cube]
impl<T: Number> Resident for Mailbox<T> {
    fn declare<G: Grid>(args: &MailboxMemory<T>, #[comptime] _nth: usize) -> Mailbox<T> {
        Mailbox::<T> {
            // SAFETY: a kernel's arguments live as long as the kernel, and only this mailbox uses these.
            messages: unsafe { args.messages.as_boxed_unchecked() },
            len: args.len,
            block: 0u32,
            phase: 0u32,
            around: comptime!(args.around),
        }
    }

    fn begin<G: Grid>(this: &mut Mailbox<T>, at: &Step) {
        this.block = at.block;
        this.phase = at.phase;
    }

    fn load<G: Grid>(_this: &mut Mailbox<T>, _at: &Step) {}
    fn open<G: Grid>(_this: &mut Mailbox<T>, _at: &Step) {}
    fn end<G: Grid>(_this: &mut Mailbox<T>, _at: &Step) {}
    fn close<G: Grid>(_this: &mut Mailbox<T>, _at: &mut Step) {}
    fn save<G: Grid>(_this: &Mailbox<T>, _args: &mut MailboxMemory<T>, _at: &Step) {}
}
