//! GridSelect in a user's kernel, on values that exist only there.

use super::oracle::{needs, stable_order};
use crate::harness::{Case, Outcome, tests};
use gridstep::order::Sortable;
use gridstep::prelude::*;
use gridstep::topk::{GridSelect, scratch_words};
use std::marker::PhantomData;

tests! {
    every_way: [the_largest_floats],
    once: [the_smallest_long_integers: Slow],
}

const K: usize = 20;

#[cube]
fn formula(index: u32) -> i32 {
    (index * 7919 % 1009) as i32 - 500
}

#[derive(CubeLaunch, CubeType)]
struct Args<T: Sortable> {
    values: Box<[T]>,
    indices: Box<[u32]>,
    scratch: Box<[u32]>,
    len: u32,
    #[cube(comptime)]
    largest: bool,
}

struct Best<T>(PhantomData<T>);

#[cube]
impl<T: Sortable> Kernel for Best<T> {
    type Args = Args<T>;

    fn run<G: Grid>(args: &mut Args<T>, grid: &mut Group<G>) {
        let lanes = G::lanes();
        let mut best = start::<G, T>(args.largest);
        for first in range_stepped(grid.position() - G::lane(), args.len as usize, grid.size()) {
            let index = (first + G::lane()) as u32;
            best.offer::<G>(T::cast_from(formula(index)), index, index < args.len);
        }
        best.publish::<G>(&mut args.scratch, grid.block());
        grid.sync();
        let len = best.gather::<G>(&args.scratch, grid.blocks());
        if grid.block() == 0 {
            for rank in range_stepped(G::lane(), len, lanes) {
                args.values[rank] = best.value(rank);
                args.indices[rank] = best.index(rank);
            }
        }
    }
}

#[cube]
fn start<G: Grid, T: Sortable>(#[comptime] largest: bool) -> GridSelect<T> {
    if comptime!(largest) {
        GridSelect::<T>::largest::<G>(K)
    } else {
        GridSelect::<T>::smallest::<G>(K)
    }
}

struct BestJob<'a, T> {
    case: &'a Case,
    values: DeviceBuffer<T>,
    indices: DeviceBuffer<u32>,
    scratch: DeviceBuffer<u32>,
    len: u32,
    largest: bool,
}

impl<T: Sortable + gridstep::Pod> KernelJob for BestJob<'_, T> {
    type Kernel = Best<T>;

    fn blocks(&self) -> u32 {
        self.case.blocks()
    }

    fn lanes(&self) -> u32 {
        self.case.lanes()
    }

    fn args(&self, bind: &mut Binder) -> ArgsLaunch<T> {
        let (values, indices) = (bind.output(&self.values), bind.output(&self.indices));
        ArgsLaunch::new(
            values,
            indices,
            bind.output(&self.scratch),
            self.len,
            self.largest,
        )
    }
}

fn check<T: Sortable + gridstep::Pod>(case: &Case, largest: bool) -> Outcome {
    for len in [7, 5003] {
        let job = BestJob {
            case,
            values: case.backend.allocate::<T>(K)?,
            indices: case.backend.allocate(K)?,
            scratch: case.backend.allocate(scratch_words(K, case.blocks()))?,
            len,
            largest,
        };
        Runner::new(&case.backend, &case.options())?.enqueue_kernel(&job)?;
        let mut right = stable_order(&Vec::from_iter((0..len).map(formula)), largest);
        right.truncate(K);
        assert_eq!(job.indices.download()?[..right.len()], right);
        for (value, index) in job.values.download()?.iter().zip(right) {
            assert_eq!(value.to_f64(), Some(formula(index).into()));
        }
    }
    Ok(())
}

fn the_largest_floats(case: &Case) -> Outcome {
    check::<f32>(case, true)
}

fn the_smallest_long_integers(case: &Case) -> Outcome {
    needs::<i64>(case)?;
    check::<i64>(case, false)
}
