import functools

import pytest

import gridstep

torch = pytest.importorskip("torch")
from torch.autograd import forward_ad, gradcheck, gradgradcheck


@pytest.fixture
def leaf(backend):
    torch.manual_seed(26)

    def make(*shape, dtype=torch.float64):
        return torch.rand(shape, dtype=dtype, device=backend, requires_grad=True)

    return make


ROW_CALLS = {
    "topk": lambda x: gridstep.topk(x, 2, 0).values,
    "smallest": lambda x: gridstep.topk(x, 3, largest=False).values,
    "sort": lambda x: gridstep.sort(x, descending=True),
    "sort with indices": lambda x: gridstep.sort(x, 0, return_indices=True).values,
    "cumsum": lambda x: gridstep.cumsum(x, 0),
    "fft": lambda x: gridstep.fft.fft(x, 6, norm="ortho"),
    "ifft2": gridstep.fft.ifft2,
    "rfftn": lambda x: gridstep.fft.rfftn(x, axes=(1, 0)),
    "odd rfft": gridstep.fft.rfft,
    "irfft2": lambda x: gridstep.fft.irfft2(x * (1 + 2j)),
    "odd irfft": lambda x: gridstep.fft.irfft(x * (1 + 2j), 5, 0),
}


@pytest.mark.parametrize("call", ROW_CALLS)
def test_gradients_of_rows(leaf, call):
    x = leaf(4, 5)
    assert gradcheck(ROW_CALLS[call], x)
    assert gradgradcheck(ROW_CALLS[call], x, fast_mode=True)


@pytest.mark.parametrize(
    ("shapes", "options", "dtype"),
    [
        ([(2, 4)] * 3 + [(2, 4, 2)], {}, torch.float64),
        ([(3,), (), (4, 1), (4, 2)], {"axis": 0}, torch.float64),
        ([(2, 4)] * 4, {"periodic": True}, torch.complex128),
    ],
)
def test_gradients_of_tridiagonal_systems(leaf, shapes, options, dtype):
    def solve(dl, d, du, b):
        return gridstep.solve_tridiagonal(dl, d + 4, du, b, **options)

    operands = [leaf(*shape, dtype=dtype) for shape in shapes]
    assert gradcheck(solve, operands)
    assert gradgradcheck(solve, operands, fast_mode=True)


@pytest.mark.parametrize(
    ("bands", "shapes", "dtype"),
    [((2, 1), [(4, 5), (2, 5, 2)], torch.float64), ((1, 1), [(2, 3, 4), (4,)], torch.complex128)],
)
def test_gradients_of_banded_systems(leaf, bands, shapes, dtype):
    ab, b = (leaf(*shape, dtype=dtype) for shape in shapes)
    ab.data[..., bands[1], :] += 5
    solve = functools.partial(gridstep.solve_banded, bands)
    assert gradcheck(solve, (ab, b))
    assert gradgradcheck(solve, (ab, b), fast_mode=True)


def model(x):
    smooth = gridstep.solve_tridiagonal(-1, x + 3, -1, x)
    ab = torch.stack([x[0], x[1] + 4, x[0]])
    solved = gridstep.solve_banded((1, 1), ab, smooth.T)
    values, indices = gridstep.topk(solved, 2, 0)
    spectrum = torch.view_as_real(gridstep.fft.rfft(gridstep.sort(x)))
    return (values * indices).sum() + gridstep.cumsum(spectrum).sum() + gridstep.argsort(x)[0, 0]


@pytest.mark.parametrize("compiler", ["inductor", "aot_eager"])
def test_a_compiled_model_has_one_graph_and_the_same_gradients(leaf, compiler):
    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, backend=compiler)
    for length in (6,) if compiler == "inductor" else (6, 7, 9):
        x = leaf(3, length)
        results = [own(x) for own in (compiled, model)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(own, x) for own in results))


def test_a_compiled_solve_still_raises(leaf):
    solve = torch.compile(gridstep.solve_tridiagonal, fullgraph=True, backend="aot_eager")
    with pytest.raises(gridstep.LinAlgError):
        solve(*[leaf(3).detach() * 0] * 4)


