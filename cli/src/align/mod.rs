//! `gridstep align`.

mod arguments;
mod rows;
mod source;

pub(crate) use arguments::Arguments;

use crate::common::Common;
use crate::error::{Error, Result, complain};
use crate::output::{Contents, Kind, Outputs, Wanted};
use crate::progress::with_bar;
use crate::size::Size;
use gridstep::align::{self, Aligner, Alphabet, Format, Keep, Reason, Results, Search, Statistics};
use gridstep::{Backend, Meter, Progress};
use rows::{Columns, Row};
use source::{Batch, Source};
use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

const KINDS: &[Kind] = &[
    Kind::Text,
    Kind::Csv,
    Kind::Tsv,
    Kind::Json,
    Kind::Npy,
    Kind::Hits(Format::M8),
    Kind::Hits(Format::Paf),
    Kind::Hits(Format::Sam),
];
/// A database is read in batches of so many bytes, which give a large GPU long streams.
const BATCH_BYTES: usize = 128 << 20;
/// Where all pairs are wanted, they are printed after about so many, so that they need not all be held.
const PAIRS_AT_ONCE: usize = 1 << 20;

struct Run<'a> {
    outputs: Outputs,
    aligner: Aligner,
    columns: Columns<'a>,
}

pub(crate) fn run(common: &Common, arguments: &Arguments) -> Result<()> {
    let inputs = [&arguments.query, &arguments.target]
        .into_iter()
        .chain(&arguments.matrix);
    let outputs = Outputs::of(
        common,
        [Wanted("--output", common.output.as_deref(), KINDS)],
    )?;
    outputs.spare(0, &Vec::from_iter(inputs.map(PathBuf::as_path)))?;
    let format = match outputs.kind() {
        Some(Kind::Hits(format)) => Some(format),
        _ => None,
    };
    let is_ranked = arguments.keep() != Keep::default() || format.is_some();
    if is_ranked && outputs.kind() == Some(Kind::Npy) {
        let cause = ".npy holds the scores of all pairs: leave out --top and --min-score, or write a table such as .tsv";
        return Err(Error::Usage(cause.into()));
    }

    let (request, reading) = (arguments.request()?, arguments.reading.options());
    let queries = Source::open(
        common,
        &arguments.query,
        &reading,
        format == Some(Format::Sam),
    )?
    .next_batch(usize::MAX)?;
    // Standard input can be read only once.
    let mut rest = (arguments.target != arguments.query)
        .then(|| Source::open(common, &arguments.target, &reading, false))
        .transpose()?;
    let bytes = if is_ranked { BATCH_BYTES } else { usize::MAX };
    let others = rest.as_mut().map(|own| own.next_batch(bytes)).transpose()?;
    let sides = [&queries, others.as_ref().unwrap_or(&queries)].map(|own| &own.records[..]);
    let (scoring, described) = request
        .scoring(sides[0], sides[1])
        .map_err(|error| match error.reason() {
            Some(Reason::NoGapCosts) => {
                Error::Usage(format!("{error}, as --gap-open and --gap-extend"))
            }
            _ => error.into(),
        })?;
    if !common.quiet {
        complain(&format_args!("scoring with {described}"));
        if format == Some(Format::Sam) && scoring.matrix().alphabet() != Alphabet::Nucleotide {
            complain(&"SAM is meant for nucleotides, and samtools reads other letters as N");
        }
    }

    let backend = common.open_for(Size::of_alignments(sides))?;
    let has_paths = arguments.cigar || arguments.show || format.is_some();
    let options = align::Options::default().run(common.options());
    let mut run = Run {
        outputs,
        aligner: Aligner::new(
            &backend,
            &scoring,
            &options.paths(has_paths).mode(arguments.mode),
        )?,
        columns: Columns {
            common,
            backend: backend.info().backend,
            has_decimals: scoring.matrix().scale() > 1,
            has_strands: request.has_both_strands(&scoring),
            has_paths,
            has_statistics: is_ranked && Statistics::of(&scoring, arguments.mode).is_some(),
            is_ranked,
            is_shown: arguments.show,
        },
    };
    match is_ranked {
        true => run.rank(&queries, others.zip(rest), arguments.keep(), format),
        false => run.list(&queries, others.as_ref().unwrap_or(&queries)),
    }
}

