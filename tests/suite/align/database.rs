//! Ranked searches.

use super::oracle::{best_cell, check, random_letters, relative};
use super::{BASES, RESIDUES, blosum62, scorings, uniform};
use crate::harness::{Case, Outcome};
use gridstep::align::{
    Aligner, Alphabet, Format, Hit, Keep, Matrix, Method, Mode, Options, Reason, Record, Scoring,
    Search, Strand,
};
use rand::prelude::*;
use std::cmp::Reverse;

type Letters = Vec<u8>;

fn blastn() -> Scoring {
    Scoring::new(
        Matrix::matching(Alphabet::Nucleotide, 2.0, -3.0).unwrap(),
        7,
        2,
    )
    .unwrap()
}

fn reverse_complement(letters: &[u8]) -> Letters {
    let other = |own: &u8| b"TGCA"[BASES.iter().position(|base| base == own).unwrap()];
    letters.iter().rev().map(other).collect()
}

/// Each query's best targets that reach a score, with those scores.
fn ranked(
    [queries, targets]: [&[Letters]; 2],
    scoring: &Scoring,
    mode: Mode,
    top: usize,
    least: i64,
) -> Vec<(usize, usize, i64)> {
    let of_query = |(nth, query): (usize, &Letters)| {
        let scores = targets
            .iter()
            .map(|target| best_cell([query, target], scoring, mode).0);
        let mut all = Vec::from_iter(scores.enumerate().filter(|own| own.1 >= least));
        all.sort_by_key(|own| Reverse(own.1));
        all.into_iter()
            .take(top)
            .map(move |(target, score)| (nth, target, score))
    };
    queries.iter().enumerate().flat_map(of_query).collect()
}

fn scores<'a>(hits: impl IntoIterator<Item = &'a Hit>) -> Vec<(usize, usize, i64)> {
    hits.into_iter()
        .map(|own| (own.query, own.target, own.alignment.score().into()))
        .collect()
}

/// Checks the best hits, and all pairs, by each of the methods.
fn check_methods(
    case: &Case,
    scoring: &Scoring,
    sides: [&[Letters]; 2],
    methods: &[Method],
) -> Outcome {
    let right = ranked(sides, scoring, Mode::Local, 3, 1);
    for &method in methods {
        let mut aligner = Aligner::new(
            &case.backend,
            scoring,
            &Options::default().run(case.options()).method(method),
        )?;
        let (queries, targets) = (aligner.upload(sides[0])?, aligner.upload(sides[1])?);
        let hits = aligner.hits(&queries, &targets, Keep::default().top(3), None)?;
        assert_eq!(scores(&hits), right, "{method}");
        for hit in &hits {
            check(
                &hit.alignment,
                [&sides[0][hit.query], &sides[1][hit.target]],
                scoring,
                false,
            );
        }
        for (nth, found) in aligner.search(&queries, &targets, None)?.iter().enumerate() {
            check(
                found,
                [
                    &sides[0][nth / targets.len()],
                    &sides[1][nth % targets.len()],
                ],
                scoring,
                false,
            );
        }
    }
    Ok(())
}

pub(super) fn every_method_ranks_alike(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(27);
    // A pair of its letters may cost more than opening a gap.
    let pam30 = (
        Scoring::new(Matrix::named("PAM30").unwrap(), 5, 1)?,
        RESIDUES,
    );
    let some = scorings()
        .into_iter()
        .skip(case.sized(6, 0))
        .filter(|own| own.0.gap(1) < 100)
        .chain([pam30]);
    for (nth, (scoring, letters)) in some.enumerate() {
        let few = [0, 1, 32, 33, 150, 330].map(|len| random_letters(random, letters, len));
        let mut many = Vec::from_iter((0..if case.is_gpu() { 900 } else { 90 }).map(
            |nth| match nth % 30 {
                7 => relative(random, letters, &few[4 + nth / 30 % 2]),
                _ => random_letters(random, letters, nth * 37 % 70),
            },
        ));
        // One ties with another, and one is too long for a stream.
        many.extend([many[7].clone(), random_letters(random, letters, 5000)]);
        let sides = if nth % 2 == 0 {
            [&few[..], &many]
        } else {
            [&many[..], &few]
        };
        check_methods(case, &scoring, sides, Method::ALL)?;
    }
    let forced = Options::default()
        .method(Method::Screen16)
        .mode(Mode::Global);
    let refusal = Reason::CannotScreen {
        method: Method::Screen16,
    };
    assert_eq!(
        Aligner::new(&case.backend, &blosum62(), &forced).err(),
        Some(refusal.into())
    );
    Ok(())
}

/// Reads of both strands are placed, and the first of two equal places counts.
pub(super) fn a_long_target_is_screened_in_strips(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(28);
    let mut genome = random_letters(random, BASES, 6000);
    genome.copy_within(1000..1400, 4000);
    let read = |nth: usize| {
        let read = relative(random, BASES, &genome[nth * 97 % 5900..][..20 + nth % 80]);
        if nth % 3 == 0 {
            reverse_complement(&read)
        } else {
            read
        }
    };
    let reads = Vec::from_iter((0..if case.is_gpu() { 2000 } else { 64 }).map(read));
    let options = Options::default()
        .run(case.options())
        .method(Method::Screen16);
    let mut aligner = Aligner::new(&case.backend, &blastn(), &options)?;
    let (queries, targets) = (
        aligner.upload_both_strands(&reads)?,
        aligner.upload(&[&genome])?,
    );
    for (found, read) in aligner.search(&queries, &targets, None)?.iter().zip(reads) {
        let strands = [reverse_complement(&read), read];
        let [reverse, forward] = strands
            .each_ref()
            .map(|own| best_cell([own, &genome], &blastn(), Mode::Local));
        let right = if reverse.0 > forward.0 {
            (Strand::Reverse, reverse)
        } else {
            (Strand::Forward, forward)
        };
        assert_eq!(
            (found.strand(), (found.score().into(), found.stop())),
            right
        );
    }
    Ok(())
}

