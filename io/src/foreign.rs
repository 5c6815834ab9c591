//! Formats that are not read. They are refused by name, so that none passes for a table.

const AS_CSV: &str = "save it as CSV";
const UNPACK: &str = "unpack it first";

/// A magic number, its place, what it marks, and the remedy.
#[rustfmt::skip]
const BINARY: &[(&[u8], usize, &str, &str)] = &[
    (b"PK\x03\x04", 0, "a ZIP archive, such as .xlsx, .ods or .npz", "save it as CSV or .npy, or unpack it"),
    (b"\xd0\xcf\x11\xe0", 0, "an Excel workbook", AS_CSV),
    (b"PAR1\x15", 0, "Parquet", AS_CSV),
    (b"ARROW1\0", 0, "Arrow or Feather", AS_CSV),
    (b"SQLite format 3\0", 0, "an SQLite database", AS_CSV),
    (b"MATLAB 5.0 MAT", 0, "a MATLAB file", AS_CSV),
    (b"MATLAB 7.3 MAT", 0, "a MATLAB file", AS_CSV),
    (b"RDX3\n", 0, "an R workspace", AS_CSV),
    (b"X\n\0\0\0", 0, "an R object", AS_CSV),
    (b"\x80\x04\x95", 0, "a Python pickle", "save it as CSV or .npy"),
    (b"\x80\x05\x95", 0, "a Python pickle", "save it as CSV or .npy"),
    (b"%PDF-", 0, "a PDF document", "save its table as CSV"),
    (b"\x89PNG", 0, "a PNG picture", "save its pixels as .npy"),
    (b"WAVEfmt", 8, "WAV audio", "save its samples as .npy"),
    (b"GRIB\0", 0, "GRIB", "convert it to NetCDF"),
    (b"BAM\x01", 0, "BAM", "convert it to FASTQ"),
    (b"ustar", 257, "a tar archive", UNPACK),
    (b"1AY&SY", 4, "packed with bzip2", UNPACK),
    (b"\xfd7zXZ\0", 0, "packed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", 0, "packed with Zstandard", UNPACK),
    (b"7z\xbc\xaf", 0, "a 7-Zip archive", UNPACK),
];

/// How one of a text's first lines starts, in lower case, and what that marks.
const TEXT: &[(&str, &str)] = &[
    (
        "version https://git-lfs",
        "a Git LFS pointer, and not the file itself",
    ),
    ("<!doctype html", "a web page"),
    ("<html", "a web page"),
    ("<gexf", "a GEXF graph"),
    ("*vertices", "a Pajek network"),
    ("*network", "a Pajek network"),
    ("nodedef>", "a GDF graph"),
    ("leda.graph", "a LEDA graph"),
    ("(tlp ", "a Tulip graph"),
    ("dl n=", "a UCINET matrix"),
    ("dl n =", "a UCINET matrix"),
    ("33d32945", "a SteinLib problem"),
    ("section graph", "a SteinLib problem"),
    (">>graph6<<", "a graph6 graph"),
    (">>sparse6<<", "a sparse6 graph"),
    ("edge_weight_type", "a TSPLIB problem"),
    ("node_coord_section", "a TSPLIB problem"),
    ("p cnf ", "a DIMACS formula"),
    ("@relation ", "ARFF"),
    ("##fileformat=vcf", "VCF"),
    ("##gff-version", "GFF"),
    ("@hd\tvn:", "SAM"),
    ("@sq\tsn:", "SAM"),
    ("locus       ", "GenBank"),
    ("clustal ", "a Clustal alignment"),
    ("# stockholm 1", "a Stockholm alignment"),
    ("#nexus", "NEXUS"),
];
const FIRST_LINES: usize = 20;

/// What a file that starts with these bytes is, and the remedy.
pub(crate) fn binary(start: &[u8]) -> Option<(&'static str, &'static str)> {
    let has = |magic, place: usize| {
        start
            .get(place..)
            .is_some_and(|rest| rest.starts_with(magic))
    };
    let found = BINARY.iter().find(|(magic, place, ..)| has(magic, *place));
    found.map(|&(.., name, remedy)| (name, remedy))
}

/// What a text that starts like this is.
pub(crate) fn text(sample: &str) -> Option<&'static str> {
    let lines = sample
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let start = |line: &str| String::from_iter(line.chars().take(200)).to_lowercase();
    let lines = Vec::from_iter(lines.take(FIRST_LINES).map(start));
    let has = |start: &str| lines.iter().any(|line| line.starts_with(start));
    let is_dot = |line: &String| {
        let kind = line.trim_start_matches("strict ").split([' ', '{']).next();
        matches!(kind, Some("graph" | "digraph")) && line.contains('{')
    };
    let first = lines.first()?;
    let is_json = |rest: &str| {
        let rest = rest.trim_start();
        rest.is_empty()
            || rest.starts_with(['"', '{', '[', '-'])
            || rest.starts_with(char::is_numeric)
    };
    match TEXT.iter().find(|(start, _)| has(start)) {
        Some((_, name)) => Some(name),
        None if lines.iter().any(is_dot) => Some("a Graphviz DOT graph"),
        None if first.starts_with("<?xml") && !sample.contains("<graphml") => Some("XML"),
        None => first
            .strip_prefix(['{', '['])
            .filter(|rest| is_json(rest))
            .map(|_| "JSON, or a list in brackets"),
    }
}
