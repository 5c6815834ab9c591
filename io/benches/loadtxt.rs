//! Reads ten million numbers as one column, as a table and as one line, against `numpy.loadtxt`.
//!
//! `cargo bench -p gridstep-io` needs Linux, and a `python3` with NumPy; `PYTHON` names another. Each reading
//! has a process of its own. Its memory is the peak of that process, less what it had before it read.

use gridstep_io::{Input, Options, rows};
use rand::prelude::*;
use std::error::Error;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

const NUMBERS: usize = 10_000_000;
const RUNS: usize = 3;
/// The most time and memory, as multiples of NumPy's.
const TARGETS: [f64; 2] = [1.5, 2.0];
const NUMPY: &str = "
import numpy, re, sys, time
peak = lambda: int(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])
before, start = peak(), time.perf_counter()
values = numpy.loadtxt(sys.argv[1], delimiter=',')
print(time.perf_counter() - start, peak() - before, values.size, values.sum())
";

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Spelling = fn(f64) -> String;

fn main() -> Result<ExitCode> {
    if let [_, flag, path] = &Vec::from_iter(std::env::args())[..]
        && flag == "--read"
    {
        return read(path).map(|()| ExitCode::SUCCESS);
    }
    let spellings: [(&str, Spelling); 3] = [
        ("shortest floats", |value| value.to_string()),
        ("three decimals", |value| format!("{value:.3}")),
        ("whole numbers", |value| format!("{:.0}", value * 1000.0)),
    ];
    let (file, mut is_met) = (tempfile::NamedTempFile::new()?, true);
    println!("| layout | numbers | gridstep | NumPy | time | memory |\n|---|---|--:|--:|--:|--:|");
    for (layout, width) in [
        ("one column", 1),
        ("a table of 10 columns", 10),
        ("one line", NUMBERS),
    ] {
        for (kind, spell) in spellings {
            write(file.path(), width, spell)?;
            let python = std::env::var("PYTHON").unwrap_or("python3".into());
            let own = measure(
                Command::new(std::env::current_exe()?)
                    .arg("--read")
                    .arg(file.path()),
            )?;
            let peer = measure(Command::new(python).args(["-c", NUMPY]).arg(file.path()))?;
            if own[2] != peer[2] || (own[3] / peer[3] - 1.0).abs() > 1e-9 {
                return Err(format!("the counts or the sums differ: {own:?} and {peer:?}").into());
            }
            let [time, memory] = [0, 1].map(|nth| own[nth] / peer[nth]);
            let shown =
                |[seconds, kib, ..]: [f64; 4]| format!("{seconds:.2} s, {:.0} MiB", kib / 1024.0);
            println!(
                "| {layout} | {kind} | {} | {} | {time:.2}x | {memory:.2}x |",
                shown(own),
                shown(peer)
            );
            is_met &= time <= TARGETS[0] && memory <= TARGETS[1];
        }
    }
    Ok(if is_met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn write(path: &Path, width: usize, spell: Spelling) -> Result<()> {
    let (mut sink, mut random) = (
        BufWriter::new(std::fs::File::create(path)?),
        StdRng::seed_from_u64(1),
    );
    for nth in 1..=NUMBERS {
        write!(
            sink,
            "{}{}",
            spell(random.random_range(-100.0..1000.0)),
            if nth % width == 0 { '\n' } else { ',' }
        )?;
    }
    Ok(sink.flush()?)
}

/// The seconds, the KiB, the count and the sum of the fastest run.
fn measure(command: &mut Command) -> Result<[f64; 4]> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let output = command.output()?;
        let numbers = Vec::from_iter(
            str::from_utf8(&output.stdout)?
                .split_whitespace()
                .flat_map(str::parse),
        );
        runs.push(
            <[f64; 4]>::try_from(numbers)
                .map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())?,
        );
    }
    runs.sort_by(|one, other| one[0].total_cmp(&other[0]));
    Ok(runs[0])
}

fn read(path: &str) -> Result<()> {
    let (before, start) = (peak_kib()?, Instant::now());
    let (rows, _) = rows::read(Input::open(path)?, &Options::default())?;
    let (seconds, kib) = (start.elapsed().as_secs_f64(), peak_kib()? - before);
    println!(
        "{seconds} {kib} {} {}",
        rows.values.len(),
        rows.values.to_f64().iter().sum::<f64>()
    );
    Ok(())
}

fn peak_kib() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .ok_or("there is no peak")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