/// More targets than are kept pass 32,767, the best last, among others that stay just below.
pub(super) fn scores_that_overflow_are_redone(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(29);
    let queries = [200, 166].map(|len| random_letters(random, BASES, len));
    let parts = (150..200).step_by(2).map(|len| queries[0][..len].to_vec());
    let others = (160..167).map(|len| queries[1][166 - len..].to_vec());
    let targets = Vec::from_iter(
        parts
            .chain(others)
            .chain((0..60).map(|len| random_letters(random, BASES, len))),
    );
    check_methods(
        case,
        &uniform(200, -300, 500, 200),
        [&queries, &targets],
        &[Method::Screen16, Method::Screen32],
    )
}

pub(super) fn a_database_passes_through_in_parts(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(30);
    let queries = [60, 0, 300, 280].map(|len| random_letters(random, RESIDUES, len));
    let target = |nth: usize| match nth % 5 {
        0 => relative(random, RESIDUES, &queries[nth % 4]),
        1 => queries[0].clone(),
        _ => random_letters(random, RESIDUES, nth * 7),
    };
    let targets = Vec::from_iter((0..24).map(target));
    let records =
        |all: &[Letters]| Vec::from_iter(all.iter().map(|own| Record::new("", own.clone())));
    for (mode, keep, top, least) in [
        (Mode::Local, Keep::default().top(2), 2, 1),
        (Mode::Local, Keep::default().min_score(29.5), usize::MAX, 30),
        (
            Mode::Global,
            Keep::default().top(3).min_score(-100.0),
            3,
            -100,
        ),
    ] {
        let options = Options::default()
            .paths(true)
            .mode(mode)
            .upload_letters(500);
        let mut aligner = Aligner::new(&case.backend, &blosum62(), &options)?;
        let mut search = Search::new(&mut aligner, &records(&queries), keep, false)?;
        (targets.chunks(10)).try_for_each(|some| search.add(&records(some), None))?;
        let results = search.finish(None)?;
        let hits = Vec::from_iter(results.iter().map(|own| own.hit.clone()));
        assert_eq!(
            scores(&hits),
            ranked([&queries, &targets], &blosum62(), mode, top, least)
        );
        assert!(
            results
                .iter()
                .all(|own| own.target.letters() == targets[own.hit.target])
        );
        assert_eq!(
            hits,
            aligner.hits(
                &aligner.upload(&queries)?,
                &aligner.upload(&targets)?,
                keep,
                None
            )?
        );
    }
    Ok(())
}

pub(super) fn hits_are_written_as_other_tools_read_them(case: &Case) -> Outcome {
    let genome = Record::new("chr", "TTGACCGATAGCTTAGGCAT-CCGTAAGCTGGATCAACGTTAGC");
    let reverse = Record::new("back", "AACGUUGAUCCAGCUACGGAUGCCUAAGGGG")
        .with_qualities("ABCDEFGHIJKLMNOPQRSTUVWXYZabcde")?;
    let queries = [Record::new("none", "NNN"), reverse];
    let mut aligner = Aligner::new(&case.backend, &blastn(), &Options::default().paths(true))?;
    let mut written = |format, targets: &[Record]| {
        let mut search =
            Search::new(&mut aligner, &queries, Keep::default(), true)?.for_format(format)?;
        search.add(targets, None)?;
        let mut text = Vec::new();
        search.finish(None)?.write(format, &mut text).unwrap();
        gridstep::Result::Ok(String::from_utf8(text).unwrap().replace('\t', " "))
    };
    let targets = [Record::new("blank", "NN"), genome.clone()];
    let tags = "NM:i:1 AS:i:49 id:f:0.9655 bs:f:45.5 ev:f:3.49e-11";
    assert_eq!(
        written(Format::M8, &targets)?,
        "back chr 96.552 29 0 1 1 28 40 12 3.49e-11 45.5\n"
    );
    assert_eq!(
        written(Format::Paf, &targets)?,
        format!("back 31 0 28 - chr 43 11 40 28 29 255 tp:A:P {tags} cg:Z:13M1D15M\n")
    );
    let sam = written(Format::Sam, &targets)?;
    let lines = Vec::from_iter(sam.lines().filter(|own| !own.starts_with("@PG")));
    let back = "back 16 chr 12 255 3S13M1D15M * 0 0 CCCCTTAGGCATCCGTAGCTGGATCAACGTT edcbaZYXWVUTSRQPONMLKJIHGFEDCBA";
    let header = [
        "@HD VN:1.6 SO:unsorted GO:query",
        "@SQ SN:blank LN:2",
        "@SQ SN:chr LN:43",
    ];
    assert_eq!(
        lines,
        [
            &header[..],
            &["none 4 * 0 0 * * 0 0 NNN *", &format!("{back} {tags}")]
        ]
        .concat()
    );

    let twice = written(Format::Sam, &[genome.clone(), genome])
        .unwrap_err()
        .to_string();
    assert!(
        twice.contains("\"chr\"") && twice.contains("earlier target"),
        "{twice}"
    );
    assert!(
        written(Format::M8, &[Record::new("a\tb", "A")])
            .unwrap_err()
            .to_string()
            .contains("tab")
    );
    Ok(())
}
