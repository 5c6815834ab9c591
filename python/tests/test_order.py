import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal

import gridstep

SHAPES = arrays.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=6)
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def descending_order(x, axis=-1):
    flipped = np.argsort(np.flip(x, axis), axis, stable=True)
    return np.flip(x.shape[axis] - 1 - flipped, axis)


@given(
    x=arrays.arrays("f4", SHAPES, elements=st.floats(width=32, allow_subnormal=False)),
    data=st.data(),
)
def test_sorts_and_selections_are_numpys_stable_ones(kind, x, data):
    axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
    k = data.draw(st.integers(0, x.shape[axis]))
    order = np.argsort(x, axis, stable=True)
    assert_array_equal(kind.call(gridstep.argsort, x, axis), order)
    assert_array_equal(kind.call(gridstep.sort, x, axis), np.sort(x, axis), strict=True)
    for largest, whole in [(True, descending_order(x, axis)), (False, order)]:
        values, indices = kind.call(gridstep.topk, x, k, axis, largest)
        assert_array_equal(indices, whole.take(range(k), axis))
        assert_array_equal(values, np.take_along_axis(x, indices, axis), strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_gives_what_numpy_gives(kind, rng, dtype):
    x = rng.integers(0 if dtype[0] in "u?" else -4, 4, (3, 21)).astype(dtype)
    if dtype[0] == "c":
        x += 1j * rng.integers(0, 2, x.shape)
    values, indices = kind.call(gridstep.sort, x, return_indices=True)
    assert_array_equal(values, np.sort(x), strict=True)
    assert_array_equal(indices, np.argsort(x, stable=True))
    assert indices.dtype == (np.int32 if "jax" in kind.name else np.int64)
    assert_array_equal(kind.call(gridstep.topk, x, 5)[0], np.sort(x)[:, :-6:-1], strict=True)
    sums = np.cumsum(x, 1, np.int64 if "torch" in kind.name and dtype[0] == "u" else None)
    assert_array_equal(kind.call(gridstep.cumsum, x, 1), sums, strict=True)


@pytest.mark.parametrize(("shape", "k"), [((128_256,), 50), ((40, 9_000), 50), ((300_000,), 2048)])
def test_long_rows(kind, rng, shape, k):
    x = rng.integers(0, 50_000, shape).astype("f4")
    order = descending_order(x)
    values, indices = kind.call(gridstep.topk, x, k)
    assert_array_equal(indices, order[..., :k])
    assert_array_equal(values, np.take_along_axis(x, indices, -1))
    assert_array_equal(np.sort(kind.call(gridstep.topk, x, k, sorted=False)[1]), np.sort(indices))
    assert_array_equal(kind.call(gridstep.argsort, x, descending=True), order)


@pytest.mark.parametrize("shape", [(1, 100_003), (3, 40_001), (700, 1_500), (50_000, 3), (0, 4)])
def test_each_row_is_summed_by_itself(kind, rng, shape):
    x = rng.integers(-99, 99, shape)
    for axis in (None, 0, 1):
        assert_array_equal(kind.call(gridstep.cumsum, x, axis), np.cumsum(x, axis))
    assert_allclose(kind.call(gridstep.cumsum, x / 7, 1), np.cumsum(x / 7, 1), atol=1e-8)


def test_sums_keep_infinities_and_wrap_as_numpys_do():
    x = np.ones((2, 5000))
    x[0, 7], x[0, 4000] = np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        assert_array_equal(gridstep.cumsum(x, 1), np.cumsum(x, 1))
    assert_array_equal(gridstep.cumsum([1j, complex(0, np.inf)]), [1j, complex(0, np.inf)])
    for dtype in ("i1", "?", "f4"):
        assert_array_equal(
            gridstep.cumsum([0, 100, 100], dtype=dtype),
            np.cumsum([0, 100, 100], dtype=dtype),
            strict=True,
        )
    assert_array_equal(gridstep.cumsum(3), [3])


def test_missing_values_come_last_as_in_numpy():
    nan = np.nan
    numbers = np.array(
        [complex(nan, nan), complex(nan, 1), complex(0, nan), 5, complex(nan, 0), 1j]
    )
    dates = np.array(["2001-05-01", "NaT", "1960-01-01"], "M8[D]")
    for x in (numbers, dates, dates - dates[0], dates.astype(">M8[D]")):
        assert_array_equal(gridstep.argsort(x), np.argsort(x, stable=True))
        assert_array_equal(gridstep.sort(x), np.sort(x))
        order = gridstep.argsort(x, descending=True)
        assert_array_equal(x[order], gridstep.sort(x, descending=True))
        assert order.tolist() == ([3, 5, 2, 1, 4, 0] if x is numbers else [0, 2, 1])
        assert_array_equal(gridstep.topk(x, 2, largest=False).values, np.sort(x)[:2])


def test_a_descending_sort_puts_nan_where_the_callers_library_does(kind):
    x = np.array([1, np.nan, 2, 1])
    order = [1, 2, 0, 3] if kind.name.startswith(("torch", "jax")) else [2, 0, 3, 1]
    values, indices = kind.call(gridstep.sort, x, descending=True, return_indices=True)
    assert indices.tolist() == order
    assert_array_equal(values, x[order])


def test_bad_arguments_name_a_remedy():
    with pytest.raises(ValueError, match="k must be from 0 to 2"):
        gridstep.topk([1, 2], 3)
    with pytest.raises(np.exceptions.AxisError):
        gridstep.sort([1, 2], axis=1)
    with pytest.raises(TypeError, match="dim or axis"):
        gridstep.topk([[1]], 1, 0, axis=1)
    with pytest.raises(ValueError, match="descending="):
        gridstep.sort([1, 2], -1, True)
    for x in (["a"], [None], np.ones(2, np.longdouble)):
        for function in (gridstep.sort, gridstep.cumsum):
            with pytest.raises(TypeError, match="convert them"):
                function(x)
