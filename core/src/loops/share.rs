//! Divides a range or a box of indices among the lanes of the grid.

use super::body::{Body, ends_of};
use super::lockstep::{Lockstep, Turn};
use super::proof::{Interval, IntervalExpand, Proof};
use super::strips::{Extent, ExtentExpand, Rows, STRIP, Strips};
use super::{Index, Rewrites};
use crate::grid::AnyGrid;
use crate::ir::{is_collective, is_variable, nested};
use crate::{Grid, Step, StepExpand};
use cubecl::ir::ContextExt;
use cubecl::ir::dialect::OperationPtrExt;
use cubecl::ir::dialect::memory::DeclareVariableOp;
use cubecl::prelude::*;
use std::ops::Range;

/// The most turns of a lane that run together, and the most loads that its registers hold for them.
const WIDTH: usize = 4;
const LOADS: usize = 24;
/// The indices that a CPU tests at once. Those at the ends of a buffer often keep their checks.
const RUN: usize = 2048;

impl Step {
    /// This lane's part of the indices below `len`, for a `for` loop. Each block has a
    /// [range](Self::block_range) of them, and its lanes take turns. They are the same in every phase.
    pub fn share<G: Grid>(&self, len: usize) -> impl Iterator<Item = usize> + use<G> {
        0..len
    }

    /// This lane's part of a rectangle, for a loop `for (row, column) in`. Neighbouring lanes get neighbouring
    /// columns, and each has the same cells in every phase. The loop cannot `break`.
    pub fn share_2d<G: Grid>(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize)> + use<G> {
        rows.flat_map(move |row| columns.clone().map(move |column| (row, column)))
    }

    /// The same for a box, with a loop `for (layer, row, column) in`.
    pub fn share_3d<G: Grid>(
        &self,
        layers: Range<usize>,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize, usize)> + use<G> {
        let cells = Vec::from_iter(self.share_2d::<G>(rows, columns));
        layers.flat_map(move |layer| cells.clone().into_iter().map(move |(y, x)| (layer, y, x)))
    }
}

/// The loop of [`Step::share`].
#[doc(hidden)]
pub struct Share(Index, Index);
/// The loop of [`Step::share_2d`].
#[doc(hidden)]
pub struct Share2(Share3);
/// The loop of [`Step::share_3d`].
#[doc(hidden)]
pub struct Share3(StepExpand, [ExtentExpand; 3]);

// `#[cube]` cannot return a range.
#[doc(hidden)]
impl StepExpand {
    pub fn __expand_share_method<G: Grid>(&self, scope: &Scope, len: Index) -> Share {
        let (start, end) = self.__expand_block_range_method(scope, len);
        Share(start, end)
    }

    pub fn __expand_share_2d_method<G: Grid>(
        &self,
        scope: &Scope,
        rows: RangeExpand<usize>,
        columns: RangeExpand<usize>,
    ) -> Share2 {
        let layers = RangeExpand::new(0usize.into(), 1usize.into());
        Share2(self.__expand_share_3d_method::<G>(scope, layers, rows, columns))
    }

    pub fn __expand_share_3d_method<G: Grid>(
        &self,
        scope: &Scope,
        layers: RangeExpand<usize>,
        rows: RangeExpand<usize>,
        columns: RangeExpand<usize>,
    ) -> Share3 {
        let extent = |own| {
            let [start, end] = ends_of(scope, own);
            Extent::__expand_new(scope, start, end)
        };
        Share3(self.clone_unchecked(), [layers, rows, columns].map(extent))
    }
}

impl Iterable for Share {
    type Item = Index;

