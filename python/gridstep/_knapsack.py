"""The knapsack problem."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Array, device_for, to_host

Number: TypeAlias = int | float | Decimal

_UNLIMITED = 2**64 - 1


@dataclass(frozen=True)
class Packing:
    """Items that fit. Sums are integers or decimals if the numbers were, and otherwise floats."""

    value: Number
    """The sum of their profits."""
    items: list[int]
    """Their indices, ascending."""
    status: Literal["optimal", "feasible"]
    """It is optimal unless the time limit came first."""
    counts: list[int]
    """How many are taken of each."""
    weight: Number
    """The sum of their weights."""
    bound: Number
    """No choice has a greater value."""


def knapsack(
    weights: Array,
    profits: Array,
    capacity: Number | np.integer | np.floating,
    *,
    quantities: Array = None,
    time_limit: float | None = None,
    device: object = None,
) -> Packing:
    """Choose the most profitable items whose weights add up to at most ``capacity``, exactly.

    Args:
        weights: Integers or decimals of up to 38 digits. A float counts as the decimal that it
            prints as, so 0.1 and 0.2 fit in 0.3.
        profits: The same. An item without a profit above zero is never chosen.
        capacity: The most that the chosen items may weigh.
        quantities: How many there are of each item, or of every item. Infinity is no limit.
        time_limit: The seconds after which to give the best choice so far.
        device: What solves it: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> packed = knapsack([3, 2, 2], [5, 3, 3], 4)
    >>> packed.value, packed.items, packed.status
    (6, [1, 2], 'optimal')
    >>> knapsack([0.1, 0.2], [1, 3], 0.5, quantities=float("inf")).counts
    [1, 2]
    """
    if time_limit is not None and not time_limit >= 0:
        raise ValueError(f"time_limit must be zero or more seconds, and is {time_limit}")
    name, limit = device_for(weights, device), to_host(capacity)
    if limit.ndim:
        raise ValueError("capacity must be one number: solve each problem with a call of its own")
    if str(limit)[-1:].isalpha():
        raise ValueError(f"capacity is {limit}, and must be a finite number")
    weights, weight_type = _numbers(weights, "weights")
    profits, profit_type = _numbers(profits, "profits")
    counts = None if quantities is None else _counts(quantities, len(weights))
    found = _native.knapsack(weights, profits, str(limit[()]), counts, time_limit, name)
    for field, kind in (("value", profit_type), ("bound", profit_type), ("weight", weight_type)):
        found[field] = kind(found[field])
    return Packing(**found)


def _numbers(values: Array, what: str) -> tuple[NDArray[np.uint64] | list[str], type[Number]]:
    """As the library reads them exactly, and the type for their sums."""
    # NumPy would round a list's large integers to floats.
    array = np.array(values, object) if isinstance(values, list | tuple) else to_host(values)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one axis, and the shape is {array.shape}")
    if array.dtype.kind in "biu" and not (array < 0).any():
        return array.astype(np.uint64), int
    kinds = set(map(type, array)) if array.dtype.kind == "O" else {array.dtype.type}
    if not all(issubclass(own, int | float | Decimal | np.integer | np.floating) for own in kinds):
        raise TypeError(f"{what} must be integers, floats or decimals")
    texts = list(map(str, array))
    for item, text in enumerate(texts):
        if text[-1].isalpha():
            raise ValueError(f"{what}[{item}] is {text}, and must be finite")
    is_whole = all(issubclass(own, int | np.integer) for own in kinds)
    return texts, int if is_whole else Decimal if Decimal in kinds else float


def _counts(quantities: Any, items: int) -> list[int]:
    array = to_host(quantities)
    counts = [array.item()] * items if array.ndim == 0 else array.tolist()
    if not all(isinstance(own, int | float) and own >= 0 and not own % 1 > 0 for own in counts):
        raise ValueError("quantities must be whole numbers of zero or more, or infinity")
    return [_UNLIMITED if own == math.inf else min(int(own), _UNLIMITED) for own in counts]
