//! The published instances, against their published optima.

use crate::process::{Finished, start};
use libtest_mimic::Completion;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The most items times capacity for which a test takes the dense row on the CPU, and on a GPU emulated on it.
/// `GRIDSTEP_SLOW=1` lifts both.
const CPU_CELLS: f64 = 2e10;
const EMULATED_CELLS: f64 = 1e8;

pub(crate) type Test = Box<dyn FnOnce() -> Completion + Send>;

struct Answer {
    cells: f64,
    capacity: f64,
    optimum: f64,
}

pub(crate) fn folder_of(set: &str) -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let data = std::env::var_os("GRIDSTEP_DATA").map_or_else(default, PathBuf::from);
    data.join(set)
}

/// A test for each file.
pub(crate) fn tests(backend: &'static str, device: &Value) -> Vec<(String, Test)> {
    let folder = folder_of("knapsack");
    let Ok(mut optima) = csv::Reader::from_path(folder.join("optima.csv")) else {
        return vec![(
            "published".into(),
            Box::new(|| Completion::ignored_with("the data is absent")),
        )];
    };
    let mut files: BTreeMap<String, Vec<Answer>> = BTreeMap::new();
    for record in optima.records().map(Result::unwrap) {
        let [items, capacity, optimum] =
            [2, 3, 4].map(|column| record[column].parse::<f64>().unwrap());
        let answer = Answer {
            cells: items * capacity,
            capacity,
            optimum,
        };
        files.entry(record[0].into()).or_default().push(answer);
    }

    let most_cells = match device["kind"]
        .as_str()
        .filter(|_| std::env::var_os("GRIDSTEP_SLOW").is_none())
    {
        Some("cpu") => CPU_CELLS,
        Some("emulated") => EMULATED_CELLS,
        _ => f64::INFINITY,
    };
    let buffer_bytes = device["limits"]["buffer_bytes"].as_f64().unwrap_or(0.0);
    let test = |(file, answers): (String, Vec<Answer>)| -> (String, Test) {
        let path = folder.join(&file);
        let test = move || {
            let cells: f64 = answers.iter().map(|answer| answer.cells).sum();
            if most_cells == EMULATED_CELLS && cells > most_cells {
                return Completion::ignored_with("it is slow here; set GRIDSTEP_SLOW=1");
            }
            check(backend, &path, &answers, &[]);
            // The capacity of the instance in decimals is a million times what it seems.
            let has_row = |answer: &Answer| {
                4.0 * answer.capacity <= buffer_bytes.min(1e10) && answer.optimum.fract() == 0.0
            };
            if cells <= most_cells && answers.iter().all(has_row) {
                check(
                    backend,
                    &path,
                    &answers,
                    &["--no-presolve", "--method", "pipeline"],
                );
            }
            Completion::Completed
        };
        (format!("published::{file}"), Box::new(test))
    };
    files.into_iter().map(test).collect()
}

fn solve(backend: &str, path: &Path, options: &[&str]) -> Finished {
    let arguments = [
        "knapsack",
        path.to_str().unwrap(),
        "--json",
        "--backend",
        backend,
    ];
    start(&[&arguments, options].concat(), b"").finish()
}

fn check(backend: &str, path: &Path, answers: &[Answer], options: &[&str]) {
    let records = solve(backend, path, options).records();
    let instances = items_of(path);
    assert_eq!(
        (records.len(), instances.len()),
        (answers.len(), answers.len())
    );
    for ((record, answer), items) in records.iter().zip(answers).zip(instances) {
        let chosen: Vec<usize> = serde_json::from_value(record["items"].clone()).unwrap();
        let [profit, weight] =
            [0, 1].map(|column| chosen.iter().map(|&item| items[item][column]).sum::<f64>());
        // One optimum is published to four places.
        let is_near = |one: f64, other: &Value| (one - other.as_f64().unwrap()).abs() < 1e-4;
        assert!(
            is_near(answer.optimum, &record["value"]),
            "{} is not {}",
            record["value"],
            answer.optimum
        );
        assert!(is_near(profit, &record["value"]) && is_near(weight, &record["weight"]));
        assert_eq!(
            (record["status"].as_str(), &record["bound"]),
            (Some("optimal"), &record["value"])
        );
        assert!(weight <= answer.capacity && chosen.is_sorted_by(|one, next| one < next));
    }
}

/// Each instance's profits and weights, read without the command's reader.
fn items_of(path: &Path) -> Vec<Vec<[f64; 2]>> {
    let (width, first, skipped) = match path
        .parent()
        .unwrap()
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
    {
        "pisinger_csv" => (4, 1, 0),
        "jooken" => (3, 1, 0),
        "pisinger_plain" => (2, 0, 1),
        _ => (2, 0, 0),
    };
    let text = std::fs::read_to_string(path).unwrap();
    let items = |instance: &str| {
        let rows = instance
            .lines()
            .skip(skipped)
            .map(|line| line.trim().split([' ', ',']).collect::<Vec<_>>());
        let rows = rows.filter(|cells| cells.len() == width);
        rows.map(|cells| [first, first + 1].map(|column| cells[column].parse().unwrap()))
            .collect::<Vec<_>>()
    };
    text.split("-----")
        .map(items)
        .filter(|items| !items.is_empty())
        .collect()
}
