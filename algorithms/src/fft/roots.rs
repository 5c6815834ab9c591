//! Roots of unity. They come from the host, since Vulkan promises little of its sines.

use num_complex::Complex64;
use std::f64::consts::FRAC_PI_2;

/// `exp(-2 pi i nth / len)`. Whole quarter turns are taken off exactly, so the error does not grow
/// with the angle.
pub(super) fn root(nth: u64, len: u64) -> Complex64 {
    let quarters = 4 * (nth % len);
    let whole = (quarters + len / 2) / len;
    let rest = quarters as i64 - (whole * len) as i64;
    let (sin, cos) = (rest as f64 / len as f64 * FRAC_PI_2).sin_cos();
    let (re, im) = [(cos, -sin), (-sin, -cos), (-cos, sin), (sin, cos)][whole as usize % 4];
    Complex64::new(re, im)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roots_go_clockwise_and_are_exact_on_the_axes() {
        let on_axes = [0, 3, 6, 9, 12]
            .map(|nth| root(nth, 12))
            .map(|root| (root.re, root.im));
        assert_eq!(
            on_axes,
            [(1.0, 0.0), (0.0, -1.0), (-1.0, 0.0), (0.0, 1.0), (1.0, 0.0)]
        );
        for nth in 0..7 {
            let plain = Complex64::cis(-std::f64::consts::TAU * nth as f64 / 7.0);
            assert!((root(nth, 7) - plain).norm() < 1e-15);
        }
    }
}
