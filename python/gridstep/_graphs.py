"""Spanning forests and shortest paths."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from ._arrays import NUMPY, Array, Call, Library, inexact, library_of, to_host
from ._devices import name_of
from ._native import MAX_EDGES
from ._primitives import task

_NO_PREDECESSOR = -9999
_PACKET = 8
"""Rows of a multiple of so many elements start where kernels need them to."""


class _Graph(NamedTuple):
    """Compressed sparse rows."""

    library: Library
    offsets: Array
    targets: Array
    weights: Array

    @property
    def vertices(self) -> int:
        return len(self.offsets) - 1

    @property
    def size(self) -> dict[str, int]:
        return {"vertices": self.vertices, "edges": len(self.targets)}

    @property
    def dtype(self) -> str:
        return self.library.dtype(self.weights)

    def sources(self) -> Array:
        edges = self.library.arange(len(self.targets), self.offsets)
        return self.library.xp.searchsorted(self.offsets, edges, side="right") - 1

    def only(self, edges: Array) -> "_Graph":
        """With these edges, which are in ascending order."""
        edges = self.library.astype(edges, "int32")
        offsets = self.library.astype(self.library.xp.searchsorted(edges, self.offsets), "int32")
        return _Graph(self.library, offsets, self.targets[edges], self.weights[edges])


def minimum_spanning_tree(csgraph: Any, overwrite: bool = False, *, device: object = None) -> Any:
    """A minimum spanning tree of each component, as ``scipy.sparse.csgraph`` gives it.

    The direction of an edge does not matter. Of equal weights the earliest entry wins, so the
    result is the same on every device.

    Args:
        csgraph: A square matrix. Every entry of its CSR form is an edge. In a dense one,
            zero, NaN and infinity are none; in a masked one, what is masked is none.
        overwrite: Has no effect, since inputs are never changed.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    Returns:
        The chosen entries, as a CSR matrix of the caller's library.

    >>> minimum_spanning_tree([[0, 5, 2], [0, 0, 1], [0, 0, 0]]).toarray()
    array([[0., 0., 2.],
           [0., 0., 1.],
           [0., 0., 0.]])
    """
    graph = _read(csgraph, device)
    outputs = ((max(graph.vertices - 1, 0),), "int32"), ((graph.vertices,), "int32")
    call = Call(task("forest", graph.dtype, **graph.size), outputs, waits=True)
    chosen, _ = graph.library.run(call, graph[1:], name_of(device))
    return graph.library.csr(*graph.only(chosen[chosen >= 0])[1:], csgraph)


def shortest_path(
    csgraph: Any,
    method: Literal["auto", "FW", "D", "BF", "J"] = "auto",
    directed: bool = True,
    return_predecessors: bool = False,
    unweighted: bool = False,
    overwrite: bool = False,
    indices: Array = None,
    *,
    device: object = None,
) -> Array:
    """The lengths of shortest paths, as ``scipy.sparse.csgraph.shortest_path`` gives them.

    Args:
        csgraph: A square matrix, as for `minimum_spanning_tree`. Weights may be negative.
        method: ``"FW"`` takes Floyd-Warshall. ``"D"``, ``"BF"`` and ``"J"`` all take a search from
            each source, of the kind that the weights need. ``"auto"`` takes the faster of the two.
        directed: Whether an edge leads only from its row to its column.
        return_predecessors: Whether to give the vertex before each on its path too, or -9999.
        unweighted: Whether every edge weighs one.
        overwrite: Has no effect, since inputs are never changed.
        indices: The sources, which are all vertices by default.
        device: What works on arrays of the host: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    Returns:
        A row for each source, with infinity where there is no path.

    Raises:
        scipy.sparse.csgraph.NegativeCycleError: If a source reaches a cycle of negative weight.

    >>> shortest_path([[0, 5, 2], [0, 0, 0], [0, 1, 0]], indices=0, return_predecessors=True)
    (array([0., 3., 2.]), array([-9999,     2,     0], dtype=int32))
    """
    if method not in ("auto", "FW", "D", "BF", "J"):
        raise ValueError(f"method is {method!r}, and must be 'auto', 'FW', 'D', 'BF' or 'J'")
    graph, name, directed = _read(csgraph, device), name_of(device), bool(directed)
    library, sources = graph.library, _sources(indices, graph.vertices)
    if unweighted:
        graph = graph._replace(weights=library.xp.ones_like(graph.weights))
    shape = (*sources.shape, graph.vertices)
    sources = library.from_numpy(sources.reshape(-1), graph.offsets)
    if method == "FW" or (
        method == "auto" and indices is None and _is_dense(graph, directed, name)
    ):
        distances = _all_pairs(graph, directed, name)
        if not return_predecessors:
            return distances if indices is None else distances[sources].reshape(shape)
        # Routes take searches, which need not see the edges that have a shorter way round.
        is_shortest = graph.weights <= distances[graph.sources(), graph.targets]
        graph = graph.only(library.xp.where(is_shortest)[0])
    rows = _search(graph, sources, directed, bool(unweighted), bool(return_predecessors), name)
    distances, *routes = (own.reshape(shape) for own in rows)
    if return_predecessors:
        return distances, library.xp.where(routes[0] < 0, _NO_PREDECESSOR, routes[0])
    return distances


def _read(csgraph: Any, device: object) -> _Graph:
    library, has_edge = library_of(csgraph), None
    parts = library.csr_parts(csgraph)
    if parts is None:
        if isinstance(csgraph, np.ma.MaskedArray):
            csgraph, has_edge = csgraph.data, ~np.ma.getmaskarray(csgraph)
        csgraph = library.asarray(csgraph)
    if csgraph.ndim != 2 or csgraph.shape[0] != csgraph.shape[1]:
        raise ValueError(f"csgraph must be a square matrix, and has the shape {csgraph.shape}")
    dtype = inexact(library, library.dtype(csgraph))
    if dtype.startswith("complex"):
        raise TypeError("the weights of a graph must be real")
    if library is NUMPY and name_of(device) in (None, "cpu"):
        dtype = "float64"
    if parts is None:
        xp = library.xp
        has_edge = xp.isfinite(csgraph) & (csgraph != 0) if has_edge is None else has_edge
        sources, targets = xp.where(has_edge)
        offsets = xp.searchsorted(sources, library.arange(len(csgraph) + 1, csgraph))
        parts = offsets, targets, csgraph[sources, targets]
    if len(parts[1]) > MAX_EDGES:
        raise ValueError(f"a graph may have up to {MAX_EDGES} edges, and this has {len(parts[1])}")
    offsets, targets, weights = map(library.astype, parts, ("int32", "int32", dtype))
    if library.xp.isnan(weights).any():
        raise ValueError("a weight of the graph is NaN: remove that entry, or mask it")
    return _Graph(library, offsets, targets, library.detached(weights))


def _sources(indices: Array, vertices: int) -> Array:
    sources = np.arange(vertices) if indices is None else to_host(indices)
    if sources.size and sources.dtype.kind not in "iu":
        raise TypeError(f"indices must be integers, and are {sources.dtype}")
    if sources.size and not -vertices <= sources.min() <= sources.max() < vertices:
        raise ValueError(f"indices must be from {-vertices} to {vertices - 1}, as the vertices are")
    return np.asarray(sources.astype(np.int64) % max(vertices, 1), np.int32)


def _is_dense(graph: _Graph, directed: bool, device: str | None) -> bool:
    """Whether Floyd-Warshall is faster than a search from each vertex."""
    arcs = len(graph.targets) * (1 if directed else 2)
    # What one search costs, in updates of a distance, on an H100 and on two cores of an EPYC.
    if graph.library.gpu(graph.offsets) is not None or device not in (None, "cpu"):
        search = (1.2e9 + 1500 * arcs) / (4 if graph.dtype == "float64" else 1)
    else:
        # With few arcs, the heap stays short.
        search = min(850 * graph.vertices + 25 * arcs, 200 * arcs)
    return graph.vertices**2 < search


def _padded(count: int) -> int:
    return -(-count // _PACKET) * _PACKET


def _all_pairs(graph: _Graph, directed: bool, device: str | None) -> Array:
    library, vertices, side = graph.library, graph.vertices, _padded(graph.vertices)
    matrix = library.full((side, side), math.inf, graph.dtype, graph.weights)
    matrix = library.lowered(matrix, graph.sources(), graph.targets, graph.weights)
    if not directed:
        matrix = library.xp.minimum(matrix, matrix.T)
    own = task("distances", graph.dtype, vertices=side)
    call = Call(own, (((side, side), graph.dtype),), waits=True, in_place=True)
    distances = library.run(call, (matrix,), device)[0]
    return distances[:vertices, :vertices].reshape(-1).reshape(vertices, vertices)


def _search(
    graph: _Graph,
    sources: Array,
    directed: bool,
    unweighted: bool,
    routes: bool,
    device: str | None,
) -> list[Array]:
    library, vertices = graph.library, graph.vertices
    pitch = vertices if library is NUMPY else _padded(vertices)
    form = {"directed": directed, "unweighted": unweighted, "routes": routes, "pitch": pitch}
    outputs = tuple(((len(sources), pitch), own) for own in [graph.dtype, "int32"][: 1 + routes])
    call = Call(task("search", graph.dtype, **graph.size, **form), outputs, waits=True)
    return [own[:, :vertices] for own in library.run(call, (*graph[1:], sources), device)]
