//! Work on a buffer follows all earlier work on it, whichever stream or thread gave it.

use crate::harness::{Case, Outcome, tests};
use crate::programs::census;
use gridstep::prelude::*;
use gridstep::{Error, Queue, Recording, Result};
use rand::prelude::*;
use std::ops::{ControlFlow, Range};

tests! {
    every_way: [],
    once: [
        random_chains_match_a_serial_run,
        threads_take_turns_on_one_buffer,
        a_failure_reaches_what_another_stream_made_of_it,
    ],
}

const ALLOCATIONS: usize = 4;
/// The parts of an allocation, at which slices start and end.
const PARTS: usize = 3;

#[derive(CubeLaunch, CubeType)]
pub(crate) struct MixArgs {
    input: Box<[u32]>,
    output: Box<[u32]>,
    delay: u32,
}

/// Mixes the input into the output, so that any two launches give another result if they swap.
pub(crate) struct Mix {
    pub(crate) input: DeviceBuffer<u32>,
    pub(crate) output: DeviceBuffer<u32>,
    pub(crate) delay: u32,
}

#[cube]
impl Stateless for Mix {
    type Args = MixArgs;

    fn step<G: Grid>(args: &mut MixArgs, at: &mut Step) {
        let mut noise = 1u32;
        for _ in 0..args.delay {
            noise = (noise ^ (noise >> 7)) * 69_069 + 1;
        }
        for cell in at.share::<G>(args.output.len()) {
            // The reads depend on the delay, so they cannot come before it.
            let late = cell * usize::cast_from(noise != 0);
            args.output[cell] = args.output[late] * 3 + args.input[late] + noise;
        }
    }
}

impl Job for Mix {
    type Program = Self;

    fn shape(&self) -> Shape {
        Shape::new(1, 1, 1)
    }
    fn args(&self, bind: &mut Binder) -> MixArgsLaunch {
        MixArgsLaunch::new(
            bind.input(&self.input),
            bind.output(&self.output),
            self.delay,
        )
    }
}

#[derive(Clone, Debug)]
struct Slice {
    allocation: usize,
    cells: Range<usize>,
    /// The stream whose buffer it is a slice of.
    stream: usize,
}

#[derive(Clone, Debug)]
enum Work {
    Mix { from: Slice, to: Slice, delay: u32 },
    Upload(Slice, u32),
}

impl Work {
    fn apply(&self, memory: &mut [Vec<u32>]) {
        match self {
            Self::Upload(to, value) => memory[to.allocation][to.cells.clone()].fill(*value),
            Self::Mix { from, to, delay } => {
                let turn =
                    |noise: u32, _| (noise ^ (noise >> 7)).wrapping_mul(69_069).wrapping_add(1);
                let noise = (0..*delay).fold(1, turn);
                let input = memory[from.allocation][from.cells.clone()].to_vec();
                let output = &mut memory[to.allocation][to.cells.clone()];
                for (cell, input) in output.iter_mut().zip(input) {
                    *cell = cell.wrapping_mul(3).wrapping_add(input).wrapping_add(noise);
                }
            }
        }
    }
}

/// For each stream, its own buffer on each allocation.
struct Buffers(Vec<Vec<DeviceBuffer<u32>>>);

impl Buffers {
    fn of(&self, slice: &Slice) -> Result<DeviceBuffer<u32>> {
        self.0[slice.stream][slice.allocation].slice(slice.cells.clone())
    }

    fn enqueue(&self, runner: &mut Runner, work: &Work) -> Result<()> {
        match work {
            Work::Upload(to, value) => self.of(to)?.upload(&vec![*value; to.cells.len()]),
            Work::Mix { from, to, delay } => runner.enqueue(&Mix {
                input: self.of(from)?,
                output: self.of(to)?,
                delay: *delay,
            }),
        }
    }
}

struct Chain {
    random: StdRng,
    streams: usize,
    part: usize,
}

impl Chain {
    fn slice(&mut self, allocation: usize, parts: usize) -> Slice {
        let start = self.random.random_range(0..=PARTS - parts) * self.part;
        Slice {
            allocation,
            cells: start..start + parts * self.part,
            stream: self.random.random_range(0..self.streams),
        }
    }

    fn work(&mut self) -> Work {
        let (allocation, parts) = (
            self.random.random_range(0..ALLOCATIONS),
            self.random.random_range(1..=PARTS),
        );
        let to = self.slice(allocation, parts);
        if self.random.random_ratio(1, 4) {
            return Work::Upload(to, self.random.random());
        }
        let other = (allocation + self.random.random_range(1..ALLOCATIONS)) % ALLOCATIONS;
        Work::Mix {
            from: self.slice(other, parts),
            to,
            delay: [0, 30_000][self.random.random_range(0..2)],
        }
    }
}

/// The backend's own stream, a new one, and that of a backend which another thread has opened.
fn streams(case: &Case) -> Result<[Queue; 3]> {
    let own = case.backend.queue().clone();
    let opened = on_another_thread(|| case.kind.open())?;
    Ok([own.clone(), own.on_new_stream(), opened.queue().clone()])
}

fn on_another_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

fn random_chains_match_a_serial_run(case: &Case) -> Outcome {
    chains(case, &streams(case)?)
}

pub(crate) fn chains(case: &Case, streams: &[Queue; 3]) -> Outcome {
    (0..case.sized(8, 60)).try_for_each(|seed| chain(case, &streams[..2 + seed % 2], seed as u64))
}

