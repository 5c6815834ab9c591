"""Checks that a device gives the CPU's results, for seeded shapes of each job.

    agreement.py DEVICE [JOB...] [--count N] [--seed N]

A kernel can be wrong for only a few sizes, such as those that leave a plane partly idle.
"""

import argparse
import operator
import sys
from collections.abc import Callable
from typing import Any

import cpu_jobs
import numpy as np
from pairs import rng
from scipy.sparse.csgraph import NegativeCycleError
from shapes import COMPLEX, REALS, between, extent, graph, one_of, random_rows

import gridstep

MOST = 1 << 21

Call = Callable[[str], Any]
"""Takes a device, and gives an array or a tuple of them."""


def sort() -> Call:
    x, descending = random_rows(MOST)[0], rng.random() < 0.5
    return lambda device: gridstep.sort(
        x, descending=descending, return_indices=True, device=device
    )


def topk() -> Call:
    x = random_rows(MOST)[0]
    k = between(1, x.shape[-1])
    return lambda device: gridstep.topk(x, k, device=device)


def cumsum() -> Call:
    x = random_rows(MOST)[0]
    return lambda device: gridstep.cumsum(x, -1, device=device)


def transform() -> Call:
    x, axis = rng.normal(size=extent(MOST)).astype(one_of(REALS)), between(1, 2) % 2
    function = getattr(gridstep.fft, one_of(["fft", "ifft", "rfft", "irfft"]))
    return lambda device: function(x, max(x.shape[axis], 2), axis, device=device)


def banded() -> Call:
    (systems, rows), side, dtype = extent(MOST // 8), between(1, 2), one_of(REALS + COMPLEX)
    ab, b = rng.random((systems, 2 * side + 1, rows)), rng.random((systems, rows, 1))
    ab[:, side] += 2 * side + 1
    operands = ab.astype(dtype), b.astype(dtype)
    return lambda device: gridstep.solve_banded((side, side), *operands, device=device)


def forest() -> Call:
    own = graph(256, MOST // 4).astype(one_of(REALS))
    parts = operator.attrgetter("indptr", "indices", "data")
    return lambda device: parts(gridstep.minimum_spanning_tree(own, device=device))


def one_source() -> Call:
    own, directed = graph(256, MOST // 32), rng.random() < 0.5
    own.data -= 1.01 * (own.data < 1.01) * (directed and rng.random() < 0.25)
    return lambda device: gridstep.shortest_path(own, "D", directed, True, indices=0, device=device)


def all_pairs() -> Call:
    own = cpu_jobs.random_graph(between(2, 700), between(1, 8)).astype(one_of(REALS))
    return lambda device: gridstep.shortest_path(own, "FW", device=device)


def knapsack() -> Call:
    """Profits that follow the weights leave the search a large core."""
    weights = rng.integers(1, between(100, 10**5), between(20, 1000))
    profits, capacity = weights + weights.max() // 10, int(weights.sum() * rng.uniform(0.02, 0.9))
    return lambda device: gridstep.knapsack(weights, profits, capacity, device=device).value


def search() -> Call:
    letters = list(one_of(["ACGT", "ACDEFGHIKLMNPQRSTVWY"]))
    query, *targets = (
        "".join(rng.choice(letters, between(20, 3000))) for _ in range(between(2, 300))
    )
    mode: Any = one_of(["local", "global", "semi-global"])
    return lambda device: [
        hit.alignment.score
        for hit in gridstep.search([query], targets, mode=mode, device=device)[0]
    ]


def ocean() -> Call:
    members, count = between(2, 48), between(1, 2000)
    lon, lat = (np.linspace(0, 40, between(2, 70)) for _ in range(2))
    ensemble = rng.normal(size=(members, len(lat), len(lon))).astype(one_of(REALS))
    places, radius = rng.uniform(0, 40, (2, count)), between(200, 2000)
    table = {"lon": places[0], "lat": places[1], "value": rng.normal(size=count), "error": 1.0}
    return lambda device: (
        gridstep.assimilate(ensemble, lon, lat, table, radius, gross_error=None, device=device).mean
    )


JOBS = {
    job.__name__.replace("_", "-"): job
    for job in (
        *(sort, topk, cumsum, transform, banded),
        *(forest, one_source, all_pairs, knapsack, search, ocean),
    )
}
# The others add floats, in an order that depends on the device.
EXACT = {"sort", "topk", "forest", "knapsack", "search"}


def agree(found: Any, right: Any, is_exact: bool) -> bool:
    if isinstance(found, tuple):
        return all(agree(*pair, is_exact) for pair in zip(found, right, strict=True))
    found, right = np.asarray(found), np.asarray(right)
    if is_exact or found.dtype.kind not in "fc" or found.shape != right.shape:
        return np.array_equal(found, right)
    scale = np.abs(right).max(initial=1, where=np.isfinite(right))
    return np.allclose(found, right, rtol=0, atol=scale * np.finfo(found.dtype).eps ** 0.5)


def outcome(call: Call, device: str) -> Any:
    try:
        return call(device)
    except NegativeCycleError:
        return "a negative cycle"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("jobs", nargs="*", choices=list(JOBS))
    parser.add_argument("--count", type=int, default=200, help="the shapes of each job")
    parser.add_argument("--seed", type=int, default=0, help="that of the first shape")
    arguments, wrong = parser.parse_args(), 0
    for job in arguments.jobs or JOBS:
        for seed in range(arguments.seed, arguments.seed + arguments.count):
            rng.bit_generator.state = np.random.PCG64(seed).state
            call = JOBS[job]()
            is_right = agree(outcome(call, arguments.device), outcome(call, "cpu"), job in EXACT)
            print(job, seed, "agrees" if is_right else "differs", flush=True)
            wrong += not is_right
    sys.exit(f"{wrong} shapes differ" if wrong else None)


if __name__ == "__main__":
    main()
