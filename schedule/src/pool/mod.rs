//! Runs jobs on real devices.

mod board;
mod estimates;
mod job;
mod library;
mod run;

pub use job::{Bottleneck, Job, JobError};

use crate::{Error, Options, Power};
use estimates::Estimates;
use gridstep_core::{Backend, DeviceInfo, DeviceKind, Queue};
use job::Size;

/// A job of up to so many seconds, transfers included, is taken to leave a GPU half empty.
const SMALL_SECONDS: f64 = 0.02;
/// The cores that the CPU leaves to the threads that feed a GPU. A thread without a core of its own
/// holds up all the others at every barrier.
const CORES_OF_A_GPU: u32 = 6;

/// Devices that share piles of independent jobs.
///
/// It estimates each job on each device, transfers included, and plans. While the jobs run it corrects
/// its estimates, plans the waiting ones anew, and lets an idle device take some over. What it has learnt
/// stays for the next run.
#[derive(Debug)]
pub struct Pool {
    devices: Vec<Device>,
    options: Options,
    power: Option<Vec<Power>>,
}

#[derive(Debug)]
struct Device {
    queue: Queue,
    second: Option<Queue>,
    estimates: Estimates,
}

impl Device {
    /// The bottleneck of a job that may run beside another here.
    fn shares(&self, size: &Size) -> Option<Bottleneck> {
        size.bottleneck
            .filter(|_| self.second.is_some() && self.estimates.seconds(size) <= SMALL_SECONDS)
    }

    /// For how long a job takes up the whole device.
    fn seconds(&self, size: &Size) -> f64 {
        self.estimates.seconds(size)
            / if self.shares(size).is_some() {
                2.0
            } else {
                1.0
            }
    }
}

/// What became of a job.
#[derive(Debug)]
#[non_exhaustive]
pub struct Done<T> {
    /// One job's failure changes no other's.
    pub result: Result<T, JobError>,
    /// Its place among [`Pool::devices`], if it ran.
    pub device: Option<usize>,
    /// How long it took there.
    pub seconds: f64,
}

impl Pool {
    /// A card that several backends see counts once, through the first of them. So does the CPU.
    pub fn new(backends: impl IntoIterator<Item = impl Backend>) -> Self {
        let mut queues: Vec<Queue> = Vec::new();
        for queue in backends.into_iter().map(|backend| backend.queue().clone()) {
            if !queues.iter().any(|known| is_same(known, &queue)) {
                queues.push(queue);
            }
        }
        let spare = CORES_OF_A_GPU * queues.iter().filter(|queue| is_gpu(queue)).count() as u32;
        let device = |queue: &Queue| {
            let cores = queue.info().limits.multiprocessors;
            let queue = queue.narrowed(if is_gpu(queue) {
                cores
            } else {
                cores.saturating_sub(spare).max(cores / 4)
            });
            Device {
                estimates: Estimates::new(queue.info()),
                queue,
                second: None,
            }
        };
        let devices = queues.iter().map(device).collect();
        Self {
            devices,
            options: Options::default(),
            power: None,
        }
        .sharing(true)
    }

    /// The devices that count.
    pub fn devices(&self) -> impl ExactSizeIterator<Item = &DeviceInfo> {
        self.devices.iter().map(|device| device.queue.info())
    }

    /// How to plan. A deadline is in seconds, and holds for the estimates.
    #[must_use]
    pub fn planning(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// The idle and the busy watts of each of [`devices`](Self::devices), to plan for energy or under a cap.
    #[must_use]
    pub fn with_power(self, watts: &[(f64, f64)]) -> Self {
        Self {
            power: Some(
                watts
                    .iter()
                    .map(|&(idle, busy)| Power::new(idle, busy))
                    .collect(),
            ),
            ..self
        }
    }

    /// Whether each GPU runs small jobs on a second stream, beside one of the other [`Bottleneck`] if it can.
    /// It does by default.
    #[must_use]
    pub fn sharing(mut self, shares: bool) -> Self {
        for device in &mut self.devices {
            device.second = (shares && is_gpu(&device.queue)).then(|| device.queue.on_new_stream());
        }
        self
    }

    /// Runs the jobs, and returns what became of them in their order. It fails only if there is no plan
    /// within the deadline or the cap, and then runs none.
    pub fn run<'a, T: Send>(
        &mut self,
        jobs: impl IntoIterator<Item = Job<'a, T>>,
    ) -> Result<Vec<Done<T>>, Error> {
        run::run(self, jobs.into_iter().collect())
    }

    /// Each with its device, and whether it is the second.
    fn streams(&self) -> impl Iterator<Item = (usize, Queue, bool)> {
        self.devices.iter().enumerate().flat_map(|(nth, device)| {
            std::iter::once((nth, device.queue.clone(), false))
                .chain(device.second.clone().map(|queue| (nth, queue, true)))
        })
    }
}

fn is_gpu(queue: &Queue) -> bool {
    queue.info().limits.kind == DeviceKind::Gpu
}

fn is_same(one: &Queue, other: &Queue) -> bool {
    let are_cpus = [one, other].map(|queue| queue.info().limits.kind == DeviceKind::Cpu);
    let cards = one.card().zip(other.card());
    are_cpus == [true; 2]
        || one.service() == other.service()
        || cards.is_some_and(|(one, other)| one.is_same_card(other))
}
