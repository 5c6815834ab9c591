pub(crate) use gridstep_blocks::{MAX_BLOCKS, largest_fitting, usable_memory};
use gridstep_core::{DeviceKind, Limits, Options};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Occupancy<'a>(gridstep_blocks::Occupancy<'a>);

impl<'a> Occupancy<'a> {
    pub(crate) fn new(limits: &'a Limits, run: &Options) -> Self {
        Self(gridstep_blocks::Occupancy::new(limits, run))
    }

    pub(crate) fn lanes(&self, on_gpu: usize) -> usize {
        self.0.lanes(if self.limits.kind == DeviceKind::Gpu {
            on_gpu
        } else {
            32
        })
    }
}

impl<'a> std::ops::Deref for Occupancy<'a> {
    type Target = gridstep_blocks::Occupancy<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
