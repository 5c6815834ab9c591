//! `gridstep mst` and `gridstep apsp`.

pub(crate) mod apsp;
pub(crate) mod mst;
mod source;
