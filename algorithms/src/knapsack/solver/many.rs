//! Sorts problems into the small, which share launches, and the large, which take the whole device.

use super::divide;
use crate::knapsack::kernel::Value;
use crate::knapsack::kernel::small::Small;
use crate::knapsack::plan::{Band, Class, Descriptors, SmallGroup, check_device};
use crate::knapsack::presolve::{Reduced, flagged};
use crate::knapsack::{Options, Problem, Solution};
use gridstep_core::{Backend, Buffer, Error, Meter, Queue, Result, Runner};

pub(crate) fn solve(
    queue: &Queue,
    problems: &[Problem],
    options: &Options,
) -> Result<Vec<Result<Solution>>> {
    let (info, limits) = (queue.info(), &queue.info().limits);
    let mut runner = Runner::new(queue, &options.run)?;
    let (shares, budget) = (
        problems.len() > 1 && options.method.is_none(),
        options.budget(limits),
    );
    let (mut outcomes, mut groups, mut large) = (Vec::new(), Vec::new(), Vec::new());
    for (index, problem) in problems.iter().enumerate() {
        let checked = Reduced::of(problem, options)
            .and_then(|reduced| check_device(&reduced.open, 2, info).map(|()| reduced));
        match checked {
            Err(error) => outcomes.push((index, Err(error))),
            Ok(own) => match Class::of(&own.open, limits).filter(|_| shares) {
                Some(class) => SmallGroup::join(&mut groups, class, (index, own), budget, limits),
                None => large.push((index, own)),
            },
        }
    }

    let areas = groups.iter().map(|group| area(&group.members));
    let mut meter = Meter::new(areas.fold(area(&large), u64::saturating_add));
    for group in &groups {
        outcomes.extend(meter.part(area(&group.members), || match group.class.wide {
            false => solve_small::<u32>(queue, &mut runner, problems, group),
            true => solve_small::<u64>(queue, &mut runner, problems, group),
        })?);
    }
    for (index, reduced) in &large {
        let solve = || divide::solve(queue, &mut runner, &problems[*index], reduced, options);
        match meter.part(reduced.open.area(), solve) {
            Err(error) if !matches!(error, Error::OutOfMemory { .. }) => return Err(error),
            outcome => outcomes.push((*index, outcome)),
        }
    }
    outcomes.sort_by_key(|(index, _)| *index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn area(members: &[(usize, Reduced)]) -> u64 {
    (members.iter().map(|(_, reduced)| reduced.open.area())).fold(0, u64::saturating_add)
}

/// Each member's outcome, with its place among the `problems`.
fn solve_small<V: Value>(
    queue: &Queue,
    runner: &mut Runner,
    problems: &[Problem],
    group: &SmallGroup,
) -> Result<Vec<(usize, Result<Solution>)>> {
    let (members, Class { tile, row_len, .. }) = (&group.members, group.class);
    let (mut descriptors, mut starts, mut items) = (Descriptors::<V>::default(), vec![0], 0);
    for (_, Reduced { open, .. }) in members {
        descriptors.add(&Band::new(open, open.capacity), 0..open.items.len(), tile);
        items += open.items.len();
        starts.push(items as u32);
    }
    let (mut optima, mut taken) = (queue.allocate::<V>(members.len())?, queue.allocate(items)?);
    runner.enqueue(&Small {
        optima: &mut optima,
        taken: &mut taken,
        table: &mut queue.allocate(descriptors.table_words)?,
        words: &queue.upload(&descriptors.words)?,
        values: &queue.upload(&descriptors.values)?,
        starts: &queue.upload(&starts)?,
        instances: members.len(),
        tile,
        row_len,
        shape: group.shape(descriptors.table_words, &queue.info().limits),
    })?;
    let report = runner.finish()?;

    let (results, flags) = (
        optima.download()?.into_iter().zip(starts),
        taken.download()?,
    );
    let outcomes = (members.iter().zip(results)).map(|((index, reduced), (optimum, start))| {
        let taken = flagged(&reduced.open.items, &flags[start as usize..]);
        let solution = reduced.solution(&problems[*index], &taken, optimum.into(), report);
        (*index, solution)
    });
    Ok(outcomes.collect())
}
