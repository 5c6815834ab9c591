//! Every method and precision, over sizes on both sides of each change of plan.

use super::system::{Kind, Number, System, in_turn, pick, places, scatter, solve, solve_at};
use super::{needs_f64, options};
use crate::harness::{Case, Outcome, Stop, skip_unless, tests};
use gridstep::Extent;
use gridstep::tridiagonal::{
    self, Batch, Factors, Matrix, Method, Model, Options, Plan, Reason, Solver, Status, View,
};
use gridstep::{Backend, Buffer, bf16, f16};
use rand::prelude::*;

tests! {
    every_way: [segments_solve_long_systems, long_systems_take_several_levels: Slow, refinement_reaches_f64_accuracy: Slow],
    once: [
        a_calibration_finds_plausible_speeds: Slow,
        every_method_solves_every_size: Full,
        every_choice_of_a_plan_is_right: Full,
        weak_dominance_keeps_a_small_residual: Full,
        without_the_fallback_a_declined_system_fails,
        f16_is_computed_in_f32: Slow,
        bf16_is_computed_in_f32: Full,
        factors_solve_many_right_hand_sides: Full,
        no_block_reads_too_early: Full,
        a_recording_solves_new_data: Slow,
    ],
}

fn mixed<T: Number>(rng: &mut StdRng, len: usize, count: usize) -> Vec<System> {
    let kind = |number: usize| [Kind::Dominant, Kind::Random, Kind::Dominant][number % 3];
    (0..count)
        .map(|number| System::random::<T>(rng, kind(number), len))
        .collect()
}

/// Checks a batch from [`mixed`]: the dominant systems must be solved by the method itself.
fn check_mixed<T: Number>(
    case: &Case,
    rng: &mut StdRng,
    shape: [usize; 3],
    axis: usize,
    options: &Options,
) -> Outcome {
    let (batch, places) = (Batch::along(shape, axis), places(shape, axis));
    let choice = Plan::new::<T>(&batch, &case.limits(), options)?.choices()[0];
    let systems = mixed::<T>(rng, shape[axis], places.len());
    for (number, (x, outcome)) in solve_at::<T>(case, &batch, &systems, &places, options)?
        .iter()
        .enumerate()
    {
        systems[number].assert_solved_by::<T>(x, &(choice.to_string(), shape, number));
        if number % 3 != 1 {
            assert_eq!(
                (outcome.status, outcome.method),
                (Status::Solved, choice.method())
            );
        } else if shape[axis] > 30 {
            assert_eq!(outcome.method, Method::Stable);
        }
    }
    Ok(())
}

fn every_method_solves_every_size(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(4);
    let mut sizes = vec![1, 2, 3, 7, 8, 9, 17, 64, 127, 129, 255];
    if case.is_gpu() {
        sizes.extend([256, 513, 1000, 1024, 1025, 2048, 2049, 4096, 4097]);
    }
    for &method in Method::ALL {
        let options = options(case).method(method);
        for &len in &sizes {
            let count = rng.random_range(1..40);
            let fits = Plan::new::<f32>(
                &Batch::contiguous(Extent { count, len }),
                &case.limits(),
                &options,
            );
            if len > 1024
                && fits.is_err_and(|error| matches!(error.reason(), Some(Reason::Unsuited { .. })))
            {
                continue;
            }
            check_mixed::<f32>(case, &mut rng, [1, count, len], 2, &options)?;
        }
        check_mixed::<f32>(case, &mut rng, [1, 61, 37], 1, &options)?;
    }
    Ok(())
}

fn every_choice_of_a_plan_is_right(case: &Case) -> Outcome {
    needs_f64(case)?;
    let mut rng = StdRng::seed_from_u64(5);
    let shapes = [([1, 19, 251], 2), ([2, 101, 35], 1)];
    for (shape, axis) in shapes.into_iter().take(if case.is_gpu() { 2 } else { 1 }) {
        let plan = Plan::new::<f64>(&Batch::along(shape, axis), &case.limits(), &options(case))?;
        for choice in plan.choices() {
            check_mixed::<f64>(case, &mut rng, shape, axis, &options(case).choice(choice))?;
        }
    }
    Ok(())
}

