//! The command on machines with old cards, other drivers and tight limits.

use crate::process::{Finished, program, spawn};
use libtest_mimic::{Completion, Trial};
use serde_json::Value;
use std::process::Command;
use tempfile::TempDir;

pub(crate) fn trials(devices: &[Value]) -> [Trial; 6] {
    let has_spirv = devices.iter().any(|device| device["compiler"] == "spirv");
    let trial = |name: &str, lacks: Option<&'static str>, test: fn()| {
        Trial::ignorable_test(format!("machine::{name}"), move || {
            Ok(lacks.map_or_else(
                || {
                    test();
                    Completion::Completed
                },
                Completion::ignored_with,
            ))
        })
    };
    let needs = |has: bool, reason| (!has || !cfg!(target_os = "linux")).then_some(reason);
    [
        trial(
            "a_data_limit_is_an_error",
            needs(cfg!(feature = "cpu"), "it needs Linux and the cpu feature"),
            a_data_limit_is_an_error,
        ),
        trial(
            "old_and_unknown_cards_are_refused",
            needs(
                cfg!(feature = "cuda-nvrtc"),
                "it needs Linux and the cuda-nvrtc feature",
            ),
            old_and_unknown_cards_are_refused,
        ),
        trial(
            "a_toolkit_newer_than_the_driver_is_refused",
            needs(
                cfg!(feature = "cuda-nvrtc"),
                "it needs Linux and the cuda-nvrtc feature",
            ),
            a_toolkit_newer_than_the_driver_is_refused,
        ),
        trial(
            "each_driver_has_a_cache_of_its_own",
            needs(
                HAS_CUDA && has_spirv && cfg!(feature = "cache"),
                "it needs Linux, CUDA, the cache, and kernels of SPIR-V to keep",
            ),
            each_driver_has_a_cache_of_its_own,
        ),
        trial(
            "auto_opens_no_card_for_a_small_problem",
            needs(
                HAS_CUDA && cfg!(feature = "cpu"),
                "it needs Linux, CUDA and the cpu feature",
            ),
            auto_opens_no_card_for_a_small_problem,
        ),
        trial(
            "each_rank_opens_only_its_own_card",
            needs(
                HAS_CUDA && cfg!(feature = "mpi"),
                "it needs Linux, CUDA and MPI",
            ),
            each_rank_opens_only_its_own_card,
        ),
    ]
}

const HAS_CUDA: bool = cfg!(any(feature = "cuda", feature = "cuda-nvrtc"));

/// A folder with a mock of CUDA's driver and toolkit.
struct Mock(TempDir);

impl Mock {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-x", "c", "-", "-o", "libcuda.so"]);
        cc.current_dir(&folder);
        let built = spawn(cc, include_bytes!("mock_cuda.c")).finish();
        assert_eq!(built.status, Some(0), "{built:?}");
        let path = |name| folder.path().join(name);
        std::fs::copy(path("libcuda.so"), path("libnvrtc.so")).unwrap();
        Self(folder)
    }

    fn run(&self, mut command: Command) -> Finished {
        let folder = self.0.path();
        let others = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
        command.env("LD_LIBRARY_PATH", format!("{}:{others}", folder.display()));
        spawn(command, b"3\n1\n2\n").finish()
    }
}

fn sort(backend: &str) -> Command {
    let mut command = Command::new(program());
    command.args(["sort", "-", "--backend", backend]);
    command
}

fn a_data_limit_is_an_error() {
    let mut command = Command::new("sh");
    let script = r#"ulimit -d 100000 && exec "$0" sort - --backend cpu"#;
    command.args(["-c", script, &program()]);
    // Even one core then has too little.
    command.env("CUBECL_CPU_STACK_MB", "128");
    let finished = spawn(command, b"3\n1\n2\n").finish();
    finished.assert_fails(1, "raise the limits of `ulimit -d`");
    assert!(!finished.stderr.contains("panicked"), "{finished:?}");
}

fn old_and_unknown_cards_are_refused() {
    let mock = Mock::new();
    for (capability, refusal) in [
        (
            "61",
            "6.1, and the barrier of `cuda-nvrtc` needs 7.0; use the wgpu backend",
        ),
        (
            "70",
            "7.0, for which this NVRTC cannot compile; install a CUDA toolkit",
        ),
        ("90", "[context on 0]"),
    ] {
        let mut command = sort("cuda");
        command.env("MOCK_CAPABILITY", capability);
        mock.run(command).assert_fails(1, refusal);
    }
}

fn a_toolkit_newer_than_the_driver_is_refused() {
    let mock = Mock::new();
    for (driver, refusal) in [
        ("11040", "the driver is for CUDA 11.4; update it to 11.8"),
        (
            "12080",
            "NVRTC 13.2 is newer than the driver, which is for CUDA 12.8",
        ),
        // A driver loads the cubins of all toolkits of its major version.
        ("13000", "[context on 0]"),
    ] {
        let mut command = sort("cuda");
        command.env("MOCK_DRIVER", driver);
        command.env("GRIDSTEP_CUDA_COMPILER", "nvrtc");
        mock.run(command).assert_fails(1, refusal);
    }
}

fn each_driver_has_a_cache_of_its_own() {
    let (mock, cache) = (Mock::new(), tempfile::tempdir().unwrap());
    for (driver, folders) in [("12040", 1), ("12040", 1), ("13000", 2)] {
        let mut command = sort("wgpu");
        command
            .env("MOCK_DRIVER", driver)
            .env("GRIDSTEP_CACHE", cache.path());
        assert_eq!(mock.run(command).status, Some(0));
        assert_eq!(cache.path().read_dir().unwrap().count(), folders);
    }
}

fn auto_opens_no_card_for_a_small_problem() {
    let mock = Mock::new();
    let top = |file: &str, options: &[&str]| {
        let mut command = Command::new(program());
        command
            .args(["topk", file, "-k", "1", "--json"])
            .args(options);
        mock.run(command)
    };
    let small = top("-", &[]);
    assert_eq!(small.records()[0]["backend"], "cpu");
    assert_eq!(small.records()[0]["values"][0], 3.0);
    let says = |text| small.stderr.contains(text);
    assert!(
        says("running on cpu") && says("since the problem is small"),
        "{small:?}"
    );
    assert!(!says("[context on"), "{small:?}");
    assert_eq!(top("-", &["--quiet"]).stderr, "");

    let long = mock.0.path().join("long");
    std::fs::write(&long, "1\n".repeat(1 << 21)).unwrap();
    for other in [
        top(long.to_str().unwrap(), &[]),
        top("-", &["--sync", "relaunch"]),
    ] {
        assert!(other.stderr.contains("[context on 0]"), "{other:?}");
        assert!(!other.stderr.contains("is small"), "{other:?}");
    }
}

fn each_rank_opens_only_its_own_card() {
    let folder = crate::ocean::Folder::new();
    let finished = Mock::new().run(folder.under_mpirun("cuda", 2, crate::ocean::ARRAY));
    for device in 0..2 {
        let contexts = finished
            .stderr
            .matches(&format!("[context on {device}]"))
            .count();
        assert_eq!(contexts, 1, "{finished:?}");
    }
}
