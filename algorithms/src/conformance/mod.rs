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
mod arithmetic;
mod basics;
mod graphs;
mod kernel;
mod numerics;

use gridstep_core::{Backend, Limits, Options, Queue, Way};

type Outcome = Result<(), Box<dyn std::error::Error>>;
type Test = fn(&Queue, &Options) -> Outcome;
/// Names what a device lacks for a check.
type Need = fn(&Limits) -> Option<&'static str>;

const NOTHING: Need = |_| None;
const PLANES: Need = |limits| (limits.plane_lanes == 1).then_some("planes");
const INT64: Need = |limits| (!limits.int64).then_some("64-bit integers");
const FLOAT64: Need = |limits| (!limits.float64).then_some("f64");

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
    ("tridiagonal", numerics::tridiagonal::<f32>),
];
/// These run in one way only.
const ARITHMETIC: [(&str, Test, Need); 2] = [
    ("planes", arithmetic::planes, PLANES),
    ("64-bit integers", arithmetic::long_integers, INT64),
];
const OTHERS: [(&str, Test, Need); 15] = [
    ("scan", algorithms::scan, NOTHING),
    ("sort of 64-bit keys", algorithms::long_sort, INT64),
    ("knapsack of 64-bit sums", algorithms::long_knapsack, INT64),
    ("knapsack by lists", algorithms::listed_knapsack, NOTHING),
    ("balance", algorithms::balance, NOTHING),
    ("alignment", algorithms::alignment, NOTHING),
    ("spanning forest", graphs::forest, NOTHING),
    ("paths from one source", graphs::one_source, NOTHING),
    ("paths between all pairs", graphs::all_pairs, NOTHING),
    ("tridiagonal batch", numerics::tridiagonal_batch, NOTHING),
    ("banded", numerics::banded, NOTHING),
    ("FFT", numerics::fft::<f32>, NOTHING),
    ("ocean analysis", numerics::ocean, NOTHING),
    ("tridiagonal in f64", numerics::tridiagonal::<f64>, FLOAT64),
    ("FFT in f64", numerics::fft::<f64>, FLOAT64),
];

/// One promise, in one way of running.
#[derive(Debug)]
pub struct Check {
    name: String,
    queue: Queue,
    options: Options,
    test: Test,
    lacks: Option<&'static str>,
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

    /// What it needs and the device does not have. Such a check is to be skipped, and would fail.
    pub fn lacks(&self) -> Option<&'static str> {
        self.lacks
    }

    /// Runs it, and waits. It wants the device to itself.
    pub fn run(&self) -> Result<(), Failure> {
        (self.test)(&self.queue, &self.options).map_err(|cause| Failure {
            check: self.name.clone(),
            cause: cause.to_string(),
        })
    }
}

impl Check {
    fn new(backend: &impl Backend, name: String, options: &Options, test: Test) -> Self {
        let (queue, options) = (backend.queue().clone(), options.clone());
        Self {
            name,
            queue,
            options,
            test,
            lacks: None,
        }
    }
}

/// The checks of what kernels rely on, and then of every algorithm against a reference, all with these options.
pub fn every_algorithm(backend: &impl Backend, options: &Options) -> Vec<Check> {
    let (basic, algorithms) = IN_EVERY_WAY.split_at(2);
    let plain = |&(name, test): &(&'static str, Test)| (name, test, NOTHING);
    let check = |(name, test, need): (&str, Test, Need)| Check {
        lacks: need(&backend.info().limits),
        ..Check::new(backend, name.into(), options, test)
    };
    (ONCE.iter().chain(basic).map(plain))
        .chain(ARITHMETIC)
        .chain(algorithms.iter().map(plain))
        .chain(OTHERS)
        .map(check)
        .collect()
}

/// The checks of a backend's promises, the most basic first.
pub fn checks(backend: &impl Backend) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |tests: &[(&str, Test)], how: &str, options: &Options| {
        let check = |&(what, test)| Check::new(backend, format!("{what}{how}"), options, test);
        checks.extend(tests.iter().map(check));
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
