"""A test that takes `kind` runs for every kind of array, and skips those that are missing."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "true")
# Results must stay on a device that is not the default one.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import gridstep

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=20,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@dataclass
class Kind:
    name: str
    of: Callable
    _back: Callable
    _place: Callable
    device: str | None = None

    def back(self, result):
        """A result as NumPy's, once it has been found to be of this kind."""
        assert self._place(result) == self._place(self.of(np.zeros(1)))
        return self._back(result)

    def call(self, function, *arrays, **options):
        given = [self.of(own) if isinstance(own, np.ndarray) else own for own in arrays]
        result = function(*given, **options, device=self.device)
        return tuple(map(self.back, result)) if isinstance(result, tuple) else self.back(result)


def need(backend):
    if not any(own.backend == backend for own in gridstep.devices()):
        if backend in os.environ.get("GRIDSTEP_REQUIRE", "").split(","):
            pytest.fail(f"{backend} is required, and has no device")
        pytest.skip(f"{backend} has no device")


@functools.cache
def make_kind(name):
    library, backend = name.split("-")
    need(backend)
    if library == "numpy":
        return Kind(name, np.asarray, np.asarray, type, None if backend == "cpu" else backend)
    module = pytest.importorskip(library)
    if library == "cupy":
        return Kind(name, module.asarray, module.asnumpy, lambda x: (type(x), x.device))
    if library == "jax":
        place = functools.partial(
            module.device_put, device=module.devices(backend)[-1 if backend == "cpu" else 0]
        )
        return Kind(name, place, np.asarray, lambda x: (type(x), x.device))
    return Kind(
        name,
        lambda x: module.from_numpy(x.copy()).to(backend),
        lambda x: x.numpy(force=True),
        lambda x: (type(x), x.device),
    )


KINDS = ["numpy-cpu", "torch-cpu", "jax-cpu", "numpy-cuda", "torch-cuda", "cupy-cuda", "jax-cuda"]


@pytest.fixture(params=KINDS)
def kind(request):
    return make_kind(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    need(request.param)
    return request.param


@pytest.fixture
def cuda():
    need("cuda")


@pytest.fixture
def wgpu():
    need("wgpu")


@pytest.fixture
def rng():
    return np.random.default_rng(26)
