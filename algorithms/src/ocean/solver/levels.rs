//! Which layers of a point share their weights.

use crate::ocean::{Reason, Size};
use gridstep_blocks::Bytes;
use gridstep_core::element::Kind;
use gridstep_core::{Backend, DeviceBuffer, Queue, Result, check_length};

/// The kernel's tables, in which a level is the layers that have the same depths.
#[derive(Debug)]
pub(super) struct LevelTable {
    pub(super) by_level: DeviceBuffer<u32>,
    pub(super) starts: DeviceBuffer<u32>,
    pub(super) depths: Bytes,
    pub(super) has_depths_by_point: bool,
}

impl LevelTable {
    /// One level for all.
    pub(super) fn shared(queue: &Queue, precision: Kind, size: Size) -> Result<Self> {
        Self::new(queue, precision, size, &vec![0.0; size.layers], 1.0)
    }

    /// There is a depth for each layer, or for each layer and point.
    pub(super) fn new(
        queue: &Queue,
        precision: Kind,
        size: Size,
        depths: &[f64],
        radius_m: f64,
    ) -> Result<Self> {
        let has_depths_by_point = depths.len() != size.layers;
        if has_depths_by_point {
            check_length("array of depths", depths.len(), size.layers * size.points)?;
        }
        let width = depths.len() / size.layers;
        if let Some(at) = depths.iter().position(|own| !own.is_finite()) {
            return Err(Reason::NoDepth { layer: at / width }.into());
        }
        let of = |layer: u32| &depths[layer as usize * width..][..width];
        let mut by_level = Vec::from_iter(0..size.layers as u32);
        by_level.sort_by(|&one, &other| of(one).partial_cmp(of(other)).unwrap_or(one.cmp(&other)));
        let (mut starts, mut scaled) = (vec![0], Vec::new());
        for level in by_level.chunk_by(|&one, &other| of(one) == of(other)) {
            starts.push(starts[starts.len() - 1] + level.len() as u32);
            scaled.extend(of(level[0]).iter().map(|own| 2.0 * own / radius_m));
        }
        Ok(Self {
            by_level: queue.upload(&by_level)?,
            starts: queue.upload(&starts)?,
            depths: precision.upload(queue, &scaled)?,
            has_depths_by_point,
        })
    }
}
