//! Work that is recorded once and replayed.

use super::accesses::Accesses;
use super::capture::Captured;
use super::graph::Graph;
use super::tracker::{Entry, LaunchTracker, PendingCheck};
use super::{Runner, recorder};
use crate::{Buffer, DeviceBuffer, DeviceKind, Error, Queue, Result};
use std::sync::Arc;

/// What [`Runner::record`] has captured. It keeps all memory of that work alive, so it may outlive
/// the solvers and the buffers.
///
/// On a GPU, replaying it costs the host about as much as one launch, which pays most under
/// [`Way::Relaunch`](super::Way::Relaunch). On the CPU a replay is its launches, and so it is for
/// buffers that another stream has allocated.
pub struct Recording(Arc<Commands>);

pub(crate) struct Commands {
    list: Vec<Command>,
    /// The tracker of the runner that made it, and then those of all others that took part.
    trackers: Vec<Arc<LaunchTracker>>,
}

pub(crate) enum Command {
    Launches(Segment),
    /// The later launches of a program that votes. The host reads the vote before each chunk.
    WhileVoted {
        tracker: Arc<LaunchTracker>,
        chunks: Vec<Command>,
        /// The chunks that the first run needed. The others are not worth a graph.
        reached: usize,
    },
    Upload(DeviceBuffer<u8>, Vec<u8>),
    Poison(DeviceBuffer<u8>),
    Replay(Arc<Commands>),
}

/// Launches with nothing between them.
#[derive(Default)]
pub(crate) struct Segment {
    /// It holds bare addresses, so it is dropped before the launches, which hold the memory.
    graph: Option<Graph>,
    launches: Vec<Captured>,
    /// What they add to each tracker, sorted by the tracker's address.
    entries: Vec<(Arc<LaunchTracker>, Entry)>,
    accesses: Accesses,
}

impl Runner {
    /// Calls `work`, waits for all that it enqueues, and records that for [`replay`](Self::replay).
    ///
    /// The recording is of the runner's stream: it has the jobs of every solver and runner on that
    /// stream, and uploads with the data that they had. `work` is called once, so whatever the host
    /// decides in it is fixed. Other threads' work on the stream waits until `work` has returned.
    ///
    /// What cannot be recorded fails with [`Error::Unrecordable`], and so does this call: a download,
    /// a `finish`, a watched run, a launch on another stream, and the use of CubeCL's client or handles.
    pub fn record(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Recording> {
        let (queue, own) = (self.queue.clone(), self.tracker.clone());
        let mut list = recorder::record(&queue, || work(self))?;
        let mut trackers = vec![own];
        (list.iter()).for_each(|command| command.list_trackers(&mut trackers));
        let outcomes = Vec::from_iter(trackers.iter().map(|tracker| tracker.review().map(drop)));
        outcomes.into_iter().collect::<Result<()>>()?;
        if queue.device_info().limits.kind != DeviceKind::Cpu {
            (list.iter_mut()).try_for_each(|command| command.make_graphs(&queue))?;
        }
        Ok(Recording(Arc::new(Commands { list, trackers })))
    }

    /// Enqueues a recording that this runner made, on what its buffers hold by then.
    ///
    /// It is checked as a first run is. A failure of any of its jobs surfaces at this runner's
    /// [`finish`](Self::finish), at that of the solver whose job it was, and at a download. What a
    /// solver learns of its data, such as a singular matrix, only that solver tells.
    pub fn replay(&mut self, recording: &Recording) -> Result<()> {
        let Recording(commands) = recording;
        if !Arc::ptr_eq(&self.tracker, &commands.trackers[0]) {
            return Err(Error::ForeignRecording);
        }
        let is_recorded = recorder::admit_launches(&self.queue, 0)?;
        let claims = commands.trackers.iter().map(|tracker| tracker.claim());
        let outcome = claims.collect::<Result<Vec<_>>>().and_then(|_claims| {
            let mut replay = Replay {
                queue: &self.queue,
                last: Vec::new(),
                all: &mut self.replayed,
            };
            recorder::suspended(|| replay.run(&commands.list))
        });
        if is_recorded {
            recorder::push(Command::Replay(commands.clone()));
        }
        outcome.inspect_err(|error| _ = recorder::fail(error))
    }
}

/// A replay under way.
struct Replay<'a> {
    queue: &'a Queue,
    /// The pending checks of the last segment.
    last: Vec<PendingCheck>,
    /// Those that the runner has to check.
    all: &'a mut Vec<PendingCheck>,
}

