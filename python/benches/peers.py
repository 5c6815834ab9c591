"""Times one call of gridstep and its wait beside a peer's, in one process.

    peers.py [gpu] [cpu] [import]

Each pair is first checked to agree. The times are medians, after a first call that may compile.
"""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import cpu_jobs
import numpy as np
from cpu_jobs import rng
from pairs import Pair, measure

import gridstep

SECONDS = 1
LEN = 1 << 22


def of_torch() -> Iterator[Pair]:
    import torch

    def wait(_: object) -> None:
        torch.cuda.synchronize()

    def agree(own: Any, peer: Any) -> bool:
        return bool(own.values.equal(peer.values))

    for shape, k in [((1, 128_256), 50), ((256, 128_256), 50), ((1 << 20,), 2048)]:
        x = torch.randn(shape, device="cuda")
        own, peer = partial(gridstep.topk, x, k), partial(torch.topk, x, k)
        yield Pair(f"top {k} of {shape}, torch.topk", own, peer, agree, wait)
    for shape in [(1 << 20,), (1 << 24,), (256, 128_256)]:
        x = torch.randn(shape, device="cuda")
        sort = partial(gridstep.sort, x, return_indices=True)
        yield Pair(f"sort of {shape}, torch.sort", sort, partial(torch.sort, x), agree, wait)


def of_jax() -> Iterator[Pair]:
    import jax
    import torch

    def wait(result: Any) -> None:
        torch.cuda.synchronize() if isinstance(result, torch.Tensor) else result.block_until_ready()

    def agree(own: Any, peer: Any) -> Any:
        return np.allclose(own.cpu() if isinstance(own, torch.Tensor) else own, peer, atol=1e-5)

    for systems in (256, 65_536):
        dl, d, du, b = rng.random((4, systems, 256), np.float32)
        dl[:, 0] = du[:, -1] = 0
        host = dl, d + 3, du, b[..., None]
        arrays, tensors = jax.device_put(host), [torch.tensor(own).cuda() for own in host]
        peer = partial(jax.jit(jax.lax.linalg.tridiagonal_solve), *arrays)
        for form, own in [
            ("JAX's arrays", partial(gridstep.solve_tridiagonal, *arrays)),
            ("under jit", partial(jax.jit(gridstep.solve_tridiagonal), *arrays)),
            ("PyTorch's tensors", partial(gridstep.solve_tridiagonal, *tensors)),
        ]:
            yield Pair(f"{systems} systems, {form}, JAX under jit", own, peer, agree, wait)


def of_rows() -> Iterator[Pair]:
    words, reals = rng.integers(0, 2**32, LEN, np.uint32), rng.normal(size=LEN)
    floats = reals.astype(np.float32)
    yield from map(cpu_jobs.sort, (words, floats, reals, floats.reshape(-1, 256)))
    yield from map(cpu_jobs.argsort, (floats, reals))
    yield cpu_jobs.topk(floats, 2048)
    yield cpu_jobs.topk(floats.reshape(32, -1), 50)
    yield cpu_jobs.cumsum(reals)
    for x in (floats.astype(np.complex64), reals.astype(np.complex128)):
        yield cpu_jobs.transform("fft", x)
        yield cpu_jobs.transform("fft", x.reshape(-1, 1024))
        yield cpu_jobs.transform("fft2", x.reshape(-1, 2048))
    yield cpu_jobs.transform("rfft", reals)


def of_problems() -> Iterator[Pair]:
    for side in (1, 2):
        for systems in (16_384, 1):
            yield cpu_jobs.banded(systems, LEN // systems, side)
    dense = 1 + rng.random((1000, 1000))
    sparse = [cpu_jobs.random_graph(1 << 20, 4), cpu_jobs.grid_graph(1024, 1024)]
    yield from map(cpu_jobs.forest, [*sparse, dense])
    yield from map(cpu_jobs.one_source, sparse)
    yield from map(cpu_jobs.all_pairs, [cpu_jobs.random_graph(4000, 4), dense])
    yield from (cpu_jobs.alignment(16_000, paths) for paths in (False, True))
    yield cpu_jobs.knapsack(10_000)


def time_import() -> None:
    for before in ("pass", "import numpy"):
        program = f"{before}; import timeit; print(timeit.timeit('import gridstep', number=1))"
        times = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(9)]
        print(f"| import gridstep, after `{before}` | {statistics.median(times) * 1e3:.0f} ms |")


def main() -> None:
    groups = {"gpu": [of_torch, of_jax], "cpu": [of_rows, of_problems], "import": []}
    for group in sys.argv[1:] or groups:
        if group == "import":
            time_import()
        for pair in (pair for pairs in groups[group] for pair in pairs()):
            own, peer, first = measure(pair, SECONDS)
            figures = f"{own * 1e6:,.0f} µs | {peer * 1e6:,.0f} µs | {peer / own:.2f}x"
            print(f"| {pair.name} | {figures} | first call {first:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
