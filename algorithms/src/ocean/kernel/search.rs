//! Finds the observations near each point, with a block for each point.
//!
//! Places are unit vectors, and observations are sorted into cubic cells at least a radius wide. So the
//! poles and the date line are like anywhere else, and no sine is needed.

use super::Real;
use gridstep_core::collective::block_prefix_sum;
use gridstep_core::prelude::*;

// The constants, after the three coordinates of the cells' corner.
const CELLS_IN_A_UNIT: usize = 3;
/// The square of the straight distance that is just too far.
const REACH: usize = 4;
/// Halves of the radius in a radian.
const HALVES: usize = 5;
/// Enough for `f64`, once an angle has been halved to a sixteenth of a half turn.
const SERIES_TERMS: i64 = 11;

#[program(job = Search)]
pub(crate) struct SearchArgs {
    real: Declared<Real>,
    /// Three coordinates each.
    points: &[Real],
    places: &[Real],
    /// Each cell's first observation, with the last axis the fastest.
    cells: &[u32],
    constants: &[Real],
    side: u32,
    /// If it `only_counts`, each point's count goes here. If not, this is where its list starts, plus `base`.
    offsets: &mut [u32],
    observations: &mut [u32],
    distances: &mut [Real],
    first: u32,
    end: u32,
    base: u32,
    only_counts: bool,
}

#[cube]
impl Stateless for SearchArgs {
    type Args = SearchArgs;

    fn step<G: Grid>(args: &mut SearchArgs, at: &mut Step) {
        for point in range_stepped(args.first + at.block, args.end, at.blocks) {
            search::<G>(args, point as usize);
        }
    }
}

/// Lanes count first, which tells each where to write.
#[cube]
fn search<G: Grid>(args: &mut SearchArgs, point: usize) {
    let (before, count) = block_prefix_sum::<G, u32>(visit::<G>(args, point, 0u32, false));
    if args.only_counts {
        if G::lane() == 0 {
            args.offsets[point] = count;
        }
    } else if count > 0 {
        let first = args.offsets[point] - args.base + before;
        visit::<G>(args, point, first, true);
    }
}

/// Goes through this lane's share of the observations near a point, and returns where its list ends.
/// The products are fused by hand, so that every visit rounds alike.
#[cube]
fn visit<G: Grid>(
    args: &mut SearchArgs,
    point: usize,
    first: u32,
    #[comptime] writes: bool,
) -> u32 {
    let lanes = G::lanes();
    let x = args.points[3 * point];
    let y = args.points[3 * point + 1];
    let z = args.points[3 * point + 2];
    let (first_x, end_x) = cells_around(&*args, x, 0usize);
    let (first_y, end_y) = cells_around(&*args, y, 1usize);
    let (first_z, end_z) = cells_around(&*args, z, 2usize);
    let (side, reach) = (args.side as usize, args.constants[REACH]);
    let mut next = first;
    for cell_x in first_x..end_x {
        for cell_y in first_y..end_y {
            let line = (cell_x * side + cell_y) * side;
            let start = args.cells[line + first_z] as usize;
            let end = args.cells[line + end_z] as usize;
            for place in range_stepped(start + G::lane(), end, lanes) {
                let dx = args.places[3 * place] - x;
                let dy = args.places[3 * place + 1] - y;
                let dz = args.places[3 * place + 2] - z;
                let square = fma(dx, dx, fma(dy, dy, dz * dz));
                if square < reach {
                    if comptime!(writes) {
                        args.observations[next as usize] = place as u32;
                        args.distances[next as usize] =
                            min(angle(square) * args.constants[HALVES], Real::from_int(2));
                    }
                    next += 1;
                }
            }
        }
    }
    next
}

/// The first and the end of the three cells around a coordinate, as far as there are any.
#[cube]
fn cells_around(args: &SearchArgs, coordinate: Real, #[comptime] axis: usize) -> (usize, usize) {
    let cell = (coordinate - args.constants[axis]) * args.constants[CELLS_IN_A_UNIT];
    let last = Real::cast_from(args.side + 3);
    let end = u32::cast_from(clamp(cell + Real::from_int(2), Real::from_int(0), last));
    ((max(end, 3u32) - 3) as usize, min(end, args.side) as usize)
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
