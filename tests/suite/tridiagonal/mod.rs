//! Tridiagonal solvers. The oracle is the residual in f64, or a solution that was chosen first.

mod cases;
mod layouts;
mod methods;
mod published;
mod system;

use crate::harness::{Case, Outcome, Suite, skip_unless};
use gridstep::tridiagonal::Options;

pub(crate) fn register(suite: &mut Suite) {
    cases::register(suite);
    methods::register(suite);
    layouts::register(suite);
    published::register(suite);
}

fn options(case: &Case) -> Options {
    Options::default().run(case.options())
}

fn needs_f64(case: &Case) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")
}
