//! `gridstep schedule`, which needs no backend.

use crate::process::{Finished, start};
use crate::published::folder_of;
use libtest_mimic::{Completion, Trial};
use serde_json::{Value, json};
use std::collections::HashMap;

pub(crate) fn trials() -> [Trial; 2] {
    [
        Trial::test("schedule::objectives_and_limits", || {
            objectives_and_limits();
            Ok(())
        }),
        Trial::ignorable_test("schedule::published", || {
            Ok(crate::tiers::skip("published", false).unwrap_or_else(published))
        }),
    ]
}

fn run(arguments: &str, input: &str) -> Finished {
    start(
        &[
            &["schedule", "--json"],
            &arguments.split(' ').collect::<Vec<_>>()[..],
        ]
        .concat(),
        input.as_bytes(),
    )
    .finish()
}

fn objectives_and_limits() {
    let folder = tempfile::tempdir().unwrap();
    let [power, chart] =
        ["power.csv", "curve.svg"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&power, "idle,busy\n0,10\n0,1\n").unwrap();
    let run = |more: &str| {
        run(
            &format!("- {more}").replace('@', &format!("--power {power}")),
            "1 2\n1 4\n2 inf\n",
        )
    };
    let plans = |more: &str| -> Value {
        run(more)
            .records()
            .iter()
            .map(|own| json!([own["makespan"], own["assignment"], own["energy"]]))
            .collect()
    };
    assert_eq!(plans("--seed 1"), json!([[3.0, [1, 0, 0], null]]));
    assert_eq!(
        plans("@ --objective energy"),
        json!([[6.0, [1, 1, 0], 26.0]])
    );
    assert_eq!(plans("@ --deadline 4"), json!([[3.0, [1, 0, 0], 32.0]]));
    assert_eq!(plans("@ --power-cap 10"), json!([[4.0, [0, 0, 0], 40.0]]));
    assert_eq!(
        plans(&format!("@ --curve --chart {chart}")),
        json!([[3.0, [1, 0, 0], 32.0], [6.0, [1, 1, 0], 26.0]])
    );
    assert_eq!(
        std::fs::read_to_string(&chart)
            .unwrap()
            .matches("<circle")
            .count(),
        2
    );

    run("--deadline 2").assert_fails(1, "the best ends at 3");
    run("@ --power-cap 5").assert_fails(1, "the best draws 10 W");
    run("--objective energy").assert_fails(2, "needs --power");
    run("--heuristic best").assert_fails(2, "min-min");
}

fn published() -> Completion {
    let folder = folder_of("scheduling");
    let Ok(mut answers) = csv::Reader::from_path(folder.join("makespans.csv")) else {
        return Completion::ignored_with("the data is absent");
    };
    let (path, mut gaps) = (
        |name: &str| folder.join(name).display().to_string(),
        Vec::new(),
    );
    for answer in answers
        .deserialize::<HashMap<String, String>>()
        .map(Result::unwrap)
    {
        let file = match &answer["instance"] {
            name if name.starts_with("u_") => path(&format!("braun/{name}")) + " --machines 16",
            name => path(&format!("hcsp_1024x32/{name}")),
        };
        let makespan = |heuristic: &str| {
            run(&format!("{file} --heuristic {heuristic}"), "").records()[0]["makespan"]
                .as_f64()
                .unwrap()
        };
        let right = |column: &str| answer[column].parse::<f64>().unwrap();
        for heuristic in ["olb", "met", "mct", "min-min", "max-min", "sufferage"] {
            let column = heuristic
                .replace('-', "_")
                .replace("sufferage", "sufferage_one_per_round");
            assert!(
                (makespan(heuristic) - right(&column)).abs() <= 0.01,
                "{file} by {heuristic}"
            );
        }
        gaps.push(makespan("search") / right("lp_lower_bound") - 1.0);
    }
    assert!(
        gaps.len() == 13 && gaps.iter().all(|gap| (0.0..0.03).contains(gap)),
        "{gaps:?}"
    );

    for scenario in ["energy/scenario.1", "energy/scenario.2"] {
        let figures = |objective: &str| {
            let record = &run(
                &format!(
                    "{} --power {} --objective {objective}",
                    path("energy/workload.0"),
                    path(scenario)
                ),
                "",
            )
            .records()[0];
            ["makespan", "energy"].map(|name| record[name].as_f64().unwrap())
        };
        let (fast, thrifty) = (figures("makespan"), figures("energy"));
        assert!(
            fast[0] < thrifty[0] && thrifty[1] < fast[1],
            "{fast:?} and {thrifty:?}"
        );
    }
    Completion::Completed
}
