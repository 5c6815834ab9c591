//! A search of a database that passes through the device in parts.

use super::keep::Ranking;
use super::report::References;
use super::sequences::SEPARATORS;
use super::solver::Candidate;
use super::{
    Aligner, Alignment, Database, Format, Keep, Reason, Record, Results, Sequences, Statistics,
};
use gridstep_blocks::usable_memory;
use gridstep_core::{Backend, Meter, Result, Watch};
use std::ops::Range;

/// The most bytes of an upload by default, and the part of the device's memory that it may take.
const MOST_BYTES: u64 = 256 << 20;
const UPLOADS_IN_MEMORY: u64 = 8;

/// Ranks targets for some queries. Targets are [added](Self::add) in parts of any size, and only those with a hit
/// are held on to, so neither the device nor the host needs room for all.
///
/// # Example
/// ```
/// # let backend = gridstep::AnyBackend::from_env()?;
/// use gridstep::align::{Aligner, Format, Keep, Matrix, Options, Record, Scoring, Search};
///
/// let scoring = Scoring::new(Matrix::blosum62(), 12, 1)?;
/// let mut aligner = Aligner::new(&backend, &scoring, &Options::default().paths(true))?;
/// let queries = [Record::new("probe", "MKWVTF")];
/// let mut search = Search::new(&mut aligner, &queries, Keep::default().top(1), false)?;
/// search.add(&[Record::new("far", "MAAWF"), Record::new("near", "GGMKWITF")], None)?;
/// let results = search.finish(None)?;
///
/// let mut table = Vec::new();
/// results.write(Format::M8, &mut table)?;
/// assert!(table.starts_with(b"probe\tnear\t83.333\t6\t1\t0\t1\t6\t3\t8\t"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Search<'a> {
    aligner: &'a mut Aligner,
    queries: Vec<Record>,
    /// The queries on the device, each part with its places.
    uploads: Vec<(Range<usize>, Sequences)>,
    ranking: Ranking,
    /// Those that have a hit, by their places.
    targets: Vec<(usize, Record)>,
    database: Database,
    references: Option<References>,
}

impl<'a> Search<'a> {
    /// Uploads the queries, with their reverse complements if it is to search [both strands](Aligner::upload_both_strands).
    pub fn new(
        aligner: &'a mut Aligner,
        queries: &[Record],
        keep: Keep,
        both_strands: bool,
    ) -> Result<Self> {
        let ranking = Ranking::new(keep, &aligner.scoring, aligner.options.mode)?;
        let (mut uploads, mut records) = (Vec::new(), Vec::new());
        for part in parts(aligner, queries, both_strands) {
            let (sequences, ungapped) = upload(aligner, queries, part.clone(), both_strands)?;
            records.extend(ungapped);
            uploads.push((part, sequences));
        }
        Ok(Self {
            aligner,
            queries: records,
            uploads,
            ranking,
            targets: Vec::new(),
            database: Database::default(),
            references: None,
        })
    }

    /// Says that the results will be [written](Results::write) in a format, before any target is added. A name that it
    /// cannot hold is then refused before the work, and SAM's header lists the targets without a hit too.
    pub fn for_format(mut self, format: Format) -> Result<Self> {
        format.check_paths(self.aligner.options.paths)?;
        (self.queries.iter()).try_for_each(|own| format.check_query(own))?;
        self.references = Some(References::new(format));
        Ok(self)
    }

    /// Aligns the queries with the next targets. A bad letter is reported by its target's place among these.
    /// After any error the search must be dropped.
    pub fn add(&mut self, targets: &[Record], watch: Option<Watch<'_>>) -> Result<()> {
        let Self {
            uploads,
            ranking,
            database,
            references,
            targets: kept,
            ..
        } = self;
        self.aligner.watched(watch, |aligner| {
            let mut meter = Meter::new((targets.len() * self.queries.len()) as u64);
            for part in parts(aligner, targets, false) {
                let (sequences, ungapped) = upload(aligner, targets, part, false)?;
                if let Some(references) = references {
                    ungapped.iter().try_for_each(|own| references.add(own))?;
                }
                for (places, queries) in uploads.iter() {
                    let (pairs, firsts) = (
                        places.len() * sequences.len(),
                        [places.start, database.sequences],
                    );
                    meter.part(pairs as u64, || {
                        aligner.rank([queries, &sequences], firsts, ranking)
                    })?;
                }
                kept.extend((database.sequences..).zip(ungapped));
                database.sequences += sequences.len();
                database.letters += sequences.letters_in(0..sequences.len());

                let mut has_hit = vec![false; kept.len()];
                ranking
                    .settle()
                    .iter()
                    .for_each(|own| has_hit[place_of(kept, own.target)] = true);
                let mut has_hit = has_hit.into_iter();
                kept.retain(|_| has_hit.next() == Some(true));
            }
            Ok(())
        })
    }

