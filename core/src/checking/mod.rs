//! Finds faulty programs, on any device.

mod finding;
pub(crate) mod race;
pub(crate) mod shadow;
pub(crate) mod state;
pub(crate) mod verify;

pub use finding::{Fault, Race};
pub use verify::verify;
