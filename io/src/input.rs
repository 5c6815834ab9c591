//! A file that is still to be read.

use crate::ErrorKind::{BadOption, WrongFormat};
use crate::array::{self, Array};
use crate::text::Text;
use crate::{Error, Format, Options, Result, foreign};
use flate2::read::MultiGzDecoder;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// Enough for the magic number of a tar archive.
const START_BYTES: u64 = 512;

/// A file or a stream, unpacked if it is gzip.
pub struct Input {
    source: Box<dyn Read>,
    /// In lower case, and without `.gz`.
    extension: Option<String>,
    path: Option<PathBuf>,
}

pub(crate) enum Contents {
    /// With the format that was asked for, or else the one that it announces.
    Text(Text, Option<Format>),
    Array(Array),
    Netcdf(Box<dyn BufRead>),
}

impl Contents {
    pub(crate) fn into_array(self) -> Result<Array> {
        match self {
            Self::Array(array) => Ok(array),
            _ => Err(WrongFormat.because("this is no NumPy array")),
        }
    }
}

impl Input {
    /// Opens a file. Its extension matters only where the contents fit two formats.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().to_string_lossy().to_lowercase();
        let extension = Path::new(name.trim_end_matches(".gz")).extension();
        Ok(Self {
            source: Box::new(std::fs::File::open(&path)?),
            path: Some(path.as_ref().into()),
            extension: extension.map(|extension| extension.to_string_lossy().into()),
        })
    }

    /// Reads from a stream.
    pub fn new(source: impl Read + 'static) -> Self {
        Self {
            source: Box::new(source),
            extension: None,
            path: None,
        }
    }

    /// Reads what is in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Cursor::new(bytes.into()))
    }

    /// Reads it all as text, with a line feed for every line end.
    pub fn into_string(self) -> Result<String> {
        let options = Options::default().format(Format::Table);
        self.text(&options, &[Format::Table])?.0.into_string()
    }

    /// That of a regular file with this start, which can be read again and in parts.
    pub(crate) fn path_if(&self, starts: &[&[u8]]) -> Option<PathBuf> {
        let path = self.path.clone().filter(|own| own.is_file())?;
        let (start, _) = peeked(Box::new(std::fs::File::open(&path).ok()?)).ok()?;
        starts
            .iter()
            .any(|own| start.starts_with(own))
            .then_some(path)
    }

    pub(crate) fn has_extension(&self, extension: &str) -> bool {
        self.extension.as_deref() == Some(extension)
    }

    /// As [`contents`](Self::contents), where all the `formats` are text.
    pub(crate) fn text(
        self,
        options: &Options,
        formats: &[Format],
    ) -> Result<(Text, Option<Format>)> {
        match self.contents(options, formats)? {
            Contents::Text(text, format) => Ok((text, format)),
            _ => Err(refusal("not text", formats)),
        }
    }

    /// Refuses a file that is known to be in none of the `formats`.
    pub(crate) fn contents(self, options: &Options, formats: &[Format]) -> Result<Contents> {
        if let Some(format) = options.format.filter(|format| !formats.contains(format)) {
            let cause = format!("--format {format} does not apply; {}", choices(formats));
            return Err(BadOption.because(cause));
        }
        let (start, source) = match peeked(self.source)? {
            (start, source) if start.starts_with(GZIP_MAGIC) => {
                peeked(Box::new(MultiGzDecoder::new(source)))?
            }
            plain => plain,
        };
        let accept = |format: Format| match formats.contains(&format) {
            true => Ok(format),
            false => Err(refusal(format.description(), formats)),
        };
        let source = Box::new(BufReader::new(source));
        if start.starts_with(array::MAGIC) {
            accept(Format::Npy)?;
            Format::Npy.refuse_columns(options)?;
            return array::read(source).map(Contents::Array);
        }
        let is_classic = matches!(start[..], [b'C', b'D', b'F', 1 | 2 | 5, ..]);
        if is_classic || start.starts_with(b"\x89HDF") {
            return accept(Format::Netcdf).map(|_| Contents::Netcdf(source));
        }
        if let Some((name, remedy)) = foreign::binary(&start) {
            return Err(WrongFormat.because(format!("this is {name}; {remedy}")));
        }
        let text = Text::new(source)?;
        let format = match options.format {
            Some(format @ (Format::Npy | Format::Netcdf)) => {
                let cause = format!("this is not {}", format.description());
                return Err(WrongFormat.because(cause));
            }
            Some(format) => Some(format),
            None => match (
                Format::announced(text.sample()),
                foreign::text(text.sample()),
            ) {
                (_, Some(name)) => return Err(refusal(name, formats)),
                (Some(format), _) => Some(accept(format)?),
                (None, None) => None,
            },
        };
        Ok(Contents::Text(text, format))
    }
}

fn refusal(found: &str, formats: &[Format]) -> Error {
    WrongFormat.because(format!("this is {found}; {}", choices(formats)))
}

fn choices(formats: &[Format]) -> String {
    let names = Vec::from_iter(formats.iter().map(|format| format.name()));
    format!("the formats that are read here are {}", names.join(", "))
}

/// The first bytes, and a reader that still has them.
fn peeked(mut source: Box<dyn Read>) -> Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    (source.by_ref().take(START_BYTES)).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}
