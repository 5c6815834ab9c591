//! The graph kernels under a compiler that takes liberties which WGSL and Metal allow.
//!
//! No driver at hand takes them, so a pass over the kernel does: every other compare-and-swap fails
//! and still returns the expected value, and comparisons take infinity and NaN for zero.

use super::oracle::{kruskal, random_graph};
use crate::harness::{Case, Outcome, Stop, skip_unless, tests};
use cubecl::ir::OpInserter;
use cubecl::ir::dialect::atomic::AtomicCompareExchangeWeakOp;
use cubecl::ir::dialect::cmp::{
    FEqualOp, FGreaterThanOrEqualOp, FLessThanOp, FLessThanOrEqualOp, FMinOp,
};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;
use gridstep::barrier::{AnyBarrier, Counter, Order, Storage};
use gridstep::graph::{Graph, Reason};
use gridstep::{Backend, DeviceKind, Queue, Way, apsp, mst};
use rand::prelude::*;
use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};

tests! {
    every_way: [],
    once: [a_weak_swap_loses_no_union, fast_math_hides_no_infinity],
}

/// The kernel that is being expanded: a lane's count of swaps, and the operations that have been changed.
type Changes = (RuntimeCellExpand<u32>, Vec<Ptr<Operation>>);
thread_local!(static CHANGES: RefCell<Option<Changes>> = const { RefCell::new(None) });
static CHANGED: AtomicUsize = AtomicUsize::new(0);

/// [`Storage`], which also changes all that precedes a fence. Kernels that wait or vote end with one.
struct Lax;

#[cube]
impl Order for Lax {
    fn prologue(#[comptime] waits: bool) {
        Storage::prologue(waits);
        start(RuntimeCell::<u32>::new(0u32));
    }
    fn block_sync() {
        take_liberties();
        Storage::block_sync();
    }
    fn fence() {
        take_liberties();
        Storage::fence();
    }
    fn increment(words: &[Atomic<u32>], at: usize) {
        Storage::increment(words, at);
    }
    fn fetch_add(words: &[Atomic<u32>], at: usize, value: u32) -> u32 {
        Storage::fetch_add(words, at, value)
    }
    fn store(words: &[Atomic<u32>], at: usize, value: u32) {
        Storage::store(words, at, value);
    }
    fn load(words: &[Atomic<u32>], at: usize) -> u32 {
        Storage::load(words, at)
    }
    fn pause(waited: u32) -> u32 {
        Storage::pause(waited)
    }
}

#[cube]
#[allow(unused_variables)]
fn start(swaps: RuntimeCell<u32>) {
    intrinsic!(|_| CHANGES.set(Some((swaps, Vec::new()))))
}

#[cube]
fn take_liberties() {
    intrinsic!(|scope| {
        change::<AtomicCompareExchangeWeakOp>(scope, |scope, swaps, operands| {
            let (expected, new) = (operands[1].into(), operands[2].into());
            operands[2] = spuriously::expand(scope, swaps, expected, new).read_value(scope);
        });
        change::<FMinOp>(scope, assume_finite);
        change::<FEqualOp>(scope, assume_finite);
        change::<FLessThanOp>(scope, assume_finite);
        change::<FLessThanOrEqualOp>(scope, assume_finite);
        change::<FGreaterThanOrEqualOp>(scope, assume_finite);
    })
}

/// Replaces the operands of each new operation of a kind.
fn change<O: Op>(scope: &Scope, replace: fn(&Scope, &mut RuntimeCellExpand<u32>, &mut [Value])) {
    let (kernel, mut found) = (scope.state().entry_func.get_operation(), Vec::new());
    visit_all_ops_of_type::<O, _>(scope.ctx(), &mut found, kernel, |_, found, operation| {
        found.push(operation.get_operation());
    });
    let (mut swaps, mut done) = CHANGES.take().unwrap();
    found.retain(|operation| !done.contains(operation));
    for &operation in &found {
        let mut operands = Vec::from_iter(operation.deref(scope.ctx()).operands());
        let mut inserter = OpInserter::new_before_operation(operation);
        let before = Scope::from_context_and_inserter(scope.ctx_mut(), &mut inserter);
        replace(&before, &mut swaps, &mut operands);
        for (place, operand) in operands.into_iter().enumerate() {
            Operation::replace_operand(operation, scope.ctx(), place, operand);
        }
    }
    CHANGED.fetch_add(found.len(), Ordering::Relaxed);
    done.extend(found);
    CHANGES.set(Some((swaps, done)));
}

#[cube]
fn spuriously(swaps: &mut RuntimeCell<u32>, expected: u32, new: u32) -> u32 {
    swaps.store(swaps.read() + 1);
    select(swaps.read() % 2 == 1, expected, new)
}

fn assume_finite(scope: &Scope, _: &mut RuntimeCellExpand<u32>, operands: &mut [Value]) {
    for operand in operands
        .iter_mut()
        .filter(|own| own.vector_size(scope.ctx()) == 1)
    {
        *operand = finite::expand(scope, (*operand).into()).read_value(scope);
    }
}

#[cube]
fn finite(value: f32) -> f32 {
    let exponent = 0x7f80_0000u32;
    select(u32::reinterpret(value) & exponent == exponent, 0.0, value)
}

fn lax(case: &Case) -> std::result::Result<Queue, Stop> {
    let info = case.backend.info().clone();
    skip_unless(
        info.limits.kind != DeviceKind::Cpu,
        "the portable order is not this device's",
    )?;
    CHANGED.store(0, Ordering::Relaxed);
    Ok(Queue::new::<Lax>(
        case.backend.queue().client().clone(),
        info,
        vec![AnyBarrier::of::<Counter<Lax>>()],
    ))
}

fn a_weak_swap_loses_no_union(case: &Case) -> Outcome {
    let mut random = StdRng::seed_from_u64(1);
    let graph = random_graph(&mut random, [300, 900], |random, _, _| {
        random.random::<i32>()
    });
    let forest = mst::solve(&lax(case)?, &graph)?;
    assert!((forest.edges, forest.labels) == kruskal(&graph));
    assert!(CHANGED.load(Ordering::Relaxed) > 0);
    Ok(())
}

fn fast_math_hides_no_infinity(case: &Case) -> Outcome {
    let (backend, none) = (lax(case)?, f32::INFINITY);
    skip_unless(
        backend.info().ways().len() > 1,
        "no block waits for another",
    )?;
    let options = apsp::Options::default().run(case.options().way(Way::Persistent));
    let graph = Graph::from_edges(3, [(0, 1, 2.0f32), (1, 2, 3.0)])?;
    assert_eq!(
        apsp::solve_with(&backend, &graph, &options, None)?.matrix(),
        [0.0, 2.0, 5.0, none, 0.0, 3.0, none, none, 0.0]
    );
    let mut solver = apsp::Solver::<f32>::new(&backend, 3, 1, &options)?;
    let mut matrix = vec![none; 9];
    matrix[1] = f32::NAN;
    solver.enqueue(&backend.upload(&matrix)?)?;
    assert!(matches!(
        solver.finish().unwrap_err().reason(),
        Some(Reason::BadCell { .. })
    ));
    assert!(CHANGED.load(Ordering::Relaxed) > 0);
    Ok(())
}
