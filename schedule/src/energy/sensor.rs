//! The counters of NVIDIA's GPUs and of Linux's CPUs. They are only read.

use super::Error;
use gridstep_core::{Backend, DeviceKind};
use nvml_wrapper::Nvml;
use std::path::{Path, PathBuf};

const POWERCAP: &str = "/sys/class/powercap";

/// A counter of energy. It may advance in steps.
pub trait Sensor: Send + 'static {
    /// The joules since some fixed time.
    fn joules(&mut self) -> Result<f64, Error>;
}

pub(super) fn of(backend: &impl Backend) -> Result<Box<dyn Sensor>, Error> {
    if backend.info().limits.kind != DeviceKind::Gpu {
        return Ok(Box::new(Rapl::open(POWERCAP.as_ref())?));
    }
    let address = (backend.queue().card())
        .and_then(|card| card.pci_address)
        .ok_or_else(|| unavailable("the GPU has no PCI address"))?;
    let nvml = Nvml::init().map_err(|cause| unavailable(format!("NVML cannot start: {cause}")))?;
    Ok(Box::new(Card {
        nvml,
        address: address.to_string(),
    }))
}

fn unavailable(reason: impl Into<String>) -> Error {
    Error::Unavailable {
        reason: reason.into(),
    }
}

struct Card {
    nvml: Nvml,
    address: String,
}

impl Sensor for Card {
    fn joules(&mut self) -> Result<f64, Error> {
        let device = self.nvml.device_by_pci_bus_id(self.address.as_str());
        let millijoules = device.and_then(|device| device.total_energy_consumption());
        millijoules
            .map(|count| count as f64 / 1e3)
            .map_err(|cause| unavailable(format!("NVML has no counter for this GPU: {cause}")))
    }
}

/// All packages. Their counters wrap, within minutes under load.
struct Rapl {
    /// Each one's folder, the range of its counter and its last reading, in microjoules.
    packages: Vec<(PathBuf, u64, u64)>,
    total: u64,
}

impl Rapl {
    fn open(root: &Path) -> Result<Self, Error> {
        // The zones within a package, the platform's zone and the MMIO view would count it again.
        let is_package = |folder: &PathBuf| {
            let name = std::fs::read_to_string(folder.join("name")).unwrap_or_default();
            name.starts_with("package")
                && folder
                    .file_name()
                    .is_some_and(|own| own.to_string_lossy().starts_with("intel-rapl:"))
        };
        let folders = root
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let open = |folder: PathBuf| {
            Ok((
                folder.clone(),
                read(&folder, "max_energy_range_uj")?,
                read(&folder, "energy_uj")?,
            ))
        };
        match folders
            .filter(is_package)
            .map(open)
            .collect::<Result<Vec<_>, Error>>()?
        {
            packages if packages.is_empty() => Err(unavailable(format!(
                "{} has no RAPL package",
                root.display()
            ))),
            packages => Ok(Self { packages, total: 0 }),
        }
    }
}

impl Sensor for Rapl {
    fn joules(&mut self) -> Result<f64, Error> {
        for (folder, range, last) in &mut self.packages {
            let now = read(folder, "energy_uj")?;
            self.total += now
                .checked_sub(*last)
                .unwrap_or_else(|| range.saturating_sub(*last) + now);
            *last = now;
        }
        Ok(self.total as f64 / 1e6)
    }
}

fn read(folder: &Path, name: &str) -> Result<u64, Error> {
    let path = folder.join(name);
    let refuse = |cause: &dyn std::fmt::Display| {
        unavailable(format!("{} cannot be read: {cause}", path.display()))
    };
    std::fs::read_to_string(&path)
        .map_err(|cause| refuse(&cause))?
        .trim()
        .parse()
        .map_err(|cause| refuse(&cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_are_added_up_once_and_across_a_wrap() {
        let root = tempfile::tempdir().unwrap();
        assert!(matches!(
            Rapl::open(root.path()),
            Err(Error::Unavailable { .. })
        ));
        let zones = [
            ("intel-rapl:0", "package-0"),
            ("intel-rapl:1", "package-1"),
            ("intel-rapl:0:0", "core"),
            ("intel-rapl-mmio:0", "package-0"),
        ];
        let set = |counts: [u64; 4]| {
            for ((zone, name), count) in zones.into_iter().zip(counts) {
                let folder = root.path().join(zone);
                std::fs::create_dir_all(&folder).unwrap();
                for (file, text) in [
                    ("name", name.into()),
                    ("max_energy_range_uj", "9000000".into()),
                    ("energy_uj", format!("{count}\n")),
                ] {
                    std::fs::write(folder.join(file), text).unwrap();
                }
            }
        };
        set([1_000_000, 8_000_000, 0, 0]);
        let mut rapl = Rapl::open(root.path()).unwrap();
        set([3_000_000, 500_000, 700_000, 2_000_000]);
        assert_eq!(rapl.joules(), Ok(3.5));
    }
}
