use gridstep::prelude::*;

#[arguments]
struct Pair {
    first: &[f32],
    second: &mut [f32],
}

#[program]
fn of_a_slice<G: Grid>(input: &[f32], at: &Step) {
    for i in at.share::<G>(input.len()) {
        input[i] = 1.0; //~ cannot assign
    }
}

#[program]
fn of_a_group<G: Grid>(pair: &mut Pair, at: &Step) {
    for i in at.share::<G>(pair.first.len()) {
        pair.second[i] = 1.0;
        pair.first[i] += 1.0; //~ cannot assign
    }
}

#[program]
fn of_the_old_half<G: Grid>(plate: &mut DoubleSlice<f32>, at: &Step) {
    for i in at.share::<G>(plate.len()) {
        plate.old[i] = 1.0; //~ cannot assign
    }
}
