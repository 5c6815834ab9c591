//! `gridstep tridiagonal`.

use crate::TestOfBackend;
use crate::process::{Finished, npy, start};
use serde_json::{Value, json};

pub(crate) const TESTS: [(&str, TestOfBackend); 2] = [
    ("tridiagonal::text_is_solved_in_f64", text_is_solved_in_f64),
    (
        "tridiagonal::a_batch_keeps_what_was_solved",
        a_batch_keeps_what_was_solved,
    ),
];

fn tridiagonal(backend: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Finished {
    let command = ["tridiagonal", "-", "--json", "--backend", backend];
    start(&[&command, arguments].concat(), input.as_ref()).finish()
}

#[track_caller]
fn assert_solved(record: &Value, right: &[f64], tolerance: f64) {
    let x: Vec<f64> = serde_json::from_value(record["x"].clone()).unwrap();
    let is_close = x
        .iter()
        .zip(right)
        .all(|(x, right)| (x - right).abs() < 10.0 * tolerance);
    assert!(is_close && x.len() == right.len(), "{record}");
    assert!(
        record["status"] == "solved" && record["backward_error"].as_f64().unwrap() < tolerance,
        "{record}"
    );
}

fn text_is_solved_in_f64(backend: &str) {
    let ring = "lower,diag,upper,rhs\n1,4,1,10\n1,4,1,12\n1,4,1,18\n1,4,1,20\n";
    let finished = tridiagonal(backend, &["--periodic", "--explain"], ring);
    assert_solved(&finished.records()[0], &[1., 2., 3., 4.], 1e-15);
    assert!(finished.stderr.contains("* stable"), "{finished:?}");

    let collected = "3\n1 4.0 1.0\n2 4.0 1.0\n3 4.0 0.0\n";
    let record = &tridiagonal(backend, &["--method", "thomas"], collected).records()[0];
    assert_solved(record, &[1.; 3], 1e-15);
    assert_eq!(record["method"], "thomas");
    tridiagonal(backend, &["--periodic", "--method", "cr"], ring)
        .assert_fails(1, "does not solve periodic");
    let single = |rows| tridiagonal(backend, &["--precision", "f32"], rows);
    single("0 1 0 1e-50\n").assert_fails(1, "the solution does not fit its type");
    assert_solved(
        &single("0 1e-50 0 3e-50\n0 1e60 0 2e60\n").records()[0],
        &[3., 2.],
        1e-6,
    );
    tridiagonal(backend, &["--precision", "f8"], ring).assert_fails(2, "f32, f64");
}

fn a_batch_keeps_what_was_solved(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npy");
    let values = [
        [0., 1., 0., 0.],
        [2., 3., 0., 1.],
        [1., 0., 0., 0.],
        [4., 7., 1., 1.],
    ];
    let input = npy::<f32>(&[4, 2, 2], values.as_flattened());
    let finished = tridiagonal(backend, &["--output", path.to_str().unwrap()], input);
    finished.assert_fails(1, "1 of 2 systems failed");
    let records: Vec<Value> = (finished.stdout.lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_solved(&records[0], &[1., 2.], 2e-7);
    assert_eq!(
        [&records[1]["status"], &records[1]["x"]],
        [&json!("failed"), &json!(["NaN", "NaN"])]
    );

    let written = npyz::NpyFile::new(std::fs::File::open(path).unwrap()).unwrap();
    assert_eq!(written.shape(), [2, 2]);
    let x = written.into_vec::<f32>().unwrap();
    assert!((x[1] - 2.0).abs() < 1e-6 && x[2].is_nan());

    assert!(
        tridiagonal(backend, &[], npy::<f32>(&[4, 0, 5], &[]))
            .records()
            .is_empty()
    );
    tridiagonal(backend, &[], npy::<f32>(&[2, 4], &[1.; 8])).assert_fails(1, "the shape is [2, 4]");
}
