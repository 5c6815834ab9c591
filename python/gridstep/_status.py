"""What became of the systems of a solve."""

import enum
import sys
import traceback
import warnings

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

__all__ = ["LinAlgError", "LinAlgWarning", "Status", "complain"]


class Status(enum.IntEnum):
    """Whether a system's solution can be trusted."""

    SOLVED = 0
    """Its backward error is a few epsilons, and the matrix is not near singular."""
    ILL_CONDITIONED = 1
    """Its backward error is as small, but it may have no correct digit."""
    FAILED = 2
    """It is NaN: the matrix is singular, the data is not finite, or it is out of range."""


class LinAlgWarning(RuntimeWarning):
    """A matrix is so ill conditioned that its solution may have no correct digit."""


def complain(statuses: NDArray[np.int32]) -> None:
    remedy = "return_status=True gives each system's status"
    if which := _which(statuses == Status.FAILED):
        raise LinAlgError(
            f"singular matrix: {which} is singular, holds infs or NaNs, or has a solution beyond "
            f"the range of its dtype; {remedy}"
        )
    if which := _which(statuses == Status.ILL_CONDITIONED):
        warnings.warn(
            f"ill-conditioned matrix: the solution of {which} may have no correct digit; {remedy}",
            LinAlgWarning,
            stacklevel=_level_of_caller(),
        )


def _which(is_meant: NDArray[np.bool_]) -> str:
    if not is_meant.any():
        return ""
    if is_meant.size == 1:
        return "the system"
    first = list(map(int, np.unravel_index(is_meant.argmax(), is_meant.shape)))
    return f"system {first}, the first of {is_meant.sum()} among {is_meant.size},"


def _level_of_caller() -> int:
    for level, (frame, _) in enumerate(traceback.walk_stack(sys._getframe(1)), 1):
        if frame.f_globals.get("__package__", "") not in ("gridstep", "gridstep._arrays"):
            return level
    return 1
