"""Work goes on the caller's current stream, and neither side waits for the other."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gridstep

pytestmark = pytest.mark.usefixtures("cuda")

LENGTH = 1 << 18
DELAY_CYCLES = 400_000_000
CALLS = {
    "topk": lambda x: gridstep.topk(x, 100).values,
    "sort": gridstep.sort,
    "cumsum": gridstep.cumsum,
    "rfft": gridstep.fft.rfft,
    "solve": lambda x: gridstep.solve_tridiagonal(x, x + 3, x, x, return_status=True)[0],
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_pytorchs_side_stream(call):
    torch = pytest.importorskip("torch")
    values, side = torch.rand(LENGTH, device="cuda"), torch.cuda.Stream()
    x, expected = torch.zeros_like(values), call(values) * 2
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        call(x) * 2
        torch.cuda._sleep(DELAY_CYCLES)
        x.copy_(values)
        result = call(x) * 2
        x.zero_()
        assert not side.query()
        assert result.equal(expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize(
    "options", [{"non_blocking": True}, {"ptds": True}], ids=["own", "thread's"]
)
def test_cupys_side_streams(call, options):
    cupy = pytest.importorskip("cupy")
    delay = cupy.RawKernel(
        'extern "C" __global__ void delay() { long long start = clock64();'
        f" while (clock64() - start < {DELAY_CYCLES}); }}",
        "delay",
    )
    delay.compile()
    values = cupy.asarray(np.random.default_rng(26).random(LENGTH, "f4"))
    x, expected = cupy.zeros_like(values), (call(values) * 2).get()
    with cupy.cuda.Stream(**options) as side:
        call(x) * 2
        delay((1,), (1,), ())
        x[:] = values
        result = call(x) * 2
        x.fill(0)
        assert not side.done
        assert_array_equal(result.get(), expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_jaxs_own_stream(call):
    jax = pytest.importorskip("jax")

    @jax.jit
    def slow(matrix):
        for _ in range(40):
            matrix = jax.numpy.sin(matrix @ matrix)
        return abs(matrix.reshape(-1)[:LENGTH])

    matrix = jax.random.uniform(jax.random.key(26), (8192, 8192), "float32")
    expected = np.asarray(call(slow(matrix).block_until_ready()) * 2)
    result = call(slow(matrix)) * 2
    assert not result.is_ready()
    assert_array_equal(result, expected)


def test_an_input_is_not_copied():
    torch = pytest.importorskip("torch")
    x = torch.rand(1 << 24, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    gridstep.topk(x, 10)
    assert torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated() < x.nbytes / 100


def test_many_short_lived_streams():
    cupy = pytest.importorskip("cupy")
    for nth in range(150):
        with cupy.cuda.Stream(non_blocking=True):
            assert gridstep.sort(cupy.array([nth, -1], "f4")).tolist() == [-1, nth]


def test_a_capture_and_another_device_are_refused():
    torch = pytest.importorskip("torch")
    x = torch.rand(9, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()), pytest.raises(ValueError, match="captured"):
        gridstep.sort(x + 1)
    with pytest.raises(ValueError, match="stay there"):
        gridstep.sort(x, device="cpu")
    with pytest.raises(ValueError, match="different devices"):
        gridstep.solve_tridiagonal(x, x.cpu(), x, x)
    compiled = torch.compile(lambda own: gridstep.sort(own * 2) + 1, mode="reduce-overhead")
    for _ in range(4):
        assert compiled(x).equal(x.sort().values * 2 + 1)
