//! What is known of an optimum.

use super::super::item::Choice;

#[derive(Clone, Debug)]
pub(crate) struct Standing {
    /// The best choice whose items are all known.
    pub(crate) best: Choice,
    /// A better one, of whose items some are not.
    pub(crate) unfinished: Option<Choice>,
    /// Only solutions above this value are looked for, and none is above the other.
    pub(crate) lower: u128,
    pub(crate) upper: u128,
}

impl Standing {
    pub(crate) fn new(lower: u128, upper: u128) -> Self {
        Self {
            best: Choice::default(),
            unfinished: None,
            lower,
            upper,
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.lower >= self.upper
    }

    /// The share of the upper bound by which the best value may fall short.
    pub(crate) fn gap(&self) -> f64 {
        self.upper.saturating_sub(self.lower) as f64 / self.upper.max(1) as f64
    }

    pub(crate) fn offer(&mut self, choice: Choice) {
        let is_better = choice.value > self.lower;
        self.lower = self.lower.max(choice.value);
        if choice.is_known() && choice.value > self.best.value {
            self.unfinished.take_if(|own| own.value <= choice.value);
            self.best = choice;
        } else if is_better {
            self.unfinished = Some(choice);
        }
    }

    /// No solution above the lower value is above `bound`.
    pub(crate) fn limit(&mut self, bound: u128) {
        self.upper = self.upper.min(bound).max(self.lower);
    }
}
