//! Progress and cancellation, for all jobs that a thread enqueues.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::ptr::NonNull;
use std::time::Instant;

/// How far some work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Units that are done, or within about a tenth of a second of it.
    pub done: u64,
    /// All units: a program's phases, or an algorithm's own measure of work.
    pub total: u64,
    /// As bits, which are `Eq`.
    gap: Option<u64>,
}

impl Progress {
    /// `done` units of `total`.
    pub fn new(done: u64, total: u64) -> Self {
        let gap = None;
        Self { done, total, gap }
    }

    /// In a search for an optimum: the share of its bound by which the best solution so far may fall short.
    pub fn gap(&self) -> Option<f64> {
        self.gap.map(f64::from_bits)
    }

    /// The part that is done, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        match self.total {
            0 => 1.0,
            total => self.done.min(total) as f64 / total as f64,
        }
    }
}

/// Is told of progress between windows, and cancels the run by returning [`ControlFlow::Break`].
pub type Watch<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;

type Watcher = NonNull<dyn FnMut(Progress) -> ControlFlow<()>>;

/// The units of the outermost [`Meter`] that the work under way stands for.
#[derive(Clone, Copy, Debug)]
struct Span {
    start: u64,
    len: u64,
    total: u64,
    gap: Option<u64>,
}

impl Span {
    fn at(self, own: Progress) -> u64 {
        let within = match own.total {
            0 => self.len.into(),
            total => u128::from(self.len) * u128::from(own.done.min(total)) / u128::from(total),
        };
        self.start + within as u64
    }
}

thread_local! {
    static WATCHER: Cell<Option<Watcher>> = const { Cell::new(None) };
    static SPAN: Cell<Option<Span>> = const { Cell::new(None) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Calls `work`, and tells `watch` how far each job that it enqueues has come: a job of your own, a
/// solver's, or a one-line call's.
///
/// The host then stays only about a tenth of a second ahead of the device. If `watch` cancels, the call that
/// was enqueueing fails with [`Error::Cancelled`](crate::Error::Cancelled), and its outputs refuse to
/// download. Each call reports from zero, unless a [`Meter`] joins several.
pub fn watch<T>(watch: Watch<'_>, work: impl FnOnce() -> T) -> T {
    // SAFETY: only the lifetime changes, and `with` takes the pointer back before the borrow ends.
    let watcher = unsafe {
        std::mem::transmute::<NonNull<dyn FnMut(Progress) -> ControlFlow<()> + '_>, Watcher>(
            watch.into(),
        )
    };
    with(Some(watcher), work)
}

/// As [`watch`], if there is one. If not, a watch around this call still applies.
pub fn watch_if<T>(own: Option<Watch<'_>>, work: impl FnOnce() -> T) -> T {
    match own {
        Some(own) => watch(own, work),
        None => work(),
    }
}

/// Calls `work`, and cancels its jobs from `deadline` on, as a [`watch`] would. A watch around this call still applies.
pub fn until<T>(deadline: Option<Instant>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Instant>);

    impl Drop for Restore {
        fn drop(&mut self) {
            DEADLINE.set(self.0);
        }
    }

    let earliest = deadline.into_iter().chain(DEADLINE.get()).min();
    let _restore = Restore(DEADLINE.replace(earliest));
    work()
}

pub(super) fn unwatched<T>(work: impl FnOnce() -> T) -> T {
    with(None, work)
}

fn with<T>(watcher: Option<Watcher>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Watcher>, Option<Span>);

    impl Drop for Restore {
        fn drop(&mut self) {
            WATCHER.set(self.0);
            SPAN.set(self.1);
        }
    }

    let _restore = Restore(WATCHER.replace(watcher), SPAN.take());
    work()
}

pub(super) fn is_watched() -> bool {
    WATCHER.get().is_some() || DEADLINE.get().is_some()
}

/// Reports the phases of a job.
pub(super) fn tell(own: Progress) -> ControlFlow<()> {
    if DEADLINE
        .get()
        .is_some_and(|deadline| Instant::now() >= deadline)
    {
        return ControlFlow::Break(());
    }
    let Some(mut watcher) = WATCHER.get() else {
        return ControlFlow::Continue(());
    };
    let progress = (SPAN.get()).map_or(own, |span| Progress {
        gap: span.gap,
        ..Progress::new(span.at(own), span.total)
    });
    // SAFETY: `watch` still holds the borrow, and nothing else can reach the pointer during the call.
    unwatched(|| unsafe { watcher.as_mut() }(progress))
}

/// Joins the progress of several jobs or calls into one scale. Meters may nest.
///
/// While it lives, work outside its [`part`](Self::part)s can be cancelled, and adds no progress.
#[derive(Debug)]
pub struct Meter {
    progress: Progress,
    outer: Option<Span>,
    /// It belongs to the thread whose jobs it measures.
    thread: PhantomData<*const ()>,
}

impl Meter {
    /// For work of so many units in all.
    pub fn new(total: u64) -> Self {
        let meter = Self {
            progress: Progress::new(0, total),
            outer: SPAN.get(),
            thread: PhantomData,
        };
        meter.enter(0);
        meter
    }

    /// Calls `work`, which is worth so many units: one job, or work with a meter of its own.
    pub fn part<T>(&mut self, units: u64, work: impl FnOnce() -> T) -> T {
        self.enter(units);
        let outcome = work();
        self.skip(units);
        outcome
    }

    /// Counts units that need no work.
    pub fn skip(&mut self, units: u64) {
        self.progress.done = self.progress.done.saturating_add(units);
        self.enter(0);
    }

    /// Sets the [`gap`](Progress::gap) that is reported from here on.
    pub fn set_gap(&mut self, gap: f64) {
        self.progress.gap = Some(gap.to_bits());
        self.enter(0);
    }

    /// Reports that all is done, for work that can end before its units do. It is too late to cancel.
    pub fn finish(mut self) {
        self.skip(self.progress.total);
        _ = tell(Progress::new(0, 0));
    }

    /// The units so far.
    pub fn done(&self) -> u64 {
        self.progress.done
    }

    fn enter(&self, units: u64) {
        let Progress { done, total, gap } = self.progress;
        let outer = self.outer.unwrap_or(Span {
            start: 0,
            len: total,
            total,
            gap,
        });
        let [start, end] =
            [done, done.saturating_add(units)].map(|done| outer.at(Progress::new(done, total)));
        SPAN.set(Some(Span {
            start,
            len: end - start,
            gap: gap.or(outer.gap),
            ..outer
        }));
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        SPAN.set(self.outer);
    }
}
