//! Solves files of knapsack instances with the default options, checks them, and prints a line of CSV for each.

use clap::Parser;
use gridstep::knapsack::{self, Options, Problem, Solution};
use gridstep::{AnyBackend, Backend, BackendKind};
use gridstep_benches::Result;
use gridstep_io::{Decimal, Input};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Times the knapsack solver on files of instances in whole numbers, with the items recovered.
#[derive(Parser)]
struct Arguments {
    /// An instance is named after its file, or after its folder if the file is test.in
    files: Vec<PathBuf>,
    #[arg(long)]
    backend: Option<BackendKind>,
    /// Lines of a name and its optimum, which is -1 if it is not known
    #[arg(long, value_name = "CSV")]
    optima: Option<PathBuf>,
    /// Solves each instance so many times, and takes the median
    #[arg(long, default_value = "1")]
    samples: std::num::NonZeroUsize,
    /// Proves each optimum a second time, with the items in another order
    #[arg(long)]
    twice: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let backend = arguments
        .backend
        .map_or_else(AnyBackend::auto, BackendKind::open)?;
    let optima = (arguments.optima.iter())
        .map(std::fs::read_to_string)
        .collect::<std::io::Result<String>>()?;
    let optima: HashMap<&str, u64> = (optima.lines())
        .filter_map(|line| {
            line.split_once(',')
                .and_then(|(name, optimum)| Some((name, optimum.parse().ok()?)))
        })
        .collect();

    let (mut times, mut matched) = (Vec::new(), 0);
    println!("name,value,seconds,method,work,longest");
    for path in &arguments.files {
        for (name, problem) in read(path)? {
            let timed = |_| {
                let start = Instant::now();
                let solution = knapsack::solve_with(&backend, &problem, &Options::default(), None)?;
                Ok((start.elapsed().as_secs_f64(), solution))
            };
            let mut samples = (0..arguments.samples.get())
                .map(timed)
                .collect::<Result<Vec<_>>>()?;
            samples.sort_by(|one, other| one.0.total_cmp(&other.0));
            let (seconds, solution) = samples.swap_remove(samples.len() / 2);
            let known = optima.get(name.as_str());
            if !adds_up(&problem, &solution)
                || known.is_some_and(|&optimum| optimum != solution.value)
                || (arguments.twice && !is_unbeaten(&backend, &problem, solution.value)?)
            {
                return Err(format!("{name}: {} is not right", solution.value).into());
            }
            let attempts = &solution.explanation.attempts;
            let last = attempts
                .iter()
                .rfind(|own| own.ending == knapsack::Ending::Proved);
            let (method, longest) =
                last.map_or(("presolve", 0), |own| (own.method.name(), own.longest));
            let work: u64 = attempts.iter().map(|own| own.work).sum();
            println!(
                "{name},{},{seconds:.6},{method},{work},{longest}",
                solution.value
            );
            matched += usize::from(known.is_some());
            times.push(seconds);
        }
    }
    times.sort_by(f64::total_cmp);
    let (&slowest, sum) = (
        times.last().ok_or("name a file")?,
        times.iter().sum::<f64>(),
    );
    eprintln!(
        "{}: {} solved, and {matched} match a known optimum; {sum:.1} s in all, {:.4} s in the median, {slowest:.3} s at worst",
        backend.info().name,
        times.len(),
        times[times.len() / 2]
    );
    Ok(())
}

fn read(path: &Path) -> Result<Vec<(String, Problem)>> {
    let named = path
        .parent()
        .filter(|_| path.ends_with("test.in"))
        .unwrap_or(path);
    let file = named.file_name().unwrap_or_default().to_string_lossy();
    let (instances, _) =
        gridstep_io::knapsack::read(Input::open(path)?, None, &gridstep_io::Options::default())?;
    let whole = |number: &Decimal| Ok(number.to_string().parse::<u64>()?);
    let problem = |own: gridstep_io::knapsack::Instance| {
        let [weights, profits] = [&own.weights, &own.profits]
            .map(|all| all.iter().map(whole).collect::<Result<Vec<_>>>());
        let problem = Problem::new(weights?, profits?, whole(&own.capacity)?)?;
        Ok((
            own.name.unwrap_or(file.trim_end_matches(".in").into()),
            problem,
        ))
    };
    instances.into_iter().map(problem).collect()
}

fn adds_up(problem: &Problem, solution: &Solution) -> bool {
    let sum = |of: &[u64]| solution.items.iter().map(|&item| of[item]).sum::<u64>();
    solution.items.is_sorted_by(|one, next| one < next)
        && sum(problem.profits()) == solution.value
        && sum(problem.weights()) <= problem.capacity()
}

/// Leaves out as much weight as it can while the profit stays above `value`, and finds that the rest does not fit.
/// Weights and profits change places in that problem, so its lists take the items by their profits.
fn is_unbeaten(backend: &AnyBackend, problem: &Problem, value: u64) -> Result<bool> {
    let [weights, profits] =
        [problem.weights(), problem.profits()].map(|all| all.iter().sum::<u64>());
    let Some(spare) = profits.checked_sub(value + 1) else {
        return Ok(true);
    };
    let left_out = knapsack::solve(backend, problem.profits(), problem.weights(), spare)?;
    Ok(weights - left_out.value > problem.capacity())
}
