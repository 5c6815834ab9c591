from collections.abc import Iterable, Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "MAX_BANDS",
    "MAX_EDGES",
    "VERSION",
    "Task",
    "align",
    "assimilate",
    "balance",
    "devices",
    "doubtful_solves",
    "draw_map",
    "fast_len",
    "knapsack",
    "observed_columns",
    "release",
    "save_kernels",
    "schedule",
    "xla_handler",
]

VERSION: str
MAX_BANDS: int
MAX_EDGES: int

@final
class Task:
    def __new__(cls, json: str) -> Self: ...
    @property
    def json(self) -> str: ...
    def run_on_host(self, operands: Sequence[object], inputs: int, device: str) -> None: ...
    def run_on_stream(
        self, operands: Sequence[object], inputs: int, device: int, stream: int, owner: object
    ) -> None: ...

def devices() -> list[dict[str, Any]]: ...
def release() -> None: ...
def save_kernels() -> None: ...
def doubtful_solves() -> int: ...
def fast_len(least: int) -> int: ...
def xla_handler(is_cuda: bool) -> object: ...
def align(
    queries: Sequence[tuple[str, str, str | None]],
    targets: Iterable[Sequence[tuple[str, str, str | None]]],
    scoring: dict[str, Any],
    wanted: dict[str, Any],
    device: str,
) -> tuple[
    list[tuple[int, int, tuple[Any, ...], float | None, float | None, float | None]], int, bytes
]: ...
def assimilate(
    members: NDArray[np.floating],
    source: str | tuple[list[str], list[Any]],
    setting: dict[str, Any],
) -> dict[str, Any]: ...
def observed_columns(names: Sequence[str], variables: Sequence[Any]) -> list[int]: ...
def draw_map(
    numbers: Sequence[float], columns: int, lons: Sequence[float], lats: Sequence[float]
) -> tuple[int, bytes]: ...
def balance(
    costs: NDArray[np.float64], parts: int | Sequence[float], device: str
) -> dict[str, Any]: ...
def knapsack(
    weights: NDArray[np.uint64] | Sequence[str],
    profits: NDArray[np.uint64] | Sequence[str],
    capacity: str,
    quantities: Sequence[int] | None,
    time_limit: float | None,
    device: str,
) -> dict[str, Any]: ...
def schedule(
    times: NDArray[np.float64],
    power: Sequence[tuple[float, Sequence[tuple[float, float]]]] | None,
    request: dict[str, Any],
) -> dict[str, Any]: ...
