//! Learns a rod's diffusion coefficient from how it has cooled, by gradient descent through the solver.
//!
//! `BURN_DEVICE` picks the device.

use burn_tensor::{Device, Tensor};
use gridstep_burn::FloatExt;

const CELLS: i64 = 64;
const TIME_STEPS: usize = 5;
const TRUTH: f32 = 2.5;

/// Implicit Euler steps, with both ends of the rod held at zero.
fn cooled(start: &Tensor<1>, coefficient: Tensor<1>) -> Tensor<1> {
    let (side, diag) = (-coefficient.clone(), coefficient * 2.0 + 1.0);
    (0..TIME_STEPS).fold(start.clone(), |rod, _| {
        rod.grid_solve_tridiagonal(side.clone(), diag.clone(), side.clone(), 0)
    })
}

fn main() -> Result<(), gridstep_burn::Error> {
    let device = Device::default().autodiff();
    let start = Tensor::arange(0..CELLS, &device)
        .sub_scalar(20)
        .abs()
        .lower_elem(6)
        .float();
    let measured = cooled(&start, Tensor::from_floats([TRUTH], &device));

    // The logarithm keeps the coefficient positive.
    let mut logarithm = Tensor::<1>::from_floats([0.2f32.ln()], &device);
    for _ in 0..40 {
        let guess = logarithm.detach().require_grad();
        let loss = (cooled(&start, guess.clone().exp()) - measured.clone())
            .square()
            .sum();
        let slope = guess
            .grad(&loss.backward())
            .expect("the loss depends on the guess");
        logarithm = guess - Tensor::from_inner(slope) * 0.8;
    }

    let learnt: f32 = logarithm.exp().into_scalar();
    println!("learnt {learnt:.3}, and the truth is {TRUTH}");
    assert!((learnt - TRUTH).abs() < 0.01);
    gridstep_burn::check(&device)
}
