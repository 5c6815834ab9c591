//! Temporary files that do not outlive a signal such as Ctrl-C.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::NamedTempFile;

/// All that were made. Those that have been dropped or renamed are no longer there.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A new file in `folder`, made like any other, where a temporary one would be private.
pub(crate) fn new_in(folder: &Path) -> io::Result<NamedTempFile> {
    watched(|| tempfile::Builder::new().make_in(folder, |path| File::create_new(path)))
}

/// A new private file in the system's folder for such.
pub(crate) fn new() -> io::Result<NamedTempFile> {
    watched(NamedTempFile::new)
}

/// A signal that comes during `work` takes effect after it.
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _drafts = drafts();
    work()
}

fn watched(make: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<NamedTempFile> {
    let mut drafts = drafts();
    #[cfg(unix)]
    if drafts.is_empty() {
        remove_on_signal()?;
    }
    make().inspect(|draft| drafts.push(draft.path().into()))
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn remove_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let ending = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(ending)?;
    let watch = move || {
        for signal in signals.forever() {
            let drafts = drafts();
            drafts
                .iter()
                .for_each(|draft| _ = std::fs::remove_file(draft));
            // The shell must see that the signal ended it.
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// As `nohup` leaves SIGHUP, which must then not end the command.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and a call without a new action only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
