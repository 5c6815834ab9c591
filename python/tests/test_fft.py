import numpy as np
import pytest
import scipy.fft
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gridstep

SHAPES = st.lists(st.integers(2, 9), min_size=2, max_size=3)
NORMS = st.sampled_from([None, "backward", "ortho", "forward"])
PREFIXES = st.sampled_from(["", "i", "r", "ir"])


def points(shape, prefix):
    real, imag = np.random.default_rng(shape).standard_normal((2, *shape))
    return real if prefix == "r" else real + 1j * imag


def compare(kind, name, x, **options):
    expected = getattr(scipy.fft, name)(x, **options)
    result = kind.call(getattr(gridstep.fft, name), x, **options)
    assert_allclose(result, expected, atol=1e-12, strict=True)


@given(shape=SHAPES, prefix=PREFIXES, norm=NORMS, n=st.none() | st.integers(1, 20), data=st.data())
def test_transforms_along_one_axis_are_scipys(kind, shape, prefix, norm, n, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    compare(kind, f"{prefix}fft", points(shape, prefix), n=n, axis=axis, norm=norm)


@given(shape=SHAPES, prefix=PREFIXES, norm=NORMS, data=st.data())
def test_transforms_along_several_axes_are_scipys(kind, shape, prefix, norm, data):
    x, axes = points(shape, prefix), data.draw(st.permutations(range(len(shape))))[:2]
    lens = data.draw(st.lists(st.sampled_from([-1, 1, 4, 7]), min_size=2, max_size=2))
    for options in ({}, {"s": lens}, {"axes": axes}, {"s": lens, "axes": axes}):
        compare(kind, f"{prefix}fft{data.draw(st.sampled_from('2n'))}", x, norm=norm, **options)


@pytest.mark.parametrize("dtype", ["?", "i2", "i8", "f2", "f4", "c8"])
def test_precision_follows_the_dtype(dtype):
    x = np.arange(16).astype(dtype)
    for name in ("fft", "irfft"):
        expected = getattr(scipy.fft, name)(x)
        assert_allclose(getattr(gridstep.fft, name)(x), expected, atol=1e-4, strict=True)


def test_long_lengths_and_empty_batches(kind, rng):
    x = rng.standard_normal(70_001)
    assert_allclose(kind.call(gridstep.fft.rfft, x), scipy.fft.rfft(x), atol=1e-9)
    compare(kind, "rfft", np.ones((0, 6)))
    compare(kind, "fft", np.ones((2, 0)), n=3)


@given(one=SHAPES, mode=st.sampled_from(["full", "same", "valid"]), data=st.data())
def test_convolution_is_scipys(kind, one, mode, data):
    other = [data.draw(st.integers(1, own)) for own in one]
    axes = data.draw(st.sampled_from([None, -1]))
    other = other if axes is None else [1] * (len(one) - 1) + other[-1:]
    pair = data.draw(st.permutations([points(one, "r"), points(other, data.draw(PREFIXES))]))
    expected = scipy.signal.fftconvolve(*pair, mode, axes)
    result = kind.call(gridstep.fft.fftconvolve, *pair, mode, axes)
    assert_allclose(result, expected, atol=1e-12, strict=True)


def test_it_is_a_backend_of_scipy(rng):
    x = rng.standard_normal((4, 8))
    expected = scipy.fft.ifftn(x, norm="ortho"), scipy.signal.fftconvolve(x, x), scipy.fft.dct(x)
    with scipy.fft.set_backend(gridstep.fft, only=True):
        assert_allclose(scipy.fft.ifftn(x=x, norm="ortho", workers=2, plan=None), expected[0])
        assert_allclose(scipy.signal.fftconvolve(x, x), expected[1], atol=1e-12)
        with pytest.raises(NotImplementedError):
            scipy.fft.dct(x)
    with scipy.fft.set_backend(gridstep.fft):
        assert_allclose(scipy.fft.dct(x), expected[2])
        assert scipy.fft.fft(x.astype("g")).dtype == np.clongdouble


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda: gridstep.fft.fft([])),
        (ValueError, lambda: gridstep.fft.irfft([1])),
        (ValueError, lambda: gridstep.fft.fft([1], n=2**40)),
        (ValueError, lambda: gridstep.fft.fft([1], norm="unit")),
        (ValueError, lambda: gridstep.fft.fftn([[1]], axes=(0, -2))),
        (ValueError, lambda: gridstep.fft.fftn([[1]], s=(2,), axes=(0, 1))),
        (ValueError, lambda: gridstep.fft.fftconvolve(np.ones((2, 3)), np.ones((3, 2)), "valid")),
        (TypeError, lambda: gridstep.fft.rfft([1j])),
    ],
)
def test_bad_arguments_are_refused(error, call):
    with pytest.raises(error):
        call()
