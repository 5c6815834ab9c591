//! The recording that a thread is making. All work runs as it is given, and is noted here as well.

use super::accesses::Accesses;
use super::capture::Captured;
use super::lock;
use super::recording::{Command, Segment};
use super::tracker::{Entry, LaunchTracker};
use crate::{Error, Queue, Result};
use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

/// The most launches of a recording.
const MAX_LAUNCHES: u64 = 1 << 17;
/// How long a thread waits for another's recording, which may itself be waiting for that thread.
const TIMEOUT: Duration = Duration::from_secs(5);

/// The streams that are being recorded, and by which threads.
static OPEN: Mutex<Vec<(Queue, ThreadId)>> = Mutex::new(Vec::new());
/// Their number, so that other work needs no lock while there is none.
static OPEN_COUNT: AtomicUsize = AtomicUsize::new(0);
static CLOSED: Condvar = Condvar::new();

thread_local!(static CAPTURE: RefCell<Option<Capture>> = const { RefCell::new(None) });

struct Capture {
    queue: Queue,
    commands: Vec<Command>,
    /// The launches since the last command.
    segment: Segment,
    launches: u64,
    /// The first error inside. The commands lack what it stopped, even if the caller went on.
    failure: Option<Error>,
}

impl Capture {
    fn end_segment(&mut self) {
        if !self.segment.is_empty() {
            let segment = std::mem::take(&mut self.segment);
            self.commands.push(Command::Launches(segment));
        }
    }
}

/// Calls `work`, and returns all that this thread enqueued meanwhile.
pub(super) fn record(queue: &Queue, work: impl FnOnce() -> Result<()>) -> Result<Vec<Command>> {
    /// Also ends a recording whose work has panicked.
    struct Close;
    impl Drop for Close {
        fn drop(&mut self) {
            CAPTURE.take();
            let (mut open, own) = (lock(&OPEN), std::thread::current().id());
            open.retain(|(_, thread)| *thread != own);
            OPEN_COUNT.store(open.len(), Ordering::Release);
            CLOSED.notify_all();
        }
    }

    refuse("another recording")?;
    await_others(queue, |open| {
        open.push((queue.clone(), std::thread::current().id()));
        OPEN_COUNT.store(open.len(), Ordering::Release);
    })?;
    let _close = Close;
    CAPTURE.set(Some(Capture {
        queue: queue.clone(),
        commands: Vec::new(),
        segment: Segment::default(),
        launches: 0,
        failure: None,
    }));
    work()?;
    let Some(mut capture) = CAPTURE.take() else {
        return Ok(Vec::new());
    };
    capture.end_segment();
    capture.failure.map_or(Ok(capture.commands), Err)
}

/// Calls `work` as if this thread were not recording.
pub(crate) fn suspended<T>(work: impl FnOnce() -> T) -> T {
    struct Resume(Option<Capture>);
    impl Drop for Resume {
        fn drop(&mut self) {
            CAPTURE.set(self.0.take());
        }
    }
    let _resume = Resume(CAPTURE.take());
    work()
}

/// Whether this thread is recording. If another is recording the stream, this waits for it.
pub(crate) fn admit(queue: &Queue) -> Result<bool> {
    if OPEN_COUNT.load(Ordering::Acquire) == 0 {
        return Ok(false);
    }
    await_others(queue, |_| ())?;
    Ok(with(|_| ()).is_some())
}

/// As [`admit`], for launches, which must be on the stream that is recorded.
pub(super) fn admit_launches(queue: &Queue, launches: u64) -> Result<bool> {
    if !admit(queue)? {
        return Ok(false);
    }
    let refusal = with(|capture| {
        capture.launches += launches;
        if !capture.queue.shares_stream_with(queue) {
            Some("a launch on another stream or device")
        } else if capture.launches > MAX_LAUNCHES {
            Some("more than 131,072 launches, counting all that a vote could ask for")
        } else {
            None
        }
    });
    refusal.flatten().map_or(Ok(()), refuse).map(|()| true)
}

/// Fails if this thread is recording, and then so does the recording.
pub(crate) fn refuse(what: &'static str) -> Result<()> {
    let error = Error::Unrecordable { what };
    match OPEN_COUNT.load(Ordering::Acquire) > 0 && fail(&error) {
        true => Err(error),
        false => Ok(()),
    }
}

/// Fails this thread's recording, and says whether there is one.
pub(crate) fn fail(error: &Error) -> bool {
    with(|capture| _ = capture.failure.get_or_insert_with(|| error.clone())).is_some()
}

pub(crate) fn push(command: Command) {
    with(|capture| {
        capture.end_segment();
        capture.commands.push(command);
    });
}

pub(super) fn push_launch(
    launch: Captured,
    tracker: &Arc<LaunchTracker>,
    entry: Entry,
    uses: &Accesses,
) {
    with(|capture| capture.segment.add(launch, tracker, entry, uses));
}

/// Ends the segment, and returns the number of commands so far.
pub(super) fn mark() -> usize {
    let len = with(|capture| {
        capture.end_segment();
        capture.commands.len()
    });
    len.unwrap_or(0)
}

/// Makes each command after a [`mark`] depend on the vote of the launches before it. The first
/// `reached` of them ran this time.
pub(super) fn make_conditional(mark: usize, tracker: &Arc<LaunchTracker>, reached: usize) {
    with(|capture| {
        capture.end_segment();
        let chunks = capture.commands.split_off(mark);
        capture.commands.push(Command::WhileVoted {
            tracker: tracker.clone(),
            chunks,
            reached,
        });
    });
}

fn with<T>(work: impl FnOnce(&mut Capture) -> T) -> Option<T> {
    // A buffer may be used by the destructor of another thread-local value.
    (CAPTURE.try_with(|capture| capture.borrow_mut().as_mut().map(work))).unwrap_or(None)
}

fn await_others(queue: &Queue, then: impl FnOnce(&mut Vec<(Queue, ThreadId)>)) -> Result<()> {
    let own = std::thread::current().id();
    let is_taken = |open: &mut Vec<(Queue, ThreadId)>| {
        (open.iter()).any(|(other, thread)| *thread != own && other.shares_stream_with(queue))
    };
    let (mut open, wait) = (CLOSED.wait_timeout_while(lock(&OPEN), TIMEOUT, is_taken))
        .unwrap_or_else(PoisonError::into_inner);
    if wait.timed_out() {
        return Err(Error::Unrecordable {
            what: "work from another thread",
        });
    }
    then(&mut open);
    Ok(())
}
