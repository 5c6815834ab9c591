//! Chooses the tiles, the patches and the steps of a phase that a model of the device finds fastest.

use super::Domain;
use super::layout::{Axis, Layout};
use super::policy::{POLICY, PORTABLE, Policy};
use gridstep_core::element::Number;
use gridstep_core::{
    Backend, Buffer, DeviceKind, Error, Limits, Report, Result, Shape, Waiting, check_range,
};
use std::marker::PhantomData;

const STEPS: [u32; 9] = [1, 2, 3, 4, 6, 8, 12, 16, 32];
/// Local memory that is left to the program, unless no tile would fit then.
const SPARE_BYTES: usize = 3 << 10;
const WARP: usize = 32;
/// The registers of a lane, times the warps that share a scheduler, of which a multiprocessor has four.
const SCHEDULER_REGISTERS: usize = 512;
/// The registers that a lane needs beside its patch.
const OTHER_REGISTERS: usize = 32;
/// With fewer lanes, a multiprocessor waits for their results.
const BUSY_LANES: usize = 256;

/// How a device takes a number of steps over a [`Domain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldPlan<T> {
    pub(super) layout: Layout,
    pub(super) steps: u32,
    stays_on_chip: bool,
    element: PhantomData<T>,
}

/// What a job holds for a [`Field`](super::Field).
pub struct HostField<'a, T> {
    /// The values before the run, and after it.
    pub values: &'a mut dyn Buffer<T>,
    pub(super) plan: FieldPlan<T>,
}

impl<T: Number> FieldPlan<T> {
    /// Plans so many steps, or at most so many if the program votes.
    pub fn new<const N: usize>(
        backend: &impl Backend,
        domain: &Domain<N>,
        steps: u32,
    ) -> Result<Self> {
        let info = backend.info();
        T::KIND.check_support(info, "fields")?;
        Self::within(
            &info.limits,
            info.waiting == Waiting::Preferred,
            domain,
            steps,
        )
    }

    fn within<const N: usize>(
        limits: &Limits,
        waits: bool,
        domain: &Domain<N>,
        steps: u32,
    ) -> Result<Self> {
        domain.check()?;
        check_range(
            "the steps of a field",
            steps.into(),
            0..=u64::from(u32::MAX) - 1,
        )?;
        let policy = match limits.kind {
            DeviceKind::Gpu if !waits => PORTABLE,
            _ => POLICY.of(limits),
        };
        let search = Search {
            policy,
            limits,
            waits,
            bytes: size_of::<T>(),
            components: domain.components,
        };
        let layout = search.best(domain, domain.most_steps.min(steps.max(1)))?;
        check_range(
            "the values in a field's faces",
            layout.faces_len() as u64,
            0..=u32::MAX.into(),
        )?;
        Ok(Self {
            layout,
            steps,
            stays_on_chip: search.stays_on_chip(layout),
            element: PhantomData,
        })
    }

    /// The job's shape. It has a block for each tile.
    pub fn shape(&self) -> Shape {
        let (layout, phases) = (self.layout, 1 + self.steps.div_ceil(self.layout.steps));
        let updates = layout.blocks() * layout.region() * layout.components;
        Shape::new(layout.blocks() as u32, layout.lanes as u32, phases)
            .with_neighbours(layout.axes.map(|axis| axis.tiles as u32))
            .with_work(updates as u64 * u64::from(layout.steps))
    }

    /// The job's field for a [`Field`](super::Field) with these values.
    pub fn over<'a>(&self, values: &'a mut dyn Buffer<T>) -> HostField<'a, T> {
        HostField {
            values,
            plan: *self,
        }
    }

    /// The steps between two waits.
    pub fn steps_in_a_phase(&self) -> u32 {
        self.layout.steps
    }

    /// The steps that a run has taken. One that ends by a vote takes all steps of its last phase.
    pub fn steps_taken(&self, report: &Report) -> u32 {
        (report
            .phases
            .saturating_sub(1)
            .saturating_mul(self.layout.steps))
        .min(self.steps)
    }

    /// Whether all tiles are planned to be on chip at once.
    pub fn stays_on_chip(&self) -> bool {
        self.stays_on_chip
    }
}

