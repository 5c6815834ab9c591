//! Misuse of a program does not compile, and the message points at the author's line.
//!
//! Each file in `cases` marks such lines with `//~` and a part of the message.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The newest build of the crate that is no newer than this test, which was linked with it.
fn library(test: &Path) -> PathBuf {
    let modified = |path: &Path| path.metadata().unwrap().modified().unwrap();
    let files = test.parent().unwrap().read_dir().unwrap();
    let builds = files.map(|file| file.unwrap().path()).filter(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libgridstep_core-")
            && name.ends_with(".rlib")
            && modified(path) <= modified(test)
    });
    builds.max_by_key(|path| modified(path)).unwrap()
}

/// The line and the text of each error.
fn errors(source: &Path) -> Vec<(usize, String)> {
    let test = std::env::current_exe().unwrap();
    let output = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"))
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "--error-format=short",
        ])
        .args(["--out-dir", env!("CARGO_TARGET_TMPDIR")])
        .arg(format!("-Ldependency={}", test.parent().unwrap().display()))
        .arg(format!("--extern=gridstep={}", library(&test).display()))
        .arg(source)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    let errors = text.lines().filter_map(|line| {
        let (place, message) = line.split_once(": error")?;
        Some((place.rsplit(':').nth(1)?.parse().ok()?, message.to_string()))
    });
    let errors = Vec::from_iter(errors);
    assert_eq!(output.status.success(), errors.is_empty(), "{text}");
    errors
}

fn check(case: &str) {
    let source =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/misuse/cases/{case}.rs"));
    let (text, errors) = (std::fs::read_to_string(&source).unwrap(), errors(&source));
    let lines = Vec::from_iter(text.lines());
    for (number, line) in (1..).zip(&lines) {
        if let Some((_, part)) = line.split_once("//~ ") {
            let is_found =
                (errors.iter()).any(|(at, message)| *at == number && message.contains(part));
            assert!(is_found, "line {number} lacks {part:?}: {errors:#?}");
        }
    }
    for (number, message) in &errors {
        // CubeCL's copy of the function may repeat an error at the attribute.
        let line = lines[number - 1];
        assert!(
            line.contains("//~") || line == "#[program]",
            "line {number} has the error {message}"
        );
    }
}

#[test]
fn a_job_takes_only_its_own_types_and_directions() {
    check("jobs");
}

#[test]
fn an_input_cannot_be_written() {
    check("inputs");
}

#[test]
fn a_wrong_declaration_names_its_remedy() {
    check("declarations");
}

#[test]
fn control_flow_that_a_device_lacks_is_refused() {
    check("control");
}
