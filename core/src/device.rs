//! A device as plain data, so that a plan for it can be made and tested without it.

use crate::{Way, f16};
use cubecl::ir::Type;
use cubecl::ir::features::{AtomicUsage, Plane, TypeUsage};
use cubecl::prelude::*;
use std::time::Duration;

/// Local memory that the driver keeps for itself, alignment included.
pub(crate) const DRIVER_LOCAL_BYTES: usize = 256;

/// The bits in a word of a ballot.
const MOST_PLANE_LANES: u32 = 32;

/// Which device this is, and what is safe on it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The backend's name: `cpu`, `wgpu` or `cuda` for those of this project.
    pub backend: &'static str,
    /// What the driver calls the device.
    pub name: String,
    /// The driver and its version, where the backend knows them.
    pub driver: String,
    /// What compiles its kernels, such as `nvrtc`, `llvm`, `spirv` or `wgsl`.
    pub compiler: &'static str,
    /// Whether its blocks may wait for each other.
    pub waiting: Waiting,
    /// What fits on it.
    pub limits: Limits,
    /// How fast it is, roughly.
    pub pace: Pace,
}

/// What kind of hardware runs the blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU. A block has many lanes.
    #[default]
    Gpu,
    /// A GPU emulated on the CPU, such as lavapipe.
    Emulated,
    /// The CPU. A block is a thread, with one lane.
    Cpu,
}

/// Whether blocks may spin on a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Waiting {
    /// They may, and do by default.
    Preferred,
    /// They may, when a run asks for it by its [`Way`].
    OnRequest,
    /// They may not, for the reason given.
    Unsafe(&'static str),
}

/// What fits on a device. The default is a small GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The kind of hardware.
    pub kind: DeviceKind,
    /// Multiprocessors or cores: a good number of large blocks to plan. No wait relies on it.
    pub multiprocessors: u32,
    /// The most blocks that are invited to wait for each other.
    pub max_present: u32,
    /// The most lanes in a block.
    pub max_lanes: u32,
    /// The neighbouring lanes that can exchange values and wait for each other without the rest of
    /// their block. It is one unless the backend vouches for more.
    pub plane_lanes: u32,
    /// The most lanes that the hardware runs as one. Where that is more than a plane, several planes share them.
    pub hardware_lanes: u32,
    /// The most block-local memory that a program may declare. More fails with
    /// [`Error::KernelMemory`](crate::Error::KernelMemory).
    pub local_bytes: usize,
    /// All of the device's memory.
    pub memory_bytes: u64,
    /// The largest buffer.
    pub buffer_bytes: u64,
    /// A slice must start at a multiple of this many bytes to be bound to a launch.
    pub alignment: u64,
    /// Where the driver cuts loops short: how many turns all loops of a launch may take together.
    pub loop_turns: Option<u32>,
    /// Whether kernels can compute with `u64` and `i64`.
    pub int64: bool,
    /// Whether they do so with pairs of 32-bit words, so that a plan gains nothing from them.
    pub int64_is_emulated: bool,
    /// Whether kernels can use every operation of `Atomic<u64>` on buffers.
    pub atomic64: bool,
    /// Whether kernels can compute with `f64`.
    pub float64: bool,
    /// Whether kernels can read and write buffers of [`f16`](struct@f16).
    pub float16: bool,
    /// Whether kernels can read and write buffers of `u16`, and so of the bits of `bf16`.
    pub int16: bool,
    /// Whether each operation of [`halves`](crate::halves) is one instruction.
    pub packed16: bool,
}

/// Rough speeds, which size windows and time-outs. They never change a result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pace {
    /// The unit of [`Order::pause`](crate::barrier::Order::pause): the least that a poll takes.
    pub tick: Duration,
    /// How long the roll call stays open for blocks that have not started yet.
    pub roll_call: Duration,
    /// A phase that does nothing.
    pub barrier: Duration,
    /// The least work that is handed to the device before the host waits. Less goes along with that wait.
    pub submission: Duration,
    /// Units of [`Shape::work`](crate::Shape::work) that one multiprocessor does in a second.
    pub work_per_second: f64,
}

