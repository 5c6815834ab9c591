"""The same filter in CuPy, with a sparse product for the sums and a batched eigh.

    cupy_letkf.py FILE MEMBERS POINTS OBSERVATIONS RADIUS_KM whole|listed CALLS SAMPLES

FILE holds 32-bit floats: the points' longitudes and latitudes; the observations' longitudes,
latitudes, values and errors; the ensemble in observation space; and the ensemble. It is replaced
by the analysis. With "listed", the search is not timed. It prints "pairs seconds latency".
"""

import math
import sys

import cupy
import cupyx.scipy.sparse
import numpy
from timing import time_calls

EARTH_RADIUS_KM = 6371.0
# Points come row by row, so a run of them needs only a band of the observations.
POINTS_AT_ONCE = 16384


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


def main() -> None:
    members, count, observations = map(int, sys.argv[2:5])
    radians = float(sys.argv[5]) / EARTH_RADIUS_KM
    lengths = [count] * 2 + [observations] * 4 + [members * observations]
    arrays = numpy.split(numpy.fromfile(sys.argv[1], numpy.float32), numpy.cumsum(lengths))
    lon, lat, their_lon, their_lat, values, errors, views, state = map(cupy.asarray, arrays)
    points, observed = unit_vectors(lon, lat), (values, errors, views.reshape(members, -1))

    def find() -> cupyx.scipy.sparse.csr_matrix:
        return search(points, unit_vectors(their_lon, their_lat), radians)

    listed = find()

    def call() -> cupy.ndarray:
        weights = listed if sys.argv[6] == "listed" else find()
        return analyse(state.reshape(members, -1), weights, observed)

    call().get().tofile(sys.argv[1])
    print(listed.nnz, time_calls(call, cupy.cuda.Device().synchronize, *map(int, sys.argv[7:])))


if __name__ == "__main__":
    main()
