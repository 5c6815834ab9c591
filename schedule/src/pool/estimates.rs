//! How long a job will take on one device.

use super::job::Size;
use gridstep_core::{DeviceInfo, DeviceKind};
use std::collections::{BTreeMap, HashMap};

/// For a GPU and for the CPU: the seconds of a job that does nothing, and the bytes that it copies in one.
const OVERHEADS: [f64; 2] = [3e-4, 1e-4];
const BANDWIDTHS: [f64; 2] = [2e9, 4e9];
/// The latest times of a class that count.
const REMEMBERED: usize = 8;

/// A guess from the device's pace, corrected by the times of jobs of the same kind and like size.
#[derive(Debug)]
pub(super) struct Estimates {
    overhead: f64,
    work_per_second: f64,
    bandwidth: f64,
    /// By kind, and by the power of two of the work: what jobs took, over their guess.
    ratios: HashMap<&'static str, BTreeMap<u32, Vec<f64>>>,
}

impl Estimates {
    pub(super) fn new(info: &DeviceInfo) -> Self {
        let kind = usize::from(info.limits.kind == DeviceKind::Cpu);
        Self {
            overhead: OVERHEADS[kind],
            work_per_second: info.pace.work_per_second * f64::from(info.limits.multiprocessors),
            bandwidth: BANDWIDTHS[kind],
            ratios: HashMap::new(),
        }
    }

    /// A first job may compile kernels for seconds. So a lone time counts for nothing, and of several the
    /// lower median counts.
    pub(super) fn seconds(&self, size: &Size) -> f64 {
        let known = self
            .ratios
            .get(size.kind)
            .into_iter()
            .flatten()
            .filter(|(_, ratios)| ratios.len() > 1);
        let ratio = known
            .min_by_key(|(class, _)| class.abs_diff(class_of(size)))
            .map_or(1.0, |(_, ratios)| {
                let mut sorted = ratios.clone();
                sorted.sort_by(f64::total_cmp);
                sorted[(sorted.len() - 1) / 2]
            });
        self.guess(size) * ratio
    }

    pub(super) fn note(&mut self, size: &Size, seconds: f64) {
        let ratio = seconds / self.guess(size);
        let ratios = self
            .ratios
            .entry(size.kind)
            .or_default()
            .entry(class_of(size))
            .or_default();
        ratios.drain(..(ratios.len() + 1).saturating_sub(REMEMBERED));
        ratios.push(ratio);
    }

    fn guess(&self, size: &Size) -> f64 {
        self.overhead + size.work as f64 / self.work_per_second + size.bytes as f64 / self.bandwidth
    }
}

fn class_of(size: &Size) -> u32 {
    size.work.max(1).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_correct_the_guess_and_a_compilation_does_not() {
        let mut estimates = Estimates {
            overhead: 1.0,
            work_per_second: 100.0,
            bandwidth: 10.0,
            ratios: HashMap::new(),
        };
        let size = |kind, work| Size {
            kind,
            work,
            bytes: 20,
            bottleneck: None,
        };
        estimates.note(&size("sort", 100), 400.0);
        assert_eq!(estimates.seconds(&size("sort", 100)), 4.0);
        estimates.note(&size("sort", 100), 8.0);
        assert_eq!(
            [("sort", 100), ("sort", 700), ("other", 100)]
                .map(|(kind, work)| estimates.seconds(&size(kind, work))),
            [8.0, 20.0, 4.0]
        );
        (0..REMEMBERED).for_each(|_| estimates.note(&size("sort", 100), 12.0));
        assert_eq!(estimates.seconds(&size("sort", 100)), 12.0);
    }
}