fn long_systems_take_several_levels(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(6);
    let stable = options(case).method(Method::Stable);
    let longest = if case.is_gpu() { 5_000_001 } else { 140_001 };
    for (len, count) in [(1025, 3), (4097, 2), (8193, 1), (longest, 1)] {
        let mut systems = vec![System::random::<f32>(&mut rng, Kind::Random, len); count];
        for periodic in [false, true] {
            systems
                .iter_mut()
                .for_each(|system| system.periodic = periodic);
            for (x, outcome) in solve::<f32>(case, &systems, &stable)? {
                systems[0].assert_solved_by::<f32>(&x, &outcome);
            }
        }
    }
    check_mixed::<f32>(case, &mut rng, [1, 4101, 35], 1, &stable)?;
    check_mixed::<f32>(
        case,
        &mut rng,
        [1, 5, 9001],
        2,
        &options(case).method(Method::Thomas),
    )?;

    let mut solver = Solver::new(&case.backend, &Batch::single(longest), &stable)?;
    let [outer, diag] = [1.0f32, 0.5].map(|value| View::constant(&case.backend, value).unwrap());
    let x = View::packed(&case.backend.allocate(longest)?);
    solver.enqueue(&Matrix::new(outer.clone(), diag, outer.clone()), &outer, &x)?;
    let report = solver.finish()?;
    case.assert_ran_as_asked(report);
    // From 2^19 rows, the attempts after the first have a launch of their own.
    let fewest = if longest >= 1 << 19 { 2 } else { 1 };
    assert_eq!(report.launches == fewest, case.waits(), "{report:?}");
    assert!(solver.device_bytes() < longest * 4 * size_of::<f32>() / 100);
    Ok(())
}

fn segments_solve_long_systems(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(9);
    let segments = options(case).method(Method::Segments);
    for len in [1, 255, 257, 513, 4101] {
        check_mixed::<f32>(case, &mut rng, [1, 3, len], 2, &segments)?;
    }
    check_mixed::<f32>(case, &mut rng, [1, 1001, 5], 1, &segments)?;
    // Nothing fades along weakly dominant rows, so each segment depends on all others.
    let mut systems =
        Vec::from_iter([50_001, 256].map(|len| System::random::<f32>(&mut rng, Kind::Weak, len)));
    systems.push(System::random::<f32>(&mut rng, Kind::Dominant, 70_000));
    for (system, (x, outcome)) in systems.iter().zip(solve::<f32>(case, &systems, &segments)?) {
        system.assert_solved_by::<f32>(&x, &outcome);
        assert_eq!(outcome.method, Method::Segments);
    }
    Ok(())
}

fn weak_dominance_keeps_a_small_residual(case: &Case) -> Outcome {
    needs_f64(case)?;
    let mut rng = StdRng::seed_from_u64(7);
    let systems: Vec<_> = (0..5)
        .map(|_| System::random::<f64>(&mut rng, Kind::Weak, 255))
        .collect();
    for &method in Method::ALL {
        let solved = solve::<f64>(case, &systems, &options(case).method(method))?;
        for (system, (x, outcome)) in systems.iter().zip(solved) {
            system.assert_solved_by::<f64>(&x, &method);
            let declines = matches!(method, Method::Pcr | Method::Streaming | Method::WangMou);
            let by = if declines { Method::Stable } else { method };
            assert_eq!((outcome.status, outcome.method), (Status::Solved, by));
        }
    }
    Ok(())
}

fn without_the_fallback_a_declined_system_fails(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(8);
    let systems = [Kind::Weak, Kind::Random].map(|kind| System::random::<f32>(&mut rng, kind, 63));
    for &method in Method::ALL
        .iter()
        .filter(|&&method| method != Method::Stable)
    {
        let solved = solve::<f32>(
            case,
            &systems,
            &options(case).method(method).fallback(false),
        )?;
        let outcomes: Vec<_> = solved
            .iter()
            .map(|(_, outcome)| (outcome.status, outcome.method))
            .collect();
        assert_eq!(
            outcomes,
            [(Status::Solved, method), (Status::Failed, method)]
        );
        assert!(systems[0].backward_error(&solved[0].0) < 1e-4);
    }

    let refusal = |batch: Batch, method| {
        let plan = Plan::new::<f32>(&batch, &case.limits(), &options(case).method(method));
        plan.unwrap_err().to_string()
    };
    assert!(refusal(Batch::single(1 << 20), Method::Pcr).contains("solves up to about"));
    assert!(refusal(Batch::single(8).periodic(true), Method::Thomas).contains("periodic"));
    Ok(())
}

