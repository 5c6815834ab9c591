//! What only CUDA has: foreign memory and streams, two servers, and faults of the device.

use crate::harness::{Case, Outcome, Stop, skip_unless, tests};
use crate::programs::TestJob;
use crate::soundness::Trusting;
use crate::streams::{self, Mix};
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr};
use gridstep::prelude::*;
use gridstep::{BackendKind, CudaBackend, Error, Loan, Result, kept, sort};
use std::sync::Arc;

tests! {
    every_way: [],
    once: [
        foreign_work_and_ours_follow_each_other_with_no_wait,
        chains_on_foreign_streams_match_a_serial_run,
        a_loan_ends_after_the_work_on_it,
        what_outlives_a_loan_is_refused,
        bad_loans_and_streams_are_refused,
        a_stream_is_held_until_its_last_use,
        plain_cubecl_kernels_run_on_the_client,
        a_fault_of_the_device_is_reported,
        the_server_of_cubecl_conforms: Slow,
    ],
}

const LEN: usize = 1024;
/// Turns of [`Mix`] that take some milliseconds.
const DELAY: u32 = 500_000;

/// Another library's stream.
fn foreign(case: &Case) -> std::result::Result<Arc<CudaStream>, Stop> {
    skip_unless(case.kind == BackendKind::Cuda, "it is about CUDA")?;
    let context = CudaContext::new(0)?;
    // SAFETY: each slice is used on one stream. cudarc's own waits would hide a missing one.
    unsafe { context.disable_event_tracking() };
    Ok(context.new_stream()?)
}

fn on(stream: &Arc<CudaStream>) -> Result<CudaBackend> {
    // SAFETY: the clone keeps the stream.
    unsafe { CudaBackend::open()?.on_stream(stream.cu_stream().cast(), stream.clone()) }
}

fn address(memory: &CudaSlice<u32>) -> u64 {
    memory.device_ptr(memory.stream()).0
}

fn borrow(backend: &CudaBackend, memory: &CudaSlice<u32>) -> Result<Loan<u32>> {
    // SAFETY: the tests drop each loan before its memory, and order their own work with it.
    unsafe { backend.borrow(address(memory), memory.len()) }
}

fn mix(input: &impl Buffer<u32>, output: &impl Buffer<u32>, delay: u32) -> Mix {
    Mix {
        input: input.device_buffer().clone(),
        output: output.device_buffer().clone(),
        delay,
    }
}

fn foreign_work_and_ours_follow_each_other_with_no_wait(case: &Case) -> Outcome {
    let created = foreign(case)?;
    for stream in [created.context().default_stream(), created] {
        let backend = on(&stream)?;
        let mut runner = Runner::new(&backend, &Options::default())?;
        let (mut input, output) = (stream.clone_htod(&[1; LEN])?, stream.alloc_zeros(LEN)?);
        let loans = [borrow(&backend, &input)?, borrow(&backend, &output)?];
        let job = mix(&loans[0], &loans[1], 0);
        let recording = runner.record(|runner| runner.enqueue(&job))?;
        // Each round makes `output = 3 * output + input + 1`, and the caller copies that to `input`.
        let (mut right_input, mut right) = (1u32, 2u32);
        for round in 0..200 {
            match round % 3 {
                0 => runner.enqueue(&job)?,
                1 => runner.replay(&recording)?,
                _ => {
                    right_input = round;
                    loans[0].upload(&[round; LEN])?;
                    runner.enqueue(&job)?;
                }
            }
            stream.memcpy_dtod(&output, &mut input)?;
            right = (right.wrapping_mul(3)).wrapping_add(right_input.wrapping_add(1));
            right_input = right;
        }
        drop(loans);
        assert_eq!(stream.clone_dtoh(&input)?, [right; LEN]);
        runner.finish()?;
    }
    Ok(())
}

fn chains_on_foreign_streams_match_a_serial_run(case: &Case) -> Outcome {
    let created = foreign(case)?;
    let (first, second) = (on(&created)?, on(&created.context().default_stream())?);
    let queues = [first.queue(), case.backend.queue(), second.queue()].map(Clone::clone);
    streams::chains(case, &queues)
}

