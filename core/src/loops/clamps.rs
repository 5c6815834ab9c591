//! Cheaper checks for the indices of a loop that cannot be tested before it, such as those that it loads.
//!
//! Each is clamped, and only the highest is checked, after the loop.

#![allow(dead_code, reason = "the loops call the expansions of device code")]

use super::Index;
use super::body::Body;
use super::proof::Extent;
use crate::bounds::access::accesses;
use crate::ir::{before, copy};
use cubecl::ir::dialect::memory::IndexOp;
use cubecl::ir::pliron::irbuild::cloning::IrMapping;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

/// Memory that a body indexes through one pointer, and that is known not to be empty.
pub(super) struct Clamp {
    pub(super) base: Value,
    pub(super) extent: Extent,
}

/// Expands `code`, and clamps its accesses through those pointers.
pub(super) fn with_clamps(scope: &Scope, clamps: &[Clamp], code: impl FnOnce(&Scope)) {
    if clamps.is_empty() {
        return code(scope);
    }
    let mut highest = Vec::from_iter(clamps.iter().map(|_| Index::from(0usize).into_mut(scope)));
    let mut samples = vec![None; clamps.len()];
    let body = Body::of_code(scope, "a loop", code);
    for access in accesses(scope.ctx(), body.holder) {
        let base =
            (access.operation.as_op::<IndexOp>(scope.ctx())).map(|own| own.base(scope.ctx()));
        let Some(nth) = clamps.iter().position(|own| Some(own.base) == base) else {
            continue;
        };
        let (index, Extent { start, len, .. }) = (access.index(scope.ctx()), clamps[nth].extent);
        before(scope, access.operation, |scope| {
            let safe = clamped::expand(scope, index.into(), start, len, &mut highest[nth])
                .read_value(scope);
            Operation::replace_operand(access.operation, scope.ctx(), 1, safe);
        });
        let checks = std::mem::take(&mut access.operation.deref_mut(scope.ctx()).attributes);
        samples[nth] = Some((access.operation, checks));
    }
    body.inline(scope);
    for ((clamp, highest), sample) in clamps.iter().zip(highest).zip(samples) {
        if let Some((access, checks)) = sample {
            let index = clamp
                .extent
                .start
                .__expand_add_method(scope, highest)
                .read_value(scope);
            let checked = copy(scope, access, &mut IrMapping::new());
            Operation::replace_operand(checked, scope.ctx(), 1, index);
            checked.deref_mut(scope.ctx()).attributes = checks;
        }
    }
}

#[cube]
fn clamped(index: usize, start: usize, len: usize, highest: &mut usize) -> usize {
    *highest = max(*highest, index - start);
    start + min(index - start, len - 1)
}
