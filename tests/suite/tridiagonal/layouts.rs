//! Where the systems are in memory, and which matrix the bands stand for.

use super::options;
use super::system::{Kind, System, in_turn, pick, places, scatter, solve, solve_at};
use crate::harness::{Case, Outcome, tests};
use gridstep::tridiagonal::{self, Batch, Matrix, Method, Reason, Solver, View};
use gridstep::{Backend, Buffer, Extent, Rows, Strides};
use rand::prelude::*;

tests! {
    every_way: [],
    once: [
        random_shapes_along_every_axis: Full,
        ghost_cells_and_inputs_stay_untouched: Slow,
        ragged_systems_are_solved_as_if_alone: Slow,
        bands_may_be_shared_or_constant,
        rows_are_a_batch_unless_strided,
        strides_follow_the_axes_of_any_shape,
        bad_views_and_shapes_are_refused,
    ],
}

fn any_kind(rng: &mut StdRng, len: usize) -> System {
    let kind = *[Kind::Dominant, Kind::Weak, Kind::Random]
        .choose(rng)
        .unwrap();
    System::random::<f32>(rng, kind, len)
}

fn random_shapes_along_every_axis(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(14);
    for trial in 0..60 {
        let shape = [(); 3].map(|()| *[1, 2, 3, 5, 9, 17, 33].choose(&mut rng).unwrap());
        let (axis, periodic, transposed) = (trial % 3, trial % 4 == 0, trial % 5 < 2);
        let places = places(shape, axis);
        let mut systems: Vec<_> = places
            .iter()
            .map(|_| any_kind(&mut rng, shape[axis]))
            .collect();
        for system in &mut systems {
            system.periodic = periodic;
            // With wrapped ends, a diffusion operator could be singular.
            system.rows[0][1] += 1.0;
        }
        let batch = Batch::along(shape, axis)
            .periodic(periodic)
            .transposed(transposed);
        let method = *[Method::Thomas, Method::Partition]
            .choose(&mut rng)
            .unwrap();
        let options = options(case).method(if periodic { Method::Stable } else { method });
        for (system, (x, _)) in systems
            .iter()
            .zip(solve_at::<f32>(case, &batch, &systems, &places, &options)?)
        {
            let meant = if transposed {
                system.transpose()
            } else {
                system.clone()
            };
            meant.assert_solved_by::<f32>(&x, &(&batch, method));
        }
    }
    Ok(())
}

fn ghost_cells_and_inputs_stay_untouched(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(15);
    let shape = [5, 6, 8];
    // A border of four keeps the rows aligned for wide loads, and a border of one does not.
    for (axis, border) in [(0, 1), (1, 1), (2, 1), (2, 4)] {
        let padded = shape.map(|extent| extent + 2 * border);
        let strides = [padded[1] * padded[2], padded[2], 1];
        let offset = border * strides.iter().sum::<usize>();
        let moved = |at: &usize| offset + at / 48 * strides[0] + at / 8 % 6 * strides[1] + at % 8;
        let places: Vec<Vec<_>> = (places(shape, axis).iter())
            .map(|line| line.iter().map(moved).collect())
            .collect();
        let systems: Vec<_> = places
            .iter()
            .map(|_| any_kind(&mut rng, shape[axis]))
            .collect();
        let arrays = scatter::<f32>(&systems, &places, padded.iter().product());
        let buffers = arrays
            .each_ref()
            .map(|array| case.backend.upload(array).unwrap());
        let x = case.backend.upload(&vec![7.0f32; arrays[0].len()])?;
        let view = |buffer| View::strided(buffer, offset, strides);
        let [lower, diag, upper, rhs] = buffers.each_ref().map(view);

        let mut solver = Solver::new(&case.backend, &Batch::along(shape, axis), &options(case))?;
        solver.enqueue(&Matrix::new(lower, diag, upper), &rhs, &view(&x))?;
        let mut x = x.download()?;
        for (system, places) in systems.iter().zip(&places) {
            system.assert_solved_by::<f32>(&pick(&x, places), &(axis, border));
            places.iter().for_each(|&place| x[place] = 7.0);
        }
        assert!(x.iter().all(|&ghost| ghost == 7.0));
        for (buffer, array) in buffers.iter().zip(&arrays) {
            assert!(
                buffer
                    .download()?
                    .iter()
                    .zip(array)
                    .all(|(now, before)| now.to_bits() == before.to_bits())
            );
        }
    }
    Ok(())
}

fn ragged_systems_are_solved_as_if_alone(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(16);
    let mut sizes = vec![1, 2, 7, 5000, 0, 16, 17, 64, 65, 4097];
    sizes.extend((0..40).map(|_| rng.random_range(1..200)));
    let mut systems: Vec<_> = sizes.iter().map(|&len| any_kind(&mut rng, len)).collect();
    for (periodic, method) in [
        (false, None),
        (false, Some(Method::Streaming)),
        (true, None),
    ] {
        for system in systems
            .iter_mut()
            .filter(|system| periodic && !system.rows.is_empty())
        {
            system.periodic = true;
            system.rows[0][1] += 1.0;
        }
        let options = method
            .into_iter()
            .fold(options(case), tridiagonal::Options::method);
        for (system, (x, outcome)) in systems.iter().zip(solve::<f32>(case, &systems, &options)?) {
            system.assert_solved_by::<f32>(&x, &outcome);
        }
    }
    Ok(())
}

