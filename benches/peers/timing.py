"""Times a peer as the scoreboard times gridstep."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

WARM_UP_SECONDS = 1.0


def time_calls(
    call: Callable[[], object], wait: Callable[[], object], calls: int, samples: int
) -> str:
    """The median seconds of a call when so many are enqueued before one wait, and of one alone."""

    def seconds(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        wait()
        return (time.perf_counter() - start) / count

    # The first call may compile. The scoreboard reads the device's power during the next ones,
    # which warm it too.
    seconds(1)
    start, done = time.time(), 0
    while time.time() - start < float(os.environ.get("REPEAT_SECONDS", "0")):
        seconds(calls)
        done += calls
    Path("repeated").write_text(f"{start} {time.time() - start} {done}")
    while time.time() - start < WARM_UP_SECONDS:
        seconds(1)
    medians = [statistics.median(seconds(count) for _ in range(samples)) for count in (calls, 1)]
    return " ".join(map(str, medians))
