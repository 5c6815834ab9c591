//! Results, on standard output and in files.

use crate::arguments::Common;
use crate::draft;
use crate::error::{Error, Result};
use npyz::WriterBuilder;
use serde::{Serialize, Serializer};
use std::fmt::{self, Debug, Display};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// The most numbers of a result that are printed as text.
const SHOWN_NUMBERS: usize = 50;

/// A result as one line of JSON, or as text for people.
pub(crate) fn render(common: &Common, record: &(impl Serialize + Display)) -> Result<String> {
    match common.json {
        true => serde_json::to_string(record).map_err(|error| Error::Print(error.into())),
        false => Ok(record.to_string()),
    }
}

/// A number in JSON, which has no words of its own for those that are not finite.
#[derive(Clone, Copy)]
pub(crate) struct Float<T>(pub(crate) T);

impl<T: Copy + Into<f64> + Serialize> Serialize for Float<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let value: f64 = self.0.into();
        match value.is_finite() {
            true => self.0.serialize(serializer),
            false => serializer.collect_str(&value),
        }
    }
}

impl<T: Debug> Debug for Float<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Writes the first of some numbers for people, each after a space.
pub(crate) fn write_shortened(
    formatter: &mut fmt::Formatter<'_>,
    numbers: &[impl Debug],
) -> fmt::Result {
    for number in numbers.iter().take(SHOWN_NUMBERS) {
        write!(formatter, " {number:?}")?;
    }
    match numbers.len().saturating_sub(SHOWN_NUMBERS) {
        0 => Ok(()),
        more => write!(formatter, " and {more} more (--json and --output give all)"),
    }
}

pub(crate) fn print(lines: &[String]) -> Result<()> {
    let mut sink = BufWriter::new(io::stdout().lock());
    write_lines(&mut sink, lines)
        .and_then(|()| sink.flush())
        .map_err(Error::Print)
}

fn write_lines(sink: &mut dyn Write, lines: &[String]) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(sink, "{line}"))
}

/// The file that `--output` names. It is replaced only by a complete one.
pub(crate) struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Fails now, before any long work, if the file cannot be written.
    pub(crate) fn of(common: &Common) -> Result<Option<Self>> {
        Self::at(common.output.as_deref())
    }

    /// The file of `--output`, and that of another option, which must not be the same.
    pub(crate) fn with_second(
        common: &Common,
        option: &str,
        path: Option<&Path>,
    ) -> Result<[Option<Self>; 2]> {
        match [Self::of(common)?, Self::at(path)?] {
            [Some(first), Some(second)] if first.is_same_as(&second) => Err(Error::Usage(format!(
                "--output and {option} name the same file"
            ))),
            files => Ok(files),
        }
    }

    fn at(path: Option<&Path>) -> Result<Option<Self>> {
        let file = path.map(|path| Self { path: path.into() });
        if let Some(file) = file.as_ref().filter(|file| !file.is_stream()) {
            file.draft().map_err(|cause| file.error(cause))?;
        }
        Ok(file)
    }

    /// As [`of`](Self::of), for a result that is no array.
    pub(crate) fn for_text(common: &Common) -> Result<Option<Self>> {
        match Self::of(common)? {
            Some(file) if file.is_npy() => Err(Error::Usage(
                "this result is text, and cannot be written as .npy".into(),
            )),
            file => Ok(file),
        }
    }

    pub(crate) fn write_lines(&self, lines: &[String]) -> Result<()> {
        self.replace(|sink| write_lines(sink, lines))
    }

    /// Writes an array. As text, it has a line for each element of its first axis.
    pub(crate) fn write_array<T: npyz::AutoSerialize + Copy + Debug>(
        &self,
        values: &[T],
        shape: &[usize],
    ) -> Result<()> {
        if self.is_npy() {
            return self.write_npy(values.iter().copied(), shape);
        }
        self.write_rows(values.chunks(shape[1..].iter().product::<usize>().max(1)))
    }

    pub(crate) fn write_npy<T: npyz::AutoSerialize>(
        &self,
        values: impl Iterator<Item = T>,
        shape: &[usize],
    ) -> Result<()> {
        let shape: Vec<u64> = shape.iter().map(|&extent| extent as u64).collect();
        self.replace(|sink| {
            let options = npyz::WriteOptions::new().default_dtype().shape(&shape);
            let mut writer = options.writer(sink).begin_nd()?;
            writer.extend(values)?;
            writer.finish()
        })
    }

    /// Writes text with a line for each row.
    pub(crate) fn write_rows(
        &self,
        mut rows: impl Iterator<Item = impl IntoIterator<Item = impl Debug>>,
    ) -> Result<()> {
        let delimiters = [("csv", ","), ("tsv", "\t")];
        let named = (delimiters.iter()).find(|(extension, _)| self.has_extension(extension));
        let delimiter = named.map_or(" ", |named| named.1);
        self.replace(|sink| {
            rows.try_for_each(|row| {
                for (column, value) in row.into_iter().enumerate() {
                    write!(
                        sink,
                        "{}{value:?}",
                        if column == 0 { "" } else { delimiter }
                    )?;
                }
                writeln!(sink)
            })
        })
    }

    pub(crate) fn is_npy(&self) -> bool {
        self.has_extension("npy")
    }

    pub(crate) fn is_netcdf(&self) -> bool {
        self.has_extension("nc") || self.has_extension("nc4")
    }

    /// Whether writing the other would replace this one.
    fn is_same_as(&self, other: &Self) -> bool {
        !self.is_stream() && self.target().ok() == other.target().ok()
    }

    /// The path, with its links followed.
    fn target(&self) -> io::Result<PathBuf> {
        (self.path.canonicalize()).or_else(|_| std::path::absolute(&self.path))
    }

    fn has_extension(&self, wanted: &str) -> bool {
        self.path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    }

    /// A pipe or a device cannot be replaced, only written to.
    fn is_stream(&self) -> bool {
        self.path
            .metadata()
            .is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
    }

    /// A new file beside the target, and the target.
    fn draft(&self) -> io::Result<(NamedTempFile, PathBuf)> {
        let target = self.target()?;
        if target.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let draft = draft::new_in(target.parent().unwrap_or(Path::new(".")))?;
        if let Ok(existing) = target.metadata() {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok((draft, target))
    }

    pub(crate) fn replace(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let fill = |file: &std::fs::File| {
            let mut sink = BufWriter::new(file);
            write(&mut sink).and_then(|()| sink.flush())
        };
        let outcome = match self.is_stream() {
            true => std::fs::File::create(&self.path).and_then(|file| fill(&file)),
            false => self.draft().and_then(|(draft, target)| {
                fill(draft.as_file())?;
                draft.as_file().sync_all()?;
                Ok(draft.persist(target).map(drop)?)
            }),
        };
        outcome.map_err(|cause| self.error(cause))
    }

    fn error(&self, cause: io::Error) -> Error {
        Error::File {
            path: self.path.clone(),
            cause,
        }
    }
}
