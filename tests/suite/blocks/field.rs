//! Fields. Their stencils hash integers, so that any wrong neighbour shows.

use crate::harness::{Case, Outcome, tests};
use gridstep::blocks::field::{Domain, Field, FieldPlan};
use gridstep::prelude::*;
use gridstep::{Error, Result, verify};
use rand::prelude::*;

tests! {
    every_way: [a_plate_matches_a_plain_loop, a_vote_ends_the_steps],
    once: [
        lines_and_cubes_match_a_plain_loop,
        random_domains_match_a_plain_loop: Slow,
        what_does_not_fit_on_chip_streams: Slow,
        components_see_each_other,
        a_body_that_can_fail_sees_only_real_values,
        a_reduction_counts_each_cell_once,
        it_passes_verify: Slow,
        what_cannot_work_is_refused,
    ],
}

/// The far corners and the ends of each axis.
fn offsets(halo: [i32; 3]) -> [[i32; 3]; 6] {
    let [z, y, x] = halo;
    [
        [-z, -y, -x],
        [z, y, x],
        [z, -y, 0],
        [0, y, -x],
        [-z, 0, x],
        [0, 0, 1],
    ]
}

#[program]
fn mix<G: Grid>(
    #[resident] field: &mut Field<u32>,
    salt: &[u32],
    #[comptime] halo: [i32; 3],
    at: &Step,
) {
    for cell in field.cells::<G>(at) {
        let mut hash = cell.value() + salt[cell.index()] + cell.step();
        #[unroll]
        for nth in 0..6usize {
            let offset = comptime!(offsets(halo)[nth]);
            hash = hash * 31
                + cell.get_3d(
                    comptime!(offset[0]),
                    comptime!(offset[1]),
                    comptime!(offset[2]),
                );
        }
        cell.set(hash ^ (hash >> 15));
    }
}

#[derive(Clone, Copy, Debug)]
struct Problem<const N: usize> {
    lens: [usize; N],
    halo: usize,
    periodic: [bool; N],
    tiles: Option<[usize; N]>,
    steps: u32,
}

impl<const N: usize> Problem<N> {
    fn new(
        lens: [usize; N],
        halo: usize,
        periodic: [bool; N],
        tiles: [usize; N],
        steps: u32,
    ) -> Self {
        let tiles = Some(tiles);
        Self {
            lens,
            halo,
            periodic,
            tiles,
            steps,
        }
    }

    fn start(&self) -> Vec<u32> {
        (0..self.lens.iter().product::<usize>() as u32)
            .map(|cell| cell.wrapping_mul(2_654_435_761))
            .collect()
    }

    fn halos(&self) -> [i32; 3] {
        [0, 1, 2].map(|axis| if axis + N >= 3 { self.halo as i32 } else { 0 })
    }

    fn plan(&self, backend: &AnyBackend) -> Result<FieldPlan<u32>> {
        let domain = Domain::new(self.lens)
            .halo(self.halo)
            .periodic_along(self.periodic);
        FieldPlan::new(
            backend,
            &self.tiles.into_iter().fold(domain, Domain::tiles),
            self.steps,
        )
    }

    fn solved(&self, backend: &AnyBackend, options: &Options) -> Result<Vec<u32>> {
        let (plan, mut values) = (self.plan(backend)?, backend.upload(&self.start())?);
        let job = Mix {
            field: plan.over(&mut values),
            salt: &backend.upload(&self.start())?,
            halo: self.halos(),
            shape: plan.shape(),
        };
        assert_eq!(plan.steps_taken(&backend.run(&job, options)?), self.steps);
        values.download()
    }

