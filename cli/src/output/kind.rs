//! What the extension of an output file asks for.

use gridstep::align::Format;
use std::path::Path;

/// Extensions that promise a format which is not written.
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "npz", "xlsx", "xlsm", "xlsb", "xls", "ods", "numbers", "parquet", "pq", "feather", "arrow", "ipc", "orc", "avro", "h5",
    "hdf5", "hdf", "he5", "zarr", "mat", "pkl", "pickle", "pt", "pth", "safetensors", "rds", "rda", "rdata", "sav", "dta",
    "arff", "db", "sqlite", "sqlite3", "sql", "bin", "raw", "fits", "grib", "grb", "grib2", "zip", "tar", "tgz", "gz", "bz2",
    "xz", "zst", "zstd", "lz4", "br", "7z", "rar", "bam", "cram", "maf", "psl", "vcf", "bed", "gff", "gff3", "gtf",
    "fa", "fasta", "fna", "faa", "fastq", "fq", "aln", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "eps",
    "pdf", "wav", "mp3", "flac", "html", "htm", "xml", "md", "tex", "rtf", "doc", "docx", "odt", "yaml", "yml", "toml", "jsonl",
    "ndjson", "geojson", "kml", "shp", "gml", "graphml", "gexf", "dot", "gv", "net", "mtx", "gr", "graph", "metis", "vtk",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Cells between spaces, without a header. Any extension that promises nothing else gets this.
    Text,
    Csv,
    Tsv,
    Json,
    Npy,
    Netcdf,
    Png,
    Svg,
    Hits(Format),
}

const EXTENSIONS: &[(&str, Kind)] = &[
    ("txt", Kind::Text),
    ("csv", Kind::Csv),
    ("tsv", Kind::Tsv),
    ("tab", Kind::Tsv),
    ("json", Kind::Json),
    ("npy", Kind::Npy),
    ("nc", Kind::Netcdf),
    ("nc4", Kind::Netcdf),
    ("png", Kind::Png),
    ("svg", Kind::Svg),
    ("m8", Kind::Hits(Format::M8)),
    ("paf", Kind::Hits(Format::Paf)),
    ("sam", Kind::Hits(Format::Sam)),
];

impl Kind {
    pub(crate) const TABLES: &[Self] = &[Self::Text, Self::Csv, Self::Tsv, Self::Json, Self::Npy];

    /// One of the `kinds`, and whether it is packed. The first of those is the default. An error is the end of a sentence.
    pub(super) fn of(path: &Path, kinds: &[Self]) -> Result<(Self, bool), String> {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let unpacked = name.strip_suffix(".gz");
        let extension = unpacked
            .unwrap_or(&name)
            .rsplit_once('.')
            .map_or("", |(_, own)| own);
        let kind = match EXTENSIONS.iter().find(|(own, _)| *own == extension) {
            Some((_, kind)) => kinds.iter().find(|own| *own == kind),
            None => kinds.first().filter(|_| !OTHERS.contains(&extension)),
        };
        kind.map(|&kind| (kind, unpacked.is_some())).ok_or_else(|| {
            let names = kinds
                .iter()
                .filter_map(|kind| EXTENSIONS.iter().find(|(_, own)| own == kind));
            let names = Vec::from_iter(names.map(|(name, _)| format!(".{name}")));
            format!(
                "cannot write this result as .{extension}; it writes {}, and packs them for .gz",
                names.join(", ")
            )
        })
    }
}
