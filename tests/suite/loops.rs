//! The loops that share indices among lanes. However they are rewritten, they do what the plain loop does.

use crate::harness::{Case, Outcome, tests};
use gridstep::collective::{Max, Min};
use gridstep::loops::overlapped;
use gridstep::prelude::*;
use gridstep::{Error, Rule};

tests! {
    every_way: [every_index_comes_once, several_reductions_agree_in_every_phase],
    once: [
        a_box_has_every_cell_once,
        turns_that_depend_on_each_other_keep_their_order,
        an_overlapped_loop_adds_in_order,
        an_index_out_of_range_is_still_found,
        a_loaded_index_is_checked,
        a_guard_keeps_an_index_in_range,
        a_sum_of_floats_is_the_same_in_every_run,
        the_default_shape_runs_a_kernel_of_many_registers: Slow,
        a_broken_rule_is_named,
        a_break_in_a_box_is_refused,
    ],
}

#[program]
fn visit<G: Grid>(visits: &mut [u32], owners: &mut [u32], len: usize, at: &Step) {
    for index in at.share::<G>(len) {
        visits[index] += index as u32;
        owners[index] = at.block;
    }
}

fn every_index_comes_once(case: &Case) -> Outcome {
    let (backend, shape) = (&case.backend, Shape::new(case.blocks(), case.lanes(), 3));
    let all = (shape.blocks * shape.lanes) as usize;
    for len in [0, 1, all - 1, all + 1, 4 * all, 9 * all + 5, 5000] {
        let job = Visit {
            visits: &mut backend.upload(&vec![1; len + 1])?,
            owners: &mut backend.upload(&vec![u32::MAX; len + 1])?,
            len,
            shape,
        };
        backend.run(&job, &case.options())?;
        let right = (0..len as u32).map(|index| 1 + 3 * index).chain([1]);
        assert!(job.visits.download()?.into_iter().eq(right), "{len}");
        assert!(job.owners.download()?.is_sorted(), "{len}");
    }
    Ok(())
}

/// `ends` has the start and the end of each axis, in a cube of this side.
#[program]
fn mark<G: Grid>(
    cube: &mut [u32],
    ends: &[u32],
    side: usize,
    #[comptime] is_flat: bool,
    at: &Step,
) {
    let (top, bottom, left, right) = (
        ends[2] as usize,
        ends[3] as usize,
        ends[4] as usize,
        ends[5] as usize,
    );
    if comptime!(is_flat) {
        for (row, column) in at.share_2d::<G>(top..bottom, left..right) {
            cube[row * side + column] += 1;
        }
    } else {
        for (layer, row, column) in
            at.share_3d::<G>(ends[0] as usize..ends[1] as usize, top..bottom, left..right)
        {
            cube[(layer * 20 + row) * side + column] += 1;
        }
    }
}

fn a_box_has_every_cell_once(case: &Case) -> Outcome {
    let (backend, side) = (&case.backend, 400);
    let boxes = [
        [0, 1, 0, 20, 0, 400],
        [1, 4, 3, 16, 33, 399],
        [2, 5, 19, 20, 7, 8],
        [0, 5, 1, 18, 5, 22],
        [0, 5, 9, 4, 0, 9],
    ];
    for (ends, is_flat) in boxes
        .into_iter()
        .flat_map(|ends| [(ends, true), (ends, false)])
    {
        let job = Mark {
            cube: &mut backend.upload(&vec![0; 5 * 20 * side])?,
            ends: &backend.upload(&ends)?,
            side,
            is_flat,
            shape: Shape::new(3, case.lanes(), 1),
        };
        backend.run(&job, &case.options())?;
        let layers = if is_flat { 0..1 } else { ends[0]..ends[1] };
        for (cell, visits) in (0..).zip(job.cube.download()?) {
            let is_inside = layers.contains(&(cell / 8000))
                && (ends[2]..ends[3]).contains(&(cell / 400 % 20))
                && (ends[4]..ends[5]).contains(&(cell % 400));
            assert_eq!(visits, u32::from(is_inside), "cell {cell} of {ends:?}");
        }
    }
    Ok(())
}

