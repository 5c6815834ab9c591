"""Data assimilation."""

import datetime
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import NUMPY, Array, device_for, inexact, library_of
from ._observations import attribute, filled, seconds_of, seconds_since_1970, source_of

_OBSERVATIONS = (
    *("row", "lon", "lat", "depth", "time", "variable", "value", "error"),
    *("background", "background_spread", "analysis", "analysis_spread", "fate"),
)
_STATISTICS = (
    *("variable", "from_depth", "to_depth", "level", "count"),
    *("bias_before", "bias_after", "rms_before", "rms_after", "spread_before", "spread_after"),
)


class Analysis(NamedTuple):
    """An ensemble that has taken in observations. Its fields come in the form that it had."""

    ensemble: Any
    observations_used: int
    misfit_before: float | None
    """The root mean square of those less the members' mean, if there are any."""
    misfit_after: float | None
    mean: Any
    spread: Any
    increment: Any
    """The mean less what it was before."""
    fates: dict[str, int]
    """How many observations were used, and how many were not for each cause."""
    observations: dict[str, Array]
    """Columns with the background, the analysis, the spreads and the fate of each."""
    statistics: dict[str, Array]
    """Columns with the bias, the RMS and the spread by variable and depth."""


def assimilate(
    ensemble: Array | Mapping[str, Array],
    lon: Array,
    lat: Array,
    observations: Any,
    radius_km: float,
    *,
    levels: Any = None,
    vertical_radius_m: float | None = None,
    error: float | Mapping[str, float] | None = None,
    time: Any = None,
    window: datetime.timedelta | np.timedelta64 | None = None,
    gross_error: float | None = 3.0,
    inflation: float = 1.0,
    relaxation: float = 0.0,
    device: object = None,
) -> Analysis:
    """Update an ensemble from observations, by a local ensemble transform Kalman filter.

    It warns if most observations are rejected.

    Args:
        ensemble: Up to 256 members, shaped ``(member, [level,] lat, lon)``, or a dictionary of such
            variables by name. A cell that is NaN or masked in any member is land.
        lon: The longitudes of the grid's columns in degrees, or those of all cells in two axes.
        lat: The latitudes of its rows, or those of all cells.
        observations: The name of a table such as ERDDAP's CSV; an Argo file as netCDF4 or xarray
            opens it; or a dictionary, a data frame or a structured array. The columns are those of
            the command: ``lon``, ``lat``, ``value`` and ``error``, and perhaps ``depth``,
            ``pressure`` or ``level``, ``time``, ``variable`` and ``qc``.
        radius_km: The distance at which an observation's weight reaches zero.
        levels: The depths of the levels in metres, shaped ``(level,)`` or ``(level, lat, lon)``, or
            a dictionary of those by variable. A variable without levels is at the surface.
        vertical_radius_m: The difference in depth at which the weight reaches zero. Without it all
            levels share their weights.
        error: The standard deviation of all observations, or that of each variable.
        time: The date of the analysis, in UTC. Only observations in the window around it are used.
        window: The whole length of that, which is 10 days by default.
        gross_error: An observation is rejected if it is so many standard deviations from the mean,
            counting its error and the spread. ``None`` rejects none.
        inflation: The factor on the ensemble's covariance where there are observations.
        relaxation: How far the spread goes back to the prior spread, from 0 to 1.
        device: What analyses it: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    >>> members = np.stack([np.full((2, 2), 10.0), np.full((2, 2), 12.0)])
    >>> warm = {"lon": [0.0], "lat": [0.0], "value": [14.0], "error": 1.0}
    >>> analysis = assimilate(members, [0, 1], [0, 1], warm, radius_km=500)
    >>> round(float(analysis.mean[0, 0]), 6)
    13.0
    """
    given: Any = dict(ensemble) if isinstance(ensemble, Mapping) else {None: ensemble}
    if not given:
        raise ValueError("the ensemble has no variable")
    if time is None and window is not None:
        raise ValueError("a window needs the time of the analysis")
    lons, lats, plane = _grid(lon, lat)
    arrays = [_members(own, plane) for own in given.values()]
    layered = [own if own.ndim == 4 else own[:, None] for own in arrays]
    counts = [own.shape[1] for own in layered]
    variables = [
        (
            name,
            attribute(own, "standard_name") or attribute(own, "long_name"),
            attribute(own, "units"),
            count,
            _depths(levels, name, count, max(counts), plane),
        )
        for (name, own), count in zip(given.items(), counts, strict=True)
    ]
    errors = error if isinstance(error, Mapping) else {} if error is None else {None: error}
    length = seconds_of(datetime.timedelta(days=10) if window is None else window)
    setting = {
        "lons": lons,
        "lats": lats,
        "variables": variables,
        "errors": list(errors.items()),
        "radius_km": radius_km,
        "vertical_radius_m": vertical_radius_m,
        "inflation": inflation,
        "relaxation": relaxation,
        "gross_error": gross_error,
        "window": None if time is None else [seconds_since_1970(time), length],
        "device": device_for(next(iter(given.values())), device),
    }
    joined = np.concatenate(layered, 1) if len(layered) > 1 else layered[0]
    members = np.require(joined, requirements=("C", "A"))
    found = _native.assimilate(members, source_of(observations, variables), setting)
    if found["warning"]:
        warnings.warn(found["warning"], stacklevel=2)

    fields = np.split(found["fields"].reshape(-1, *members.shape[1:]), np.cumsum(counts)[:-1], 1)

    def result(part: slice | int) -> Any:
        own = {
            name: _like(field.reshape(-1, *array.shape[1:])[part], given[name], array.dtype)
            for name, array, field in zip(given, arrays, fields, strict=True)
        }
        return own.get(None, own)

    fates = dict(found["fates"])
    words = {"variable": [name or "value" for name in given], "fate": list(fates)}
    return Analysis(
        result(slice(-3)),
        fates["used"],
        found["misfits"][0],
        found["misfits"][1],
        result(-3),
        result(-2),
        result(-1),
        fates,
        _table(found["observations"], _OBSERVATIONS, words),
        _table(found["statistics"], _STATISTICS, words),
    )


