"""The same filter in CuPy, with a sparse product for the sums and a batched eigh.

    cupy_letkf.py FILE MEMBERS LEVELS POINTS OBSERVATIONS RADIUS_KM RADIUS_M SEARCH CALLS SAMPLES

FILE holds 32-bit floats: the points' longitudes and latitudes; the observations' longitudes and
latitudes; the depths of the levels; the observations' depths, values and errors; the ensemble in
observation space; and the ensemble. It is replaced by the analysis. Several levels are localised in
the vertical. If SEARCH is "listed", the search is not timed. It prints "pairs seconds latency".
"""

import math
import sys
import time

import cupy
import cupyx.scipy.sparse
import numpy
from timing import time_calls

EARTH_RADIUS_KM = 6371.0
# Points come row by row, so a run of them needs only a band of the observations.
POINTS_AT_ONCE = 16384
# A call that takes longer varies little, and is sampled once.
LONG_CALL_SECONDS = 1.0


def unit_vectors(lon: cupy.ndarray, lat: cupy.ndarray) -> cupy.ndarray:
    lon, lat = cupy.radians(lon), cupy.radians(lat)
    return cupy.stack(
        [cupy.cos(lat) * cupy.cos(lon), cupy.cos(lat) * cupy.sin(lon), cupy.sin(lat)], 1
    )


def gaspari_cohn(z: cupy.ndarray) -> cupy.ndarray:
    inner = 24 + z * z * (z * (15 + z * (12 - 6 * z)) - 40)
    outer = (2 - z) ** 4 * (2 * z * (z + 2) - 1)
    return cupy.where(z <= 1, inner, outer) / (24 * cupy.maximum(z, 1))


def search(
    points: cupy.ndarray, places: cupy.ndarray, radians: float
) -> cupyx.scipy.sparse.csr_matrix:
    """The weight of each observation at each point."""
    order = cupy.argsort(places[:, 2])
    places = places[order]
    firsts = range(0, len(points), POINTS_AT_ONCE)
    ends = cupy.concatenate(
        [points[first : first + POINTS_AT_ONCE][[0, -1], 2] for first in firsts]
    )
    reach = cupy.arcsin(ends).reshape(-1, 2) + cupy.array([-radians, radians], cupy.float32)
    heights = cupy.sin(reach.clip(-math.pi / 2, math.pi / 2))
    bands = cupy.searchsorted(places[:, 2].copy(), heights.ravel()).reshape(-1, 2).tolist()
    rows, columns = [], []
    for first, (low, high) in zip(firsts, bands):
        cosines = points[first : first + POINTS_AT_ONCE] @ places[low:high].T
        row, column = cupy.nonzero(cosines > math.cos(radians))
        rows.append(row + first)
        columns.append(column + low)
    row, column = cupy.concatenate(rows), cupy.concatenate(columns)
    chords = cupy.sqrt(sum((points[row, axis] - places[column, axis]) ** 2 for axis in range(3)))
    weights = gaspari_cohn(cupy.minimum(4 / radians * cupy.arcsin(chords / 2), 2))
    starts = cupy.searchsorted(row, cupy.arange(len(points) + 1))
    return cupyx.scipy.sparse.csr_matrix(
        (weights, order[column].astype(cupy.int32), starts.astype(cupy.int32)),
        shape=(len(points), len(places)),
    )


def analyse(
    state: cupy.ndarray,
    weights: cupyx.scipy.sparse.csr_matrix,
    observed: tuple[cupy.ndarray, cupy.ndarray, cupy.ndarray],
) -> cupy.ndarray:
    values, errors, views = observed
    members, mean = len(state), views.mean(0)
    scaled = (cupy.vstack([views, values]) - mean).T / (errors[:, None] * math.sqrt(members - 1))
    terms = (scaled[:, :-1, None] * scaled[:, None, :]).reshape(len(values), -1)
    active = cupy.nonzero(cupy.diff(weights.indptr))[0]
    sums = (weights @ terms)[active].reshape(len(active), members, members + 1)
    eigenvalues, vectors = cupy.linalg.eigh(sums[:, :, :-1] + cupy.eye(members, dtype=sums.dtype))

    local = state.T[active]
    centre = local.mean(1, keepdims=True)
    rotated = cupy.stack([local - centre, sums[:, :, -1]], 1) @ vectors
    shift = (rotated[:, 0] * rotated[:, 1] / eigenvalues).sum(1, keepdims=True)
    spread = (vectors @ (rotated[:, 0] / cupy.sqrt(eigenvalues))[:, :, None])[:, :, 0]
    result = state.copy()
    result[:, active] = (centre + shift + spread).T
    return result


def analyse_levels(
    state: cupy.ndarray,
    weights: cupyx.scipy.sparse.csr_matrix,
    observed: tuple[cupy.ndarray, cupy.ndarray, cupy.ndarray],
    apart: cupy.ndarray,
) -> cupy.ndarray:
    """The levels share one search. `apart` is by level and observation, in vertical radii."""
    values, errors, views = observed
    result = cupy.empty_like(state)
    for level, distances in enumerate(apart):
        is_near = distances < 1
        near, kept = cupy.nonzero(is_near)[0], cupy.nonzero(is_near[weights.indices])[0]
        columns = (cupy.cumsum(is_near, dtype=cupy.int32) - 1)[weights.indices[kept]]
        starts = cupy.searchsorted(kept, weights.indptr).astype(cupy.int32)
        own = cupyx.scipy.sparse.csr_matrix(
            (weights.data[kept], columns, starts), shape=(weights.shape[0], len(near))
        )
        widened = errors[near] / cupy.sqrt(gaspari_cohn(2 * distances[near]))
        result[:, level] = analyse(state[:, level], own, (values[near], widened, views[:, near]))
    return result


def main() -> None:
    members, levels, count, observations = map(int, sys.argv[2:6])
    radians, radius_m = float(sys.argv[6]) / EARTH_RADIUS_KM, float(sys.argv[7])
    lengths = [count] * 2 + [observations] * 2 + [levels] + [observations] * 3
    ends = numpy.cumsum([*lengths, members * observations])
    arrays = map(cupy.asarray, numpy.split(numpy.fromfile(sys.argv[1], numpy.float32), ends))
    lon, lat, their_lon, their_lat, depths, their_depths, values, errors, views, state = arrays
    points, observed = unit_vectors(lon, lat), (values, errors, views.reshape(members, -1))

    def find() -> cupyx.scipy.sparse.csr_matrix:
        return search(points, unit_vectors(their_lon, their_lat), radians)

    listed = find()

    def call() -> cupy.ndarray:
        weights = listed if sys.argv[8] == "listed" else find()
        if levels == 1:
            return analyse(state.reshape(members, -1), weights, observed)
        apart = abs(depths[:, None] - their_depths) / radius_m
        return analyse_levels(state.reshape(members, levels, -1), weights, observed, apart)

    call().get().tofile(sys.argv[1])
    start = time.perf_counter()
    call().get()
    calls, samples = map(int, sys.argv[9:])
    samples = 1 if time.perf_counter() - start > LONG_CALL_SECONDS else samples
    print(listed.nnz, time_calls(call, cupy.cuda.Device().synchronize, calls, samples))


if __name__ == "__main__":
    main()
