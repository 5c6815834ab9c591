//! An index that is out of range harms no memory, and fails the run.

use crate::harness::{Case, Outcome, skip_unless, tests};
use gridstep::prelude::*;
use gridstep::{Error, Result};
use std::marker::PhantomData;

tests! {
    every_way: [a_stray_index_of_any_block_and_phase_fails_the_run],
    once: [
        each_kind_of_memory_is_named,
        a_write_stays_inside_its_slice,
        a_search_that_runs_off_its_buffer_ends,
        a_straight_line_kernel_is_checked,
        an_empty_buffer_of_wide_elements,
        a_buffer_shorter_than_its_element,
        verify_fails_with_the_index,
    ],
}

#[derive(CubeLaunch, CubeType)]
struct Pair {
    first: Box<[u32]>,
    counters: Box<[Atomic<u32>]>,
}

#[derive(CubeLaunch, CubeType)]
struct Args {
    input: Box<[u32]>,
    pair: Pair,
    output: Box<[u32]>,
    kind: u32,
    index: u32,
}

/// Runs `P` on buffers of 5, 6, 7 and 4 words.
struct Probe<P> {
    shape: Shape,
    buffers: [DeviceBuffer<u32>; 4],
    kind: u32,
    index: u32,
    program: PhantomData<P>,
}

impl<P> Probe<P> {
    fn new(case: &Case, kind: u32, index: u32) -> Result<Self> {
        let ones = |len| case.backend.upload(&vec![1; len]);
        Ok(Self {
            shape: Shape::new(1, 1, 1),
            buffers: [ones(5)?, ones(6)?, ones(7)?, ones(4)?],
            kind,
            index,
            program: PhantomData,
        })
    }

    fn bound(&self, bind: &mut Binder) -> ArgsLaunch {
        let [input, first, counters, output] = &self.buffers;
        ArgsLaunch::new(
            bind.input(input),
            PairLaunch::new(bind.input(first), bind.output(counters)),
            bind.output(output),
            self.kind,
            self.index,
        )
    }
}

impl<P: Program<Args = Args>> Job for Probe<P> {
    type Program = P;

    fn shape(&self) -> Shape {
        self.shape
    }
    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        self.bound(bind)
    }
}

impl<K: Kernel<Args = Args>> KernelJob for Probe<K> {
    type Kernel = K;

    fn blocks(&self) -> u32 {
        self.shape.blocks
    }
    fn lanes(&self) -> u32 {
        self.shape.lanes
    }
    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        self.bound(bind)
    }
}

fn stray<T>(buffer: &str, index: u32, len: u32) -> Result<T> {
    let buffer = buffer.into();
    Err(Error::IndexOutOfRange { buffer, index, len })
}

/// Makes one access at `index`, of the sort that `kind` picks.
struct Access;
const WRITE: u32 = 0;

#[cube]
impl Stateless for Access {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, _at: &mut Step) {
        let index = args.index as usize;
        let (mut local, mut private) = (G::local::<u32>(8usize), G::private::<u32>(3usize));
        if args.kind == WRITE {
            args.output[index] = 7;
        } else if args.kind == 1 {
            args.output[0] = args.input[index];
        } else if args.kind == 2 {
            args.output[0] = args.pair.first[index];
        } else if args.kind == 3 {
            args.pair.counters[index].fetch_add(1u32);
        } else if args.kind == 4 {
            local[index] = 2;
            args.output[0] = local[index];
        } else if args.kind == 5 {
            private[index] = 2;
            args.output[0] = private[index];
        } else if args.kind == 6 {
            args.output[0] = args.input.slice(1, 3)[index];
        } else {
            let mut turns = 0u32;
            while args.input[index] > turns {
                turns += 1;
            }
            args.output[0] = turns;
        }
    }
}

fn each_kind_of_memory_is_named(case: &Case) -> Outcome {
    let memories = [
        ("output", 4),
        ("input", 5),
        ("pair.first", 6),
        ("pair.counters", 7),
        ("a local or private array", 8),
        ("a local or private array", 3),
        ("a slice of input", 2),
        ("input", 5),
    ];
    let mut runner = Runner::new(&case.backend, &case.options())?;
    for (kind, (name, len)) in (0..).zip(memories) {
        for index in [len, len - 1, 1 << 30, u32::MAX] {
            let job = Probe::<Access>::new(case, kind, index)?;
            runner.enqueue(&job)?;
            let right = if index < len {
                Ok(())
            } else {
                stray(name, index, len)
            };
            assert_eq!(job.buffers[3].check(), right);
            assert_eq!(runner.finish().map(drop), right);
        }
    }
    Ok(())
}

fn a_write_stays_inside_its_slice(case: &Case) -> Outcome {
    for index in [4, 1 << 30] {
        let mut job = Probe::<Access>::new(case, WRITE, index)?;
        let memory = case.backend.upload(&[0u32; 6])?;
        job.buffers[3] = memory.slice(..4)?;
        assert_eq!(
            case.backend.run(&job, &case.options()),
            stray("output", index, 4)
        );
        let bare = case.backend.queue().client().read_one(memory.handle())?;
        assert_eq!(bare[16..], [0; 8]);
    }
    Ok(())
}