fn f16_is_computed_in_f32(case: &Case) -> Outcome {
    narrow_storage::<f16>(case, case.limits().float16)?;
    let overflowing = System::new([&[0.0], &[0.5], &[0.0], &[60_000.0]]);
    assert_eq!(
        solve::<f16>(case, &[overflowing], &options(case))?[0]
            .1
            .status,
        Status::Failed
    );
    Ok(())
}

fn bf16_is_computed_in_f32(case: &Case) -> Outcome {
    narrow_storage::<bf16>(case, case.limits().int16)
}

fn narrow_storage<T: Number>(case: &Case, is_supported: bool) -> Outcome {
    if !is_supported {
        let solver = Solver::<T>::new(&case.backend, &Batch::single(4), &options(case));
        assert!(matches!(solver, Err(gridstep::Error::Unsupported { .. })));
        return Err(Stop::Skip("the device lacks the type, and says so".into()));
    }
    let mut rng = StdRng::seed_from_u64(9);
    for len in [64, 61] {
        let systems = mixed::<T>(&mut rng, len, 7);
        let solved = solve::<T>(case, &systems, &options(case).method(Method::Partition))?;
        for (system, (x, _)) in systems.iter().zip(solved) {
            // Only the last rounding is in the narrow type.
            assert!(system.backward_error(&x) < 0.501 * T::EPSILON);
        }
    }
    Ok(())
}

fn refinement_reaches_f64_accuracy(case: &Case) -> Outcome {
    needs_f64(case)?;
    let mut rng = StdRng::seed_from_u64(10);
    let mut systems = mixed::<f64>(&mut rng, 101, 6);
    // Beyond the range of f32, too badly conditioned for it, and singular.
    systems[2]
        .rows
        .iter_mut()
        .for_each(|row| *row = row.map(|value| value * 1e200));
    systems[3].rows[..2].copy_from_slice(&[[0., 1., 1., 1.], [1., 1. + 1e-10, 0., 2.]]);
    systems[5].rows[7] = [0.0; 4];
    let solved = solve::<f64>(
        case,
        &systems,
        &options(case).method(Method::Thomas).refine(3),
    )?;
    for (system, (x, outcome)) in systems.iter().zip(&solved).take(5) {
        system.assert_solved_by::<f64>(x, outcome);
        assert_eq!(outcome.status, Status::Solved);
    }
    assert_eq!(solved[0].1.method, Method::Thomas, "it did not converge");
    assert_eq!(solved[5].1.status, Status::Failed);

    let single = Solver::<f32>::new(&case.backend, &Batch::single(4), &options(case).refine(1));
    assert_eq!(single.unwrap_err(), Reason::CannotRefine.into());
    Ok(())
}