fn a_loan_ends_after_the_work_on_it(case: &Case) -> Outcome {
    let stream = foreign(case)?;
    for lender in [on(&stream)?, CudaBackend::open()?] {
        let (input, output) = (lender.upload(&[7; LEN])?, stream.alloc_zeros(LEN)?);
        stream.synchronize()?;
        let expected = lender.upload(&[0; LEN])?;
        lender.run(&mix(&input, &expected, DELAY), &Options::default())?;

        let mut runner = Runner::new(&lender.queue().on_new_stream(), &Options::default())?;
        runner.enqueue(&mix(&input, &borrow(&lender, &output)?, DELAY))?;
        assert_eq!(stream.clone_dtoh(&output)?, expected.download()?);
        runner.finish()?;
    }
    Ok(())
}

fn what_outlives_a_loan_is_refused(case: &Case) -> Outcome {
    let stream = foreign(case)?;
    let (backend, memory) = (on(&stream)?, stream.alloc_zeros(LEN)?);
    let (loan, mut runner) = (
        borrow(&backend, &memory)?,
        Runner::new(&backend, &case.options())?,
    );
    let job = mix(&backend.upload(&[4; LEN])?, &loan, 0);
    let recording = runner.record(|runner| runner.enqueue(&job))?;
    let handle = loan.handle();
    drop(loan);

    assert_eq!(runner.enqueue(&job), Err(Error::LoanEnded));
    assert_eq!(runner.replay(&recording), Err(Error::LoanEnded));
    assert_eq!(job.output.download(), Err(Error::LoanEnded));
    assert_eq!(job.output.check(), Err(Error::LoanEnded));
    assert_eq!(job.output.upload(&[0; LEN]), Err(Error::LoanEnded));
    assert!(backend.queue().client().read_one(handle).is_err());
    runner.finish()?;
    drop((job, recording));
    backend.queue().client().memory_cleanup()?;
    assert_eq!(stream.clone_dtoh(&memory)?, [5; LEN]);
    Ok(())
}

fn bad_loans_and_streams_are_refused(case: &Case) -> Outcome {
    let stream = foreign(case)?;
    let (backend, memory) = (on(&stream)?, stream.alloc_zeros(LEN)?);
    let host = vec![0u32; LEN];
    // SAFETY: no loan is used.
    let refusal = |address, len| unsafe { backend.borrow::<u32>(address, len) }.err();
    for (address, len, cause) in [
        (0, 1, "not device memory"),
        (host.as_ptr() as u64, LEN, "not device memory"),
        (address(&memory), 1 << 30, "past the end"),
        (address(&memory), usize::MAX, "past the end"),
        (address(&memory) + 4, 1, "multiple of 32"),
    ] {
        let refusal = refusal(address, len);
        let is_named = matches!(&refusal, Some(Error::Unusable(text)) if text.contains(cause));
        assert!(is_named, "{refusal:?}");
    }
    assert_eq!(refusal(0, 0), None);

    // SAFETY: it is a stream for as long as the thread lives.
    let per_thread = unsafe { backend.on_stream(std::ptr::without_provenance_mut(2), ()) };
    assert!(matches!(per_thread, Err(Error::Unusable(_))));
    Ok(())
}

fn a_stream_is_held_until_its_last_use(case: &Case) -> Outcome {
    let stream = foreign(case)?;
    let backend = on(&stream)?;
    assert_eq!(sort::sort(&backend, &[2u32, 1])?, [1, 2]);
    let buffer = backend.upload(&[3u32; LEN])?;
    let memory = stream.context().default_stream().alloc_zeros(LEN)?;
    stream.context().synchronize()?;
    backend.run(
        &mix(&buffer, &borrow(&backend, &memory)?, 0),
        &Options::default(),
    )?;
    drop(backend);
    kept::release()?;
    assert_eq!(Arc::strong_count(&stream), 2);
    let handle = buffer.handle();
    drop(buffer);
    // What is known of memory whose handle has left holds the queues that used it.
    let moved = DeviceBuffer::<u32>::from_handle(&case.backend, handle, LEN)?;
    assert_eq!(moved.download()?, [3; LEN]);
    moved.upload(&[4; LEN])?;
    assert_eq!(Arc::strong_count(&stream), 1);
    drop(stream);
    assert_eq!(moved.download()?, [4; LEN]);
    drop(moved);
    Ok(case.backend.queue().client().memory_cleanup()?)
}