    fn expand(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Index)) {
        let (Self(start, end), rewrites) = (self, *scope.ctx().aux_ty::<Rewrites>());
        let (lanes, lane) = (
            AnyGrid::__expand_lanes(scope),
            AnyGrid::__expand_lane(scope),
        );
        let first = start.__expand_add_method(scope, lane);
        let turns =
            |scope: &Scope, step: usize| range_stepped::expand(scope, first, end, step.into());
        let body = Body::of_loop(scope, turns(scope, lanes), 1, &mut |scope, own| {
            code(scope, own[0])
        });
        let Some(body) = body.filter(|body| may_copy(scope, body)) else {
            return;
        };
        if rewrites.is_cpu {
            for_expand(scope, turns(scope, RUN), false, |scope, start| {
                let end = end_of_run::expand(scope, start, end);
                emit_row(scope, &body, &[], start, end);
            });
        } else {
            let plain = |scope: &Scope| {
                for_expand(scope, turns(scope, lanes), false, |scope, own| {
                    body.emit(scope, &[own])
                });
            };
            let in_groups = |scope: &Scope, lockstep: &Lockstep<'_>| {
                let width = WIDTH.min(LOADS / lockstep.loads(scope.ctx()).max(1));
                if width < 2 {
                    return plain(scope);
                }
                let groups = |scope: &Scope| {
                    for_expand(scope, turns(scope, width * lanes), false, |scope, first| {
                        lockstep.emit(scope, &Turn::group(scope, &[first], 0, end, lanes, width));
                    });
                };
                if_else_expand(scope, exceeds::expand(scope, start, end, lanes), groups).or_else(
                    scope,
                    |scope| {
                        if_expand(scope, is_below::expand(scope, first, end), |scope| {
                            body.emit(scope, &[first])
                        });
                    },
                );
            };
            let interval = Interval::__expand_between(scope, start, end);
            emit_versions(scope, &body, &[interval], &plain, &in_groups);
        }
        body.discard(scope);
    }

    fn expand_unroll(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Index)) {
        self.expand(scope, code);
    }
}

impl Iterable for Share2 {
    type Item = (Index, Index);

    fn expand(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        (self.0).emit(scope, 2, &mut |scope, own| code(scope, (own[0], own[1])));
    }

    fn expand_unroll(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        self.expand(scope, code);
    }
}

impl Iterable for Share3 {
    type Item = (Index, Index, Index);

    fn expand(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        self.emit(scope, 3, &mut |scope, own| {
            code(scope, (own[0], own[1], own[2]))
        });
    }

    fn expand_unroll(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        self.expand(scope, code);
    }
}

impl Share3 {
    fn emit(self, scope: &Scope, dimensions: usize, code: &mut dyn FnMut(&Scope, &[Index])) {
        let (Self(at, extents), unused) = (self, 3 - dimensions);
        let [layers, rows, columns] = &extents;
        let body = Body::unbroken(
            scope,
            "a loop over `share_2d` or `share_3d`",
            dimensions,
            code,
        );
        if scope.ctx().aux_ty::<Rewrites>().is_cpu {
            let mut own = Rows::__expand_new(scope, &at, layers, rows, columns).into_mut(scope);
            for_expand(
                scope,
                RangeExpand::new(0usize.into(), own.count),
                false,
                |scope, _| {
                    let (layer, row, start, end) = own.__expand_next_method(scope);
                    emit_row(scope, &body, &[layer, row][unused..], start, end);
                },
            );
            return body.discard(scope);
        }

        let own = Strips::__expand_new(scope, &at, layers, rows, columns, unused == 0);
        let each_strip = |scope: &Scope, emit: &dyn Fn(&Scope, [Index; 3], Index)| {
            let turns = range_stepped::expand(scope, own.first, own.end, own.lanes.into());
            let mut place = own.__expand_start_method(scope).into_mut(scope);
            for_expand(scope, turns, false, |scope, _| {
                let (layer, row, column, is_inside) = own.__expand_next_method(scope, &mut place);
                if_expand(scope, is_inside, |scope| {
                    emit(scope, [layer, row, column], rows.end)
                });
            });
        };
        let plain = |scope: &Scope| {
            each_strip(scope, &|scope, [layer, top, column], end| {
                let strip = RangeExpand::new(top, end_of_strip::expand(scope, top, end));
                for_expand(scope, strip, false, |scope, row| {
                    body.emit(scope, &[layer, row, column][unused..]);
                });
            });
        };
        let in_groups = |scope: &Scope, lockstep: &Lockstep<'_>| {
            each_strip(scope, &|scope, top, end| {
                let (first, axis) = (&top[unused..], 1 - unused);
                let whole = |scope: &Scope| {
                    lockstep.emit(scope, &Turn::whole_group(scope, first, axis, STRIP))
                };
                if_else_expand(scope, exceeds::expand(scope, top[1], end, STRIP - 1), whole)
                    .or_else(scope, |scope| {
                        lockstep.emit(scope, &Turn::group(scope, first, axis, end, 1, STRIP - 1));
                    });
            });
        };
        let interval = |own: &ExtentExpand| Interval::__expand_between(scope, own.start, own.end);
        let intervals = Vec::from_iter(extents[unused..].iter().map(interval));
        emit_versions(scope, &body, &intervals, &plain, &in_groups);
        body.discard(scope);
    }
}