def draw_map(field: Array, lon: Array, lat: Array) -> Array:
    """Draw a field of one level, such as an increment, by longitude and latitude.

    Numbers run from blue through white at zero to red, and land is grey. The picture is an array of
    bytes shaped ``(height, width, 3)``, as Pillow's ``Image.fromarray`` and ``imshow`` take it.

    >>> draw_map([[-1.0, 0.0], [0.5, 1.0]], [0, 1], [0, 1]).shape[-1]
    3
    """
    (lons, lats, plane), numbers = _grid(lon, lat), filled(field)
    if numbers.shape != plane:
        raise ValueError(f"the field must be shaped {plane}, and has the shape {numbers.shape}")
    width, pixels = _native.draw_map(numbers.ravel().tolist(), plane[1], lons, lats)
    return np.frombuffer(pixels, np.uint8).reshape(-1, width, 3).copy()


def _grid(lon: Array, lat: Array) -> tuple[list[float], list[float], tuple[int, ...]]:
    lons, lats = (filled(own).astype(np.float64) for own in (lon, lat))
    is_regular = lons.ndim == lats.ndim == 1
    if not is_regular and (lons.ndim != 2 or lons.shape != lats.shape):
        raise ValueError("lon and lat must have one axis each, or the same two")
    plane = (len(lats), len(lons)) if is_regular else lons.shape
    return lons.ravel().tolist(), lats.ravel().tolist(), plane


def _members(values: Array, plane: tuple[int, ...]) -> Array:
    members = filled(values)
    dtype = inexact(NUMPY, members.dtype.name)
    if dtype.startswith("complex"):
        raise TypeError("the ensemble must be real")
    if members.ndim not in (3, 4) or members.shape[-2:] != plane:
        raise ValueError(
            f"the ensemble must be shaped (members, {plane[0]}, {plane[1]}) by lat and lon, or "
            f"have levels after the members, and has the shape {members.shape}"
        )
    return members.astype(dtype, copy=False)


def _depths(
    levels: Any, name: str | None, count: int, most: int, plane: tuple[int, ...]
) -> list[float]:
    """Heights are below the surface too."""
    own = levels.get(name) if isinstance(levels, Mapping) else levels if count == most else None
    if own is None:
        return [0.0] if count == 1 else []
    depths = np.atleast_1d(filled(own)).astype(np.float64)
    if depths.shape not in ((count,), (count, *plane)):
        raise ValueError(f"there are {count} levels, and their depths are shaped {depths.shape}")
    return list(-depths.ravel() if np.nansum(depths) < 0 else depths.ravel())


def _like(values: Array, original: Array, dtype: Any) -> Array:
    values = np.ascontiguousarray(values, dtype)
    if isinstance(original, np.ma.MaskedArray):
        return np.ma.masked_invalid(values)
    return library_of(original).from_numpy(values, original)


def _table(numbers: Array, names: tuple[str, ...], words: dict[str, list[str]]) -> dict[str, Array]:
    def column(name: str, own: Array) -> Array:
        if name in words:
            return np.array(words[name])[own.astype(int)]
        if name == "time":
            return np.round(own * 1e3).astype("datetime64[ms]")
        return own.astype(int) if name in ("row", "count") else own

    return {
        name: column(name, own)
        for name, own in zip(names, numbers.reshape(-1, len(names)).T, strict=True)
    }
