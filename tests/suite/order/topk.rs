//! Top-K by each method.

use super::oracle::{
    Number, Pattern, along_each_axis, assert_gathered, assert_ranked, compare, needs, scaled,
    split, stable_order, uneven,
};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::topk::{self, Method, Options, Reason, Rows, Selector};
use gridstep::{Backend, Buffer, f16};
use gridstep::{Extent, Strides};
use rand::prelude::*;

tests! {
    every_way: [every_pattern_by_both_methods],
    once: [
        known_cases,
        every_k,
        random_shapes: Slow,
        unsorted_and_with_ties_waived,
        many_rows,
        ragged_rows,
        strided_rows,
        rows_along_each_axis,
        halves_that_are_nearly_all_infinite: Slow,
        doubles: Slow,
        integers: Full,
        a_selector_is_reused_by_several_threads,
        a_recording_replays,
        checking_mode_finds_no_fault: Full,
        a_row_of_over_two_billion,
        wrong_requests_are_refused,
    ],
}

fn forced(case: &Case) -> [Options; 2] {
    [Method::Air, Method::GridSelect]
        .map(|method| Options::default().run(case.options()).method(method))
}

fn check<T: Number>(
    case: &Case,
    (rows, input): (&Rows, &[T]),
    k: usize,
    options: &Options,
    smallest: bool,
) -> Outcome {
    let options = options.clone().smallest(smallest);
    let found = topk::select_rows(&case.backend, rows, input, k, &options)?;
    assert_ranked(&found, (rows, input), k, !smallest, options);
    Ok(())
}

fn every_pattern_by_both_methods(case: &Case) -> Outcome {
    let (backend, rows) = (&case.backend, Rows::single(scaled(case, 3_000_017)));
    for options in forced(case) {
        for pattern in Pattern::ALL {
            let input = pattern.values::<f32>(rows.elements());
            check(case, (&rows, &input), 50, &options, false)?;
            check(case, (&rows, &input), 1, &options, true)?;
            check(case, (&rows, &input), 600, &options, true)?;
        }
        let mut selector = Selector::new(backend, &rows, 50, &options.smallest(true))?;
        let input = backend.upload(&Pattern::Random.values::<f32>(rows.elements()))?;
        selector.enqueue(&input, &backend.allocate(50)?, &backend.allocate(50)?)?;
        let report = selector.finish()?;
        case.assert_ran_as_asked(report);
        // Right answers would hide a sample or buckets that never serve.
        assert!(
            report.phases <= 3 || case.is_emulated() || has_little_local_memory(case),
            "{report:?}"
        );
    }
    Ok(())
}

fn known_cases(case: &Case) -> Outcome {
    const LOW: f32 = f32::NEG_INFINITY;
    let known: [(&[f32], &[u32]); 7] = [
        (&[LOW, 7., LOW, LOW], &[1, 0, 2]),
        (&[5., 9., 5., 9., 5.], &[1, 3, 0]),
        (&[5., 9., 5., 9., 5.], &[1, 3]),
        (&[2., 8., 5.], &[1, 2, 0]),
        (
            &[f32::INFINITY, -f32::NAN, -0., 0., f32::NAN],
            &[1, 4, 0, 2],
        ),
        (&[3.], &[]),
        (&[], &[]),
    ];
    for (input, right) in known {
        assert_eq!(
            topk::largest(&case.backend, input, right.len())?.indices,
            right
        );
        for options in forced(case) {
            let rows = Rows::single(input.len());
            let found = topk::select_rows(&case.backend, &rows, input, right.len(), &options)?;
            assert_eq!(found.indices, right);
        }
    }
    assert_eq!(
        topk::smallest(&case.backend, &[2f32, 8., 5.], 2)?.values,
        [2., 5.]
    );
    Ok(())
}

/// As WebGPU's least, which has no room for buckets or long lists.
fn has_little_local_memory(case: &Case) -> bool {
    case.limits().local_bytes <= 16 << 10
}

fn every_k(case: &Case) -> Outcome {
    let len = if case.is_gpu() { 1_000_003 } else { 40_003 };
    let (rows, [air, grid_select]) = (Rows::single(len), forced(case));
    for pattern in [Pattern::Random, Pattern::SameLeadingBits] {
        let input = pattern.values::<f32>(len);
        for k in [2, 64, 257, 900, 2048, 4097, len / 16, len / 2, len - 1, len] {
            check(case, (&rows, &input), k, &air, k % 2 == 0)?;
            check(case, (&rows, &input), k, &Options::default(), k % 2 == 1)?;
        }
        for k in [
            2,
            64,
            if has_little_local_memory(case) {
                512
            } else {
                1024
            },
        ] {
            check(case, (&rows, &input), k, &grid_select, false)?;
        }
    }
    Ok(())
}

