"""The seconds of OR-tools' fastest knapsack solver on each file, as lines of CSV.

Usage: python ortools_knapsack.py FILE..., for files in Pisinger's, kplib's or Jooken's format.
"""

import math
import sys
import time
from pathlib import Path

from ortools.algorithms.python.knapsack_solver import KnapsackSolver, SolverType

LIMIT_SECONDS = 2.0
SAMPLES = 3
# The dynamic programme takes no time limit, so it gets only the instances that it can end in time.
MOST_CELLS = 1e9


def read(path: Path) -> tuple[list[int], list[int], int]:
    """The profits, the weights and the capacity."""
    rows = [[int(word) for word in line.split()] for line in path.read_text().strip().splitlines()]
    count, *single = rows[0]
    single += [row[0] for row in rows[1:] if len(row) == 1]
    items = [row[-2:] for row in rows[1:] if len(row) > 1][:count]
    return [item[0] for item in items], [item[1] for item in items], single[0]


def seconds(kind: SolverType, profits: list[int], weights: list[int], capacity: int) -> float:
    """The least of a few samples, or infinity if the optimum is not proved in time."""
    least = math.inf
    for _ in range(SAMPLES):
        solver = KnapsackSolver(kind, "")
        solver.set_time_limit(LIMIT_SECONDS)
        start = time.perf_counter()
        solver.init(profits, [weights], [capacity])
        solver.solve()
        if not solver.is_solution_optimal():
            break
        least = min(least, time.perf_counter() - start)
    return least


def main() -> None:
    print("name,seconds")
    for path in map(Path, sys.argv[1:]):
        profits, weights, capacity = read(path)
        kinds = [SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER]
        if len(weights) * capacity <= MOST_CELLS:
            kinds.append(SolverType.KNAPSACK_DIVIDE_AND_CONQUER_SOLVER)
        best = min(seconds(kind, profits, weights, capacity) for kind in kinds)
        print(f"{path.name},{best:.6f}", flush=True)


if __name__ == "__main__":
    main()
