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

pub(super) use column::EnsembleLaunch;
pub(super) use gather::NearbyLaunch;
pub(super) use layout::Layout;
pub(super) use root::MOST_ITERATIONS;

use crate::balance::{NO_TASK, Tasks};
use crate::declared::{Declared, DeclaredSize};
use column::Ensemble;
use gather::Nearby;
use gridstep_core::prelude::*;
use gridstep_core::{Grid, Stateless, Step};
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

#[derive(CubeLaunch, CubeType)]
pub(super) struct Args {
    _real: Declared<Real>,
    _width: DeclaredSize<Width>,
    ensemble: Ensemble,
    nearby: Nearby,
    constants: Box<[Real]>,
    /// Points, from `first` on.
    tasks: Tasks,
    first: u32,
    tasks_in_a_phase: u32,
    /// The first point whose matrix is too ill-conditioned.
    fault: Box<[Atomic<u32>]>,
    #[cube(comptime)]
    layout: Layout,
}

pub(super) struct Analysis;

#[cube]
impl Stateless for Analysis {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        for _ in 0..args.tasks_in_a_phase {
            let task = args.tasks.take::<G>(at.block);
            if task == NO_TASK {
                break;
            }
            let point = args.first + task;
            analyse::<G>(args, point);
        }
    }
}

#[cube]
fn analyse<G: Grid>(args: &mut Args, point: u32) {
    let layout = comptime!(args.layout);
    let (zero, one) = (Real::from_int(0), Real::from_int(1));
    let mut factors = Factors::new::<G>(layout);
    let mut matrix = Matrix::new::<G>(layout);
    let mut pulls = Matrix::new::<G>(layout);
    args.nearby
        .gather::<G>(point, &mut factors, &mut matrix, &mut pulls);

    // No eigenvalue is above this, or below one.
    let bound = one + matrix.trace::<G>();
    if bound <= args.constants[WORST_CONDITION] {
        let lowest = one / bound.sqrt();
        let mut inverse = Matrix::new::<G>(layout);
        matrix.scale_and_shift(one / bound, one / bound);
        root::inverse_root::<G>(
            &mut matrix,
            &mut inverse,
            &mut factors,
            lowest,
            args.constants[TOLERANCE],
        );
        inverse.scale_and_shift(lowest, zero);

        matrix.multiply::<G>(&mut factors, &inverse, &pulls);
        matrix.scale_and_shift(one, args.constants[ROOT_OF_INFLATION]);
        pulls.multiply::<G>(&mut factors, &inverse, &matrix);
        args.ensemble
            .update::<G>(point, &mut factors, &pulls, args.constants[LARGEST]);
    } else if G::lane() == 0 {
        args.fault[0].fetch_min(point);
    }
}
