//! Spreads independent jobs over unlike devices, for time or for energy, and measures the joules.
//!
//! - [`plan`](fn@plan) places the tasks of a [`Table`] of run times, and [`trade_off`] gives the whole
//!   curve of time against energy. They need no device.
//! - A [`Pool`] runs [`Job`]s on real backends by such a plan, and learns their times.
//! - [`energy`] reads the counters of GPUs and CPUs.
//!
//! ```
//! # use gridstep_schedule::{Options, Table, plan};
//! let table = Table::new(2, vec![3.0, 5.0, 2.0, 2.0, 4.0, f64::INFINITY])?;
//! let best = plan(&table, &Options::default())?;
//! assert_eq!((best.assignment, best.makespan), (vec![1, 0, 0], 6.0));
//! # Ok::<(), gridstep_schedule::Error>(())
//! ```

pub mod energy;
mod plan;
mod pool;

pub use plan::{
    Error, Heuristic, MAX_CELLS, MAX_QUADRATIC_TASKS, Objective, Options, Plan, Power, State,
    Table, plan, trade_off,
};
pub use pool::{Bottleneck, Done, Job, JobError, Pool};