#[gridstep::cubecl::cube(launch)]
fn transpose(input: &Tensor<u32>, output: &mut [u32], add: u32) {
    let (row, column) = (CUBE_POS_X as usize, UNIT_POS_X as usize);
    output[column * input.shape(0) + row] = input[row * input.stride(0) + column] + add;
}

/// It has a tensor, whose shape travels in a buffer, and a count of cubes that only the device knows.
fn plain_cubecl_kernels_run_on_the_client(case: &Case) -> Outcome {
    skip_unless(case.kind == BackendKind::Cuda, "it is about CUDA")?;
    let backend = &case.backend;
    let (input, count) = (
        backend.upload(&[1u32, 2, 3, 4, 5, 6])?,
        backend.upload(&[2u32, 1, 1])?,
    );
    let (output, client) = (backend.allocate::<u32>(6)?, backend.queue().client());
    let cubes = CubeCount::Dynamic(count.handle().binding());
    // SAFETY: the handles hold so many elements.
    let (from, to) = unsafe {
        (
            TensorArg::from_raw_parts(input.handle(), [3, 1].into(), [2, 3].into()),
            BufferArg::from_raw_parts(output.handle(), 6),
        )
    };
    transpose::launch(client, cubes, CubeDim::new_1d(3), from, to, 10);
    assert_eq!(output.download()?, [11, 14, 12, 15, 13, 16]);
    Ok(())
}

fn a_fault_of_the_device_is_reported(case: &Case) -> Outcome {
    const CHILD: &str = "GRIDSTEP_FAULTY_CHILD";
    skip_unless(case.kind == BackendKind::Cuda, "it is about CUDA")?;
    if std::env::var_os(CHILD).is_none() {
        let name = "cuda::once::cuda::a_fault_of_the_device_is_reported";
        let mut child = std::process::Command::new(std::env::current_exe()?);
        let output = child.args(["--exact", name]).env(CHILD, "1").output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && text.contains("1 passed"),
            "{text}"
        );
        return Ok(());
    }
    let long = case.backend.upload(&vec![0u32; 1 << 20])?;
    // It writes 16 GB past its buffer, where nothing is mapped.
    let job = Trusting(TestJob::new(
        &case.backend,
        Shape::new(1, 1, 1),
        4,
        u32::MAX,
    )?);
    let outcomes = [
        case.backend.run(&job, &Options::default()).map(drop),
        job.0.data.download().map(drop),
        long.download().map(drop),
        sort::sort(&case.backend, &[2u32, 1]).map(drop),
    ];
    for outcome in outcomes {
        let is_named = matches!(&outcome, Err(Error::Device(text)) if text.contains("illegal"));
        assert!(is_named, "{outcome:?}");
    }
    Ok(())
}

#[cfg(feature = "cubecl-cuda")]
fn the_server_of_cubecl_conforms(case: &Case) -> Outcome {
    use cubecl_runtime::runtime::Runtime;
    use gridstep::cubecl_cuda::{CudaDevice, CudaRuntime};
    skip_unless(case.kind == BackendKind::Cuda, "it is about CUDA")?;
    let backend = CudaBackend::from_client(CudaRuntime::client(&CudaDevice { index: 0 }))?;
    assert_eq!(backend.barriers()[0], "ptx");
    for check in gridstep::conformance::checks(&backend) {
        check.run()?;
    }
    let queue = backend.queue();
    streams::chains(
        case,
        &[queue.clone(), queue.on_new_stream(), queue.on_new_stream()],
    )
}

#[cfg(not(feature = "cubecl-cuda"))]
fn the_server_of_cubecl_conforms(_: &Case) -> Outcome {
    skip_unless(false, "this build lacks the `cubecl-cuda` feature")
}
