//! One cell in one step.

use super::layout::{Layout, row_major};
use gridstep_core::prelude::*;
use gridstep_core::refuse;
use std::rc::Rc;

/// Values or variables that are chosen at compile time, and so stay in registers.
pub(super) type Registers<T> = Rc<[NativeExpand<T>]>;

/// What the loop over a [`Field`](super::Field)'s cells gives.
///
/// Offsets are literals, or the counters of loops with `#[unroll]`. One beyond the halo is refused.
#[derive(CubeType)]
pub struct Cell<T: Numeric> {
    pub(super) local: Box<[T]>,
    /// The lane, or in rows the place of the cell in the older copy.
    pub(super) base: usize,
    pub(super) layer: usize,
    pub(super) row: usize,
    pub(super) column: usize,
    pub(super) step: u32,
    #[cube(comptime)]
    pub(super) patch: Registers<T>,
    /// The new value of each component.
    #[cube(comptime)]
    pub(super) results: Registers<T>,
    #[cube(comptime)]
    pub(super) place: [usize; 3],
    #[cube(comptime)]
    pub(super) component: usize,
    #[cube(comptime)]
    pub(super) layout: Layout,
}

#[cube]
#[allow(unused_variables)]
impl<T: Numeric> Cell<T> {
    /// Its value before this step.
    pub fn value(&self) -> T {
        self.get_3d(0i32, 0i32, 0i32)
    }

    /// The value before this step of the cell so many columns on.
    pub fn get_1d(&self, #[comptime] columns: i32) -> T {
        self.get_3d(0i32, 0i32, columns)
    }

    /// The same, so many rows and columns on.
    pub fn get_2d(&self, #[comptime] rows: i32, #[comptime] columns: i32) -> T {
        self.get_3d(0i32, rows, columns)
    }

    /// The same, so many layers, rows and columns on.
    pub fn get_3d(
        &self,
        #[comptime] layers: i32,
        #[comptime] rows: i32,
        #[comptime] columns: i32,
    ) -> T {
        intrinsic!(|scope| self.neighbour(scope, [layers, rows, columns]))
    }

    /// Gives it its value after this step. Without this, it keeps the one that it has.
    pub fn set(&self, value: T) {
        intrinsic!(|scope| {
            let mut result = self.results[self.component];
            result.__expand_assign_method(scope, value);
        })
    }

    /// Its place along the last axis.
    pub fn column(&self) -> usize {
        self.column
    }

    /// Its place along the axis before that.
    pub fn row(&self) -> usize {
        self.row
    }

    /// Its place along the first of three axes.
    pub fn layer(&self) -> usize {
        self.layer
    }

    /// Its index in an array of the field's shape, such as one of coefficients.
    pub fn index(&self) -> usize {
        let lens = comptime!(self.layout.axes.map(|axis| axis.len));
        row_major(self.layer, self.row, self.column, lens)
    }

    /// The steps that the run has taken before this one.
    pub fn step(&self) -> u32 {
        self.step
    }
}

/// The number of a component, from a literal or a `usize`.
#[doc(hidden)]
pub struct Nth(usize);

impl From<usize> for Nth {
    fn from(nth: usize) -> Self {
        Self(nth)
    }
}

impl<I: Int> From<NativeExpand<I>> for Nth {
    /// The counter of an unrolled loop. Any other number is refused as too large.
    fn from(nth: NativeExpand<I>) -> Self {
        Self(nth.constant().map_or(usize::MAX, |nth| nth.as_usize()))
    }
}

impl From<i32> for Nth {
    fn from(nth: i32) -> Self {
        Self(nth as usize)
    }
}

impl<T: Numeric> Cell<T> {
    /// The same cell of another component, whose number is known at compile time. The loop gives component 0.
    pub fn component(&self, _nth: impl Into<Nth>) -> Cell<T> {
        cubecl::unexpanded!()
    }
}

impl<T: Numeric> CellExpand<T> {
    #[doc(hidden)]
    pub fn __expand_component_method(&self, scope: &Scope, Nth(component): Nth) -> Self {
        let count = self.layout.components;
        if component == usize::MAX {
            refuse(
                scope,
                "a cell's component must be known at compile time: use a literal, or a loop with `#[unroll]`",
            );
        } else if component >= count {
            refuse(
                scope,
                &format!(
                    "a cell's component {component} is used, and its field has {count}: raise `Domain::components`"
                ),
            );
        }
        Self {
            component: component.min(count - 1),
            ..self.clone_unchecked()
        }
    }

    fn neighbour(&self, scope: &Scope, mut offset: [i32; 3]) -> NativeExpand<T> {
        let (layout, axes) = (self.layout, self.layout.axes);
        if (0..3).any(|axis| offset[axis].unsigned_abs() as usize > axes[axis].halo) {
            let (halo, dimensions) = (
                axes[2].halo,
                axes.iter().filter(|axis| axis.halo > 0).count(),
            );
            let remedy = match offset[..3 - dimensions].iter().all(|&own| own == 0) {
                true => format!("a halo of {halo}: widen `Domain::halo`"),
                false => format!("no such axis: use `get_{dimensions}d`"),
            };
            refuse(
                scope,
                &format!("a cell reads at the offset {offset:?}, and its field has {remedy}"),
            );
            offset = [0; 3];
        }
        let (offset, start) = (
            offset.map(|own| own as isize),
            layout.component_start(self.component),
        );
        if layout.has_rows {
            let [_, rows, columns] = axes.map(|axis| axis.region() as isize);
            let distance = start as isize + (offset[0] * rows + offset[1]) * columns + offset[2];
            return nearby::expand(scope, &self.local, self.base, distance);
        }
        let (mut place, mut lanes) = ([0; 3], 0);
        for axis in 0..3 {
            let (own, patch) = (
                self.place[axis] as isize + offset[axis],
                axes[axis].patch as isize,
            );
            place[axis] = own.rem_euclid(patch) as usize;
            lanes += own.div_euclid(patch) * layout.lane_stride(axis) as isize;
        }
        let (cell, is_own) = (layout.in_patch(place), lanes == 0);
        match is_own {
            true => self.patch[self.component * layout.patch() + cell],
            false => {
                let distance = (start + cell * layout.cell_stride()).wrapping_add_signed(lanes);
                of_lane::expand(scope, &self.local, self.base, distance)
            }
        }
    }
}

#[cube]
fn nearby<T: Numeric>(local: &[T], base: usize, #[comptime] distance: isize) -> T {
    if comptime!(distance < 0) {
        local[base - comptime!(distance.unsigned_abs())]
    } else {
        local[base + comptime!(distance.unsigned_abs())]
    }
}

#[cube]
pub(super) fn of_lane<T: Numeric>(local: &[T], lane: usize, #[comptime] distance: usize) -> T {
    // SAFETY: the layout has room for every lane of the shape, and padding for all that is within the halo.
    unsafe { *local.get_unchecked(lane + distance) }
}
