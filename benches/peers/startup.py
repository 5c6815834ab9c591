"""The CPU seconds of each subcommand on a tiny file, against those of importing SciPy.

Usage: python startup.py GRIDSTEP [OPTION...], with a Python that has SciPy.
"""

import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

ROWS = 100
SAMPLES = 7


def cpu_seconds(command: list[str], folder: str) -> float:
    """The median time of all its threads, in the system too."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def sample() -> float:
        before = spent()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return spent() - before

    return statistics.median(sample() for _ in range(SAMPLES))


def write_inputs(folder: Path) -> None:
    def write(name: str, lines: Iterable[str]) -> None:
        (folder / name).write_text("\n".join(lines) + "\n")

    draw, rows = random.Random(1).randint, range(ROWS)
    write("numbers", (f"{draw(1, 9999) / 100}" for _ in rows))
    # The presolve cannot settle items that are all equally good.
    write("items", ["weight,value", *(f"{w},{w}" for w in (2 * draw(1, 99) for _ in rows))])
    write("system", ["lower,diag,upper,rhs", *(f"1,4,1,{draw(1, 9)}" for _ in rows)])
    write("graph", (f"v{draw(0, row)} v{row + 1} {draw(1, 99)}" for row in rows))
    write("letters", (f">{name}\n{''.join('ACGT'[draw(0, 3)] for _ in rows)}" for name in "ab"))
    write("seen", ["lon,lat,value,error", "0,0,3,1"])
    np.save(folder / "members.npy", np.random.default_rng(1).normal(size=(8, 6, 12)))


JOBS = [
    "knapsack items --capacity 2001",
    "tridiagonal system",
    "sort numbers",
    "topk numbers -k 5",
    "fft numbers",
    "balance numbers --parts 4",
    "mst graph",
    "apsp graph",
    "sssp graph --from v0 --to v50",
    "align letters letters --match 2 --mismatch=-1 --gap-open 3 --gap-extend 1 --cigar",
    "assimilate --ensemble members.npy --grid global --observations seen --radius-km 5000",
]


def main() -> None:
    program, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        peer = cpu_seconds([sys.executable, "-c", "import scipy.linalg"], folder)
        print(f"import scipy.linalg  {peer:.3f} s")
        for job in map(str.split, JOBS):
            command = [str(Path(program).resolve()), *job, "--backend", "cpu", "--quiet", *options]
            own = cpu_seconds(command, folder)
            print(f"{job[0]:19}  {own:.3f} s  {own / peer:.2f}x")


if __name__ == "__main__":
    main()
