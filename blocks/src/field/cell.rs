//! One cell in one step.

use super::layout::{Layout, row_major};
use gridstep_core::prelude::*;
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

    /// The same cell of another component. The loop gives component 0.
    pub fn component(&self, #[comptime] component: usize) -> Cell<T> {
        intrinsic!(|scope| {
            let (mut other, count) = (self.clone_unchecked(), self.layout.components);
            if component >= count {
                scope.push_error(format!(
                    "component {component} of a field that has {count} is used"
                ));
            }
            other.component = component.min(count - 1);
            other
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

impl<T: Numeric> CellExpand<T> {
    fn neighbour(&self, scope: &Scope, mut offset: [i32; 3]) -> NativeExpand<T> {
        let (layout, axes) = (self.layout, self.layout.axes);
        if (0..3).any(|axis| offset[axis].unsigned_abs() as usize > axes[axis].halo) {
            let halo = axes.map(|axis| axis.halo);
            scope.push_error(format!(
                "a cell reads at the offset {offset:?}, and its field's halo is {halo:?}: widen `Domain::halo`"
            ));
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
