"""Times a sorted torch.topk on CUDA, as the scoreboard times gridstep.

    torch_topk.py FILE ROWS K COPIES CALLS SAMPLES

FILE holds the rows, as 32-bit floats. Calls take turns on COPIES of them, so that none stays in the
cache. It prints "checksum seconds latency".
"""

import itertools
import sys

import numpy
import torch
from timing import time_calls


def main() -> None:
    rows, k, copies, calls, samples = map(int, sys.argv[2:])
    given = torch.from_numpy(numpy.fromfile(sys.argv[1], numpy.float32)).cuda().reshape(rows, -1)
    inputs = itertools.cycle([given.clone() for _ in range(copies)])

    def call() -> torch.Tensor:
        return torch.topk(next(inputs), k).values

    checksum = call().cpu().numpy().view(numpy.uint32).sum(dtype=numpy.uint64)
    print(checksum, time_calls(call, torch.cuda.synchronize, calls, samples))


if __name__ == "__main__":
    main()