/// The last lane of the block `kind` reads too far in phase 2.
struct Late;

#[cube]
impl Stateless for Late {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if at.block == args.kind && at.phase == 2 && G::lane() + 1 == G::lanes() {
            args.output[0] = args.input[args.index as usize];
        }
    }
}

fn a_stray_index_of_any_block_and_phase_fails_the_run(case: &Case) -> Outcome {
    let mut runner = Runner::new(&case.backend, &case.options())?;
    for (block, index) in [(0, 5), (case.blocks() - 1, 9), (0, 4)] {
        let mut job = Probe::<Late>::new(case, block, index)?;
        job.shape = Shape::new(case.blocks(), case.lanes(), 6);
        runner.enqueue(&job)?;
        match index {
            4 => case.assert_ran_as_asked(runner.finish()?),
            _ => assert_eq!(runner.finish(), stray("input", index, 5)),
        }
    }
    Ok(())
}

/// Looks for `index` among the input, in the form of loop that `kind` picks.
struct Search;

#[cube]
impl Stateless for Search {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, _at: &mut Step) {
        let mut place = 0usize;
        if args.kind == 0 {
            while args.input[place] != args.index {
                place += 1;
            }
        } else if args.kind == 1 {
            while args.index > 0 && args.input[place] != args.index {
                place += 1;
            }
        } else {
            loop {
                if args.input[place] == args.index {
                    break;
                }
                place += 1;
            }
        }
        args.output[0] = place as u32;
    }
}

fn a_search_that_runs_off_its_buffer_ends(case: &Case) -> Outcome {
    for kind in 0..3 {
        for (wanted, right) in [(4, Ok(3)), (9, stray("input", 5, 5))] {
            let job = Probe::<Search>::new(case, kind, wanted)?;
            job.buffers[0].upload(&[1, 2, 3, 4, 5])?;
            Runner::new(&case.backend, &case.options())?.enqueue(&job)?;
            assert_eq!(job.buffers[3].download().map(|output| output[0]), right);
        }
    }
    Ok(())
}

struct Straight;

#[cube]
impl Kernel for Straight {
    type Args = Args;

    fn run<G: Grid>(args: &mut Args, grid: &mut Group<G>) {
        args.output[0] = args.pair.first[args.index as usize];
        grid.sync();
    }
}

fn a_straight_line_kernel_is_checked(case: &Case) -> Outcome {
    let mut runner = Runner::new(&case.backend, &case.options())?;
    runner.enqueue_kernel(&Probe::<Straight>::new(case, 0, 5)?)?;
    runner.finish()?;
    runner.enqueue_kernel(&Probe::<Straight>::new(case, 0, 6)?)?;
    assert_eq!(runner.finish(), stray("pair.first", 6, 6));
    Ok(())
}

#[derive(CubeLaunch, CubeType)]
struct WideArgs {
    wide: Box<[Vector<f64, Const<4>>]>,
    writes: u32,
}

/// Its elements have 32 bytes.
struct Wide(DeviceBuffer<f64>, bool);

#[cube]
impl Stateless for Wide {
    type Args = WideArgs;

    fn step<G: Grid>(args: &mut WideArgs, _at: &mut Step) {
        if args.writes != 0 {
            args.wide[1000] = Vector::new(7.0);
        }
    }
}

impl Job for Wide {
    type Program = Self;

    fn shape(&self) -> Shape {
        Shape::new(1, 1, 1)
    }
    fn args(&self, bind: &mut Binder) -> WideArgsLaunch {
        WideArgsLaunch::new(bind.output(&self.0), self.1.into())
    }
}

/// Runs it on so many `f64`s, which must stay as they are.
fn check_wide(case: &Case, len: usize, writes: bool, right: gridstep::Result<()>) -> Outcome {
    skip_unless(case.limits().float64, "the device has no f64")?;
    let memory = case.backend.upload(&[0.0; 4096])?;
    let job = Wide(memory.slice(..len)?, writes);
    assert_eq!(case.backend.run(&job, &case.options()).map(drop), right);
    let bare = case.backend.queue().client().read_one(memory.handle())?;
    assert!(bare.iter().all(|&byte| byte == 0));
    Ok(())
}

fn an_empty_buffer_of_wide_elements(case: &Case) -> Outcome {
    check_wide(case, 0, false, Ok(()))?;
    check_wide(case, 0, true, stray("wide", 1000, 0))
}

fn a_buffer_shorter_than_its_element(case: &Case) -> Outcome {
    check_wide(case, 2, true, stray("wide", 0, 0))
}

fn verify_fails_with_the_index(case: &Case) -> Outcome {
    let outcome = gridstep::verify(|options| {
        let job = Probe::<Access>::new(case, 1, u32::MAX)?;
        case.backend.run(&job, options)?;
        job.buffers[3].download()
    });
    assert_eq!(
        outcome.unwrap_err().to_string(),
        "the kernel used index 4294967295 of input, whose length is 5: test the index with an `if` \
         before the access; an index this large is often one below zero"
    );
    Ok(())
}
