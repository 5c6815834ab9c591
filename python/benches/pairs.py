"""A call of gridstep beside a peer's, and their times."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

LEAST_SAMPLES = 3

rng = np.random.default_rng(26)


class Pair(NamedTuple):
    name: str
    own: Callable[[], Any]
    peer: Callable[[], Any]
    agree: Callable[[Any, Any], Any] = np.allclose
    wait: Callable[[Any], object] = id


class Times(NamedTuple):
    """In seconds. Only gridstep's first call may compile."""

    own: float
    peer: float
    first: float


def measure(pair: Pair, seconds: float) -> Times:
    """Checks that the two agree, and then calls each for so long."""
    start = time.perf_counter()
    pair.wait(result := pair.own())
    first = time.perf_counter() - start
    if not pair.agree(result, pair.peer()):
        sys.exit(f"the results differ: {pair.name}")
    own, peer = (_median(call, pair.wait, seconds) for call in (pair.own, pair.peer))
    return Times(own, peer, first)


def _median(call: Callable[[], Any], wait: Callable[[Any], object], seconds: float) -> float:
    samples: list[float] = []
    end = time.perf_counter() + seconds
    while len(samples) < LEAST_SAMPLES or time.perf_counter() < end:
        start = time.perf_counter()
        wait(call())
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)
