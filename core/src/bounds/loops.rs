//! Finds the `while` loops that a lane may leave once its index has been out of range.
//!
//! A search that runs past its buffer would otherwise read the first element for ever.

use super::access::Access;
use crate::ir::is_collective;
use cubecl::ir::dialect::branch::WhileOp;
use cubecl::ir::prelude::*;

/// Those with an access of the job, and with nothing for which other lanes or blocks could wait.
pub(super) fn leavable(ctx: &Context, jobs: &[Access], barriers: &[Access]) -> Vec<WhileOp> {
    let around = |access: &Access| loops_around(ctx, access.operation);
    let mut seen = Vec::from_iter(
        barriers
            .iter()
            .flat_map(around)
            .map(|op| op.get_operation()),
    );
    let mut found = Vec::new();
    for candidate in jobs.iter().flat_map(around) {
        if !seen.contains(&candidate.get_operation()) {
            seen.push(candidate.get_operation());
            found.extend((!is_collective(ctx, candidate.get_operation())).then_some(candidate));
        }
    }
    found
}

fn loops_around(ctx: &Context, operation: Ptr<Operation>) -> impl Iterator<Item = WhileOp> {
    let parent = |own: &Ptr<Operation>| {
        own.deref(ctx)
            .get_parent_block()?
            .deref(ctx)
            .get_parent_op(ctx)
    };
    std::iter::successors(Some(operation), parent).filter_map(|own| own.as_op::<WhileOp>(ctx))
}
