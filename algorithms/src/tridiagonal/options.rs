//! What a caller may ask of the solver.

use super::{Choice, Model};
use std::fmt;

/// How systems are solved. All but [`Stable`](Self::Stable) need rows that are diagonally dominant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Gaussian elimination, with a lane for each system.
    Thomas,
    /// Cyclic reduction in a block's local memory, which the system must fit.
    Cr,
    /// Parallel cyclic reduction, likewise.
    Pcr,
    /// Thomas on a few rows in each lane's registers, and PCR between the lanes of a block.
    Partition,
    /// A few steps of PCR in a sliding window, and Thomas on the systems that they leave.
    Streaming,
    /// As [`Streaming`](Self::Streaming), with Wang and Mou's pairwise merges in place of PCR.
    WangMou,
    /// Givens QR over a recursive partition. It solves any nonsingular system, periodic ones too.
    Stable,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] = &[
        Self::Thomas,
        Self::Cr,
        Self::Pcr,
        Self::Partition,
        Self::Streaming,
        Self::WangMou,
        Self::Stable,
    ];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Thomas => "thomas",
            Self::Cr => "cr",
            Self::Pcr => "pcr",
            Self::Partition => "partition",
            Self::Streaming => "streaming",
            Self::WangMou => "wang-mou",
            Self::Stable => "stable",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// How to solve. The default takes what the model predicts to be fastest, and is always stable.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) run: gridstep_core::Options,
    pub(super) method: Option<Method>,
    pub(super) choice: Option<Choice>,
    pub(super) fallback: bool,
    pub(super) refinements: u32,
    pub(super) model: Option<Model>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            run: gridstep_core::Options::default(),
            method: None,
            choice: None,
            fallback: true,
            refinements: 0,
            model: None,
        }
    }
}

impl Options {
    /// How the device's programs run.
    pub fn run(mut self, run: gridstep_core::Options) -> Self {
        self.run = run;
        self
    }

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
