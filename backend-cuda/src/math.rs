//! The hardware's estimates of reciprocals, for kernels that NVRTC compiles.
//!
//! In `f32` they are within an ulp or two. In `f64` they have about 20 bits, and one step of third
//! order makes that 60.

use cubecl::prelude::*;
use gridstep_core::math::{Shortcut, Shortcuts};

#[cube]
pub(crate) fn adopt_shortcuts() {
    intrinsic!(|scope| {
        let mut shortcuts = Shortcuts::default();
        shortcuts.reciprocal = Some(Shortcut {
            single: single_reciprocal::expand,
            double: double_reciprocal::expand,
        });
        shortcuts.inverse_sqrt = Some(Shortcut {
            single: single_inverse_sqrt::expand,
            double: double_inverse_sqrt::expand,
        });
        shortcuts.adopt(scope);
    })
}

#[cube]
fn single_reciprocal(value: f32) -> f32 {
    let estimate: f32;
    gpu_asm!("rcp.approx.ftz.f32 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    estimate
}

#[cube]
fn double_reciprocal(value: f64) -> f64 {
    let estimate: f64;
    gpu_asm!("rcp.approx.ftz.f64 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    let error = fma(-value, estimate, 1.0f64);
    fma(estimate, fma(error, error, error), estimate)
}

#[cube]
fn single_inverse_sqrt(value: f32) -> f32 {
    let estimate: f32;
    gpu_asm!("rsqrt.approx.ftz.f32 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    estimate
}

#[cube]
fn double_inverse_sqrt(value: f64) -> f64 {
    let estimate: f64;
    gpu_asm!("rsqrt.approx.ftz.f64 {}, {};", out(_) estimate, in(_) value, options(pure, nomem));
    let error = fma(-(value * estimate), estimate, 1.0f64);
    fma(estimate * error, fma(error, 0.375f64, 0.5f64), estimate)
}
