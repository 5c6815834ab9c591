//! One `record` for all that a stream is given.

mod algorithms;
mod runs;

pub(crate) fn register(suite: &mut crate::harness::Suite) {
    runs::register(suite);
    algorithms::register(suite);
}
