//! Typed device memory.

use crate::harness::{Case, Outcome, Stop, skip_unless, tests};
use crate::programs::census;
use gridstep::prelude::*;
use gridstep::scan::Scanner;
use gridstep::{BackendKind, Download, Error, Pod, bf16, f16};
use std::ops::ControlFlow;

tests! {
    every_way: [],
    once: [
        every_type_and_slice_round_trips,
        long_slices_round_trip_from_any_byte,
        a_long_download_reports_a_failure,
        a_long_upload_follows_the_work_on_its_buffer,
        copies_of_every_length_round_trip,
        host_buffers_round_trip,
        a_started_download_has_the_contents_of_its_moment,
        closures_fill_and_read_buffers,
        handles_are_shared_without_a_copy,
        bad_sizes_are_refused,
        a_full_device_says_so_and_works_again,
        a_download_waits_for_another_stream,
        a_launch_refuses_overlapping_and_misaligned_buffers,
        a_buffer_of_another_device_is_refused,
    ],
}

fn round_trip<T: Pod + PartialEq + std::fmt::Debug>(case: &Case, value: fn(u8) -> T) -> Outcome {
    for len in [0, 1, 2, 7, 200] {
        let mut data: Vec<T> = (0..len).map(value).collect();
        let buffer = case.backend.upload(&data)?;
        assert_eq!(
            (buffer.len(), buffer.download()?),
            (data.len(), data.clone())
        );

        let middle = data.len().min(1)..data.len().min(6);
        data[middle.clone()].reverse();
        let slice = buffer.slice(middle.start..)?.slice(..middle.len())?;
        slice.upload(&data[middle.clone()])?;
        assert_eq!(slice.download()?, data[middle]);
        assert_eq!(buffer.download()?, data);
    }
    Ok(())
}

fn every_type_and_slice_round_trips(case: &Case) -> Outcome {
    round_trip(case, |byte| byte)?;
    round_trip(case, f16::from)?;
    round_trip(case, bf16::from)?;
    round_trip(case, f32::from)?;
    round_trip(case, u64::from)
}

/// Copies go in parts of 1 MiB, whose ends fall inside these elements.
fn long_slices_round_trip_from_any_byte(case: &Case) -> Outcome {
    let element = |nth: u32| [nth as u8, (nth >> 8) as u8, (nth >> 16) as u8];
    let mut data = Vec::from_iter((0..1_500_001).map(element));
    let buffer = case.backend.upload(&data)?;
    for range in [0..1 << 20, 1..349_526, 2..349_528, 3..data.len()] {
        let slice = buffer.slice(range.clone())?;
        assert!(slice.download()? == data[range.clone()], "{range:?}");
        data[range.clone()].reverse();
        slice.upload(&data[range.clone()])?;
        assert!(buffer.download()? == data, "{range:?}");
    }
    Ok(())
}

fn a_long_download_reports_a_failure(case: &Case) -> Outcome {
    let mut job = census(&case.backend, 2, 1, 4)?;
    let ones = vec![1; 1 << 20];
    job.data = case.backend.upload(&ones)?;
    let mut runner = Runner::new(&case.backend, &Options::default().window(1))?;
    let outcome = runner.enqueue_watched(&job, &mut |_| ControlFlow::Break(()));
    assert_eq!(outcome, Err(Error::Cancelled));
    assert_eq!(job.data.download().err(), Some(Error::Cancelled));
    let mut found = vec![7; ones.len()];
    assert_eq!(job.data.download_into(&mut found), Err(Error::Cancelled));
    assert!(found.iter().all(|&word| word == 7));
    job.data.upload(&ones)?;
    job.data.download_into(&mut found)?;
    assert!(found == ones);
    Ok(())
}

/// On the CPU, several threads write these into the buffer itself.
fn a_long_upload_follows_the_work_on_its_buffer(case: &Case) -> Outcome {
    let len = 2_500_001;
    let (values, sums) = (
        case.backend.upload(&vec![1u32; len])?,
        case.backend.allocate(len)?,
    );
    let later = Vec::from_iter((0..len as u32).rev());
    for queue in [
        case.backend.queue().clone(),
        case.backend.queue().on_new_stream(),
    ] {
        let mut scanner = Scanner::new(&queue, len, &Options::default())?;
        values.upload(&vec![1; len])?;
        scanner.enqueue_exclusive(&values, &sums)?;
        values.upload(&later)?;
        assert!(sums.download()?.into_iter().eq(0..len as u32));
        scanner.enqueue_exclusive(&values, &sums)?;
        sums.upload(&later)?;
        assert!(sums.download()? == later && values.download()? == later);
    }
    Ok(())
}

