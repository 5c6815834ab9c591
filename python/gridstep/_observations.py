"""Observations and times as users hold them, in the forms that the native module takes."""

import datetime
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import NUMPY, Array, inexact, to_host

_EPOCH = np.datetime64(0, "ms")
_SECOND = np.timedelta64(1, "s")


def filled(values: Array) -> Array:
    """netCDF4 masks what is missing."""
    if not isinstance(values, np.ma.MaskedArray):
        return to_host(values)
    if values.dtype.kind in "SUO":
        return np.ma.filled(values, "")
    return np.ma.filled(values.astype(inexact(NUMPY, values.dtype.name)), np.nan)


def attribute(values: Any, name: str) -> str | None:
    """One that xarray or netCDF4 has read."""
    found = getattr(values, "attrs", {}).get(name) or getattr(values, name, None)
    return found if isinstance(found, str) else None


def source_of(observations: Any, variables: Sequence[Any]) -> str | tuple[list[str], list[Any]]:
    """A file's name, or the names of all columns and the cells of those that are read."""
    if isinstance(observations, (str, os.PathLike)):
        if os.fsdecode(observations).lower().endswith((".nc", ".nc4")):
            raise ValueError("give NetCDF as netCDF4.Dataset(path) or xarray.open_dataset(path)")
        return os.fsdecode(observations)
    table = getattr(observations, "variables", observations)
    keys = getattr(getattr(table, "dtype", None), "names", None) or getattr(table, "columns", table)
    if not isinstance(table, Mapping) and keys is table:
        raise TypeError("the observations must be a file's name, or columns that have names")
    keys = list(keys)
    names = [_heading(str(key), table[key]) for key in keys]
    columns = [_cells(table[keys[nth]]) for nth in _native.observed_columns(names, variables)]
    # What a profile has once is repeated for its levels.
    axes = max(own.ndim for own in columns)
    columns = [own.reshape(own.shape + (1,) * (axes - own.ndim)) for own in columns]
    flat = [own.ravel() for own in np.broadcast_arrays(*columns)]
    return names, [own.tolist() if own.dtype.kind == "U" else own for own in flat]


def _heading(name: str, column: Any) -> str:
    is_date = getattr(getattr(column, "dtype", None), "kind", "") == "M"
    unit = "seconds since 1970-01-01" if is_date else attribute(column, "units")
    return f"{name.split('(')[0]} ({unit})" if unit else name


def _cells(column: Any) -> Array:
    if getattr(getattr(column, "dtype", None), "kind", "") == "M":
        return (np.asarray(column, "datetime64[ms]") - _EPOCH) / _SECOND
    is_lazy = hasattr(column, "set_auto_mask")
    values = filled(column[...] if is_lazy else column)
    if values.dtype.kind in "biuf":
        return values.astype(np.float64)
    texts = [own.decode() if isinstance(own, bytes) else str(own) for own in values.ravel()]
    known = ["" if own in ("None", "NaT", "<NA>") else own.strip() for own in texts]
    return np.array(known, str).reshape(values.shape)


def seconds_since_1970(time: Any) -> float:
    """A time without a zone is in UTC."""
    if isinstance(time, str):
        time = datetime.datetime.fromisoformat(time)
    if isinstance(time, datetime.datetime) and time.tzinfo:
        return time.timestamp()
    if not isinstance(time, (datetime.date, np.datetime64)):
        raise TypeError("the time must be a date, such as '2024-12-31T12:00'")
    return float((np.datetime64(time, "ms") - _EPOCH) / _SECOND)


def seconds_of(window: Any) -> float:
    if not isinstance(window, (datetime.timedelta, np.timedelta64)):
        raise TypeError("the window must be a timedelta, such as datetime.timedelta(days=10)")
    return float(np.timedelta64(window, "ms") / _SECOND)
