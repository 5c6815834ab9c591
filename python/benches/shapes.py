"""Times seeded shapes of each job on the CPU beside its peer, and prints the worst.

    shapes.py [JOB...] [--count N] [--all]

Sizes are spread evenly over the logarithm, so most lengths are odd and many rows are short.
"""

import argparse
import math
import statistics
from collections.abc import Callable
from typing import Any

import cpu_jobs
import numpy as np
from cpu_jobs import rng
from pairs import Pair, measure

SECONDS = 0.02
LEAST, MOST = 1 << 12, 1 << 22
# A call's own cost, which no shape changes, hides the rest where the peer takes less.
SHORT_SECONDS = 1e-3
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


def extent(most: int = MOST) -> tuple[int, int]:
    """A third are single rows."""
    elements = between(LEAST, most)
    length = elements if rng.random() < 1 / 3 else between(2, elements)
    return elements // length, length


def on_rows(job: Callable[[Any], Pair]) -> Pair:
    shape, dtype, pattern = extent(), one_of(INTEGERS + REALS), one_of(list(PATTERNS))
    x = PATTERNS[pattern](math.prod(shape)).reshape(shape)
    if dtype in INTEGERS:
        x = (x * 2**20).astype(np.int64)
    pair = job(x.astype(dtype))
    return pair._replace(name=f"{pair.name}, {pattern}")


def transform() -> Pair:
    (rows, length), dtype = extent(), one_of(REALS + COMPLEX)
    if rng.random() < 0.5:
        length = 1 << length.bit_length() - 1
    name = "fft2" if rows > 1 and rng.random() < 0.25 else "fft"
    x = rng.normal(size=(rows, length)).astype(dtype)
    return cpu_jobs.transform("r" * (dtype in REALS) + name, x)


def graph(least: int, most_edges: int) -> Any:
    if rng.random() < 1 / 3:
        vertices = between(least, most_edges // 4)
        rows = between(1, math.isqrt(vertices))
        return cpu_jobs.grid_graph(rows, vertices // rows)
    degree = between(1, 32)
    return cpu_jobs.random_graph(between(least, most_edges // degree), degree, between(1, 4))


def all_pairs() -> Pair:
    vertices = between(32, 1000)
    return cpu_jobs.all_pairs(cpu_jobs.random_graph(vertices, between(1, vertices // 4)))


JOBS: dict[str, Callable[[], Pair]] = {
    "sort": lambda: on_rows(cpu_jobs.sort),
    "argsort": lambda: on_rows(cpu_jobs.argsort),
    "topk": lambda: on_rows(lambda x: cpu_jobs.topk(x, between(1, x.shape[-1]))),
    "cumsum": lambda: on_rows(cpu_jobs.cumsum),
    "fft": transform,
    "banded": lambda: cpu_jobs.banded(*extent(1 << 20), between(1, 2), one_of(REALS + COMPLEX)),
    "forest": lambda: cpu_jobs.forest(graph(256, 1 << 20)),
    "one-source": lambda: cpu_jobs.one_source(graph(256, 1 << 20)),
    "all-pairs": all_pairs,
}


def survey(job: str, count: int, shows_all: bool) -> None:
    rng.bit_generator.state = np.random.PCG64(list(JOBS).index(job)).state
    rows = []
    for _ in range(count):
        pair = JOBS[job]()
        times = measure(pair, SECONDS)
        rows.append((times.own / times.peer, times.peer, pair.name))
    rows.sort(reverse=True)
    long = [row for row in rows if row[1] >= SHORT_SECONDS]
    for what, part in (("all", rows), ("where the peer takes 1 ms", long)):
        ratios = [row[0] for row in part] or [math.nan]
        mean, cliffs = statistics.geometric_mean(ratios), sum(own > 2 for own in ratios)
        print(f"{job}, {what}: {len(part)} shapes, {mean:.2f} of its time, {cliffs} over twice")
        for ratio, peer, name in part if shows_all else part[:3]:
            print(f"  {ratio:6.2f} times {peer * 1e6:9,.0f} µs: {name}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=list(JOBS))
    parser.add_argument("--count", type=int, default=200, help="the shapes of each job")
    parser.add_argument("--all", action="store_true", help="print every shape")
    arguments = parser.parse_args()
    for job in arguments.jobs or JOBS:
        survey(job, arguments.count, arguments.all)


if __name__ == "__main__":
    main()
