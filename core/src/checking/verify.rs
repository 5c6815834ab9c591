//! Runs a computation in checking mode, and compares its results.

use super::Fault;
use super::shadow::Trace;
use crate::run::lock;
use crate::{Buffer, Error, Options, Result, Shape};
use std::cell::Cell;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

/// Each pair of a poison and a drift between blocks comes up twice.
const SEEDS: u64 = 8;
/// The blocks that [`Shape::covering`] gives at least: one of them has a neighbour on each side.
const LEAST_BLOCKS: u32 = 3;
/// The words of the shadows that a run keeps, to say where two runs differ.
const KEPT_WORDS: usize = 1 << 26;

thread_local!(static IS_VERIFYING: Cell<bool> = const { Cell::new(false) });

/// What the runners of one run tell [`verify`]. They have it from their options.
#[derive(Clone, Debug)]
pub(crate) struct Session(Arc<Mutex<Observed>>);

#[derive(Debug, Default)]
struct Observed {
    /// Whether shapes that were made before the call are widened too.
    widens: bool,
    has_widened: bool,
    jobs: usize,
    /// Those of the first jobs.
    traces: Vec<Trace>,
    traced_words: usize,
}

impl Session {
    /// Counts a job, and returns the shape that it is to run with.
    pub(crate) fn admit(&self, mut shape: Shape) -> Shape {
        let mut observed = lock(&self.0);
        observed.jobs += 1;
        if observed.widens && shape.is_covering() && shape.blocks < LEAST_BLOCKS {
            (shape.blocks, observed.has_widened) = (LEAST_BLOCKS, true);
        }
        shape
    }

    pub(crate) fn keep(&self, trace: &Trace) {
        let mut observed = lock(&self.0);
        observed.traced_words += trace.words.len();
        if observed.traced_words <= KEPT_WORDS {
            observed.traces.push(trace.clone());
        }
    }

    /// Where this run first left other values than `other`.
    fn difference(&self, other: &Self) -> Result<Fault> {
        let [own, others] = [self, other].map(|session| lock(&session.0).traces.clone());
        for (own, other) in own.iter().zip(&others) {
            if let Some(fault) = own.difference(other)? {
                return Ok(fault);
            }
        }
        Ok(Fault::Differs)
    }
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Session {}

/// The fewest blocks that a covering shape has on this thread.
pub(crate) fn least_blocks() -> u32 {
    if IS_VERIFYING.get() { LEAST_BLOCKS } else { 1 }
}

/// Runs a computation normally and then in [checking mode](Options::checking) with several seeds,
/// and returns its result if no run shows a fault.
///
/// `compute` sets up its data afresh, runs with the options that it is given, and returns what it
/// downloads. Results must be equal to the bit, except that all NaNs are alike. Every plain load and store
/// of a buffer is traced, so a race is found even where it does not change the result.
///
/// A shape from [`Shape::covering`] has at least three blocks here, and a straight-line kernel has up to
/// four. Races between the lanes of a block are found where a block has several, so not on the CPU.
///
/// Fails with [`Error::FaultyProgram`], or with [`Error::Unverified`] if `compute` leaves nothing to check.
pub fn verify<T: PartialEq + Debug>(mut compute: impl FnMut(&Options) -> Result<T>) -> Result<T> {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_VERIFYING.set(self.0);
        }
    }

    let _restore = Restore(IS_VERIFYING.replace(true));
    let mut run = |seed: Option<u64>, widens| {
        let session = Session(Arc::new(Mutex::new(Observed {
            widens,
            ..Observed::default()
        })));
        let outcome = compute(&Options::default().verified(seed, &session));
        let outcome = outcome.and_then(|result| match lock(&session.0).jobs {
            0 => Err(Error::Unverified {
                reason: "its closure ran nothing with the options that it was given: pass them to \
                         `run`, to `Runner::new`, or to an algorithm's `Options::run`"
                    .into(),
            }),
            _ => Ok(result),
        });
        (outcome, session)
    };

    let expected = match run(None, true) {
        (Err(error @ Error::IndexOutOfRange { .. }), session) if lock(&session.0).has_widened => {
            run(None, false).0?;
            let reason = format!(
                "it needs {LEAST_BLOCKS} blocks, and the shape has fewer: call `Shape::covering` inside \
                 the closure, if buffers are sized by it. With {LEAST_BLOCKS} blocks, {error}"
            );
            return Err(Error::Unverified { reason });
        }
        (outcome, _) => outcome?,
    };
    let mut first = None;
    for seed in 0..SEEDS {
        let (outcome, session) = run(Some(seed), true);
        if !is_same(&expected, &outcome?) {
            // The second seed has the other poison, and may well fail in another way.
            let other = first.unwrap_or_else(|| run(Some(1), true).1);
            let fault = session.difference(&other)?;
            return Err(Error::FaultyProgram { seed, fault });
        }
        first.get_or_insert(session);
    }
    Ok(expected)
}

/// `==` takes the two zeros for equal, and a NaN for unequal to itself. A float's text tells its bits.
#[allow(clippy::eq_op, reason = "it finds a NaN")]
fn is_same<T: PartialEq + Debug>(expected: &T, found: &T) -> bool {
    let (own, other) = (format!("{expected:?}"), format!("{found:?}"));
    match expected == expected {
        // Not the whole text, in which a hash map's order would count.
        true => expected == found && own.matches("-0.0").count() == other.matches("-0.0").count(),
        false => own == other,
    }
}
