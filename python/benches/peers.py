"""Times one call of gridstep and its wait beside a peer's, in one process.

    peers.py [gpu] [cpu] [import]

Each pair is first checked to agree. The times are medians, after a first call that may compile.
"""

import statistics
import subprocess
import sys
from collections.abc import Iterator

import cpu_jobs
import numpy as np
from pairs import Pair, measure, rng

SECONDS = 1
LEN = 1 << 22


def of_gpus() -> Iterator[Pair]:
    import gpu_jobs

    for shape, k in [((1, 128_256), 50), ((256, 128_256), 50), ((1 << 20,), 2048)]:
        yield gpu_jobs.topk(rng.standard_normal(shape, np.float32), k)
    for shape in [(1 << 20,), (1 << 24,), (256, 128_256)]:
        yield gpu_jobs.sort(rng.standard_normal(shape, np.float32))
    for systems in (256, 65_536):
        for form in ("JAX's arrays", "under jit", "PyTorch's tensors"):
            yield gpu_jobs.tridiagonal(systems, 256, "float32", form)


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
    groups = {"gpu": [of_gpus], "cpu": [of_rows, of_problems], "import": []}
    for group in sys.argv[1:] or groups:
        if group == "import":
            time_import()
        for pair in (pair for pairs in groups[group] for pair in pairs()):
            own, peer, first = measure(pair, SECONDS)
            figures = f"{own * 1e6:,.0f} µs | {peer * 1e6:,.0f} µs | {peer / own:.2f}x"
            print(f"| {pair.name} | {figures} | first call {first:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
