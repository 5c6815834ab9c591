//! The work of one call on arrays, as a plain value: the key of its plan, and an attribute of a JAX program.

use crate::devices::Needs;
use serde::Deserialize;

/// As NumPy names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dtype {
    Float16,
    Bfloat16,
    Float32,
    Float64,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Complex64,
    Complex128,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Task {
    /// In a real transform, that of the real side.
    pub(crate) dtype: Dtype,
    #[serde(flatten)]
    pub(crate) work: Work,
}

impl Task {
    /// Orders only compare bits, and searches keep their lengths in atomics.
    pub(crate) fn needs(&self) -> Needs {
        let float64 = matches!(self.dtype, Dtype::Float64 | Dtype::Complex128);
        match self.work {
            Work::Select(_) | Work::Sort(_) | Work::Forest(_) => Needs::default(),
            Work::Search(_) => Needs {
                float64,
                atomic64: float64 || self.dtype == Dtype::Int64,
            },
            _ => Needs {
                float64,
                atomic64: false,
            },
        }
    }
}

/// Each says what it takes, and then what it gives. All operands are dense.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "work", rename_all = "lowercase")]
pub(crate) enum Work {
    /// Rows; the best of each, and their indices.
    Select(Select),
    /// Rows; their values in order, their indices, or both.
    Sort(Sort),
    /// Rows; their prefix sums.
    Scan { rows: usize, len: usize },
    /// An array; its transform.
    Transform(Transform),
    /// The matrix's arrays and the right-hand sides; the unknowns and the statuses.
    Solve(Solve),
    /// Offsets, targets and weights; the edges of the forest, and the labels of its components.
    Forest(Graph),
    /// Offsets, targets, weights and sources; a row of distances for each source, and perhaps one of predecessors.
    Search(Search),
    /// A matrix of weights; the distances, in its place.
    Distances { vertices: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Select {
    pub(crate) rows: usize,
    pub(crate) len: usize,
    pub(crate) k: usize,
    pub(crate) largest: bool,
    pub(crate) sorted: bool,
    pub(crate) index: Dtype,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Sort {
    pub(crate) rows: usize,
    pub(crate) len: usize,
    pub(crate) descending: bool,
    pub(crate) values: bool,
    pub(crate) index: Option<Dtype>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Transform {
    /// In a real transform, that of the real side.
    pub(crate) shape: Vec<usize>,
    pub(crate) axes: Vec<usize>,
    pub(crate) inverse: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Solve {
    /// The systems run along its middle axis.
    pub(crate) shape: [usize; 3],
    /// Those of three bands, or of one array in which each matrix has its bands from the lowest up.
    pub(crate) strides: Vec<[usize; 3]>,
    pub(crate) below: usize,
    pub(crate) above: usize,
    pub(crate) periodic: bool,
    pub(crate) transposed: bool,
    pub(crate) conjugated: bool,
    /// Whether to wait for the worst status.
    pub(crate) checks: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Graph {
    pub(crate) vertices: usize,
    pub(crate) edges: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Search {
    #[serde(flatten)]
    pub(crate) graph: Graph,
    pub(crate) directed: bool,
    pub(crate) unweighted: bool,
    pub(crate) routes: bool,
    /// From a row of the results to the next.
    pub(crate) pitch: usize,
}

impl Task {
    /// Whether it waits for a GPU, since what the device finds may be an error.
    pub(crate) fn waits(&self) -> bool {
        match &self.work {
            Work::Select(_) | Work::Sort(_) | Work::Scan { .. } | Work::Transform(_) => false,
            Work::Solve(solve) => solve.checks,
            Work::Forest(_) | Work::Search(_) | Work::Distances { .. } => true,
        }
    }

    /// The same work on so many stacked copies of each operand. Graphs are never stacked.
    pub(crate) fn stacked(mut self, copies: usize) -> Self {
        match &mut self.work {
            Work::Select(Select { rows, .. })
            | Work::Sort(Sort { rows, .. })
            | Work::Scan { rows, .. }
            | Work::Solve(Solve {
                shape: [rows, ..], ..
            }) => *rows *= copies,
            Work::Transform(Transform { shape, axes, .. }) => {
                shape.insert(0, copies);
                axes.iter_mut().for_each(|axis| *axis += 1);
            }
            Work::Forest(_) | Work::Search(_) | Work::Distances { .. } => {}
        }
        self
    }
}
