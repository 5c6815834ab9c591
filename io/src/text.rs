//! The lines of a text, which is decoded as it is read and never held whole.

use crate::ErrorKind::{TooLarge, Unreadable};
use crate::Result;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding};
use std::io::{BufRead, Read};

/// The most bytes of a text, after unpacking. Places in a line then fit 32 bits.
const MAX_BYTES: u64 = 4 << 30;
const BLOCK_BYTES: u64 = 64 << 10;
/// So much of the start tells a text's format and its delimiter.
const SAMPLE_BYTES: usize = 256 << 10;

pub(crate) struct Text {
    source: Box<dyn BufRead>,
    /// Chosen at the first block that is not ASCII, which alone tells anything.
    decoder: Option<Decoder>,
    /// Decoded, with a line feed for every line end. All before `start` has been taken.
    buffer: String,
    start: usize,
    /// The lines that have been taken.
    line: u64,
    bytes: u64,
    is_drained: bool,
    ends_in_return: bool,
}

impl Text {
    pub(crate) fn new(source: Box<dyn BufRead>) -> Result<Self> {
        let mut text = Self {
            source,
            decoder: None,
            buffer: String::new(),
            start: 0,
            line: 0,
            bytes: 0,
            is_drained: false,
            ends_in_return: false,
        };
        while !text.is_drained && text.buffer.len() < SAMPLE_BYTES {
            text.fill()?;
        }
        Ok(text)
    }

    /// The first whole lines, or the start of a long first one, before any line is taken.
    pub(crate) fn sample(&self) -> &str {
        match self.buffer.rfind('\n') {
            Some(end) if !self.is_drained => &self.buffer[..=end],
            _ => &self.buffer,
        }
    }

    pub(crate) fn is_all_sampled(&self) -> bool {
        self.is_drained
    }

    /// A text of the sample alone, to try a format on.
    pub(crate) fn of_sample(&self) -> Self {
        Self {
            source: Box::new(std::io::empty()),
            decoder: None,
            buffer: self.sample().into(),
            is_drained: true,
            ..*self
        }
    }

    /// The next line with its number from 1.
    #[inline]
    pub(crate) fn next_line(&mut self) -> Result<Option<(u64, &str)>> {
        let mut searched = 0;
        let len = loop {
            let rest = &self.buffer[self.start..];
            match rest[searched..].find('\n') {
                Some(at) => break searched + at,
                None if self.is_drained && rest.is_empty() => return Ok(None),
                None if self.is_drained => break rest.len(),
                None => searched = rest.len(),
            }
            self.fill()?;
        };
        let line = &self.buffer[self.start..][..len];
        self.start = self.buffer.len().min(self.start + len + 1);
        self.line += 1;
        Ok(Some((self.line, line)))
    }

    /// Counts the limit on its length from here, for a reader that lets go of what came before.
    pub(crate) fn renew_limit(&mut self) {
        self.bytes = 0;
    }

    /// All of it, for a format that is not made of lines.
    pub(crate) fn into_string(mut self) -> Result<String> {
        while !self.is_drained {
            self.fill()?;
        }
        Ok(self.buffer)
    }

    fn fill(&mut self) -> Result<()> {
        let mut block = Vec::with_capacity(BLOCK_BYTES as usize + 256);
        (self.source.by_ref().take(BLOCK_BYTES)).read_to_end(&mut block)?;
        self.is_drained = (block.len() as u64) < BLOCK_BYTES;
        if !self.is_drained {
            (self.source.by_ref().take(BLOCK_BYTES)).read_until(b'\n', &mut block)?;
        }
        self.bytes += block.len() as u64;
        if self.bytes.max((self.buffer.len() + 3 * block.len()) as u64) >= MAX_BYTES {
            let limit = MAX_BYTES >> 30;
            let cause = format!("the text is longer than the limit of {limit} GiB");
            return Err(TooLarge.because(cause));
        }
        let decoded = self.decoded(&block)?;
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.append(&decoded)
    }

    fn decoded(&mut self, block: &[u8]) -> Result<String> {
        if self.decoder.is_none() && !block.is_ascii() {
            self.decoder = Some(encoding_of(block, self.is_drained).new_decoder());
        }
        let Some(decoder) = &mut self.decoder else {
            return Ok(str::from_utf8(block).unwrap_or_default().into());
        };
        let room = decoder.max_utf8_buffer_length(block.len());
        let mut decoded = String::with_capacity(room.unwrap_or_default());
        match decoder.decode_to_string(block, &mut decoded, self.is_drained) {
            (.., false) => Ok(decoded),
            (.., true) => Err(Unreadable.because(format!(
                "this is not text, or not all of it is in {}; save it as UTF-8",
                decoder.encoding().name()
            ))),
        }
    }

    fn append(&mut self, decoded: &str) -> Result<()> {
        let was_return = std::mem::replace(&mut self.ends_in_return, decoded.ends_with('\r'));
        let decoded = (decoded.strip_prefix('\n').filter(|_| was_return)).unwrap_or(decoded);
        let has = |byte: u8| decoded.as_bytes().contains(&byte);
        if has(0) {
            let cause =
                "this is not text, or is UTF-16 without a byte-order mark; save it as UTF-8";
            return Err(Unreadable.because(cause));
        }
        // DOS ends a file with Ctrl-Z, and joined files keep their byte-order marks.
        if has(b'\r') || has(0x1a) || has(0xef) {
            let plain = decoded.replace("\r\n", "\n").replace('\r', "\n");
            (self.buffer).extend(plain.split(['\x1a', '\u{feff}']));
        } else {
            self.buffer.push_str(decoded);
        }
        Ok(())
    }
}

/// The hint of a Western domain makes Windows-1252 win among the Latin encodings.
fn encoding_of(block: &[u8], is_last: bool) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(block, is_last);
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}
