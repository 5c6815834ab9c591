//! Temporary files that do not outlive Ctrl-C.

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
#[cfg(feature = "netcdf")]
pub(crate) fn new() -> io::Result<NamedTempFile> {
    watched(NamedTempFile::new)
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
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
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
