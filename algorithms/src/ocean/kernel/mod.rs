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
mod root;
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

define_scalar!(pub(crate) Real);
define_size!(pub(crate) Width);

type Packet = Vector<Real, Width>;

pub(super) const NO_FAULT: u32 = u32::MAX;

// The constants.
const ROOT_OF_INFLATION: usize = 0;
const TOLERANCE: usize = 1;
const WORST_CONDITION: usize = 2;
const LARGEST: usize = 3;

// SAFETY: the solver has checked the ensemble's length, and has made the offsets from the counts for which
// the lists have room. The observations that the lists name are clamped.
const PLANNED: Bounds = unsafe { Bounds::unchecked() };

#[program(bounds = PLANNED)]
pub(super) fn analysis<G: Grid>(
    real: Declared<Real>,
    width: DeclaredSize<Width>,
    ensemble: &mut Ensemble,
    nearby: &Nearby,
    constants: &[Real],
    /// Points, from `first` on.
    tasks: &mut Tasks,
    first: u32,
    tasks_in_a_phase: u32,
    /// The first point whose matrix is too ill-conditioned.
    fault: &mut [Atomic<u32>],
    #[comptime] layout: Layout,
    at: &Step,
) {
    for _ in 0..tasks_in_a_phase {
        let task = tasks.take::<G>(at.block);
        if task == NO_TASK {
            break;
        }
        analyse::<G>(ensemble, nearby, constants, fault, first + task, layout);
    }
}

#[cube]
fn analyse<G: Grid>(
    ensemble: &mut Ensemble,
    nearby: &Nearby,
    constants: &[Real],
    fault: &mut [Atomic<u32>],
    point: u32,
    #[comptime] layout: Layout,
) {
    let (zero, one) = (Real::from_int(0), Real::from_int(1));
    let mut factors = Factors::new::<G>(layout);
    let mut matrix = Matrix::new::<G>(layout);
    let mut projections = Matrix::new::<G>(layout);
    nearby.gather::<G>(point, &mut factors, &mut matrix, &mut projections);

    // No eigenvalue is above this, or below one.
    let bound = one + matrix.trace::<G>();
    if bound <= constants[WORST_CONDITION] {
        let lowest = one / bound.sqrt();
        let mut inverse = Matrix::new::<G>(layout);
        matrix.scale_and_shift(one / bound, one / bound);
        let tolerance = constants[TOLERANCE];
        root::inverse_root::<G>(&mut matrix, &mut inverse, &mut factors, lowest, tolerance);
        inverse.scale_and_shift(lowest, zero);

        matrix.multiply::<G>(&mut factors, &inverse, &projections);
        matrix.scale_and_shift(one, constants[ROOT_OF_INFLATION]);
        projections.multiply::<G>(&mut factors, &inverse, &matrix);
        ensemble.update::<G>(point, &mut factors, &projections, constants[LARGEST]);
    } else if G::lane() == 0 {
        fault[0].fetch_min(point);
    }
}
