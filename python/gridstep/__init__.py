"""Banded solvers, top-K, sorts, transforms, graphs and knapsacks, on GPUs and CPUs.

Calls take lists and the arrays of NumPy, PyTorch, CuPy and JAX, and give arrays of the same library
on the same device. Data of the host is worked on by the CPU, unless ``device`` names another.

>>> import gridstep
>>> gridstep.topk([0.5, 2.0, -1.0, 1.5], 2).indices
array([1, 3])
"""

from . import fft
from ._alignment import Alignment, Hit, align, search
from ._devices import Device, devices, release
from ._graphs import minimum_spanning_tree, shortest_path
from ._knapsack import Packing, knapsack
from ._loads import Plan, Split, balance, schedule
from ._native import VERSION as __version__
from ._ocean import Analysis, assimilate, draw_map
from ._order import Ranked, argsort, cumsum, sort, topk
from ._status import LinAlgError, LinAlgWarning, Status
from ._systems import solve_banded, solve_tridiagonal

__all__ = [
    "Alignment",
    "Analysis",
    "Device",
    "Hit",
    "LinAlgError",
    "LinAlgWarning",
    "Packing",
    "Plan",
    "Ranked",
    "Split",
    "Status",
    "__version__",
    "align",
    "argsort",
    "assimilate",
    "balance",
    "cumsum",
    "devices",
    "draw_map",
    "fft",
    "knapsack",
    "minimum_spanning_tree",
    "release",
    "schedule",
    "search",
    "shortest_path",
    "solve_banded",
    "solve_tridiagonal",
    "sort",
    "topk",
]
