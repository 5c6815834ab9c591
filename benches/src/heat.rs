//! The heat stencil as a careful author would write it for the CPU.

use rayon::prelude::*;

/// Takes so many steps from one half to the other, with fixed edges. Each thread has a band of rows.
pub fn heat_with_rayon(halves: &mut [Vec<f32>; 2], side: usize, rate: f32, steps: u32) {
    let band = (side - 2).div_ceil(rayon::current_num_threads()) * side;
    // Inside the pool, a step does not wake it and wait for it.
    rayon::scope(|_| {
        for _ in 0..steps {
            let [old, new] = halves;
            let bands = new[side..side * (side - 1)]
                .par_chunks_mut(band)
                .enumerate();
            bands.for_each(|(nth, new)| fastest_band(&old[nth * band..], new, side, rate));
            halves.swap(0, 1);
        }
    });
}

fn fastest_band(old: &[f32], new: &mut [f32], side: usize, rate: f32) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(old: &[f32], new: &mut [f32], side: usize, rate: f32) {
            band(old, new, side, rate);
        }
        // SAFETY: the CPU has the feature.
        return unsafe { with_avx2(old, new, side, rate) };
    }
    band(old, new, side, rate);
}

/// `old` starts a row above `new`.
#[inline(always)]
fn band(old: &[f32], new: &mut [f32], side: usize, rate: f32) {
    for (row, new) in new.chunks_exact_mut(side).enumerate() {
        let (inner, middle) = (side - 2, (row + 1) * side + 1);
        let [left, right, up, down, here] =
            [middle - 1, middle + 1, middle - side, middle + side, middle]
                .map(|start| &old[start..start + inner]);
        let new = &mut new[1..=inner];
        for x in 0..inner {
            new[x] = here[x] + rate * (left[x] + right[x] + up[x] + down[x] - 4.0 * here[x]);
        }
    }
}
