//! Why the command fails.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{0}")]
    Usage(String),

    #[error("{}: {cause}", path.display())]
    File {
        path: PathBuf,
        cause: std::io::Error,
    },

    #[error("{}: {cause}", path.display())]
    Content { path: PathBuf, cause: String },

    #[error("cannot print the result: {0}")]
    Print(std::io::Error),

    #[error("{failed} of {total} {what}")]
    Partial {
        failed: usize,
        total: usize,
        what: &'static str,
    },

    #[error(transparent)]
    Device(#[from] gridstep::Error),

    #[error(transparent)]
    Schedule(#[from] gridstep::schedule::Error),
}

impl Error {
    /// The refusal of what a file holds.
    pub(crate) fn in_file(path: &Path, cause: impl ToString) -> Self {
        Self::Content {
            path: path.into(),
            cause: cause.to_string(),
        }
    }

    pub(crate) fn exit_status(&self) -> u8 {
        if matches!(self, Self::Usage(_)) { 2 } else { 1 }
    }

    /// Fails if any of `total` things has, each of which has been reported already.
    pub(crate) fn if_any(failed: usize, total: usize, what: &'static str) -> Result<()> {
        match failed {
            0 => Ok(()),
            _ => Err(Self::Partial {
                failed,
                total,
                what,
            }),
        }
    }
}

/// Writes a message to standard error, which may be closed.
pub(crate) fn complain(message: &dyn Display) {
    _ = writeln!(std::io::stderr(), "gridstep: {message}");
}
