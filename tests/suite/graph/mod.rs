//! Forests and shortest paths. The oracles are Kruskal's and Bellman-Ford's methods.

mod forest;
mod oracle;
mod paths;

use crate::harness::Suite;

pub(crate) fn register(suite: &mut Suite) {
    forest::register(suite);
    paths::register(suite);
}
