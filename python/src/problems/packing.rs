//! The knapsack problem.

use crate::devices;
use crate::interrupt::interruptible;
use gridstep::Result;
use gridstep::knapsack::{Decimal, Options, Scaled, solve_with};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use std::time::Duration;

/// Decimals come as text, which is exact.
#[derive(FromPyObject)]
pub(crate) enum Numbers {
    Whole(#[pyo3(from_py_with = whole)] Vec<u64>),
    Decimal(Vec<String>),
}

fn whole(array: &Bound<'_, PyAny>) -> PyResult<Vec<u64>> {
    Ok(array
        .extract::<PyReadonlyArray1<u64>>()?
        .as_array()
        .to_vec())
}

impl Numbers {
    fn decimals(self) -> Result<Vec<Decimal>> {
        match self {
            Self::Whole(all) => Ok(all.into_iter().map(Decimal::from).collect()),
            Self::Decimal(all) => all.iter().map(|text| text.parse()).collect(),
        }
    }
}

#[derive(IntoPyObject)]
pub(crate) struct Packing {
    value: String,
    weight: String,
    bound: String,
    items: Vec<usize>,
    counts: Vec<u64>,
    status: String,
}

#[pyfunction]
pub(crate) fn knapsack(
    py: Python<'_>,
    weights: Numbers,
    profits: Numbers,
    capacity: &str,
    quantities: Option<Vec<u64>>,
    time_limit: Option<f64>,
    device: &str,
) -> PyResult<Packing> {
    let options = match time_limit.map(Duration::try_from_secs_f64) {
        Some(limit) => Options::default().time_limit(limit.unwrap_or(Duration::MAX)),
        None => Options::default(),
    };
    interruptible(py, || {
        let mut scaled = Scaled::new(
            &weights.decimals()?,
            &profits.decimals()?,
            capacity.parse()?,
        )?;
        if let Some(quantities) = quantities {
            scaled = scaled.with_quantities(quantities)?;
        }
        let solution = solve_with(&devices::open(device)?, scaled.problem(), &options, None)?;
        Ok(Packing {
            value: scaled.value(&solution).to_string(),
            weight: scaled.weight(&solution).to_string(),
            bound: scaled.bound(&solution).to_string(),
            status: solution.status.to_string(),
            items: solution.items,
            counts: solution.counts,
        })
    })
}
