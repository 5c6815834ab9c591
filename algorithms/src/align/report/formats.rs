//! BLAST's table, PAF and SAM.

use super::{Counts, Found, References, Results, Significance};
use crate::align::{Alphabet, Reason, Record, Strand};
use gridstep_core::Result;
use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

// SAM's flags.
const UNMAPPED: u32 = 4;
const REVERSE: u32 = 16;
const SECONDARY: u32 = 256;
/// The quality of a mapping that has none.
const NO_QUALITY: u32 = 255;

/// How [`Results`] are written. Each has a line for each hit that covers letters of both sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// The twelve columns of BLAST's `-outfmt 6`.
    M8,
    /// minimap2's pairwise mapping format.
    Paf,
    /// SAM 1.6, with a line too for each query that has no hit.
    Sam,
}

impl Format {
    /// Every one.
    pub const ALL: &[Self] = &[Self::M8, Self::Paf, Self::Sam];

    /// The extension of its files.
    pub fn name(self) -> &'static str {
        match self {
            Self::M8 => "m8",
            Self::Paf => "paf",
            Self::Sam => "sam",
        }
    }

    pub(crate) fn check_paths(self, has_paths: bool) -> Result<()> {
        match has_paths {
            true => Ok(()),
            false => Err(Reason::NoPaths { format: self }.into()),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A hit, with what all formats say of it.
struct Line<'a> {
    found: Found<'a>,
    /// The query's are along it as it was given.
    query: Range<usize>,
    target: Range<usize>,
    counts: Counts,
    significance: Option<Significance>,
    is_reverse: bool,
    /// Whether it is its query's best.
    is_primary: bool,
}

impl Results {
    /// Writes all hits. If they have no paths, or a name does not suit the format, it writes nothing, and the error
    /// holds a [`gridstep::Error`](gridstep_core::Error).
    pub fn write(&self, format: Format, sink: impl Write) -> io::Result<()> {
        let mut own = None;
        let references = match &self.references {
            Some(references) if references.format == format => references,
            _ => own.insert(self.check(format).map_err(io::Error::other)?),
        };
        let mut sink = io::BufWriter::new(sink);
        if format == Format::Sam {
            writeln!(sink, "@HD\tVN:1.6\tSO:unsorted\tGO:query")?;
            for (name, len) in &references.listed {
                writeln!(sink, "@SQ\tSN:{name}\tLN:{len}")?;
            }
            writeln!(
                sink,
                "@PG\tID:gridstep\tPN:gridstep\tVN:{}",
                env!("CARGO_PKG_VERSION")
            )?;
        }
        let mut lines = self.iter().filter_map(Line::of).peekable();
        for (nth, query) in self.queries.iter().enumerate() {
            let mut is_primary = true;
            while let Some(line) = lines.next_if(|own| own.found.hit.query == nth) {
                let line = Line {
                    is_primary: std::mem::take(&mut is_primary),
                    ..line
                };
                match format {
                    Format::M8 => line.write_m8(&mut sink)?,
                    Format::Paf => line.write_paf(&mut sink)?,
                    Format::Sam => line.write_sam(&mut sink)?,
                }
                writeln!(sink)?;
            }
            if is_primary && format == Format::Sam {
                write!(sink, "{}\t{UNMAPPED}\t*\t0\t0\t*\t*\t0\t0\t", query.name())?;
                self.write_read(&mut sink, query, query.letters().iter().copied(), false)?;
                writeln!(sink)?;
            }
        }
        sink.flush()
    }

    fn check(&self, format: Format) -> Result<References> {
        format.check_paths(self.has_paths)?;
        (self.queries.iter()).try_for_each(|own| format.check_query(own))?;
        let mut references = References::new(format);
        (self.targets.iter()).try_for_each(|(_, own)| references.add(own))?;
        Ok(references)
    }

    /// SAM's letters and qualities. It has no U among its bases, and no other signs than letters.
    fn write_read(
        &self,
        sink: &mut impl Write,
        query: &Record,
        letters: impl Iterator<Item = u8>,
        is_reverse: bool,
    ) -> io::Result<()> {
        let is_nucleotide = self.scoring.matrix.alphabet() == Alphabet::Nucleotide;
        let letters = Vec::from_iter(letters.map(|own| match own.to_ascii_uppercase() {
            b'U' if is_nucleotide => b'T',
            letter @ b'A'..=b'Z' => letter,
            _ => b'X',
        }));
        let mut qualities = query.qualities().unwrap_or_default().to_vec();
        if is_reverse {
            qualities.reverse();
        }
        let fields = [&letters, &qualities].map(|own| if own.is_empty() { &b"*"[..] } else { own });
        sink.write_all(&fields.join(&b'\t'))
    }
}

impl<'a> Line<'a> {
    fn of(found: Found<'a>) -> Option<Self> {
        let [query, target] = found
            .ranges()
            .filter(|own| !own.iter().any(Range::is_empty))?;
        Some(Self {
            found,
            query,
            target,
            counts: found.counts()?,
            significance: found.significance(),
            is_reverse: found.hit.alignment.strand() == Strand::Reverse,
            is_primary: false,
        })
    }

    /// Positions count from 1, and on the reverse strand the target's are swapped.
    fn write_m8(&self, sink: &mut impl Write) -> io::Result<()> {
        let (query, target) = (self.found.query.name(), self.found.target.name());
        let Counts {
            columns,
            mismatches,
            gaps,
            ..
        } = self.counts;
        let percent = 100.0 * self.counts.identity();
        let mut ends = [self.target.start + 1, self.target.end];
        if self.is_reverse {
            ends.reverse();
        }
        write!(
            sink,
            "{query}\t{target}\t{percent:.3}\t{columns}\t{mismatches}\t{gaps}\t"
        )?;
        write!(
            sink,
            "{}\t{}\t{}\t{}\t",
            self.query.start + 1,
            self.query.end,
            ends[0],
            ends[1]
        )?;
        match self.significance {
            Some(Significance { bits, e_value }) => write!(sink, "{e_value:.2e}\t{bits:.1}"),
            None => write!(sink, "NaN\tNaN"),
        }
    }

    fn write_paf(&self, sink: &mut impl Write) -> io::Result<()> {
        let Found {
            query, target, hit, ..
        } = self.found;
        let side = |record: &Record, range: &Range<usize>| {
            format!(
                "{}\t{}\t{}\t{}",
                record.name(),
                record.letters().len(),
                range.start,
                range.end
            )
        };
        let (query, target) = (side(query, &self.query), side(target, &self.target));
        let (strand, kind) = (
            hit.alignment.strand().sign(),
            if self.is_primary { 'P' } else { 'S' },
        );
        let Counts {
            columns, identical, ..
        } = self.counts;
        write!(
            sink,
            "{query}\t{strand}\t{target}\t{identical}\t{columns}\t{NO_QUALITY}\ttp:A:{kind}"
        )?;
        self.write_tags(sink)?;
        (hit.alignment.cigar()).map_or(Ok(()), |cigar| write!(sink, "\tcg:Z:{cigar}"))
    }

    fn write_sam(&self, sink: &mut impl Write) -> io::Result<()> {
        let Found {
            query,
            target,
            hit,
            results,
        } = self.found;
        let flags = u32::from(self.is_reverse) * REVERSE + u32::from(!self.is_primary) * SECONDARY;
        let clip = |len: usize| {
            if len > 0 {
                format!("{len}S")
            } else {
                String::new()
            }
        };
        let stop = hit.alignment.stop().query;
        let (before, after) = (
            clip(stop - self.query.len()),
            clip(query.letters().len() - stop),
        );
        let (cigar, position) = (
            hit.alignment.cigar().map(ToString::to_string),
            self.target.start + 1,
        );
        write!(
            sink,
            "{}\t{flags}\t{}\t{position}\t{NO_QUALITY}\t",
            query.name(),
            target.name()
        )?;
        write!(
            sink,
            "{before}{}{after}\t*\t0\t0\t",
            cigar.unwrap_or_default()
        )?;
        results.write_read(sink, query, self.found.query_letters(0), self.is_reverse)?;
        self.write_tags(sink)
    }

    /// The standard ones are integers, so a score with decimals is given twice.
    fn write_tags(&self, sink: &mut impl Write) -> io::Result<()> {
        let (edits, score) = (
            self.counts.columns - self.counts.identical,
            self.found.score(),
        );
        write!(sink, "\tNM:i:{edits}\tAS:i:{}", score.round() as i64)?;
        if self.found.results.scoring.matrix.scale() > 1 {
            write!(sink, "\tsc:f:{score}")?;
        }
        write!(sink, "\tid:f:{:.4}", self.counts.identity())?;
        self.significance
            .map_or(Ok(()), |Significance { bits, e_value }| {
                write!(sink, "\tbs:f:{bits:.1}\tev:f:{e_value:.2e}")
            })
    }
}
