//! `gridstep fft`.

use crate::TestOfBackend;
use crate::process::{Finished, npy, start};
use gridstep::fft::Complex;
use serde_json::{Value, json};

pub(crate) const TESTS: [(&str, TestOfBackend); 1] =
    [("fft::signals_and_arrays", signals_and_arrays)];

fn run(backend: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Finished {
    start(
        &[&["fft", "-", "--json", "--backend", backend], arguments].concat(),
        input.as_ref(),
    )
    .finish()
}

fn parts(finished: Finished) -> Value {
    finished
        .records()
        .iter()
        .map(|record| json!([record["re"], record["im"]]))
        .collect()
}

fn signals_and_arrays(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bins.npy");
    let square = npy(&[2, 2], &[1.0f32, 2.0, 3.0, 5.0]);
    let by_rows = json!([[[3.0, -1.0], [0.0, 0.0]], [[8.0, -2.0], [0.0, 0.0]]]);
    assert_eq!(parts(run(backend, &[], &square)), by_rows);
    let both = ["--axes", "0,-1", "--output", path.to_str().unwrap()];
    assert_eq!(
        run(backend, &both, &square).records()[0]["shape"],
        json!([2, 2])
    );
    let bins = std::fs::read(&path).unwrap();
    assert_eq!(
        bins,
        npy(&[2, 2], &[11.0f32, -3.0, -5.0, 1.0].map(Complex::from))
    );
    assert_eq!(
        parts(run(backend, &["--inverse", "--axes=0,1"], &bins))[0][0],
        json!([1.0, 2.0, 3.0, 5.0])
    );

    let back = ["--inverse", "--real", "--length", "4"];
    assert_eq!(
        parts(run(backend, &back, "4,3\n0,0\n0,0\n"))[0][0],
        json!([1.0, 1.0, 1.0, 1.0])
    );
    assert!(
        run(backend, &[], npy::<f32>(&[0, 4], &[]))
            .records()
            .is_empty()
    );

    run(backend, &back, "4,3\n0,0\n").assert_fails(2, "length 4 has 3 bins, not 2");
    run(backend, &["--real"], &bins).assert_fails(1, "--real needs a real signal");
    run(backend, &["--axes", "2"], &square).assert_fails(1, "there is no axis 2");
    run(backend, &[], npy::<f32>(&[0], &[])).assert_fails(1, "has no points");
    run(backend, &[], "").assert_fails(1, "no rows of numbers");
    start(&["sort", "-"], &bins)
        .finish()
        .assert_fails(1, "complex numbers");
}
