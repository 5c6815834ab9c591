//! Tests before a loop that its indices stay in range, by arithmetic on intervals.
//!
//! An interval is its low end and its span. Sums and multiples wrap as the program's own do, so only spans
//! have to be kept from overflowing.

#![allow(dead_code, reason = "the proof calls the expansions of device code")]

use super::Index;
use super::body::Body;
use super::clamps::{Clamp, with_clamps};
use super::effects::{Halves, origin};
use crate::bounds::access::{Access, Memory, accesses};
use crate::ir::nested;
use cubecl::ir::dialect::bitwise::BitwiseAndOp;
use cubecl::ir::dialect::branch::{RangeLoopOp, WhileOp};
use cubecl::ir::dialect::cmp::{UMaxOp, UMinOp};
use cubecl::ir::dialect::general::{BufferLenOp, CastOp};
use cubecl::ir::dialect::math::{IAddOp, IMulOp, ISubOp, UDivOp, URemOp};
use cubecl::ir::dialect::memory::IndexOp;
use cubecl::ir::prelude::*;
use cubecl::ir::{ContextExt, SliceMetadata};
use cubecl::prelude::*;
use std::collections::HashMap;

/// Two such numbers add up within 32 bits. A loop with larger indices keeps its checks.
const LIMIT: usize = (1 << 31) - 1;

#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
pub(super) struct Interval {
    low: usize,
    span: usize,
    is_known: bool,
}

#[cube]
impl Interval {
    pub(super) fn between(start: usize, end: usize) -> Interval {
        Interval::new(start, end - start - 1, end > start)
    }

    fn new(low: usize, span: usize, is_known: bool) -> Interval {
        Interval {
            low,
            span,
            is_known: is_known && span <= LIMIT,
        }
    }

    fn plus(&self, other: &Interval) -> Interval {
        let is_known = self.is_known && other.is_known;
        Interval::new(self.low + other.low, self.span + other.span, is_known)
    }

    fn minus(&self, other: &Interval) -> Interval {
        let (low, is_known) = (self.low - other.high(), self.is_known && other.is_known);
        Interval::new(low, self.span + other.span, is_known)
    }

    fn times(&self, factor: &Interval) -> Interval {
        let fits = self.span as f32 * (factor.low as f32) < LIMIT as f32;
        let (low, span) = (self.low * factor.low, self.span * factor.low);
        Interval::new(low, span, self.is_known && fits)
    }

    /// A division by zero is reported, and then done by one.
    fn over(&self, divisor: &Interval) -> Interval {
        let divisor = max(divisor.low, 1usize);
        let low = self.low / divisor;
        Interval::new(low, self.high() / divisor - low, self.is_plain())
    }

    fn remainders(&self) -> Interval {
        Interval::between(0usize, self.low)
    }

    fn up_to(&self) -> Interval {
        Interval::new(0usize, self.low, true)
    }

    fn least(&self, other: &Interval) -> Interval {
        let (low, high) = (min(self.low, other.low), min(self.high(), other.high()));
        Interval::new(low, high - low, self.is_plain() && other.is_plain())
    }

    fn greatest(&self, other: &Interval) -> Interval {
        let (low, high) = (max(self.low, other.low), max(self.high(), other.high()));
        Interval::new(low, high - low, self.is_plain() && other.is_plain())
    }

    /// The indices of a loop from here to `end`.
    fn until(&self, end: &Interval) -> Interval {
        let turns = Interval::between(self.low, end.high());
        Interval::new(
            turns.low,
            turns.span,
            turns.is_known && self.is_plain() && end.is_plain(),
        )
    }

    /// The same, for a type of another width.
    fn cast(&self) -> Interval {
        Interval::new(self.low, self.span, self.is_plain())
    }

    fn high(&self) -> usize {
        self.low + self.span
    }

    /// Whether it does not wrap.
    fn is_plain(&self) -> bool {
        self.is_known && self.low <= LIMIT
    }

