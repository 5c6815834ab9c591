//! What a run tells its caller.

use super::{Options, Way};
use crate::{Backend, Error, Result, Waiting};

/// How the launches since the last [`finish`](super::Runner::finish) ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The way they ran: crowded if any launch was.
    pub way: Way,
    /// The barrier that they used, unless nobody waited.
    pub barrier: Option<&'static str>,
    /// The most blocks that a job planned.
    pub planned: u32,
    /// `planned`, less the most blocks that a launch had to do without.
    pub present: u32,
    /// How many launches there were.
    pub launches: u64,
    /// The phases that the last program ran.
    pub phases: u32,
    /// Whether the last program voted to end, rather than running out of phases.
    pub ended_by_vote: bool,
}

impl Report {
    /// The report of no launches, with the way and the barrier that these options lead to. Fails if the
    /// backend does not have them.
    pub fn blank(backend: &impl Backend, options: &Options) -> Result<Self> {
        let queue = backend.queue();
        let info = queue.device_info();
        let way = match (options.way, info.waiting) {
            _ if options.checking.is_some() => Way::Relaunch,
            (None, Waiting::Preferred) => Way::Persistent,
            (None | Some(Way::Relaunch), _) => Way::Relaunch,
            (Some(way), Waiting::Unsafe(reason)) => {
                let device = info.name.clone();
                return Err(Error::UnsafeWay {
                    way,
                    device,
                    reason,
                });
            }
            (Some(way), _) => way,
        };
        let barrier = (way != Way::Relaunch).then(|| queue.barrier(options.barrier.as_deref()));
        Ok(Self {
            way,
            barrier: barrier.transpose()?.map(|barrier| barrier.name()),
            planned: 0,
            present: 0,
            launches: 0,
            phases: 0,
            ended_by_vote: false,
        })
    }

    /// The report of this run followed by a `later` one.
    #[must_use]
    pub fn then(self, later: Self) -> Self {
        if later.launches == 0 {
            return self;
        }
        let absent = |report: Self| report.planned.saturating_sub(report.present);
        let planned = self.planned.max(later.planned);
        let was_crowded = self.way == Way::Crowded;
        Self {
            way: if was_crowded { self.way } else { later.way },
            planned,
            present: planned - absent(self).max(absent(later)),
            launches: self.launches + later.launches,
            ..later
        }
    }
}