fn chain(case: &Case, streams: &[Queue], seed: u64) -> Outcome {
    let mut chain = Chain {
        random: StdRng::seed_from_u64(seed),
        streams: streams.len(),
        part: case.limits().alignment.max(64) as usize / 4,
    };
    let len = PARTS * chain.part;
    let mut memory = vec![vec![0u32; len]; ALLOCATIONS];
    let mut buffers = Buffers(vec![Vec::new(); streams.len()]);
    for allocation in 0..ALLOCATIONS {
        let first = streams[allocation % streams.len()].upload(&memory[allocation])?;
        for (own, stream) in buffers.0.iter_mut().zip(streams) {
            own.push(match seed % 4 < 2 {
                true => first.clone(),
                false => DeviceBuffer::from_handle(stream, first.handle(), len)?,
            });
        }
    }
    let runners = streams.iter().map(|own| Runner::new(own, &case.options()));
    let mut runners = runners.collect::<Result<Vec<_>>>()?;
    let mut recordings: Vec<(usize, Recording, Vec<Work>)> = Vec::new();

    for link in 0..60 {
        let stream = chain.random.random_range(0..streams.len());
        let runner = &mut runners[stream];
        let done = match chain.random.random_range(0..20) {
            0 => runner.finish().map(|_| Vec::new())?,
            1 => {
                let slice = chain.slice(link % ALLOCATIONS, 2);
                let right = &memory[slice.allocation][slice.cells.clone()];
                assert!(buffers.of(&slice)?.download()? == right, "{seed}, {link}");
                Vec::new()
            }
            2 => {
                let all = Vec::from_iter((0..3).map(|_| chain.work()));
                let each =
                    |runner: &mut _| all.iter().try_for_each(|own| buffers.enqueue(runner, own));
                recordings.push((stream, runner.record(each)?, all.clone()));
                all
            }
            3..7 if !recordings.is_empty() => {
                let (stream, recording, all) = recordings.choose(&mut chain.random).unwrap();
                runners[*stream].replay(recording)?;
                all.clone()
            }
            choice => {
                let work = chain.work();
                match choice % 4 {
                    0 => on_another_thread(|| buffers.enqueue(runner, &work))?,
                    _ => buffers.enqueue(runner, &work)?,
                }
                vec![work]
            }
        };
        done.iter().for_each(|work| work.apply(&mut memory));
    }
    runners.shuffle(&mut chain.random);
    for runner in &mut runners {
        runner.finish()?;
    }
    for (buffer, right) in buffers.0[0].iter().zip(memory) {
        assert!(buffer.download()? == right, "seed {seed}");
    }
    Ok(())
}

/// Their order is open, but no launch overlaps another, or one of the additions would be lost.
fn threads_take_turns_on_one_buffer(case: &Case) -> Outcome {
    let (input, output) = (
        case.backend.upload(&[5; 16])?,
        case.backend.upload(&[0; 16])?,
    );
    let (job, rounds) = (
        Mix {
            input,
            output,
            delay: 0,
        },
        40,
    );
    let give = |stream: &Queue| {
        let mut runner = Runner::new(stream, &case.options())?;
        (0..rounds).try_for_each(|_| runner.enqueue(&job))?;
        runner.finish().map(drop)
    };
    let streams = streams(case)?;
    std::thread::scope(|scope| {
        let threads = streams
            .each_ref()
            .map(|stream| scope.spawn(|| give(stream)));
        threads.into_iter().try_for_each(|own| own.join().unwrap())
    })?;
    let right = (0..3 * rounds).fold(0u32, |cell, _| cell.wrapping_mul(3).wrapping_add(6));
    assert_eq!(job.output.download()?, [right; 16]);
    Ok(())
}

fn a_failure_reaches_what_another_stream_made_of_it(case: &Case) -> Outcome {
    let [first, second, third] = streams(case)?;
    let source = census(&first, 2, 1, 4)?;
    let cancelled = Runner::new(&first, &Options::default().window(1))?
        .enqueue_watched(&source, &mut |_| ControlFlow::Break(()));
    assert_eq!(cancelled, Err(Error::Cancelled));
    let job = Mix {
        input: DeviceBuffer::from_handle(&third, source.data.handle(), 2)?,
        output: third.upload(&[0; 2])?,
        delay: 0,
    };
    Runner::new(&second, &Options::default())?.enqueue(&job)?;
    job.output.poison_if_failed()?;
    assert_eq!(job.output.download(), Err(Error::Cancelled));
    let bare = third.client().read_one(job.output.handle())?;
    assert_eq!(bare[..], [0xff; 8]);

    let other = third.upload(&[0u32; 3])?;
    other.poison_both_if_failed(&third.upload(&[0u64])?)?;
    assert_eq!(other.download()?, [0; 3]);
    third.client().write(
        &job.output.handle(),
        gridstep::cubecl::bytes::Bytes::from_elems(vec![0u32; 2]),
    );
    other.poison_both_if_failed(&job.output)?;
    for handle in [other.handle(), job.output.handle()] {
        assert_eq!(third.client().read_one(handle)?[..8], [0xff; 8]);
    }
    assert_eq!(
        other.poison_both_if_failed(&other),
        Err(Error::AliasedBuffer)
    );
    Ok(())
}
