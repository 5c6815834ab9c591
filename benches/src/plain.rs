//! The CPU's peers.

use crate::Number;
use gridstep::knapsack::Problem;
use rayon::prelude::*;

/// The optimum, by the plain loop over two rows on one core. Profits must add up within 32 bits.
pub fn plain_knapsack(problem: &Problem) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(problem: &Problem) -> u64 {
            fill(problem)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(problem) };
    }
    fill(problem)
}

#[inline(always)]
fn fill(problem: &Problem) -> u64 {
    let cells = problem.capacity() as usize + 1;
    let (mut row, mut next) = (vec![0u32; cells], vec![0u32; cells]);
    for (&weight, &profit) in problem.weights().iter().zip(problem.profits()) {
        let weight = cells.min(weight as usize);
        next[..weight].copy_from_slice(&row[..weight]);
        for ((cell, &without), &with) in next[weight..].iter_mut().zip(&row[weight..]).zip(&row) {
            *cell = without.max(with.wrapping_add(profit as u32));
        }
        std::mem::swap(&mut row, &mut next);
    }
    row[cells - 1].into()
}

/// Thomas on each of the systems of `rows` that lie one after another, on all cores.
pub fn plain_thomas<T: Number>(arrays: &[Vec<T>; 4], rows: usize, x: &mut [T]) {
    let zero = T::from_f32(0.0);
    let solve = |ratios: &mut Vec<T>, (system, x): (usize, &mut [T])| {
        let [lower, diag, upper, rhs] = arrays
            .each_ref()
            .map(|array| &array[system * rows..][..rows]);
        let (ratios, x) = (&mut ratios[..rows], &mut x[..rows]);
        let (mut ratio, mut value) = (zero, zero);
        for row in 0..rows {
            let scale = T::from_f32(1.0) / (diag[row] - lower[row] * ratio);
            (ratio, value) = (upper[row] * scale, (rhs[row] - lower[row] * value) * scale);
            (ratios[row], x[row]) = (ratio, value);
        }
        for row in (0..rows - 1).rev() {
            value = x[row] - ratios[row] * value;
            x[row] = value;
        }
    };
    (x.par_chunks_mut(rows).enumerate()).for_each_init(|| vec![zero; rows], solve);
}
