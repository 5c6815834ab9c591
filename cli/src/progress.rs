//! A progress bar on standard error, for long work on a terminal.

use gridstep::{Progress, Watch};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

const QUIET_TIME: Duration = Duration::from_millis(700);
const STEPS: u64 = 1000;

/// Runs `work`, and shows what it tells its watch once it has taken a while.
pub(crate) fn with_bar<T>(work: impl FnOnce(Watch<'_>) -> T) -> T {
    let start = Instant::now();
    let mut bar = None;
    let result = work(&mut |progress: Progress| {
        if start.elapsed() >= QUIET_TIME {
            let bar = bar.get_or_insert_with(new_bar);
            // The time that a search for an optimum has left cannot be told.
            bar.set_message(match progress.gap() {
                Some(gap) => format!("gap {gap:.1e}"),
                None => format!("{:#} left", HumanDuration(bar.eta())),
            });
            bar.set_position((progress.fraction() * STEPS as f64) as u64);
        }
        ControlFlow::Continue(())
    });
    bar.inspect(ProgressBar::finish_and_clear);
    result
}

/// It draws nothing unless standard error is a terminal.
fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {msg}");
    ProgressBar::new(STEPS).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
