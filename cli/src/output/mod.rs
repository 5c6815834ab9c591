//! Results, on standard output and in files. The files of a run appear together or not at all.

mod cell;
mod kind;
mod print;
mod table;
mod target;

pub(crate) use cell::{Cell, Float};
pub(crate) use kind::Kind;
pub(crate) use print::{render, write_shortened};
pub(crate) use table::{Table, write_npy};

use crate::common::Common;
use crate::draft;
use crate::error::{Error, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use target::{Target, Writer};

/// What goes into a file. Nothing is computed for one that is not asked for.
pub(crate) enum Contents<'a> {
    Table(Table<'a>),
    Bytes(&'a Writer<'a>),
}

/// An option that may name a file, and the kinds that it writes.
pub(crate) struct Wanted<'a>(
    pub(crate) &'static str,
    pub(crate) Option<&'a Path>,
    pub(crate) &'static [Kind],
);

struct OutputFile {
    option: &'static str,
    path: PathBuf,
    kind: Kind,
    is_gzip: bool,
    target: Target,
}

/// The file of `--output`, and perhaps those of other options.
pub(crate) struct Outputs {
    files: Vec<Option<OutputFile>>,
    /// Not if a file's text takes their place.
    prints_records: bool,
}

impl Outputs {
    /// Fails now, before any work, if a file cannot be written or is one of the `inputs`.
    pub(crate) fn new(common: &Common, inputs: &[&Path], second: Option<Wanted>) -> Result<Self> {
        let first = Wanted("--output", common.output.as_deref(), Kind::TABLES);
        let outputs = Self::of(common, [first].into_iter().chain(second))?;
        (0..outputs.files.len()).try_for_each(|nth| outputs.spare(nth, inputs))?;
        Ok(outputs)
    }

    pub(crate) fn of<'a>(
        common: &Common,
        wanted: impl IntoIterator<Item = Wanted<'a>>,
    ) -> Result<Self> {
        let files = wanted
            .into_iter()
            .map(|own| OutputFile::open(common, own))
            .collect::<Result<Vec<_>>>()?;
        for (nth, second) in files.iter().flatten().enumerate() {
            if let Some(first) = files
                .iter()
                .flatten()
                .take(nth)
                .find(|own| own.target.is_same_as(&second.target))
            {
                return Err(Error::Usage(format!(
                    "{} and {} name the same file",
                    first.option, second.option
                )));
            }
        }
        let is_printed = |file: &OutputFile| file.path == Path::new("-") && file.kind != Kind::Json;
        Ok(Self {
            prints_records: !files.iter().flatten().any(is_printed),
            files,
        })
    }

    /// For a result that is only its records.
    pub(crate) fn for_records(common: &Common) -> Result<Self> {
        let path = common
            .output
            .as_deref()
            .filter(|path| *path != Path::new("-"));
        Self::of(
            common,
            [Wanted("--output", path, &[Kind::Text, Kind::Json])],
        )
    }

    /// Refuses to write the `nth` file over one of the `inputs`.
    pub(crate) fn spare(&self, nth: usize, inputs: &[&Path]) -> Result<()> {
        match &self.files[nth] {
            Some(file) if inputs.iter().any(|input| file.target.is_input(input)) => {
                let cause = format!(
                    "this is an input, of which the result would lose some; give {} another name",
                    file.option
                );
                Err(Error::in_file(&file.path, cause))
            }
            _ => Ok(()),
        }
    }

    /// That of `--output`.
    pub(crate) fn kind(&self) -> Option<Kind> {
        Some(self.files.first()?.as_ref()?.kind)
    }

    /// Takes the contents of each file in turn.
    pub(crate) fn write(&self, contents: &[Contents]) -> Result<()> {
        let pairs = self
            .files
            .iter()
            .zip(contents)
            .filter_map(|(file, own)| Some((file.as_ref()?, own)));
        let mut pairs = Vec::from_iter(pairs);
        for (file, contents) in &pairs {
            if let (Kind::Npy, Contents::Table(table)) = (file.kind, contents) {
                table.check_npy().map_err(|cause| {
                    Error::Usage(format!("{cause}, and can be written only as text"))
                })?;
            }
        }
        // What cannot be taken back comes after all drafts are complete, and before any is moved.
        pairs.sort_by_key(|(file, _)| file.target.is_stream());
        let mut drafts = Vec::new();
        for (file, contents) in pairs {
            let draft = file.target.fill(&|sink| file.encode(contents, sink));
            drafts.extend(
                draft
                    .map_err(|cause| file.error(cause))?
                    .map(|draft| (file, draft)),
            );
        }
        drafts.sort_by_key(|(_, draft)| draft.can_move());
        draft::uninterrupted(|| {
            drafts
                .into_iter()
                .try_for_each(|(file, draft)| draft.commit().map_err(|cause| file.error(cause)))
        })
    }

    /// Writes and prints them.
    pub(crate) fn write_records(
        &self,
        common: &Common,
        records: &[impl Serialize + Display],
    ) -> Result<()> {
        let lines = records
            .iter()
            .map(|record| render(common, record))
            .collect::<Result<Vec<_>>>()?;
        self.write(&[Contents::Bytes(&|sink| match (self.kind(), records) {
            (Some(Kind::Json), [one]) => writeln!(sink, "{}", serde_json::to_string(one)?),
            (Some(Kind::Json), _) => writeln!(sink, "{}", serde_json::to_string(records)?),
            _ => print::write_lines(sink, &lines),
        })])?;
        self.print(&lines)
    }

    pub(crate) fn print(&self, lines: &[String]) -> Result<()> {
        print::print(if self.prints_records { lines } else { &[] })
    }
}

impl OutputFile {
    fn open(common: &Common, Wanted(option, path, kinds): Wanted) -> Result<Option<Self>> {
        let Some(path) = path else {
            return Ok(None);
        };
        let (kind, is_gzip) = match path.to_str() {
            Some("-") if common.json && kinds.contains(&Kind::Json) => (Kind::Json, false),
            _ => {
                Kind::of(path, kinds).map_err(|cause| Error::Usage(format!("{option} {cause}")))?
            }
        };
        let target = Target::of(path).map_err(|cause| Error::File {
            path: path.into(),
            cause,
        })?;
        Ok(Some(Self {
            option,
            path: path.into(),
            kind,
            is_gzip,
            target,
        }))
    }

    fn encode(&self, contents: &Contents, sink: &mut dyn Write) -> io::Result<()> {
        let write = |sink: &mut dyn Write| {
            let mut sink = BufWriter::new(sink);
            match contents {
                Contents::Table(table) => table.write(self.kind, &mut sink)?,
                Contents::Bytes(write) => write(&mut sink)?,
            }
            sink.flush()
        };
        if !self.is_gzip {
            return write(sink);
        }
        let mut packed = GzEncoder::new(sink, Compression::default());
        write(&mut packed).and_then(|()| packed.try_finish())
    }

    fn error(&self, cause: io::Error) -> Error {
        match self.target {
            Target::Stdout => Error::Print(cause),
            _ => Error::File {
                path: self.path.clone(),
                cause,
            },
        }
    }
}