impl Replay<'_> {
    fn run(&mut self, commands: &[Command]) -> Result<()> {
        commands.iter().try_for_each(|command| match command {
            Command::Launches(segment) => self.launch(segment),
            Command::WhileVoted {
                tracker, chunks, ..
            } => {
                for chunk in chunks.chunks(1) {
                    if tracker.review()?.ended_by_vote {
                        break;
                    }
                    self.run(chunk)?;
                }
                Ok(())
            }
            Command::Upload(buffer, bytes) => buffer.upload(bytes),
            Command::Poison(buffer) => buffer.poison_if_failed(),
            Command::Replay(commands) => self.run(&commands.list),
        })
    }

    fn launch(&mut self, segment: &Segment) -> Result<()> {
        let mut outcome = Ok(());
        let launch = || match &segment.graph {
            // SAFETY: the segment's launches keep all its memory alive. `submit` has put this stream
            // behind all other work on that memory, and puts later work behind this.
            Some(graph) => outcome = unsafe { graph.replay() },
            None => segment.launch(self.queue),
        };
        self.last = (segment.accesses).submit(self.queue, || {
            LaunchTracker::enter(&segment.entries, &self.last, launch)
        })?;
        (self.all).retain(|pending| !pending.succeeded() && !pending.reported());
        for pending in &self.last {
            if !self.all.contains(pending) {
                self.all.push(pending.clone());
            }
        }
        outcome.map_err(Error::device)
    }
}

impl Command {
    fn list_trackers(&self, trackers: &mut Vec<Arc<LaunchTracker>>) {
        let mut add = |tracker: &Arc<LaunchTracker>| {
            if !trackers.iter().any(|known| Arc::ptr_eq(known, tracker)) {
                trackers.push(tracker.clone());
            }
        };
        match self {
            Self::Launches(segment) => segment.entries.iter().for_each(|(own, _)| add(own)),
            Self::WhileVoted { tracker, .. } => add(tracker),
            Self::Replay(commands) => commands.trackers.iter().for_each(add),
            Self::Upload(..) | Self::Poison(_) => {}
        }
    }

    fn make_graphs(&mut self, queue: &Queue) -> Result<()> {
        match self {
            Self::Launches(segment) => segment.make_graph(queue),
            Self::WhileVoted {
                chunks, reached, ..
            } => (chunks.iter_mut().take(*reached)).try_for_each(|chunk| chunk.make_graphs(queue)),
            _ => Ok(()),
        }
    }
}

impl Segment {
    pub(super) fn is_empty(&self) -> bool {
        self.launches.is_empty()
    }

    pub(super) fn add(
        &mut self,
        launch: Captured,
        tracker: &Arc<LaunchTracker>,
        entry: Entry,
        accesses: &Accesses,
    ) {
        let (entries, address) = (&mut self.entries, Arc::as_ptr(tracker));
        match entries.binary_search_by_key(&address, |(known, _)| Arc::as_ptr(known)) {
            Ok(place) => entries[place].1 = entry.after(Some(entries[place].1)),
            Err(place) => entries.insert(place, (tracker.clone(), entry)),
        }
        self.accesses.merge(accesses);
        self.launches.push(launch);
    }

    fn launch(&self, queue: &Queue) {
        (self.launches.iter()).for_each(|launch| launch.launch(&queue.own_client()));
    }

    /// Nothing runs: the launches are only captured. Their first run has compiled the kernels.
    fn make_graph(&mut self, queue: &Queue) -> Result<()> {
        let client = &queue.own_client();
        // CubeCL joins a stream of its own to a launch on another stream's memory, which ends a capture.
        if !(self.launches.iter()).all(|launch| launch.stays_on(client, queue.stream())) {
            return Ok(());
        }
        let graph = Graph::capture(queue, || self.launch(queue));
        self.graph = Some(graph.map_err(Error::device)?);
        Ok(())
    }
}

impl std::fmt::Debug for Recording {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Recording");
        fields.field("commands", &self.0.list.len());
        fields.finish_non_exhaustive()
    }
}
