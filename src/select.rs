//! Picks a backend at run time.

use cubecl::prelude::Client;
use gridstep_algorithms::ranks::{Ranks, agree};
use gridstep_core::{Backend, Error, Limits, Queue, Result};
use std::fmt;
use std::str::FromStr;

/// The variable that [`AnyBackend::from_env`] reads.
const VARIABLE: &str = "GRIDSTEP_BACKEND";

/// One of this project's backends, whether or not it is in the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendKind {
    /// NVIDIA GPUs, with the feature `cuda` or `cuda-nvrtc`.
    Cuda,
    /// Vulkan, Metal and DirectX 12, with the feature `wgpu`.
    Wgpu,
    /// The CPU, with the feature `cpu`.
    Cpu,
}

impl BackendKind {
    /// All of them.
    pub const ALL: &[Self] = &[Self::Cuda, Self::Wgpu, Self::Cpu];

    /// The name by which it is asked for.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Wgpu => "wgpu",
            Self::Cpu => "cpu",
        }
    }

    /// How many devices it has. Fails, and says why, if it has none.
    pub fn count(self) -> Result<usize> {
        match self {
            #[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
            Self::Cuda => crate::CudaBackend::count(),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => crate::WgpuBackend::count(),
            #[cfg(feature = "cpu")]
            Self::Cpu => Ok(1),
            #[allow(unreachable_patterns)]
            _ => Err(self.not_built()),
        }
    }

    /// Opens its best device.
    pub fn open(self) -> Result<AnyBackend> {
        self.open_device(0)
    }

    /// Opens the device of this index, below [`count`](Self::count).
    pub fn open_device(self, index: usize) -> Result<AnyBackend> {
        let count = self.count()?;
        match self {
            #[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
            Self::Cuda => crate::CudaBackend::open_device(index).map(AnyBackend::new),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => crate::WgpuBackend::open_device(index).map(AnyBackend::new),
            #[cfg(feature = "cpu")]
            Self::Cpu if index == 0 => crate::CpuBackend::open().map(AnyBackend::new),
            _ => Err(self.unavailable(format!("there is no device {index} among {count}"))),
        }
    }

    /// Opens one of its best devices, and touches no other. Processes that count their turns from 0 take
    /// them one after another.
    pub fn open_in_turn(self, turn: usize) -> Result<AnyBackend> {
        self.open_device(turn % self.best_count()?)
    }

    /// Its devices, less an emulator if it has a real GPU too.
    fn best_count(self) -> Result<usize> {
        match self {
            #[cfg(feature = "wgpu")]
            Self::Wgpu => Ok(crate::WgpuBackend::gpu_count().max(1)),
            _ => self.count(),
        }
    }

    fn not_built(self) -> Error {
        self.unavailable(format!("this build lacks the `{self}` feature"))
    }

    fn unavailable(self, reason: String) -> Error {
        let backend = self.name();
        Error::Unavailable { backend, reason }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for BackendKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let named = Self::ALL
            .iter()
            .find(|kind| kind.name().eq_ignore_ascii_case(name));
        named
            .copied()
            .ok_or_else(|| Error::UnknownBackend { name: name.into() })
    }
}

/// A [`Backend`] that was chosen at run time.
#[derive(Clone, Debug)]
pub struct AnyBackend {
    queue: Queue,
}

impl AnyBackend {
    /// Forgets a backend's type.
    pub fn new(backend: impl Backend) -> Self {
        let queue = backend.queue().clone();
        Self { queue }
    }

    /// Uses a client of one of CubeCL's runtimes, on the stream that it has now.
    pub fn from_client(client: Client) -> Result<Self> {
        let runtime = client.name().split('<').next().unwrap_or_default();
        match runtime.parse::<BackendKind>()? {
            #[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
            BackendKind::Cuda => crate::CudaBackend::from_client(client).map(Self::new),
            #[cfg(feature = "wgpu")]
            BackendKind::Wgpu => crate::WgpuBackend::from_client(client).map(Self::new),
            #[cfg(feature = "cpu")]
            BackendKind::Cpu => crate::CpuBackend::from_client(client).map(Self::new),
            #[allow(unreachable_patterns)]
            kind => Err(kind.not_built()),
        }
    }

