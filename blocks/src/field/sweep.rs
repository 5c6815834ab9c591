//! The loop over a field's cells, for all steps of a phase.

use super::cell::{CellExpand, Registers, of_lane};
use super::layout::{Layout, Span, SpanExpand, local_index};
use super::tile::FieldExpand;
use gridstep_core::StepExpand;
use gridstep_core::loops::Redundant;
use gridstep_core::prelude::*;
use std::marker::PhantomData;

const WHAT: &str = "the loop over a field's cells";

type Code<'a, T> = &'a mut dyn FnMut(&Scope, CellExpand<T>);
type Index = NativeExpand<usize>;

pub struct Sweep<G, T: Numeric> {
    pub(super) field: FieldExpand<T>,
    pub(super) at: StepExpand,
    pub(super) grid: PhantomData<G>,
}

/// A cell's coordinate along one axis.
#[derive(Clone, Copy)]
struct Coordinate {
    local: Index,
    shown: Index,
    is_updated: NativeExpand<bool>,
    is_own: NativeExpand<bool>,
}

impl<G: Grid, T: Numeric> Iterable for Sweep<G, T> {
    type Item = CellExpand<T>;

    fn expand(mut self, scope: &Scope, code: Code<'_, T>) {
        let (first, end) = self.field.__expand_take_steps_method(scope, &self.at);
        let spans =
            [0, 1, 2].map(|axis| Span::__expand_of(scope, &self.at, axis, self.field.layout));
        match self.field.layout.has_rows {
            true => self.by_rows(scope, &spans, [first, end], code),
            false => self.by_patches(scope, &spans, [first, end], code),
        }
    }

    fn expand_unroll(self, scope: &Scope, code: Code<'_, T>) {
        self.expand(scope, code);
    }
}

impl<G: Grid, T: Numeric> Sweep<G, T> {
    /// Patches stay in registers from step to step, and only their outer cells go through local memory.
    fn by_patches(
        self,
        scope: &Scope,
        spans: &[SpanExpand; 3],
        [first, end]: [NativeExpand<u32>; 2],
        code: Code<'_, T>,
    ) {
        let (layout, lane) = (self.field.layout, G::__expand_lane(scope));
        let coordinates = [0, 1, 2].map(|axis| {
            Vec::from_iter((0..layout.axes[axis].patch).map(|nth| {
                let (span, local) = (
                    &spans[axis],
                    in_region::expand(scope, lane, axis, nth, layout),
                );
                Coordinate {
                    local,
                    shown: span.__expand_shown_method(scope, local),
                    is_updated: span.__expand_is_updated_method(scope, local),
                    is_own: span.__expand_is_own_method(scope, local),
                }
            }))
        });
        let distances = Vec::from_iter((0..layout.components).flat_map(|component| {
            let start = layout.component_start(component);
            let each = layout.places().enumerate();
            each.map(move |(cell, place)| {
                (start + cell * layout.cell_stride(), layout.is_shared(place))
            })
        }));
        let load = |&(distance, _): &(usize, bool)| {
            of_lane::expand(scope, &self.field.local, lane, distance)
        };
        let mut patch = Vec::from_iter(distances.iter().map(|own| load(own).into_mut(scope)));
        let store = |scope: &Scope, patch: &[NativeExpand<T>], stores_shared: bool| {
            let mut local = self.field.local.clone_unchecked();
            for (&value, &(distance, is_shared)) in patch.iter().zip(&distances) {
                if is_shared == stores_shared {
                    set_of_lane::expand(scope, &mut local, lane, distance, value);
                }
            }
        };

        for_expand(scope, RangeExpand::new(first, end), false, |scope, step| {
            let old: Registers<T> = patch
                .iter()
                .map(|own| own.read_value(scope).into())
                .collect();
            let left = steps_after::expand(scope, step, end);
            let are_needed = [0, 1, 2].map(|axis| {
                let (start, end) = spans[axis].__expand_needed_method(scope, left);
                Vec::from_iter(
                    (coordinates[axis].iter())
                        .map(|own| is_between::expand(scope, own.local, start, end)),
                )
            });
            for (cell, place) in layout.places().enumerate() {
                let own = [0, 1, 2].map(|axis| coordinates[axis][place[axis]]);
                let all = |flags: [_; 3]| all::expand(scope, flags[0], flags[1], flags[2]);
                let is_updated = all(own.map(|own| own.is_updated));
                let counts = both::expand(scope, is_updated, all(own.map(|own| own.is_own)));
                let places =
                    (0..layout.components).map(|component| component * layout.patch() + cell);
                let results: Registers<T> =
                    places.clone().map(|nth| old[nth].into_mut(scope)).collect();
                let item = CellExpand {
                    patch: old.clone(),
                    place,
                    ..self.cell(lane, own.map(|own| own.shown), step, &results)
                };
                let run = Redundant {
                    what: WHAT,
                    counts,
                    is_real: all([0, 1, 2].map(|axis| are_needed[axis][place[axis]])),
                    inputs: &old,
                    results: &results,
                };
                run.expand(scope, |scope| code(scope, item));
                for (nth, &result) in places.zip(&*results) {
                    patch[nth].__expand_assign_method(
                        scope,
                        select::expand(scope, is_updated, result, old[nth]),
                    );
                }
            }
            G::__expand_block_sync(scope);
            store(scope, &patch, true);
            G::__expand_block_sync(scope);
        });
        store(scope, &patch, false);
    }