struct Search<'a> {
    policy: Policy,
    limits: &'a Limits,
    waits: bool,
    bytes: usize,
    components: usize,
}

impl Search<'_> {
    fn best<const N: usize>(&self, domain: &Domain<N>, most_steps: u32) -> Result<Layout> {
        let (mut best, mut least_bytes) = (None, usize::MAX);
        let available = self.limits.local_bytes;
        for &patch in self.policy.patches[N - 1] {
            let most = self.most_patches(patch.iter().product());
            for steps in STEPS.into_iter().filter(|&steps| steps <= most_steps) {
                let choices: [_; 3] = std::array::from_fn(|axis| match axis.checked_sub(3 - N) {
                    Some(own) => cuts(domain, own, patch[axis], steps as usize, most),
                    None => vec![Axis::NONE],
                });
                for axes in combinations(&choices, most) {
                    let layout = self.layout(axes, steps);
                    let bytes = layout.local_len() * self.bytes;
                    least_bytes = least_bytes.min(bytes);
                    // What exceeds either is a last resort.
                    let exceeds = [
                        bytes + SPARE_BYTES > available,
                        bytes > self.policy.local_bytes,
                    ];
                    let time = (exceeds, self.time_of_a_step(layout));
                    if bytes <= available && best.is_none_or(|(least, _)| time < least) {
                        best = Some((time, layout));
                    }
                }
            }
        }
        best.map(|(_, layout)| layout).ok_or_else(|| {
            let side = |(axis, len): (usize, usize)| {
                2 * domain.halo
                    + domain
                        .tiles
                        .map_or(domain.halo, |tiles| len.div_ceil(tiles[axis]))
            };
            let cells: usize = domain.lens.into_iter().enumerate().map(side).product();
            match least_bytes {
                usize::MAX => Error::Unsupported {
                    what: format!(
                        "tiles of {cells} cells with their ghosts, and {} components",
                        self.components
                    ),
                    device: "this device".into(),
                },
                needed => Error::KernelMemory {
                    what: "local memory",
                    needed,
                    available,
                },
            }
        })
    }

    /// As many as the registers have room for.
    fn most_patches(&self, cells: usize) -> usize {
        if self.policy.has_rows {
            return self.policy.most_patches;
        }
        let words = cells * self.components * self.bytes / 4;
        let registers = (words + words / 8 + OTHER_REGISTERS).next_multiple_of(8);
        let lanes = usize::from(registers <= 256) * (SCHEDULER_REGISTERS / registers) * 4 * WARP;
        lanes
            .min(self.policy.most_patches)
            .min(self.limits.max_lanes as usize)
    }

    fn layout(&self, axes: [Axis; 3], steps: u32) -> Layout {
        let patches: usize = axes.iter().map(|axis| axis.patches).product();
        Layout {
            axes,
            components: self.components,
            steps,
            lanes: patches
                .next_multiple_of(WARP)
                .min(self.limits.max_lanes as usize),
            has_rows: self.policy.has_rows,
        }
    }

    fn stays_on_chip(&self, layout: Layout) -> bool {
        self.waits && layout.blocks() <= self.limits.multiprocessors as usize
    }

    fn time_of_a_step(&self, layout: Layout) -> f64 {
        let (policy, steps) = (&self.policy, f64::from(layout.steps));
        let tile = layout.product(|axis| axis.len.div_ceil(axis.tiles));
        let ghosts = layout.product(|axis| axis.len.div_ceil(axis.tiles) + 2 * axis.ghosts) - tile;
        let inner = layout.product(|axis| axis.patch.saturating_sub(2 * axis.halo));
        let outer = layout.product(|axis| axis.patch + 2 * axis.halo);
        let (cells, shared) = match policy.has_rows {
            true => (tile + ghosts / 2, 0),
            false => {
                let lanes = layout.lanes.max(BUSY_LANES);
                (lanes * layout.patch(), lanes * (outer - inner))
            }
        };
        let rows =
            cells / (layout.axes[2].len.div_ceil(layout.axes[2].tiles) + layout.axes[2].ghosts);
        let step = cells as f64 * policy.cell
            + shared as f64 * policy.shared_cell
            + rows as f64 * policy.row;

        let streamed = if self.stays_on_chip(layout) { 0 } else { tile };
        // A patch is read and written whole in each phase, and a row's ghosts are a short copy of their own.
        let moved = 2.0
            * ((ghosts + streamed) as f64 * policy.moved_cell + cells as f64 * policy.shared_cell)
            + 4.0 * (rows * usize::from(layout.axes[2].ghosts > 0)) as f64 * policy.row;
        let turns = layout
            .blocks()
            .div_ceil(self.limits.multiprocessors as usize) as f64;
        let words = (self.components * self.bytes / 4) as f64;
        let wait = if layout.blocks() > 1 || !self.waits {
            policy.wait
        } else {
            0.0
        };
        turns * (words * (step + moved / steps) + policy.step) + wait * turns.sqrt() / steps
    }
}