impl Run<'_> {
    /// Without `targets`, the queries are searched among themselves.
    fn rank(
        &mut self,
        queries: &Batch,
        targets: Option<(Batch, Source)>,
        keep: Keep,
        format: Option<Format>,
    ) -> Result<()> {
        let search = Search::new(
            &mut self.aligner,
            &queries.records,
            keep,
            self.columns.has_strands,
        );
        let search = search.and_then(|own| format.into_iter().try_fold(own, Search::for_format));
        let (mut search, mut seconds) = (search.map_err(|error| queries.blame(0, error))?, 0.0);
        let mut add = |batch: &Batch| {
            let start = Instant::now();
            let added = with_bar(|watch| search.add(&batch.records, Some(watch)));
            seconds += start.elapsed().as_secs_f64();
            added.map_err(|error| batch.blame(0, error))
        };
        match targets {
            None => add(queries)?,
            Some((first, mut rest)) => {
                add(&{ first })?;
                while !rest.is_drained() {
                    add(&rest.next_batch(BATCH_BYTES)?)?;
                }
            }
        }
        let start = Instant::now();
        let results = with_bar(|watch| search.finish(Some(watch)))?;
        seconds += start.elapsed().as_secs_f64();

        if !self.columns.common.quiet {
            let note = match self.columns.has_statistics {
                true => "",
                false => {
                    ", without E-values, since BLAST publishes no parameters for this scoring and mode"
                }
            };
            complain(&format_args!("hits: {}{note}", results.iter().len()));
        }
        let rows = Row::all(&results, 0, true);
        match format {
            Some(format) => {
                (self.outputs).write(&[Contents::Bytes(&|sink| results.write(format, sink))])?
            }
            None => self.columns.write(&self.outputs, &rows, None)?,
        }
        self.print(
            &rows,
            seconds / (queries.records.len() * results.database().sequences) as f64,
        )
    }

    /// Every pair, in the order of the files.
    fn list(&mut self, queries: &Batch, targets: &Batch) -> Result<()> {
        let shape = [queries, targets].map(|own| own.records.len());
        let (step, mut kept) = (
            PAIRS_AT_ONCE.div_ceil(shape[1]),
            Vec::<(usize, Results)>::new(),
        );
        // A bad letter of a late query must not follow printed results.
        if step < shape[0] {
            Search::new(&mut self.aligner, &queries.records, Keep::ALL, false)
                .map_err(|error| queries.blame(0, error))?;
        }
        for (first, some) in (0..).step_by(step).zip(queries.records.chunks(step)) {
            let start = Instant::now();
            let results = with_bar(|watch| {
                let done = |own: Progress| {
                    (1000.0 * (first as f64 + own.fraction() * some.len() as f64)) as u64
                };
                let mut overall = |own| watch(Progress::new(done(own), 1000 * shape[0] as u64));
                gridstep::watch(&mut overall, || {
                    self.pairs(queries, first..first + some.len(), targets)
                })
            })?;
            let seconds = start.elapsed().as_secs_f64() / (some.len() * shape[1]) as f64;
            if self.outputs.kind().is_none() {
                kept.clear();
            }
            kept.push((first, results));
            if self.outputs.kind().is_some() && first + some.len() == shape[0] {
                let all =
                    Vec::from_iter(kept.iter().flat_map(|own| Row::all(&own.1, own.0, false)));
                self.columns.write(&self.outputs, &all, Some(shape))?;
            }
            self.print(&Row::all(&kept[kept.len() - 1].1, first, false), seconds)?;
        }
        Ok(())
    }

    fn pairs(&mut self, queries: &Batch, some: Range<usize>, targets: &Batch) -> Result<Results> {
        let search = Search::new(
            &mut self.aligner,
            &queries.records[some.clone()],
            Keep::ALL,
            self.columns.has_strands,
        );
        let mut search = search.map_err(|error| queries.blame(some.start, error))?;
        let rest = if self.columns.has_paths { 3 } else { 0 };
        let mut meter = Meter::new(1 + rest);
        (meter.part(1, || search.add(&targets.records, None)))
            .map_err(|error| targets.blame(0, error))?;
        Ok(meter.part(rest, || search.finish(None))?)
    }

    fn print(&self, rows: &[Row], seconds: f64) -> Result<()> {
        let sync = self.aligner.report().way.to_string();
        for rows in rows.chunks(PAIRS_AT_ONCE) {
            let lines = rows
                .iter()
                .map(|own| self.columns.line(own, &sync, seconds));
            self.outputs.print(&lines.collect::<Result<Vec<_>>>()?)?;
        }
        Ok(())
    }
}