/// Copies would declare an array several times, and could part the lanes that meet at a sync.
fn may_copy(scope: &Scope, body: &Body) -> bool {
    let ctx = scope.ctx();
    let mut declared = (nested(ctx, body.holder).into_iter()).filter_map(|own| {
        own.as_op::<DeclareVariableOp>(ctx)
            .map(|_| own.deref(ctx).get_result(0))
    });
    declared.all(|own| is_variable(ctx, own)) && !is_collective(ctx, body.holder)
}

/// A GPU's loop.
fn emit_versions(
    scope: &Scope,
    body: &Body,
    intervals: &[IntervalExpand],
    plain: &dyn Fn(&Scope),
    in_groups: &dyn Fn(&Scope, &Lockstep<'_>),
) {
    let overlaps = scope.ctx().aux_ty::<Rewrites>().overlaps && may_copy(scope, body);
    let lockstep = overlaps.then(|| Lockstep::of(scope, body)).flatten();
    let fast = |scope: &Scope| match &lockstep {
        Some(lockstep) => in_groups(scope, lockstep),
        None => plain(scope),
    };
    emit_proven(scope, body, intervals, plain, &fast);
}

/// The `fast` loop, but the `plain` one with its checks where a proof fails.
fn emit_proven(
    scope: &Scope,
    body: &Body,
    intervals: &[IntervalExpand],
    plain: &dyn Fn(&Scope),
    fast: &dyn Fn(&Scope),
) {
    let rewrites = *scope.ctx().aux_ty::<Rewrites>();
    let proves = rewrites.proves && may_copy(scope, body);
    let Some(proof) = proves
        .then(|| Proof::of(scope, body, intervals, rewrites.is_cpu))
        .flatten()
    else {
        return fast(scope);
    };
    if_else_expand(scope, negated::expand(scope, proof.holds), plain)
        .or_else(scope, |scope| proof.without_checks(scope, fast));
}

/// A CPU's loop over the last coordinate, which LLVM vectorises where it has no checks.
fn emit_row(scope: &Scope, body: &Body, outer: &[Index], start: Index, end: Index) {
    let plain = |scope: &Scope| {
        for_expand(scope, RangeExpand::new(start, end), false, |scope, last| {
            body.emit(scope, &[outer, &[last]].concat());
        });
    };
    let point = |&own: &Index| (own, own.__expand_add_method(scope, 1usize.into()));
    let ends = outer.iter().map(point).chain([(start, end)]);
    let intervals =
        Vec::from_iter(ends.map(|(low, end)| Interval::__expand_between(scope, low, end)));
    emit_proven(scope, body, &intervals, &plain, &plain);
}

#[cube]
fn negated(flag: bool) -> bool {
    !flag
}

#[cube]
fn is_below(index: usize, end: usize) -> bool {
    index < end
}

#[cube]
fn exceeds(start: usize, end: usize, #[comptime] count: usize) -> bool {
    end - start > count
}

#[cube]
fn end_of_run(start: usize, end: usize) -> usize {
    start + min(end - start, RUN)
}

#[cube]
fn end_of_strip(top: usize, end: usize) -> usize {
    top + min(end - top, STRIP)
}
