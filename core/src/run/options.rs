//! What a caller may ask of a run.

use crate::checking::verify::Session;
use std::fmt;
use std::time::Duration;

/// How the phases of a program are kept apart. The result is the same in every way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Way {
    /// All planned blocks run at once and wait for each other, so their state stays on chip.
    Persistent,
    /// Fewer workers than planned blocks take several each, and the state goes through memory.
    Crowded,
    /// One launch for each phase, in which nobody waits. It is safe everywhere.
    Relaunch,
}

impl fmt::Display for Way {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Persistent => "persistent",
            Self::Crowded => "crowded",
            Self::Relaunch => "relaunch",
        })
    }
}

/// How to run. The default takes the fastest way that is safe.
///
/// ```
/// # use gridstep_core::{Options, Way};
/// # use std::time::Duration;
/// let options = Options::default()
///     .way(Way::Persistent)
///     .timeout(Duration::from_secs(20));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(super) way: Option<Way>,
    pub(super) barrier: Option<String>,
    pub(super) min_blocks: u32,
    pub(super) timeout: Duration,
    pub(super) window: Option<u32>,
    pub(super) allows_one_block: bool,
    pub(super) checking: Option<u64>,
    pub(super) session: Option<Session>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            way: None,
            barrier: None,
            min_blocks: 1,
            timeout: Duration::from_secs(5),
            window: None,
            allows_one_block: false,
            checking: None,
            session: None,
        }
    }
}

impl Options {
    /// Forces a way. One that is unsafe on the device is refused.
    ///
    /// [`Way::Persistent`] fails unless all planned blocks are present, and [`Way::Crowded`]
    /// launches half of them.
    pub fn way(mut self, way: Way) -> Self {
        self.way = Some(way);
        self
    }

    /// The way that was forced, if one was.
    pub fn forced_way(&self) -> Option<Way> {
        self.way
    }

    /// Picks one of the backend's [`barriers`](crate::Backend::barriers) in place of its fastest.
    pub fn barrier(mut self, name: impl Into<String>) -> Self {
        self.barrier = Some(name.into());
        self
    }

    /// Fails a launch unless this many blocks are present, or all if fewer are planned. The roll
    /// call waits for them until the time-out.
    pub fn min_blocks(mut self, blocks: u32) -> Self {
        self.min_blocks = blocks;
        self
    }

    /// About how long a block waits for the others before the run fails: 5 s by default, and at
    /// most a minute. GPUs count polls, so there a wait may last a few times as long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// The most phases in a launch, in place of as many as take about 25 ms on a GPU, and 100 ms elsewhere.
    pub fn window(mut self, phases: u32) -> Self {
        self.window = Some(phases);
        self
    }

    /// Lets a straight-line kernel run on a single block where blocks cannot wait for each other. Without
    /// this, it fails with [`Error::OneBlock`](crate::Error::OneBlock), since a GPU would be nearly idle.
    pub fn allow_one_block(mut self) -> Self {
        self.allows_one_block = true;
        self
    }

    /// Runs programs in checking mode, whatever the way: slowly, one block at a time in an order
    /// shuffled by `seed`, with all state that was not saved poisoned before every step.
    /// A correct program gives the same result. [`verify`](crate::verify) tries several seeds.
    pub fn checking(mut self, seed: u64) -> Self {
        self.checking = Some(seed);
        self
    }

    /// Whether runs look for a program's faults, under [`checking`](Self::checking) or [`verify`](crate::verify).
    pub fn is_checked(&self) -> bool {
        self.checking.is_some() || self.is_verified()
    }

    pub(crate) fn is_verified(&self) -> bool {
        self.session.is_some()
    }

    /// For a run of [`verify`](crate::verify), whose first has no seed.
    pub(crate) fn verified(self, checking: Option<u64>, session: &Session) -> Self {
        let session = Some(session.clone());
        Self {
            checking,
            session,
            ..self
        }
    }
}
