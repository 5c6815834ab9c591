//! Data assimilation.

use crate::devices;
use crate::interrupt::interruptible;
use gridstep::ocean::{Ensemble, Lattice, Observation, Options, Place, Problem, Real};
use numpy::{Element, IntoPyArray, PyReadonlyArray2, PyReadonlyArray4, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// By member, layer, latitude and longitude.
#[derive(FromPyObject)]
pub(crate) enum Members<'py> {
    Single(PyReadonlyArray4<'py, f32>),
    Double(PyReadonlyArray4<'py, f64>),
}

#[derive(IntoPyObject)]
pub(crate) struct Analysis<'py> {
    ensemble: Bound<'py, PyAny>,
    observations_used: usize,
    misfit_before: Option<f64>,
    misfit_after: Option<f64>,
}

struct Setting<'a> {
    lons_and_lats: [Vec<f64>; 2],
    observations: Vec<Observation>,
    radius_km: f64,
    options: Options,
    device: &'a str,
}

/// An observation is a row of its longitude, latitude, layer, value and error.
#[pyfunction]
pub(crate) fn assimilate<'py>(
    members: Members<'py>,
    lons_and_lats: [Vec<f64>; 2],
    observations: PyReadonlyArray2<'py, f64>,
    radius_km: f64,
    inflation: f64,
    device: &str,
) -> PyResult<Analysis<'py>> {
    let observation = |&[lon, lat, layer, value, error]: &[f64; 5]| {
        Observation::new(Place { lon, lat }, layer as usize, value, error)
    };
    let setting = Setting {
        lons_and_lats,
        observations: Vec::from_iter(
            observations
                .as_slice()?
                .as_chunks()
                .0
                .iter()
                .map(observation),
        ),
        radius_km,
        options: Options::default().inflation(inflation),
        device,
    };
    match members {
        Members::Single(members) => analyse(&members, &setting),
        Members::Double(members) => analyse(&members, &setting),
    }
}

fn analyse<'py, F: Real + Element>(
    members: &PyReadonlyArray4<'py, F>,
    setting: &Setting,
) -> PyResult<Analysis<'py>> {
    let (py, values) = (members.py(), members.as_slice()?.to_vec());
    let (count, layers) = (members.shape()[0], members.shape()[1]);
    let ([lons, lats], observations) = (&setting.lons_and_lats, &setting.observations);
    let (values, observations_used, misfit_before, misfit_after) = interruptible(py, || {
        let ensemble = Ensemble::new(Lattice::new(lons, lats)?, count, layers, values)?;
        let before = ensemble.misfit(observations);
        let mut problem = Problem::new(ensemble, observations, setting.radius_km)?;
        let (backend, points) = (devices::open(setting.device)?, problem.points().len());
        problem.analyse(&backend, 0..points, &setting.options, None)?;
        let (used, after) = (
            problem.observations_used(),
            problem.ensemble().misfit(observations),
        );
        Ok((problem.into_ensemble().into_values(), used, before, after))
    })?;
    Ok(Analysis {
        ensemble: values.into_pyarray(py).into_any(),
        observations_used,
        misfit_before,
        misfit_after,
    })
}
