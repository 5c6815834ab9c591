"""Times one call of gridstep and its wait beside a peer's, in one process.

    peers.py [gpu] [cpu] [import]

Each pair is first checked to agree. The times are medians, after a first call that may compile.
"""

import functools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse import csgraph

import gridstep

SECONDS = 0.4
LEAST_SAMPLES = 3

rng = np.random.default_rng(26)
partial = functools.partial


class Pair(NamedTuple):
    name: str
    own: Callable[[], Any]
    peer: Callable[[], Any]
    agree: Callable[[Any, Any], Any] = np.allclose
    wait: Callable[[Any], object] = id


def seconds(call: Callable[[], Any], wait: Callable[[Any], object]) -> float:
    samples: list[float] = []
    end = time.perf_counter() + SECONDS
    while len(samples) < LEAST_SAMPLES or time.perf_counter() < end:
        start = time.perf_counter()
        wait(call())
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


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


def random_graph(vertices: int, degree: int) -> Any:
    ends = rng.integers(0, vertices, (2, vertices * degree))
    weights = 1 + rng.random(vertices * degree)
    return scipy.sparse.csr_array((weights, tuple(ends)), shape=(vertices, vertices))


def of_scipy() -> Iterator[Pair]:
    for side in (1, 2):
        for systems, rows in [(256, 256), (16_384, 256), (16, 65_536)]:
            ab, b = rng.random((systems, 2 * side + 1, rows)), rng.random((systems, rows, 1))
            ab[:, side] += 2 * side + 1
            yield Pair(
                f"{systems} systems of {rows} rows and {2 * side + 1} bands, SciPy",
                partial(gridstep.solve_banded, (side, side), ab, b),
                partial(scipy.linalg.solve_banded, (side, side), ab, b),
            )
    dense = 1 + rng.random((1000, 1000))
    for graph in [random_graph(10_000, 4), random_graph(1_000_000, 4), dense]:
        yield Pair(
            f"forest of {graph.shape[0]} vertices and {graph.size} edges, SciPy",
            partial(gridstep.minimum_spanning_tree, graph),
            partial(csgraph.minimum_spanning_tree, graph),
            lambda own, peer: (own != peer).nnz == 0,
        )
    for graph in [*(random_graph(own, 4) for own in (200, 1000, 4000)), dense]:
        yield Pair(
            f"all pairs of {graph.shape[0]} vertices and {graph.size} edges, SciPy",
            partial(gridstep.shortest_path, graph),
            partial(csgraph.shortest_path, graph),
        )


def time_import() -> None:
    for before in ("pass", "import numpy"):
        program = f"{before}; import timeit; print(timeit.timeit('import gridstep', number=1))"
        times = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(9)]
        print(f"| import gridstep, after `{before}` | {statistics.median(times) * 1e3:.0f} ms |")


def main() -> None:
    groups = {"gpu": [of_torch, of_jax], "cpu": [of_scipy], "import": []}
    for group in sys.argv[1:] or groups:
        if group == "import":
            time_import()
        for pair in (pair for pairs in groups[group] for pair in pairs()):
            start = time.perf_counter()
            pair.wait(result := pair.own())
            first = time.perf_counter() - start
            if not pair.agree(result, pair.peer()):
                sys.exit(f"the results differ: {pair.name}")
            own, peer = seconds(pair.own, pair.wait), seconds(pair.peer, pair.wait)
            figures = f"{own * 1e6:,.0f} µs | {peer * 1e6:,.0f} µs | {peer / own:.2f}x"
            print(f"| {pair.name} | {figures} | first call {first:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
