//! What a user's own buffers, backends and kernels can claim does not take a kernel outside its memory.

use crate::harness::{Case, Outcome, tests};
use crate::programs::{Args, TestJob};
use gridstep::barrier::Storage;
use gridstep::graph::Layout;
use gridstep::prelude::*;
use gridstep::sort::Rows;
use gridstep::{Bounds, DeviceInfo, DeviceKind, Error, Queue, mst, scan, sort, topk};
use std::cell::Cell;

tests! {
    every_way: [],
    once: [
        a_buffer_cannot_claim_to_be_longer,
        a_buffer_is_asked_for_its_memory_once,
        a_backend_cannot_claim_other_limits,
        a_queue_that_nobody_vouches_for_checks_every_kernel,
        kernels_that_declare_too_much_are_refused,
    ],
}

const CLAIMED: usize = 1 << 16;

struct Boastful(DeviceBuffer<u32>);

impl Buffer<u32> for Boastful {
    fn device_buffer(&self) -> &DeviceBuffer<u32> {
        &self.0
    }
    fn len(&self) -> usize {
        CLAIMED
    }
}

/// Enqueues each algorithm that takes buffers of words, on those that `buffer` makes.
fn enqueue_all<B: Buffer<u32>>(case: &Case, buffer: impl Fn() -> B) -> [Result<(), String>; 4] {
    fn text<E: ToString>(work: impl FnOnce() -> Result<(), E>) -> Result<(), String> {
        work().map_err(|error| error.to_string())
    }
    let (backend, rows) = (&case.backend, Rows::single(CLAIMED));
    [
        text(|| {
            let mut scanner = scan::Scanner::new(backend, CLAIMED, &Options::default())?;
            scanner.enqueue_inclusive(&buffer(), &buffer())
        }),
        text(|| {
            let mut sorter = sort::Sorter::<u32>::new(backend, &rows, &sort::Options::default())?;
            sorter.enqueue(&buffer(), &buffer())
        }),
        text(|| {
            let mut selector = topk::Selector::new(backend, &rows, 8, &topk::Options::default())?;
            let [values, indices] = [(); 2].map(|()| backend.allocate(8));
            selector.enqueue(&buffer(), &values?, &indices?)
        }),
        text(|| {
            let (layout, options) = (Layout::EdgeList, mst::Options::default());
            let mut solver = mst::Solver::new(backend, layout, CLAIMED, CLAIMED, &options)?;
            let chosen = backend.allocate(CLAIMED - 1)?;
            solver.enqueue(&buffer(), &buffer(), &buffer(), &chosen, &buffer())
        }),
    ]
}

fn a_buffer_cannot_claim_to_be_longer(case: &Case) -> Outcome {
    for outcome in enqueue_all(case, || Boastful(case.backend.upload(&[0; 5]).unwrap())) {
        let refusal = outcome.unwrap_err();
        assert!(
            refusal.contains(" 5") && refusal.contains("65536"),
            "{refusal}"
        );
    }
    Ok(())
}

/// It could give a shorter buffer the second time.
struct Once(DeviceBuffer<u32>, Cell<bool>);

impl Buffer<u32> for Once {
    fn device_buffer(&self) -> &DeviceBuffer<u32> {
        assert!(!self.1.replace(true), "it was asked twice");
        &self.0
    }
}

fn a_buffer_is_asked_for_its_memory_once(case: &Case) -> Outcome {
    let buffer = || {
        Once(
            case.backend.upload(&[0; CLAIMED]).unwrap(),
            Cell::new(false),
        )
    };
    assert_eq!(enqueue_all(case, buffer), [Ok(()), Ok(()), Ok(()), Ok(())]);
    Ok(())
}

struct Pretender(Queue, DeviceInfo);

impl Backend for Pretender {
    fn queue(&self) -> &Queue {
        &self.0
    }
    fn info(&self) -> &DeviceInfo {
        &self.1
    }
    fn allocate<T: gridstep::Pod>(&self, _: usize) -> gridstep::Result<DeviceBuffer<T>> {
        self.0.allocate(1)
    }
}

