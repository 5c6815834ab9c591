//! The knapsack solver, against brute force and a plain loop.

mod batch;
mod dense;
mod lists;
mod oracle;
mod plans;

use crate::harness::Suite;

pub(crate) fn register(suite: &mut Suite) {
    dense::register(suite);
    lists::register(suite);
    plans::register(suite);
    batch::register(suite);
}
