//! Finds the `while` loops that a lane may leave once its index has been out of range.
//!
//! A search that runs past its buffer would otherwise read the first element for ever.

use super::access::Access;
use cubecl::ir::dialect::branch::WhileOp;
use cubecl::ir::pliron::linked_list::ContainsLinkedList;
use cubecl::ir::prelude::*;

/// The starts of the names of operations that lanes must reach together.
const COLLECTIVE: [&str; 5] = ["sync.", "plane.", "barrier.", "matrix", "cube.asm"];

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

fn is_collective(ctx: &Context, operation: Ptr<Operation>) -> bool {
    let name = Operation::get_opid(operation, ctx).to_string();
    let regions = Vec::from_iter(operation.deref(ctx).regions());
    let blocks = (regions.into_iter()).flat_map(|region| region.deref(ctx).iter(ctx));
    let mut inside = blocks.flat_map(|block| block.deref(ctx).iter(ctx));
    COLLECTIVE.iter().any(|start| name.starts_with(start))
        || inside.any(|own| is_collective(ctx, own))
}
