//! Starts the command, and collects what it prints.

use npyz::WriterBuilder;
use serde_json::Value;
use std::io::Write;
use std::process::{Child, Command, Stdio};

pub(crate) struct Running(pub(crate) Child);

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn program() -> String {
    std::env::var("GRIDSTEP_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_gridstep").into())
}

pub(crate) fn start(arguments: &[&str], input: &[u8]) -> Running {
    let mut command = Command::new(program());
    command.args(arguments);
    spawn(command, input)
}

pub(crate) fn spawn(mut command: Command, input: &[u8]) -> Running {
    command.env_remove("GRIDSTEP_BACKEND");
    if !command.get_envs().any(|(name, _)| name == "GRIDSTEP_CACHE") {
        command.env("GRIDSTEP_CACHE", "off");
    }
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that refuses its arguments reads nothing.
    _ = child.stdin.take().unwrap().write_all(input);
    Running(child)
}

pub(crate) fn knapsack(backend: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Finished {
    start(
        &[
            &["knapsack", "-", "--json", "--backend", backend],
            arguments,
        ]
        .concat(),
        input.as_ref(),
    )
    .finish()
}

pub(crate) fn npy<T: npyz::AutoSerialize + Copy>(shape: &[u64], values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let options = npyz::WriteOptions::new().default_dtype().shape(shape);
    let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values.iter().copied()).unwrap();
    writer.finish().unwrap();
    bytes
}

impl Running {
    pub(crate) fn finish(self) -> Finished {
        let output = self.0.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished {
            status: output.status.code(),
            stdout,
            stderr,
        }
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn records(&self) -> Vec<Value> {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub(crate) fn assert_fails(&self, status: i32, message: &str) {
        assert!(
            self.status == Some(status) && self.stderr.contains(message),
            "{self:?}"
        );
    }
}
