//! Smith-Waterman.

mod database;
mod modes;
mod oracle;

use crate::harness::{Case, Outcome, Stop, tests};
use database::*;
use gridstep::Error;
use gridstep::align::{
    self, Aligner, Alignment, Alphabet, Matrix, Options, Reason, Scoring, Strand,
};
use gridstep::{Progress, Report};
use modes::*;
use oracle::{check, random_letters, relative};
use rand::prelude::*;
use std::ops::ControlFlow;

tests! {
    every_way: [a_long_pair_is_a_pipeline, a_long_target_is_screened_in_strips],
    once: [
        known_cases,
        letters_mean_what_biologists_mean,
        the_better_strand_counts,
        scores_pass_sixteen_bits,
        random_pairs_have_paths,
        a_gap_across_the_middle_is_opened_once,
        a_database_is_searched,
        a_read_is_found_in_a_long_target,
        enqueued_pairs_are_taken_in_order,
        every_mode_has_paths,
        modes_have_known_paths,
        every_method_ranks_alike,
        scores_that_overflow_are_redone,
        a_database_passes_through_in_parts,
        hits_are_written_as_other_tools_read_them,
        bad_input_is_named,
        progress_is_told_and_can_cancel,
        progress_of_paths_rises_once,
        checking_mode_agrees,
    ],
}

const BASES: &[u8] = b"ACGT";
const RESIDUES: &[u8] = b"ARNDCQEGHILKMFPSTWYVXarn";

fn uniform(equal: i32, other: i32, open: u32, extend: u32) -> Scoring {
    Scoring::new(Matrix::uniform(equal, other).unwrap(), open, extend).unwrap()
}

fn blosum62() -> Scoring {
    Scoring::new(Matrix::blosum62(), 11, 1).unwrap()
}