    fn is_within(&self, start: usize, len: usize) -> bool {
        let low = self.low - start;
        self.is_known && low < len && self.span < len - low
    }
}

#[cube]
fn is_part(start: usize, len: usize, whole: usize) -> bool {
    start <= whole && len <= whole - start
}

/// A part of some memory, and the length of all of it.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) start: Index,
    pub(super) len: Index,
    whole: Index,
}

/// The accesses of a body whose indices follow from its coordinates, and the others that can be clamped.
pub(super) struct Proof {
    /// Whether all are in range.
    pub(super) holds: NativeExpand<bool>,
    covered: Vec<Ptr<Operation>>,
    clamps: Vec<Clamp>,
}

impl Proof {
    /// For coordinates in these intervals. An access behind an `if` may be out of range where it does not
    /// run, so it should be covered only by a proof for a few turns.
    pub(super) fn of(
        scope: &Scope,
        body: &Body,
        coordinates: &[IntervalExpand],
        covers_guarded: bool,
    ) -> Option<Self> {
        let known = (body.coordinates.iter()).zip(coordinates);
        let mut intervals = Intervals {
            scope,
            body,
            known: known.map(|(&own, &range)| (own, Some(range))).collect(),
        };
        let (ctx, mut holds) = (scope.ctx(), true.into());
        let (mut covered, mut clamps) = (Vec::new(), Vec::<Clamp>::new());
        // A search that has left its buffer ends only if that is noted at once.
        let searches =
            (nested(ctx, body.holder).iter()).any(|own| own.as_op::<WhileOp>(ctx).is_some());
        for access in accesses(ctx, body.holder) {
            let Some((base, extent)) = extent_of(scope, body, &access) else {
                continue;
            };
            let may_cover = covers_guarded || !is_guarded(ctx, body, access.operation);
            let interval = match may_cover.then(|| intervals.of(access.index(ctx))).flatten() {
                Some(interval) => {
                    covered.push(access.operation);
                    interval
                }
                None if searches || body.defines(ctx, base) => continue,
                None => {
                    clamps.push(Clamp { base, extent });
                    Interval::__expand_new(scope, extent.start, 0usize.into(), true.into())
                }
            };
            let Extent { start, len, whole } = extent;
            holds = both::expand(
                scope,
                holds,
                interval.__expand_is_within_method(scope, start, len),
            );
            // Without the start of a half, which changes with the phase, a resident block tests only once.
            if access
                .slice
                .is_some_and(|own| !ctx.aux_ty::<Halves>().all.contains(&own))
            {
                holds = both::expand(scope, holds, is_part::expand(scope, start, len, whole));
            }
        }
        (covered.len() + clamps.len() > 0).then_some(Self {
            holds,
            covered,
            clamps,
        })
    }

    /// Takes the checks out of the body for good, and then expands `code`, which copies it.
    pub(super) fn without_checks(&self, scope: &Scope, code: impl FnOnce(&Scope)) {
        for access in &self.covered {
            access.deref_mut(scope.ctx()).attributes = Default::default();
        }
        with_clamps(scope, &self.clamps, code);
    }
}

/// The pointer of an access and what it may reach, if that is the same in every turn.
fn extent_of(scope: &Scope, body: &Body, access: &Access) -> Option<(Value, Extent)> {
    let ctx = scope.ctx();
    let base = access.operation.as_op::<IndexOp>(ctx)?.base(ctx);
    let whole: Index = match access.memory {
        Memory::Declared(len) => len.into(),
        Memory::Buffer { .. } if origin(ctx, base)?.is_cast => return None,
        Memory::Buffer { position, .. } => {
            (scope.register_with_result(&BufferLenOp::new(scope.ctx_mut(), position))).into()
        }
    };
    let [start, len] = match access.slice {
        None => [0usize.into(), whole],
        Some(slice) if body.defines(ctx, slice) => return None,
        Some(slice) => [SliceMetadata::OFFSET, SliceMetadata::LENGTH]
            .map(|field| scope.extract_field(slice, field).into()),
    };
    Some((base, Extent { start, len, whole }))
}

