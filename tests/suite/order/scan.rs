//! Prefix sums, against a plain loop.

use super::oracle::{Pattern, needs, scaled};
use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::scan::{self, Scanner};
use gridstep::{Backend, Buffer, Extent};

tests! {
    every_way: [integers_wrap_at_every_length, each_row_is_summed_by_itself],
    once: [long_integers, floats, doubles, wrong_lengths_are_refused],
}

/// The sums of none of the values, of the first, and so on up to all.
fn sums<T: Copy + Default>(values: &[T], add: fn(T, T) -> T) -> Vec<T> {
    let mut sums = vec![T::default()];
    for (done, &value) in values.iter().enumerate() {
        sums.push(add(sums[done], value));
    }
    sums
}

fn integers_wrap_at_every_length(case: &Case) -> Outcome {
    for len in [
        0,
        1,
        2,
        255,
        256,
        257,
        1024,
        1025,
        4096,
        4097,
        scaled(case, 5_000_011),
    ] {
        let values = Pattern::Random.values::<i32>(len);
        let right = sums(&values, i32::wrapping_add);
        let (input, found) = (case.backend.upload(&values)?, case.backend.allocate(len)?);
        let mut scanner = Scanner::new(&case.backend, len, &case.options())?;
        scanner.enqueue_inclusive(&input, &found)?;
        assert!(found.download()? == right[1..], "inclusive, {len}");
        scanner.enqueue_exclusive(&input, &found)?;
        assert!(found.download()? == right[..len], "exclusive, {len}");
        case.assert_ran_as_asked(scanner.finish()?);
    }
    Ok(())
}

fn each_row_is_summed_by_itself(case: &Case) -> Outcome {
    let (long, many) = (scaled(case, 1_000_003), scaled(case, 1000));
    for (count, len) in [
        (0, 5),
        (2, 0),
        (long, 3),
        (many, 256),
        (many, 1025),
        (3, long),
    ] {
        let values = Pattern::Random.values::<i32>(count * len);
        let rows = || {
            values
                .chunks(len.max(1))
                .map(|row| sums(row, i32::wrapping_add))
        };
        let (input, found) = (
            case.backend.upload(&values)?,
            case.backend.allocate(values.len())?,
        );
        let mut scanner = Scanner::of_rows(&case.backend, Extent { count, len }, &case.options())?;
        scanner.enqueue_inclusive(&input, &found)?;
        let right = Vec::from_iter(rows().flat_map(|row| row.into_iter().skip(1)));
        assert!(found.download()? == right, "inclusive, {count} of {len}");
        scanner.enqueue_exclusive(&input, &found)?;
        let right = Vec::from_iter(rows().flat_map(|row| row.into_iter().take(len)));
        assert!(found.download()? == right, "exclusive, {count} of {len}");
    }
    Ok(())
}

fn long_integers(case: &Case) -> Outcome {
    needs::<u64>(case)?;
    let values = Pattern::Random.values::<u64>(scaled(case, 2_000_003));
    assert!(scan::inclusive(&case.backend, &values)? == sums(&values, u64::wrapping_add)[1..]);
    Ok(())
}

/// Small whole numbers, whose sums are exact in any order.
fn small<T: From<i8>>(len: usize) -> Vec<T> {
    (Pattern::Random.values::<i32>(len).into_iter())
        .map(|value| T::from(value as i8 % 9))
        .collect()
}

fn floats(case: &Case) -> Outcome {
    let mut values = small::<f32>(scaled(case, 1_000_003));
    // What comes later must not reach the sums before it.
    values.push(f32::INFINITY);
    let right = sums(&values, |sum, value| sum + value);
    assert!(scan::exclusive(&case.backend, &values)? == right[..values.len()]);
    Ok(())
}

fn doubles(case: &Case) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")?;
    let values = small::<f64>(scaled(case, 1_000_003));
    assert!(
        scan::inclusive(&case.backend, &values)? == sums(&values, |sum, value| sum + value)[1..]
    );
    Ok(())
}

fn wrong_lengths_are_refused(case: &Case) -> Outcome {
    let (backend, options) = (&case.backend, case.options());
    let too_long = Scanner::<u32>::new(backend, 1 << 32, &options).unwrap_err();
    assert!(too_long.to_string().contains("from 0 to 4000000000"));
    let mut scanner = Scanner::<u32>::new(backend, 3, &options)?;
    let short = scanner.enqueue_inclusive(&backend.upload(&[1, 2, 3])?, &backend.allocate(2)?);
    assert!(
        short
            .unwrap_err()
            .to_string()
            .contains("sums has 2 elements, and needs 3")
    );
    Ok(())
}
