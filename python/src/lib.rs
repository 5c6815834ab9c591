//! `gridstep._native`, the compiled part of the Python package.
//!
//! Python brings arrays into dense form and allocates results with the caller's own library. It then names the work
//! by a `task::Task`, whose operands come through `dlpack`, or from JAX through `xla`.
//! The calls of `problems` take data of the host, as the library's do.

mod devices;
mod dlpack;
mod error;
mod interrupt;
mod operands;
mod plans;
mod problems;
mod streams;
mod task;
mod xla;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::devices::{devices, release, save_kernels};
    #[pymodule_export]
    use crate::dlpack::Runnable;
    #[pymodule_export]
    use crate::plans::{doubtful_solves, fast_len};
    #[pymodule_export]
    use crate::problems::{align, assimilate, draw_map, knapsack, observed_columns, plan, split};
    #[pymodule_export]
    use crate::xla::xla_handler;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_BANDS: usize = gridstep::tridiagonal::MAX_BANDS;
    #[pymodule_export]
    const MAX_EDGES: usize = gridstep::graph::MAX_EDGES;
}
