//! What a caller may ask of a selection.

use std::fmt;

/// How the values are selected. The result is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Radix selection, for any k.
    Air,
    /// One read, with the best so far in a block's memory. That limits k: to 2,048 on most GPUs.
    GridSelect,
    /// A sort of each row, which suits short rows and a k near their length.
    Sort,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] = &[Self::Air, Self::GridSelect, Self::Sort];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Air => "air",
            Self::GridSelect => "grid-select",
            Self::Sort => "sort",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// How to select. The default is the largest values, best first, with ties to the lowest index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(super) run: gridstep_core::Options,
    pub(super) method: Option<Method>,
    pub(super) smallest: bool,
    pub(super) unsorted: bool,
    pub(super) waives_ties: bool,
}

impl Options {
    /// How the device's programs run.
    pub fn run(mut self, run: gridstep_core::Options) -> Self {
        self.run = run;
        self
    }

    /// Forces a method.
    pub fn method(mut self, method: Method) -> Self {
        self.method = Some(method);
        self
    }

    /// Whether to select the smallest values, and not the largest.
    pub fn smallest(mut self, smallest: bool) -> Self {
        self.smallest = smallest;
        self
    }

    /// Whether the best comes first. If not, a row has the same values and indices in an order that
    /// may change from run to run.
    pub fn sorted(mut self, sorted: bool) -> Self {
        self.unsorted = !sorted;
        self
    }

    /// Whether any of the values that equal the k-th may be taken, in place of the first ones.
    /// Which are may then change from run to run.
    pub fn waive_ties(mut self, waives: bool) -> Self {
        self.waives_ties = waives;
        self
    }
}
