//! What a caller may ask of a sort.

use std::fmt;

/// How rows are sorted. The result is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// A sorting network: in one block for short rows, and across the grid for long ones.
    Bitonic,
    /// A pass over the values for each of their bytes.
    Radix,
}

impl Method {
    /// Every method.
    pub const ALL: &[Self] = &[Self::Bitonic, Self::Radix];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bitonic => "bitonic",
            Self::Radix => "radix",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// How to sort. The default is ascending, by the method that the plan chooses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(super) run: gridstep_core::Options,
    pub(super) method: Option<Method>,
    pub(super) descends: bool,
}

impl Options {
    /// How the device's programs run.
    pub fn run(mut self, run: gridstep_core::Options) -> Self {
        self.run = run;
        self
    }

    /// Forces a method. Each takes rows of any length.
    pub fn method(mut self, method: Method) -> Self {
        self.method = Some(method);
        self
    }

    /// Whether the greatest value comes first. Equal values keep their order either way.
    pub fn descending(mut self, descends: bool) -> Self {
        self.descends = descends;
        self
    }
}
