//! Encodings, line ends, packing, and formats that are not read.

use gridstep_io::{ErrorKind, Input, Options, Result, rows};
use std::io::Write;

fn names(bytes: impl Into<Vec<u8>>) -> Result<Vec<String>> {
    let (rows, _) = rows::read(Input::from_bytes(bytes), &Options::default())?;
    Ok(rows.names.unwrap().iter().map(String::from).collect())
}

#[test]
fn names_are_intact_in_every_encoding() {
    let mut faults = Vec::new();
    let western = [
        "café",
        "Müller",
        "Ærø",
        "São Paulo",
        "niño",
        "Straße",
        "5 €",
        "it’s",
        "œuf",
        "à",
        "Åsa",
        "ÉÈ",
        "25°C",
        "½ l",
        "Þór",
        "naïve – “x”",
        "£",
        "µm",
        "Škoda",
        "ü",
        "Côte d'Ivoire",
    ];
    for name in western
        .into_iter()
        .chain(["東京", "Москва", "Łódź", "हिन्दी", "🙂"])
    {
        // A name that comes late is decoded like an early one.
        for rows in [0, 20_000] {
            let text = format!("name,value\r\n{}{name},1\r\n", "plain,2\r\n".repeat(rows));
            let marked = format!("\u{feff}{text}");
            let mut files = vec![
                Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes)),
                Vec::from_iter(marked.encode_utf16().flat_map(u16::to_be_bytes)),
                marked.into_bytes(),
                text.clone().into_bytes(),
            ];
            files.extend(
                western
                    .contains(&name)
                    .then(|| encoding_rs::WINDOWS_1252.encode(&text).0.into_owned()),
            );
            for (nth, file) in files.into_iter().enumerate() {
                let found = names(file).map(|mut names| names.pop().unwrap());
                faults.extend(
                    (found.as_deref() != Ok(name))
                        .then(|| format!("{name} in encoding {nth} after {rows} rows: {found:?}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn line_ends_and_gzip_change_nothing() {
    let rows = 30_000;
    for end in ["\n", "\r\n", "\r"] {
        let text = format!(
            "name,value{end}{}b,x{end}\x1a",
            format!("a,1{end}").repeat(rows)
        );
        assert_eq!(names(text).unwrap_err().line(), Some(rows as u64 + 2));
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"name,value\na,1\n").unwrap();
    let gzip = gzip.finish().unwrap();
    assert_eq!(names(gzip.repeat(2)).unwrap(), ["a", "a"]);
    assert_eq!(
        names(&gzip[..gzip.len() - 9]).unwrap_err().kind(),
        ErrorKind::Unreadable
    );
}

#[test]
fn other_formats_are_refused_by_name() {
    for (bytes, name) in [
        (&b"PK\x03\x04\x14\0"[..], ".xlsx"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"\x89HDF\r\n\x1a\n", "NetCDF"),
        (b"1\x00,\x002\x00", "UTF-16 without"),
        (b"[1, 2, 3]", "JSON"),
        (b"{\"value\": [1, 2]}", "JSON"),
        (
            b"%%MatrixMarket matrix array real general\n2 1\n5\n6\n",
            "Matrix Market",
        ),
        (b"@relation x\n@attribute a numeric\n@data\n1\n", "ARFF"),
        (b">a\nACGT\n", "FASTA"),
        (
            b"version https://git-lfs.github.com/spec/v1\nsize 12\n",
            "Git LFS",
        ),
    ] {
        let message = names(bytes).unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}
