//! Forests and shortest paths. The oracles are Kruskal's, Dijkstra's and Bellman-Ford's methods.

mod forest;
mod lax_compiler;
mod oracle;
mod paths;
mod search;

use crate::harness::Suite;

pub(crate) fn register(suite: &mut Suite) {
    forest::register(suite);
    paths::register(suite);
    search::register(suite);
    lax_compiler::register(suite);
}