/// Each with its letters.
fn scorings() -> [(Scoring, &'static [u8]); 8] {
    let lopsided: Matrix = "A C G T\n4 -1 -7 0\n-3 2 1 -2\n-2 -5 6 -1\n-4 -1 -3 3"
        .parse()
        .unwrap();
    [
        (uniform(2, -3, 5, 2), BASES),
        (uniform(1, -1, 1, 1), &b"AC"[..]),
        (uniform(5, -4, 10, 0), BASES),
        (uniform(1, 0, 0, 0), BASES),
        (uniform(3, 1, 2, 1), BASES),
        (uniform(4000, -1_000_000, 30_000, 900), BASES),
        (Scoring::new(lopsided, 6, 1).unwrap(), BASES),
        (blosum62(), RESIDUES),
    ]
}

fn related_pair(seed: u64, len: usize) -> [Vec<u8>; 2] {
    let random = &mut StdRng::seed_from_u64(seed);
    let query = random_letters(random, BASES, len);
    [relative(random, BASES, &query), query]
}

/// Aligns the pairs in one call, and checks each.
fn checked(
    case: &Case,
    scoring: &Scoring,
    run: gridstep::Options,
    has_paths: bool,
    pairs: &[[Vec<u8>; 2]],
) -> Result<(Vec<Alignment>, Report), Stop> {
    let mut aligner = Aligner::new(
        &case.backend,
        scoring,
        &Options::default().run(run).paths(has_paths),
    )?;
    let all = aligner.upload(pairs.as_flattened())?;
    let places: Vec<_> = (0..pairs.len()).map(|nth| (2 * nth, 2 * nth + 1)).collect();
    let found = aligner.pairs(&all, &all, &places, None)?;
    assert_eq!(found.len(), pairs.len());
    for (alignment, [query, target]) in found.iter().zip(pairs) {
        check(alignment, [query, target], scoring, has_paths);
    }
    Ok((found, aligner.report()))
}

fn a_long_pair_is_a_pipeline(case: &Case) -> Outcome {
    let (scoring, pair) = (uniform(2, -3, 5, 2), [related_pair(1, 2500)]);
    case.assert_ran_as_asked(checked(case, &scoring, case.options(), false, &pair)?.1);
    checked(case, &scoring, case.options().window(3), false, &pair).map(drop)
}

fn known_cases(case: &Case) -> Outcome {
    let pair = |query: &str, target: &str| {
        align::pair(&case.backend, query, target, &uniform(3, -9, 4, 1))
    };
    let path = |found: Alignment| {
        let (start, cigar) = (found.start().unwrap(), found.cigar().unwrap());
        (found.score(), start.query, start.target, cigar.to_string())
    };
    assert_eq!(
        path(pair("AAAACCCC", "AAAAGGCCCC")?),
        (19, 0, 0, "4M2D4M".into())
    );
    assert_eq!(
        path(pair("TaaaaGGcccc", "AAAACCCC")?),
        (19, 1, 0, "4M2I4M".into())
    );
    // Of equals, the first in the target.
    assert_eq!(path(pair("NNXX", "XXTTNN")?), (6, 2, 0, "2M".into()));
    for (query, target) in [("", ""), ("", "A"), ("A", ""), ("AA", "CCC")] {
        assert_eq!(pair(query, target)?, Alignment::default());
    }
    Ok(())
}

fn letters_mean_what_biologists_mean(case: &Case) -> Outcome {
    let dna = Scoring::new(Matrix::matching(Alphabet::Nucleotide, 2.0, -3.0)?, 5, 2)?;
    let emboss = Scoring::decimal(Matrix::named("EDNAFULL").unwrap(), 10.0, 0.5)?;
    for (query, target, scoring, score, cigar) in [
        ("ACGUUGCU", "ACGTTGCT", &dna, 16.0, "8M"),
        ("NNNNNNNNNNACGTCA", "ACGTCATTTTNNNNNNNNNN", &dna, 12.0, "6M"),
        ("-AC--GT.A", "ACG-TA---", &dna, 10.0, "5M"),
        ("MKCUGW", "MKCUGW", &blosum62(), 35.0, "6M"),
        ("AAAACCCC", "AAAAGGCCCC", &emboss, 29.5, "4M2D4M"),
    ] {
        let found = align::pair(&case.backend, query, target, scoring)?;
        let path = found.cigar().unwrap().to_string();
        assert_eq!((scoring.unscaled(found.score()), &path[..]), (score, cigar));
    }
    let (random, letters) = (&mut StdRng::seed_from_u64(27), b"ACGTACGTACGUNNRy");
    let pairs = [9, 130, 600].map(|len| {
        let query = random_letters(random, letters, len);
        [relative(random, letters, &query), query]
    });
    checked(case, &dna, case.options(), true, &pairs)?;
    Ok(())
}

fn the_better_strand_counts(case: &Case) -> Outcome {
    let (letters, complements) = (b"ACGTURYKMBVDHSWN-", b"TGCAAYRMKVBHDSWN-");
    let turned = |own: &Vec<u8>| {
        let other = |letter| complements[letters.iter().position(|own| own == letter).unwrap()];
        Vec::from_iter(own.iter().rev().map(other))
    };
    let random = &mut StdRng::seed_from_u64(27);
    let queries = [0, 1, 30, 200, 700].map(|len| random_letters(random, letters, len));
    let reverses = queries.each_ref().map(turned);
    let targets =
        [&queries[2], &reverses[3], &reverses[4]].map(|own| relative(random, letters, own));

    let scoring = Scoring::decimal(Matrix::named("EDNAFULL").unwrap(), 10.0, 0.5)?;
    let options = Options::default().run(case.options()).paths(true);
    let mut aligner = Aligner::new(&case.backend, &scoring, &options)?;
    // Targets are read forward, however they were uploaded.
    let targets = aligner.upload_both_strands(&targets)?;
    let sides = [
        aligner.upload_both_strands(&queries)?,
        aligner.upload(&queries)?,
        aligner.upload(&reverses)?,
    ];
    let [both, forward, reverse] = sides.map(|own| aligner.search(&own, &targets, None));
    let both = both?;
    let parts = |own: &Alignment| (own.score(), own.start(), own.end(), own.cigar().cloned());
    for ((found, forward), reverse) in both.iter().zip(forward?).zip(reverse?) {
        let right = match reverse.score() > forward.score() {
            true => (Strand::Reverse, parts(&reverse)),
            false => (Strand::Forward, parts(&forward)),
        };
        assert_eq!((found.strand(), parts(found)), right);
    }
    assert_eq!(both[3 * 3 + 1].strand(), Strand::Reverse);

    let protein = Aligner::new(&case.backend, &blosum62(), &options)?;
    assert_eq!(
        protein.upload_both_strands(&["ACGT"]).err(),
        Some(Reason::NoStrands.into())
    );
    Ok(())
}

fn scores_pass_sixteen_bits(case: &Case) -> Outcome {
    let len = if case.is_emulated() { 2000 } else { 20_000 };
    for (equal, len) in [
        (40_000 / len, len),
        (align::MAX_COST, align::MAX_SCORE / align::MAX_COST),
    ] {
        let (letters, most) = ("A".repeat(len as usize), align::MAX_COST);
        let found = align::pair(
            &case.backend,
            &letters,
            &letters,
            &uniform(equal as i32, -(most as i32), most, most),
        )?;
        assert_eq!(
            (found.score(), found.cigar().unwrap().to_string()),
            ((equal * len) as i32, format!("{len}M"))
        );
    }
    Ok(())
}

fn random_pairs_have_paths(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(2);
    for (scoring, alphabet) in scorings().into_iter().step_by(case.sized(7, 1)) {
        let pair = |(nth, len): (usize, usize)| {
            let query = random_letters(random, alphabet, len);
            let other_len = random.random_range(1..300);
            let target = match nth % 3 {
                0 => random_letters(random, alphabet, other_len),
                _ => relative(random, alphabet, &query),
            };
            [query, target]
        };
        let lens = [
            1, 2, 7, 31, 32, 33, 64, 127, 128, 129, 255, 256, 257, 511, 512, 513, 700, 1100,
        ];
        let lens = lens.into_iter().step_by(case.sized(4, 1));
        let pairs: Vec<_> = lens.enumerate().map(pair).collect();
        checked(case, &scoring, case.options(), true, &pairs)?;
    }
    Ok(())
}

/// Gaps in the target that span one cut and several, and that end just at one.
fn a_gap_across_the_middle_is_opened_once(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(3);
    let sizes = [
        (200, 100, 200),
        (150, 900, 150),
        (300, 1, 299),
        (299, 2, 299),
        (300, 50, 250),
        (250, 50, 300),
    ];
    let pairs = sizes.map(|(before, gap, after)| {
        let [before, after] = [before, after].map(|len| random_letters(random, b"ACG", len));
        [
            [&before[..], &vec![b'T'; gap], &after].concat(),
            [before, after].concat(),
        ]
    });
    let (found, _) = checked(case, &uniform(10, -10, 40, 1), case.options(), true, &pairs)?;
    for (alignment, (before, gap, after)) in found.iter().zip(sizes) {
        assert_eq!(
            alignment.cigar().unwrap().to_string(),
            format!("{before}M{gap}I{after}M")
        );
    }
    Ok(())
}

fn a_database_is_searched(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(4);
    let queries = [0, 40, 150, 600].map(|len| random_letters(random, RESIDUES, len));
    // More than a GPU has groups of lanes, with a few that dwarf the rest.
    let count = if case.is_gpu() { 3000 } else { 150 };
    let mut target = |nth| {
        random_letters(
            random,
            RESIDUES,
            if nth % 100 == 1 { 1500 } else { nth * 37 % 90 },
        )
    };
    let targets: Vec<_> = (0..count).map(&mut target).collect();
    let mut aligner = Aligner::new(&case.backend, &blosum62(), &Options::default())?;
    let found = aligner.search(&aligner.upload(&queries)?, &aligner.upload(&targets)?, None)?;
    assert_eq!(found.len(), queries.len() * count);
    for (nth, alignment) in found.iter().enumerate() {
        check(
            alignment,
            [&queries[nth / count], &targets[nth % count]],
            &blosum62(),
            false,
        );
    }
    Ok(())
}

/// The target is cut into windows, and the read lies across a cut or beside it.
fn a_read_is_found_in_a_long_target(case: &Case) -> Outcome {
    let target = random_letters(&mut StdRng::seed_from_u64(5), BASES, 30_000);
    let pairs = [0, 4080, 4096, 8150, 29_940].map(|at| {
        [
            [&target[at..at + 25], &target[at + 35..at + 60]].concat(),
            target.clone(),
        ]
    });
    checked(case, &uniform(2, -3, 5, 2), case.options(), true, &pairs).map(drop)
}

fn enqueued_pairs_are_taken_in_order(case: &Case) -> Outcome {
    let (scoring, pair) = (uniform(2, -3, 5, 2), related_pair(8, 100));
    let mut aligner = Aligner::new(&case.backend, &scoring, &Options::default().paths(true))?;
    let both = aligner.upload(&pair)?;
    let places = [(0, 1), (1, 1), (1, 0)];
    aligner.enqueue(&both, &both, &places[..2])?;
    assert!(aligner.enqueue(&both, &both, &[(0, 0), (0, 2)]).is_err());
    aligner.enqueue(&both, &both, &places[2..])?;
    let report = aligner.finish()?;
    assert!(report.launches >= 2 && report == aligner.report());
    assert_eq!(aligner.finish()?.launches, 0);

    // Neither a call that returns its own alignments nor a cancelled one changes those that wait.
    let expected = aligner.pairs(&both, &both, &places, None)?;
    let cancel = &mut |_| ControlFlow::Break(());
    let cancelled = gridstep::watch(cancel, || aligner.enqueue(&both, &both, &places));
    assert_eq!(cancelled, Err(Error::Cancelled));
    aligner.finish()?;
    assert_eq!(aligner.take_alignments(), expected);
    assert_eq!(aligner.take_alignments(), []);
    for (alignment, (query, target)) in expected.iter().zip(places) {
        check(alignment, [&pair[query], &pair[target]], &scoring, true);
    }
    Ok(())
}

fn bad_input_is_named(case: &Case) -> Outcome {
    let mut aligner = Aligner::new(&case.backend, &blosum62(), &Options::default())?;
    let bad_letter = Error::from(Reason::BadLetter {
        sequence: 1,
        position: 2,
        letter: b'1',
    });
    assert_eq!(aligner.upload(&["ARN", "a-1"]).err(), Some(bad_letter));
    let own = aligner.upload(&["ARN"])?;
    let missing = Error::from(Reason::NoSuchSequence {
        pair: 1,
        sequence: 4,
        sequences: 1,
    });
    assert_eq!(
        aligner.pairs(&own, &own, &[(0, 0), (0, 4)], None),
        Err(missing)
    );

    let scoring = uniform(1_000_000, -1, 1, 1);
    let foreign = Aligner::new(&case.backend, &scoring, &Options::default())?.upload(&["ARN"])?;
    assert_eq!(
        aligner.search(&own, &foreign, None),
        Err(Reason::OtherAlphabet.into())
    );
    let too_large = Error::from(Reason::ScoreTooLarge {
        query: 0,
        target: 1,
        bound: 251_000_000,
    });
    assert_eq!(
        align::pair(&case.backend, [b'A'; 251], [b'A'; 300], &scoring),
        Err(too_large)
    );
    assert_eq!(
        Scoring::new(Matrix::blosum62(), 1, 4),
        Err(Reason::BadGaps { open: 1, extend: 4 }.into())
    );
    assert_eq!(
        Matrix::uniform(1, i32::MIN),
        Err(Reason::BadScore {
            score: i32::MIN.into()
        }
        .into())
    );
    Ok(())
}

fn progress_is_told_and_can_cancel(case: &Case) -> Outcome {
    let (scoring, pair) = (uniform(2, -3, 5, 2), related_pair(6, 1500));
    let mut aligner = Aligner::new(
        &case.backend,
        &scoring,
        &Options::default().run(case.options().window(2)),
    )?;
    let both = aligner.upload(&pair)?;
    let cancelled = aligner.pairs(
        &both,
        &both,
        &[(0, 1)],
        Some(&mut |_| ControlFlow::Break(())),
    );
    assert_eq!(cancelled, Err(gridstep::Error::Cancelled));

    let mut fractions = Vec::new();
    let mut note = |progress: Progress| {
        fractions.push(progress.fraction());
        ControlFlow::Continue(())
    };
    let found = aligner.pairs(&both, &both, &[(0, 1)], Some(&mut note))?;
    check(&found[0], [&pair[0], &pair[1]], &scoring, false);
    assert!(
        fractions.len() > 2 && fractions.is_sorted() && fractions.last() > Some(&0.999),
        "{fractions:?}"
    );
    Ok(())
}

fn progress_of_paths_rises_once(case: &Case) -> Outcome {
    let (scoring, [query, target]) = (uniform(2, -3, 5, 2), related_pair(9, 700));
    let mut fractions = Vec::new();
    let mut note = |progress: Progress| {
        fractions.push(progress.fraction());
        ControlFlow::Continue(())
    };
    gridstep::watch(&mut note, || {
        align::pair(&case.backend, query, target, &scoring)
    })?;
    assert!(fractions.is_sorted(), "{fractions:?}");
    assert!(fractions[0] < 0.3 && fractions.last() == Some(&1.0));
    Ok(())
}

fn checking_mode_agrees(case: &Case) -> Outcome {
    let (scoring, pair) = (uniform(2, -3, 5, 2), [related_pair(7, 1200)]);
    for seed in [0, 2] {
        checked(case, &scoring, case.options().checking(seed), false, &pair)?;
    }
    Ok(())
}