fn random_shapes(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(23);
    for _ in 0..scaled(case, 100).max(25) {
        let count = [1, 1, 2, 7, 40][rng.random_range(0..5)];
        let len = (scaled(case, 2_000_000) as f64 / count as f64).powf(rng.random_range(0.3..1.0))
            as usize;
        let k = (len as f64).powf(rng.random_range(0.0..1.0)) as usize;
        let rows = Rows::uniform(Extent { count, len });
        let input = Pattern::ALL[rng.random_range(0..6)].values::<f32>(rows.elements());
        let [air, grid_select] = forced(case);
        check(case, (&rows, &input), k, &air, rng.random())?;
        check(case, (&rows, &input), k.min(64), &grid_select, rng.random())?;
    }
    Ok(())
}

fn unsorted_and_with_ties_waived(case: &Case) -> Outcome {
    let len = scaled(case, 1_600_000);
    let unsorted = Options::default().method(Method::Air).sorted(false);
    for (pattern, count) in Pattern::ALL
        .into_iter()
        .zip([1, 1, 2, 1, 1, 3])
        .chain([(Pattern::FewValued, 200)])
    {
        let rows = Rows::uniform(Extent {
            count,
            len: len / count,
        });
        let input = pattern.values::<f32>(rows.elements());
        for (k, waives) in [
            (30, true),
            (len / count / 3, false),
            (len / count / 3, true),
        ] {
            let options = unsorted.clone().waive_ties(waives);
            let found = topk::select_rows(&case.backend, &rows, &input, k, &options)?;
            for ((values, indices), row) in found.by_row().zip(split(&rows, &input)) {
                assert_gathered(row, values, indices);
                let value = |index: &u32| &row[*index as usize];
                let mut found = indices.to_vec();
                found.sort_by(|one, other| compare(value(other), value(one)).then(one.cmp(other)));
                found.dedup();
                let right = &stable_order(row, true)[..k];
                let is_as_good = |(found, right)| {
                    found == right || (waives && compare(value(found), value(right)).is_eq())
                };
                assert!(
                    found.len() == k && found.iter().zip(right).all(is_as_good),
                    "{pattern:?}, k {k}, {options:?}"
                );
            }
        }
    }
    Ok(())
}

fn rows_along_each_axis(case: &Case) -> Outcome {
    for (rows, input, packed) in along_each_axis() {
        for &method in Method::ALL {
            let options = Options::default().run(case.options()).method(method);
            let found = topk::select_rows(&case.backend, &rows, &input, 4, &options)?;
            assert_ranked(&found, (&rows, &packed), 4, true, (&rows, method));
        }
    }
    Ok(())
}

fn many_rows(case: &Case) -> Outcome {
    let input = Pattern::FewValued.values::<f32>(70_001 * 6);
    check(
        case,
        (
            &Rows::uniform(Extent {
                count: 70_001,
                len: 6,
            }),
            &input,
        ),
        2,
        &Options::default(),
        false,
    )?;
    let mut shapes = vec![
        (0, 9, 12),
        (scaled(case, 256), 12_826, 50),
        (scaled(case, 2000), 3000, 60),
    ];
    shapes.extend(case.is_gpu().then_some((70_001, 6, 2)));
    for (count, len, k) in shapes {
        let (rows, input) = (
            Rows::uniform(Extent { count, len }),
            Pattern::Random.values::<f32>(count * len),
        );
        for options in forced(case) {
            check(case, (&rows, &input), k, &options, false)?;
        }
    }
    Ok(())
}

fn ragged_rows(case: &Case) -> Outcome {
    let rows = uneven(case);
    let input = Pattern::SameLeadingBits.values::<f32>(rows.elements());
    let [air, grid_select] = forced(case);
    for (options, k) in [
        (&air, 20),
        (&air, 4500),
        (&grid_select, 20),
        (&Options::default(), 64),
    ] {
        check(case, (&rows, &input), k, options, false)?;
    }
    Ok(())
}

fn strided_rows(case: &Case) -> Outcome {
    let (columns, len) = (3, 20_000);
    let matrix = Pattern::Random.values::<f32>(columns * len);
    let transposed: Vec<f32> = (0..matrix.len())
        .map(|at| matrix[at % len * columns + at / len])
        .collect();
    for options in forced(case) {
        let rows = Rows::strided(
            Extent {
                count: columns,
                len,
            },
            Strides {
                row: 1,
                element: columns,
            },
        );
        let found = topk::select_rows(&case.backend, &rows, &matrix, 9, &options)?;
        assert_ranked(
            &found,
            (
                &Rows::uniform(Extent {
                    count: columns,
                    len,
                }),
                &transposed,
            ),
            9,
            true,
            options,
        );
    }
    Ok(())
}

fn halves_that_are_nearly_all_infinite(case: &Case) -> Outcome {
    needs::<f16>(case)?;
    let mut input = Pattern::Random.values::<f16>(255_616);
    for (index, value) in input.iter_mut().enumerate() {
        *value = if index % 2003 == 0 {
            *value
        } else {
            f16::INFINITY
        };
    }
    for options in forced(case) {
        check(
            case,
            (&Rows::single(input.len()), &input),
            129,
            &options,
            false,
        )?;
        check(
            case,
            (&Rows::single(input.len()), &input),
            129,
            &options,
            true,
        )?;
    }
    Ok(())
}

