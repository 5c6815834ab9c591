import warnings

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gridstep
from gridstep import Status

SEEDS = st.integers(0, 2**32)


def numbers(rng, shape, dtype="f8"):
    values = rng.uniform(-1, 1, shape)
    return (values + 1j * rng.uniform(-1, 1, shape) if dtype[0] == "c" else values).astype(dtype)


def residual(dl, d, du, b, x, axis, periodic):
    dl, d, du, b = (np.moveaxis(np.broadcast_to(own, x.shape), axis, 0) for own in (dl, d, du, b))
    x = np.moveaxis(x, axis, 0)
    below, above = dl * np.roll(x, 1, 0), du * np.roll(x, -1, 0)
    if not periodic:
        below[0] = above[-1] = 0
    return np.abs(below + d * x + above - b).max(initial=0) / max(np.abs(x).max(initial=0), 1)


@pytest.mark.parametrize(("below", "above", "dtype"), [(1, 1, "c16"), (2, 1, "f8"), (0, 2, "f8")])
@given(seed=SEEDS, rows=st.integers(1, 9), batch=st.sampled_from([(), (3,), (2, 3)]))
def test_banded_systems_are_scipys(kind, below, above, dtype, seed, rows, batch):
    rng = np.random.default_rng(seed)
    ab = numbers(rng, (*batch, below + above + 1, rows), dtype)
    ab[..., above, :] += 2
    for shape in [(rows,), (rows, 2), (*batch, rows, 1), (2, *[1] * len(batch), rows, 2)]:
        b = numbers(rng, shape)
        x = kind.call(gridstep.solve_banded, (below, above), ab, b)
        expected = scipy.linalg.solve_banded((below, above), ab, b.astype(dtype))
        assert_allclose(x, expected, atol=1e-9, strict=True)


@given(seed=SEEDS, shape=st.lists(st.integers(1, 5), min_size=1, max_size=4), data=st.data())
def test_tridiagonal_systems_lie_along_any_axis_and_broadcast(kind, seed, shape, data):
    rng, axis = np.random.default_rng(seed), data.draw(st.integers(-len(shape), len(shape) - 1))
    periodic, b = data.draw(st.booleans()), numbers(rng, shape)
    dl, d, du = (numbers(rng, [rng.choice([1, own]) for own in shape]) for _ in range(3))
    x = kind.call(gridstep.solve_tridiagonal, dl, d + 4, du, b, axis=axis, periodic=periodic)
    assert x.shape == b.shape
    assert residual(dl, d + 4, du, b, x, axis, periodic) < 1e-14


def test_shapes_without_an_axis_are_jaxs(kind, rng):
    dl, d, du = numbers(rng, (3, 5, 5), "f4")
    b, d = numbers(rng, (5, 5, 5), "f4"), d + 4
    columns = [own[..., None] for own in (dl, d, du)]
    x = kind.call(gridstep.solve_tridiagonal, dl, d, du, b)
    assert x.dtype == np.float32
    assert residual(*columns, b, x, 1, False) < 1e-5
    for bands, rhs, expected in [
        ((dl, d, du), b[..., 0], x[..., 0]),
        ((dl[0], d[0], du[0]), b[0], x[0]),
        ((dl[:, 1:], d, du[:, :-1]), b, x),
    ]:
        assert_allclose(kind.call(gridstep.solve_tridiagonal, *bands, rhs), expected, atol=1e-5)


def test_many_systems_and_one_long_one_that_need_pivoting(kind, rng):
    for shape in [(300, 256), (100_000,)]:
        dl, d, du, b = numbers(rng, (4, *shape))
        x, status = kind.call(gridstep.solve_tridiagonal, dl, d, du, b, return_status=True)
        assert status.shape == shape[:-1]
        assert (status < Status.FAILED).all()
        assert residual(dl, d, du, b, x, -1, False) < 1e-13


def test_a_singular_system_raises_and_an_ill_conditioned_one_warns(kind):
    d = np.array([[2, 2], [1, 1 + 2e-15], [1, 1], [2, np.nan]])
    b = np.array([[3.0, 3.0], [1, 2], [1, 2], [1, 1]])
    with pytest.raises(np.linalg.LinAlgError, match=r"system \[2\], the first of 2 among 4"):
        kind.call(gridstep.solve_tridiagonal, 1, d, 1, b)
    with pytest.warns(gridstep.LinAlgWarning, match=r"system \[1\]") as caught:
        gridstep.solve_tridiagonal(1, kind.of(d[:2]), 1, b[:2], device=kind.device)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        x, status = kind.call(gridstep.solve_tridiagonal, 1, d, 1, b, return_status=True)
        assert_allclose(kind.call(gridstep.solve_tridiagonal, 1, d[[0] * 4], 1, b)[0], [1, 1])
    assert status.tolist() == [Status.SOLVED, Status.ILL_CONDITIONED, Status.FAILED, Status.FAILED]
    assert_array_equal(np.isnan(x).all(1), [False, False, True, True])


def test_empty_batches_and_systems(kind):
    for shape in [(0, 4), (3, 0)]:
        empty = np.ones(shape)
        x, status = kind.call(gridstep.solve_tridiagonal, *[empty] * 4, return_status=True)
        assert (x.shape, status.tolist()) == (shape, [0] * shape[0])
    assert kind.call(gridstep.solve_banded, (1, 1), np.ones((3, 0)), np.ones(0)).shape == (0,)


def test_dtypes_are_promoted():
    def solved(d, b):
        return gridstep.solve_tridiagonal(0.5, d, 0.5, b).dtype

    single = np.ones(3, "f4")
    assert solved(4 * single, single.astype("f2")) == np.float32
    assert solved(4j, single) == np.complex64
    assert solved(4, [1, 2]) == solved([4.0] * 3, single) == np.float64


def test_bad_shapes_name_a_remedy():
    with pytest.raises(ValueError, match=r"b\[\.\.\., None\]"):
        gridstep.solve_banded((1, 1), np.ones((2, 3, 5)), np.ones((2, 5)))
    with pytest.raises(ValueError, match="l \\+ u \\+ 1"):
        gridstep.solve_banded((1, 2), np.ones((3, 5)), np.ones(5))
    with pytest.raises(ValueError, match="wider bands"):
        gridstep.solve_banded((5, 0), np.ones((6, 9)), np.ones(9))
    with pytest.raises(ValueError, match="axis="):
        gridstep.solve_tridiagonal(1, np.ones(5), 1, np.ones((2, 5)))
    with pytest.raises(ValueError, match="give axis="):
        gridstep.solve_tridiagonal(1, 3, 1, np.ones((5, 5)))
    with pytest.raises(ValueError, match="do not broadcast"):
        gridstep.solve_tridiagonal(1, np.ones((3, 5)), 1, np.ones((2, 5)))
    with pytest.raises(ValueError, match="dl has 4 rows"):
        gridstep.solve_tridiagonal(np.ones(4), 9, 1, np.ones(5), periodic=True)


def test_a_solution_may_decay_to_zero(kind):
    squares = np.linspace(0, 12, 200) ** 2
    b = np.exp(-np.add.outer(squares, squares)).astype("f4")
    for diagonal in (3, 1.5):
        ab = np.float32([[-1], [diagonal], [-1]]).repeat(200, 1)
        expected = scipy.linalg.solve_banded((1, 1), ab, b)
        errors = abs(kind.call(gridstep.solve_banded, (1, 1), ab, b) - expected)
        assert (errors.max(0) <= 1e-3 * abs(expected).max(0) + 1e-41).all()
