//! Progress in cells, over many launches.

use gridstep_core::{Job, Progress, Result, Runner, Watch};

pub(super) struct Meter<'a> {
    pub(super) watch: Option<Watch<'a>>,
    pub(super) done: u64,
    pub(super) total: u64,
}

impl Meter<'_> {
    /// Enqueues a job that sweeps so many cells.
    pub(super) fn enqueue(
        &mut self,
        runner: &mut Runner,
        job: &impl Job,
        cells: u64,
    ) -> Result<()> {
        let (done, total) = (self.done, self.total);
        self.done = done.saturating_add(cells);
        match &mut self.watch {
            Some(watch) => runner.enqueue_watched(job, &mut |own: Progress| {
                let done = done.saturating_add((own.fraction() * cells as f64) as u64);
                watch(Progress::new(done.min(total), total))
            }),
            None => runner.enqueue(job),
        }
    }
}
