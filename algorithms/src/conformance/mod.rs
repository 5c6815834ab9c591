//! Checks that a [`Backend`] keeps its promises, for those who write one.
//!
//! It runs in every way that the backend calls safe, with each of its barriers, and compares with answers
//! from the host. The sizes are small: it takes some seconds, and most of them compile kernels.
//!
//! ```
//! # let backend = gridstep::AnyBackend::from_env()?;
//! for check in gridstep::conformance::checks(&backend).iter().take(2) {
//!     check.run()?;
//!     println!("{}: ok", check.name());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod algorithms;
mod basics;
mod kernel;

use gridstep_core::{Backend, Options, Queue, Way};

type Outcome = Result<(), Box<dyn std::error::Error>>;
type Test = fn(&Queue, &Options) -> Outcome;

const ONCE: [(&str, Test); 2] = [("buffers", basics::buffers), ("limits", basics::limits)];
const WITH_EVERY_BARRIER: [(&str, Test); 2] = [
    ("fresh reads", basics::fresh_reads),
    ("a bounded wait", basics::bounded_wait),
];
const IN_EVERY_WAY: [(&str, Test); 6] = [
    ("votes", basics::votes),
    ("collectives", basics::collectives),
    ("knapsack", algorithms::knapsack),
    ("sort", algorithms::sort),
    ("top-K", algorithms::top_k),
    ("tridiagonal", algorithms::tridiagonal),
];

/// One promise, in one way of running.
#[derive(Debug)]
pub struct Check {
    name: String,
    queue: Queue,
    options: Options,
    test: Test,
}

/// A promise that was broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{check}: {cause}")]
#[non_exhaustive]
pub struct Failure {
    /// The [name](Check::name) of the check.
    pub check: String,
    /// What was wrong, or the error that ended it.
    pub cause: String,
}

impl Check {
    /// What it checks and how, such as `fresh reads, persistent, counter`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs it, and waits. It wants the device to itself.
    pub fn run(&self) -> Result<(), Failure> {
        (self.test)(&self.queue, &self.options).map_err(|cause| Failure {
            check: self.name.clone(),
            cause: cause.to_string(),
        })
    }
}

/// All checks for this backend, the most basic first.
pub fn checks(backend: &impl Backend) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |tests: &[(&str, Test)], how: &str, options: &Options| {
        checks.extend(tests.iter().map(|&(what, test)| Check {
            name: format!("{what}{how}"),
            queue: backend.queue().clone(),
            options: options.clone(),
            test,
        }));
    };
    add(&ONCE, "", &Options::default());
    for &way in backend.info().ways() {
        let (how, options) = (format!(", {way}"), Options::default().way(way));
        match way {
            Way::Persistent => {
                for barrier in backend.barriers() {
                    add(
                        &WITH_EVERY_BARRIER,
                        &format!("{how}, {barrier}"),
                        &options.clone().barrier(barrier),
                    );
                }
            }
            _ => add(&WITH_EVERY_BARRIER[..1], &how, &options),
        }
        add(&IN_EVERY_WAY, &how, &options);
    }
    checks
}

fn expect(holds: bool, otherwise: &str) -> Outcome {
    holds.then_some(()).ok_or_else(|| otherwise.into())
}

/// Words that look random.
fn words(count: u32) -> Vec<u32> {
    (1..=count)
        .map(|nth| {
            nth.wrapping_mul(0x9e37_79b1)
                .rotate_left(13)
                .wrapping_mul(0x85eb_ca6b)
        })
        .collect()
}
