//! Which device takes which job next. It knows times and no threads.

use super::Bottleneck;
use crate::{Error, Objective, Options, Power, Table, plan};
use std::collections::VecDeque;

/// The search's steps for each job, which cost far less than any job does.
const STEPS_OF_A_JOB: u64 = 100;
/// The waiting jobs among which a partner is looked for.
const PARTNERS: usize = 16;

#[derive(Debug)]
pub(super) struct Board {
    /// Each device's waiting jobs, the next in front.
    queues: Vec<VecDeque<usize>>,
    /// By job and device, as they were estimated for the plan.
    times: Vec<Vec<f64>>,
    /// When the plan saves energy, what each device draws for a job beyond its idle power.
    prices: Option<Vec<f64>>,
}

impl Board {
    pub(super) fn new(devices: usize, jobs: usize) -> Self {
        Self {
            queues: vec![VecDeque::new(); devices],
            times: vec![Vec::new(); jobs],
            prices: None,
        }
    }

    pub(super) fn waiting(&self) -> Vec<usize> {
        let mut jobs: Vec<_> = self.queues.iter().flatten().copied().collect();
        jobs.sort_unstable();
        jobs
    }

    pub(super) fn is_empty(&self) -> bool {
        self.queues.iter().all(VecDeque::is_empty)
    }

    /// Deals out these jobs anew. After an error the queues are as they were.
    pub(super) fn plan(
        &mut self,
        jobs: &[usize],
        time: impl Fn(usize, usize) -> f64,
        (power, options): (Option<&[Power]>, &Options),
    ) -> Result<(), Error> {
        let devices = self.queues.len();
        let times = jobs
            .iter()
            .flat_map(|&job| (0..devices).map(move |device| (job, device)));
        let table = Table::new(
            devices,
            times.map(|(job, device)| time(job, device)).collect(),
        )?;
        let table = power
            .into_iter()
            .try_fold(table, |table, power| table.with_power(power.to_vec()))?;
        let planned = plan(
            &table,
            &options
                .clone()
                .steps(options.steps.min(STEPS_OF_A_JOB * jobs.len() as u64)),
        )?;

        self.queues.iter_mut().for_each(VecDeque::clear);
        for ((&job, &device), times) in jobs
            .iter()
            .zip(&planned.assignment)
            .zip(table.times().chunks(devices))
        {
            self.queues[device].push_back(job);
            // A device that the cap keeps idle must not take anything over.
            let is_on = |device: usize| options.power_cap.is_none() || planned.loads[device] > 0.0;
            self.times[job] = (0..devices)
                .map(|device| {
                    if is_on(device) {
                        times[device]
                    } else {
                        f64::INFINITY
                    }
                })
                .collect();
        }
        let price = |power: &Power| power.states[0].busy - power.idle;
        self.prices = power
            .filter(|_| options.objective == Objective::Energy)
            .map(|power| power.iter().map(price).collect());
        Ok(())
    }

    /// A device's own next job, or else one that it takes over.
    pub(super) fn next(&mut self, device: usize) -> Option<usize> {
        self.queues[device]
            .pop_front()
            .or_else(|| self.take_over(device))
    }

    /// For a second stream: the first job that `shares`, and if there is one, of another bottleneck than `beside`.
    pub(super) fn next_to_share(
        &mut self,
        device: usize,
        beside: Option<Bottleneck>,
        shares: impl Fn(usize) -> Option<Bottleneck>,
    ) -> Option<usize> {
        let queue = &mut self.queues[device];
        let mut near = queue.iter().take(PARTNERS);
        let unlike = near.position(|&job| shares(job).is_some_and(|own| Some(own) != beside));
        queue.remove(unlike.or_else(|| queue.iter().position(|&job| shares(job).is_some()))?)
    }

    /// Of the waiting jobs that it would finish before their own device is through, the one that suits it best.
    fn take_over(&mut self, thief: usize) -> Option<usize> {
        let mut best = (f64::INFINITY, None);
        for (owner, queue) in self.queues.iter().enumerate() {
            let backlog: f64 = queue.iter().map(|&job| self.times[job][owner]).sum();
            for (place, &job) in queue.iter().enumerate() {
                let (own, theirs) = (self.times[job][thief], self.times[job][owner]);
                let is_thrifty = self
                    .prices
                    .as_ref()
                    .is_none_or(|prices| own * prices[thief] <= theirs * prices[owner]);
                // Its owner is busy, so the job would wait there for about half as long again.
                if own < backlog + theirs / 2.0 && is_thrifty && own / theirs <= best.0 {
                    best = (own / theirs, Some((owner, place)));
                }
            }
        }
        best.1
            .and_then(|(owner, place)| self.queues[owner].remove(place))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Heuristic;

    const TIMES: [[f64; 2]; 4] = [[1.0, 9.0], [1.0, 2.0], [1.0, 3.0], [1.0, f64::INFINITY]];

    fn all_on_the_first(power: Option<&[Power]>, options: Options) -> Board {
        let mut board = Board::new(2, 4);
        board
            .plan(
                &[0, 1, 2, 3],
                |job, device| TIMES[job][device],
                (power, &options.heuristic(Heuristic::Met)),
            )
            .unwrap();
        board
    }

    #[test]
    fn an_idle_device_takes_over_what_it_finishes_sooner() {
        let mut board = all_on_the_first(None, Options::default());
        assert_eq!(
            [1, 1, 1, 0].map(|device| board.next(device)),
            [Some(1), Some(2), None, Some(0)]
        );
        assert_eq!(board.waiting(), [3]);
    }

    #[test]
    fn it_keeps_to_the_objective_and_to_the_cap() {
        let power = [Power::new(1.0, 6.0), Power::new(1.0, 3.0)];
        let mut board = all_on_the_first(
            Some(&power),
            Options::default().objective(Objective::Energy),
        );
        assert_eq!([1, 1].map(|device| board.next(device)), [Some(1), None]);
        assert_eq!(
            all_on_the_first(Some(&power), Options::default().power_cap(7.0)).next(1),
            None
        );
    }

    #[test]
    fn a_second_stream_prefers_jobs_of_the_other_kind() {
        let bottleneck = |job| {
            [
                None,
                Some(Bottleneck::Memory),
                Some(Bottleneck::Compute),
                None,
            ][job]
        };
        let mut board = all_on_the_first(None, Options::default());
        assert_eq!(
            [0; 3].map(|device| board.next_to_share(device, Some(Bottleneck::Memory), bottleneck)),
            [Some(2), Some(1), None]
        );
    }
}
