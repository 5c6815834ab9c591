//! Kernels that are kept between runs.

use crate::process::{program, spawn};
use libtest_mimic::Completion;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn sorts_with(backend: &str, cache: &Path) {
    let mut command = Command::new(program());
    command
        .args(["sort", "-", "--quiet", "--json", "--backend", backend])
        .env("GRIDSTEP_CACHE", cache);
    let finished = spawn(command, b"3\n1\n2\n").finish();
    assert_eq!(
        finished.records()[0]["indices"],
        serde_json::json!([1, 2, 0])
    );
    assert_eq!(finished.stderr, "");
}

/// Each file, with when it was written.
fn files_in(folder: &Path) -> Vec<(PathBuf, std::time::SystemTime)> {
    let paths = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    let mut files: Vec<_> = paths(folder).flat_map(|build| paths(&build)).collect();
    files.sort();
    files
        .into_iter()
        .map(|file| (file.clone(), file.metadata().unwrap().modified().unwrap()))
        .collect()
}

pub(crate) fn a_bad_cache_changes_nothing(backend: &str) -> Completion {
    let folder = tempfile::tempdir().unwrap();
    let (cache, notes) = (folder.path(), folder.path().join("notes.txt"));
    fs::write(&notes, "mine").unwrap();
    // Nothing can be written below a file, even by root.
    sorts_with(backend, &notes);
    sorts_with(backend, cache);
    let first = files_in(cache);
    if backend == "cpu" {
        assert_eq!(first, []);
        return Completion::ignored_with("CubeCL cannot store this compiler's kernels");
    }
    sorts_with(backend, cache);
    assert!(!first.is_empty() && files_in(cache) == first);

    let (file, sound) = (&first[0].0, fs::read(&first[0].0).unwrap());
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    for damaged in [&flipped[..], &sound[..sound.len() / 2], b""] {
        fs::write(file, damaged).unwrap();
        sorts_with(backend, cache);
        let files = files_in(cache);
        assert!(
            files.len() == first.len()
                && files
                    .iter()
                    .all(|(file, _)| fs::read(file).unwrap() != damaged)
        );
    }

    // As another build would have left it.
    fs::rename(
        file.parent().unwrap(),
        cache.join(format!("{:032}.gridstep", 0)),
    )
    .unwrap();
    sorts_with(backend, cache);
    assert_eq!(files_in(cache).len(), 2 * first.len());
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
    Completion::Completed
}
