//! Where a field's cells are: in the buffer, in a block's memory, and in the faces that blocks exchange.
//!
//! A block's *region* is its tile with the ghosts around it. On a GPU each lane has a *patch* of the region
//! in registers. Local memory has the first cell of all patches, then the second, and so on. So a lane finds
//! any neighbour at a constant distance from its own number, and neighbouring lanes use different banks.

use gridstep_core::prelude::*;

const BANKS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) tiles: usize,
    pub(super) halo: usize,
    /// The ghosts on each side: the halo for each step of a phase, or none for one tile with fixed edges.
    pub(super) ghosts: usize,
    pub(super) is_periodic: bool,
    pub(super) patch: usize,
    pub(super) patches: usize,
}

impl Axis {
    /// What stands for a dimension that the field lacks.
    pub(super) const NONE: Self = Self {
        len: 1,
        tiles: 1,
        halo: 0,
        ghosts: 0,
        is_periodic: true,
        patch: 1,
        patches: 1,
    };

    pub(super) fn region(self) -> usize {
        self.patch * self.patches
    }

    /// The cells at each end that are never updated.
    pub(super) fn fixed(self) -> usize {
        if self.is_periodic { 0 } else { self.halo }
    }
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Layers, rows and columns.
    pub(super) axes: [Axis; 3],
    pub(super) components: usize,
    /// The steps of a phase.
    pub(super) steps: u32,
    pub(super) lanes: usize,
    /// Whether one lane has two copies of the region, in plain rows.
    pub(super) has_rows: bool,
}

impl Layout {
    pub(super) fn product(self, of: impl Fn(Axis) -> usize) -> usize {
        self.axes.map(of).into_iter().product()
    }

    pub(super) fn cells(self) -> usize {
        self.product(|axis| axis.len)
    }

    pub(super) fn blocks(self) -> usize {
        self.product(|axis| axis.tiles)
    }

    pub(super) fn region(self) -> usize {
        self.product(Axis::region)
    }

    pub(super) fn patch(self) -> usize {
        self.product(|axis| axis.patch)
    }

    /// The blocks from one tile to the next along an axis.
    pub(super) fn block_stride(self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(|own| own.tiles).product()
    }

    /// The same for lanes and patches.
    pub(super) fn lane_stride(self, axis: usize) -> usize {
        self.axes[axis + 1..]
            .iter()
            .map(|own| own.patches)
            .product()
    }

    /// In local memory, from one cell of a patch to the next. A row of the region then covers all banks too.
    pub(super) fn cell_stride(self) -> usize {
        let skew = (BANKS / self.axes[2].patch).max(1);
        self.lanes.next_multiple_of(BANKS) + skew % BANKS
    }

    /// Room at both ends for what the outermost lanes read beyond the region.
    fn padding(self) -> usize {
        let reach = |axis: usize| self.axes[axis].halo.div_ceil(self.axes[axis].patch);
        (0..3)
            .map(|axis| reach(axis) * self.lane_stride(axis))
            .sum()
    }

    /// Where a component starts in local memory.
    pub(super) fn component_start(self, component: usize) -> usize {
        match self.has_rows {
            true => 2 * component * self.region(),
            false => self.padding() + component * self.patch() * self.cell_stride(),
        }
    }

    pub(super) fn local_len(self) -> usize {
        self.component_start(self.components) + self.component_start(0)
    }

    /// The number of a cell in its patch.
    pub(super) fn in_patch(self, place: [usize; 3]) -> usize {
        (place[0] * self.axes[1].patch + place[1]) * self.axes[2].patch + place[2]
    }

    /// The cells of a patch, in that order.
    pub(super) fn places(self) -> impl Iterator<Item = [usize; 3]> {
        let [_, rows, columns] = self.axes.map(|axis| axis.patch);
        (0..self.patch())
            .map(move |nth| [nth / columns / rows, nth / columns % rows, nth % columns])
    }

    /// Whether other lanes read this cell of a patch.
    pub(super) fn is_shared(self, place: [usize; 3]) -> bool {
        let is_outer =
            |(axis, own): (&Axis, usize)| own < axis.halo || own + axis.halo >= axis.patch;
        self.axes.iter().zip(place).any(is_outer)
    }

    /// The lengths of the array that has both faces across `axis` of all tiles.
    pub(super) fn face_lens(self, axis: usize) -> [usize; 3] {
        let mut lens = self.axes.map(|own| own.len);
        lens[axis] = 2 * self.axes[axis].ghosts * self.axes[axis].tiles;
        lens
    }

