"""Dividing work: into contiguous parts, or among unlike machines."""

import operator
from collections.abc import Sequence
from typing import Literal, NamedTuple

from . import _native
from ._arrays import Array, device_for, real_on_host


class Split(NamedTuple):
    """Contiguous parts of a sequence."""

    bounds: list[int]
    """Where each part starts, and where the last ends."""
    loads: list[float]
    """Each part's costs, divided by its speed."""
    max_load: float
    imbalance: float
    """The largest load over that of a perfect division."""


class Plan(NamedTuple):
    """Where each task runs."""

    assignment: list[int]
    """Each task's machine."""
    states: list[int]
    """Each machine's state."""
    loads: list[float]
    """Each machine's busy time."""
    makespan: float
    energy: float | None
    """What all machines draw until the last is done, if their power was given."""
    peak_power: float | None


def balance(
    costs: Array, parts: int | None = None, *, speeds: Array = None, device: object = None
) -> Split:
    """Cut a sequence of costs into contiguous parts, whose largest load is as small as can be.

    Args:
        costs: Finite numbers of zero or more.
        parts: How many parts, if they are equally fast.
        speeds: Otherwise, the speed of each.
        device: What finds the cuts: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> split = balance([4, 1, 1, 2.5], 2)
    >>> split.bounds, split.max_load
    ([0, 1, 4], 4.5)
    """
    if speeds is not None:
        own = real_on_host(speeds, "speeds", 1).tolist()
        if parts not in (None, len(own)):
            raise ValueError(f"there are {len(own)} speeds for {parts} parts: give one for each")
    elif parts is None:
        raise TypeError("give parts or speeds")
    elif not 0 < (own := operator.index(parts)) < 2**63:
        raise ValueError(f"parts must be one or more, and is {parts}")
    return Split(**_native.balance(real_on_host(costs, "costs", 1), own, device_for(costs, device)))


def schedule(
    times: Array,
    *,
    objective: Literal["makespan", "energy"] = "makespan",
    power: Array = None,
    deadline: float | None = None,
    power_cap: float | None = None,
    heuristic: str = "search",
    seed: int = 0,
) -> Plan:
    """Place independent tasks on unlike machines, for time or for energy. It needs no device.

    Args:
        times: A row for each task, with its time on each machine. Infinity bars it from one.
        objective: What the plan should have least of.
        power: For each machine, its idle watts and its busy watts. In place of the latter, it may
            have the speed and the watts of each of several states.
        deadline: The most that the makespan may be.
        power_cap: The most watts of all machines together.
        heuristic: ``"search"``, or one of ``"olb"``, ``"met"``, ``"mct"``, ``"min-min"``,
            ``"max-min"`` and ``"sufferage"``, which place tasks by their times alone.
        seed: That of the search.

    Raises:
        ValueError: Also if no plan is found that keeps the deadline or the cap.

    >>> plan = schedule([[3, 5], [2, 2], [4, float("inf")]])
    >>> plan.assignment, plan.makespan
    ([1, 0, 0], 6.0)
    >>> schedule([[1, 2]], objective="energy", power=[(0, 300), (0, 50)]).energy
    100.0
    """
    if objective not in ("makespan", "energy"):
        raise ValueError(f'objective is {objective!r}, and must be "makespan" or "energy"')
    request = {
        "for_energy": objective == "energy",
        "heuristic": heuristic,
        "deadline": deadline,
        "power_cap": power_cap,
        "seed": operator.index(seed) % 2**64,
    }
    if power is not None and not all(hasattr(own, "__len__") and len(own) == 2 for own in power):
        raise ValueError("power must have a pair for each machine: its idle and its busy watts")
    watts = None if power is None else [(idle, _states(busy)) for idle, busy in power]
    return Plan(**_native.schedule(real_on_host(times, "times", 2), watts, request))


def _states(busy: float | Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    return [(speed, own) for speed, own in busy] if isinstance(busy, Sequence) else [(1.0, busy)]
