//! FASTA, FASTQ and tables of sequences.

use crate::cases::{assert_reads, assert_refuses, assert_survives};
use gridstep_io::{Input, Options, Result, sequences};

fn read(input: Input, options: &Options) -> Result<String> {
    let (all, _) = sequences::read(input, options)?;
    Ok(String::from_iter(all.names.iter().zip(&all.letters).map(
        |(name, letters)| format!("{name}={};", letters.escape_ascii()),
    )))
}

#[test]
fn records_read_alike_however_they_are_saved() {
    assert_reads(
        &read,
        &[
            (
                "a=ACGTac;b=;c=N;",
                &[
                    ">a first\nACGT\nac\n>b\n>c\tthird\nN\n",
                    "My reads, 2019\r\n; old\r\n\r\n> a\r\nAC GT\r\n\r\n# note\r\n ac \r\n>b\r\n>c\r\nN\x1a",
                    ">a\rACGTac\r>b\r\r>c\rN",
                    "\n@a\nACGTac\n+\n#;@>II\n\n@b\n\n+b\n\n@c\nN\n+\n@\n\n",
                    "@a\nACG\nTac\n+a\n@II\n+II\n@b\n\n+\n\n@c\nN\n+\nI",
                    "name,sequence\na,ACGTac\nb,\nc,N\n",
                ],
            ),
            ("a=AC;b=;", &[">a\nAC\n>b"]),
        ],
    );
}

#[test]
fn batches_end_with_whole_records() -> Result<()> {
    for (text, qualities) in [
        (">a\nAC\nGT\n>b\n>c\nN\n", &[][..]),
        (
            "@a\nAC\nGT\n+\n@I\n+I\n@b\n\n+\n\n@c\nN\n+\n@\n",
            &[&b"@I+I"[..], b"", b"@"],
        ),
    ] {
        let mut reader = sequences::Reader::new(Input::from_bytes(text), &Options::default())?;
        let batches = Vec::from_iter(std::iter::from_fn(|| reader.next_batch(1).unwrap()));
        let letters = Vec::from_iter(batches.iter().map(|own| own.letters.concat()));
        assert_eq!(letters, [&b"ACGT"[..], b"", b"N"]);
        assert_eq!(
            Vec::from_iter(batches.iter().flat_map(|own| own.qualities.clone())),
            qualities
        );
        assert_eq!(reader.summary().count, 3);
    }
    Ok(())
}

#[test]
fn a_faulty_file_names_its_line() {
    assert_refuses(
        &read,
        &[
            ("", "there is no record"),
            ("ACGT\n>a\nAC\n", "line 1: letters stand before"),
            (
                "@a\nAC\n+\nII\n\n@b\nAC\n+\nI\n",
                "line 6: this is no FASTQ record",
            ),
            ("@a\nAC\n+\nII\n@b\nAC\n", "line 5: this is no FASTQ record"),
            ("@HD\tVN:1.6\n@SQ\tSN:a\tLN:4\n", "SAM"),
            (
                "LOCUS       AB000001  4 bp\nORIGIN\n 1 acgt\n//\n",
                "GenBank",
            ),
        ],
    );
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &read,
        &[
            ">a x\nACGT\nAC\n>b\nGG\n",
            "@a\nACGT\n+\nIIII\n@b\nG\n+\nI\n",
            "id,seq\na,AC\nb,GT\n",
        ],
    );
}
