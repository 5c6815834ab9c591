//! The grid barrier, the one driver, and the traits that a backend implements.
//!
//! This crate names no runtime. Applications use it through `gridstep`, which adds the backends
//! and the algorithms; a new backend or algorithm needs this crate alone.
//!
//! - [`program`](macro@program): makes either of the next two from a device function.
//! - [`Program`] and [`Job`]: an algorithm as phases of blocks, which runs in every [`Way`].
//! - [`Kernel`] and [`KernelJob`]: straight-line code with `grid.sync()`.
//! - [`Runner`]: launches either, and checks what the device left behind.
//! - [`Backend`], [`Buffer`], [`Grid`] and [`barrier::Barrier`]: what differs between devices.

mod argument;
mod backend;
pub mod barrier;
mod bounds;
mod buffer;
mod checking;
pub mod collective;
mod control;
mod device;
mod direct;
mod download;
mod driver;
pub mod element;
mod error;
#[cfg(target_os = "linux")]
mod exit;
mod fault;
mod footprint;
mod gate;
mod grid;
pub mod halves;
mod host_buffer;
mod ir;
pub mod kept;
mod kernel;
mod later;
mod loan;
pub mod loops;
pub mod math;
pub mod order;
mod own_server;
pub mod prelude;
mod program;
mod queue;
pub mod racy;
mod reason;
mod repair;
mod rule;
mod run;
pub mod serving;
mod shape;
mod signal;
mod transfer;
mod value;

pub use argument::{
    Argument, Declared, DeclaredSize, DoubleBuffer, DoubleSlice, DoubleSliceExpand, Resident,
    Stored, Supplied,
};
pub use backend::Backend;
pub use bounds::Bounds;
pub use buffer::{Buffer, DeviceBuffer};
pub use bytemuck::Pod;
pub use checking::{Fault, Race, verify};
pub use device::{DeviceInfo, DeviceKind, Limits, Pace, Waiting};
pub use direct::{Direct, Parameters};
pub use download::Download;
pub use error::{Error, Result, check_length, check_range};
pub use grid::{Grid, kernels_compiled};
pub use gridstep_macros::{arguments, cube, program};
pub use half::{bf16, f16};
pub use host_buffer::{HostBuffer, HostMemory};
pub use kernel::{Group, GroupExpand, Kernel, KernelJob};
pub use loan::Loan;
pub use own_server::OwnServer;
pub use program::{ArgsOf, Job, Program, Stateless, Step, StepExpand};
pub use queue::Queue;
pub use reason::{AnyReason, Reason};
pub use rule::{Rule, refuse};
pub use run::{
    Binder, Meter, Options, Progress, Recording, Report, Runner, Watch, Way, until, watch, watch_if,
};
pub use shape::{Coupling, Shape};
pub use signal::{SignalCode, Signals};
pub use transfer::Lend;
