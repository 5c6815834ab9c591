//! What a search minimises, once each machine's state is fixed.

/// The busy time of each machine and the makespan, each at its price.
#[derive(Clone, Debug)]
pub(super) struct Goal {
    pub(super) prices: Vec<f64>,
    pub(super) makespan_price: f64,
    pub(super) deadline: f64,
}

/// How far the deadline is missed, the cost, and the makespan. Less is better, in that order.
pub(super) type Score = [f64; 3];

impl Goal {
    pub(super) fn score(&self, loads: &[f64]) -> Score {
        let makespan = loads.iter().copied().fold(0.0, f64::max);
        let busy: f64 = loads
            .iter()
            .zip(&self.prices)
            .map(|(load, price)| load * price)
            .sum();
        [
            (makespan - self.deadline).max(0.0),
            busy + self.makespan_price * makespan,
            makespan,
        ]
    }
}
