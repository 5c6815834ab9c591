//! The hard matrices of the shared data, against what LAPACK's `dgtsv` achieves on them.

use super::banded::general::{self, Form, General, Order, Value};
use super::system::{System, forward_error, solve};
use super::{needs_f64, options};
use crate::harness::{Case, Outcome, Stop, data_folder, tests};
use gridstep::tridiagonal::{Method, Status};
use rand::prelude::*;
use std::path::Path;

const BACKWARD_ERROR: f64 = 1e-12;
/// Above this condition, only the backward error counts.
const HOPELESS: f64 = 1e12;
/// They defeat pivoting within partitions. An emulated GPU would take minutes to repeat the rest too.
const HARDEST: [&str; 4] = ["type13", "type15", "Julien_30", "T_Godunov"];

tests! {
    every_way: [],
    once: [
        hard_matrices_are_solved_as_well_as_by_lapack: Slow,
        hard_matrices_are_solved_with_complex_phases: Slow,
        hard_matrices_repeated_to_a_million_rows: Full,
    ],
}

struct Published {
    name: String,
    system: System,
    right: Vec<f64>,
    condition: f64,
    lapack_error: f64,
}

/// The cells of each line after the first.
fn cells(path: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(path).unwrap();
    let cells = |line: &str| {
        line.replace(',', " ")
            .split_whitespace()
            .map(String::from)
            .collect()
    };
    text.trim().lines().skip(1).map(cells).collect()
}

fn column(rows: &[Vec<String>], column: usize) -> Vec<f64> {
    rows.iter()
        .map(|row| row[column].parse().unwrap())
        .collect()
}

fn matrices() -> Result<Vec<Published>, Stop> {
    let data = data_folder();
    let (generated, collected) = (
        data.join("tridiagonal/stability20"),
        data.join("tridiagonal/stcollection"),
    );
    if !generated.is_dir() {
        return Err(Stop::Skip(format!("{} is missing", generated.display())));
    }
    let mut all = Vec::new();
    for reference in cells(&generated.join("reference_errors.csv")) {
        let rows = cells(&generated.join(&reference[0]));
        let [lower, diag, upper, rhs, right] = [0, 1, 2, 3, 4].map(|at| column(&rows, at));
        all.push(Published {
            name: reference[0].clone(),
            system: System::new([&lower, &diag, &upper, &rhs]),
            right,
            condition: reference[1].parse()?,
            lapack_error: reference[2].parse()?,
        });
    }
    for reference in cells(&collected.join("reference_errors.csv")) {
        let rows = cells(&collected.join(format!("{}.dat", reference[0])));
        let (diag, upper, right) = (column(&rows, 1), column(&rows, 2), vec![1.0; rows.len()]);
        let lower = [&[0.0], &upper[..rows.len() - 1]].concat();
        all.push(Published {
            name: reference[0].clone(),
            system: System::new([&lower, &diag, &upper, &right]).solved_by(&right),
            right,
            condition: reference[2].parse()?,
            lapack_error: reference[4].parse()?,
        });
    }
    assert_eq!(all.len(), 34);
    Ok(all)
}

fn hard_matrices_are_solved_as_well_as_by_lapack(case: &Case) -> Outcome {
    needs_f64(case)?;
    let variants = [
        options(case),
        options(case).method(Method::Stable),
        options(case).method(Method::Thomas),
        options(case).refine(4),
    ];
    for matrix in matrices()? {
        for options in &variants {
            let (x, outcome) =
                &solve::<f64>(case, std::slice::from_ref(&matrix.system), options)?[0];
            let (backward, forward) = (
                matrix.system.backward_error(x),
                forward_error(x, &matrix.right),
            );
            let context = format!(
                "{}, {outcome:?}: errors {backward:e}, {forward:e}",
                matrix.name
            );
            assert!(backward <= BACKWARD_ERROR, "{context}");
            if matrix.condition < HOPELESS {
                assert!(
                    forward <= (100.0 * matrix.lapack_error).max(1e-15 * matrix.condition),
                    "{context}"
                );
                assert_eq!(outcome.status, Status::Solved, "{context}");
            }
        }
    }
    Ok(())
}

/// A phase for each row and each column changes neither the condition nor the size of an error.
fn hard_matrices_are_solved_with_complex_phases(case: &Case) -> Outcome {
    needs_f64(case)?;
    let mut rng = StdRng::seed_from_u64(36);
    for matrix in matrices()? {
        let given = &matrix.system.rows;
        let [equations, columns] = [(); 2]
            .map(|()| Vec::from_iter(given.iter().map(|_| Value::cis(rng.random_range(0.0..7.0)))));
        let mut system = General {
            form: Form::banded(1, 1),
            rows: given.len(),
            entries: (0..3)
                .flat_map(|band| given.iter().map(move |row| row[band].into()))
                .collect(),
            rhs: given
                .iter()
                .zip(&equations)
                .map(|(row, phase)| phase * row[3])
                .collect(),
        };
        for term in system.terms() {
            system.entries[term.place] *= equations[term.equation] * columns[term.unknown];
        }
        let systems = std::slice::from_ref(&system);
        let (x, outcome) = &general::solve::<Value>(
            case,
            systems,
            Order::Ragged,
            &options(case).method(Method::Thomas),
        )?[0];
        system.assert_solved_by::<Value>(x, &matrix.name);
        if matrix.condition < HOPELESS {
            let real = Vec::from_iter(x.iter().zip(&columns).map(|(x, phase)| (x * phase).re));
            let (error, name) = (forward_error(&real, &matrix.right), &matrix.name);
            assert!(
                error <= (100.0 * matrix.lapack_error).max(1e-15 * matrix.condition),
                "{name}: {error:e}"
            );
            assert_eq!(outcome.status, Status::Solved, "{name}");
        }
    }
    Ok(())
}

fn hard_matrices_repeated_to_a_million_rows(case: &Case) -> Outcome {
    needs_f64(case)?;
    for Published {
        name, mut system, ..
    } in matrices()?
    {
        if case.is_emulated() && !HARDEST.iter().any(|hard| name.starts_with(hard)) {
            continue;
        }
        // Whole copies that do not touch are as nonsingular as one, and identity rows fill the rest.
        let len = system.rows.len();
        (system.rows[0][0], system.rows[len - 1][2]) = (0.0, 0.0);
        system.rows = system.rows.repeat((1 << 20) / len);
        system.rows.resize(1 << 20, [0.0, 1.0, 0.0, 0.0]);
        for options in [options(case), options(case).method(Method::Stable)] {
            let (x, outcome) = &solve::<f64>(case, std::slice::from_ref(&system), &options)?[0];
            let error = system.backward_error(x);
            assert!(
                error <= BACKWARD_ERROR,
                "{name}, {outcome:?}: backward error {error:e}"
            );
            if outcome.method == Method::Stable {
                break;
            }
        }
    }
    Ok(())
}
