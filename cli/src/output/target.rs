//! Where an output's bytes go. A file ends up as the shell's `>` would leave it, but only once they are complete.

use crate::draft;
use same_file::Handle;
use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) type Writer<'a> = dyn Fn(&mut dyn Write) -> io::Result<()> + 'a;

pub(super) enum Target {
    Stdout,
    Stderr,
    /// A pipe, a device, or a descriptor that the caller has opened.
    Stream(PathBuf),
    /// With its links followed.
    File(PathBuf),
}

/// The complete contents of a file, which are not yet in its place.
pub(super) struct Draft<'a> {
    file: NamedTempFile,
    path: &'a Path,
    can_move: bool,
}

impl Target {
    /// Fails if it cannot be written.
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") || is_open_as(path, Handle::stdout()) {
            return Ok(Self::Stdout);
        } else if is_open_as(path, Handle::stderr()) {
            return Ok(Self::Stderr);
        }
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(Metadata::is_dir)
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(io::ErrorKind::IsADirectory.into());
        } else if existing.as_ref().is_some_and(|own| {
            !own.is_file() || path.starts_with("/dev/fd") || path.starts_with("/proc")
        }) {
            return Ok(Self::Stream(path.into()));
        }
        let path = followed(path)?;
        if existing.is_some() {
            OpenOptions::new().write(true).open(&path)?;
        }
        Draft::new(&path)?;
        Ok(Self::File(path))
    }

    pub(super) fn is_stream(&self) -> bool {
        !matches!(self, Self::File(_))
    }

    /// Whether writing the other would replace this one.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        matches!((self, other), (Self::File(one), Self::File(other)) if one == other || is_open_as(one, Handle::from_path(other)))
    }

    pub(super) fn is_input(&self, input: &Path) -> bool {
        match self {
            Self::File(path) if input == Path::new("-") => is_open_as(path, Handle::stdin()),
            Self::File(path) => is_open_as(input, Handle::from_path(path)),
            _ => false,
        }
    }

    /// Writes to a stream, or to a draft of a file.
    pub(super) fn fill(&self, write: &Writer) -> io::Result<Option<Draft<'_>>> {
        let through = |sink: &mut dyn Write| write(sink).and_then(|()| sink.flush()).map(|()| None);
        match self {
            Self::Stdout => through(&mut io::stdout().lock()),
            Self::Stderr => through(&mut io::stderr().lock()),
            Self::Stream(path) => through(&mut OpenOptions::new().append(true).open(path)?),
            Self::File(path) => {
                let mut draft = Draft::new(path)?;
                write(draft.file.as_file_mut())?;
                draft.file.as_file().sync_all()?;
                Ok(Some(draft))
            }
        }
    }
}

impl<'a> Draft<'a> {
    fn new(path: &'a Path) -> io::Result<Self> {
        let beside = draft::new_in(path.parent().unwrap_or(Path::new(".")));
        let (file, can_move) = match (beside, path.metadata()) {
            (Ok(file), Ok(existing)) => {
                file.as_file().set_permissions(existing.permissions())?;
                let can_move = is_replaceable(&existing, &file.as_file().metadata()?);
                (file, can_move)
            }
            // A file may be writable in a folder that is not.
            (Err(error), Ok(_)) if error.kind() != io::ErrorKind::StorageFull => {
                (draft::new()?, false)
            }
            (beside, _) => (beside?, true),
        };
        Ok(Self {
            file,
            path,
            can_move,
        })
    }

    pub(super) fn can_move(&self) -> bool {
        self.can_move
    }

    pub(super) fn commit(self) -> io::Result<()> {
        let file = match self.can_move {
            true => match self.file.persist(self.path) {
                // A file that is mounted by itself, as in a container, can only be written to.
                Err(refused) if refused.error.kind() == io::ErrorKind::ResourceBusy => refused.file,
                moved => return Ok(moved.map(drop)?),
            },
            false => self.file,
        };
        io::copy(&mut file.reopen()?, &mut File::create(self.path)?).map(drop)
    }
}

/// Only regular files are compared, since opening a named pipe would wait.
fn is_open_as(path: &Path, other: io::Result<Handle>) -> bool {
    path.is_file() && Handle::from_path(path).is_ok_and(|own| other.is_ok_and(|other| own == other))
}

/// Unlike `canonicalize`, this follows a link whose target is missing.
fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        match path.read_link() {
            Ok(next) => path = folder.join(next),
            Err(_) => return Ok(folder.join(path.file_name().unwrap_or_default())),
        }
    }
    Err(io::Error::other("its links form a loop"))
}

/// A new file in its place would part it from its other names, or give it another owner.
#[cfg(unix)]
fn is_replaceable(existing: &Metadata, new: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    existing.nlink() == 1 && (existing.uid(), existing.gid()) == (new.uid(), new.gid())
}

#[cfg(not(unix))]
fn is_replaceable(_: &Metadata, _: &Metadata) -> bool {
    true
}
