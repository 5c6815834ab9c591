//! Sorts of keys, indices and pairs.

use super::oracle::{
    Number, Pattern, along_each_axis, assert_gathered, assert_ranked, needs, scaled, stable_order,
    uneven,
};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::Error;
use gridstep::sort::{self, Indices, Method, Options, Rows, Sorter};
use gridstep::{Backend, Buffer, bf16, f16, topk};
use gridstep::{Extent, Strides};

tests! {
    every_way: [every_pattern_by_both_methods, large_inputs],
    once: [
        large_inputs_of_wide_values: Slow,
        known_cases,
        lengths_around_every_tile,
        many_rows,
        short_rows_of_every_length,
        skewed_keys,
        ragged_rows,
        rows_along_each_axis,
        halves: Slow,
        brain_floats: Full,
        doubles: Slow,
        integers: Full,
        long_integers: Full,
        keys_alone_and_indices_alone: Slow,
        indices_of_64_bits,
        pairs,
        pairs_of_unlike_sizes: Slow,
        a_sorter_is_reused_and_leaves_its_input,
        a_recording_replays,
        checking_mode_finds_no_fault: Slow,
        wrong_shapes_are_refused,
    ],
}

fn forced(case: &Case) -> impl Iterator<Item = Options> {
    (Method::ALL.iter()).map(|&method| Options::default().run(case.options()).method(method))
}

fn check<T: Number>(
    case: &Case,
    rows: &Rows,
    pattern: Pattern,
    options: Options,
    descends: bool,
) -> Outcome {
    let (keys, options) = (
        pattern.values::<T>(rows.elements()),
        options.descending(descends),
    );
    let found = sort::sort_rows(&case.backend, rows, &keys, &options)?;
    assert_ranked(
        &found,
        (rows, &keys),
        usize::MAX,
        descends,
        (pattern, options),
    );
    Ok(())
}

fn every_pattern_by_both_methods(case: &Case) -> Outcome {
    let rows = Rows::single(scaled(case, 600_011));
    for options in forced(case) {
        for (number, pattern) in Pattern::ALL.into_iter().enumerate() {
            check::<f32>(case, &rows, pattern, options.clone(), number % 2 == 1)?;
        }
        let keys = case
            .backend
            .upload(&Pattern::Random.values::<f32>(rows.elements()))?;
        let mut sorter = Sorter::<f32, Indices>::new(&case.backend, &rows, &options)?;
        sorter.enqueue_argsort(&keys, &case.backend.allocate(keys.len())?)?;
        case.assert_ran_as_asked(sorter.finish()?);
    }
    Ok(())
}

/// They move by whole sectors, or by tiles: on an emulated GPU the shorter ones, and on a real one if it has little local memory.
fn large_inputs(case: &Case) -> Outcome {
    let len = if case.is_gpu() { 8_400_017 } else { 70_001 };
    let options = Options::default().run(case.options());
    let ragged = Rows::ragged(&[len / 3, len / 4 + 999, len / 3 - 1]);
    for (rows, pattern) in [
        (Rows::single(len), Pattern::Random),
        (Rows::single(len / 2), Pattern::Random),
        (ragged, Pattern::FewValued),
    ] {
        check::<f32>(case, &rows, pattern, options.clone(), rows.count() == 1)?;
    }

    for len in [len, 2 * len] {
        let mut keys = Pattern::Random.values::<u32>(len);
        let (input, sorted) = (case.backend.upload(&keys)?, case.backend.allocate(len)?);
        Sorter::<u32>::new(&case.backend, &Rows::single(len), &options)?
            .enqueue(&input, &sorted)?;
        keys.sort_unstable();
        assert!(sorted.download()? == keys);
    }
    Ok(())
}

/// Rows of an odd length start anywhere in a sector.
fn large_inputs_of_wide_values(case: &Case) -> Outcome {
    needs::<f64>(case)?;
    let len = if case.is_gpu() { 500_001 } else { 15_001 };
    let rows = Rows::uniform(Extent { count: 3, len });
    (Pattern::ALL.into_iter())
        .try_for_each(|pattern| check::<f64>(case, &rows, pattern, Options::default(), false))
}