/// With one block, a lane's turns are `lanes` apart. Each loop has one way in which they meet.
#[program]
fn chains<G: Grid>(
    through_memory: &mut [u32],
    one_place: &mut [u32],
    carried: &mut [u32],
    at: &Step,
) {
    let (lanes, len) = (G::lanes(), carried.len());
    for index in at.share::<G>(len) {
        through_memory[index + lanes] = through_memory[index] * 3 + 1;
    }
    for index in at.share::<G>(len) {
        one_place[index % lanes] = one_place[index % lanes] * 3 + 1;
    }
    let mut value = 0u32;
    for index in at.share::<G>(len) {
        value = value * 3 + 1;
        carried[index] = value;
    }
}

fn turns_that_depend_on_each_other_keep_their_order(case: &Case) -> Outcome {
    let (backend, lanes) = (&case.backend, case.lanes() as usize);
    let job = Chains {
        through_memory: &mut backend.upload(&vec![0; 8 * lanes])?,
        one_place: &mut backend.upload(&vec![0; lanes])?,
        carried: &mut backend.allocate(7 * lanes)?,
        shape: Shape::new(1, case.lanes(), 1),
    };
    backend.run(&job, &case.options())?;
    let right = [0, 1, 4, 13, 40, 121, 364, 1093]
        .map(|value| vec![value; lanes])
        .concat();
    assert_eq!(job.through_memory.download()?, right);
    assert_eq!(job.one_place.download()?, right[7 * lanes..]);
    assert_eq!(job.carried.download()?, right[lanes..]);
    Ok(())
}

#[program]
fn hash_prefixes<G: Grid>(values: &[u32], hashes: &mut [u32], at: &Step) {
    for end in at.share::<G>(hashes.len()) {
        let mut hash = 7u32;
        for index in overlapped(0usize, end, 4usize) {
            hash = hash * 31 + values[index];
        }
        hashes[end] = hash;
    }
}

fn an_overlapped_loop_adds_in_order(case: &Case) -> Outcome {
    let values = Vec::from_iter((0..13u32).map(|index| index * index));
    let job = HashPrefixes {
        values: &case.backend.upload(&values)?,
        hashes: &mut case.backend.allocate(14)?,
        shape: Shape::new(2, case.lanes(), 1),
    };
    case.backend.run(&job, &case.options())?;
    let hash = |end| {
        (values[..end].iter()).fold(7u32, |hash, value| {
            hash.wrapping_mul(31).wrapping_add(*value)
        })
    };
    assert_eq!(job.hashes.download()?, Vec::from_iter((0..14).map(hash)));
    Ok(())
}

#[program]
fn gather<G: Grid>(
    input: &[u32],
    output: &mut [u32],
    stride: usize,
    ahead: usize,
    behind: usize,
    at: &Step,
) {
    for index in at.share::<G>(output.len()) {
        output[index] = input[index * stride + ahead - behind];
    }
}

fn an_index_out_of_range_is_still_found(case: &Case) -> Outcome {
    let (backend, len) = (&case.backend, 5000);
    let input = backend.upload(&Vec::from_iter(0..2 * len as u32))?;
    let gathered = |stride, ahead, behind| {
        let job = Gather {
            input: &input,
            output: &mut backend.allocate(len)?,
            stride,
            ahead,
            behind,
            shape: Shape::new(2, case.lanes(), 1),
        };
        backend.run(&job, &case.options())?;
        job.output.download()
    };
    assert!(
        gathered(2, 4, 3)?
            .into_iter()
            .eq((1..2 * len as u32).step_by(2))
    );
    // The last stride takes some indices round to small ones.
    for (stride, ahead, behind) in [(2, 2, 0), (1, 0, 1), (1, 5001, 0), (1 << 31, 0, 0)] {
        let outcome = gathered(stride, ahead, behind);
        let is_found =
            matches!(&outcome, Err(Error::IndexOutOfRange { buffer, .. }) if buffer == "input");
        assert!(
            is_found,
            "{stride}, {ahead}, {behind}: {:?}",
            outcome.map(drop)
        );
    }
    Ok(())
}

