//! What a caller may ask of a selection.

methods! {
    /// How the values are selected. The result is the same.
    {
        /// Radix selection, for any k.
        Air = "air",
        /// One read, with the best so far in a block's memory. That limits k: to 2,048 on most GPUs.
        GridSelect = "grid-select",
        /// A sort of each row, which suits short rows and a k near their length.
        Sort = "sort",
    }
}

options! {
    /// How to select. The default is the largest values, best first, with ties to the lowest index.
    #[derive(Eq)]
    {
        method: Option<Method> = None,
        smallest: bool = false,
        unsorted: bool = false,
        waives_ties: bool = false,
    }
}

impl Options {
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
