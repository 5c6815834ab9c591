"""Times seeded shapes of each job beside its peer, and prints the worst.

    shapes.py [JOB...] [--gpu] [--count N] [--all]

Sizes are spread evenly over the logarithm, so most lengths are odd and many rows are short.
"""

import argparse
import math
import statistics
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

import cpu_jobs
import numpy as np
from pairs import Pair, measure, rng

LEAST = 1 << 12
# A call's own cost, which no shape changes, hides the rest where the peer takes less.
SHORT_SECONDS = {"cpu": 1e-3, "cuda": 1e-4}
# Their peer is always on the CPU.
GRAPH_JOBS = ("forest", "one-source", "all-pairs")
INTEGERS = ["int32", "uint32", "int64", "uint64"]
REALS = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
PATTERNS: dict[str, Callable[[int], Any]] = {
    "normal": lambda count: rng.normal(size=count),
    "uniform": lambda count: rng.random(count),
    "heavy-tailed": lambda count: rng.lognormal(0, 3, count),
    "few-valued": lambda count: rng.integers(0, 5, count),
    "ascending": lambda count: np.arange(count) / count,
    "descending": lambda count: 1 - np.arange(count) / count,
    "mostly zero": lambda count: rng.random(count) * (rng.random(count) < 0.1),
}


def between(least: int, most: int) -> int:
    return int(math.exp(rng.uniform(math.log(least), math.log(most + 1))))


def one_of(choices: list[str]) -> str:
    return choices[rng.integers(len(choices))]


def extent(most: int) -> tuple[int, int]:
    """A third are single rows."""
    elements = between(LEAST, most)
    length = elements if rng.random() < 1 / 3 else between(2, elements)
    return elements // length, length


def random_rows(most: int) -> tuple[Any, str]:
    """An array, and the name of its pattern."""
    shape, dtype, pattern = extent(most), one_of(INTEGERS + REALS), one_of(list(PATTERNS))
    x = PATTERNS[pattern](math.prod(shape)).reshape(shape)
    if dtype in INTEGERS:
        x = (x * 2**20).astype(np.int64)
    return x.astype(dtype), pattern


def on_rows(job: Callable[[Any], Pair], most: int) -> Pair:
    x, pattern = random_rows(most)
    pair = job(x)
    return pair._replace(name=f"{pair.name}, {pattern}")


def transform(jobs: ModuleType, most: int) -> Pair:
    (rows, length), dtype = extent(most), one_of(REALS + COMPLEX)
    if rng.random() < 0.5:
        length = 1 << length.bit_length() - 1
    name = "fft2" if rows > 1 and rng.random() < 0.25 else "fft"
    x = rng.normal(size=(rows, length)).astype(dtype)
    pair: Pair = jobs.transform("r" * (dtype in REALS) + name, x)
    return pair


def graph(least: int, most_edges: int) -> Any:
    if rng.random() < 1 / 3:
        vertices = between(least, most_edges // 4)
        rows = between(1, math.isqrt(vertices))
        return cpu_jobs.grid_graph(rows, vertices // rows)
    degree = between(1, 32)
    return cpu_jobs.random_graph(between(least, most_edges // degree), degree, between(1, 4))


def all_pairs(device: str) -> Pair:
    vertices = between(32, 1000)
    return cpu_jobs.all_pairs(cpu_jobs.random_graph(vertices, between(1, vertices // 4)), device)


def ocean(jobs: ModuleType) -> Pair:
    """The peer holds a matrix of the members for each cell and each observation."""
    members = between(4, 128)
    cells = between(1 << 8, min(1 << 16, (1 << 26) // members**2))
    rows, count = between(8, math.isqrt(cells)), between(10, cells // 4)
    shape = members, rows, min(cells // rows, 1400)
    pair: Pair = jobs.ocean(shape, count, between(100, 800), one_of(REALS))
    return pair


def jobs_on(device: str) -> dict[str, Callable[[], Pair]]:
    """On a GPU, arrays are larger and lie there. Graphs come from the host, as for SciPy."""
    jobs, most = (cpu_jobs, 1 << 22) if device == "cpu" else (import_module("gpu_jobs"), 1 << 24)

    def banded() -> Pair:
        (systems, rows), dtype = extent(most // 4), one_of(REALS + COMPLEX)
        pair: Pair = (
            jobs.banded(systems, rows, between(1, 2), dtype)
            if device == "cpu"
            else jobs.tridiagonal(systems, max(rows, 3), dtype)
        )
        return pair

    of_both: dict[str, Callable[[], Pair]] = {
        "sort": lambda: on_rows(jobs.sort, most),
        "argsort": lambda: on_rows(jobs.argsort, most),
        "topk": lambda: on_rows(lambda x: jobs.topk(x, between(1, x.shape[-1])), most),
        "cumsum": lambda: on_rows(jobs.cumsum, most),
        "fft": lambda: transform(jobs, most),
        "banded": banded,
        "forest": lambda: cpu_jobs.forest(graph(256, 1 << 20), device),
        "one-source": lambda: cpu_jobs.one_source(graph(256, 1 << 20), device),
        "all-pairs": lambda: all_pairs(device),
    }
    of_cpu: dict[str, Callable[[], Pair]] = {
        "alignment": lambda: cpu_jobs.alignment(
            between(100, 16_000), rng.random() < 0.5, 1 / between(1, 30)
        ),
        "knapsack": lambda: cpu_jobs.knapsack(
            between(20, 10_000), between(100, 10**7), rng.uniform(0.02, 0.9)
        ),
    }
    return of_both | (of_cpu if device == "cpu" else {"ocean": lambda: ocean(jobs)})


def survey(job: str, device: str, count: int, shows_all: bool) -> None:
    jobs, rows = jobs_on(device), []
    rng.bit_generator.state = np.random.PCG64(list(jobs).index(job)).state
    for _ in range(count):
        pair = jobs[job]()
        times = measure(pair, 50 * SHORT_SECONDS[device])
        rows.append((times.own / times.peer, times.peer, pair.name))
    rows.sort(reverse=True)
    short = SHORT_SECONDS["cpu" if job in GRAPH_JOBS else device]
    long = [row for row in rows if row[1] >= short]
    for what, part in (("all", rows), (f"where the peer takes {short * 1e3:g} ms", long)):
        ratios = [row[0] for row in part] or [math.nan]
        mean, cliffs = statistics.geometric_mean(ratios), sum(own > 2 for own in ratios)
        print(f"{job}, {what}: {len(part)} shapes, {mean:.2f} of its time, {cliffs} over twice")
        for ratio, peer, name in part if shows_all else part[:3]:
            print(f"  {ratio:6.2f} times {peer * 1e6:9,.0f} µs: {name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=[*jobs_on("cpu"), "ocean"])
    parser.add_argument("--gpu", dest="device", action="store_const", const="cuda", default="cpu")
    parser.add_argument("--count", type=int, default=200, help="the shapes of each job")
    parser.add_argument("--all", action="store_true", help="print every shape")
    arguments = parser.parse_args()
    known = jobs_on(arguments.device)
    if unknown := [job for job in arguments.jobs if job not in known]:
        parser.error(f"{unknown[0]} has no peer on that device")
    for job in arguments.jobs or known:
        survey(job, arguments.device, arguments.count, arguments.all)


if __name__ == "__main__":
    main()
