//! Progress in units of an algorithm's own, over many launches.

use gridstep_core::{Job, Progress, Result, Runner, Watch};

pub(crate) struct Meter<'a> {
    pub(crate) watch: Option<Watch<'a>>,
    pub(crate) done: u64,
    pub(crate) total: u64,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(watch: Option<Watch<'a>>) -> Self {
        Self {
            watch,
            done: 0,
            total: 0,
        }
    }

    /// Enqueues a job of so many units.
    pub(crate) fn enqueue(
        &mut self,
        runner: &mut Runner,
        job: &impl Job,
        units: u64,
    ) -> Result<()> {
        self.part(units, |watch| match watch {
            Some(watch) => runner.enqueue_watched(job, watch),
            None => runner.enqueue(job),
        })
    }

    /// Does work of so many units, which reports in its own.
    pub(crate) fn part<T>(&mut self, units: u64, work: impl FnOnce(Option<Watch<'_>>) -> T) -> T {
        let (done, total) = (self.done, self.total);
        self.done = done.saturating_add(units);
        match &mut self.watch {
            Some(watch) => work(Some(&mut |own: Progress| {
                let done = done.saturating_add((own.fraction() * units as f64) as u64);
                watch(Progress::new(done.min(total), total))
            })),
            None => work(None),
        }
    }
}