fn a_backend_cannot_claim_other_limits(case: &Case) -> Outcome {
    let mut info = case.backend.info().clone();
    (info.limits.local_bytes, info.limits.max_lanes) = (1 << 40, 1 << 20);
    let pretender = Pretender(case.backend.queue().clone(), info);
    let keys = Vec::from_iter((0..CLAIMED as u32).rev());
    let (input, output) = (case.backend.upload(&keys)?, case.backend.allocate(CLAIMED)?);
    sort::Sorter::<u32>::new(
        &pretender,
        &Rows::single(CLAIMED),
        &sort::Options::default(),
    )?
    .enqueue(&input, &output)?;
    assert!(output.download()?.into_iter().eq(0..CLAIMED as u32));
    Ok(())
}

/// Writes where its backend's limits say that it may.
pub(crate) struct Trusting(pub(crate) TestJob<Trusting>);

#[cube]
impl Stateless for Trusting {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, _at: &mut Step) {
        args.data[args.parameter as usize] = 1;
    }
}

impl Job for Trusting {
    type Program = Self;
    // SAFETY: it runs only on a queue that checks every kernel, or to end the context of a process of its own.
    const BOUNDS: Bounds = unsafe { Bounds::unchecked() };

    fn shape(&self) -> Shape {
        self.0.shape
    }
    fn args(&self, bind: &mut Binder) -> gridstep::ArgsOf<Args> {
        Job::args(&self.0, bind)
    }
}

fn a_queue_that_nobody_vouches_for_checks_every_kernel(case: &Case) -> Outcome {
    let (client, mut info) = (case.backend.queue().client(), case.backend.info().clone());
    (info.limits.alignment, info.limits.local_bytes) = (1, usize::MAX);
    let queue = Queue::new::<Storage>(client.clone(), info, Vec::new());
    let limits = queue.info().limits;
    assert!(limits.alignment >= 4 && limits.local_bytes <= 4 << 20);
    let job = Trusting(TestJob::new(&queue, Shape::new(1, 1, 1), 4, 9)?);
    let outcome = queue.run(&job, &Options::default().way(Way::Relaunch));
    assert!(matches!(
        outcome,
        Err(Error::IndexOutOfRange { index: 9, .. })
    ));
    Ok(())
}

/// Declares so many words of each kind of memory.
struct Greedy<const LOCAL: usize, const PRIVATE: usize>;

#[cube]
impl<const LOCAL: usize, const PRIVATE: usize> Stateless for Greedy<LOCAL, PRIVATE> {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, _at: &mut Step) {
        let (mut local, mut private) = (G::local::<u32>(LOCAL), G::private::<u32>(PRIVATE));
        let index = args.parameter as usize;
        local[index] = 3;
        private[index] = 4;
        args.data[0] = local[args.data[1] as usize] + private[args.data[1] as usize];
    }
}

fn kernels_that_declare_too_much_are_refused(case: &Case) -> Outcome {
    fn run<P: Program<Args = Args>>(case: &Case) -> gridstep::Result<u32> {
        let job = TestJob::<P>::new(&case.backend, Shape::new(1, 1, 1), 2, 0)?;
        case.backend.run(&job, &case.options())?;
        Ok(job.data.download()?[0])
    }
    // The driver's own words count too.
    let refusal = |outcome| match outcome {
        Err(Error::KernelMemory {
            what,
            needed,
            available,
        }) => (what, needed >> 20, available),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        refusal(run::<Greedy<{ 1 << 26 }, 4>>(case)),
        ("local memory", 256, case.limits().local_bytes)
    );
    let on_cpu = case.limits().kind == DeviceKind::Cpu;
    assert_eq!(
        refusal(run::<Greedy<4, { 1 << 26 }>>(case)),
        (
            "private memory",
            256,
            if on_cpu { 8 << 20 } else { 256 << 10 }
        )
    );
    assert_eq!(run::<Greedy<4, 4>>(case), Ok(7));

    // The failure does not stay with the runner's own memory, which stands in for the empty buffers here.
    let (mut runner, shape) = (
        Runner::new(&case.backend, &case.options())?,
        Shape::new(1, 1, 1),
    );
    let outcome = runner.enqueue(&TestJob::<Greedy<{ 1 << 26 }, 4>>::new(
        &case.backend,
        shape,
        0,
        0,
    )?);
    assert!(outcome.and(runner.finish()).is_err());
    runner.enqueue(&TestJob::<Greedy<4, 4>>::new(&case.backend, shape, 0, 0)?)?;
    let outcome = runner.finish();
    assert!(
        matches!(outcome, Err(Error::IndexOutOfRange { .. })),
        "{outcome:?}"
    );
    Ok(())
}
