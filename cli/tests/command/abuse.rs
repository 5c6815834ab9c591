//! Input that is too large, and runs that are cut short.

use crate::process::{npy, program, spawn, start};
use flate2::{Compression, write::GzEncoder};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

pub(crate) const TESTS: [(&str, crate::TestOfBackend); 2] = [
    (
        "an_interrupt_leaves_no_half_written_file",
        an_interrupt_leaves_no_half_written_file,
    ),
    (
        "what_is_too_large_is_refused_within_2_gb",
        what_is_too_large_is_refused_within_2_gb,
    ),
];

fn an_interrupt_leaves_no_half_written_file(backend: &str) {
    interrupt(backend, "HUP", 1);
    interrupt(backend, "TERM", 15);
}

fn interrupt(backend: &str, signal: &str, number: i32) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("distances.txt");
    std::fs::write(&output, "earlier").unwrap();
    // Many small rows are soon sorted, and take a while to write.
    let rows = npy(
        &[1 << 14, 128],
        &Vec::from_iter((0..1 << 21).map(|nth| 1e-30 / nth as f32)),
    );
    let mut running = start(
        &[
            "sort",
            "-",
            "--backend",
            backend,
            "--output",
            output.to_str().unwrap(),
        ],
        &rows,
    )
    .0;
    let files = || std::fs::read_dir(folder.path()).unwrap().flatten();
    while !files()
        .any(|file| file.path() != output && file.metadata().is_ok_and(|draft| draft.len() > 0))
    {
        assert!(
            running.try_wait().unwrap().is_none(),
            "it ended before it was seen to write"
        );
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", running.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(running.wait().unwrap().signal(), Some(number));
    assert_eq!(files().count(), 1);
    assert_eq!(std::fs::read_to_string(output).unwrap(), "earlier");
}

/// So many MiB of `unit` after `head`, as a few MB of gzip.
fn bomb(head: &[u8], unit: &[u8], mebibytes: usize) -> Vec<u8> {
    let packed = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    [
        packed(head),
        packed(&unit.repeat((1 << 20) / unit.len())).repeat(mebibytes),
    ]
    .concat()
}

fn what_is_too_large_is_refused_within_2_gb(backend: &str) {
    let header = |shape: &str| {
        let text = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape},), }}\n");
        [
            &b"\x93NUMPY\x01\x00"[..],
            &(text.len() as u16).to_le_bytes(),
            text.as_bytes(),
        ]
        .concat()
    };
    let cases: [(&str, Vec<u8>, &str); 9] = [
        (
            "knapsack -",
            b"1000000000000 5\n1 1\n".into(),
            "1000000000000",
        ),
        (
            "mst -",
            b"p sp 1000000000000 1\na 1 2 3\n".into(),
            "1000000000000",
        ),
        (
            "mst -",
            b"p sp 3 1000000000000\na 1 2 3\n".into(),
            "1000000000000",
        ),
        (
            "tridiagonal -",
            b"1000000000000\n1 2 3\n".into(),
            "1000000000000",
        ),
        ("fft -", header("1000000000000"), "limit"),
        ("topk - -k 1", bomb(b"", b"0\n", 4000), "memory"),
        ("sort -", bomb(&header("805306368"), &[0], 3072), "memory"),
        ("schedule -", bomb(b"", b"1 ", 4000), "memory"),
        (
            "balance - --parts 1000000000000",
            b"1\n".into(),
            "1000000000000",
        ),
    ];
    for (arguments, input, message) in cases {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            &format!("ulimit -d 2000000; exec \"$0\" {arguments} --backend {backend}"),
            &program(),
        ]);
        let finished = spawn(command, &input).finish();
        assert!(
            matches!(finished.status, Some(1 | 2)) && finished.stderr.contains(message),
            "{arguments}: {finished:?}"
        );
    }
}
