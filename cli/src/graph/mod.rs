//! `gridstep mst`, `gridstep apsp` and `gridstep sssp`.

pub(crate) mod apsp;
mod lengths;
pub(crate) mod mst;
mod source;
pub(crate) mod sssp;
