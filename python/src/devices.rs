//! The devices that this process has opened, and its cache of kernels.

use crate::error::exception;
use crate::streams;
use gridstep::{AnyBackend, Backend, BackendKind, DeviceKind, Error, KernelCache, Limits, Result};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// The process that first used a device, or zero.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static CACHE: LazyLock<Mutex<Option<KernelCache>>> =
    LazyLock::new(|| Mutex::new(KernelCache::from_env()));
/// Plans are kept for a backend and its clones, so each is opened once.
static OPEN: Mutex<BTreeMap<String, AnyBackend>> = Mutex::new(BTreeMap::new());

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Comes before any use of a device or a lock. A forked child lacks the threads that serve the one and hold the other.
pub(crate) fn enter() -> Result<()> {
    let own = std::process::id();
    match PROCESS.compare_exchange(0, own, Ordering::Relaxed, Ordering::Relaxed) {
        Err(first) if first != own => Err(Error::Misuse(
            "this process was forked from one that had used gridstep: start workers with \
             multiprocessing's 'spawn' or 'forkserver' method, or fork before the first call"
                .into(),
        )),
        _ => {
            LazyLock::force(&CACHE);
            Ok(())
        }
    }
}

fn has_entered() -> bool {
    PROCESS.load(Ordering::Relaxed) == std::process::id()
}

/// Takes a backend's name, perhaps with an index, as in `cuda:1`.
pub(crate) fn open(name: &str) -> Result<AnyBackend> {
    enter()?;
    kept(name, || {
        let indexed =
            (name.split_once(':')).and_then(|(kind, index)| Some((kind, index.parse().ok()?)));
        match indexed {
            Some((kind, index)) => kind.parse::<BackendKind>()?.open_device(index),
            None => AnyBackend::named(name),
        }
    })
}

/// What some work needs, and not every device has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    pub(crate) float64: bool,
    pub(crate) atomic64: bool,
}

/// As [`open`], where `auto` passes over the devices that lack something.
pub(crate) fn open_with(name: &str, needs: Needs) -> Result<AnyBackend> {
    let suits = |limits: &Limits| {
        (limits.float64 || !needs.float64) && (limits.atomic64 || !needs.atomic64)
    };
    let backend = open(name)?;
    if suits(&backend.info().limits) || !name.eq_ignore_ascii_case("auto") {
        return Ok(backend);
    }
    kept(&format!("auto, {needs:?}"), || AnyBackend::auto_with(suits))
}

fn kept(key: &str, open: impl FnOnce() -> Result<AnyBackend>) -> Result<AnyBackend> {
    if let Some(backend) = lock(&OPEN).get(key) {
        return Ok(backend.clone());
    }
    let backend = open()?;
    Ok(lock(&OPEN).entry(key.into()).or_insert(backend).clone())
}

#[derive(IntoPyObject)]
pub(crate) struct Device {
    id: String,
    backend: &'static str,
    name: String,
    kind: &'static str,
    compiler: &'static str,
    multiprocessors: u32,
    memory_bytes: u64,
    float64: bool,
}

#[pyfunction]
pub(crate) fn devices(py: Python<'_>) -> PyResult<Vec<Device>> {
    let ids = |kind: &'static BackendKind| {
        (0..kind.count().unwrap_or(0)).map(move |index| match kind {
            BackendKind::Cpu => kind.to_string(),
            _ => format!("{kind}:{index}"),
        })
    };
    let describe = |id: String| {
        let backend = open(&id).ok()?;
        let (info, limits) = (backend.info(), backend.info().limits);
        Some(Device {
            id,
            backend: info.backend,
            name: info.name.clone(),
            kind: match limits.kind {
                DeviceKind::Cpu => "cpu",
                DeviceKind::Emulated => "emulated",
                _ => "gpu",
            },
            compiler: info.compiler,
            multiprocessors: limits.multiprocessors,
            memory_bytes: limits.memory_bytes,
            float64: limits.float64,
        })
    };
    let all = || (BackendKind::ALL.iter().flat_map(ids).filter_map(describe)).collect();
    py.detach(|| enter().map(|()| all())).map_err(exception)
}

#[pyfunction]
pub(crate) fn release(py: Python<'_>) -> PyResult<()> {
    let release = || {
        gridstep::kept::release()?;
        streams::release()?;
        let open = Vec::from_iter(lock(&OPEN).values().cloned());
        open.iter().try_for_each(|own| own.queue().free_unused())
    };
    match has_entered() {
        true => py.detach(release).map_err(exception),
        false => Ok(()),
    }
}

#[pyfunction]
pub(crate) fn save_kernels(py: Python<'_>) {
    if has_entered() {
        py.detach(|| drop(lock(&CACHE).take()));
    }
}
