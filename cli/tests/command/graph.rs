//! `gridstep mst`, `gridstep apsp` and `gridstep sssp`.

use crate::TestOfBackend;
use crate::process::{Finished, npy, start};
use crate::published::folder_of;
use libtest_mimic::Completion;
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};

pub(crate) const TESTS: [(&str, TestOfBackend); 3] = [
    ("graph::a_forest_keeps_its_ids", a_forest_keeps_its_ids),
    (
        "graph::paths_have_routes_or_errors",
        paths_have_routes_or_errors,
    ),
    (
        "sssp::a_search_has_routes_or_errors",
        a_search_has_routes_or_errors,
    ),
];
/// The most vertices whose distances a test asks of a GPU that is emulated on the CPU.
const EMULATED_VERTICES: f64 = 100.0;

fn run(backend: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Finished {
    let common = ["-", "--json", "--backend", backend];
    start(&[arguments, &common].concat(), input.as_ref()).finish()
}

fn fields(finished: Finished, names: &[&str]) -> Value {
    let records = finished.records();
    names
        .iter()
        .map(|name| records[0].get(name).unwrap().clone())
        .collect()
}

fn a_forest_keeps_its_ids(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["edges.csv", "labels.npy"].map(|name| folder.path().join(name));
    let [edges, labels] = paths.each_ref().map(|path| path.to_str().unwrap());
    let text = "10 30 4\n30 20 0\n20 10 4\n7 7 1\n";
    let found = run(
        backend,
        &["mst", "--output", edges, "--output-labels", labels],
        text,
    );
    assert_eq!(
        fields(found, &["weight", "edges", "components"]),
        json!([4, [[10, 30, 4], [30, 20, 0]], 2])
    );
    assert_eq!(
        std::fs::read_to_string(edges).unwrap(),
        "source,target,weight\n10,30,4\n30,20,0\n"
    );
    let right = npy(&[4, 2], &[7.0, 7.0, 10.0, 10.0, 20.0, 10.0, 30.0, 10.0]);
    assert_eq!(std::fs::read(labels).unwrap(), right);

    let names = "from,to\n=1+1,\"a \"\"b\"\", c\"\n";
    let found = run(backend, &["mst", "--output", edges], names);
    assert_eq!(
        fields(found, &["edges"]),
        json!([[["=1+1", "a \"b\", c", 1]]])
    );
    assert_eq!(
        std::fs::read_to_string(edges).unwrap(),
        "source,target,weight\n'=1+1,\"a \"\"b\"\", c\",1\n"
    );
}

fn paths_have_routes_or_errors(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("distances.npy");
    let (text, all) = (
        "1 2 0\n2 5 2\n1 5 5\n",
        ["reachable_pairs", "sum", "max", "distance", "route"],
    );
    let found = run(
        backend,
        &[
            "apsp",
            "--from",
            "1",
            "--to",
            "5",
            "--output",
            path.to_str().unwrap(),
        ],
        text,
    );
    assert_eq!(fields(found, &all), json!([3, 4, 2, 2, [1, 2, 5]]));
    let none = f64::INFINITY;
    let right = npy(&[3, 3], &[0.0, 0.0, 2.0, none, 0.0, 2.0, none, none, 0.0]);
    assert_eq!(std::fs::read(path).unwrap(), right);
    let back = ["apsp", "--from", "5", "--to", "1", "--undirected"];
    assert_eq!(
        fields(run(backend, &back[..5], text), &all),
        json!([3, 4, 2, null, null])
    );
    assert_eq!(
        fields(run(backend, &back, text), &all),
        json!([6, 8, 2, 2, [5, 2, 1]])
    );

    run(backend, &back[..3], text).assert_fails(2, "--to");
    run(backend, &back, "1 2\n").assert_fails(1, "there is no vertex \"5\"");
    run(backend, &["apsp"], "10 11 1\n11 12 -3\n12 11 1\n")
        .assert_fails(1, "vertex 12 is on a negative cycle");
    run(backend, &["apsp", "--precision", "f32"], "1 2 1e300\n")
        .assert_fails(1, "from 1 to 2, the weight");
    run(backend, &["apsp"], "p sp 1000000 0\n").assert_fails(1, ".0 TB");
    run(backend, &back, "p sp 1000000 0\n").assert_fails(1, "`gridstep sssp`");
}

fn a_search_has_routes_or_errors(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("distances.csv");
    let (text, all) = (
        "Ash Elm 0.1\nElm Oak 0.2\nAsh Oak 7\nYew Ash -1\n",
        ["reachable", "sum", "max", "distance", "route"],
    );
    let there = [
        "sssp",
        "--from",
        "Ash",
        "--to",
        "Oak",
        "--output",
        path.to_str().unwrap(),
    ];
    assert_eq!(
        fields(run(backend, &there, text), &all),
        json!([3, 0.4, 0.3, 0.3, ["Ash", "Elm", "Oak"]])
    );
    assert_eq!(
        std::fs::read_to_string(&path).unwrap(),
        "distance,id\n0.0,Ash\n0.1,Elm\n0.3,Oak\ninf,Yew\n"
    );
    let nearest = [
        "sssp",
        "--from",
        "1",
        "--from",
        "5",
        "--to",
        "4",
        "--undirected",
    ];
    let line = "1 2\n2 3\n3 4\n4 5\n";
    assert_eq!(
        fields(run(backend, &nearest, line), &all),
        json!([5, 4, 2, 1, [5, 4]])
    );
    let back = ["sssp", "--from", "5", "--to", "1"];
    assert_eq!(
        fields(run(backend, &back, line), &all),
        json!([1, 0, 0, null, null])
    );

    run(backend, &["sssp"], line).assert_fails(2, "--from");
    run(backend, &back, "1 2\n").assert_fails(1, "there is no vertex \"5\"");
    run(backend, &back, "1 5 1\n5 7 -3\n7 5 1\n")
        .assert_fails(1, "vertex 5 is on a negative cycle");
}

/// The distances from the first edge's start, against Bellman and Ford's method with a queue.
fn check_search(backend: &str, text: &str) {
    let (edges, mut rows) = (as_csv(text), HashMap::<_, Vec<_>>::new());
    let edges = Vec::from_iter(
        edges
            .lines()
            .skip(1)
            .map(|line| Vec::from_iter(line.split(','))),
    );
    for edge in &edges {
        // Only the symmetric matrices start like that.
        for from in 0..=usize::from(text.starts_with('%')) {
            rows.entry(edge[from])
                .or_default()
                .push((edge[1 - from], edge[2].parse::<f64>().unwrap()));
        }
    }
    let (mut right, mut queue) = (
        HashMap::from([(edges[0][0], 0.0)]),
        VecDeque::from([edges[0][0]]),
    );
    while let Some(from) = queue.pop_front() {
        for &(to, weight) in rows.get(from).into_iter().flatten() {
            if right
                .get(to)
                .is_none_or(|&known| right[from] + weight < known)
            {
                right.insert(to, right[from] + weight);
                queue.push_back(to);
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("distances.csv");
    let found = run(
        backend,
        &[
            "sssp",
            "--from",
            edges[0][0],
            "--output",
            path.to_str().unwrap(),
        ],
        text,
    );
    assert_eq!(fields(found, &["reachable"]), json!([right.len()]));
    for row in csv::Reader::from_path(path).unwrap().deserialize() {
        let (found, id): (f64, String) = row.unwrap();
        let right = right.get(&*id).copied().unwrap_or(f64::INFINITY);
        assert!(
            found == right || (found - right).abs() < 1e-9,
            "{found} to {id}, for {right}"
        );
    }
}

/// The published graphs, as they are and as CSV, against their published answers.
pub(crate) fn published(backend: &str, is_gpu: bool) -> Completion {
    let folder = folder_of("graphs");
    let Ok(mut answers) = csv::Reader::from_path(folder.join("answers.csv")) else {
        return Completion::ignored_with("the data is absent");
    };
    let is_fast = is_gpu || backend == "cpu";
    for answer in answers
        .deserialize::<HashMap<String, String>>()
        .map(Result::unwrap)
    {
        let text = std::fs::read_to_string(folder.join(&answer["file"])).unwrap();
        let assert_is = |found: &Value, column: &str| {
            let (found, right) = (
                found.as_f64().unwrap(),
                answer[column].parse::<f64>().unwrap(),
            );
            let slack = if right.fract() == 0.0 {
                0.0
            } else {
                1e-9 * right
            };
            assert!(
                (found - right).abs() <= slack,
                "{}: {column} is {found}",
                answer["file"]
            );
        };
        let forest = &run(backend, &["mst"], &text).records()[0];
        assert_is(&forest["vertices"], "vertices");
        assert_is(&forest["components"], "components");
        assert_is(&forest["weight"], "msf_weight");
        assert_is(
            &forest["edges"].as_array().unwrap().len().into(),
            "msf_edges",
        );
        if is_fast {
            assert_eq!(
                run(backend, &["mst"], as_csv(&text)).records()[0]["edges"],
                forest["edges"]
            );
        }

        check_search(backend, &text);

        let is_small = forest["vertices"].as_f64().unwrap() <= EMULATED_VERTICES;
        let arguments = match answer["apsp_directed"].as_str() {
            "True" if is_fast => &["apsp"][..],
            "False" if is_fast || is_small => &["apsp", "--undirected"],
            _ => continue,
        };
        let paths = &run(backend, arguments, &text).records()[0];
        assert_is(&paths["reachable_pairs"], "reachable_ordered_pairs");
        assert_is(&paths["sum"], "sum_of_distances");
        assert_is(&paths["max"], "max_distance");
    }
    Completion::Completed
}

fn as_csv(text: &str) -> String {
    let lines = text
        .lines()
        .filter(|line| !line.starts_with(['c', 'p', '#', '%']));
    let edges = lines.skip(usize::from(text.starts_with('%'))).map(|line| {
        let cells = line.trim_start_matches('a').split_whitespace().chain(["1"]);
        Vec::from_iter(cells.take(3)).join(",") + "\n"
    });
    edges.fold("Source,Target,Weight\n".into(), |csv, edge| csv + &edge)
}
