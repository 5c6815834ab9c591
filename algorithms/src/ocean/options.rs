//! What a caller may ask of an analysis.

use super::Reason;
use crate::balance::Policy;
use gridstep_core::Result;

options! {
    /// How to analyse.
    {
        inflation: f64 = 1.0,
        relaxation: f64 = 0.0,
        vertical_radius_m: Option<f64> = None,
        gross_error: Option<f64> = Some(3.0),
        window: Option<[f64; 2]> = None,
        policy: Policy = Policy::default(),
    }
}

impl Options {
    /// Multiplies the ensemble's covariance at each point that has observations. It is 1 by default.
    pub fn inflation(mut self, inflation: f64) -> Self {
        self.inflation = inflation;
        self
    }

    /// Relaxation to prior spread: each analysed layer's spread goes this part of the way back to what it was
    /// before any inflation. It is 0 by default, and at most 2.
    pub fn relaxation(mut self, relaxation: f64) -> Self {
        self.relaxation = relaxation;
        self
    }

    /// The difference in depth at which an observation's weight reaches zero. Without one, all layers of a point
    /// share their weights.
    pub fn vertical_radius_m(mut self, radius: f64) -> Self {
        self.vertical_radius_m = Some(radius);
        self
    }

    /// An observation is rejected if it is further from the ensemble's mean than so many times the root of its
    /// variance plus the ensemble's, with the inflation. It is 3 by default, and `None` rejects none.
    pub fn gross_error(mut self, threshold: Option<f64>) -> Self {
        self.gross_error = threshold;
        self
    }

    /// Takes only the observations of a window of so many seconds, whose middle is the `time`. It includes its end
    /// and not its start, so windows that follow each other share none. A [`Filter`](super::Filter) has no times.
    pub fn window(mut self, time: f64, seconds: f64) -> Self {
        self.window = Some([time, seconds]);
        self
    }

    /// How points are divided among the device's blocks. It changes no result.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = policy;
        self
    }

    pub(super) fn check(&self) -> Result<()> {
        let inflation = self.inflation;
        if !(1e-6..=1e6).contains(&inflation) {
            return Err(Reason::BadInflation { inflation }.into());
        }
        let ([time, window], is_positive) =
            (self.window.unwrap_or([0.0, 1.0]), |own: f64| own > 0.0);
        type Test = fn(f64) -> bool;
        let numbers: [(_, _, f64, Test); 5] = [
            ("relaxation", "from 0 to 2", self.relaxation, |own| {
                (0.0..=2.0).contains(&own)
            }),
            (
                "vertical radius",
                "at least 0.001 m",
                self.vertical_radius_m.unwrap_or(1.0),
                |own| own >= 1e-3,
            ),
            (
                "threshold of gross errors",
                "positive",
                self.gross_error.unwrap_or(1.0),
                is_positive,
            ),
            ("window", "positive", window, is_positive),
            ("time", "finite", time, f64::is_finite),
        ];
        match numbers
            .into_iter()
            .find(|&(.., value, is_valid)| !is_valid(value))
        {
            Some((option, range, value, _)) => Err(Reason::BadOption {
                option,
                range,
                value,
            }
            .into()),
            None => Ok(()),
        }
    }
}