fn check_type<T: Number>(case: &Case) -> Outcome {
    needs::<T>(case)?;
    let rows = Rows::single(scaled(case, 1_200_000));
    for pattern in Pattern::ALL {
        let (input, [air, grid_select]) = (pattern.values::<T>(rows.elements()), forced(case));
        check(case, (&rows, &input), 60, &grid_select, true)?;
        check(case, (&rows, &input), 60, &air, false)?;
        check(case, (&rows, &input), rows.elements() / 5, &air, true)?;
    }
    Ok(())
}

fn doubles(case: &Case) -> Outcome {
    check_type::<f64>(case)
}

fn integers(case: &Case) -> Outcome {
    check_type::<i32>(case)
}

fn a_selector_is_reused_by_several_threads(case: &Case) -> Outcome {
    let (backend, len) = (&case.backend, 50_000);
    let select = |options: Options| -> Outcome {
        let mut selector = Selector::<f32>::new(backend, &Rows::single(len), 40, &options)?;
        let (values, indices) = (backend.allocate(40)?, backend.allocate(40)?);
        for pattern in Pattern::ALL {
            let given = pattern.values::<f32>(len);
            let input = backend.upload(&given)?;
            selector.enqueue(&input, &values, &indices)?;
            assert_eq!(indices.download()?, stable_order(&given, true)[..40]);
            assert_gathered(&given, &input.download()?, &Vec::from_iter(0..len as u32));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = forced(case).map(|options| scope.spawn(|| select(options)));
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

fn a_recording_replays(case: &Case) -> Outcome {
    let mut runner = gridstep::Runner::new(&case.backend, &case.options())?;
    let (backend, len, [air, _]) = (&case.backend, 50_000, forced(case));
    let (input, indices) = (backend.upload(&vec![7f32; len])?, backend.allocate(40)?);
    let mut selector = Selector::new(backend, &Rows::single(len), 40, &air)?;
    let recording =
        runner.record(|_| selector.enqueue(&input, &backend.allocate(40)?, &indices))?;
    let given = Pattern::Random.values::<f32>(len);
    input.upload(&given)?;
    runner.replay(&recording)?;
    assert_eq!(indices.download()?, stable_order(&given, true)[..40]);
    Ok(())
}

fn checking_mode_finds_no_fault(case: &Case) -> Outcome {
    skip_unless(
        !case.is_emulated(),
        "one block would take too many loop turns",
    )?;
    let rows = Rows::single(100_000);
    for options in forced(case) {
        for (seed, pattern) in [Pattern::Random, Pattern::Constant].into_iter().enumerate() {
            let options = options.clone().run(case.options().checking(seed as u64));
            check(
                case,
                (&rows, &pattern.values::<f32>(100_000)),
                60,
                &options,
                false,
            )?;
        }
    }
    Ok(())
}

fn a_row_of_over_two_billion(case: &Case) -> Outcome {
    let (len, limits) = ((1 << 31) + 100_000, case.limits());
    let has_room = case.is_gpu() && limits.int16 && limits.buffer_bytes > 4 * len as u64;
    skip_unless(has_room, "it takes a GPU with a buffer of 9 GB")?;
    let mut given = vec![f16::ONE; len];
    let right = [len - 1, 5, 1 << 31, 0].map(|index| index as u32);
    for (rank, index) in right[..3].iter().enumerate() {
        given[*index as usize] = f16::from_f32(9.0 - rank as f32);
    }
    let (backend, input) = (&case.backend, case.backend.upload(&given)?);
    for options in forced(case) {
        let indices = backend.allocate(4)?;
        let mut selector = Selector::new(backend, &Rows::single(len), 4, &options)?;
        selector.enqueue(&input, &backend.allocate(4)?, &indices)?;
        assert_eq!(indices.download()?, right);
    }
    Ok(())
}

fn wrong_requests_are_refused(case: &Case) -> Outcome {
    let (backend, [air, grid_select]) = (&case.backend, forced(case));
    let refusal = |len, k, options| {
        Selector::<f32>::new(backend, &Rows::single(len), k, options).unwrap_err()
    };
    assert_eq!(
        refusal(3, 4, &air),
        Reason::TooFewValues { k: 4, len: 3 }.into()
    );
    assert!(matches!(
        refusal(9000, 2049, &grid_select).reason(),
        Some(Reason::Unsuited { k: 2049, .. })
    ));
    assert!(
        refusal(1 << 32, 1, &air)
            .to_string()
            .contains("from 0 to 4000000000")
    );
    assert!(
        refusal(3 << 30, 3 << 30, &air)
            .to_string()
            .contains("a sorted k must be")
    );
    let short = topk::select_rows(
        backend,
        &Rows::uniform(Extent { count: 2, len: 3 }),
        &[1f32; 5],
        1,
        &air,
    );
    assert_eq!(
        short.unwrap_err().to_string(),
        "input has 5 elements, and needs 6"
    );
    Ok(())
}