def test_operators_keep_pytorchs_rules(leaf):
    x = leaf(3, 5)
    gridstep.sort(x)
    operators = torch.ops.gridstep
    torch.library.opcheck(operators.select, (x, 2, True, True, None))
    torch.library.opcheck(operators.transform, (x, [1], 5, False, None))
    layout = 1, False, False, False, True, None
    torch.library.opcheck(operators.solve_tridiagonal, (x, leaf(1), x, x, *layout))


def test_bfloat16_and_pending_conjugations(leaf):
    x = leaf(2, 33).detach()
    half = x.bfloat16()
    assert gridstep.topk(half, 5).values.equal(half.topk(5).values)
    lazy = torch.complex(x, x.flip(0)).conj()
    torch.testing.assert_close(gridstep.fft.fft(lazy), torch.fft.fft(lazy))
    assert gridstep.sort(lazy.imag[:1, :1]).equal(lazy.imag[:1, :1])


def test_other_tensors_are_refused():
    x = torch.ones(3)
    with pytest.raises(TypeError, match="to_dense"):
        gridstep.sort(x.to_sparse())
    with pytest.raises(TypeError, match="on the CPU"):
        gridstep.sort(x.to("meta"))
    with pytest.raises(TypeError, match="PyTorch and JAX"):
        gridstep.solve_tridiagonal(x, pytest.importorskip("jax.numpy").ones(3), x, x)


@pytest.mark.filterwarnings("error:There is a performance drop")
def test_functional_transforms(leaf):
    x, d = leaf(3, 2, 5).detach(), leaf(5).detach() + 3
    ab = torch.stack([d - 3, d, d - 3])
    for call in (
        lambda own: gridstep.topk(own, 2).values,
        lambda own: gridstep.cumsum(gridstep.sort(own), 0),
        lambda own: gridstep.fft.rfft2(own, (3, 4)).abs(),
        lambda own: gridstep.solve_tridiagonal(own[0, 1:], d, own, own[1], axis=1),
        lambda own: gridstep.solve_banded((1, 1), ab * own[0, 0], own[..., None]),
    ):
        torch.testing.assert_close(torch.vmap(call)(x), torch.stack([call(own) for own in x]))
        jacobian = torch.autograd.functional.jacobian(call, x[0])
        torch.testing.assert_close(torch.func.jacrev(call)(x[0]), jacobian)
        with pytest.raises(NotImplementedError, match="forward mode"):
            torch.func.jvp(call, (x[0],), (x[1],))
        with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward mode"):
            call(forward_ad.make_dual(x[0], x[1]))


def test_gradients_that_ordinary_training_meets(leaf):
    x, d = leaf(2, 3), leaf()
    values = gridstep.topk(x, 1).values
    values /= 2
    assert torch.autograd.grad(values.sum(), x)[0].sum() == 1

    b = x.detach().float()
    tiny = torch.full_like(b, 1e-44)
    assert torch.autograd.grad(gridstep.solve_tridiagonal(-1, d + 3, -1, b, axis=1), d, tiny)[0] < 1
    b[1, 1] = torch.nan
    y, status = gridstep.solve_tridiagonal(-1, d + 3, -1, b, axis=1, return_status=True)
    assert y.dtype == torch.float32
    alone = gridstep.solve_tridiagonal(-1, d + 3, -1, b[0])
    torch.testing.assert_close(
        *(torch.autograd.grad(own.sum(), d) for own in (y[status == 0], alone))
    )
    assert not gridstep.shortest_path(leaf(3, 3)).requires_grad


def test_a_convolution_compiles(leaf):
    compiled = torch.compile(gridstep.fft.fftconvolve, fullgraph=True, backend="aot_eager")
    for length in (9, 20):
        pair = leaf(length), leaf(3)
        torch.testing.assert_close(compiled(*pair), gridstep.fft.fftconvolve(*pair))
