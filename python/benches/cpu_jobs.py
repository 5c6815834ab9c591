"""Each job on the CPU beside its fastest peer, which gets all cores if it can use them."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.sparse
from pairs import Pair, rng
from scipy.sparse import csgraph

import gridstep


def _named(job: str, x: Any, peer: str) -> str:
    return f"{job} of {' by '.join(map(str, x.shape))} {x.dtype}, {peer}"


def sort(x: Any) -> Pair:
    own, peer = partial(gridstep.sort, x), partial(np.sort, x)
    return Pair(_named("sort", x, "NumPy"), own, peer, np.array_equal)


def argsort(x: Any) -> Pair:
    """NumPy's vectorised sort is not stable, so ties may differ."""

    def agree(own: Any, peer: Any) -> bool:
        return np.array_equal(np.take_along_axis(x, own, -1), np.take_along_axis(x, peer, -1))

    own, peer = partial(gridstep.argsort, x), partial(np.argsort, x)
    return Pair(_named("argsort", x, "NumPy"), own, peer, agree)


def topk(x: Any, k: int) -> Pair:
    """NumPy finds only the values, which is faster than with their indices."""
    return Pair(
        _named(f"top {k}", x, "NumPy"),
        partial(gridstep.topk, x, k),
        lambda: np.sort(np.partition(x, -k)[..., -k:]),
        lambda own, peer: np.array_equal(own.values, peer[..., ::-1]),
    )


def cumsum(x: Any) -> Pair:
    def agree(own: Any, peer: Any) -> Any:
        if x.dtype.kind != "f":
            return np.array_equal(own, peer)
        # NumPy's own sums of float32 are too far off to judge by.
        right, scale = np.cumsum(x, -1, float), np.cumsum(np.abs(x, dtype=float), -1)
        return (np.abs(own - right) <= 1e-3 * scale).all()

    own, peer = partial(gridstep.cumsum, x, -1), partial(np.cumsum, x, -1)
    return Pair(_named("cumsum", x, "NumPy"), own, peer, agree)


def transform(name: str, x: Any) -> Pair:
    return Pair(
        _named(name, x, "SciPy"),
        partial(getattr(gridstep.fft, name), x),
        partial(getattr(scipy.fft, name), x, workers=-1),
        lambda own, peer: np.abs(own - peer).max() <= 1e-5 * np.abs(peer).max(),
    )


def banded(systems: int, rows: int, side: int, dtype: str = "float64") -> Pair:
    ab = rng.random((systems, 2 * side + 1, rows)).astype(dtype)
    b = rng.random((systems, rows, 1)).astype(dtype)
    ab[:, side] += 2 * side + 1
    return Pair(
        f"{systems} systems of {rows} rows and {2 * side + 1} bands, {dtype}, SciPy",
        partial(gridstep.solve_banded, (side, side), ab, b),
        partial(scipy.linalg.solve_banded, (side, side), ab, b),
        partial(np.allclose, atol=1e-5 if dtype in ("float32", "complex64") else 1e-12),
    )


def random_graph(vertices: int, degree: int, skew: float = 1) -> Any:
    """With a skew above one, a few vertices have most of the edges."""
    ends = (rng.random((2, vertices * degree)) ** skew * vertices).astype(np.int32)
    weights = 1 + rng.random(vertices * degree)
    return scipy.sparse.csr_array((weights, tuple(ends)), shape=(vertices, vertices))


def grid_graph(rows: int, columns: int) -> Any:
    across, down = (scipy.sparse.eye_array(own, k=1) for own in (columns, rows))
    graph = scipy.sparse.kronsum(across, down, format="csr")
    graph = graph + graph.T
    graph.data = 1 + rng.random(graph.nnz)
    return graph


def _on(job: str, graph: Any) -> str:
    return f"{job} of {graph.shape[0]} vertices and {graph.size} edges, SciPy"


def forest(graph: Any, device: str = "cpu") -> Pair:
    own = partial(gridstep.minimum_spanning_tree, graph, device=device)
    peer = partial(csgraph.minimum_spanning_tree, graph)
    return Pair(_on("forest", graph), own, peer, lambda own, peer: (own != peer).nnz == 0)


def all_pairs(graph: Any, device: str = "cpu") -> Pair:
    own = partial(gridstep.shortest_path, graph, device=device)
    return Pair(_on("all pairs", graph), own, partial(csgraph.shortest_path, graph))


def one_source(graph: Any, device: str = "cpu") -> Pair:
    own = partial(gridstep.shortest_path, graph, indices=0, device=device)
    return Pair(_on("one source", graph), own, partial(csgraph.dijkstra, graph, indices=0))


def alignment(letters: int, paths: bool, part: float = 1) -> Pair:
    """The query is a part of the target, a tenth of it changed. Scores fit parasail's 16 bits."""
    import parasail

    bases = rng.integers(0, 4, letters)
    changed = np.where(rng.random(letters) < 0.1, rng.integers(0, 4, letters), bases)
    query, target = ("".join("ACGT"[base] for base in own) for own in (bases, changed))
    query = query[: math.ceil(part * letters)]
    align = parasail.sw_trace_striped_16 if paths else parasail.sw_striped_16
    matrix = parasail.matrix_create("ACGT", 1, -3)
    return Pair(
        f"alignment of {len(query)} by {letters} bases{', with its path' * paths}, parasail",
        lambda: gridstep.align(
            query, target, match=1, mismatch=-3, gap_open=5, gap_extend=2, paths=paths
        ),
        partial(align, query, target, 5, 2, matrix),
        lambda own, peer: own.score == peer.score,
    )


def knapsack(items: int, most: int = 1000, part: float = 0.25) -> Pair:
    """Weights and profits are uniform up to `most`, and a part of the weight fits."""
    from ortools.algorithms.python.knapsack_solver import KnapsackSolver, SolverType

    weights, profits = rng.integers(1, most + 1, (2, items))
    capacity, lists = int(weights.sum() * part), (profits.tolist(), [weights.tolist()])

    def peer() -> Any:
        solver = KnapsackSolver(SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER, "")
        solver.init(*lists, [capacity])
        return solver.solve()

    own = partial(gridstep.knapsack, weights, profits, capacity)
    name = f"knapsack of {items} items up to {most}, OR-Tools"
    return Pair(name, own, peer, lambda own, peer: own.value == peer)
