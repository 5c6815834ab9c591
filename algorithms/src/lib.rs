//! The algorithms of gridstep, each written once for every backend.
//!
//! This crate uses only what `gridstep-core` makes public, as an algorithm of your own would.

pub mod align;
pub mod apsp;
pub mod balance;
pub mod conformance;
mod declared;
pub mod fft;
pub mod graph;
pub mod knapsack;
mod meter;
pub mod mst;
mod occupancy;
pub mod ocean;
mod options;
mod precision;
pub mod scan;
mod scratch;
pub mod sort;
pub mod stress;
pub mod topk;
pub mod tridiagonal;

/// Lets `?` pass an algorithm's error out of the work of a [`Runner::record`](gridstep_core::Runner::record).
macro_rules! into_core_error {
    ($($algorithm:ident),*) => {$(
        impl From<$algorithm::Error> for gridstep_core::Error {
            fn from(error: $algorithm::Error) -> Self {
                match error {
                    $algorithm::Error::Device(error) => error,
                    own => Self::Device(own.to_string()),
                }
            }
        }
    )*};
}
into_core_error!(
    align,
    balance,
    fft,
    graph,
    knapsack,
    ocean,
    sort,
    tridiagonal
);