    fn right(&self) -> Vec<u32> {
        let (salt, halos, stride) = (self.start(), self.halos(), |axis: usize| {
            self.lens[axis + 1..].iter().product::<usize>()
        });
        let next = |old: &[u32], step: u32, cell: usize| {
            let place = |axis: usize| cell / stride(axis) % self.lens[axis];
            let is_fixed = |axis: usize| {
                !self.periodic[axis]
                    && (place(axis) < self.halo || place(axis) + self.halo >= self.lens[axis])
            };
            if (0..N).any(is_fixed) {
                return old[cell];
            }
            let hash = offsets(halos).iter().fold(
                old[cell].wrapping_add(salt[cell]).wrapping_add(step),
                |hash, offset| {
                    let moved = |axis| {
                        (place(axis) as i32 + offset[axis + 3 - N])
                            .rem_euclid(self.lens[axis] as i32)
                    };
                    hash.wrapping_mul(31).wrapping_add(
                        old[(0..N)
                            .map(|axis| moved(axis) as usize * stride(axis))
                            .sum::<usize>()],
                    )
                },
            );
            hash ^ (hash >> 15)
        };
        (0..self.steps).fold(self.start(), |old, step| {
            (0..old.len()).map(|cell| next(&old, step, cell)).collect()
        })
    }

    #[track_caller]
    fn check(&self, case: &Case) -> Outcome {
        let (found, right) = (self.solved(&case.backend, &case.options())?, self.right());
        let wrong = found
            .iter()
            .zip(&right)
            .position(|(found, right)| found != right);
        assert_eq!(wrong, None, "{self:?} with {:?}", self.plan(&case.backend)?);
        Ok(())
    }
}

fn a_plate_matches_a_plain_loop(case: &Case) -> Outcome {
    let tiles = if case.is_gpu() { [4, 3] } else { [2, 1] };
    Problem::new([41, 29], 1, [false, true], tiles, 37).check(case)?;
    Problem::new([27, 30], 2, [true, false], [tiles[1], tiles[0]], 5).check(case)
}

fn lines_and_cubes_match_a_plain_loop(case: &Case) -> Outcome {
    Problem::new([500], 3, [false], [5], 11).check(case)?;
    Problem::new([16, 12, 12], 1, [true; 3], [2; 3], 2).check(case)?;
    Problem::new([3], 3, [true], [1], 4).check(case)?;
    Problem::new([9, 9], 1, [false; 2], [3, 3], 0).check(case)?;
    Problem::new([11, 9, 13], 1, [true, false, true], [3, 2, 4], 5).check(case)
}

fn random_domains_match_a_plain_loop(case: &Case) -> Outcome {
    fn drawn<const N: usize>(random: &mut StdRng, longest: usize, widest: usize) -> Problem<N> {
        let halo = random.random_range(1..=widest);
        Problem {
            lens: [(); N].map(|()| random.random_range(2 * halo + 1..=longest)),
            halo,
            periodic: [(); N].map(|()| random.random()),
            tiles: None,
            steps: random.random_range(1..20),
        }
    }
    let (random, scale) = (
        &mut StdRng::seed_from_u64(22),
        if case.is_gpu() { 3 } else { 1 },
    );
    for _ in 0..case.sized(1, 4) {
        drawn::<1>(random, 30_000 * scale, 16).check(case)?;
        drawn::<2>(random, 200 * scale, 4).check(case)?;
        drawn::<3>(random, 30 * scale, 2).check(case)?;
    }
    Ok(())
}

fn what_does_not_fit_on_chip_streams(case: &Case) -> Outcome {
    let side = 3 * case.limits().multiprocessors.isqrt() as usize;
    let problem = Problem::new(
        [20 * side + 3, 16 * side + 1],
        1,
        [true, false],
        [side; 2],
        9,
    );
    assert!(!problem.plan(&case.backend)?.stays_on_chip());
    problem.check(case)
}

fn it_passes_verify(case: &Case) -> Outcome {
    let problem = Problem::new([18, 21], 1, [true, false], [3, 3], 7);
    assert_eq!(
        verify(|options| problem.solved(&case.backend, options))?,
        problem.right()
    );
    Ok(())
}

