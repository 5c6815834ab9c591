//! `gridstep devices`.

use crate::common::Common;
use crate::error::Result;
use crate::output::Outputs;
use gridstep::{AnyBackend, Backend, BackendKind, DeviceKind};
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
struct Record {
    backend: &'static str,
    available: bool,
    name: Option<String>,
    /// The ways that are safe.
    sync: Vec<String>,
    #[serde(flatten)]
    detail: Detail,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail {
    Present {
        kind: &'static str,
        compiler: &'static str,
        barriers: Vec<&'static str>,
        limits: Limits,
    },
    Missing {
        reason: String,
    },
}

#[derive(Serialize)]
pub(crate) struct Limits {
    multiprocessors: u32,
    max_lanes: u32,
    plane_lanes: u32,
    local_bytes: usize,
    memory_bytes: u64,
    buffer_bytes: u64,
    loop_turns: Option<u32>,
    int64: bool,
    int64_is_emulated: bool,
    atomic64: bool,
    float64: bool,
    float16: bool,
}

impl Limits {
    pub(crate) fn of(limits: &gridstep::Limits) -> Self {
        Self {
            multiprocessors: limits.multiprocessors,
            max_lanes: limits.max_lanes,
            plane_lanes: limits.plane_lanes,
            local_bytes: limits.local_bytes,
            memory_bytes: limits.memory_bytes,
            buffer_bytes: limits.buffer_bytes,
            loop_turns: limits.loop_turns,
            int64: limits.int64,
            int64_is_emulated: limits.int64_is_emulated,
            atomic64: limits.atomic64,
            float64: limits.float64,
            float16: limits.float16,
        }
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types = [
            (self.float16, "f16"),
            (true, "f32"),
            (self.float64, "f64"),
            (
                self.int64,
                if self.int64_is_emulated {
                    "i64 from 32-bit words"
                } else {
                    "i64"
                },
            ),
            (self.atomic64, "64-bit atomics"),
        ];
        write!(
            formatter,
            "multiprocessors: {}; lanes: {}; plane: {}; local memory: {} KiB; memory: {:.1} GB; types: {}",
            self.multiprocessors,
            self.max_lanes,
            self.plane_lanes,
            self.local_bytes >> 10,
            self.memory_bytes as f64 / 1e9,
            Vec::from_iter(types.iter().filter(|own| own.0).map(|own| own.1)).join(", "),
        )
    }
}

pub(crate) fn run(common: &Common) -> Result<()> {
    let outputs = Outputs::for_records(common)?;
    let mut records = Vec::new();
    for &kind in BackendKind::ALL {
        if common.kind().is_some_and(|named| named != kind) {
            continue;
        }
        let devices = match kind.count() {
            Ok(count) => (0..count).map(|index| kind.open_device(index)).collect(),
            Err(error) if common.kind().is_some() => return Err(error.into()),
            Err(error) => vec![Err(error)],
        };
        for device in devices {
            let record = device.map_or_else(
                |error| Record::missing(kind, error),
                |device| Record::of(&device),
            );
            records.push(record);
        }
    }
    outputs.write_records(common, &records)
}

impl Record {
    fn of(backend: &AnyBackend) -> Self {
        let info = backend.info();
        let limits = &info.limits;
        Self {
            backend: info.backend,
            available: true,
            name: Some(info.name.clone()),
            sync: info.ways().iter().map(ToString::to_string).collect(),
            detail: Detail::Present {
                kind: match limits.kind {
                    DeviceKind::Cpu => "cpu",
                    DeviceKind::Emulated => "emulated",
                    _ => "gpu",
                },
                compiler: info.compiler,
                barriers: backend.barriers(),
                limits: Limits::of(limits),
            },
        }
    }

    fn missing(kind: BackendKind, error: gridstep::Error) -> Self {
        let reason = match error {
            gridstep::Error::Unavailable { reason, .. } => reason,
            other => other.to_string(),
        };
        Self {
            backend: kind.name(),
            available: false,
            name: None,
            sync: Vec::new(),
            detail: Detail::Missing { reason },
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:<5} ", self.backend)?;
        match &self.detail {
            Detail::Missing { reason } => write!(formatter, "unavailable: {reason}"),
            Detail::Present {
                kind,
                compiler,
                limits,
                ..
            } => write!(
                formatter,
                "{} ({kind}, {compiler}); sync: {}; {limits}",
                self.name.as_deref().unwrap_or_default(),
                self.sync.join(", "),
            ),
        }
    }
}
