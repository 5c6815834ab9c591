//! From a path to text, or to an array.

use crate::array::{self, Array};
use crate::error::{Error, Result};
use encoding_rs::{UTF_8, WINDOWS_1252};
use flate2::read::MultiGzDecoder;
use std::io::{self, Cursor, Read};
use std::path::Path;

/// The most bytes of a text file, after unpacking.
pub(crate) const MAX_TEXT_BYTES: u64 = 256 << 20;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

pub(crate) enum Contents {
    Text(String),
    Array(Array),
}

/// An array, or a NetCDF file that is still to be read.
pub(crate) enum Binary {
    Array(Array),
    Netcdf(Box<dyn Read>),
}

/// Reads a file, or standard input for `-`, and unpacks and decodes it.
pub(crate) fn read(path: &Path) -> Result<Contents> {
    match read_maybe_complex(path)? {
        Contents::Array(array) => real(array)
            .map(Contents::Array)
            .map_err(|cause| error(path, cause)),
        text => Ok(text),
    }
}

fn real(array: Array) -> io::Result<Array> {
    match array.is_complex {
        true => Err(io::Error::other(
            "the array holds complex numbers, not real ones",
        )),
        false => Ok(array),
    }
}

/// As [`read`], for a command that takes complex arrays too.
pub(crate) fn read_maybe_complex(path: &Path) -> Result<Contents> {
    let read = || match starts_with(open(path)?, array::MAGIC)? {
        (true, source) => array::read(source).map(Contents::Array),
        (false, source) => decode(source, MAX_TEXT_BYTES).map(Contents::Text),
    };
    read().map_err(|cause| error(path, cause))
}

/// As [`read`], for a file that must be text, of up to so many bytes.
pub(crate) fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    open(path)
        .and_then(|source| decode(source, most_bytes))
        .map_err(|cause| error(path, cause))
}

/// As [`read`], for a file that must be `.npy` or NetCDF.
pub(crate) fn read_binary(path: &Path) -> Result<Binary> {
    let read = || {
        let (is_array, source) = starts_with(open(path)?, array::MAGIC)?;
        let (is_classic, source) = starts_with(Box::new(source), b"CDF")?;
        let (is_hdf, source) = starts_with(Box::new(source), b"\x89HDF")?;
        match (is_array, is_classic || is_hdf) {
            (true, _) => array::read(source).and_then(real).map(Binary::Array),
            (_, true) => Ok(Binary::Netcdf(Box::new(source))),
            _ => Err(io::Error::other("this is neither .npy nor NetCDF")),
        }
    };
    read().map_err(|cause| error(path, cause))
}

fn error(path: &Path, cause: io::Error) -> Error {
    Error::File {
        path: path.into(),
        cause,
    }
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin().lock()),
        _ => Box::new(std::fs::File::open(path)?),
    };
    Ok(match starts_with(source, GZIP_MAGIC)? {
        (true, source) => Box::new(MultiGzDecoder::new(source)),
        (false, source) => Box::new(source),
    })
}

/// Looks at the first bytes, and returns a reader that still has them.
fn starts_with(mut source: Box<dyn Read>, magic: &[u8]) -> io::Result<(bool, impl Read + use<>)> {
    let mut start = Vec::new();
    (source.by_ref().take(magic.len() as u64)).read_to_end(&mut start)?;
    Ok((start == magic, Cursor::new(start).chain(source)))
}

fn decode(source: impl Read, most_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(most_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most_bytes {
        let limit = most_bytes >> 20;
        return Err(io::Error::other(format!(
            "the text is longer than the limit of {limit} MiB"
        )));
    }
    // A byte-order mark overrides the guess.
    let guess = match str::from_utf8(&bytes) {
        Ok(_) => UTF_8,
        Err(_) => WINDOWS_1252,
    };
    let text = guess.decode(&bytes).0.into_owned();
    match text.contains('\0') {
        true => Err(io::Error::other(
            "this is not text, or is UTF-16 without a byte-order mark",
        )),
        false => Ok(text),
    }
}
