//! Global and semi-global alignments.

use super::oracle::{check_in, random_letters, relative};
use super::{BASES, scorings, uniform};
use crate::harness::{Case, Outcome};
use gridstep::align::{Aligner, Mode, Options, Reason};
use rand::prelude::*;

pub(super) fn every_mode_has_paths(case: &Case) -> Outcome {
    let random = &mut StdRng::seed_from_u64(27);
    // Their scores pass 32,767 on both sides of zero.
    let large = (uniform(90, -120, 200, 70), BASES);
    for (scoring, letters) in scorings()
        .into_iter()
        .step_by(case.sized(4, 1))
        .chain([large])
    {
        let mut pairs = Vec::new();
        for len in [0, 1, 1, 2, 3, 9, 63, 64, 128, 255, 256, 520] {
            let (query, other_len) = (
                random_letters(random, letters, len),
                random.random_range(0..2 * len + 3),
            );
            let [other, overhang] = [other_len, 40].map(|len| random_letters(random, letters, len));
            let overlapping = [relative(random, letters, &query[len / 3..]), overhang].concat();
            pairs.extend([
                [query.clone(), other],
                [query.clone(), overlapping.clone()],
                [overlapping, query],
            ]);
        }
        // Alone, this one is a pipeline.
        let long = random_letters(random, letters, 1100);
        let alone = vec![[relative(random, letters, &long[200..]), long]];
        for mode in [Mode::Global, Mode::SemiGlobal] {
            let options = Options::default()
                .run(case.options())
                .paths(true)
                .mode(mode);
            let mut aligner = Aligner::new(&case.backend, &scoring, &options)?;
            for pairs in [&pairs, &alone] {
                let all = aligner.upload(pairs.as_flattened())?;
                let places = Vec::from_iter((0..pairs.len()).map(|nth| (2 * nth, 2 * nth + 1)));
                for (found, [query, target]) in
                    aligner.pairs(&all, &all, &places, None)?.iter().zip(pairs)
                {
                    check_in(mode, found, [query, target], &scoring, true);
                }
            }
        }
    }
    Ok(())
}

pub(super) fn modes_have_known_paths(case: &Case) -> Outcome {
    let aligner = |mode, scoring| {
        Aligner::new(
            &case.backend,
            &scoring,
            &Options::default().paths(true).mode(mode),
        )
    };
    for (mode, pair, right) in [
        (Mode::Global, ["ACGT", "TTACGTT"], (-4, 0, 0, "2D3M1D1M")),
        (Mode::Global, ["", "ACG"], (-9, 0, 0, "3D")),
        (Mode::SemiGlobal, ["ACGT", "TTACGTT"], (8, 0, 2, "4M")),
        (Mode::SemiGlobal, ["GGGACGT", "ACGTCCC"], (8, 3, 0, "4M")),
        (
            Mode::SemiGlobal,
            ["TACGTACGT", "CCGACGTACGTCC"],
            (13, 0, 2, "9M"),
        ),
    ] {
        let mut aligner = aligner(mode, uniform(2, -3, 5, 2))?;
        let both = aligner.upload(&pair)?;
        let found = aligner.pairs(&both, &both, &[(0, 1)], None)?.remove(0);
        let (start, cigar) = (found.start().unwrap(), found.cigar().unwrap().to_string());
        assert_eq!(
            (found.score(), start.query, start.target, &cigar[..]),
            right,
            "{pair:?}"
        );
    }

    // Two letters give many equally good paths, and every device must take the same.
    let sequences = [700, 650, 90, 3].map(|len: u64| {
        let bit = |at: u64| {
            (at + len)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(at as u32 % 7)
                >> 63
        };
        Vec::from_iter((0..len).map(|at| b"AC"[bit(at) as usize]))
    });
    let mut paths = String::new();
    for &mode in Mode::ALL {
        let mut aligner = aligner(mode, uniform(1, -1, 1, 1))?;
        let all = aligner.upload(&sequences)?;
        for found in aligner.search(&all, &all, None)? {
            paths += &format!(
                "{} {}",
                found.start().unwrap().target,
                found.cigar().unwrap()
            );
        }
    }
    let digest = paths.bytes().fold(0u32, |sum, own| {
        sum.wrapping_mul(31).wrapping_add(own.into())
    });
    assert_eq!(digest, 2_192_160_688);

    let mut costly = aligner(Mode::Global, uniform(1, -1, 1_000_000, 1_000_000))?;
    let all = costly.upload(&sequences)?;
    let (query, target, cost) = (0, 0, 1_400_000_000);
    assert_eq!(
        costly.search(&all, &all, None),
        Err(Reason::GapsTooCostly {
            query,
            target,
            cost
        }
        .into())
    );
    Ok(())
}
