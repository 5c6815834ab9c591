//! The command on an adapter that is held to the limits of another GPU.

use crate::process::{Finished, program, spawn};
use libtest_mimic::{Completion, Trial};
use serde_json::{Value, json};
use std::process::Command;

pub(crate) fn trials(devices: &[Value]) -> Vec<Trial> {
    let has_wgpu = (devices.iter()).any(|own| own["backend"] == "wgpu" && own["available"] == true);
    let tests: [(&str, fn()); 3] = [
        (
            "f64_is_refused_with_the_option_that_helps",
            f64_is_refused_with_the_option_that_helps,
        ),
        (
            "long_keys_need_no_long_integers",
            long_keys_need_no_long_integers,
        ),
        (
            "the_selftest_names_its_checks",
            the_selftest_names_its_checks,
        ),
    ];
    let trial = |(name, test): (&str, fn())| {
        Trial::ignorable_test(format!("wgpu::profiles::{name}"), move || {
            Ok((has_wgpu.then(test)).map_or_else(
                || Completion::ignored_with("there is no adapter"),
                |()| Completion::Completed,
            ))
        })
    };
    tests.map(trial).into()
}

fn run(profile: &str, arguments: &[&str], input: &str) -> Finished {
    let mut command = Command::new(program());
    command
        .args(arguments)
        .args(["--json", "--backend", "wgpu"])
        .env("GRIDSTEP_PROFILE", profile);
    spawn(command, input.as_bytes()).finish()
}

fn f64_is_refused_with_the_option_that_helps() {
    let (signal, graph) = ("1\n2\n", "from,to,weight\n0,1,0.25\n");
    let help = "give --precision f32";
    run("apple", &["fft", "-"], signal).assert_fails(1, help);
    run("apple", &["apsp", "-", "--precision", "f64"], graph).assert_fails(1, help);
    run(
        "apple",
        &["sssp", "-", "--from", "0", "--precision", "f64"],
        graph,
    )
    .assert_fails(1, help);
    run(
        "apple",
        &["tridiagonal", "-"],
        "lower,diag,upper,rhs\n0,2,0,1\n",
    )
    .assert_fails(1, help);

    let single = ["fft", "-", "--precision", "f32"];
    assert_eq!(
        run("apple", &single, signal).records()[0]["re"],
        json!([3.0, -1.0])
    );
    run("apple", &single, "1e-60\n2e-60\n").assert_fails(1, "give --precision f64");
    run("apple", &single, "3e38\n3e38\n").assert_fails(1, "give --precision f64");
    run("m1", &single, signal).assert_fails(1, "webgpu, apple");
}

fn long_keys_need_no_long_integers() {
    let sorted = run("webgpu", &["sort", "-"], "1.0000000000000002\n-7e300\n1\n").records();
    assert_eq!(
        sorted[0]["values"],
        json!([-7e300, 1.0, 1.0000000000000002])
    );
}

fn the_selftest_names_its_checks() {
    let record = &run("webgpu", &["selftest", "--only", "scan,f64"], "").records()[0];
    let outcomes = (record["checks"].as_array().unwrap().iter())
        .map(|own| json!([own["name"], own["outcome"]]));
    let right = json!([
        ["scan", "ok"],
        ["tridiagonal in f64", "skipped"],
        ["FFT in f64", "skipped"]
    ]);
    assert_eq!(Value::from_iter(outcomes), right);
    assert_eq!(
        (&record["ok"], &record["limits"]["max_lanes"]),
        (&json!(true), &json!(256))
    );
    run("webgpu", &["selftest", "--only", "sorted"], "").assert_fails(2, "spanning forest");
}
