//! From files as people save them to answers, and from answers to the files that they name.

use crate::TestOfBackend;
use crate::process::{Finished, program, spawn, start};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

pub(crate) const TESTS: [(&str, TestOfBackend); 6] = [
    (
        "files::real_files_get_their_answers",
        real_files_get_their_answers,
    ),
    ("files::labels_come_back", labels_come_back),
    (
        "files::outputs_are_what_their_names_say",
        outputs_are_what_their_names_say,
    ),
    ("files::nothing_is_destroyed", nothing_is_destroyed),
    (
        "files::streams_are_written_through",
        streams_are_written_through,
    ),
    (
        "files::every_help_ends_with_an_example_that_runs",
        every_help_ends_with_an_example_that_runs,
    ),
];

const ITEMS: &str = "item,weight,value,shelf\n=rope,2,5,A\n\"lamp, red\",3,6,B\ntent,4,1,A\n";

/// Runs a shell's lines in a folder, with `gridstep` on the path.
fn shell(backend: &str, folder: &Path, lines: &str) -> Finished {
    let program = std::path::absolute(program()).unwrap();
    let path = format!(
        "{}:{}",
        program.parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = Command::new("sh");
    command.current_dir(folder).env("PATH", path).args([
        "-ec",
        &format!("export GRIDSTEP_BACKEND={backend}\n{lines}"),
    ]);
    spawn(command, b"").finish()
}

/// What those lines print, in a new folder that has `items.csv` and `numbers.txt`.
#[track_caller]
fn printed(backend: &str, lines: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("items.csv"), ITEMS).unwrap();
    std::fs::write(folder.path().join("numbers.txt"), "3\n1\n").unwrap();
    let finished = shell(backend, folder.path(), lines);
    assert_eq!(finished.status, Some(0), "{finished:?}");
    finished.stdout
}

fn run(backend: &str, arguments: &str, input: &str) -> Finished {
    let arguments = Vec::from_iter(arguments.split(' ').chain(["-", "--backend", backend]));
    start(&arguments, input.as_bytes()).finish()
}

#[track_caller]
fn assert_fields(backend: &str, cases: &[(&str, &str, Value)]) {
    for (arguments, input, right) in cases {
        let record = &run(backend, &format!("{arguments} --json"), input).records()[0];
        for (field, value) in right.as_object().unwrap() {
            assert_eq!(&record[field], value, "{field} of {arguments} on {input:?}");
        }
    }
}

fn real_files_get_their_answers(backend: &str) {
    assert_fields(
        backend,
        &[
            ("mst", "1 2 5\n2 3 1\n# u v w\n3 4 2", json!({"weight": 8})),
            (
                "mst",
                "0 1 {'weight': 0.1}\n1 2 {'weight': 0.2}",
                json!({"weight": 0.3}),
            ),
            (
                "apsp --from 0 --to 2",
                "0 1 0.3\n1 2 0.6\n2 0 -0.9",
                json!({"distance": 0.9}),
            ),
            (
                "apsp",
                "%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 1.5\n3 2 2.5",
                json!({"reachable_pairs": 6, "sum": 16.0}),
            ),
            (
                "topk -k 1",
                "1700000000000000001\n1700000000000000100",
                json!({"values": [1_700_000_000_000_000_100_i64], "indices": [1]}),
            ),
            (
                "knapsack --capacity 6",
                "item,weight,value,quantity\nrope,2,5,3\nlamp,3,6,1",
                json!({"value": 15, "items": [0], "counts": [3], "status": "optimal", "bound": 15}),
            ),
            (
                "knapsack --capacity 1e15 --unlimited",
                "weight,value\n7,8\n5,5",
                json!({"value": 1_142_857_142_857_141_i64, "counts": [142_857_142_857_142_i64, 1]}),
            ),
            (
                "knapsack --capacity 4700372992",
                "2147483649\n1500000001\n2400000003\n",
                json!({"value": 4_547_483_652_i64, "items": [0, 2]}),
            ),
            (
                "knapsack --capacity 1001",
                "weight,value\n0.30000000000000004,4\n1000.7,9\n0.29999999999999993,2\n0.7,1\n",
                json!({"value": 11, "items": [1, 2]}),
            ),
            (
                "knapsack --capacity 4 --time-limit 0 --no-presolve",
                "weight,value\n3,5\n2,3\n2,3\n",
                json!({"value": 5, "status": "feasible", "bound": 6}),
            ),
            (
                "knapsack --capacity 1,500",
                "Project,Cost,Benefit\nroof,\"$1,200.50\",9\npump,$800.00,4",
                json!({"value": 9, "names": ["roof"]}),
            ),
            (
                "fft",
                "# time value\n0 1\n1 0\n2 -1\n3 0",
                json!({"re": [0.0, 2.0, 0.0, 2.0], "frequencies": [0.0, 0.25, -0.5, -0.25]}),
            ),
            (
                "fft --rate 8",
                "1\n0\n-1\n0",
                json!({"frequencies": [0.0, 2.0, -4.0, -2.0], "frequency_unit": "Hz"}),
            ),
        ],
    );
    run(backend, "fft --rate 8", "t (s),value\n0,1\n1,0\n").assert_fails(1, "unlike --rate");
    run(backend, "apsp --precision f32", "0 1 1e-60\n").assert_fails(1, "too small for f32");
    run(backend, "sort --columns size=2", "1\n")
        .assert_fails(2, "the roles are value, name and skip");
    run(backend, "sort --format gml", "1\n").assert_fails(2, "table, rows, npy");
}