fn factors_solve_many_right_hand_sides(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(11);
    let trials = [
        (Method::Thomas, Kind::Dominant, 101, false),
        (Method::Thomas, Kind::Weak, 101, true),
        (Method::Partition, Kind::Weak, 101, false),
        (Method::Partition, Kind::Random, 101, false),
        (Method::Stable, Kind::Random, 9001, false),
        (Method::Stable, Kind::Random, 9001, true),
    ];
    for (method, kind, len, shared) in trials {
        let mut systems: Vec<_> = (0..19)
            .map(|_| System::random::<f32>(&mut rng, kind, len))
            .collect();
        match shared {
            true => systems = vec![systems[0].clone(); systems.len()],
            false => systems[4].rows[..2].copy_from_slice(&[[0., 1., 1., 0.], [1., 1., 0., 0.]]),
        }
        let (batch, places) = (
            Batch::contiguous(Extent {
                count: systems.len(),
                len,
            }),
            in_turn(&systems),
        );
        let buffers = scatter::<f32>(&systems, &places, batch.elements())
            .map(|array| case.backend.upload(&array).unwrap());
        let view = if shared { View::shared } else { View::packed };
        let matrix = Matrix::new(view(&buffers[0]), view(&buffers[1]), view(&buffers[2]));
        let mut factors = Factors::new(
            &case.backend,
            &batch,
            &matrix,
            &options(case).method(method),
        )?;
        if method == Method::Stable {
            assert_eq!(
                factors.device_bytes() < batch.elements() * size_of::<f32>(),
                shared
            );
        }
        for band in &buffers[..3] {
            band.upload(&vec![f32::NAN; batch.elements()])?;
        }

        for _ in 0..2 {
            let rows = systems.iter_mut().flat_map(|system| &mut system.rows);
            rows.for_each(|row| row[3] = rng.random_range(-1.0..1.0f32).into());
            buffers[3].upload(&scatter(&systems, &places, batch.elements())[3])?;
            factors.enqueue_in_place(&View::packed(&buffers[3]))?;
            let (outcomes, x) = (factors.outcomes()?, buffers[3].download()?);
            for (number, outcome) in outcomes.systems.iter().enumerate() {
                if number == 4 && !shared {
                    assert_ne!(outcome.status, Status::Solved);
                    continue;
                }
                systems[number]
                    .assert_solved_by::<f32>(&pick(&x, &places[number]), &(method, kind));
                assert_eq!(outcome.method == Method::Stable, kind == Kind::Random);
                assert!(outcome.status == Status::Solved || kind == Kind::Random);
            }
        }
    }
    Ok(())
}

fn no_block_reads_too_early(case: &Case) -> Outcome {
    skip_unless(!case.is_emulated(), "it would take minutes")?;
    let systems = mixed::<f32>(&mut StdRng::seed_from_u64(12), 9001, 2);
    let [lower, diag, upper, rhs] = scatter::<f32>(&systems, &in_turn(&systems), 2 * 9001);
    let batch = Batch::contiguous(Extent {
        count: 2,
        len: 9001,
    });
    gridstep::verify(|run| {
        let options = Options::default().run(run.clone()).method(Method::Thomas);
        let solution = tridiagonal::solve_batch(
            &case.backend,
            &batch,
            [&lower, &diag, &upper],
            &rhs,
            &options,
        )
        .unwrap();
        Ok((solution.x, solution.outcomes.systems))
    })?;
    Ok(())
}

fn a_recording_solves_new_data(case: &Case) -> Outcome {
    let mut runner = gridstep::Runner::new(&case.backend, &case.options())?;
    let mut rng = StdRng::seed_from_u64(13);
    let batch = Batch::contiguous(Extent {
        count: 3,
        len: 9001,
    });
    let buffers = [(); 5].map(|()| {
        case.backend
            .upload(&vec![1.0f32; batch.elements()])
            .unwrap()
    });
    let [lower, diag, upper, rhs, x] = buffers.each_ref().map(View::packed);
    let mut solver = Solver::new(&case.backend, &batch, &options(case).method(Method::Thomas))?;
    let matrix = Matrix::new(lower, diag, upper);
    let recording = runner.record(|_| solver.enqueue(&matrix, &rhs, &x))?;

    let systems = mixed::<f32>(&mut rng, 9001, 3);
    let places = in_turn(&systems);
    for (buffer, array) in buffers
        .iter()
        .zip(scatter(&systems, &places, batch.elements()))
    {
        buffer.upload(&array)?;
    }
    runner.replay(&recording)?;
    let x = buffers[4].download()?;
    for (system, places) in systems.iter().zip(&places) {
        system.assert_solved_by::<f32>(&pick(&x, places), &"replayed");
    }
    Ok(())
}

fn a_calibration_finds_plausible_speeds(case: &Case) -> Outcome {
    let model = Model::calibrate(&case.backend)?;
    assert_ne!(model, Model::of(&case.limits()));
    for seconds in [model.launch, model.barrier, model.step, model.load] {
        assert!((1e-11..1.0).contains(&seconds), "{model:?}");
    }
    for rate in [model.bandwidth, model.single_rate, model.double_rate] {
        assert!((1e6..1e16).contains(&rate), "{model:?}");
    }
    let options = options(case).model(model);
    check_mixed::<f32>(
        case,
        &mut StdRng::seed_from_u64(18),
        [1, 19, 63],
        2,
        &options,
    )
}
