//! Forests and shortest paths. The oracles are Kruskal's and Bellman-Ford's methods.

mod forest;
mod lax_compiler;
mod oracle;
mod paths;

use crate::harness::Suite;

pub(crate) fn register(suite: &mut Suite) {
    forest::register(suite);
    paths::register(suite);
    lax_compiler::register(suite);
}
