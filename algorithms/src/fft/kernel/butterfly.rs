//! Transforms of a few points, spelled out when the kernel is compiled.

use super::points::Points;
use crate::fft::roots::root;
use gridstep_core::prelude::*;

/// The length is a power of two, or odd.
#[cube]
pub(super) fn transform(points: &Sequence<Points>) -> Sequence<Points> {
    let mut bins = Sequence::<Points>::new();
    let len = points.len();
    if comptime!(len % 2 == 0) {
        by_halves(points, &mut bins);
    } else {
        by_mirror_images(points, &mut bins);
    }
    bins
}

/// Multiplies each point by its power of a root. Given the fourth power too, none is more than four
/// products from the table.
#[cube]
pub(super) fn twiddled(
    points: &Sequence<Points>,
    root: &Points,
    fourth: &Points,
) -> Sequence<Points> {
    let len = points.len();
    let (low, high) = (
        powers(root, 3usize),
        powers(fourth, comptime!((len - 1) / 4)),
    );
    let mut twiddled = Sequence::<Points>::new();
    twiddled.push(points[0]);
    #[unroll]
    for nth in 1..points.len() {
        let (ones, fours) = comptime!((nth % 4, nth / 4));
        if comptime!(fours == 0) {
            twiddled.push(points[nth].times(&low[comptime!(ones - 1)]));
        } else if comptime!(ones == 0) {
            twiddled.push(points[nth].times(&high[comptime!(fours - 1)]));
        } else {
            let power = low[comptime!(ones - 1)].times(&high[comptime!(fours - 1)]);
            twiddled.push(points[nth].times(&power));
        }
    }
    twiddled
}

/// The first `count`, and at least one.
#[cube]
fn powers(root: &Points, #[comptime] count: usize) -> Sequence<Points> {
    let mut powers = Sequence::<Points>::new();
    powers.push(*root);
    #[unroll]
    for nth in 1..comptime!(count.max(1)) {
        let half = comptime!(nth / 2);
        powers.push(powers[half].times(&powers[comptime!(nth - 1 - half)]));
    }
    powers
}

#[cube]
fn by_halves(points: &Sequence<Points>, bins: &mut Sequence<Points>) {
    let len = points.len();
    let half = comptime!(len / 2);
    let mut evens = Sequence::<Points>::new();
    let mut odds = Sequence::<Points>::new();
    #[unroll]
    for nth in 0..half {
        evens.push(points[comptime!(2 * nth)]);
        odds.push(points[comptime!(2 * nth + 1)]);
    }
    let (evens, odds) = (transform(&evens), transform(&odds));
    let mut turned = Sequence::<Points>::new();
    #[unroll]
    for nth in 0..half {
        turned.push(odds[nth].turned(nth, len));
        bins.push(evens[nth].plus(&turned[nth]));
    }
    #[unroll]
    for nth in 0..half {
        bins.push(evens[nth].minus(&turned[nth]));
    }
}

/// A point and its mirror image have the same cosine and opposite sines, and so do two bins.
#[cube]
fn by_mirror_images(points: &Sequence<Points>, bins: &mut Sequence<Points>) {
    let len = points.len();
    let half = comptime!(len / 2);
    let mut sums = Sequence::<Points>::new();
    let mut differences = Sequence::<Points>::new();
    let mut totals = Sequence::<Points>::new();
    totals.push(points[0]);
    #[unroll]
    for nth in 0..half {
        let (point, image) = (points[comptime!(nth + 1)], points[comptime!(len - 1 - nth)]);
        sums.push(point.plus(&image));
        differences.push(point.minus(&image).quarter_turned());
        totals.push(totals[nth].plus(&sums[nth]));
    }
    bins.push(totals[half]);
    let mut images = Sequence::<Points>::new();
    #[unroll]
    for bin in 1..comptime!(half + 1) {
        let even = points[0].plus(&weighted(&sums, bin, half, false));
        let odd = weighted(&differences, bin, half, true);
        bins.push(even.minus(&odd));
        images.push(even.plus(&odd));
    }
    #[unroll]
    for nth in 0..half {
        bins.push(images[comptime!(half - 1 - nth)]);
    }
}

/// The sum of the terms, each times the real or the imaginary part of its root in a bin.
#[cube]
fn weighted(
    terms: &Sequence<Points>,
    #[comptime] bin: usize,
    #[comptime] half: usize,
    #[comptime] imaginary: bool,
) -> Points {
    let mut sums = Sequence::<Points>::new();
    #[unroll]
    for nth in 0..half {
        let root = comptime!(root((bin * (nth + 1)) as u64, 2 * half as u64 + 1));
        let term = terms[nth].scaled(comptime!(if imaginary { root.im } else { root.re }));
        if comptime!(nth == 0) {
            sums.push(term);
        } else {
            sums.push(sums[comptime!(nth - 1)].plus(&term));
        }
    }
    sums[comptime!(half - 1)]
}
