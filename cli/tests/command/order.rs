//! `gridstep topk` and `gridstep sort`.

use crate::TestOfBackend;
use crate::process::{Finished, npy, start};
use serde_json::{Value, json};

pub(crate) const TESTS: [(&str, TestOfBackend); 2] = [
    (
        "order::text_has_a_problem_in_each_row",
        text_has_a_problem_in_each_row,
    ),
    (
        "order::arrays_keep_their_type_and_shape",
        arrays_keep_their_type_and_shape,
    ),
];

fn run(backend: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Finished {
    let common = ["-", "--json", "--backend", backend];
    start(&[arguments, &common].concat(), input.as_ref()).finish()
}

fn results(finished: Finished) -> Value {
    let records = finished.records();
    (records.iter())
        .map(|record| json!([record["values"], record["indices"]]))
        .collect()
}

fn text_has_a_problem_in_each_row(backend: &str) {
    let rows = "5 9 5 9 5\n-inf NaN\n";
    let right = json!([[[9.0, 9.0, 5.0], [1, 3, 0]], [["NaN", "-inf"], [1, 0]]]);
    assert_eq!(results(run(backend, &["topk", "-k", "3"], rows)), right);
    let column = "2\n8\n5\n";
    let right = json!([[[2.0], [0]]]);
    assert_eq!(
        results(run(backend, &["topk", "-k1", "--smallest"], column)),
        right
    );
    run(backend, &["topk", "-k", "4"], column).assert_fails(1, "the longest row has 3 values");
    run(backend, &["topk"], column).assert_fails(2, "-k");
    run(backend, &["sort"], "").assert_fails(1, "no rows of numbers");
}

fn arrays_keep_their_type_and_shape(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["values.npy", "indices.csv"].map(|name| folder.path().join(name));
    let [values, indices] = paths.each_ref().map(|path| path.to_str().unwrap());
    // As floats, the two large values would be equal.
    let large = 1i64 << 60;
    let input = npy(&[2, 3], &[large, -1, large + 1, 4, 4, 7]);
    let arguments = [
        "sort",
        "--descending",
        "--output",
        values,
        "--output-indices",
        indices,
    ];
    let right = json!([[[large + 1, large, -1], [2, 0, 1]], [[7, 4, 4], [2, 0, 1]]]);
    assert_eq!(results(run(backend, &arguments, &input)), right);
    let sorted = npy(&[2, 3], &[large + 1, large, -1, 7, 4, 4]);
    assert_eq!(std::fs::read(values).unwrap(), sorted);
    assert_eq!(
        std::fs::read_to_string(indices).unwrap(),
        "index_0,index_1,index_2\n2,0,1\n2,0,1\n"
    );

    let twice = ["sort", "--output", values, "--output-indices", values];
    run(backend, &twice, &input).assert_fails(2, "the same file");
    assert_eq!(
        results(run(backend, &["sort"], npy::<f32>(&[0, 5], &[]))),
        json!([])
    );
    run(backend, &["sort"], npy(&[], &[1f32])).assert_fails(1, "a single number");
}
