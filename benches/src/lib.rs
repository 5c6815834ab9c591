//! The workloads that the scoreboard and the criterion benchmarks share.

mod banded;
mod dijkstra;
mod graphs;
mod heat;
mod idle;
mod instances;
mod patterns;
mod plain;
mod sequences;
mod signals;
mod systems;

pub use banded::Banded;
pub use dijkstra::{Rows, Terrain, dijkstra};
pub use graphs::{Network, dense_dijkstra, kruskal_weight, random_matrices};
pub use heat::heat_with_rayon;
pub use idle::IdleJob;
pub use instances::{jooken_instances, random_instance};
pub use patterns::Pattern;
pub use plain::{plain_knapsack, plain_thomas};
pub use sequences::{Proteins, Reads, Relatives};
pub use signals::{check_signal, exact_result, random_signal};
pub use systems::{Number, Systems};

/// Any failure of a benchmark.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
