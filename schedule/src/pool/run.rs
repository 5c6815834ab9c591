//! One run of a pool, with a thread for each stream.

use super::board::Board;
use super::job::Size;
use super::{Bottleneck, Done, Job, JobError, Pool};
use crate::Error;
use gridstep_core::{Backend, Queue};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// The waiting jobs are planned anew once so many are done, and then whenever that number has doubled.
const FIRST_REVIEW: usize = 8;

struct Run<'p, 'j, T> {
    pool: &'p mut Pool,
    board: Board,
    jobs: Vec<Option<Job<'j, T>>>,
    /// Each job's size, and whether it suits each device.
    facts: Vec<(Size, Vec<bool>)>,
    results: Vec<Done<T>>,
    /// That of the job on each device's first stream.
    running: Vec<Option<Bottleneck>>,
    done: usize,
    start: Instant,
}

pub(super) fn run<T: Send>(pool: &mut Pool, jobs: Vec<Job<'_, T>>) -> Result<Vec<Done<T>>, Error> {
    let streams: Vec<_> = pool.streams().collect();
    let facts = |job: &Job<T>| {
        (
            job.size,
            pool.devices
                .iter()
                .map(|device| (job.suits)(device.queue.info()))
                .collect(),
        )
    };
    let mut run = Run {
        board: Board::new(pool.devices.len(), jobs.len()),
        facts: jobs.iter().map(facts).collect(),
        results: jobs
            .iter()
            .map(|_| Done {
                result: Err(JobError::Barred),
                device: None,
                seconds: 0.0,
            })
            .collect(),
        jobs: jobs.into_iter().map(Some).collect(),
        running: vec![None; pool.devices.len()],
        done: 0,
        start: Instant::now(),
        pool,
    };
    let placeable: Vec<_> = (0..run.jobs.len())
        .filter(|&job| run.facts[job].1.contains(&true))
        .collect();
    if !placeable.is_empty() {
        run.plan(&placeable)?;
    }
    let shared = (Mutex::new(run), Condvar::new());
    std::thread::scope(|scope| {
        for (device, queue, is_second) in streams {
            let shared = &shared;
            scope.spawn(move || work(shared, device, &queue, is_second));
        }
    });
    Ok(shared
        .0
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .results)
}

fn work<T>(
    (run, changed): &(Mutex<Run<T>>, Condvar),
    device: usize,
    queue: &Queue,
    is_second: bool,
) {
    let lock = || -> MutexGuard<_> { run.lock().unwrap_or_else(PoisonError::into_inner) };
    let mut run = lock();
    while !run.board.is_empty() {
        let Some((nth, job)) = run.take(device, is_second) else {
            // A job that waits has a device that is at work, and that one reports back.
            run = changed.wait(run).unwrap_or_else(PoisonError::into_inner);
            continue;
        };
        drop(run);
        let start = Instant::now();
        let result = job.run(queue);
        let seconds = start.elapsed().as_secs_f64();
        run = lock();
        run.record(
            nth,
            Done {
                result,
                device: Some(device),
                seconds,
            },
        );
        changed.notify_all();
    }
}

impl<'j, T> Run<'_, 'j, T> {
    fn plan(&mut self, jobs: &[usize]) -> Result<(), Error> {
        let Pool {
            devices,
            options,
            power,
            ..
        } = &*self.pool;
        let time = |job: usize, device: usize| match &self.facts[job] {
            (size, suits) if suits[device] => devices[device].seconds(size),
            _ => f64::INFINITY,
        };
        let mut options = options.clone();
        options.deadline = options.deadline.map(|deadline| {
            deadline
                - if self.done > 0 {
                    self.start.elapsed().as_secs_f64()
                } else {
                    0.0
                }
        });
        self.board.plan(jobs, time, (power.as_deref(), &options))
    }

    fn take(&mut self, device: usize, is_second: bool) -> Option<(usize, Job<'j, T>)> {
        let size = |job: usize| &self.facts[job].0;
        let nth = match is_second {
            true => self
                .board
                .next_to_share(device, self.running[device], |job| {
                    self.pool.devices[device].shares(size(job))
                })?,
            false => self
                .board
                .next(device)
                .inspect(|&job| self.running[device] = size(job).bottleneck)?,
        };
        Some((nth, self.jobs[nth].take()?))
    }

    fn record(&mut self, job: usize, done: Done<T>) {
        if let (Ok(_), Some(device)) = (&done.result, done.device) {
            self.pool.devices[device]
                .estimates
                .note(&self.facts[job].0, done.seconds);
        }
        self.results[job] = done;
        self.done += 1;
        // Under a cap the devices must stay the same, or two plans' jobs could run at once.
        if self.done >= FIRST_REVIEW
            && self.done.is_power_of_two()
            && self.pool.options.power_cap.is_none()
        {
            // If the deadline can no longer be met, the plan so far stays.
            _ = self.plan(&self.board.waiting());
        }
    }
}
