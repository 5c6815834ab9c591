//! Dividing work: into contiguous parts, or among unlike machines.

use crate::devices;
use crate::interrupt::{PERIOD, interruptible};
use gridstep::balance;
use gridstep::schedule::{self, Heuristic, Objective, Options, Power, State, Table};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

#[derive(IntoPyObject)]
pub(crate) struct Split {
    bounds: Vec<usize>,
    loads: Vec<f64>,
    max_load: f64,
    imbalance: f64,
}

#[derive(FromPyObject)]
pub(crate) enum Parts {
    Equal(usize),
    Speeds(Vec<f64>),
}

#[pyfunction]
#[pyo3(name = "balance")]
pub(crate) fn split(
    costs: PyReadonlyArray1<'_, f64>,
    parts: Parts,
    device: &str,
) -> PyResult<Split> {
    let (py, costs) = (costs.py(), costs.as_slice()?.to_vec());
    let split = interruptible(py, || {
        let (backend, options) = (devices::open(device)?, balance::Options::default());
        match parts {
            Parts::Equal(parts) => balance::split(&backend, &costs, parts),
            Parts::Speeds(speeds) => balance::split_with(&backend, &costs, &speeds, &options),
        }
    })?;
    Ok(Split {
        bounds: split.bounds,
        loads: split.loads,
        max_load: split.max_load,
        imbalance: split.imbalance,
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Request {
    for_energy: bool,
    heuristic: String,
    deadline: Option<f64>,
    power_cap: Option<f64>,
    seed: u64,
}

#[derive(IntoPyObject)]
pub(crate) struct Plan {
    assignment: Vec<usize>,
    states: Vec<usize>,
    loads: Vec<f64>,
    makespan: f64,
    energy: Option<f64>,
    peak_power: Option<f64>,
}

/// A machine's idle watts, and the speed and the watts of each state.
type Watts = (f64, Vec<(f64, f64)>);

#[pyfunction]
#[pyo3(name = "schedule")]
pub(crate) fn plan(
    times: PyReadonlyArray2<'_, f64>,
    power: Option<Vec<Watts>>,
    request: Request,
) -> PyResult<Plan> {
    let (py, options) = (times.py(), request.options()?);
    let (machines, times) = (times.shape()[1], times.as_slice()?.to_vec());
    let of_machine = |(idle, states): Watts| {
        let states = states.iter().map(|&(speed, busy)| State::new(speed, busy));
        Power::with_states(idle, states.collect())
    };
    let plan = on_own_thread(py, move || {
        let mut table = Table::new(machines, times)?;
        if let Some(power) = power {
            table = table.with_power(power.into_iter().map(of_machine).collect())?;
        }
        schedule::plan(&table, &options)
    })?;
    let plan = plan.map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(Plan {
        assignment: plan.assignment,
        states: plan.states,
        loads: plan.loads,
        makespan: plan.makespan,
        energy: plan.energy,
        peak_power: plan.peak_power,
    })
}

impl Request {
    fn options(&self) -> PyResult<Options> {
        let named = (Heuristic::ALL.iter()).find(|own| own.name() == self.heuristic);
        let heuristic = named.ok_or_else(|| {
            let names = Vec::from_iter(Heuristic::ALL.iter().map(|own| own.name())).join(", ");
            PyValueError::new_err(format!(
                "heuristic is {:?}, and must be one of {names}",
                self.heuristic
            ))
        })?;
        let mut options = Options::default().heuristic(*heuristic).seed(self.seed);
        if self.for_energy {
            options = options.objective(Objective::Energy);
        }
        if let Some(deadline) = self.deadline {
            options = options.deadline(deadline);
        }
        if let Some(watts) = self.power_cap {
            options = options.power_cap(watts);
        }
        Ok(options)
    }
}

/// For work of the host, which no watch can cancel. After Ctrl-C it runs to its end unobserved.
fn on_own_thread<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || _ = sender.send(work()))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(PERIOD) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                Err(_) => return Err(PyRuntimeError::new_err("the planner panicked")),
            }
        }
    })
}