#[program]
fn look_up<G: Grid>(table: &[u32], start: usize, end: usize, indices: &mut [u32], at: &Step) {
    let part = &table[start..end];
    for nth in at.share::<G>(indices.len()) {
        if indices[nth] != 99 {
            indices[nth] = part[indices[nth] as usize];
        }
    }
}

fn a_loaded_index_is_checked(case: &Case) -> Outcome {
    let backend = &case.backend;
    let looked_up = |start, end, index| {
        let job = LookUp {
            table: &backend.upload(&[10, 11, 12, 13, 14])?,
            start,
            end,
            indices: &mut backend.upload(&[vec![99; 700], vec![index; 3]].concat())?,
            shape: Shape::new(2, case.lanes(), 1),
        };
        backend.run(&job, &case.options())?;
        Ok(job.indices.download()?[701])
    };
    assert_eq!([looked_up(1, 4, 2), looked_up(2, 2, 99)], [Ok(13), Ok(99)]);
    for (start, end, index) in [(1, 4, 3), (1, 4, u32::MAX), (2, 2, 0)] {
        let outcome = looked_up(start, end, index);
        let is_found = matches!(outcome, Err(Error::IndexOutOfRange { index: found, len, .. }) if (found, len as usize) == (index, end - start));
        assert!(is_found, "{outcome:?}");
    }
    assert!(matches!(
        looked_up(3, 9, 2),
        Err(Error::IndexOutOfRange { .. })
    ));
    Ok(())
}

#[program]
fn differences<G: Grid>(input: &[u32], output: &mut [u32], at: &Step) {
    for index in at.share::<G>(input.len()) {
        let mut before = 0u32;
        if index > 0 {
            before = input[index - 1];
        }
        output[index] = input[index] - before;
    }
}

fn a_guard_keeps_an_index_in_range(case: &Case) -> Outcome {
    let job = Differences {
        input: &case
            .backend
            .upload(&Vec::from_iter((1..=7000).map(|index| 3 * index)))?,
        output: &mut case.backend.allocate(7000)?,
        shape: Shape::new(2, case.lanes(), 1),
    };
    case.backend.run(&job, &case.options())?;
    assert_eq!(job.output.download()?, [3; 7000]);
    Ok(())
}

/// Each block notes the three totals of every phase. Only the last block adds to `least`.
#[program]
fn totals<G: Grid>(
    values: &[i32],
    seen: &mut [i32],
    sum: &mut Reduction<i32>,
    least: &mut Reduction<i32, Min>,
    greatest: &mut Reduction<i32, Max>,
    at: &Step,
) {
    if at.phase > 0 && G::lane() + 1 == G::lanes() {
        let place = 3 * ((at.phase - 1) * at.blocks + at.block) as usize;
        seen[place] = sum.total();
        seen[place + 1] = least.total();
        seen[place + 2] = greatest.total();
    }
    for index in at.share::<G>(values.len()) {
        sum.add(values[index] * at.phase as i32);
        greatest.add(-values[index] - at.phase as i32);
    }
    if at.block + 1 == at.blocks && G::lane() == 0 {
        least.add(100 + at.phase as i32);
    }
}

fn several_reductions_agree_in_every_phase(case: &Case) -> Outcome {
    let (backend, blocks) = (&case.backend, case.blocks() as usize);
    for len in [1, 1000] {
        let job = Totals {
            values: &backend.upload(&Vec::from_iter(1..=len))?,
            seen: &mut backend.allocate(3 * blocks * 9)?,
            shape: Shape::new(case.blocks(), case.lanes(), 10),
        };
        case.assert_ran_as_asked(backend.run(&job, &case.options())?);
        let right = (0..9).flat_map(|phase| {
            [phase * len * (len + 1) / 2, 100 + phase, -1 - phase].repeat(blocks)
        });
        assert_eq!(job.seen.download()?, Vec::from_iter(right));
    }
    Ok(())
}

#[program]
fn add_up<G: Grid>(values: &[f32], result: &mut [f32], sum: &mut Reduction<f32>, at: &Step) {
    if at.phase > 0 && G::lane() == 0 {
        result[((at.phase - 1) * at.blocks + at.block) as usize] = sum.total();
    }
    for index in at.share::<G>(values.len()) {
        sum.add(values[index]);
    }
}

