//! What a caller may ask of a sort.

methods! {
    /// How rows are sorted. The result is the same.
    {
        /// A sorting network: in one block for short rows, and across the grid for long ones.
        Bitonic = "bitonic",
        /// A pass over the values for each of their bytes, or on the CPU for each digit from the highest that differs.
        Radix = "radix",
    }
}

options! {
    /// How to sort. The default is ascending, by the method that the plan chooses.
    #[derive(Eq)]
    {
        method: Option<Method> = None,
        descends: bool = false,
    }
}

impl Options {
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