impl DeviceInfo {
    /// What CubeCL reports of a device. Waiting starts out as unsafe; a backend corrects that, and
    /// whatever else it knows better.
    pub fn of(client: &Client, backend: &'static str, kind: DeviceKind) -> Self {
        let properties = client.properties();
        let (hardware, memory) = (&properties.hardware, &properties.memory);
        let assumed = Limits::default();
        let multiprocessors = hardware
            .num_streaming_multiprocessors
            .or(hardware.num_cpu_cores)
            .unwrap_or(assumed.multiprocessors);
        let stores = |element| properties.type_usage(element).contains(TypeUsage::Buffer);
        let mut limits = Limits {
            kind,
            max_lanes: hardware.max_units_per_cube.min(hardware.max_cube_dim.0),
            local_bytes: (hardware.max_shared_memory_size).saturating_sub(DRIVER_LOCAL_BYTES),
            memory_bytes: memory.max_memory().unwrap_or(memory.max_page_size),
            buffer_bytes: memory.max_page_size,
            alignment: memory.alignment,
            int64: properties.supports_type(u64::elem_type_native()),
            atomic64: properties.atomic_type_usage(Type::atomic(u64::elem_type_native()))
                == AtomicUsage::all(),
            float64: properties.supports_type(f64::elem_type_native()),
            float16: stores(f16::elem_type_native()),
            int16: stores(u16::elem_type_native()),
            ..assumed
        };
        limits.set_multiprocessors(multiprocessors);
        Self {
            backend,
            name: properties.identity.name.clone(),
            driver: String::new(),
            compiler: client.name(),
            waiting: Waiting::Unsafe("its backend does not vouch for it"),
            limits,
            pace: Pace::of(kind),
        }
    }

    /// Lets kernels use planes, if `client` has them. The caller vouches that each is a run of neighbouring lanes.
    ///
    /// A plane has the narrowest width that the driver may choose, and at most 32 lanes.
    pub fn trust_planes(&mut self, client: &Client) {
        let (hardware, plane) = (&client.properties().hardware, client.features().plane);
        if plane.contains(Plane::Ops) && plane.contains(Plane::Sync) {
            self.limits.plane_lanes = hardware.plane_size_min.clamp(1, MOST_PLANE_LANES);
            self.limits.hardware_lanes = hardware.plane_size_max;
        }
    }

    /// The ways of running that are safe here.
    pub fn ways(&self) -> &'static [Way] {
        match self.waiting {
            Waiting::Unsafe(_) => &[Way::Relaunch],
            _ => &[Way::Persistent, Way::Crowded, Way::Relaunch],
        }
    }
}

impl Limits {
    /// Whether the device has instructions for `u64` and `i64`.
    pub fn has_native_int64(&self) -> bool {
        self.int64 && !self.int64_is_emulated
    }

    /// Sets the number of multiprocessors, and [`max_present`](Self::max_present) to suit it.
    pub fn set_multiprocessors(&mut self, count: u32) {
        self.multiprocessors = count.max(1);
        self.max_present = match self.kind {
            // Eight blocks of 256 lanes fill a multiprocessor.
            DeviceKind::Gpu => self.multiprocessors.saturating_mul(8),
            DeviceKind::Emulated | DeviceKind::Cpu => self.multiprocessors,
        };
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            kind: DeviceKind::Gpu,
            multiprocessors: 32,
            max_present: 256,
            max_lanes: 256,
            plane_lanes: 1,
            hardware_lanes: 1,
            local_bytes: (16 << 10) - DRIVER_LOCAL_BYTES,
            memory_bytes: 1 << 30,
            buffer_bytes: 128 << 20,
            alignment: 256,
            loop_turns: None,
            int64: false,
            int64_is_emulated: false,
            atomic64: false,
            float64: false,
            float16: false,
            int16: false,
            packed16: false,
        }
    }
}

impl Pace {
    pub(crate) fn of(kind: DeviceKind) -> Self {
        let (tick_ns, roll_call_us, barrier_us, work_per_second) = match kind {
            DeviceKind::Gpu => (250, 25, 2, 4e9),
            DeviceKind::Emulated => (20, 20_000, 100, 1e8),
            DeviceKind::Cpu => (1_000, 10_000, 1, 2e9),
        };
        Self {
            tick: Duration::from_nanos(tick_ns),
            roll_call: Duration::from_micros(roll_call_us),
            barrier: Duration::from_micros(barrier_us),
            submission: Duration::ZERO,
            work_per_second,
        }
    }

    /// `time` in ticks, rounded up, and low enough for a waiter to count past it.
    pub(crate) fn ticks(&self, time: Duration) -> u32 {
        let ticks = time.as_nanos().div_ceil(self.tick.as_nanos().max(1));
        ticks.min(u128::from(u32::MAX - (1 << 24))) as u32
    }
}
