//! From a path to text.

use crate::error::{Error, Result};
use encoding_rs::{UTF_8, WINDOWS_1252};
use flate2::read::MultiGzDecoder;
use std::io::{self, Read};
use std::path::Path;

/// The most bytes of a text file, after unpacking.
const MAX_TEXT_BYTES: u64 = 256 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Reads a file, or standard input for `-`, and unpacks and decodes it.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let mut bytes = match path.to_str() {
            Some("-") => read_bounded(io::stdin().lock())?,
            _ => read_bounded(std::fs::File::open(path)?)?,
        };
        if bytes.starts_with(&GZIP_MAGIC) {
            bytes = read_bounded(MultiGzDecoder::new(&bytes[..]))?;
        }
        // A byte-order mark overrides the guess.
        let guess = if str::from_utf8(&bytes).is_ok() {
            UTF_8
        } else {
            WINDOWS_1252
        };
        let text = guess.decode(&bytes).0.into_owned();
        match text.contains('\0') {
            true => Err(io::Error::other(
                "this is not text, or is UTF-16 without a byte-order mark",
            )),
            false => Ok(text),
        }
    };
    read().map_err(|cause| Error::File {
        path: path.into(),
        cause,
    })
}

fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(io::Error::other(format!(
            "the text is longer than the limit of {limit} MiB"
        )));
    }
    Ok(bytes)
}