#[cube]
fn both(one: bool, other: bool) -> bool {
    one && other
}

fn is_guarded(ctx: &Context, body: &Body, access: Ptr<Operation>) -> bool {
    let parent = |own: &Ptr<Operation>| own.deref(ctx).get_parent_op(ctx);
    (std::iter::successors(parent(&access), parent).take_while(|&own| own != body.holder))
        .any(|own| own.as_op::<RangeLoopOp>(ctx).is_none())
}

struct Intervals<'a> {
    scope: &'a Scope,
    body: &'a Body,
    known: HashMap<Value, Option<IntervalExpand>>,
}

impl Intervals<'_> {
    fn of(&mut self, value: Value) -> Option<IntervalExpand> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let interval = self.derive(value);
        self.known.insert(value, interval);
        interval
    }

    fn derive(&mut self, value: Value) -> Option<IntervalExpand> {
        let (scope, ctx) = (self.scope, self.scope.ctx());
        let is_word = value.get_type(ctx) == u32::__expand_as_type(scope);
        if !is_word && value.get_type(ctx) != usize::__expand_as_type(scope) {
            return None;
        } else if !self.body.defines(ctx, value) {
            let own = match is_word {
                true => usize::__expand_cast_from(scope, NativeExpand::<u32>::from(value)),
                false => value.into(),
            };
            return Some(Interval::__expand_new(
                scope,
                own,
                0usize.into(),
                true.into(),
            ));
        }
        let Some(own) = value.defining_op() else {
            let inner = value.defining_block()?.deref(ctx).get_parent_op(ctx)?;
            let inner = inner.as_op::<RangeLoopOp>(ctx)?;
            // A longer step could wrap past the end.
            inner.constant_step(ctx).filter(|step| step.to_u64() == 1)?;
            let (start, end) = (self.of(inner.start(ctx))?, self.of(inner.end(ctx))?);
            return Some(start.__expand_until_method(scope, &end));
        };
        let operands = Vec::from_iter(own.deref(ctx).operands());
        if own.as_op::<CastOp>(ctx).is_some() {
            return Some(self.of(operands[0])?.__expand_cast_method(scope));
        }
        let &[left, right] = &operands[..] else {
            return None;
        };
        let [left_is_fixed, right_is_fixed] = [left, right].map(|own| !self.body.defines(ctx, own));
        if own.as_op::<URemOp>(ctx).is_some() && right_is_fixed {
            return Some(self.of(right)?.__expand_remainders_method(scope));
        }
        let is_limit =
            own.as_op::<UMinOp>(ctx).is_some() || own.as_op::<BitwiseAndOp>(ctx).is_some();
        if is_limit
            && right_is_fixed
            && (self.of(left).is_none() || own.as_op::<UMinOp>(ctx).is_none())
        {
            return Some(self.of(right)?.__expand_up_to_method(scope));
        }
        let (left, right) = (self.of(left)?, self.of(right)?);
        let is_product = own.as_op::<IMulOp>(ctx).is_some();
        Some(match () {
            () if own.as_op::<IAddOp>(ctx).is_some() => left.__expand_plus_method(scope, &right),
            () if own.as_op::<ISubOp>(ctx).is_some() => left.__expand_minus_method(scope, &right),
            () if own.as_op::<UMinOp>(ctx).is_some() => left.__expand_least_method(scope, &right),
            () if own.as_op::<UMaxOp>(ctx).is_some() => {
                left.__expand_greatest_method(scope, &right)
            }
            () if is_product && right_is_fixed => left.__expand_times_method(scope, &right),
            () if is_product && left_is_fixed => right.__expand_times_method(scope, &left),
            () if own.as_op::<UDivOp>(ctx).is_some() && right_is_fixed => {
                left.__expand_over_method(scope, &right)
            }
            () => return None,
        })
    }
}
