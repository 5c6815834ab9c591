//! The records of a FASTA or FASTQ file.

use crate::error::BadInput;
use gridstep::align::Error;

pub(super) struct Records {
    /// The first word of each header, and its line.
    pub(super) names: Vec<String>,
    lines: Vec<u64>,
    pub(super) sequences: Vec<Vec<u8>>,
}

impl Records {
    pub(super) fn read(text: &str) -> Result<Self, BadInput> {
        let (tidy, lines) = tidied(text)?;
        let mut reader =
            needletail::parse_fastx_reader(tidy.as_bytes()).map_err(BadInput::of_file)?;
        let (mut names, mut sequences) = (Vec::new(), Vec::new());
        while let Some(record) = reader.next() {
            let record = record.map_err(|error| {
                let line = lines[names.len().min(lines.len() - 1)];
                let cause = if error.msg.is_empty() {
                    "The file ends early"
                } else {
                    &error.msg
                };
                BadInput::at(
                    line,
                    format!("this is no FASTQ record of four lines. {cause}"),
                )
            })?;
            let header = String::from_utf8_lossy(record.id());
            names.push(
                header
                    .split_whitespace()
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            );
            let mut letters = record.raw_seq().to_vec();
            letters.retain(|letter| !letter.is_ascii_whitespace());
            sequences.push(letters);
        }
        Ok(Self {
            names,
            lines,
            sequences,
        })
    }

    /// Names the record of a bad letter.
    pub(super) fn explain(&self, error: &Error) -> Option<BadInput> {
        let &Error::BadLetter {
            sequence, position, ..
        } = error
        else {
            return None;
        };
        let rest = String::from_utf8_lossy(&self.sequences[sequence][position..]);
        let (name, letter) = (&self.names[sequence], rest.chars().next()?);
        let cause = format!(
            "record {name:?} has {letter:?} at position {position}, which is not in the alphabet"
        );
        Some(BadInput::at(self.lines[sequence], cause))
    }
}

/// The text as the parser wants it, without titles, comments and blank lines, and the line of each
/// header in it.
fn tidied(text: &str) -> Result<(String, Vec<u64>), BadInput> {
    let all = text
        .trim_end_matches('\x1a')
        .lines()
        .flat_map(|line| line.split('\r'));
    let mut lines = (1..).zip(all.map(str::trim));
    let (mut tidy, mut headers) = (String::with_capacity(text.len() + 2), Vec::new());
    while let Some((number, line)) = lines.next() {
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if tidy.is_empty() && !line.starts_with(['>', '@']) {
            // A title has several words, and a sequence must not be passed over.
            if line.bytes().all(|letter| letter.is_ascii_alphabetic()) {
                return Err(BadInput::at(
                    number,
                    "letters stand before the first header, which starts with > or @",
                ));
            }
            continue;
        }
        tidy.extend([line, "\n"]);
        if tidy.starts_with('@') {
            headers.push(number);
            // A read may be empty, and qualities may look like a comment.
            lines
                .by_ref()
                .take(3)
                .for_each(|(_, line)| tidy.extend([line, "\n"]));
        } else if line.starts_with('>') {
            headers.push(number);
            // Without it, a last record that is empty would count as cut off.
            tidy.push('\n');
        }
    }
    match headers.is_empty() {
        true => Err(BadInput::of_file("there is no record of FASTA or FASTQ")),
        false => Ok((tidy, headers)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_read_alike_however_they_are_saved() {
        for text in [
            ">a first\nACGT\nac\n>b\n>c\tthird\nN\n",
            "My reads, 2019\r\n; old\r\n\r\n> a\r\nAC GT\r\n\r\n# note\r\n ac \r\n>b\r\n>c\r\nN\x1a",
            ">a\rACGTac\r>b\r\r>c\rN",
            "\n@a\nACGTac\n+\n#;@>II\n\n@b\n\n+b\n\n@c\nN\n+\n@\n\n",
        ] {
            let records = Records::read(text).unwrap();
            assert_eq!(records.names, ["a", "b", "c"], "{text:?}");
            assert_eq!(records.sequences, [&b"ACGTac"[..], b"", b"N"], "{text:?}");
        }
        assert_eq!(
            Records::read(">a\nAC\n>b").unwrap().sequences,
            [&b"AC"[..], b""]
        );
    }

    #[test]
    fn a_faulty_file_names_its_line() {
        for (text, cause) in [
            ("", "there is no record"),
            ("ACGT\n>a\nAC\n", "line 1: letters stand before"),
            (
                "@a\nAC\n+\nII\n\n@b\nAC\n+\nI\n",
                "line 6: this is no FASTQ record",
            ),
            ("@a\nAC\n+\nII\n@b\nAC\n", "line 5: this is no FASTQ record"),
            ("@a\nAC\nGT\n+\nIIII\n", "line 1: this is no FASTQ record"),
        ] {
            let message = Records::read(text).err().unwrap().to_string();
            assert!(message.starts_with(cause), "{text:?}: {message}");
        }
    }

    #[test]
    fn damaged_files_get_an_answer() {
        crate::fuzz::texts(
            &[
                ">a x\nACGT\nAC\n>b\nGG\n",
                "@a\nACGT\n+\nIIII\n@b\nG\n+\nI\n",
            ],
            |text| Records::read(text).is_ok(),
        );
        crate::fuzz::texts(&["# x\n  A C\nA 1 -1\nC -1 2\n"], |text| {
            text.parse::<gridstep::align::Matrix>().is_ok()
        });
    }
}