/// Each cell becomes one more than the least around it, until none changes.
#[program]
fn flood<G: Grid>(#[resident] field: &mut Field<u32>, at: &mut Step) {
    for cell in field.cells::<G>(at) {
        let least = min(
            min(cell.get_2d(-1, 0), cell.get_2d(1, 0)),
            min(cell.get_1d(-1), cell.get_1d(1)),
        );
        if least + 1 < cell.value() {
            cell.set(least + 1);
            at.go_on();
        }
    }
}

fn a_vote_ends_the_steps(case: &Case) -> Outcome {
    let (backend, side) = (&case.backend, 24);
    let plan = FieldPlan::new(
        backend,
        &Domain::new([side; 2]).periodic().tiles([2, 1]),
        10_000,
    )?;
    let mut values = backend.upload(&Vec::from_iter(
        (0..side * side).map(|cell| 1000 * u32::from(cell > 0)),
    ))?;
    let (field, shape) = (plan.over(&mut values), plan.shape());
    let report = backend.run(&Flood { field, shape }, &case.options())?;
    assert!(
        report.ended_by_vote
            && (24..24 + 3 * plan.steps_in_a_phase()).contains(&plan.steps_taken(&report))
    );
    let around = |place: usize| place.min(side - place) as u32;
    let right = (0..side * side).map(|cell| around(cell / side) + around(cell % side));
    assert_eq!(values.download()?, Vec::from_iter(right));
    Ok(())
}

/// Component 0 moves right and component 1 moves left, and each step swaps them. Component 2 is left alone.
#[program]
fn cross<G: Grid>(#[resident] field: &mut Field<f32>, at: &Step) {
    for cell in field.cells::<G>(at) {
        let other = cell.component(1);
        cell.set(other.get_1d(2) + cell.component(2usize).value());
        other.set(cell.get_1d(-1));
    }
}

fn components_see_each_other(case: &Case) -> Outcome {
    let (backend, len) = (&case.backend, 90);
    let start = Vec::from_iter((0..3 * len).map(|value| {
        if value < 2 * len {
            value as f32
        } else {
            1000.0
        }
    }));
    let plan = FieldPlan::new(
        backend,
        &Domain::new([len])
            .halo(2)
            .periodic()
            .components(3)
            .tiles([3]),
        10,
    )?;
    let mut values = backend.upload(&start)?;
    let (field, shape) = (plan.over(&mut values), plan.shape());
    backend.run(&Cross { field, shape }, &case.options())?;
    let moved = |value: usize| {
        start[value / len * len + (value + 5) % len] + if value < 2 * len { 5000.0 } else { 0.0 }
    };
    assert_eq!(values.download()?, Vec::from_iter((0..3 * len).map(moved)));
    Ok(())
}

/// A zero would be divided by, index below the table, or never become odd.
#[program]
fn halve<G: Grid>(#[resident] field: &mut Field<u32>, table: &[u32], at: &Step) {
    for cell in field.cells::<G>(at) {
        let mut odd = cell.get_2d(-1, 1);
        while odd % 2 == 0 {
            odd /= 2;
        }
        #[unroll]
        for nth in 0..2 {
            let own = cell.component(nth);
            own.set(table[own.get_2d(1, 0) as usize - 10] + 20 / own.get_1d(-1) + odd);
        }
    }
}

fn a_body_that_can_fail_sees_only_real_values(case: &Case) -> Outcome {
    let backend = &case.backend;
    let domain = Domain::new([19, 22])
        .periodic_along([true, false])
        .components(2);
    let plan = FieldPlan::new(backend, &domain.tiles([2, 2]), 7)?;
    let mut values = backend.upload(&[10; 2 * 19 * 22])?;
    let (field, table, shape) = (plan.over(&mut values), &backend.upload(&[3])?, plan.shape());
    backend.run(
        &Halve {
            field,
            table,
            shape,
        },
        &case.options(),
    )?;
    assert_eq!(values.download()?, [10; 2 * 19 * 22]);
    Ok(())
}

