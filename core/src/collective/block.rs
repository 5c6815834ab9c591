//! Collectives of one block. All its lanes must call them together.

use super::shuffle::{shuffle_word, shuffle_word_up};
use super::{Operator, Sum};
use crate::Grid;
use cubecl::prelude::*;

/// Every lane's value, combined by `Op`. It declares local memory of up to one `T` for each lane.
#[cube]
pub fn block_reduce<G: Grid, T: Numeric, Op: Operator>(value: T) -> T {
    let lanes = G::lanes();
    let by_planes = by_planes::<G, T>();
    if comptime!(by_planes) {
        let (_, _, total) = scan_by_planes::<G, T, Op>(value);
        total
    } else {
        let partials = scan::<G, T, Op>(value);
        partials[comptime!(lanes - 1)]
    }
}

/// This lane's value, combined by `Op` with those of the lanes before it. It declares local memory of up to one
/// `T` for each lane.
#[cube]
pub fn block_scan<G: Grid, T: Numeric, Op: Operator>(value: T) -> T {
    let (plane, by_planes) = (G::plane_lanes(), by_planes::<G, T>());
    if comptime!(by_planes) {
        let (planes_before, lanes_before, _) = scan_by_planes::<G, T, Op>(value);
        let in_plane = select(
            G::lane() % plane > 0,
            Op::combine::<T>(lanes_before, value),
            value,
        );
        select(
            G::lane() >= plane,
            Op::combine::<T>(planes_before, in_plane),
            in_plane,
        )
    } else {
        let partials = scan::<G, T, Op>(value);
        partials[G::lane()]
    }
}

/// The sum of the values of the lanes before this one, and the sum of all. It declares local
/// memory of up to one `T` for each lane.
#[cube]
pub fn block_prefix_sum<G: Grid, T: Numeric>(value: T) -> (T, T) {
    let (lanes, plane) = (G::lanes(), G::plane_lanes());
    let zero = T::from_int(0);
    let by_planes = by_planes::<G, T>();
    if comptime!(by_planes) {
        let (planes_before, lanes_before, total) = scan_by_planes::<G, T, Sum>(value);
        let before = select(G::lane() >= plane, planes_before, zero)
            + select(G::lane() % plane > 0, lanes_before, zero);
        (before, total)
    } else {
        let sums = scan::<G, T, Sum>(value);
        let before = sums[max(G::lane(), 1usize) - 1];
        (
            select(G::lane() > 0, before, zero),
            sums[comptime!(lanes - 1)],
        )
    }
}

/// Whether one plane can scan the totals of all. Vulkan shuffles only single words for certain.
#[cube]
#[allow(unused_variables, clippy::extra_unused_type_parameters)]
fn by_planes<G: Grid, T: Numeric>() -> comptime_type!(bool) {
    let (lanes, plane) = (G::lanes(), G::plane_lanes());
    intrinsic!(|scope| plane > 1 && lanes <= plane * plane && T::__expand_size(scope) == 4)
}

/// The combined values of the planes before this one, of the lanes before this one in its plane,
/// and of all lanes. The first two are unspecified where there are none.
#[cube]
fn scan_by_planes<G: Grid, T: Numeric, Op: Operator>(value: T) -> (T, T, T) {
    let (lanes, plane) = (G::lanes(), G::plane_lanes());
    let planes = comptime!(lanes / plane);
    let (own, within) = (G::lane() / plane, G::lane() % plane);
    let mut totals = G::local::<T>(planes);
    let partial = scan_plane::<T, Op>(value, within, plane);
    // In a loop, other lanes may still be reading the last totals.
    G::block_sync();
    if within == comptime!(plane - 1) {
        totals[own] = partial;
    }
    G::block_sync();
    let total = totals[min(within, comptime!(planes - 1))];
    let so_far = scan_plane::<T, Op>(total, within, planes);
    let lanes_before = of_lane_below::<T>(partial, 1u32);
    (
        of_lane::<T>(so_far, max(own, 1usize) - 1),
        lanes_before,
        of_lane::<T>(so_far, comptime!(planes - 1).runtime()),
    )
}

/// For each of a plane's first `count` lanes, its value combined with those before it.
#[cube]
fn scan_plane<T: Numeric, Op: Operator>(value: T, within: usize, #[comptime] count: usize) -> T {
    let mut partial = value;
    #[unroll]
    for level in 0..comptime!(count.next_power_of_two().ilog2() as usize) {
        let distance = comptime!(1usize << level);
        let earlier = of_lane_below::<T>(partial, comptime!(distance as u32).runtime());
        partial = select(
            within >= distance,
            Op::combine::<T>(earlier, partial),
            partial,
        );
    }
    partial
}

#[cube]
fn of_lane<T: Numeric>(value: T, lane: usize) -> T {
    T::reinterpret(shuffle_word(u32::reinterpret(value), lane as u32))
}

#[cube]
fn of_lane_below<T: Numeric>(value: T, distance: u32) -> T {
    T::reinterpret(shuffle_word_up(u32::reinterpret(value), distance))
}

/// For each lane, its value combined with those before it.
#[cube]
fn scan<G: Grid, T: Numeric, Op: Operator>(value: T) -> Box<[T]> {
    let lanes = G::lanes();
    let lane = G::lane();
    let mut partials = G::local::<T>(lanes);
    let mut partial = value;
    // In a loop, other lanes may still be reading the last result.
    G::block_sync();
    partials[lane] = partial;
    G::block_sync();
    #[unroll]
    for level in 0..comptime!(lanes.next_power_of_two().ilog2() as usize) {
        let distance = comptime!(1usize << level);
        if lane >= distance {
            partial = Op::combine::<T>(partials[lane - distance], partial);
        }
        G::block_sync();
        partials[lane] = partial;
        G::block_sync();
    }
    partials
}
