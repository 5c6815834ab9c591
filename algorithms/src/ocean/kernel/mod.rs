//! The analysis of Hunt, Kostelich and Szunyogh (2007), with a block for each point at a time.
//!
//! With scaled perturbations `y` and innovations `d`, and `A = I + sum(weight y y')`, the weights of
//! the members are `sqrt(inflation) A^(-1/2) + A^(-1) sum(weight y d) 1'`. No matrix leaves the block.

#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

mod column;
mod gather;
mod layout;
mod matrix;
pub(super) mod order;
mod root;
pub(super) mod scale;
pub(super) mod search;

pub(super) use column::HostEnsemble;
pub(super) use gather::HostNearby;
pub(super) use layout::Layout;
pub(super) use root::MOST_ITERATIONS;

use crate::balance::{NO_TASK, Tasks};
use column::Ensemble;
use gather::Nearby;
use gridstep_core::Bounds;
use gridstep_core::prelude::*;
use matrix::{Factors, Matrix};

// What is computed in, and what the ensemble and the observations are stored in.
define_scalar!(pub(crate) Real);
define_scalar!(pub(crate) Value);
define_size!(pub(crate) Width);

type Packet = Vector<Real, Width>;

pub(super) const NO_FAULT: u32 = u32::MAX;

// The constants.
const ROOT_OF_INFLATION: usize = 0;
const TOLERANCE: usize = 1;
const WORST_CONDITION: usize = 2;
const LARGEST: usize = 3;
const RELAXATION: usize = 4;

// What a launch does where the condition is too large for its numbers.
pub(super) const FAILS: u32 = 0;
/// It marks the level, for a launch in `f64`.
pub(super) const DEFERS: u32 = 1;
/// That launch takes only what is marked, and else fails.
pub(super) const RESUMES: u32 = 2;

// SAFETY: the solver has checked the ensemble's length, and has made the offsets from the counts for which
// the lists have room. The observations that the lists name are clamped.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[arguments]
pub(crate) struct Conditions {
    /// The first point whose matrix is too ill-conditioned.
    fault: &mut [Atomic<u32>],
    /// For each level of each of the launch's points.
    marks: &mut [u32],
    role: u32,
}

#[program(bounds = PLANNED)]
pub(super) fn analysis<G: Grid>(
    real: Declared<Real>,
    value: Declared<Value>,
    width: DeclaredSize<Width>,
    ensemble: &mut Ensemble,
    nearby: &Nearby,
    constants: &[Real],
    /// Points, from `first` on.
    tasks: &mut Tasks,
    first: u32,
    tasks_in_a_phase: u32,
    first_level: usize,
    levels: usize,
    conditions: &mut Conditions,
    #[comptime] layout: Layout,
    at: &Step,
) {
    for _ in 0..tasks_in_a_phase {
        let task = tasks.take::<G>(at.block);
        if task == NO_TASK {
            break;
        }
        for nth in 0..levels {
            let (point, level, mark) = (
                first + task,
                first_level + nth,
                task as usize * levels + nth,
            );
            let mut is_due = true;
            if conditions.role == RESUMES {
                is_due = conditions.marks[mark] != 0;
            } else if comptime!(layout.is_vertical) {
                is_due = ensemble.may_be_wet(point, level, constants[LARGEST]);
            }
            let mut is_left = false;
            if is_due {
                is_left = !analyse::<G>(ensemble, nearby, constants, point, level, layout);
            }
            if G::lane() == 0 {
                if conditions.role == DEFERS {
                    conditions.marks[mark] = u32::cast_from(is_left);
                } else if is_left {
                    conditions.fault[0].fetch_min(point);
                }
            }
        }
    }
}

/// It returns false, and changes nothing, if the condition is too large.
#[cube]
fn analyse<G: Grid>(
    ensemble: &mut Ensemble,
    nearby: &Nearby,
    constants: &[Real],
    point: u32,
    level: usize,
    #[comptime] layout: Layout,
) -> bool {
    let (zero, one) = (Real::from_int(0), Real::from_int(1));
    let mut factors = Factors::new::<G>(layout);
    let mut matrix = Matrix::new::<G>(layout);
    let mut projections = Matrix::new::<G>(layout);
    let depth = ensemble.depth(point, level);
    let count = nearby.gather::<G>(point, depth, &mut factors, &mut matrix, &mut projections);

    // No eigenvalue is above this, or below one.
    let bound = one + matrix.trace::<G>();
    let is_solvable = bound <= constants[WORST_CONDITION];
    if is_solvable && count > 0 {
        let lowest = one / bound.sqrt();
        let mut inverse = Matrix::new::<G>(layout);
        matrix.scale_and_shift(one / bound, one / bound);
        let tolerance = constants[TOLERANCE];
        root::inverse_root::<G>(&mut matrix, &mut inverse, &mut factors, lowest, tolerance);
        inverse.scale_and_shift(lowest, zero);

        matrix.multiply::<G>(&mut factors, &inverse, &projections);
        matrix.scale_and_shift(one, constants[ROOT_OF_INFLATION]);
        projections.multiply::<G>(&mut factors, &inverse, &matrix);
        let (largest, relaxation) = (constants[LARGEST], constants[RELAXATION]);
        ensemble.update::<G>(
            point,
            level,
            &mut factors,
            &projections,
            largest,
            relaxation,
        );
    }
    is_solvable
}
