//! The classic rules, as Braun et al. (2001) compare them. Ties go to the lowest task and machine.

use super::Table;

/// Places the tasks in their order, each where `key` of the machine's load and the run time is least.
fn in_order(table: &Table, key: fn(f64, f64) -> f64) -> Vec<usize> {
    let mut loads = vec![0.0; table.machines()];
    let place = |row: &[f64]| {
        let keys = row.iter().zip(&loads).map(|(&time, &load)| {
            if time.is_finite() {
                key(load, time)
            } else {
                time
            }
        });
        let machine = Choice::among(keys).machine;
        loads[machine] += row[machine];
        machine
    };
    table.rows().map(place).collect()
}

pub(super) fn olb(table: &Table) -> Vec<usize> {
    in_order(table, |load, _| load)
}

pub(super) fn met(table: &Table) -> Vec<usize> {
    in_order(table, |_, time| time)
}

pub(super) fn mct(table: &Table) -> Vec<usize> {
    in_order(table, |load, time| load + time)
}

/// Only a machine's shortest waiting task can finish first, so each round compares one for each machine
/// (Ezzatti, Pedemonte and Martin, 2013).
pub(super) fn min_min(table: &Table) -> Vec<usize> {
    let longest_first = |machine: usize| {
        // Adding zero clears the sign of a negative zero, and the bits of other times are in their order.
        let mut tasks: Vec<_> = table
            .rows()
            .map(|row| (row[machine] + 0.0).to_bits())
            .zip(0u32..)
            .collect();
        tasks.sort_unstable();
        tasks
            .into_iter()
            .rev()
            .map(|(_, task)| task)
            .collect::<Vec<_>>()
    };
    let mut waiting: Vec<_> = (0..table.machines()).map(longest_first).collect();
    let (mut loads, mut assignment) =
        (vec![0.0; table.machines()], vec![usize::MAX; table.tasks()]);
    for _ in 0..table.tasks() {
        let mut best = (f64::INFINITY, 0, 0);
        for (machine, tasks) in waiting.iter_mut().enumerate() {
            while tasks
                .pop_if(|task| assignment[*task as usize] != usize::MAX)
                .is_some()
            {}
            let task = tasks[tasks.len() - 1] as usize;
            let own = (loads[machine] + table.row(task)[machine], task, machine);
            best = if own < best { own } else { best };
        }
        let (end, task, machine) = best;
        (loads[machine], assignment[task]) = (end, machine);
    }
    assignment
}

/// From MET, the fullest machine hands on the tasks that lose least by it. Where tasks differ widely in size,
/// min-min spreads the long ones over unsuited machines, and no single move or swap undoes that.
pub(super) fn relieved(table: &Table) -> Vec<usize> {
    let mut assignment = met(table);
    let mut loads = table.loads(&assignment);
    for _ in 0..table.machines() {
        let fullest = Choice::among(loads.iter().map(|load| -load)).machine;
        let way_out = |task: usize, loads: &[f64]| {
            let row = table.row(task);
            Choice::among(row.iter().zip(loads).map(|(time, load)| {
                match load + time < loads[fullest] {
                    true => time / row[fullest],
                    false => f64::INFINITY,
                }
            }))
        };
        let own = (0..table.tasks()).filter(|&task| assignment[task] == fullest);
        let mut tasks: Vec<_> = own.map(|task| (way_out(task, &loads).best, task)).collect();
        tasks.sort_by(|one, other| one.0.total_cmp(&other.0));
        for (_, task) in tasks {
            let Choice { best, machine, .. } = way_out(task, &loads);
            if best.is_finite() {
                loads[fullest] -= table.row(task)[fullest];
                loads[machine] += table.row(task)[machine];
                assignment[task] = machine;
            }
        }
    }
    assignment
}

pub(super) fn max_min(table: &Table) -> Vec<usize> {
    by_urgency(table, |choice| choice.best)
}

/// One task in a round: the one that would lose most on its second machine.
pub(super) fn sufferage(table: &Table) -> Vec<usize> {
    by_urgency(table, |choice| choice.second - choice.best)
}

/// A task's choice changes only when its first or second machine gets more work.
fn by_urgency(table: &Table, urgency: fn(&Choice) -> f64) -> Vec<usize> {
    let (mut loads, mut assignment) = (vec![0.0; table.machines()], vec![0; table.tasks()]);
    let choose = |task: usize, loads: &[f64]| {
        Choice::among(
            table
                .row(task)
                .iter()
                .zip(loads)
                .map(|(time, load)| load + time),
        )
    };
    let mut waiting: Vec<_> = (0..table.tasks())
        .map(|task| (task, choose(task, &loads)))
        .collect();
    while !waiting.is_empty() {
        let (task, choice) = waiting
            .remove(Choice::among(waiting.iter().map(|(_, choice)| -urgency(choice))).machine);
        (loads[choice.machine], assignment[task]) = (choice.best, choice.machine);
        for (task, own) in &mut waiting {
            if own.machine == choice.machine || own.runner_up == choice.machine {
                *own = choose(*task, &loads);
            }
        }
    }
    assignment
}

/// The two least of some numbers, and their places.
pub(super) struct Choice {
    pub(super) machine: usize,
    pub(super) best: f64,
    runner_up: usize,
    second: f64,
}

impl Choice {
    pub(super) fn among(keys: impl Iterator<Item = f64>) -> Self {
        let mut choice = Self {
            machine: 0,
            best: f64::INFINITY,
            runner_up: 0,
            second: f64::INFINITY,
        };
        for (machine, key) in keys.enumerate() {
            if key < choice.best {
                choice = Self {
                    machine,
                    best: key,
                    runner_up: choice.machine,
                    second: choice.best,
                };
            } else if key < choice.second {
                (choice.runner_up, choice.second) = (machine, key);
            }
        }
        choice
    }
}
