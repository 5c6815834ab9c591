//! Sorts problems into the small, which share launches, and the large, which take the whole device.

use super::dense::SharedLaunches;
use super::device::{Device, is_out_of_memory};
use super::presolve::Presolved;
use super::{Problem, Solution, Whole, search};
use gridstep_core::{Error, Meter, Result};
use std::time::Instant;

/// The units of progress in a problem.
const UNITS: u64 = 1 << 20;

pub(super) fn solve<N: Whole>(
    device: &mut Device,
    problems: &[Problem<N>],
) -> Result<Vec<Result<Solution<N>>>> {
    let (options, deadline) = (device.options, device.options.deadline());
    let shares = problems.len() > 1 && options.method.is_none();
    let (mut outcomes, mut launches) = (Vec::new(), SharedLaunches::default());
    let (mut small, mut large) = (Vec::from_iter(problems.iter().map(|_| None)), Vec::new());
    for (index, problem) in problems.iter().enumerate() {
        match Presolved::of(problem, options) {
            Err(error) => outcomes.push((index, Err(error))),
            Ok(own) if own.standing.is_closed() => {
                outcomes.push((
                    index,
                    own.solution(problem, Vec::new(), device.take_report()?),
                ));
            }
            Ok(own) if shares && launches.join(device, index, &own.open) => {
                small[index] = Some(own)
            }
            Ok(own) => large.push((index, own)),
        }
    }

    let mut meter = Meter::new(UNITS * (launches.len() + large.len()) as u64);
    for nth in 0..launches.len() {
        let members = launches.members(nth);
        let mut presolved = Vec::from_iter(members.iter().filter_map(|&index| small[index].take()));
        let attempts = match deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            true => Vec::new(),
            false => meter.part(UNITS, || launches.solve(device, nth, &mut presolved))?,
        };
        let report = device.take_report()?;
        for (place, (index, own)) in members.into_iter().zip(presolved).enumerate() {
            let attempts = Vec::from_iter(attempts.get(place).copied());
            outcomes.push((index, own.solution(&problems[index], attempts, report)));
        }
    }
    let count = large.len();
    for (done, (index, own)) in large.into_iter().enumerate() {
        let now = Instant::now();
        let share =
            deadline.map(|end| now + end.saturating_duration_since(now) / (count - done) as u32);
        match meter.part(UNITS, || {
            search::solve(device, &problems[index], own, share)
        }) {
            Err(error) if !is_of_problem(&error) => return Err(error),
            outcome => outcomes.push((index, outcome)),
        }
    }
    outcomes.sort_by_key(|(index, _)| *index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

/// Whether the device can still solve the other problems.
fn is_of_problem(error: &Error) -> bool {
    is_out_of_memory(error)
        || matches!(
            error,
            Error::Algorithm(_) | Error::Unsupported { .. } | Error::OutOfRange { .. }
        )
}