fn a_sum_of_floats_is_the_same_in_every_run(case: &Case) -> Outcome {
    let (backend, values) = (
        &case.backend,
        Vec::from_iter((1..30_000).map(|index| (index as f32).sin() * 1e3 + 1.0)),
    );
    let (shape, mut sums) = (Shape::covering(backend, values.len(), 5), Vec::new());
    for &way in backend.info().ways() {
        let job = AddUp {
            values: &backend.upload(&values)?,
            result: &mut backend.allocate(4 * shape.blocks as usize)?,
            shape,
        };
        backend.run(&job, &case.options().way(way))?;
        sums.extend(job.result.download()?);
    }
    let right: f64 = values.iter().copied().map(f64::from).sum();
    assert!(
        (f64::from(sums[0]) - right).abs() < 1.0,
        "{} for {right}",
        sums[0]
    );
    assert!(
        sums.iter().all(|sum| sum.to_bits() == sums[0].to_bits()),
        "{sums:?}"
    );
    Ok(())
}

/// More than a lane of a full block has.
const LIVE_VALUES: usize = 100;

#[program]
fn stir<G: Grid>(values: &mut [u32], rounds: u32, at: &Step) {
    for index in at.share::<G>(values.len()) {
        let mut live = G::private::<u32>(LIVE_VALUES);
        #[unroll]
        for nth in 0..LIVE_VALUES {
            live[nth] = values[index] + nth as u32;
        }
        for _ in 0..rounds {
            #[unroll]
            for nth in 0..LIVE_VALUES {
                live[nth] = live[nth] * 3 + live[(nth + 1) % LIVE_VALUES];
            }
        }
        values[index] = live[LIVE_VALUES - 1];
    }
}

fn the_default_shape_runs_a_kernel_of_many_registers(case: &Case) -> Outcome {
    let job = Stir {
        values: &mut case.backend.upload(&vec![5; 200_000])?,
        rounds: 3,
        shape: Shape::covering(&case.backend, 200_000, 2),
    };
    let report = case.backend.run(&job, &case.options())?;
    let stirred = |value: u32| {
        let mut live = Vec::from_iter((0..LIVE_VALUES as u32).map(|nth| value + nth));
        for nth in (0..3 * LIVE_VALUES).map(|turn| turn % LIVE_VALUES) {
            live[nth] = live[nth]
                .wrapping_mul(3)
                .wrapping_add(live[(nth + 1) % LIVE_VALUES]);
        }
        live[LIVE_VALUES - 1]
    };
    assert!(job.values.download()? == vec![stirred(stirred(5)); 200_000]);
    assert_eq!(report.present, report.planned);
    Ok(())
}

const IS_POSITIVE: &str = "a value is not positive: scale the input";

#[program]
fn count_down<G: Grid>(values: &mut [i32], at: &Step) {
    for index in at.share::<G>(values.len()) {
        values[index] -= 1;
        if values[index] <= 0 {
            at.fail(comptime!(Rule::new(IS_POSITIVE)));
        }
    }
}

fn a_broken_rule_is_named(case: &Case) -> Outcome {
    let run = |phases| {
        let job = CountDown {
            values: &mut case.backend.upload(&[9, 3, 9])?,
            shape: Shape::new(2, case.lanes(), phases),
        };
        case.backend.run(&job, &case.options()).map(drop)
    };
    let (rule, phase) = (IS_POSITIVE, 2);
    assert_eq!(
        (run(3), run(2)),
        (Err(Error::BrokenRule { rule, phase }), Ok(()))
    );
    Ok(())
}

#[program]
fn leave_early<G: Grid>(values: &mut [u32], at: &Step) {
    for (row, column) in at.share_2d::<G>(0..2, 0..2) {
        if values[2 * row + column] == 0 {
            break;
        }
        values[2 * row + column] = 0u32;
    }
}

fn a_break_in_a_box_is_refused(case: &Case) -> Outcome {
    let job = LeaveEarly {
        values: &mut case.backend.upload(&[1; 4])?,
        shape: Shape::new(1, 1, 1),
    };
    let error = case.backend.run(&job, &case.options()).unwrap_err();
    assert!(
        error.to_string().contains("cannot have a `break`"),
        "{error}"
    );
    Ok(())
}
