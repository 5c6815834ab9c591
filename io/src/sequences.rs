//! Biological sequences: FASTA, FASTQ, or a table with a column of them.

use crate::ErrorKind::Malformed;
use crate::table::{Dialect, Lines, Records, Role, Schema, Table, Type};
use crate::text::Text;
use crate::{Error, Format, Input, Names, Options, Result, Summary};

/// The formats that [`read`] takes.
pub const FORMATS: &[Format] = &[Format::Fasta, Format::Fastq, Format::Table];

const SCHEMA: Schema = Schema::new(
    &[
        Role::new("sequence", Type::Label, &["sequence", "seq"]),
        Role::new("name", Type::Label, &[]),
    ],
    1,
);

/// The records of a file.
#[derive(Debug, Default)]
pub struct Sequences {
    /// The first word of each header.
    pub names: Names,
    /// The letters of each, without spaces.
    pub letters: Vec<Vec<u8>>,
    /// Those of FASTQ, one for each letter. Other formats have none.
    pub qualities: Vec<Vec<u8>>,
    lines: Lines,
}

impl Sequences {
    /// The refusal of a record's qualities.
    pub fn bad_qualities(&self, sequence: usize) -> Error {
        let name = &self.names[sequence];
        let cause = format!("record {name:?} must have a quality from ! to ~ for each letter");
        Malformed.at(self.lines.of(sequence), cause)
    }

    /// The refusal of a letter that is not in an alphabet, by its record and its place among that record's `letters`.
    pub fn bad_letter(&self, sequence: usize, letters: &[u8], position: usize) -> Error {
        let rest = String::from_utf8_lossy(&letters[position..]);
        let (name, letter) = (
            &self.names[sequence],
            rest.chars().next().unwrap_or_default(),
        );
        let cause = format!(
            "record {name:?} has {letter:?} at position {position}, which is not in the alphabet"
        );
        Malformed.at(self.lines.of(sequence), cause)
    }
}

/// Reads all records. A table has the roles `sequence` and `name`; the other formats pass over any that are given.
pub fn read(input: Input, options: &Options) -> Result<(Sequences, Summary)> {
    let mut reader = Reader::new(input, options)?;
    let all = reader.next_batch(usize::MAX)?.unwrap_or_default();
    Ok((all, reader.summary))
}

/// Reads FASTA or FASTQ of any size in batches of records. A table is one batch.
pub struct Reader {
    table: Option<Sequences>,
    text: Option<Text>,
    /// The header that ended the batch before, with its line.
    header: Option<(u64, String)>,
    summary: Summary,
}

impl Reader {
    /// It takes what [`read`] takes.
    pub fn new(input: Input, options: &Options) -> Result<Self> {
        let (text, format) = input.text(options, FORMATS)?;
        let has_header = text
            .sample()
            .lines()
            .any(|line| line.trim_start().starts_with(['>', '@']));
        let is_named = || {
            Records::new(text.of_sample(), Dialect::default(), options)
                .is_ok_and(|records| Table::is_named(&records, &SCHEMA, options))
        };
        let is_table = match format {
            Some(format) => format == Format::Table,
            None => !has_header && (!options.columns.is_empty() || is_named()),
        };
        let (table, text, summary) = match is_table {
            true => of_table(text, options).map(|(all, summary)| (Some(all), None, summary))?,
            false => (None, Some(text), Summary::new(Format::Fasta, 0, "record")),
        };
        Ok(Self {
            table,
            text,
            header: None,
            summary,
        })
    }

    /// The next records, up to the one that passes so many bytes. The first call gives at least one, or fails.
    pub fn next_batch(&mut self, bytes: usize) -> Result<Option<Sequences>> {
        let Some(mut text) = self.text.take() else {
            return Ok(self.table.take());
        };
        let (tidy, lines) = self.tidied(&mut text, bytes)?;
        let batch = of_records(&tidy, lines, self.summary.format)?;
        self.summary.count += batch.letters.len();
        if self.header.is_some() {
            text.renew_limit();
            self.text = Some(text);
        }
        Ok(Some(batch))
    }

    /// Whether all records have been taken.
    pub fn is_drained(&self) -> bool {
        self.text.is_none() && self.table.is_none()
    }

