//! What some devices get from other operations: planes, and integers of 64 bits.

use super::{Outcome, expect, words};
use gridstep_core::prelude::*;
use gridstep_core::{Backend, Buffer, Options, Queue, Shape};

const PLANE_RESULTS: usize = 7;
const INTEGER_RESULTS: usize = 18;

#[program]
fn on_planes<G: Grid>(values: &[u32], found: &mut [u32], _at: &Step) {
    let (lane, lanes) = (G::lane(), G::plane_lanes());
    let (own, first) = (values[lane], lane * PLANE_RESULTS);
    if comptime!(lanes > 1) {
        sync_plane();
        found[first] = plane_sum(own);
        found[first + 1] = plane_inclusive_sum(own);
        found[first + 2] = plane_ballot(own % 2 == 1).extract(0usize);
        found[first + 3] = plane_shuffle(own, own % PLANE_DIM);
        found[first + 4] = plane_broadcast(own, 1u32);
        found[first + 5] = u32::cast_from(plane_any(own % 8 == 0));
        found[first + 6] = PLANE_POS * 1000 + UNIT_POS_PLANE;
    }
}

pub(super) fn planes(queue: &Queue, run: &Options) -> Outcome {
    let limits = queue.info().limits;
    let (width, lanes) = (limits.plane_lanes as usize, limits.max_lanes.min(128));
    expect(width > 1, "the device has no planes")?;
    let values = Vec::from_iter(words(lanes).into_iter().map(|word| word >> 16));
    let found = &mut queue.allocate(values.len() * PLANE_RESULTS)?;
    queue.run(
        &OnPlanes {
            values: &queue.upload(&values)?,
            found,
            shape: Shape::new(1, lanes, 1),
        },
        run,
    )?;
    let right = values.iter().enumerate().flat_map(|(lane, &own)| {
        let (plane, within) = (&values[lane - lane % width..][..width], lane % width);
        [
            plane.iter().sum(),
            plane[..=within].iter().sum(),
            plane
                .iter()
                .rev()
                .fold(0, |bits, own| (bits << 1) | (own % 2)),
            plane[own as usize % width],
            plane[1],
            plane.iter().any(|own| own % 8 == 0).into(),
            (lane / width * 1000 + within) as u32,
        ]
    });
    expect(
        right.eq(found.download()?),
        "an operation of a plane is wrong",
    )
}

#[program]
fn on_long_integers<G: Grid>(operands: &[u64], found: &mut [u64], at: &Step) {
    let count = operands.len();
    for pair in at.share::<G>(count * count) {
        let (a, b, first) = (
            operands[pair / count],
            operands[pair % count],
            pair * INTEGER_RESULTS,
        );
        let (c, d, by) = (i64::reinterpret(a), i64::reinterpret(b), b % 64);
        // Nothing is divided by zero or by minus one.
        let divisor = select(b == 0u64 || b + 1u64 == 0u64, 7i64, d);
        found[first] = a + b;
        found[first + 1] = a - b;
        found[first + 2] = a * b;
        found[first + 3] = a / max(b, 1u64);
        found[first + 4] = a % max(b, 1u64);
        found[first + 5] = u64::reinterpret(c / divisor);
        found[first + 6] = u64::reinterpret(c % divisor);
        found[first + 7] = a << by;
        found[first + 8] = a >> by;
        found[first + 9] = u64::reinterpret(c >> i64::reinterpret(by));
        found[first + 10] = min(a, b);
        found[first + 11] = u64::reinterpret(max(c, d));
        found[first + 12] =
            u64::cast_from(a <= b) | u64::cast_from(c > d) << 1u64 | u64::cast_from(a == b) << 2u64;
        found[first + 13] = (a & !b) ^ 0x8000_0001_0000_0002u64;
        found[first + 14] = u64::reinterpret(i64::cast_from(i32::cast_from(c)));
        found[first + 15] = u64::cast_from(u64::count_ones(a) + 100 * u64::leading_zeros(a | 1));
        found[first + 16] = u64::cast_from(f32::cast_from(a >> 40u64) * 1048576.0);
        found[first + 17] = u64::cast_from(u32::reinterpret(f32::cast_from(c >> 40i64 << 20i64)));
    }
}

pub(super) fn long_integers(queue: &Queue, run: &Options) -> Outcome {
    let edges = [
        0,
        1,
        31,
        32,
        33,
        u32::MAX.into(),
        1 << 32,
        u64::MAX >> 1,
        1 << 63,
        u64::MAX,
    ];
    let others = words(24);
    let others = others
        .chunks(2)
        .map(|own| (u64::from(own[0]) << 32 | u64::from(own[1])) >> (own[0] % 3 * 20));
    let operands = Vec::from_iter(edges.into_iter().chain(others));
    let pairs = operands.len().pow(2);
    let (found, shape) = (
        &mut queue.allocate(pairs * INTEGER_RESULTS)?,
        Shape::covering(queue, pairs, 1),
    );
    queue.run(
        &OnLongIntegers {
            operands: &queue.upload(&operands)?,
            found,
            shape,
        },
        run,
    )?;
    let right = |a: u64, b: u64| {
        let (c, d, by) = (a as i64, b as i64, b % 64);
        let divisor = if d == 0 || d == -1 { 7 } else { d };
        [
            a.wrapping_add(b),
            a.wrapping_sub(b),
            a.wrapping_mul(b),
            a / b.max(1),
            a % b.max(1),
            (c / divisor) as u64,
            (c % divisor) as u64,
            a << by,
            a >> by,
            (c >> by) as u64,
            a.min(b),
            c.max(d) as u64,
            u64::from(a <= b) | u64::from(c > d) << 1 | u64::from(a == b) << 2,
            (a & !b) ^ 0x8000_0001_0000_0002,
            i64::from(c as i32) as u64,
            (a.count_ones() + 100 * (a | 1).leading_zeros()).into(),
            a >> 40 << 20,
            ((c >> 40 << 20) as f32).to_bits().into(),
        ]
    };
    let right = operands
        .iter()
        .flat_map(|&a| operands.iter().flat_map(move |&b| right(a, b)));
    match right
        .zip(found.download()?)
        .position(|(right, found)| right != found)
    {
        Some(at) => Err(format!(
            "operation {} on 64-bit integers is wrong",
            at % INTEGER_RESULTS
        )
        .into()),
        None => Ok(()),
    }
}