fn indices_of_64_bits(case: &Case) -> Outcome {
    needs::<i64>(case)?;
    let (backend, len, k) = (&case.backend, 9000, 40);
    let (keys, rows) = (Pattern::Random.values::<f32>(len), Rows::single(len));
    let right = Vec::from_iter(stable_order(&keys, true).into_iter().map(i64::from));
    let (input, sorted) = (backend.upload(&keys)?, backend.allocate(len)?);
    let (indices, alone) = (
        backend.upload(&vec![-1; len])?,
        backend.upload(&vec![-1; len])?,
    );
    let mut sorter =
        Sorter::<f32, Indices>::new(backend, &rows, &Options::default().descending(true))?;
    sorter.enqueue_wide(&input, &sorted, &indices)?;
    sorter.enqueue_argsort_wide(&input, &alone)?;
    assert!(indices.download()? == right && alone.download()? == right);

    let (best, indices) = (backend.allocate(k)?, backend.upload(&vec![-1; k])?);
    topk::Selector::new(backend, &rows, k, &Default::default())?
        .enqueue_wide(&input, &best, &indices)?;
    assert_eq!(indices.download()?, right[..k]);
    Ok(())
}

fn known_cases(case: &Case) -> Outcome {
    let indices = |keys: &[f32], options: &Options| {
        sort::sort_rows(&case.backend, &Rows::single(keys.len()), keys, options)
            .map(|found| found.indices)
    };
    for options in forced(case) {
        let nans = [-f32::NAN, 1.0, f32::NAN, f32::NEG_INFINITY];
        assert_eq!(indices(&nans, &options)?, [3, 1, 0, 2]);
        assert_eq!(
            indices(&nans, &options.clone().descending(true))?,
            [0, 2, 1, 3]
        );
        assert_eq!(indices(&[0.0, -0.0, 0.0], &options)?, [0, 1, 2]);
        for len in [1025, 8193, 32_000] {
            let falling = Vec::from_iter((0..len).rev());
            let ramp = Vec::from_iter(falling.iter().map(|&step| step as f32));
            assert!(indices(&ramp, &options)? == falling, "a ramp of {len}");
        }
        let transposed = Rows::strided(Extent { count: 2, len: 2 }, Strides { row: 1, element: 2 });
        let found = sort::sort_rows(&case.backend, &transposed, &[4f32, 1., 3., 2.], &options)?;
        assert_eq!(
            (found.values, found.indices),
            (vec![3., 4., 1., 2.], vec![1, 0, 0, 1])
        );
    }
    Ok(())
}

fn lengths_around_every_tile(case: &Case) -> Outcome {
    let around = (3..=if case.is_gpu() { 21 } else { 13 })
        .flat_map(|log| [(1 << log) - 1, 1 << log, (1 << log) + 1]);
    for len in [0, 1, 2].into_iter().chain(around) {
        for options in forced(case) {
            let pattern = [Pattern::FewValued, Pattern::Random][len % 2];
            check::<f32>(case, &Rows::single(len), pattern, options, len % 3 == 0)?;
        }
    }
    Ok(())
}

fn rows_along_each_axis(case: &Case) -> Outcome {
    for (rows, keys, packed) in along_each_axis() {
        for options in forced(case) {
            let found = sort::sort_rows(&case.backend, &rows, &keys, &options)?;
            assert_ranked(
                &found,
                (&rows, &packed),
                usize::MAX,
                false,
                (&rows, options),
            );
        }
    }
    Ok(())
}

fn many_rows(case: &Case) -> Outcome {
    check::<f32>(
        case,
        &Rows::uniform(Extent {
            count: 70_001,
            len: 5,
        }),
        Pattern::FewValued,
        Options::default(),
        false,
    )?;
    let mut shapes = vec![
        (0, 9),
        (9, 0),
        (300, 1),
        (37, 100),
        (5, 9001),
        (scaled(case, 600), 4500),
    ];
    shapes.extend(case.is_gpu().then_some((70_001, 5)));
    for (count, len) in shapes {
        for options in forced(case) {
            check::<f32>(
                case,
                &Rows::uniform(Extent { count, len }),
                Pattern::Random,
                options,
                true,
            )?;
        }
    }
    Ok(())
}

