//! What a caller may ask of the solver.

use super::{Choice, Model};

methods! {
    /// How systems are solved. All but [`Stable`](Self::Stable) need rows that are diagonally dominant.
    {
        /// Gaussian elimination, with a lane for each system.
        Thomas = "thomas",
        /// Cyclic reduction in a block's local memory, which the system must fit.
        Cr = "cr",
        /// Parallel cyclic reduction, likewise.
        Pcr = "pcr",
        /// Thomas on a few rows in each lane's registers, and PCR between the lanes of a block.
        Partition = "partition",
        /// A few steps of PCR in a sliding window, and Thomas on the systems that they leave.
        Streaming = "streaming",
        /// As [`Streaming`](Self::Streaming), with Wang and Mou's pairwise merges in place of PCR.
        WangMou = "wang-mou",
        /// Elimination twice in each of a system's segments, and once on their ends. It solves periodic systems too.
        Segments = "segments",
        /// Givens QR over a recursive partition. It solves any nonsingular system, periodic ones too.
        Stable = "stable",
    }
}

options! {
    /// How to solve. The default takes what the model predicts to be fastest, and is always stable.
    {
        method: Option<Method> = None,
        choice: Option<Choice> = None,
        fallback: bool = true,
        accepts_underflow: bool = false,
        refinements: u32 = 0,
        model: Option<Model> = None,
    }
}

impl Options {
    /// Forces a method. The model still picks its parameters, and the systems that it declines
    /// still go to the [`fallback`](Self::fallback).
    pub fn method(mut self, method: Method) -> Self {
        (self.method, self.choice) = (Some(method), None);
        self
    }

    /// Forces a method and its parameters: one of the [`choices`](super::Plan::choices) for the
    /// same batch on the same device.
    pub fn choice(mut self, choice: &Choice) -> Self {
        (self.method, self.choice) = (Some(choice.method()), Some(*choice));
        self
    }

    /// Whether the stable method solves the systems that another declines. It does by default.
    ///
    /// Without it they fail, and a call is one launch shorter. [`Method::Pcr`] and
    /// [`Method::Streaming`] then also take systems that are only weakly dominant, where their
    /// residual, though not their error, is larger than the other methods'.
    pub fn fallback(mut self, fallback: bool) -> Self {
        self.fallback = fallback;
        self
    }

    /// Whether an `x` that underflows counts as solved, as it does in LAPACK. That suits a field that decays to zero.
    ///
    /// Its error is then also some of the type's least numbers. Rows below about 1e-5 magnify that, so their
    /// systems keep the usual statuses.
    pub fn accept_underflow(mut self, accepts: bool) -> Self {
        self.accepts_underflow = accepts;
        self
    }

    /// Solves `f64` systems with `f32` arithmetic, and corrects the result `rounds` times from its
    /// residual in `f64`. It pays on devices that are slow at `f64`.
    ///
    /// A solve gains about seven digits, less those that the condition takes. A system that has not
    /// reached `f64` accuracy by the end is solved in `f64`. Zero, the default, turns it off.
    pub fn refine(mut self, rounds: u32) -> Self {
        self.refinements = rounds;
        self
    }

    /// Predicts with these constants, as from [`Model::calibrate`], in place of the defaults.
    pub fn model(mut self, model: Model) -> Self {
        self.model = Some(model);
        self
    }
}
