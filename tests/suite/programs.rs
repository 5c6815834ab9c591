//! Small programs for the tests of the driver. Each is a step over two buffers, with no state.

use gridstep::prelude::*;
use gridstep::{Backend, Result};
use std::marker::PhantomData;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct Args {
    pub(crate) data: Box<[u32]>,
    pub(crate) counters: Box<[Atomic<u32>]>,
    pub(crate) parameter: u32,
}

/// Runs any program or straight-line kernel `P` that takes [`Args`].
pub(crate) struct TestJob<P> {
    pub(crate) shape: Shape,
    pub(crate) data: DeviceBuffer<u32>,
    pub(crate) counters: DeviceBuffer<u32>,
    pub(crate) parameter: u32,
    program: PhantomData<P>,
}

impl<P> TestJob<P> {
    pub(crate) fn new(
        backend: &impl Backend,
        shape: Shape,
        words: u32,
        parameter: u32,
    ) -> Result<Self> {
        Ok(Self {
            shape,
            data: backend.upload(&vec![0; words as usize])?,
            counters: backend.upload(&[0; 4])?,
            parameter,
            program: PhantomData,
        })
    }

    fn bound(&self, bind: &mut Binder) -> ArgsLaunch {
        ArgsLaunch::new(
            bind.output(&self.data),
            bind.output(&self.counters),
            self.parameter,
        )
    }
}

impl<P: Program<Args = Args>> Job for TestJob<P> {
    type Program = P;

    fn shape(&self) -> Shape {
        self.shape
    }
    fn args(&self, bind: &mut Binder) -> ArgsLaunch {
        self.bound(bind)
    }
}

impl<K: Kernel<Args = Args>> KernelJob for TestJob<K> {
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

/// In even phases every block counts itself, and in odd ones it notes the count.
pub(crate) struct Census;
pub(crate) type CensusJob = TestJob<Census>;

#[cube]
impl Stateless for Census {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if G::lane() == 0 {
            if at.phase % 2 == 0 {
                args.counters[0].fetch_add(1u32);
            } else {
                args.data[at.block as usize] = args.counters[0].load();
            }
        }
    }
}

pub(crate) fn census(
    backend: &impl Backend,
    blocks: u32,
    lanes: u32,
    rounds: u32,
) -> Result<CensusJob> {
    TestJob::new(backend, Shape::new(blocks, lanes, 2 * rounds), blocks, 0)
}

/// Each block adds its left neighbour's last message and the phase to its own sum, and sends that
/// on through `parameter` slots. The last block is slow, so that the others get ahead.
pub(crate) struct Relay;
pub(crate) const RELAY_LEAD: u32 = 3;

#[cube]
impl Stateless for Relay {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (slots, block) = (args.parameter, at.block as usize);
        if G::lane() == 0 {
            if at.block + 1 == at.blocks {
                for _ in 0..20u32 {
                    args.counters[(args.counters[1].fetch_add(0u32) % 2) as usize].fetch_add(1u32);
                }
            }
            let mut sum = args.data[block] + at.phase;
            if at.block > 0 && at.phase > 0 {
                sum += args.data[(at.blocks * (1 + (at.phase - 1) % slots)) as usize + block - 1];
            }
            args.data[block] = sum;
            args.data[(at.blocks * (1 + at.phase % slots)) as usize + block] = sum;
        }
    }
}

/// Runs a relay, and returns each block's sum.
pub(crate) fn relay(
    backend: &impl Backend,
    options: &Options,
    shape: Shape,
    slots: u32,
) -> Result<(Vec<u32>, gridstep::Report)> {
    let shape = shape.with_coupling(Coupling::Left { lead: RELAY_LEAD });
    let job = TestJob::<Relay>::new(backend, shape, shape.blocks * (1 + slots), slots)?;
    let report = backend.run(&job, options)?;
    Ok((job.data.slice(..shape.blocks as usize)?.download()?, report))
}

pub(crate) fn relay_oracle(blocks: u32, phases: u32) -> Vec<u32> {
    let mut sums = vec![0u32; blocks as usize];
    for phase in 0..phases {
        let lefts: Vec<u32> = std::iter::once(0).chain(sums.iter().copied()).collect();
        for (sum, left) in sums.iter_mut().zip(lefts) {
            *sum = sum.wrapping_add(phase).wrapping_add(left);
        }
    }
    sums
}

/// Moves one from the first cell to the second in each phase, and votes to go on while any is left.
pub(crate) struct Countdown;

#[cube]
impl Stateless for Countdown {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        if at.block + 1 == at.blocks && G::lane() == 0 {
            args.data[0] -= 1;
            args.data[1] += 1;
            if args.data[0] > 0 {
                at.go_on();
            }
        }
    }
}