/// Both forms of a sort, since keys alone may take other paths.
fn check_with_and_without_indices<T: Number>(case: &Case, rows: &Rows, keys: &[T]) -> Outcome {
    let descends = keys.len() % 2 == 1;
    let options = Options::default().descending(descends);
    let found = sort::sort_rows(&case.backend, rows, keys, &options)?;
    assert_ranked(&found, (rows, keys), usize::MAX, descends, rows);
    let (input, sorted) = (
        case.backend.upload(keys)?,
        case.backend.allocate(keys.len())?,
    );
    Sorter::<T>::new(&case.backend, rows, &options)?.enqueue(&input, &sorted)?;
    let words = |values: Vec<T>| values.into_iter().map(T::word);
    assert!(
        words(sorted.download()?).eq(words(found.values)),
        "{rows:?}"
    );
    Ok(())
}

fn short_rows_of_every_length(case: &Case) -> Outcome {
    let uniform = (1..=34).chain([127, 1000, 4096, 4097]);
    let uniform = uniform.map(|len| Rows::uniform(Extent { count: 19, len }));
    for rows in uniform.chain([Rows::ragged(&Vec::from_iter(0..200))]) {
        // Negative zeros and NaNs have bits that their keys lack. Whole numbers have none.
        let special = Pattern::FewValued.values::<f32>(rows.elements());
        let whole = Pattern::Random.values::<i32>(rows.elements());
        let whole = Vec::from_iter(whole.into_iter().map(|own| (own % 1000) as f32));
        check_with_and_without_indices(case, &rows, &special)?;
        check_with_and_without_indices(case, &rows, &whole)?;
    }
    Ok(())
}

fn skewed_keys(case: &Case) -> Outcome {
    needs::<u64>(case)?;
    let skews: [fn(u64) -> u64; 4] = [
        |word| word >> (word % 64),
        |word| {
            if word % 50_000 == 0 {
                word
            } else {
                word % 3000
            }
        },
        |word| if word % 10 == 0 { word } else { 1 << 40 },
        |word| word & 0x0101_0101_0101_0101,
    ];
    for (count, len) in [(1, scaled(case, 3_200_001)), (3, 9000), (24, 300)] {
        let words = Pattern::Random.values::<u64>(count * len);
        for skew in skews {
            let keys = Vec::from_iter(words.iter().copied().map(skew));
            check_with_and_without_indices(case, &Rows::uniform(Extent { count, len }), &keys)?;
        }
    }
    Ok(())
}

fn ragged_rows(case: &Case) -> Outcome {
    for options in forced(case).chain([Options::default()]) {
        check::<f32>(
            case,
            &uneven(case),
            Pattern::SameLeadingBits,
            options,
            false,
        )?;
    }
    Ok(())
}

fn check_type<T: Number>(case: &Case) -> Outcome {
    needs::<T>(case)?;
    let rows = Rows::uniform(Extent {
        count: 2,
        len: scaled(case, 300_001),
    });
    for options in forced(case) {
        for (pattern, descends) in [
            (Pattern::Random, false),
            (Pattern::FewValued, false),
            (Pattern::FewValued, true),
        ] {
            check::<T>(case, &rows, pattern, options.clone(), descends)?;
        }
    }
    Ok(())
}

fn halves(case: &Case) -> Outcome {
    check_type::<f16>(case)
}

fn brain_floats(case: &Case) -> Outcome {
    check_type::<bf16>(case)
}

fn doubles(case: &Case) -> Outcome {
    check_type::<f64>(case)
}

fn integers(case: &Case) -> Outcome {
    check_type::<i32>(case)?;
    check_type::<u32>(case)
}

fn long_integers(case: &Case) -> Outcome {
    check_type::<i64>(case)?;
    check_type::<u64>(case)
}

fn keys_alone_and_indices_alone(case: &Case) -> Outcome {
    for len in [0, 50, scaled(case, 3_000_000)] {
        let keys = Pattern::Random.values::<u32>(len);
        let right = stable_order(&keys, false);
        assert_gathered(&keys, &sort::sort(&case.backend, &keys)?, &right);
        assert!(sort::argsort(&case.backend, &keys)? == right);
    }
    Ok(())
}

fn check_pairs<K: Number, V: Number>(case: &Case) -> Outcome {
    needs::<K>(case)?;
    needs::<V>(case)?;
    for len in [50, scaled(case, 500_000)] {
        let (keys, values) = (
            Pattern::FewValued.values::<K>(len),
            Pattern::Random.values::<V>(len),
        );
        let (sorted_keys, sorted_values) = sort::sort_pairs(&case.backend, &keys, &values)?;
        let right = stable_order(&keys, false);
        assert_gathered(&keys, &sorted_keys, &right);
        assert_gathered(&values, &sorted_values, &right);
    }
    Ok(())
}