fn bands_may_be_shared_or_constant(case: &Case) -> Outcome {
    let mut rng = StdRng::seed_from_u64(17);
    for len in [12, 13] {
        let shared = System::random::<f32>(&mut rng, Kind::Dominant, len);
        let mut systems: Vec<_> = (0..9)
            .map(|_| System::random::<f32>(&mut rng, Kind::Random, len))
            .collect();
        for system in &mut systems {
            for (row, common) in system.rows.iter_mut().zip(&shared.rows) {
                (row[0], row[1]) = (-0.5, common[1]);
            }
        }
        let places = in_turn(&systems);
        let [_, diag, upper, rhs] = scatter::<f32>(&systems, &places, 9 * len);
        let bands = [&[-0.5], &diag[..len], &upper];
        let solution = tridiagonal::solve_batch(
            &case.backend,
            &Batch::contiguous(Extent { count: 9, len }),
            bands,
            &rhs,
            &options(case),
        )?;
        assert!(solution.outcomes.all_solved());
        for (system, places) in systems.iter().zip(&places) {
            system.assert_solved_by::<f32>(&pick(&solution.x, places), &len);
        }
    }
    Ok(())
}

fn rows_are_a_batch_unless_strided(case: &Case) -> Outcome {
    let extent = Extent { count: 3, len: 4 };
    assert_eq!(Batch::from(Rows::single(4)), Batch::single(4));
    assert_eq!(
        Batch::from(Rows::uniform(extent)),
        Batch::contiguous(extent)
    );
    assert_eq!(Batch::from(Rows::ragged(&[2, 3])), Batch::ragged(&[2, 3]));
    let solve = |rows: Rows| {
        let (batch, bands) = (rows.into(), [&[0.0f32][..], &[2.0], &[0.0]]);
        tridiagonal::solve_batch(&case.backend, &batch, bands, &[6.0; 12], &options(case))
    };
    let x = solve(Rows::interleaved(extent))?.x;
    assert!(x.iter().all(|x| (x - 3.0).abs() < 1e-5), "{x:?}");

    let strided = Rows::strided(extent, Strides { row: 5, element: 1 });
    let refusal = solve(strided.clone()).unwrap_err();
    assert_eq!(refusal.reason(), Some(&Reason::StridedBatch));
    assert!(refusal.to_string().contains("View::strided"), "{refusal}");
    let solver = Solver::<f32>::new(&case.backend, &strided.into(), &options(case));
    assert_eq!(solver.unwrap_err(), refusal);
    Ok(())
}

/// With extents of one, several axes give the same layout. A refusal shows how far the strides reach.
fn strides_follow_the_axes_of_any_shape(case: &Case) -> Outcome {
    let view = View::strided(&case.backend.upload(&[1.0f32])?, 1, [100, 10, 1]);
    let matrix = Matrix::new(view.clone(), view.clone(), view.clone());
    for (bits, axis) in (0..8).flat_map(|bits| [0, 1, 2].map(|axis| (bits, axis))) {
        let last = [0, 1, 2].map(|own| (bits >> own & 1) * (own + 1));
        let batch = Batch::along(last.map(|last| last + 1), axis);
        let mut solver = Solver::new(&case.backend, &batch, &options(case))?;
        let message = solver
            .enqueue(&matrix, &view, &view)
            .unwrap_err()
            .to_string();
        let needed = 2 + 100 * last[0] + 10 * last[1] + last[2];
        assert!(message.ends_with(&format!("needs {needed}")), "{message}");
    }
    Ok(())
}

fn bad_views_and_shapes_are_refused(case: &Case) -> Outcome {
    let [band, x] = [(); 2].map(|()| case.backend.upload(&[1.0f32; 12]).unwrap());
    let packed = View::packed(&band);
    let matrix = Matrix::new(packed.clone(), packed.clone(), packed.clone());
    let refusal = |batch: Batch, rhs: View<f32>, x: View<f32>| {
        let outcome = Solver::new(&case.backend, &batch, &options(case)).and_then(|mut solver| {
            assert_eq!(solver.outcomes(), Err(Reason::NotStarted.into()));
            solver.enqueue(&matrix, &rhs, &x)
        });
        outcome.unwrap_err().to_string()
    };
    let (batch, good) = (
        || Batch::contiguous(Extent { count: 3, len: 4 }),
        || View::packed(&x),
    );
    let far = View::strided(&band, usize::MAX, [0, usize::MAX, 1]);
    for (message, cause) in [
        (
            refusal(Batch::single(13), packed.clone(), good()),
            "lower has 12 elements, and needs 13",
        ),
        (
            refusal(batch(), View::strided(&band, 1, [0, 4, 1]), good()),
            "rhs has 12 elements, and needs 13",
        ),
        (refusal(batch(), far, good()), "rhs has 12 elements"),
        (
            refusal(batch(), packed.clone(), View::strided(&x, 0, [0, 3, 1])),
            "two unknowns in one place",
        ),
        (
            refusal(batch(), packed.clone(), View::shared(&x)),
            "two unknowns in one place",
        ),
        (refusal(batch(), good(), good()), "the same memory twice"),
        (
            refusal(
                Batch::ragged(&[1, 2]),
                View::strided(&band, 0, [0, 2, 1]),
                good(),
            ),
            "a ragged batch",
        ),
        (
            refusal(Batch::along([1, 2, 3], 3), packed.clone(), good()),
            "the axis must be from 0 to 2",
        ),
        (
            refusal(Batch::along([usize::MAX; 3], 0), packed.clone(), good()),
            "must be from 0 to",
        ),
    ] {
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(x.download()?, [1.0; 12]);
    Ok(())
}