fn handles_are_shared_without_a_copy(case: &Case) -> Outcome {
    let buffer = case.backend.upload(&[1u32, 2, 3])?;
    let wrapped = DeviceBuffer::<u32>::from_handle(&case.backend, buffer.handle(), 2)?;
    wrapped.upload(&[7, 8])?;
    assert_eq!(buffer.download()?, [7, 8, 3]);
    assert!(DeviceBuffer::<u64>::from_handle(&case.backend, buffer.handle(), 2).is_err());
    Ok(())
}

fn bad_sizes_are_refused(case: &Case) -> Outcome {
    let buffer = case.backend.upload(&[0u32; 4])?;
    let (high, low) = (3, 2);
    assert!(matches!(buffer.slice(..5), Err(Error::OutOfRange { .. })));
    assert!(matches!(
        buffer.slice(high..low),
        Err(Error::OutOfRange { .. })
    ));
    assert!(matches!(
        buffer.upload(&[1; 3]),
        Err(Error::OutOfRange { .. })
    ));
    assert!(matches!(
        buffer.download_into(&mut [1; 5]),
        Err(Error::OutOfRange { .. })
    ));
    assert!(matches!(
        case.backend.allocate::<u64>(usize::MAX),
        Err(Error::OutOfMemory { .. })
    ));
    assert_eq!(buffer.download()?, [0; 4]);
    Ok(())
}

fn a_full_device_says_so_and_works_again(case: &Case) -> Outcome {
    skip_unless(
        case.is_gpu() && std::env::var_os("GRIDSTEP_SLOW").is_some(),
        "it takes all memory of a GPU; set GRIDSTEP_SLOW=1",
    )?;
    let bytes = case.limits().buffer_bytes.min(1 << 30);
    let mut held = Vec::new();
    let refusal = (0..=case.limits().memory_bytes / bytes).try_for_each(|_| {
        (case.backend.allocate::<u8>(bytes as usize)).map(|buffer| held.push(buffer))
    });
    assert_eq!(
        refusal,
        Err(Error::DeviceFull {
            needed: bytes.into()
        })
    );
    drop(held);
    let job = census(&case.backend, 2, 1, 1)?;
    case.backend.run(&job, &Options::default())?;
    assert_eq!(job.data.download()?[..2], [2; 2]);
    Ok(())
}

fn a_download_waits_for_another_stream(case: &Case) -> Outcome {
    let (job, alike) = (
        census(&case.backend, 2, 1, 200)?,
        census(&case.backend, 2, 1, 200)?,
    );
    case.backend.run(&alike, &Options::default())?;
    Runner::new(&case.backend.queue().on_new_stream(), &Options::default())?.enqueue(&job)?;
    assert_eq!(job.data.download()?, alike.data.download()?);
    Ok(())
}

fn a_launch_refuses_overlapping_and_misaligned_buffers(case: &Case) -> Outcome {
    let mut job = census(&case.backend, 2, 1, 1)?;
    let step = case.limits().alignment as usize / 4;
    let memory = case.backend.upload(&vec![0u32; 2 * step])?;
    job.data = memory.slice(..step)?;
    let mut run_with_counters_at = |start: usize| {
        job.counters = memory.slice(start..)?;
        case.backend.run(&job, &Options::default())
    };
    assert_eq!(run_with_counters_at(0), Err(Error::AliasedBuffer));
    assert!(matches!(
        run_with_counters_at(step + 1),
        Err(Error::MisalignedBuffer { .. })
    ));
    run_with_counters_at(step)?;
    let words = memory.download()?;
    assert_eq!([words[0], words[1], words[step]], [2; 3]);
    Ok(())
}