fn pairs(case: &Case) -> Outcome {
    check_pairs::<u32, f32>(case)
}

fn pairs_of_unlike_sizes(case: &Case) -> Outcome {
    check_pairs::<f32, u64>(case)?;
    check_pairs::<i64, f16>(case)
}

fn a_sorter_is_reused_and_leaves_its_input(case: &Case) -> Outcome {
    let (backend, len) = (&case.backend, scaled(case, 400_000));
    let (sorted, indices) = (backend.allocate(len)?, backend.allocate(len)?);
    for (options, &method) in forced(case).zip(Method::ALL) {
        let mut sorter = Sorter::<f32, Indices>::new(backend, &Rows::single(len), &options)?;
        assert_eq!(sorter.method(), Some(method));
        for pattern in [Pattern::Random, Pattern::Constant, Pattern::Reversed] {
            let keys = pattern.values::<f32>(len);
            let input = backend.upload(&keys)?;
            sorter.enqueue(&input, &sorted, &indices)?;
            assert!(indices.download()? == stable_order(&keys, false));
            assert_gathered(&keys, &input.download()?, &Vec::from_iter(0..len as u32));
        }
    }
    Ok(())
}

fn a_recording_replays(case: &Case) -> Outcome {
    let mut runner = gridstep::Runner::new(&case.backend, &case.options())?;
    let (backend, len) = (&case.backend, 20_000);
    let (input, sorted) = (backend.upload(&vec![7; len])?, backend.allocate(len)?);
    let mut sorter = Sorter::<u32>::new(backend, &Rows::single(len), &Options::default())?;
    let recording = runner.record(|_| sorter.enqueue(&input, &sorted))?;
    let keys = Pattern::Random.values::<u32>(len);
    input.upload(&keys)?;
    runner.replay(&recording)?;
    assert_gathered(&keys, &sorted.download()?, &stable_order(&keys, false));
    Ok(())
}

fn checking_mode_finds_no_fault(case: &Case) -> Outcome {
    skip_unless(
        !case.is_emulated(),
        "one block would take too many loop turns",
    )?;
    for (seed, options) in forced(case).enumerate() {
        let options = options.run(case.options().checking(seed as u64));
        check::<f32>(case, &Rows::single(20_000), Pattern::Random, options, false)?;
    }
    Ok(())
}

fn wrong_shapes_are_refused(case: &Case) -> Outcome {
    let (backend, options) = (&case.backend, Options::default());
    let refusal = |rows: Rows| {
        Sorter::<f32>::new(backend, &rows, &options)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(Rows::single((1 << 31) + 1)).contains("values must be from 0 to 2000000000"));
    assert!(
        refusal(Rows::uniform(Extent {
            count: usize::MAX,
            len: 0
        }))
        .contains("the number of rows")
    );
    assert!(refusal(Rows::ragged(&[usize::MAX, 2])).contains("the number of values"));
    assert!(
        refusal(Rows::strided(
            Extent { count: 3, len: 3 },
            Strides {
                row: usize::MAX,
                element: 1
            }
        ))
        .contains("the strides span")
    );

    let wrong = |array, len, needed| Error::WrongLength { array, len, needed };
    let short = sort::sort_rows(
        backend,
        &Rows::strided(Extent { count: 2, len: 2 }, Strides { row: 3, element: 1 }),
        &[1u32; 4],
        &options,
    );
    assert_eq!(short, Err(wrong("keys", 4, 5)));
    assert_eq!(
        sort::sort_pairs(backend, &[1u32, 2], &[1u32]),
        Err(wrong("values", 1, 2))
    );
    let mut sorter = Sorter::<u32>::new(backend, &Rows::single(4), &options)?;
    let keys = backend.upload(&[4, 3, 2, 1])?;
    assert_eq!(
        sorter.enqueue(&keys, &backend.allocate(5)?),
        Err(wrong("sorted_keys", 5, 4))
    );
    assert_eq!(
        sorter.enqueue(&keys, &keys),
        Err(gridstep::Error::AliasedBuffer)
    );
    Ok(())
}
