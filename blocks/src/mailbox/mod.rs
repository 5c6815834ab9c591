//! Messages between neighbouring blocks.
//!
//! # Contract
//! - In each phase a block writes one message, of a length that the job gives. In the next phase its neighbours
//!   can read it. The wait between phases orders the two, so no flag or atomic is needed.
//! - Neighbours are the blocks at most one away along each axis of the shape's
//!   [`layout`](gridstep_core::Shape::layout), round its ends too. With
//!   [`Shape::with_neighbours`](gridstep_core::Shape::with_neighbours), a block waits for no others.
//! - Under [`Coupling::Left`](gridstep_core::Coupling::Left), only the block one below can be read, and block 0 gets zeros.
//! - In phase 0 all messages are zeros. An element that the phase before did not send is unspecified.
//!
//! # Example
//! ```
//! use gridstep::blocks::mailbox::Mailbox;
//! use gridstep::prelude::*;
//!
//! /// Passes each block's value to the next.
//! #[program]
//! fn rotate<G: Grid>(values: &mut [u32], #[resident] mail: &mut Mailbox<u32>, at: &Step) {
//!     if at.phase > 0 {
//!         values[at.block as usize] = mail.receive_1d(-1, 0usize);
//!     }
//!     mail.send(0usize, values[at.block as usize]);
//! }
//!
//! fn main() -> gridstep::Result<()> {
//!     let backend = AnyBackend::from_env()?;
//!     let job = Rotate {
//!         values: &mut backend.upload(&[1, 2, 3, 4])?,
//!         mail: 1,
//!         shape: Shape::new(4, 1, 3).with_neighbours([1, 1, 4]),
//!     };
//!     backend.run(&job, &Options::default())?;
//!     assert_eq!(job.values.download()?, [3, 4, 1, 2]);
//!     Ok(())
//! }
//! ```

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

mod messages;
mod ring;

pub use messages::{Mailbox, MailboxExpand};
pub use ring::{Ring, slots};
