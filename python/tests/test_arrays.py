"""Arrays as people really have them."""

import array

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import gridstep

CALLS = {
    "topk": lambda x: gridstep.topk(x, 2).values,
    "argsort": lambda x: gridstep.argsort(x, 0),
    "cumsum": lambda x: gridstep.cumsum(x, 1),
    "rfft2": gridstep.fft.rfft2,
    "tridiagonal": lambda x: gridstep.solve_tridiagonal(x, 9, x, x),
    "banded": lambda x: gridstep.solve_banded((0, 0), x[:1], x),
    "paths": gridstep.shortest_path,
}


def read_only(x):
    x.flags.writeable = False
    return x


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


FORMS = {
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "every other": lambda x: x.repeat(2, 1)[:, ::2],
    "by columns": np.asfortranarray,
    "big-endian": lambda x: x.astype(">f8"),
    "read-only": read_only,
    "unaligned": unaligned,
    "unmasked": lambda x: np.ma.array(x, mask=False),
}


@pytest.mark.parametrize("call", CALLS)
def test_no_form_changes_a_result_or_is_changed(rng, call):
    x = 1 + rng.random((6, 6))
    expected = CALLS[call](x.copy())
    for form in FORMS.values():
        given = form(x.copy())
        assert_array_equal(CALLS[call](given), expected, strict=True)
        assert_array_equal(given, x)


@pytest.mark.parametrize("call", CALLS)
def test_views_of_every_library(kind, rng, call):
    x = 1 + rng.random((7, 13))
    for view in (lambda x: x[1:, 1::2], lambda x: x.reshape(-1)[1:37].reshape(6, 6)):
        given = view(kind.of(x))
        assert_allclose(kind.back(CALLS[call](given)), CALLS[call](view(x)), atol=1e-12)
        assert_array_equal(kind.back(given), view(x))


def test_a_result_outlives_later_calls(kind):
    first = gridstep.sort(kind.of(np.array([2.0, 1.0])), device=kind.device)
    gridstep.sort(kind.of(np.array([9.0, 8.0])), device=kind.device)
    gridstep.release()
    assert_array_equal(kind.back(first), [1, 2])


def test_other_containers_become_numpys():
    class Exported:
        def __dlpack__(self, **options):
            return np.array([3, 1]).__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    for x in ((3, 1), range(3, 0, -2), array.array("i", [3, 1]), Exported()):
        assert gridstep.sort(x).tolist() == [1, 3]


def test_what_would_be_misread_is_refused():
    class OnGpu:
        def __dlpack_device__(self):
            return 2, 0

    refused = {
        "filled": np.ma.array([1, 2], mask=[0, 1]),
        "toarray": scipy.sparse.eye_array(2),
        "from_dlpack": OnGpu(),
        "list": {1, 2},
    }
    for remedy, x in refused.items():
        with pytest.raises(TypeError, match=remedy):
            gridstep.sort(x)


def test_devices_are_named(wgpu, rng):
    x = rng.random(3000, np.float32)
    named = next(own for own in gridstep.devices() if own.backend == "wgpu")
    for device in ("wgpu", named, "auto"):
        assert_array_equal(gridstep.argsort(x, device=device), np.argsort(x, stable=True))
    for device in ("tpu", "cpu:1", "wgpu:99", "cuda:x", 0):
        with pytest.raises(ValueError, match="backend"):
            gridstep.sort(x, device=device)