    /// What has been read so far.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The text as needletail wants it, without titles, comments, blank lines or wrapped FASTQ, and the line of each header.
    fn tidied(&mut self, text: &mut Text, bytes: usize) -> Result<(String, Lines)> {
        let (mut tidy, mut headers) = (String::new(), Lines::default());
        let mut header = self.header.take();
        loop {
            if let Some((number, line)) = header.take() {
                if tidy.len() > bytes {
                    self.header = Some((number, line));
                    break;
                }
                headers.push(number);
                tidy.extend([&line, "\n"]);
                if line.starts_with('@') {
                    self.summary.format = Format::Fastq;
                    unwrap_fastq(text, &mut tidy).map_err(|error| error.or_at(number))?;
                } else {
                    // Without the blank line, a last record that is empty would count as cut off.
                    tidy.push('\n');
                }
            }
            let Some((number, line)) = text.next_line()? else {
                break;
            };
            match line.trim() {
                "" => {}
                line if line.starts_with(['#', ';']) => self.summary.comments += 1,
                line if line.starts_with('@') && !tidy.starts_with('>') => {
                    header = Some((number, line.into()))
                }
                _ if tidy.starts_with('@') => {
                    return Err(
                        Malformed.at(number, "this is no FASTQ record, which starts with @")
                    );
                }
                line if line.starts_with('>') => header = Some((number, line.into())),
                line if !tidy.is_empty() => tidy.extend([line, "\n"]),
                line if may_be_letters(line) => {
                    let cause = "letters stand before the first header, which starts with > or @";
                    return Err(Malformed
                        .at(number, cause)
                        .with_remedy("add a header, or start a title with #"));
                }
                _ => self.summary.titles += 1,
            }
        }
        match tidy.is_empty() {
            true => Err(Malformed.because(
                "there is no record of FASTA or FASTQ; for a table, give --columns sequence=NAME",
            )),
            false => Ok((tidy, headers)),
        }
    }
}

fn of_table(text: Text, options: &Options) -> Result<(Sequences, Summary)> {
    let mut table = Table::new(
        Records::new(text, Dialect::default(), options)?,
        &SCHEMA,
        options,
    )?;
    table.require(&["sequence"])?;
    table.assign_label("name");
    let mut columns = table.read()?;
    let cells = columns.labels("sequence").filter(|cells| !cells.is_empty());
    let cells = cells.ok_or_else(|| Malformed.because("there is no record"))?;
    let sequences = Sequences {
        names: columns
            .labels("name")
            .unwrap_or_else(|| (0..cells.len()).map(|nth| nth.to_string()).collect()),
        letters: cells
            .iter()
            .map(|cell| without_spaces(cell.as_bytes()))
            .collect(),
        qualities: Vec::new(),
        lines: columns.lines,
    };
    Ok((sequences, columns.summary))
}

fn of_records(tidy: &str, lines: Lines, format: Format) -> Result<Sequences> {
    let mut sequences = Sequences {
        lines,
        ..Sequences::default()
    };
    let mut reader = needletail::parse_fastx_reader(tidy.as_bytes())
        .map_err(|error| Malformed.because(error))?;
    while let Some(record) = reader.next() {
        let line = sequences.lines.of(sequences.names.len());
        let record = record.map_err(|error| {
            Malformed.at(
                line,
                format!("this is no {} record. {}", format.description(), error.msg),
            )
        })?;
        (sequences.names).push(
            String::from_utf8_lossy(record.id())
                .split_whitespace()
                .next()
                .unwrap_or_default(),
        );
        sequences.letters.push(without_spaces(record.raw_seq()));
        sequences
            .qualities
            .extend(record.qual().map(without_spaces));
    }
    Ok(sequences)
}

fn without_spaces(letters: &[u8]) -> Vec<u8> {
    let mut kept = letters.to_vec();
    kept.retain(|letter| !letter.is_ascii_whitespace());
    kept
}

/// A title has several words in mixed case, or other marks.
fn may_be_letters(line: &str) -> bool {
    let letters = || {
        line.bytes()
            .filter(|byte| !b" \t*-.0123456789".contains(byte))
    };
    let is_one_case = letters().all(|byte| byte.is_ascii_uppercase())
        || letters().all(|byte| b"acgtun".contains(&byte));
    letters().next().is_some()
        && letters().all(|byte| byte.is_ascii_alphabetic())
        && (is_one_case || !line.contains(' '))
}

/// Adds the three lines below a header. Qualities may start with any mark, so only their number ends them.
fn unwrap_fastq(text: &mut Text, tidy: &mut String) -> Result<()> {
    let broken = |cause: &str| Malformed.because(format!("this is no FASTQ record: {cause}"));
    let start = tidy.len();
    loop {
        match text.next_line()?.map(|(_, line)| line.trim()) {
            Some(line) if line.starts_with('+') => break,
            Some(line) if !line.starts_with('@') => tidy.push_str(line),
            _ => return Err(broken("it has no line that starts with +")),
        }
    }
    let len = tidy.len() - start;
    tidy.push_str("\n+\n");
    let end = tidy.len() + len;
    while tidy.len() < end
        && let Some((_, line)) = text.next_line()?
    {
        tidy.push_str(line.trim());
    }
    if tidy.len() != end {
        return Err(broken(&format!(
            "it has {len} letters, and not as many qualities"
        )));
    }
    tidy.push('\n');
    Ok(())
}
