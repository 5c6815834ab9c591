//! Knapsack instances to time.

use crate::Result;
use gridstep::knapsack::Problem;
use rand::prelude::*;
use std::path::Path;

/// Items whose weights and profits are uniform from 1 to 1,000, and the same in every call.
pub fn random_instance(items: usize, capacity: u64) -> Result<Problem> {
    let mut random = StdRng::seed_from_u64(2018);
    let mut draw = || {
        (0..items)
            .map(|_| random.random_range(1..=1000))
            .collect::<Vec<u64>>()
    };
    Ok(Problem::new(draw(), draw(), capacity)?)
}

/// The name, the problem and the published optimum of each of Jooken's instances of this capacity
/// that `optima.csv` in `folder` lists.
pub fn jooken_instances(folder: &Path, capacity: u64) -> Result<Vec<(String, Problem, u64)>> {
    let mut instances = Vec::new();
    for line in std::fs::read_to_string(folder.join("optima.csv"))?.lines() {
        let [file, name, _, listed, optimum, ..] = line.split(',').collect::<Vec<_>>()[..] else {
            continue;
        };
        if file.starts_with("jooken/") && listed.parse() == Ok(capacity) {
            let text = std::fs::read_to_string(folder.join(file))?;
            let numbers = text.split_whitespace().skip(1).map(str::parse);
            let numbers = numbers.collect::<std::result::Result<Vec<u64>, _>>()?;
            let (weights, profits): (Vec<u64>, Vec<u64>) = numbers
                .chunks_exact(3)
                .map(|item| (item[2], item[1]))
                .unzip();
            instances.push((
                name.into(),
                Problem::new(weights, profits, capacity)?,
                optimum.parse()?,
            ));
        }
    }
    Ok(instances)
}
