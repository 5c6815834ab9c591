"""Data assimilation."""

from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import NUMPY, Array, device_for, inexact, library_of, real_on_host, to_host

_COLUMNS = ("lon", "lat", "layer", "value", "error")


class Analysis(NamedTuple):
    """An ensemble that has taken in observations."""

    ensemble: Array
    observations_used: int
    """Those that are not missing, off the grid or on land."""
    misfit_before: float | None
    """The root mean square of those less the members' mean, if there are any."""
    misfit_after: float | None


def assimilate(
    ensemble: Array,
    lon: Array,
    lat: Array,
    observations: Any,
    radius_km: float,
    *,
    inflation: float = 1.0,
    device: object = None,
) -> Analysis:
    """Update an ensemble from observations, by a local ensemble transform Kalman filter.

    Args:
        ensemble: Up to 64 members, shaped ``(member, lat, lon)`` or ``(member, layer, lat, lon)``.
            A cell that is NaN or masked in any member is land.
        lon: The longitudes of the grid's columns, in degrees.
        lat: The latitudes of its rows.
        observations: A dictionary, a data frame or a structured array with ``lon``, ``lat``,
            ``value``, ``error`` (a standard deviation) and, if there are several, ``layer``.
        radius_km: The distance at which an observation's weight reaches zero.
        inflation: The factor on the ensemble's covariance where there are observations.
        device: What analyses it: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> members = np.stack([np.full((2, 2), 10.0), np.full((2, 2), 12.0)])
    >>> warm = {"lon": [0.0], "lat": [0.0], "value": [14.0], "error": 1.0}
    >>> analysis = assimilate(members, [0, 1], [0, 1], warm, radius_km=500)
    >>> round(float(analysis.ensemble[:, 0, 0].mean()), 6)
    13.0
    """
    library, name, members = library_of(ensemble), device_for(ensemble, device), _filled(ensemble)
    dtype = inexact(NUMPY, members.dtype.name)
    if dtype.startswith("complex"):
        raise TypeError("the ensemble must be real")
    grid = [real_on_host(lon, "lon", 1).tolist(), real_on_host(lat, "lat", 1).tolist()]
    if members.ndim not in (3, 4) or members.shape[-2:] != (len(grid[1]), len(grid[0])):
        raise ValueError(
            f"the ensemble must be shaped (members, {len(grid[1])}, {len(grid[0])}) by lat and "
            f"lon, or have layers after the members, and has the shape {members.shape}"
        )
    layered = np.require(members if members.ndim == 4 else members[:, None], dtype, ("C", "A"))
    table = _table(observations, layered.shape[1])
    found = _native.assimilate(layered, grid, table, radius_km, inflation, name)
    result = library.from_numpy(found.pop("ensemble").reshape(members.shape), ensemble)
    if isinstance(ensemble, np.ma.MaskedArray):
        result = np.ma.array(result, mask=np.ma.getmask(ensemble), copy=True)
    return Analysis(result, **found)


def _filled(values: Array) -> Array:
    """netCDF4 masks what is missing."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(inexact(NUMPY, values.dtype.name)), np.nan)
    return to_host(values)


def _table(observations: Any, layers: int) -> Array:
    columns = []
    for name in _COLUMNS:
        try:
            columns.append(_filled(observations[name]))
        except (KeyError, ValueError, IndexError, TypeError):
            if name != "layer" or layers > 1:
                raise ValueError(f"the observations need a column named {name!r}") from None
            columns.append(0)
    table = np.stack(np.broadcast_arrays(*columns), -1).reshape(-1, len(_COLUMNS))
    table = real_on_host(table, "the observations", 2)
    layer = table[np.isfinite(table[:, 3]), 2]
    if not ((layer >= 0) & (layer == np.floor(layer))).all():
        raise ValueError("the layers of observations must be whole numbers, counted from 0")
    return table
