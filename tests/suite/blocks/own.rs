//! A block's part of a vector and of a sparse matrix.

use crate::harness::{Case, Outcome, tests};
use gridstep::blocks::own::{OwnInput, OwnRows, OwnSlice, SparseMatrix};
use gridstep::prelude::*;
use gridstep::{Error, Result, verify};
use rand::prelude::*;

tests! {
    every_way: [products_match_a_plain_loop],
    once: [
        rows_of_any_length_are_whole,
        what_does_not_fit_is_used_where_it_is: Slow,
        it_passes_verify: Slow,
        another_blocks_element_is_refused,
        bad_offsets_are_refused,
    ],
}

/// Hashes each row's entries in their order, with `x` of the phase before.
#[program]
fn power<G: Grid>(
    #[resident] a: &OwnRows<u32>,
    #[resident] sums: &mut OwnSlice<u32>,
    #[resident] seeds: &OwnInput<u32>,
    x: &mut DoubleSlice<u32>,
    at: &Step,
) {
    for row in at.share::<G>(a.rows()) {
        let mut hash = seeds[row];
        for (column, value) in a.row(row) {
            hash = hash * value + x.old[column];
        }
        x.new[row] = hash;
        sums[row] += hash;
    }
}

struct Matrix(Vec<Vec<(u32, u32)>>);

const PHASES: u32 = 5;

impl Matrix {
    fn random(rows: u32, lens: std::ops::RangeInclusive<usize>) -> Self {
        let mut random = StdRng::seed_from_u64(rows.into());
        let row = |_| {
            (0..random.random_range(lens.clone()))
                .map(|_| (random.random_range(0..rows), random.random()))
                .collect()
        };
        Self((0..rows).map(row).collect())
    }

    fn solved(&self, backend: &AnyBackend, shape: Shape, options: &Options) -> Result<Vec<u32>> {
        let mut offsets = vec![0];
        (self.0.iter()).for_each(|row| offsets.push(offsets[offsets.len() - 1] + row.len() as u32));
        let (columns, values): (Vec<_>, Vec<_>) = self.0.iter().flatten().copied().unzip();
        let start = Vec::from_iter(0..self.0.len() as u32);
        let job = Power {
            a: &SparseMatrix::new(backend, &offsets, &columns, &values)?,
            sums: &mut backend.upload(&start)?,
            seeds: &backend.upload(&start)?,
            x: &mut DoubleBuffer::new(backend, &start)?,
            shape,
        };
        backend.run(&job, options)?;
        job.sums.download()
    }

    fn right(&self) -> Vec<u32> {
        let mut sums = Vec::from_iter(0..self.0.len() as u32);
        let mut x = sums.clone();
        for _ in 0..PHASES {
            let mixed = |hash: u32, &(column, value): &(u32, u32)| {
                hash.wrapping_mul(value).wrapping_add(x[column as usize])
            };
            x = (0..)
                .zip(&self.0)
                .map(|(seed, row)| row.iter().fold(seed, mixed))
                .collect();
            sums.iter_mut()
                .zip(&x)
                .for_each(|(sum, x)| *sum = sum.wrapping_add(*x));
        }
        sums
    }

    fn check(&self, case: &Case, blocks: u32) -> Outcome {
        let shape = Shape::new(blocks, case.lanes(), PHASES);
        // A short window has the parts saved and loaded between phases.
        assert!(self.solved(&case.backend, shape, &case.options().window(3))? == self.right());
        Ok(())
    }
}

fn products_match_a_plain_loop(case: &Case) -> Outcome {
    Matrix::random(777, 0..=14).check(case, case.blocks())
}

fn rows_of_any_length_are_whole(case: &Case) -> Outcome {
    Matrix::random(300, 1..=5).check(case, 2)?;
    Matrix::random(301, 0..=3).check(case, 2)?;
    Matrix::random(5, 0..=0).check(case, 2)?;
    Matrix::random(1, 100..=100).check(case, 2)
}

fn what_does_not_fit_is_used_where_it_is(case: &Case) -> Outcome {
    Matrix::random(case.limits().local_bytes.min(1 << 20) as u32 / 6, 2..=6).check(case, 2)
}

fn it_passes_verify(case: &Case) -> Outcome {
    let (backend, matrix) = (&case.backend, Matrix::random(50, 0..=6));
    let verified =
        verify(|options| matrix.solved(backend, Shape::covering(backend, 50, PHASES), options));
    assert_eq!(verified?, matrix.right());
    Ok(())
}

#[program]
fn trespass<G: Grid>(#[resident] values: &mut OwnSlice<u32>, at: &Step) {
    for index in at.share::<G>(values.len()) {
        values[index] = values[(index + 1) % values.len()];
    }
}

fn another_blocks_element_is_refused(case: &Case) -> Outcome {
    for &way in case.backend.info().ways() {
        let job = Trespass {
            values: &mut case.backend.upload(&[0; 10])?,
            shape: Shape::new(2, 1, 2),
        };
        let outcome = case.backend.run(&job, &case.options().way(way));
        assert!(
            matches!(outcome, Err(Error::IndexOutOfRange { .. })),
            "{outcome:?}"
        );
    }
    Ok(())
}

fn bad_offsets_are_refused(case: &Case) -> Outcome {
    for offsets in [&[1, 2][..], &[0, 2, 1, 2], &[0, 1], &[0, 3]] {
        let outcome = SparseMatrix::new(&case.backend, offsets, &[0, 0], &[1.0f32; 2]);
        assert!(matches!(outcome, Err(Error::Misuse(_))), "{offsets:?}");
    }
    Ok(())
}
