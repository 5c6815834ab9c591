//! The limits of devices that are not at hand.

use crate::unavailable;
use gridstep_core::{Error, Result};
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

const VARIABLE: &str = "GRIDSTEP_PROFILE";

/// A kind of GPU to whose limits an adapter can be held, to try a program for it.
///
/// The figures are those that wgpu publishes for each kind. Where the adapter has less, its own limit holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// The least that WebGPU allows.
    WebGpu,
    /// Apple's M series, through Metal.
    Apple,
    /// AMD's RDNA, whose waves have 32 or 64 lanes.
    Amd32,
    /// AMD's GCN and Vega, whose waves have 64.
    Amd64,
    /// Intel's Arc, Iris Xe and UHD, whose subgroups have 8 to 32 lanes.
    Intel,
}

/// From `limits.rs` of wgpu-core 30 and, for Apple's bindings and integers, its Metal adapter.
pub(crate) struct Figures {
    pub(crate) lanes: u32,
    pub(crate) local_bytes: u32,
    pub(crate) bindings: u32,
    pub(crate) buffer_bytes: u64,
    pub(crate) subgroups: Option<RangeInclusive<u32>>,
    pub(crate) int64: bool,
    pub(crate) float64: bool,
    pub(crate) float16: bool,
    pub(crate) takes_spirv: bool,
}

impl Profile {
    /// All of them.
    pub const ALL: &[Self] = &[
        Self::WebGpu,
        Self::Apple,
        Self::Amd32,
        Self::Amd64,
        Self::Intel,
    ];

    /// The name by which it is asked for.
    pub fn name(self) -> &'static str {
        match self {
            Self::WebGpu => "webgpu",
            Self::Apple => "apple",
            Self::Amd32 => "amd32",
            Self::Amd64 => "amd64",
            Self::Intel => "intel",
        }
    }

    /// The one that `GRIDSTEP_PROFILE` names, if it is set.
    pub fn from_env() -> Result<Option<Self>> {
        let name = std::env::var_os(VARIABLE).filter(|name| !name.is_empty());
        name.map(|name| name.to_string_lossy().parse()).transpose()
    }

    pub(crate) fn figures(self) -> Figures {
        let rdna = Figures {
            lanes: 1024,
            local_bytes: 32 << 10,
            bindings: 16,
            buffer_bytes: 1 << 30,
            subgroups: Some(32..=64),
            int64: true,
            float64: true,
            float16: true,
            takes_spirv: true,
        };
        match self {
            Self::WebGpu => Figures {
                lanes: 256,
                local_bytes: 16 << 10,
                bindings: 8,
                buffer_bytes: 128 << 20,
                subgroups: None,
                int64: false,
                float64: false,
                float16: false,
                takes_spirv: false,
            },
            Self::Apple => Figures {
                bindings: 29,
                subgroups: Some(32..=32),
                float64: false,
                takes_spirv: false,
                ..rdna
            },
            Self::Amd32 => rdna,
            Self::Amd64 => Figures {
                local_bytes: 64 << 10,
                subgroups: Some(64..=64),
                ..rdna
            },
            Self::Intel => Figures {
                buffer_bytes: 512 << 20,
                subgroups: Some(8..=32),
                float64: false,
                ..rdna
            },
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = (Self::ALL.iter()).find(|own| own.name().eq_ignore_ascii_case(name));
        named.copied().ok_or_else(|| {
            let names = Vec::from_iter(Self::ALL.iter().map(|own| own.name())).join(", ");
            unavailable(format!(
                "there is no profile {name:?}; {VARIABLE} takes one of {names}"
            ))
        })
    }
}
