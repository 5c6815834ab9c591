//! The driver and the toolkit that compile kernels, and the cards that they can compile for.

use cudarc::{driver, nvrtc};
use std::fmt;
use std::path::PathBuf;

/// Chooses the compiler in a build that has both.
const VARIABLE: &str = "GRIDSTEP_CUDA_COMPILER";
/// PTX has loads and stores that acquire and release from this compute capability on.
pub(crate) const ORDERED_PTX: u32 = 70;
/// The first driver with all the calls that the server makes.
const OLDEST_DRIVER: Version = Version(11, 8);
/// Where toolkits are installed, if `CUDA_PATH` is not set.
const FOLDERS: [&str; 3] = ["/usr/local/cuda", "/opt/cuda", "/usr"];

/// A major and a minor version of CUDA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) i32, pub(crate) i32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compiler {
    Nvrtc(Version),
    #[cfg(feature = "llvm")]
    Llvm,
}

#[derive(Clone, Debug)]
pub(crate) struct Toolchain {
    pub(crate) compiler: Compiler,
    pub(crate) driver: Version,
    /// It has NVRTC's headers, and the libdevice that LLVM links. Few kernels need either.
    pub(crate) folder: Option<PathBuf>,
}

impl Version {
    /// As the driver writes it.
    #[cfg(feature = "llvm")]
    pub(crate) fn number(self) -> i32 {
        1000 * self.0 + 10 * self.1
    }

    pub(crate) fn of_driver() -> Option<Self> {
        let mut number = 0;
        // SAFETY: the first only tries to load the library. The second writes one integer, and needs no `cuInit`.
        unsafe {
            driver::sys::is_culib_present().then_some(())?;
            _ = driver::sys::cuDriverGetVersion(&mut number);
        }
        Some(Self(number / 1000, number % 1000 / 10))
    }

    pub(crate) fn of_nvrtc() -> Option<Self> {
        let mut own = Self(0, 0);
        // SAFETY: the first only tries to load the library, and the second writes two integers.
        unsafe {
            nvrtc::sys::is_culib_present().then_some(())?;
            _ = nvrtc::sys::nvrtcVersion(&mut own.0, &mut own.1);
        }
        Some(own)
    }
}

impl Toolchain {
    /// NVRTC where it is in the build and can be used, and otherwise LLVM. It opens no device.
    /// The error is the reason why there is neither.
    pub(crate) fn find() -> Result<Self, String> {
        let driver = Version::of_driver().ok_or("the NVIDIA driver's libcuda was not found")?;
        if driver < OLDEST_DRIVER {
            return Err(format!(
                "the driver is for CUDA {driver}; update it to {OLDEST_DRIVER} or later"
            ));
        }
        let compiler = match std::env::var(VARIABLE).unwrap_or_default().as_str() {
            "nvrtc" => find_nvrtc(driver),
            "llvm" => find_llvm(),
            "" => find_nvrtc(driver).or_else(|reason| find_llvm().or(Err(reason))),
            other => Err(format!(
                "{VARIABLE} is {other:?}, and must be nvrtc or llvm"
            )),
        }?;
        let is_toolkit = |folder: &PathBuf| folder.join("include/cuda_fp16.h").is_file();
        let folder = (std::env::var_os("CUDA_PATH").map(PathBuf::from))
            .or_else(|| FOLDERS.map(PathBuf::from).into_iter().find(is_toolkit));
        Ok(Self {
            compiler,
            driver,
            folder: folder.and_then(|folder| folder.canonicalize().ok()),
        })
    }
}

fn find_nvrtc(driver: Version) -> Result<Compiler, String> {
    if !cfg!(feature = "nvrtc") {
        return Err("this build lacks the `cuda-nvrtc` feature".into());
    }
    let own = Version::of_nvrtc().ok_or(
        "this build compiles kernels with NVRTC, and the CUDA toolkit's libnvrtc was not found",
    )?;
    match own.0 > driver.0 {
        true => Err(too_new(own, driver, &driver.0.to_string())),
        false => Ok(Compiler::Nvrtc(own)),
    }
}

fn find_llvm() -> Result<Compiler, String> {
    #[cfg(feature = "llvm")]
    return Ok(Compiler::Llvm);
    #[cfg(not(feature = "llvm"))]
    Err("this build lacks the `cuda` feature, which compiles kernels with LLVM".into())
}

/// `suited` is the newest toolkit that would do.
pub(crate) fn too_new(nvrtc: Version, driver: Version, suited: &str) -> String {
    format!(
        "NVRTC {nvrtc} is newer than the driver, which is for CUDA {driver} and cannot load its \
         kernels; update the driver, or use the NVRTC of CUDA {suited}"
    )
}

/// Refuses a card for which NVRTC could compile no kernel.
pub(crate) fn check_nvrtc(index: usize, capability: u32) -> Result<(), String> {
    let targets = nvrtc_targets();
    let reason = if capability < ORDERED_PTX {
        "and the barrier of `cuda-nvrtc` needs 7.0; use the wgpu backend, or build with the \
         `cuda` feature in place of `cuda-nvrtc`"
    } else if !targets.is_empty() && !targets.contains(&(capability as i32)) {
        "for which this NVRTC cannot compile; install a CUDA toolkit that supports the card, or \
         use the wgpu backend"
    } else {
        return Ok(());
    };
    let (major, minor) = (capability / 10, capability % 10);
    Err(format!(
        "device {index} has compute capability {major}.{minor}, {reason}"
    ))
}

/// The compute capabilities that the installed NVRTC knows, or none if it does not say.
fn nvrtc_targets() -> Vec<i32> {
    let mut count = 0;
    // SAFETY: the library is there, and it writes one integer.
    _ = unsafe { nvrtc::sys::nvrtcGetNumSupportedArchs(&mut count) };
    let mut targets = vec![0; count.try_into().unwrap_or(0)];
    if !targets.is_empty() {
        // SAFETY: it writes as many integers as it has just said.
        _ = unsafe { nvrtc::sys::nvrtcGetSupportedArchs(targets.as_mut_ptr()) };
    }
    targets
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.compiler {
            Compiler::Nvrtc(own) => write!(formatter, "nvrtc{own}-driver{}", self.driver),
            #[cfg(feature = "llvm")]
            Compiler::Llvm => write!(formatter, "llvm-driver{}", self.driver),
        }
    }
}