    /// Finds the ends of the hits, and their paths if the aligner's options ask for them.
    pub fn finish(mut self, watch: Option<Watch<'_>>) -> Result<Results> {
        let (kept, targets) = (self.ranking.settle(), &self.targets);
        let mut alignments = vec![Alignment::default(); kept.len()];
        self.aligner.watched(watch, |aligner| {
            let (records, mut meter) = (
                Vec::from_iter(targets.iter().map(|own| own.1.clone())),
                Meter::new(kept.len() as u64),
            );
            for part in parts(aligner, &records, false) {
                let sequences = aligner.upload(&records[part.clone()])?;
                for (places, queries) in &self.uploads {
                    let first = kept.partition_point(|own| own.query < places.start);
                    let of_queries = (first..)
                        .zip(&kept[first..])
                        .take_while(|(_, own)| own.query < places.end);
                    let renumbered = |(nth, own): (usize, &Candidate)| {
                        let target = place_of(targets, own.target);
                        let moved =
                            || own.renumbered(own.query - places.start, target - part.start);
                        part.contains(&target).then(|| (nth, moved()))
                    };
                    let (owners, candidates): (Vec<_>, Vec<_>) =
                        of_queries.filter_map(renumbered).unzip();
                    let found = meter.part(owners.len() as u64, || {
                        aligner.complete([queries, &sequences], &candidates)
                    })?;
                    owners
                        .into_iter()
                        .zip(found)
                        .for_each(|(nth, own)| alignments[nth] = own);
                }
            }
            Ok(())
        })?;
        self.aligner.finish()?;
        Ok(Results {
            hits: kept
                .iter()
                .zip(alignments)
                .map(|(own, alignment)| own.with(alignment))
                .collect(),
            queries: self.queries,
            targets: self.targets,
            database: self.database,
            references: self.references,
            statistics: Statistics::of(&self.aligner.scoring, self.aligner.options.mode),
            scoring: self.aligner.scoring.clone(),
            has_paths: self.aligner.options.paths,
        })
    }
}

/// Where a target is among those that are held on to.
pub(super) fn place_of(targets: &[(usize, Record)], target: usize) -> usize {
    targets.partition_point(|own| own.0 < target)
}

/// Cuts records into uploads.
fn parts(aligner: &Aligner, records: &[Record], both_strands: bool) -> Vec<Range<usize>> {
    let limits = &aligner.queue.info().limits;
    let fitting = MOST_BYTES
        .min(limits.buffer_bytes / 2)
        .min(usable_memory(limits) / UPLOADS_IN_MEMORY);
    let most =
        aligner.options.upload_letters.unwrap_or(fitting as usize) >> u32::from(both_strands);
    let (mut parts, mut bytes) = (Vec::<Range<usize>>::new(), 0);
    for (nth, record) in records.iter().enumerate() {
        let own = record.letters().len() + SEPARATORS.len();
        match parts.last_mut() {
            Some(last) if bytes + own <= most => (last.end, bytes) = (nth + 1, bytes + own),
            _ => {
                parts.push(nth..nth + 1);
                bytes = own;
            }
        }
    }
    parts
}

/// A part of the records on the device, and the same on the host without their gap signs.
fn upload(
    aligner: &Aligner,
    records: &[Record],
    part: Range<usize>,
    both_strands: bool,
) -> Result<(Sequences, Vec<Record>)> {
    let (matrix, records) = (&aligner.scoring.matrix, &records[part.clone()]);
    let letters = Vec::from_iter(records.iter().map(Record::letters));
    let sequences = Sequences::new(&aligner.queue, matrix, &letters, both_strands).map_err(
        |error| match error.reason() {
            Some(&Reason::BadLetter {
                sequence,
                position,
                letter,
            }) => Reason::BadLetter {
                sequence: part.start + sequence,
                position,
                letter,
            }
            .into(),
            _ => error,
        },
    )?;
    let ungapped = |(nth, own): (usize, &Record)| {
        own.ungapped(matrix.alphabet(), sequences.letters_in(nth..nth + 1))
    };
    let records = records.iter().enumerate().map(ungapped).collect();
    Ok((sequences, records))
}
