//! Planes that are parts of what the hardware runs as one.
//!
//! AMD's and Intel's drivers choose the width of a subgroup for each kernel, and some are wider than a word of a
//! ballot. Kernels need a width that is known beforehand, so each operation is confined to its own part.

use crate::fault::{self, BROKEN_RULE};
use crate::{Rule, ir};
use cubecl::ir::Builtin;
use cubecl::ir::dialect::general::ReadBuiltinOp;
use cubecl::ir::dialect::plane::{BroadcastOp, ShuffleOp};
use cubecl::ir::pliron::irbuild::cloning::IrMapping;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;

pub(crate) const NEIGHBOURS: Rule = Rule::new(
    "this driver's subgroups are not runs of neighbouring lanes: report the output of `gridstep selftest`, and set GRIDSTEP_PROFILE=webgpu, which uses none",
);

define_scalar!(Number);
define_size!(Width);

type Numbers = Vector<Number, Width>;
type Ballot = Vector<u32, Const<4>>;

pub(super) fn keep_apart(scope: &Scope, lanes: u32) {
    for read in ir::all::<ReadBuiltinOp>(scope) {
        let builtin = read.builtin(scope.ctx()).0;
        if matches!(
            builtin,
            Builtin::PlaneDim | Builtin::PlanePos | Builtin::UnitPosPlane
        ) {
            ir::replace(scope, read.get_operation(), |scope| {
                position::expand(scope, builtin, lanes).read_value(scope)
            });
        }
    }
    let mut has_any = false;
    for own in ir::nested(scope.ctx(), scope.state().entry_func.get_operation()) {
        let name = Operation::get_opid(own, scope.ctx()).to_string();
        let Some(name) = name.strip_prefix("plane.") else {
            continue;
        };
        has_any = true;
        match name {
            // These reach only lanes at a distance, and what they get from beyond a plane is unspecified.
            "shuffle_up" | "shuffle_down" | "shuffle_xor" => {}
            "uniform_load" | "atomic_uniform_load" => {}
            "shuffle" | "broadcast" => shuffle_within(scope, own, lanes),
            "ballot" => ir::replace(scope, own, |scope| {
                own_bits::expand(scope, copy(scope, own).into(), lanes).read_value(scope)
            }),
            _ => {
                scope.register_value_type::<Number, Width>(own.result(scope.ctx()));
                ir::replace(scope, own, |scope| {
                    by_turns::expand(scope, own, lanes).read_value(scope)
                });
            }
        }
    }
    if has_any {
        check_neighbours::expand(scope, lanes, NEIGHBOURS.declare());
    }
}

fn shuffle_within(scope: &Scope, operation: Ptr<Operation>, lanes: u32) {
    ir::replace(scope, operation, |scope| {
        let lane = match operation.as_op::<BroadcastOp>(scope.ctx()) {
            Some(broadcast) => (broadcast.lane(scope.ctx()).0 as u32).into_expand(scope),
            None => operation.operand(scope.ctx(), 1).into(),
        };
        let lane = in_hardware::expand(scope, lane, lanes).read_value(scope);
        let value = operation.operand(scope.ctx(), 0);
        scope.register_with_result(&ShuffleOp::new(scope.ctx_mut(), value, lane))
    });
}

fn copy(scope: &Scope, operation: Ptr<Operation>) -> Value {
    ir::copy(scope, operation, &mut IrMapping::new()).result(scope.ctx())
}

#[cube]
fn position(#[comptime] builtin: Builtin, #[comptime] lanes: u32) -> u32 {
    if comptime!(builtin == Builtin::PlaneDim) {
        lanes.runtime()
    } else if comptime!(builtin == Builtin::PlanePos) {
        UNIT_POS_X / lanes
    } else {
        UNIT_POS_X % lanes
    }
}

#[cube]
fn in_hardware(lane: u32, #[comptime] lanes: u32) -> u32 {
    UNIT_POS_PLANE / lanes * lanes + lane % lanes
}

#[cube]
fn own_bits(ballot: Ballot, #[comptime] lanes: u32) -> Ballot {
    let first = UNIT_POS_PLANE / lanes * lanes;
    let mut word = ballot.extract(0usize);
    #[unroll]
    for nth in 1..4usize {
        word = select(
            first / 32 == comptime!(nth as u32),
            ballot.extract(nth),
            word,
        );
    }
    let mut own = Ballot::new(0u32);
    own.insert(
        0usize,
        (word >> (first % 32)) & comptime!(u32::MAX >> (32 - lanes)),
    );
    own
}

/// A vote, a reduction or a scan covers the lanes that reach it, so the planes take turns.
#[cube]
fn by_turns(#[comptime] operation: Ptr<Operation>, #[comptime] lanes: u32) -> Numbers {
    let mut result = Numbers::cast_from(0u32);
    for part in 0..PLANE_DIM / lanes {
        if UNIT_POS_PLANE / lanes == part {
            result = again(operation);
        }
    }
    result
}

#[cube]
#[allow(unused_variables)]
fn again(#[comptime] operation: Ptr<Operation>) -> Numbers {
    intrinsic!(|scope| copy(scope, operation).into())
}

/// No API promises which lanes make up a subgroup.
#[cube]
fn check_neighbours(#[comptime] lanes: u32, #[comptime] rule: u32) {
    if UNIT_POS_PLANE % lanes != UNIT_POS_X % lanes {
        fault::report(BROKEN_RULE, 0u32, rule, 0u32, 0u32, 0u32);
    }
}
