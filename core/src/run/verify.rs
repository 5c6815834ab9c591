//! Finds faulty programs without a GPU.

use super::Options;
use crate::{Error, Result};

/// Each pair of a poison and a drift between blocks comes up twice.
const SEEDS: u64 = 8;

/// Runs a computation normally and then in [checking mode](Options::checking) with several seeds,
/// and returns its result if all agree.
///
/// `compute` sets up its data afresh, runs with the options that it is given, and returns what it
/// downloads. Use at least three blocks and three phases. Races between the lanes of one block
/// are not looked for.
///
/// Fails with [`Error::FaultyProgram`] if a result differs.
pub fn verify<T: PartialEq>(mut compute: impl FnMut(&Options) -> Result<T>) -> Result<T> {
    let expected = compute(&Options::default())?;
    for seed in 0..SEEDS {
        if compute(&Options::default().checking(seed))? != expected {
            return Err(Error::FaultyProgram { seed });
        }
    }
    Ok(expected)
}