    /// Where that array starts, for one component and phase. With 3, it is the length of all.
    pub(super) fn faces_before(self, axis: usize) -> usize {
        (0..axis)
            .map(|own| self.face_lens(own).iter().product::<usize>())
            .sum()
    }

    pub(super) fn faces_len(self) -> usize {
        2 * self.components * self.faces_before(3)
    }
}

/// A block's tile along one axis.
#[derive(CubeType)]
pub(super) struct Span {
    pub(super) tile: usize,
    pub(super) start: usize,
    pub(super) len: usize,
    #[cube(comptime)]
    axis: Axis,
}

#[cube]
impl Span {
    pub(super) fn of(at: &Step, #[comptime] axis: usize, #[comptime] layout: Layout) -> Span {
        let (stride, axis) = comptime!((layout.block_stride(axis), layout.axes[axis]));
        let tile = at.block as usize / stride % comptime!(axis.tiles);
        let (each, rest) = comptime!((axis.len / axis.tiles, axis.len % axis.tiles));
        Span {
            tile,
            start: tile * each + min(tile, rest),
            len: usize::cast_from(tile < rest) + each,
            axis,
        }
    }

    /// The coordinate in the field of one in the region, round the ends.
    pub(super) fn wrapped(&self, local: usize) -> usize {
        let (len, ghosts) = comptime!((self.axis.len, self.axis.ghosts));
        (self.start + local + comptime!(len - ghosts)) % len
    }

    pub(super) fn is_updated(&self, local: usize) -> bool {
        let (len, fixed) = comptime!((self.axis.len, self.axis.fixed()));
        if comptime!(fixed == 0) {
            true.runtime()
        } else {
            self.wrapped(local) - fixed < comptime!(len - 2 * fixed)
        }
    }

    pub(super) fn is_own(&self, local: usize) -> bool {
        local - comptime!(self.axis.ghosts) < self.len
    }

    /// A coordinate that the program may index with. A fixed cell borrows that of one which is visited.
    pub(super) fn shown(&self, local: usize) -> usize {
        let (len, fixed) = comptime!((self.axis.len, self.axis.fixed()));
        clamp(self.wrapped(local), fixed, comptime!(len - fixed - 1))
    }

    /// The same for a cell that is updated. Without a remainder, a CPU can vectorise what is indexed by it.
    pub(super) fn shown_in_row(&self, local: usize) -> usize {
        if comptime!(self.axis.is_periodic) {
            self.wrapped(local)
        } else {
            self.start + local - comptime!(self.axis.ghosts)
        }
    }

    /// The coordinates in the region that are updated, and still needed, with so many steps left after this one.
    pub(super) fn needed(&self, steps_left: usize) -> (usize, usize) {
        let axis = comptime!(self.axis);
        let (ghosts, fixed) = comptime!((axis.ghosts, axis.fixed()));
        let reach = min(steps_left * comptime!(axis.halo), ghosts);
        let (mut start, mut end) = (ghosts - reach, ghosts + self.len + reach);
        if comptime!(fixed > 0) {
            start = max(start + self.start, comptime!(ghosts + fixed)) - self.start;
            end = min(end + self.start, comptime!(ghosts + axis.len - fixed)) - self.start;
        }
        (start, end)
    }
}

/// Where a cell of the region is in local memory, from the start of its component or copy.
#[cube]
pub(super) fn local_index(
    layer: usize,
    row: usize,
    column: usize,
    #[comptime] layout: Layout,
) -> usize {
    let (z, y, x) = comptime!((layout.axes[0], layout.axes[1], layout.axes[2]));
    if comptime!(layout.has_rows) {
        (layer * comptime!(y.region()) + row) * comptime!(x.region()) + column
    } else {
        let (deep, high, wide) = comptime!((z.patch, y.patch, x.patch));
        let cell = (layer % deep * high + row % high) * wide + column % wide;
        let lane = (layer / deep * comptime!(y.patches) + row / high) * comptime!(x.patches)
            + column / wide;
        cell * comptime!(layout.cell_stride()) + lane
    }
}

#[cube]
pub(super) fn row_major(
    layer: usize,
    row: usize,
    column: usize,
    #[comptime] lens: [usize; 3],
) -> usize {
    (layer * comptime!(lens[1]) + row) * comptime!(lens[2]) + column
}