    /// Each step goes from one copy of the region to the other, over what later steps still need.
    fn by_rows(
        mut self,
        scope: &Scope,
        spans: &[SpanExpand; 3],
        [first, end]: [NativeExpand<u32>; 2],
        code: Code<'_, T>,
    ) {
        let (layout, alone) = (self.field.layout, self.at.__expand_alone_method(scope));
        for_expand(scope, RangeExpand::new(first, end), false, |scope, step| {
            let (older, newer) = self.field.__expand_swap_copies_method(scope);
            let left = steps_after::expand(scope, step, end);
            let [layers, rows, columns] = spans.each_ref().map(|span| {
                let (start, end) = span.__expand_needed_method(scope, left);
                RangeExpand::new(start, end)
            });
            let cells = alone.__expand_share_3d_method::<G>(scope, layers, rows, columns);
            for_expand(scope, cells, false, |scope, (layer, row, column)| {
                let (place, index) = (
                    [layer, row, column],
                    local_index::expand(scope, layer, row, column, layout),
                );
                let shown = [0, 1, 2]
                    .map(|axis| spans[axis].__expand_shown_in_row_method(scope, place[axis]));
                let [z, y, x] =
                    [0, 1, 2].map(|axis| spans[axis].__expand_is_own_method(scope, place[axis]));
                let mut item = self.cell(
                    older.__expand_add_method(scope, index),
                    shown,
                    step,
                    &Registers::default(),
                );
                let value = |nth: usize| {
                    item.__expand_component_method(scope, nth.into())
                        .__expand_value_method(scope)
                };
                let results: Registers<T> = (0..layout.components)
                    .map(|nth| value(nth).into_mut(scope))
                    .collect();
                item.results = results.clone();
                let run = Redundant {
                    what: WHAT,
                    counts: all::expand(scope, z, y, x),
                    is_real: true.into(),
                    inputs: &[],
                    results: &results,
                };
                run.expand(scope, |scope| code(scope, item));
                let (mut local, index) = (
                    self.field.local.clone_unchecked(),
                    newer.__expand_add_method(scope, index),
                );
                for (component, &result) in results.iter().enumerate() {
                    set::expand(
                        scope,
                        &mut local,
                        index,
                        layout.component_start(component),
                        result,
                    );
                }
            });
        });
    }

    fn cell(
        &self,
        base: Index,
        [layer, row, column]: [Index; 3],
        step: NativeExpand<u32>,
        results: &Registers<T>,
    ) -> CellExpand<T> {
        CellExpand {
            local: self.field.local.clone_unchecked(),
            base,
            layer,
            row,
            column,
            step,
            patch: Registers::default(),
            results: results.clone(),
            place: [0; 3],
            component: 0,
            layout: self.field.layout,
        }
    }
}

/// The coordinate of the `nth` cell of a lane's patch. Lanes that have none are beyond the last layer.
#[cube]
fn in_region(
    lane: usize,
    #[comptime] axis: usize,
    #[comptime] nth: usize,
    #[comptime] layout: Layout,
) -> usize {
    let mut patch = lane / comptime!(layout.lane_stride(axis));
    if comptime!(axis > 0) {
        patch %= comptime!(layout.axes[axis].patches);
    }
    patch * comptime!(layout.axes[axis].patch) + nth
}

#[cube]
fn set_of_lane<T: Numeric>(local: &mut [T], lane: usize, #[comptime] distance: usize, value: T) {
    // SAFETY: the layout has room for a patch of every lane of the shape.
    unsafe { *local.get_unchecked_mut(lane + distance) = value };
}

#[cube]
fn set<T: Numeric>(local: &mut [T], index: usize, #[comptime] start: usize, value: T) {
    local[index + start] = value;
}

#[cube]
fn steps_after(step: u32, end: u32) -> usize {
    (end - step - 1) as usize
}

#[cube]
fn is_between(local: usize, start: usize, end: usize) -> bool {
    local >= start && local < end
}

#[cube]
fn both(one: bool, other: bool) -> bool {
    one && other
}

#[cube]
fn all(layer: bool, row: bool, column: bool) -> bool {
    layer && row && column
}
