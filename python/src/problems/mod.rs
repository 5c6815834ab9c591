//! The calls that take their data from the host. Each result becomes a dictionary.
//!
//! Arrays are copied while the GIL is held, so that no other thread changes them between a check and their use.

mod alignment;
mod loads;
mod ocean;
mod packing;

pub(crate) use alignment::align;
pub(crate) use loads::{plan, split};
pub(crate) use ocean::{assimilate, draw_map, observed_columns};
pub(crate) use packing::knapsack;
