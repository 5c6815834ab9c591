//! TUNE placeholder
use super::{Group, Scheme};
use crate::tridiagonal::Method;
use gridstep_core::Limits;

/// Constants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {}

impl Model {
    /// Defaults.
    pub fn of(_limits: &Limits) -> Self {
        Self {}
    }
    pub(super) fn predict(&self, scheme: &Scheme, group: &Group, limits: &Limits) -> f64 {
        let base = match scheme.method {
            Method::Partition => 1.0,
            Method::Thomas if limits.max_lanes == 1 => 0.5,
            Method::Stable => 2.0,
            _ => 3.0,
        };
        let abreast = if group.interleaved && scheme.systems() < 8 {
            3.0
        } else {
            0.0
        };
        let rows = if scheme.method == Method::Stable && group.precision.real_bytes() == 4 {
            16.0
        } else {
            8.0
        };
        let chain = if scheme.streams() && limits.max_lanes > 1 {
            scheme.windows(group) as f64 * 0.004
        } else {
            0.0
        };
        chain + base + abreast + (scheme.tile.rows as f64 - rows).abs() * 0.01
            - scheme.tile.slots as f64 * 1e-5
    }
}
