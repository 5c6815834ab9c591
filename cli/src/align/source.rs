//! A file of sequences, as the library's records.

use crate::common::Common;
use crate::error::{Error, Result};
use crate::input;
use gridstep::align::{Reason, Record};
use gridstep_io::Options;
use gridstep_io::sequences::{Reader, Sequences};
use std::path::Path;

pub(super) struct Source<'a> {
    common: &'a Common,
    path: &'a Path,
    reader: Reader,
    keeps_qualities: bool,
}

/// Some of its records.
pub(super) struct Batch<'a> {
    pub(super) records: Vec<Record>,
    path: &'a Path,
    /// Their names and lines, for errors.
    origins: Sequences,
}

impl<'a> Source<'a> {
    pub(super) fn open(
        common: &'a Common,
        path: &'a Path,
        options: &Options,
        keeps_qualities: bool,
    ) -> Result<Self> {
        let reader = Reader::new(input::open(path)?, options)
            .map_err(|cause| Error::in_file(path, cause))?;
        Ok(Self {
            common,
            path,
            reader,
            keeps_qualities,
        })
    }

    pub(super) fn is_drained(&self) -> bool {
        self.reader.is_drained()
    }

    /// With the last one, it says what the file held.
    pub(super) fn next_batch(&mut self, bytes: usize) -> Result<Batch<'a>> {
        let path = self.path;
        let read = self
            .reader
            .next_batch(bytes)
            .map_err(|cause| Error::in_file(path, cause))?;
        if self.is_drained() {
            input::report(self.common, path, self.reader.summary());
        }
        let mut origins = read.unwrap_or_default();
        let (letters, mut qualities) = (
            std::mem::take(&mut origins.letters),
            std::mem::take(&mut origins.qualities).into_iter(),
        );
        let record = |(nth, letters): (usize, Vec<u8>)| {
            let record = Record::new(&origins.names[nth], letters);
            match qualities.next().filter(|_| self.keeps_qualities) {
                Some(own) => (record.with_qualities(own))
                    .map_err(|_| Error::in_file(path, origins.bad_qualities(nth))),
                None => Ok(record),
            }
        };
        let records = letters
            .into_iter()
            .enumerate()
            .map(record)
            .collect::<Result<_>>()?;
        Ok(Batch {
            records,
            path,
            origins,
        })
    }
}

impl Batch<'_> {
    /// Names the file in an error of a call that took its records from the `first` on.
    pub(super) fn blame(&self, first: usize, error: gridstep::Error) -> Error {
        match error.reason() {
            Some(&Reason::BadLetter {
                sequence, position, ..
            }) => {
                let (sequence, letters) =
                    (first + sequence, self.records[first + sequence].letters());
                Error::in_file(
                    self.path,
                    self.origins.bad_letter(sequence, letters, position),
                )
            }
            Some(Reason::BadName { .. }) => Error::in_file(self.path, error),
            _ => error.into(),
        }
    }
}
