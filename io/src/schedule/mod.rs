//! The run times of tasks on unlike machines, and the machines' power.

mod power;
mod times;

pub use power::{Machine, POWER_ROLES, read_power};
pub use times::{FORMATS, Times, read_times};
