use gridstep::prelude::*;

#[program]
fn atomic_input(
    counts: &[Atomic<u32>], //~ `&mut [Atomic<T>]`
    at: &Step,
) {
}

#[program]
fn no_step(
    values: &mut [f32], //~ the last parameter must be
) {
}

#[program]
fn number_by_reference(
    total: &mut f32, //~ use `#[state]`
    at: &Step,
) {
}

#[program]
fn state_without_a_length(
    #[state] tile: &mut [f32], //~ needs its length
    at: &Step,
) {
}

#[program]
fn reduction_in_a_kernel<G: Grid>(
    sum: &mut Reduction<f32>, //~ has no phases
    grid: &mut Group<G>,
) {
}

#[arguments]
struct Boxed {
    values: Box<[f32]>, //~ write `&[T]`
}