fn a_buffer_of_another_device_is_refused(case: &Case) -> Outcome {
    let mut others = BackendKind::ALL.iter().filter(|&&kind| kind != case.kind);
    let other = others.find_map(|kind| kind.open().ok());
    let other = other.ok_or(Stop::Skip("there is no second device".into()))?;
    let job = census(&other, 1, 1, 1)?;
    assert_eq!(
        case.backend.run(&job, &Options::default()),
        Err(Error::ForeignBuffer)
    );
    let wrapped = DeviceBuffer::<u32>::from_handle(&case.backend, job.data.handle(), 1);
    assert_eq!(wrapped.err(), Some(Error::ForeignBuffer));
    Ok(())
}

/// Around the lengths at which a backend changes its way of copying, and long enough for all its threads.
fn copies_of_every_length_round_trip(case: &Case) -> Outcome {
    let longest = if case.is_gpu() { 90_000_001 } else { 5_000_001 };
    for len in [32_764, 32_768, 32_769, 32_772, (1 << 20) + 1, longest] {
        let mut data = Vec::from_iter((0..len).map(|nth| (nth % 251) as u8));
        let buffer = case.backend.upload(&data)?;
        // The first upload may still be on its way.
        data.reverse();
        let reversed = case.backend.upload(&data)?;
        assert!(reversed.download()? == data, "{len}");
        assert!(buffer.download()?.iter().eq(data.iter().rev()), "{len}");
    }
    Ok(())
}

fn host_buffers_round_trip(case: &Case) -> Outcome {
    for len in [0, 5, 3_000_000] {
        let mut host = case.backend.host_buffer::<u32>(len)?;
        assert_eq!(host.is_pinned(), case.kind == BackendKind::Cuda && len > 0);
        assert!(host.len() == len && host.iter().all(|&own| own == 0));
        (host.iter_mut().zip(1..)).for_each(|(own, nth)| *own = nth);
        let buffer = case.backend.upload(&host)?;
        // The upload must have taken all of it by now.
        host.iter_mut().rev().for_each(|own| *own = 0);
        buffer.download_into(&mut host)?;
        assert!(host.iter().copied().eq(1..=len as u32), "{len}");
    }
    let needed = 8 * usize::MAX as u128;
    let refusal = case.backend.host_buffer::<u64>(usize::MAX).err();
    assert_eq!(refusal, Some(Error::HostFull { needed }));
    Ok(())
}

fn closures_fill_and_read_buffers(case: &Case) -> Outcome {
    let job = census(&case.backend, 2, 1, 1)?;
    Runner::new(&case.backend, &case.options())?.enqueue(&job)?;
    assert_eq!(job.data.read_with(|data| data[..2].to_vec())?, [2; 2]);

    let buffer = case.backend.upload(&[1u16; 9])?;
    let middle = buffer.slice(1..8)?;
    let (filled_at, inside) = middle.write_with(|own| {
        own.fill(7);
        (own.as_ptr().addr(), buffer.download())
    })?;
    assert_eq!(buffer.download()?, [1, 7, 7, 7, 7, 7, 7, 7, 1]);
    if case.kind == BackendKind::Cpu {
        assert_eq!(inside, Err(Error::Lent));
        assert_eq!(buffer.read_with(|own| own[1..].as_ptr().addr())?, filled_at);
    }

    let cancelled = Runner::new(&case.backend, &Options::default().window(1))?
        .enqueue_watched(&job, &mut |_| ControlFlow::Break(()));
    assert_eq!(job.data.read_with(|_| ()), cancelled);
    job.data.write_with(|own| own.fill(3))?;
    assert_eq!(job.data.read_with(|own| own[0])?, 3);
    Ok(())
}

fn a_started_download_has_the_contents_of_its_moment(case: &Case) -> Outcome {
    for len in [0, 7, 100_000] {
        let buffer = case.backend.upload(&vec![1u8; len + 1])?.slice(1..)?;
        let (first, _dropped) = (buffer.start_download()?, buffer.start_download()?);
        buffer.upload(&vec![2; len])?;
        assert!(buffer.start_download()?.wait()? == vec![2; len] && first.wait()? == vec![1; len]);
    }
    let job = census(&case.backend, 2, 1, 4)?;
    let cancelled = Runner::new(&case.backend, &Options::default().window(1))?
        .enqueue_watched(&job, &mut |_| ControlFlow::Break(()));
    let download = job.data.start_download().and_then(Download::wait);
    assert_eq!(download.map(drop), cancelled);
    Ok(())
}
