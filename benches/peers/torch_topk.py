"""Times a sorted torch.topk on CUDA, as the scoreboard times gridstep.

    torch_topk.py FILE ROWS K COPIES CALLS SAMPLES

FILE holds the rows, as 32-bit floats. Calls take turns on COPIES of them, so that none stays in the
cache. It prints "checksum seconds latency".
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable

import numpy
import torch

WARM_UP_SECONDS = 1.0


def median_seconds(call: Callable[[], object], calls: int, samples: int) -> float:
    """The median time of a call, when so many are enqueued before one wait."""
    times = []
    for _ in range(samples):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times)


def main() -> None:
    rows, k, copies, calls, samples = map(int, sys.argv[2:])
    given = torch.from_numpy(numpy.fromfile(sys.argv[1], numpy.float32)).cuda().reshape(rows, -1)
    inputs = itertools.cycle([given.clone() for _ in range(copies)])

    def call() -> torch.Tensor:
        return torch.topk(next(inputs), k).values

    checksum = call().cpu().numpy().view(numpy.uint32).sum(dtype=numpy.uint64)
    warmed = 0.0
    while warmed < WARM_UP_SECONDS:
        warmed += median_seconds(call, 1, 1)
    print(checksum, median_seconds(call, calls, samples), median_seconds(call, 1, samples))


if __name__ == "__main__":
    main()