    /// The best device there is: a GPU through CUDA, a GPU through wgpu, or else the CPU.
    /// A GPU that is emulated in software is taken only by a build without the `cpu` feature.
    pub fn auto() -> Result<Self> {
        Self::auto_in_turn(0)
    }

    /// As [`auto`](Self::auto), for one of several processes that [take turns](BackendKind::open_in_turn).
    pub fn auto_in_turn(turn: usize) -> Result<Self> {
        Self::best(turn, |_| true)
    }

    /// As [`auto`](Self::auto), among the devices whose limits `suit` the work. If there is none, it is the best of all.
    ///
    /// ```
    /// let backend = gridstep::AnyBackend::auto_with(|limits| limits.float64)?;
    /// # Ok::<(), gridstep::Error>(())
    /// ```
    pub fn auto_with(suit: impl Fn(&Limits) -> bool) -> Result<Self> {
        Self::best(0, suit)
    }

    fn best(turn: usize, suit: impl Fn(&Limits) -> bool) -> Result<Self> {
        let (mut reasons, mut unsuited) = (Vec::new(), None);
        for kind in [BackendKind::Cuda, BackendKind::Wgpu, BackendKind::Cpu] {
            #[cfg(all(feature = "cpu", feature = "wgpu"))]
            if kind == BackendKind::Wgpu && !crate::WgpuBackend::has_gpu() {
                continue;
            }
            for later in 0..kind.best_count().unwrap_or(1) {
                match kind.open_in_turn(turn + later) {
                    Ok(backend) if suit(&backend.info().limits) => return Ok(backend),
                    Ok(backend) => _ = unsuited.get_or_insert(backend),
                    Err(error) => {
                        reasons.push(error.to_string());
                        break;
                    }
                }
            }
        }
        unsuited.ok_or_else(|| Error::Unavailable {
            backend: "auto",
            reason: reasons.join("; "),
        })
    }

    /// Every real device of every backend, for a [`Pool`](crate::schedule::Pool). CUDA's come first,
    /// so a card that wgpu sees too is used through CUDA.
    pub fn all() -> Vec<Self> {
        let devices = |&kind: &BackendKind| {
            (0..kind.count().unwrap_or(0)).filter_map(move |index| kind.open_device(index).ok())
        };
        let is_real = |backend: &Self| backend.info().limits.kind != crate::DeviceKind::Emulated;
        BackendKind::ALL
            .iter()
            .flat_map(devices)
            .filter(is_real)
            .collect()
    }

    /// The backend named `auto`, `cpu`, `wgpu` or `cuda`. If it is missing, the error says why.
    pub fn named(name: &str) -> Result<Self> {
        Self::named_in_turn(name, 0)
    }

    /// As [`named`](Self::named), for one of several ranks, all of which must call it. The ranks of a
    /// machine [take its devices in turn](BackendKind::open_in_turn), and if one gets none, [all fail](agree).
    pub fn named_for_rank(name: &str, ranks: &(impl Ranks + ?Sized)) -> Result<Self> {
        agree(ranks, Self::named_in_turn(name, ranks.local_rank()))
    }

    fn named_in_turn(name: &str, turn: usize) -> Result<Self> {
        match name.eq_ignore_ascii_case("auto") {
            true => Self::auto_in_turn(turn),
            false => name.parse::<BackendKind>()?.open_in_turn(turn),
        }
    }

    /// The backend that `GRIDSTEP_BACKEND` names, or [`auto`](Self::auto) if it names none.
    pub fn from_env() -> Result<Self> {
        Self::named(&name_in_env())
    }

    /// As [`from_env`](Self::from_env), for [one of several ranks](Self::named_for_rank).
    pub fn from_env_for_rank(ranks: &(impl Ranks + ?Sized)) -> Result<Self> {
        Self::named_for_rank(&name_in_env(), ranks)
    }
}

fn name_in_env() -> String {
    let name = std::env::var_os(VARIABLE).filter(|name| !name.is_empty());
    name.map_or("auto".into(), |name| name.to_string_lossy().into_owned())
}

impl Backend for AnyBackend {
    fn queue(&self) -> &Queue {
        &self.queue
    }
}
