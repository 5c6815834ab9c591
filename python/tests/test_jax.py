import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gridstep

jax = pytest.importorskip("jax")


@pytest.fixture
def random(backend, rng):
    return lambda *shape: jax.device_put(rng.random(shape, "f4"), jax.devices(backend)[0])


def test_solves_are_jaxs_inside_and_outside_of_jit(random):
    dl, du = random(4, 9).at[:, 0].set(0), random(4, 9).at[:, -1].set(0)
    operands = dl, random(4, 9) + 3, du, random(4, 9, 2)
    expected, solve = jax.lax.linalg.tridiagonal_solve(*operands), gridstep.solve_tridiagonal
    for form in (solve, jax.jit(solve), jax.vmap(solve)):
        assert_allclose(form(*operands), expected, atol=1e-6)
    assert_allclose(jax.jit(lambda: solve(*operands))(), expected, atol=1e-6)


def test_vmap_gives_what_a_loop_gives(random):
    x, d = random(3, 2, 8), random(8) + 3
    for call in (
        lambda own: gridstep.topk(own, 3).indices,
        lambda own: gridstep.cumsum(gridstep.sort(own), 1),
        gridstep.fft.rfft2,
        lambda own: gridstep.solve_tridiagonal(1, d, own, own),
    ):
        assert_allclose(jax.vmap(call)(x), np.stack([call(own) for own in x]), atol=1e-5)


def test_a_failure_under_jit_is_nan(random):
    x = jax.jit(gridstep.solve_tridiagonal)(0, random(2, 3).at[1, 1].set(0), 0, random(2, 3))
    assert_array_equal(np.isnan(x), [[False] * 3, [True] * 3])


@pytest.mark.filterwarnings("error")
def test_types_of_32_bits_stay_so(random):
    with jax.enable_x64(False):
        x = (9 * random(4, 4)).astype(int)
        assert gridstep.cumsum(x).dtype == gridstep.argsort(x).dtype == np.int32
        assert gridstep.fft.fft(x).dtype == np.complex64
        assert gridstep.solve_tridiagonal([1.0], 3.0, 1, x[0]).dtype == np.float32
        assert gridstep.shortest_path(x).dtype == np.float32


def test_bfloat16(random):
    x = random(40).astype("bfloat16")
    for own in (x, np.asarray(x)):
        assert_array_equal(gridstep.topk(own, 5).values, jax.lax.top_k(x, 5)[0], strict=True)


def test_calls_that_need_values_are_refused_under_jit(random):
    for call in (gridstep.shortest_path, lambda x: gridstep.balance(x[0], 2)):
        with pytest.raises(TypeError, match="outside of jit"):
            jax.jit(call)(random(3, 3))


def test_numbers_stay_weak_and_indices_need_no_gradient(random):
    def step(u, _):
        return gridstep.solve_tridiagonal(-rate, 1 + 2 * rate, -rate, u), None

    rate, u = jax.numpy.asarray(100.0), random(50)
    assert abs(jax.lax.scan(step, u, length=400)[0]).max() < 1e-37
    assert jax.grad(lambda x: x[gridstep.argsort(x)][0])(u).argmax() == u.argmin()


def test_empty_work_stays_on_its_device():
    from jax.experimental.sparse import BCOO

    device = jax.devices("cpu")[-1]
    rows, nothing = (jax.device_put(np.zeros(shape), device) for shape in [(0, 6), (0, 0)])
    edgeless = jax.device_put(BCOO.fromdense(np.zeros((5, 5))), device)
    results = [
        *(jax.jit(call)(rows) for call in (gridstep.sort, gridstep.cumsum, gridstep.fft.rfft)),
        gridstep.solve_tridiagonal(-1, 3 + jax.numpy.ones(6), -1, rows, axis=1),
        gridstep.fft.fftconvolve(jax.numpy.ones((2, 2)), rows),
        jax.jit(gridstep.fft.fftconvolve)(rows, rows),
        gridstep.shortest_path(nothing),
        gridstep.shortest_path(edgeless, indices=0),
        gridstep.minimum_spanning_tree(edgeless).indptr,
    ]
    assert [own.device for own in results] == [device] * len(results)