/// The ways to cut one axis, each with the fewest patches that give its number of tiles.
fn cuts<const N: usize>(
    domain: &Domain<N>,
    axis: usize,
    patch: usize,
    steps: usize,
    most: usize,
) -> Vec<Axis> {
    let (len, is_periodic, halo) = (domain.lens[axis], domain.periodic[axis], domain.halo);
    let cut = |tiles: usize| {
        let ghosts = if tiles > 1 || is_periodic {
            steps * halo
        } else {
            0
        };
        let patches = (len.div_ceil(tiles) + 2 * ghosts).div_ceil(patch);
        // Ghosts must come from the next tile alone.
        (len / tiles >= ghosts && patches <= most).then_some(Axis {
            len,
            tiles,
            halo,
            ghosts,
            is_periodic,
            patch,
            patches,
        })
    };
    if let Some(tiles) = domain.tiles {
        return Vec::from_iter(cut(tiles[axis]));
    }
    let rooms = (1..=most).map(|patches| (patches * patch).saturating_sub(2 * steps * halo));
    let mut counts = Vec::from_iter(
        rooms
            .filter(|&room| room > 0)
            .map(|room| len.div_ceil(room))
            .chain([1]),
    );
    counts.dedup();
    counts.into_iter().filter_map(cut).collect()
}

fn combinations(choices: &[Vec<Axis>; 3], most: usize) -> impl Iterator<Item = [Axis; 3]> {
    let within = move |axis: usize, taken: usize| {
        (choices[axis].iter().copied()).filter(move |own| taken * own.patches <= most)
    };
    within(0, 1).flat_map(move |z| {
        within(1, z.patches)
            .flat_map(move |y| within(2, z.patches * y.patches).map(move |x| [z, y, x]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn large_gpu() -> Limits {
        let mut limits = Limits::default();
        (limits.max_lanes, limits.local_bytes) = (1024, 226 << 10);
        limits.set_multiprocessors(132);
        limits
    }

    #[test]
    fn what_fits_a_gpu_stays_on_it_for_several_steps() -> Result<()> {
        for (side, stays) in [(704, true), (2048, true), (8192, false)] {
            let plan = FieldPlan::<f32>::within(&large_gpu(), true, &Domain::new([side; 2]), 1000)?;
            assert_eq!(plan.stays_on_chip(), stays, "{plan:?}");
            assert!(plan.steps_in_a_phase() >= 4, "{plan:?}");
        }
        Ok(())
    }

    #[test]
    fn wide_halos_fit_a_small_gpu() -> Result<()> {
        let limits = Limits::default();
        let plans = [
            FieldPlan::<f32>::within(&limits, false, &Domain::new([1_000_000]).halo(16), 9)?,
            FieldPlan::<f32>::within(&limits, false, &Domain::new([999; 2]).halo(8).periodic(), 9)?,
            FieldPlan::<f32>::within(&limits, false, &Domain::new([99; 3]).halo(4), 9)?,
        ];
        for layout in plans.map(|plan| plan.layout) {
            assert!(layout.local_len() * 4 <= limits.local_bytes && layout.lanes <= 256);
        }
        Ok(())
    }
}
