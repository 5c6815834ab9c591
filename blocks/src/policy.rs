//! Tuning by the class of a device.

use gridstep_core::{DeviceKind, Limits};

/// An algorithm's tuning constants for each class of device. They change its speed, and never its contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByDevice<P> {
    /// For a GPU.
    pub gpu: P,
    /// For a GPU that is emulated on the CPU.
    pub emulated: P,
    /// For the CPU.
    pub cpu: P,
}

impl<P: Copy> ByDevice<P> {
    /// Those for a device.
    pub fn of(&self, limits: &Limits) -> P {
        match limits.kind {
            DeviceKind::Cpu => self.cpu,
            DeviceKind::Emulated => self.emulated,
            _ => self.gpu,
        }
    }
}