fn labels_come_back(backend: &str) {
    assert_fields(
        backend,
        &[
            (
                "topk -k 1",
                "Month,Rain\n2020-01,58\n2020-02,62.5",
                json!({"indices": [1], "names": ["2020-02"]}),
            ),
            (
                "balance --parts 2",
                "name,cost\na,4\nb,1\nc,3\n",
                json!({"bounds": [0, 1, 3], "names": ["a", "b"]}),
            ),
            (
                "schedule",
                "task,101,102\na,50,60\nb,70,30",
                json!({"makespan": 50.0, "names": {"tasks": ["a", "b"], "machines": ["101", "102"]}}),
            ),
        ],
    );
    let finished = run(backend, "knapsack --capacity 5", ITEMS);
    assert_eq!(
        finished.stdout,
        "value 11, weight 5, items 0 1\nnames \"=rope\" \"lamp, red\"\n"
    );
    let summary = r#"gridstep: read -: table, 3 rows; name: "item", weight: "weight", profit: "value"; unused: "shelf""#;
    assert!(
        finished.stderr.lines().any(|line| line == summary),
        "{finished:?}"
    );
    assert!(
        !run(backend, "knapsack --capacity 5 --quiet", ITEMS)
            .stderr
            .contains("gridstep")
    );
}

fn outputs_are_what_their_names_say(backend: &str) {
    let lines = "for name in a.csv a.json a.tsv.gz; do gridstep knapsack items.csv --capacity 5 --output $name >/dev/null; done
        cat a.csv a.json; gzip -dc a.tsv.gz
        for name in a.npz a.xlsx a.sam a.nc; do gridstep sort no-such-file --output $name || echo $?; done";
    let right = r#"item,name
0,'=rope
1,"lamp, red"
[{"item":0,"name":"=rope"},{"item":1,"name":"lamp, red"}]
"#;
    assert_eq!(
        printed(backend, lines),
        format!("{right}item\tname\n0\t'=rope\n1\tlamp, red\n2\n2\n2\n2\n")
    );
    let lines = "echo a,b,1.5 | gridstep apsp - --undirected --output d.csv >/dev/null; cat d.csv; gridstep mst d.csv | head -1";
    assert_eq!(
        printed(backend, lines),
        "id,a,b\na,0.0,1.5\nb,1.5,0.0\nweight 1.5\n"
    );
}

fn nothing_is_destroyed(backend: &str) {
    let lines = "ln items.csv same.csv
        gridstep knapsack items.csv --capacity 5 --output same.csv || echo $?
        gridstep knapsack - --capacity 5 --output items.csv < items.csv || echo $?
        gridstep sort items.csv --output items.csv || echo $?
        gridstep topk numbers.txt -k 1 --output numbers.txt || echo $?
        printf '# kept\\n5\\n' > first; gridstep sort first --output first || echo $?
        echo old > first; gridstep sort numbers.txt --output first --output-indices /dev/full || echo $?
        cat items.csv numbers.txt first; ls -A";
    assert_eq!(
        printed(backend, lines),
        format!("1\n1\n1\n1\n1\n1\n{ITEMS}3\n1\nold\nfirst\nitems.csv\nnumbers.txt\nsame.csv\n")
    );
    let lines = "ln numbers.txt same; ln -s missing link
        gridstep sort numbers.txt --output numbers.txt --output-indices link >/dev/null
        test -L link; cat same missing";
    assert_eq!(printed(backend, lines), "1.0\n3.0\n1\n0\n");
    // The superuser may write to it, as through the shell.
    let lines = "echo old > ours; echo old > shells; chmod 444 ours shells
        gridstep sort numbers.txt --output ours >/dev/null || true; (printf '1.0\\n3.0\\n' > shells) || true
        cmp ours shells; stat -c %a ours";
    assert_eq!(printed(backend, lines), "444\n");
}

fn streams_are_written_through(backend: &str) {
    let lines = "echo old > log; gridstep sort numbers.txt --output /dev/stdout >> log; cat log
        gridstep sort numbers.txt --output -; test ! -e ./-";
    assert_eq!(
        printed(backend, lines),
        "old\n1.0\n3.0\nvalues 1.0 3.0\nindices 1 0\n1.0\n3.0\n"
    );
}

fn every_help_ends_with_an_example_that_runs(backend: &str) {
    let help = start(&["--help"], b"").finish().stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = Vec::from_iter(
        listed
            .filter_map(|line| line.split_whitespace().next())
            .filter(|name| *name != "help"),
    );
    assert!(names.contains(&"knapsack"), "{help}");
    for name in names {
        let help = start(&[name, "--help"], b"").finish().stdout;
        let (_, example) = help
            .split_once("\nExample")
            .unwrap()
            .1
            .split_once('\n')
            .unwrap();
        assert!(
            example.contains(&format!("gridstep {name}")) && !printed(backend, example).is_empty(),
            "{example}"
        );
    }
}
