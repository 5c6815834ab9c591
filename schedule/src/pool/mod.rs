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
        let mut devices: Vec<Device> = Vec::new();
        for queue in backends.into_iter().map(|backend| backend.queue().clone()) {
            if !devices.iter().any(|device| is_same(&device.queue, &queue)) {
                devices.push(Device {
                    estimates: Estimates::new(queue.info()),
                    queue,
                    second: None,
                });
            }
        }
        Self {
            devices,
            options: Options::default(),
            power: None,
        }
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
    #[must_use]
    pub fn sharing(mut self, shares: bool) -> Self {
        for device in &mut self.devices {
            device.second = (shares && device.queue.info().limits.kind == DeviceKind::Gpu)
                .then(|| device.queue.on_new_stream());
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

fn is_same(one: &Queue, other: &Queue) -> bool {
    let [one, other] = [one.client(), other.client()];
    let cards = one
        .properties()
        .identity
        .physical
        .as_ref()
        .zip(other.properties().identity.physical.as_ref());
    one.service_id() == other.service_id()
        || cards.is_some_and(|(one, other)| one.is_same_card(other))
}
