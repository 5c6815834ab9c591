"""Each job on arrays that lie on a CUDA GPU, beside the peer that their library has."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pairs import Pair, rng

import gridstep


def wait(result: Any) -> None:
    if hasattr(result, "block_until_ready"):
        result.block_until_ready()
    else:
        torch.cuda.synchronize()


def _pair(job: str, x: Any, own: Callable[..., Any], peer: Callable[..., Any], agree: Any) -> Pair:
    # PyTorch computes with few unsigned types.
    x = x.astype(x.dtype.name.removeprefix("u"))
    name = f"{job} of {' by '.join(map(str, x.shape))} {x.dtype}, PyTorch"
    tensor = torch.from_numpy(x).cuda()
    return Pair(name, partial(own, tensor), partial(peer, tensor), agree, wait)


def _same_values(own: Any, peer: Any) -> Any:
    return own.values.equal(peer.values)


def _is_close(own: Any, peer: Any) -> Any:
    return (own - peer).abs().max() <= 1e-4 * peer.abs().max()


def sort(x: Any) -> Pair:
    """PyTorch always finds the indices too."""
    return _pair("sort", x, partial(gridstep.sort, return_indices=True), torch.sort, _same_values)


def argsort(x: Any) -> Pair:
    return _pair("argsort", x, gridstep.argsort, partial(torch.argsort, stable=True), torch.equal)


def topk(x: Any, k: int) -> Pair:
    own, peer = partial(gridstep.topk, k=k), partial(torch.topk, k=k)
    return _pair(f"top {k}", x, own, peer, _same_values)


def cumsum(x: Any) -> Pair:
    own, peer = partial(gridstep.cumsum, dim=-1), partial(torch.cumsum, dim=-1)
    return _pair("cumsum", x, own, peer, _is_close if x.dtype.kind == "f" else torch.equal)


def transform(name: str, x: Any) -> Pair:
    return _pair(name, x, getattr(gridstep.fft, name), getattr(torch.fft, name), _is_close)


def tridiagonal(systems: int, rows: int, dtype: str, form: str = "PyTorch's tensors") -> Pair:
    """The peer is cuSPARSE, through JAX under `jit`. `form` says how gridstep is called."""
    import jax

    def agree(own: Any, peer: Any) -> Any:
        return np.allclose(own.cpu() if isinstance(own, torch.Tensor) else own, peer, atol=1e-5)

    jax.config.update("jax_enable_x64", True)
    dl, d, du, b = rng.random((4, systems, rows)).astype(dtype)
    dl[:, 0] = du[:, -1] = 0
    host = dl, d + 3, du, b[..., None]
    arrays, tensors = jax.device_put(host), [torch.tensor(own).cuda() for own in host]
    own = {
        "JAX's arrays": partial(gridstep.solve_tridiagonal, *arrays),
        "under jit": partial(jax.jit(gridstep.solve_tridiagonal), *arrays),
        "PyTorch's tensors": partial(gridstep.solve_tridiagonal, *tensors),
    }[form]
    peer = partial(jax.jit(jax.lax.linalg.tridiagonal_solve), *arrays)
    return Pair(f"{systems} systems of {rows} rows, {dtype}, {form}, JAX", own, peer, agree, wait)


def ocean(shape: tuple[int, int, int], count: int, radius_km: int, dtype: str) -> Pair:
    """From the host and back, beside the scoreboard's filter. Observations lie on the cells."""
    import cupy

    sys.path.append(str(Path(__file__).parents[2] / "benches" / "peers"))
    letkf, (members, rows, columns) = import_module("cupy_letkf"), shape
    lon, lat = np.arange(columns) / 4, (np.arange(rows) - rows / 2) / 4
    ensemble, values = rng.normal(size=shape).astype(dtype), rng.normal(size=count)
    row, column = rng.integers(rows, size=count), rng.integers(columns, size=count)
    table = {"lon": lon[column], "lat": lat[row], "value": values, "error": 2.0}

    def own() -> Any:
        options: dict[str, Any] = {"gross_error": None, "device": "cuda"}
        return gridstep.assimilate(ensemble, lon, lat, table, radius_km, **options).ensemble

    def peer() -> Any:
        state, cells = cupy.asarray(ensemble).reshape(members, -1), row * columns + column
        places = cupy.meshgrid(cupy.asarray(lon, dtype), cupy.asarray(lat, dtype))
        points = letkf.unit_vectors(*(own.ravel() for own in places))
        weights = letkf.search(points, points[cells], radius_km / letkf.EARTH_RADIUS_KM)
        observed = cupy.asarray(values, dtype), cupy.full(count, 2, dtype), state[:, cells]
        return cupy.asnumpy(letkf.analyse(state, weights, observed)).reshape(shape)

    name = f"{members} members of {rows} by {columns} {dtype}, {count} within {radius_km} km, CuPy"
    return Pair(name, own, peer, partial(np.allclose, atol=1e-2))
