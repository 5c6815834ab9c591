//! Loops that are rewritten for the device once their body is known.
//!
//! A lane that waits for each load before it starts the next leaves most of a GPU's bandwidth unused, and an
//! index that is checked keeps a CPU from vectorising. So where a body allows it, these loops run several
//! turns together, and test the range of their indices once. The result is that of the plain loop.
//!
//! [`Step::share`](crate::Step::share) and its kin are such loops. The functions here that take a [`Scope`]
//! are for building blocks that offer a loop of their own.

mod body;
mod clamps;
mod effects;
mod flow;
mod hoist;
mod lockstep;
mod proof;
mod redundant;
mod share;
mod strips;
mod waves;

pub use redundant::Redundant;
pub use share::{Share, Share2, Share3};

use crate::grid::Setting;
use body::Body;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;
use lockstep::{Lockstep, Turn};

pub(crate) use effects::note_halves;
pub(crate) use hoist::hoist_divisions;
pub(crate) use strips::BOX_FITS;
pub(crate) use waves::{end_wave, settle_waves};

type Index = NativeExpand<usize>;

/// Which rewrites the kernel being expanded may have.
#[derive(Clone, Copy, Debug)]
struct Rewrites {
    is_cpu: bool,
    overlaps: bool,
    proves: bool,
}

/// A verified run keeps its plain loops, so that all its compilations round alike. An emulated GPU keeps its
/// checks, since it also runs the loads of branches that no lane takes.
#[cube]
#[allow(unused_variables)]
pub(crate) fn allow_rewrites(#[comptime] setting: Setting, #[comptime] is_checked: bool) {
    intrinsic!(|scope| {
        scope.ctx_mut().set_aux_ty(effects::Halves::default());
        scope.ctx_mut().set_aux_ty(Rewrites {
            is_cpu: setting.is_cpu,
            overlaps: !setting.is_verified && !setting.is_cpu,
            proves: !setting.is_verified && !setting.is_emulated && is_checked,
        });
    })
}

/// `start..end` for a `for` loop, of which a GPU runs `width` turns together so that their loads overlap.
/// It suits a short loop that gathers, as over a row of a sparse matrix.
pub fn overlapped(start: usize, end: usize, _width: usize) -> impl Iterator<Item = usize> {
    start..end
}

#[doc(hidden)]
pub mod overlapped {
    use super::*;

    pub fn expand(_: &Scope, start: Index, end: Index, width: usize) -> Overlapped {
        Overlapped {
            start,
            end,
            width,
            is_one_group: false,
            is_padded: false,
        }
    }
}

/// The loop of [`overlapped()`].
#[derive(Clone, Copy)]
pub struct Overlapped {
    /// The first index.
    pub start: Index,
    /// The end of the indices.
    pub end: Index,
    /// The turns that run together.
    pub width: usize,
    /// Whether there are known to be from one to `width` turns, which leaves no loop and no branch.
    pub is_one_group: bool,
    /// Whether there are at most `width` turns, and the body does for the indices after the last what it does for that.
    pub is_padded: bool,
}

impl Iterable for Overlapped {
    type Item = Index;

    fn expand(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Index)) {
        let Self {
            start, end, width, ..
        } = self;
        let rewrites = *scope.ctx().aux_ty::<Rewrites>();
        let plain = range_stepped::expand(scope, start, end, 1usize.into());
        let body = Body::of_loop(scope, plain, 1, &mut |scope, own| code(scope, own[0]));
        let Some(body) = body.filter(|_| rewrites.overlaps && width > 0) else {
            return;
        };
        let Some(lockstep) = Lockstep::of(scope, &body) else {
            return;
        };
        let group = |scope: &Scope, first| {
            let turns = match self.is_padded {
                true => Turn::padded_group(scope, start, end, width),
                false => Turn::group(scope, &[first], 0, end, 1, width),
            };
            lockstep.emit(scope, &turns);
        };
        if self.is_one_group {
            group(scope, start);
        } else {
            for_expand(
                scope,
                range_stepped::expand(scope, start, end, width.into()),
                false,
                group,
            );
        }
        body.discard(scope);
    }

    fn expand_unroll(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Index)) {
        self.expand(scope, code);
    }
}

/// Expands `code` as the body of a loop that has to run to its end. `what` names that loop in the error.
pub fn without_break(scope: &Scope, what: &str, code: impl FnOnce(&Scope)) {
    Body::of_code(scope, what, code).inline(scope);
}
