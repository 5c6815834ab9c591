import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csgraph

import gridstep


@st.composite
def graphs(draw):
    rng, vertices = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(1, 20))
    has_edge = rng.random((vertices, vertices)) < draw(st.sampled_from([0.3, 0.1, 1, 0]))
    return rng.integers(1, 9, has_edge.shape) / 4 * has_edge


def dense(kind, matrix):
    if kind.name.startswith("jax"):
        # JAX's own `todense` of no entries is on its default device.
        for part in (matrix.data, matrix.indices, matrix.indptr):
            kind.back(part)
        return np.asarray(matrix.todense())
    for name in ("to_dense", "toarray"):
        if hasattr(matrix, name):
            return kind.back(getattr(matrix, name)())
    raise AssertionError("the result is not sparse")


def sparse(kind, matrix):
    own = kind.of(matrix)
    if "torch" in kind.name:
        return own.to_sparse()
    if "cupy" in kind.name:
        return pytest.importorskip("cupyx.scipy.sparse").csr_matrix(own)
    if "jax" in kind.name:
        return pytest.importorskip("jax.experimental.sparse").BCOO.fromdense(own)
    return scipy.sparse.coo_array(own)


@given(matrix=graphs())
def test_forests_are_scipys(kind, matrix):
    forest = gridstep.minimum_spanning_tree(kind.of(matrix), device=kind.device)
    assert_array_equal(dense(kind, forest), csgraph.minimum_spanning_tree(matrix).toarray())


@given(
    matrix=graphs(),
    method=st.sampled_from(["auto", "FW", "D"]),
    directed=st.booleans(),
    unweighted=st.booleans(),
    indices=st.sampled_from([None, 0, [-1, 0], [[0], [0]]]),
)
def test_paths_are_as_short_as_scipys(kind, matrix, method, directed, unweighted, indices):
    options = {"directed": directed, "unweighted": unweighted, "indices": indices}
    expected = csgraph.shortest_path(matrix, "D", **options)
    assert_array_equal(kind.call(gridstep.shortest_path, matrix, method, **options), expected)

    both = kind.call(gridstep.shortest_path, matrix, method, return_predecessors=True, **options)
    assert_array_equal(both[0], expected, strict=True)
    weights = np.where(matrix == 0, np.inf, 1 if unweighted else matrix)
    weights = weights if directed else np.minimum(weights, weights.T)
    for lengths, before in zip(*(own.reshape(-1, len(matrix)) for own in both), strict=True):
        assert_array_equal(before == -9999, np.isinf(lengths) | (lengths == 0))
        (reached,) = np.where(before >= 0)
        steps = weights[before[reached], reached]
        assert_array_equal(lengths[before[reached]] + steps, lengths[reached])


def test_each_librarys_sparse_matrices(kind, rng):
    matrix = rng.random((300, 300)) * (rng.random((300, 300)) < 0.02)
    graph, options = sparse(kind, matrix), {"device": kind.device}
    forest = dense(kind, gridstep.minimum_spanning_tree(graph, **options))
    assert_array_equal(forest, csgraph.minimum_spanning_tree(matrix).toarray())
    for method in ("FW", "D"):
        lengths = kind.back(gridstep.shortest_path(graph, method, **options))
        assert_allclose(lengths, csgraph.shortest_path(matrix))


def test_what_counts_as_an_edge():
    def first_row(graph):
        rows = [gridstep.shortest_path(graph, method)[0].tolist() for method in ("FW", "D")]
        assert rows[0] == rows[1]
        return rows[0]

    inf = np.inf
    assert first_row([[0, np.nan, inf, 1e-12], *[[0] * 4] * 3]) == [0, inf, inf, 1e-12]
    assert first_row(np.ma.array([[1, 0, 5]] * 3, mask=[[0, 0, 1]] * 3)) == [0, 0, inf]
    repeated = scipy.sparse.csr_matrix(([2, 0, 3], [2, 1, 2], [0, 3, 3, 3]), (3, 3))
    assert first_row(repeated) == [0, 0, 2]
    assert repeated.nnz == 3
    forest = gridstep.minimum_spanning_tree(repeated)
    assert (type(forest), forest.data.tolist()) == (scipy.sparse.csr_matrix, [2, 0])
    assert first_row(scipy.sparse.bsr_array([[0, 0], [4, 0]], blocksize=(2, 2))) == [0, inf]
    assert gridstep.shortest_path(np.ones((0, 0))).shape == (0, 0)
    assert gridstep.minimum_spanning_tree(np.ones((0, 0))).shape == (0, 0)


@pytest.mark.parametrize("method", ["FW", "BF"])
def test_negative_weights(kind, method):
    matrix = np.array([[0, 5, 2], [0, 0, 0], [0, -1, 0.0]])
    assert kind.call(gridstep.shortest_path, matrix, method)[0].tolist() == [0, 1, 2]
    error = ValueError if "jax" in kind.name else csgraph.NegativeCycleError
    with pytest.raises(error, match="cycle of negative weight"):
        kind.call(gridstep.shortest_path, matrix, method, directed=False)


def test_bad_graphs_are_refused():
    with_nan = scipy.sparse.csr_array([[0, np.nan], [0, 0]])
    for call, text in [
        (lambda: gridstep.minimum_spanning_tree(np.ones((2, 3))), "square"),
        (lambda: gridstep.minimum_spanning_tree(with_nan), "NaN"),
        (lambda: gridstep.shortest_path(with_nan, "D"), "NaN"),
        (lambda: gridstep.shortest_path(with_nan, "FW"), "NaN"),
        (lambda: gridstep.shortest_path(np.ones((2, 2)), indices=2), "from -2 to 1"),
    ]:
        with pytest.raises(ValueError, match=text):
            call()
    with pytest.raises(MemoryError):
        gridstep.shortest_path(scipy.sparse.eye_array(3_000_000))