#[program]
fn count_places<G: Grid>(
    #[resident] field: &mut Field<u32>,
    sums: &mut [u32],
    sum: &mut Reduction<u32>,
    at: &Step,
) {
    if at.phase > 0 && at.block == 0 && G::lane() == 0 {
        sums[at.phase as usize - 1] = sum.total();
    }
    sum.add(0u32);
    for cell in field.cells::<G>(at) {
        sum.add((100 * cell.row() + cell.column()) as u32);
    }
}

fn a_reduction_counts_each_cell_once(case: &Case) -> Outcome {
    let backend = &case.backend;
    let plan = FieldPlan::new(
        backend,
        &Domain::new([21, 32]).tiles([2, 3]).most_steps_in_a_phase(2),
        8,
    )?;
    let mut values = backend.upload(&[0; 21 * 32])?;
    let job = CountPlaces {
        field: plan.over(&mut values),
        sums: &mut backend.allocate(plan.shape().phases as usize - 1)?,
        shape: plan.shape(),
    };
    backend.run(&job, &case.options())?;
    let of_step: u32 = (1..20)
        .flat_map(|row| (1..31).map(move |column| 100 * row + column))
        .sum();
    assert_eq!(
        job.sums.download()?[..3],
        [0, 1, 1].map(|phases| phases * plan.steps_in_a_phase() * of_step)
    );
    Ok(())
}

#[program]
fn misuse<G: Grid>(
    #[resident] field: &mut Field<u32>,
    log: &mut [u32],
    #[comptime] kind: u32,
    at: &Step,
) {
    let mut count = 0u32;
    for cell in field.cells::<G>(at) {
        count += 1;
        if comptime!(kind == 4) {
            cell.set(count);
        } else if comptime!(kind == 5) {
            cell.set(cell.get_2d(1, 0));
        } else if comptime!(kind == 0) {
            cell.set(cell.get_1d(2));
        } else if comptime!(kind == 1) {
            log[0] = cell.value();
        }
    }
    if comptime!(kind == 2) {
        for cell in field.cells::<G>(at) {
            cell.set(1u32);
        }
    }
}

fn what_cannot_work_is_refused(case: &Case) -> Outcome {
    let backend = &case.backend;
    let plan = FieldPlan::new(backend, &Domain::new([8]), 2)?;
    let run = |kind, len, shape| {
        let mut values = backend.upload(&vec![0; len])?;
        let job = Misuse {
            field: plan.over(&mut values),
            log: &mut backend.allocate(1)?,
            kind,
            shape,
        };
        backend.run(&job, &case.options())
    };
    run(3, 8, plan.shape())?;
    let planned = |domain: Domain<2>| FieldPlan::<u32>::new(backend, &domain, 1).unwrap_err();
    let errors: [(Error, _); 10] = [
        (run(4, 8, plan.shape()).unwrap_err(), "cells have no order"),
        (run(5, 8, plan.shape()).unwrap_err(), "use `get_1d`"),
        (run(0, 8, plan.shape()).unwrap_err(), "widen `Domain::halo`"),
        (run(1, 8, plan.shape()).unwrap_err(), "move stores"),
        (run(2, 8, plan.shape()).unwrap_err(), "twice in a phase"),
        (
            run(3, 9, plan.shape()).unwrap_err(),
            "has 9 elements, and needs 8",
        ),
        (
            run(3, 8, Shape::new(7, 1, 2)).unwrap_err(),
            "the `shape()` of the field's plan",
        ),
        (
            planned(Domain::new([2, 9])),
            "with its fixed edges must be from 3",
        ),
        (
            planned(Domain::new([99; 2]).halo(17)),
            "the halo must be from 1 to 16",
        ),
        (
            planned(Domain::new([1 << 20; 2])),
            "the number of a field's values",
        ),
    ];
    for (error, part) in errors {
        assert!(
            error.to_string().contains(part) && !matches!(error, Error::Device(_)),
            "{error}"
        );
    }
    Ok(())
}
