//! The CPU's peer, and the oracle of the other benchmarks.

use gridstep::knapsack::Problem;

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
