//! Finds the observations near each point, with a lane for each point.
//!
//! Places are unit vectors, and observations are sorted by cubic cells at least a radius wide. So the
//! poles and the date line are like anywhere else, and no sine is needed. Cells depend on the radius alone, so
//! a list has the same order whatever other observations there are.

use super::Real;
use gridstep_core::prelude::*;

/// The cells along each axis of the cube around the sphere, with a border of one.
pub(crate) const SIDE: u32 = 1 << 10;
/// The key of an observation that is not used.
pub(super) const NO_CELL: u32 = u32::MAX;

// The constants.
const CELLS_IN_A_UNIT: usize = 0;
/// The square of the straight distance that is just too far.
const REACH: usize = 1;
/// Halves of the radius in a radian.
const HALVES: usize = 2;
/// The sum of weighted strengths from which a point may need more digits.
const STRONG: usize = 3;
/// The observations whose loads a lane overlaps. The search takes as long as the lane of the most crowded point.
const AT_ONCE: usize = 8;
/// Enough for `f64`, once an angle has been halved to a sixteenth of a half turn.
const SERIES_TERMS: i64 = 11;

#[program(job = Search)]
pub(crate) struct SearchArgs {
    real: Declared<Real>,
    /// Three coordinates each.
    points: &[Real],
    /// Of the observations, in the order of their keys.
    places: &[Real],
    strengths: &[Real],
    keys: &[u32],
    constants: &[Real],
    /// If it `only_counts`, each point's count goes here, and after the last a mark if any point is strong.
    /// If not, this is where its list starts, plus `base`.
    offsets: &mut [Atomic<u32>],
    observations: &mut [u32],
    /// The squares of the straight ones, which [`measure`] takes.
    distances: &mut [Real],
    first: usize,
    len: usize,
    base: u32,
    only_counts: bool,
}

#[cube]
impl Stateless for SearchArgs {
    type Args = SearchArgs;

    fn step<G: Grid>(args: &mut SearchArgs, at: &mut Step) {
        // Neighbouring points cost alike, so blocks take them in turns.
        let lanes = G::lanes();
        for nth in range_stepped(
            at.block as usize * lanes + G::lane(),
            args.len,
            at.blocks as usize * lanes,
        ) {
            let point = args.first + nth;
            search(args, point);
        }
    }
}

/// The products are fused by hand, so that counting and listing round alike.
#[cube]
fn search(args: &mut SearchArgs, point: usize) {
    let (x, y, z) = (
        args.points[3 * point],
        args.points[3 * point + 1],
        args.points[3 * point + 2],
    );
    let corner = key_of(x, y, z, args.constants[CELLS_IN_A_UNIT]) - (SIDE * SIDE + SIDE + 1);
    let reach = args.constants[REACH];
    let spread = args.constants[HALVES] * args.constants[HALVES] / Real::from_int(4);
    let mut next = 0u32;
    if !args.only_counts {
        next = args.offsets[point].load() - args.base;
    }
    let mut strength = Real::from_int(0);
    for line in 0..9u32 {
        let first = corner + (line / 3 * SIDE + line % 3) * SIDE;
        let end = first_from(args.keys, first + 3);
        for start in range_stepped(first_from(args.keys, first), end, AT_ONCE) {
            let mut squares = Array::<Real>::new(AT_ONCE);
            let mut strengths = Array::<Real>::new(AT_ONCE);
            #[unroll]
            for nth in 0..AT_ONCE {
                let place = min(start + nth, end - 1);
                let dx = args.places[3 * place] - x;
                let dy = args.places[3 * place + 1] - y;
                let dz = args.places[3 * place + 2] - z;
                squares[nth] = fma(dx, dx, fma(dy, dy, dz * dz));
                strengths[nth] = args.strengths[place];
            }
            #[unroll]
            for nth in 0..AT_ONCE {
                if squares[nth] < reach && start + nth < end {
                    if args.only_counts {
                        // This is never below the weight, and far cheaper.
                        let rest =
                            max(Real::from_int(1) - squares[nth] * spread, Real::from_int(0));
                        strength += (rest * rest) * (rest * rest) * strengths[nth];
                    } else {
                        args.observations[next as usize] = (start + nth) as u32;
                        args.distances[next as usize] = squares[nth];
                    }
                    next += 1;
                }
            }
        }
    }
    if args.only_counts {
        args.offsets[point].store(next);
        let is_weak = strength < args.constants[STRONG];
        if !is_weak {
            args.offsets[args.offsets.len() - 1].store(1u32);
        }
    }
}

/// Turns the squares that the search has listed into halves of the radius. The most crowded point's lane would take
/// far longer over this than all lanes together.
#[program]
pub(crate) fn measure<G: Grid>(
    real: Declared<Real>,
    constants: &[Real],
    distances: &mut [Real],
    len: usize,
    at: &Step,
) {
    for entry in at.share::<G>(len) {
        distances[entry] = min(
            angle(distances[entry]) * constants[HALVES],
            Real::from_int(2),
        );
    }
}

/// That of the cell of a unit vector, with the last axis the fastest.
#[cube]
pub(super) fn key_of(x: Real, y: Real, z: Real, cells_in_a_unit: Real) -> u32 {
    (cell_of(x, cells_in_a_unit) * SIDE + cell_of(y, cells_in_a_unit)) * SIDE
        + cell_of(z, cells_in_a_unit)
}

#[cube]
fn cell_of(coordinate: Real, cells_in_a_unit: Real) -> u32 {
    u32::cast_from(max(coordinate + Real::from_int(1), Real::from_int(0)) * cells_in_a_unit) + 1
}

/// The place of the first key that is not below `key`.
#[cube]
fn first_from(keys: &[u32], key: u32) -> usize {
    let mut first = 0usize;
    let mut count = keys.len();
    while count > 1 {
        first += select(keys[first + count / 2 - 1] < key, count / 2, 0usize);
        count -= count / 2;
    }
    first + select(keys[first] < key, 1usize, 0usize)
}

/// The angle between two unit vectors, from the square of their distance. Vulkan has no arcsine in `f64`.
#[cube]
fn angle(square: Real) -> Real {
    let one = Real::from_int(1);
    let cosine = max(Real::from_int(4) - square, Real::from_int(0)).sqrt();
    // The tangent of a quarter of the angle, then of an eighth and of a sixteenth.
    let mut tangent = square.sqrt() / (Real::from_int(2) + cosine);
    #[unroll]
    for _ in 0..2 {
        tangent /= one + (one + tangent * tangent).sqrt();
    }
    let mut series = Real::from_int(0);
    #[unroll]
    for term in 0..SERIES_TERMS as usize {
        series = one / Real::from_int(comptime!(2 * (SERIES_TERMS - term as i64) - 1))
            - tangent * tangent * series;
    }
    Real::from_int(16) * tangent * series
}
