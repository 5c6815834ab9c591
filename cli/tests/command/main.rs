//! The command, as a user runs it.
//!
//! - `GRIDSTEP_REQUIRE=cpu,wgpu` makes a missing backend a failure in place of a skip.
//! - `GRIDSTEP_FULL=1` adds all published instances, and the slow tests on emulated GPUs.
//! - `GRIDSTEP_DATA` names the folder of published instances, `../shared/data` by default.
//! - `GRIDSTEP_COMMAND` names the command, where it is not where cargo built it.

mod abuse;
mod align;
#[cfg(feature = "cache")]
mod cache;
mod fft;
mod files;
#[path = "../../../io/tests/readers/fuzz.rs"]
mod fuzz;
mod graph;
mod machine;
mod ocean;
mod order;
mod process;
mod profiles;
mod published;
mod schedule;
mod tiers;
mod tridiagonal;

use libtest_mimic::{Arguments, Completion, Trial};
use process::{knapsack, start};
use serde_json::json;
use std::io::Write;
use std::process::ExitCode;

const BACKENDS: [&str; 3] = ["cuda", "wgpu", "cpu"];
const SMALL: &str = "3 4\n5 3\n3 2\n3 2\n";

type TestOfBackend = fn(&str);

fn main() -> ExitCode {
    let once: [(&str, TestOfBackend); 6] = [
        (
            "every_safe_way_solves_and_others_are_refused",
            every_safe_way_solves_and_others_are_refused,
        ),
        (
            "encodings_and_gzip_read_alike",
            encodings_and_gzip_read_alike,
        ),
        (
            "decimals_and_names_come_out_exactly",
            decimals_and_names_come_out_exactly,
        ),
        (
            "an_output_file_is_complete_or_untouched",
            an_output_file_is_complete_or_untouched,
        ),
        (
            "failures_have_their_exit_status",
            failures_have_their_exit_status,
        ),
        (
            "two_processes_pass_the_selftest_at_once",
            two_processes_pass_the_selftest_at_once,
        ),
    ];
    let devices = start(&["devices", "--json"], b"").finish().records();
    let required = std::env::var("GRIDSTEP_REQUIRE").unwrap_or_default();
    let mut trials = Vec::from(schedule::trials());
    trials.extend(machine::trials(&devices));
    trials.extend(profiles::trials(&devices));
    trials.push(Trial::test(
        "align::a_damaged_matrix_gets_an_answer",
        || {
            fuzz::texts(&["# x\n  A C\nA 1 -1\nC -1 2\n"], |text| {
                text.parse::<gridstep::align::Matrix>().is_ok()
            });
            Ok(())
        },
    ));
    for backend in BACKENDS {
        let device = devices
            .iter()
            .find(|device| device["backend"] == backend)
            .unwrap();
        let missing = device["reason"].as_str().map(String::from);
        let is_required = required.split(',').any(|name| name.trim() == backend);
        let mut add = |name: &str, test: Box<dyn FnOnce() -> Completion + Send>| {
            let (missing, skip) = (
                missing.clone(),
                tiers::skip(name, device["kind"] == "emulated"),
            );
            trials.push(Trial::ignorable_test(
                format!("{backend}::{name}"),
                move || match missing {
                    Some(reason) if is_required => Err(reason.into()),
                    Some(reason) => Ok(Completion::ignored_with(reason)),
                    None => Ok(skip.unwrap_or_else(test)),
                },
            ));
        };
        for (name, test) in once
            .into_iter()
            .chain(abuse::TESTS)
            .chain(files::TESTS)
            .chain(tridiagonal::TESTS)
            .chain(order::TESTS)
            .chain(graph::TESTS)
            .chain(align::TESTS)
            .chain(fft::TESTS)
            .chain(ocean::TESTS.iter().copied())
        {
            add(
                name,
                Box::new(move || {
                    test(backend);
                    Completion::Completed
                }),
            );
        }
        for (name, test) in published::tests(backend, device) {
            add(&name, test);
        }
        #[cfg(feature = "cache")]
        add(
            "a_bad_cache_changes_nothing",
            Box::new(move || cache::a_bad_cache_changes_nothing(backend)),
        );
        let is_gpu = device["kind"] == "gpu";
        add(
            "graph::published",
            Box::new(move || graph::published(backend, is_gpu)),
        );
        for (name, test) in align::published(backend, is_gpu) {
            add(&name, test);
        }
        if let Some(reason) = missing {
            trials.push(Trial::test(
                format!("{backend}::is_an_error_that_says_why"),
                move || {
                    start(&["knapsack", "-", "--backend", backend], SMALL.as_bytes())
                        .finish()
                        .assert_fails(1, &reason);
                    Ok(())
                },
            ));
        }
    }
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(1);
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn every_safe_way_solves_and_others_are_refused(backend: &str) {
    let device = &start(&["devices", "--json", "--backend", backend], b"")
        .finish()
        .records()[0];
    // Long enough for several blocks, and beyond the presolve.
    let input = format!("300 20001\n{}", "3 200\n".repeat(300));
    for way in ["persistent", "crowded", "relaunch"] {
        let run = knapsack(
            backend,
            &["--sync", way, "--no-presolve", "--method", "pipeline"],
            &input,
        );
        if device["sync"].as_array().unwrap().contains(&json!(way)) {
            let record = &run.records()[0];
            assert_eq!(
                (&record["value"], &record["weight"]),
                (&json!(300), &json!(20_000))
            );
            assert_eq!(
                (&record["backend"], &record["sync"]),
                (&json!(backend), &json!(way))
            );
            assert!(record["seconds"].as_f64().unwrap() > 0.0);
        } else {
            run.assert_fails(1, "is not safe on");
        }
    }
}

fn encodings_and_gzip_read_alike(backend: &str) {
    let text = "name;weight;profit\r\ncafé;3;5\r\nb;2;3\r\nc;2;3\r\n";
    let marked = format!("\u{feff}{text}");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    knapsack(backend, &["--capacity", "4"], &gzip[..gzip.len() - 12])
        .assert_fails(1, "gridstep: -:");
    for input in [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
        text.chars().map(|letter| letter as u8).collect(),
        gzip,
    ] {
        assert_eq!(
            knapsack(backend, &["--capacity", "4"], input).records()[0]["items"],
            json!([1, 2])
        );
    }
}

fn decimals_and_names_come_out_exactly(backend: &str) {
    let run = knapsack(
        backend,
        &["--capacity", "2.9"],
        "weight,value\n1.5,0.1\n1.4,12345678901234567.2\n9,1\n",
    );
    assert!(
        run.stdout
            .contains(r#""value":12345678901234567.3,"weight":2.9,"items":[0,1]"#),
        "{run:?}"
    );
    let named = knapsack(backend, &[], "a \"b\" \\ <c>\nn 1\nc 1\n1,1,1,1\n-----\n");
    assert_eq!(named.records()[0]["name"], "a \"b\" \\ <c>");
}

fn an_output_file_is_complete_or_untouched(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    knapsack(backend, &["--output", &path("items.npy")], SMALL).records();
    let array = npyz::NpyFile::new(std::fs::File::open(path("items.npy")).unwrap()).unwrap();
    assert_eq!(
        (array.shape().to_vec(), array.into_vec::<i64>().unwrap()),
        (vec![2], vec![1, 2])
    );

    knapsack(
        backend,
        &["--unlimited", "--output", &path("items.csv")],
        "2 7\n5 3\n1 1\n",
    )
    .records();
    assert_eq!(
        std::fs::read_to_string(path("items.csv")).unwrap(),
        "item,count\n0,2\n1,1\n"
    );

    let good = "a\nn 2\nc 1\n1,1,1,0\n2,2,1,1\n-----\n";
    knapsack(backend, &["--output", &path("items.csv")], good.repeat(2)).records();
    let bad = "b\nn 2\nc 2\n1,9e27,1,0\n2,1e-10,1,0\n-----\n";
    let run = knapsack(
        backend,
        &["--output", &path("items.csv")],
        [bad, good].concat(),
    );
    run.assert_fails(1, "b: as whole numbers, the profits add up to more");
    assert!(run.stdout.contains(r#""name":"a","value":2"#));
    assert_eq!(
        std::fs::read_to_string(path("items.csv")).unwrap(),
        "problem,item\n0,1\n1,1\n"
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    knapsack(backend, &["--output", &path("no/such.txt")], SMALL).assert_fails(1, "such.txt");
}

fn failures_have_their_exit_status(backend: &str) {
    knapsack(backend, &[], "").assert_fails(1, "the file is empty");
    knapsack(backend, &[], "1 5\n2 -3\n").assert_fails(1, "line 2: the weight -3 is negative");
    knapsack(backend, &[], b"\x00\x01\x02").assert_fails(1, "not text");
    knapsack(backend, &["--capacity", "-1"], SMALL).assert_fails(1, "the capacity is negative");
    knapsack(backend, &["--capacity", "lots"], SMALL).assert_fails(2, "lots");
    knapsack(backend, &["--time-limit", "-1"], SMALL).assert_fails(2, "seconds from 0");
    knapsack(backend, &["--unlimited"], "1 5\n2 0\n").assert_fails(1, "give it a weight");
    knapsack(backend, &["--sync", "never"], SMALL).assert_fails(2, "never");
    start(&["knapsack", "no-such-file"], b"")
        .finish()
        .assert_fails(1, "no-such-file");

    let mut unread = start(
        &[
            "selftest",
            "--only",
            "barriers",
            "--barriers",
            "1",
            "--sync",
            "relaunch",
            "--backend",
            backend,
        ],
        b"",
    );
    drop(unread.0.stdout.take());
    let unread = unread.finish();
    assert!(
        unread.status == Some(0) && !unread.stderr.contains("gridstep"),
        "{unread:?}"
    );
}

fn two_processes_pass_the_selftest_at_once(backend: &str) {
    let arguments = [
        "selftest",
        "--only",
        "barriers",
        "--json",
        "--backend",
        backend,
        "--barriers",
        "200",
    ];
    for process in [start(&arguments, b""), start(&arguments, b"")] {
        let record = &process.finish().records()[0];
        assert_eq!(record["ok"], true);
        assert!(record["barrier_seconds"].as_f64().unwrap() > 0.0);
        assert!(
            record["runs"]
                .as_array()
                .unwrap()
                .iter()
                .all(|run| run["stale_reads"] == 0)
        );
    }
}
