//! Sorting, top-K and prefix sums. The oracle is the standard library's stable sort.

mod device_function;
mod oracle;
mod scan;
mod sort;
mod topk;

use crate::harness::Suite;

pub(crate) fn register(suite: &mut Suite) {
    sort::register(suite);
    topk::register(suite);
    device_function::register(suite);
    scan::register(suite);
}
