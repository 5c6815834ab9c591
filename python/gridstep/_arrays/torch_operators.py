"""Each primitive as a custom operator of PyTorch, with the shapes of its results and its gradient.

Gradients are made of such operators too, so they have gradients themselves.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _primitives as primitives
from .._status import Status
from .base import Library

_Arguments: TypeAlias = SimpleNamespace
"""Those of a call, by the names in its schema, and its ``results``."""

_FUNCTIONS: dict[str, Any] = {}
"""By name, each operator inside an ``autograd.Function``."""


class _Rules(NamedTuple):
    parameters: str
    """As in a schema. Tensors come first."""
    results: int
    fake: Callable[[_Arguments], Any]
    batch: Callable[[_Arguments], None]
    """Changes the arguments to those of one call for a batch, which each tensor has in front."""
    gradients: Callable[[_Arguments, Tensor], list[Tensor]] | None = None
    """One for each tensor, from that of the first result."""
    needed: slice = slice(0)
    """The results that those need."""


def is_transformed() -> bool:
    """Whether ``torch.func`` or forward mode is at work."""
    return torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0


def call_operator(name: str, *values: Any) -> Any:
    # The first refuses an operator's own gradients, and the second would take them for zero.
    if not torch.compiler.is_dynamo_compiling() and is_transformed():
        return _FUNCTIONS[name].apply(*values)
    return getattr(torch.ops.gridstep, name)(*values)


def define_operators(library: Library) -> None:
    rows, solving = "Tensor x, bool descending", "bool adjoint, bool checks"
    selecting = "Tensor x, SymInt k, bool largest, bool ordered"
    transforming = "Tensor x, int[] axes, SymInt real_len, bool inverse"
    tridiagonal = "Tensor dl, Tensor d, Tensor du, Tensor b, int axis, bool columns, bool periodic"
    banded = "Tensor ab, Tensor b, int below, int above"
    indices, both = slice(1, 2), slice(2)
    all_rules: dict[Callable[..., Any], _Rules] = {
        primitives.select: _Rules(selecting, 2, _ranked, _as_given, _scattered, indices),
        primitives.sort_with_indices: _Rules(rows, 2, _ranked, _as_given, _scattered, indices),
        primitives.sort: _Rules(rows, 1, _like_input, _as_given, _unsorted),
        primitives.argsort: _Rules(rows, 1, lambda own: _ranked(own)[1], _as_given),
        primitives.cumsum: _Rules("Tensor x", 1, _like_input, _as_given, _suffix_sums),
        primitives.transform: _Rules(transforming, 1, _transformed, _later_axes, _adjoint),
        primitives.solve_tridiagonal: _Rules(
            f"{tridiagonal}, {solving}", 2, _solved, _whole_bands, _of_tridiagonal, both
        ),
        primitives.solve_banded: _Rules(
            f"{banded}, {solving}", 2, _solved, _all_matrices, _of_banded, both
        ),
    }
    for primitive, rules in all_rules.items():
        _define(library, primitive, rules)


def _define(library: Library, primitive: Callable[..., Any], rules: _Rules) -> None:
    name, parameters = primitive.__name__, f"{rules.parameters}, str? device"
    names = [own.split()[1] for own in parameters.split(", ")]
    tensors, is_pair = parameters.count("Tensor"), rules.results == 2
    operator = torch.library.custom_op(
        f"gridstep::{name}",
        lambda *values: primitive(library, *values),
        mutates_args=(),
        schema=f"({parameters}) -> {'(Tensor, Tensor)' if is_pair else 'Tensor'}",
        tags=(torch.Tag.cudagraph_unsafe,),
    )

    def named(values: Any, **more: Any) -> _Arguments:
        return SimpleNamespace(**dict(zip(names, values, strict=True)), **more)

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.rest = inputs[tensors:]
        ctx.save_for_backward(*inputs[:tensors], *(output[rules.needed] if is_pair else ()))

    def backward(ctx: Any, gradient: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        saved = ctx.saved_tensors
        own = named((*saved[:tensors], *ctx.rest), results=saved[tensors:])
        gradients = rules.gradients(own, gradient) if rules.gradients else [None]
        return *gradients, *[None] * len(ctx.rest)

    def vmap(info: Any, axes: Any, *values: Any) -> tuple[Any, Any]:
        in_front = [
            x.expand(info.batch_size, *x.shape) if axis is None else x.movedim(axis, 0)
            for x, axis in zip(values[:tensors], axes, strict=False)
        ]
        rules.batch(own := named((*in_front, *values[tensors:])))
        return call_operator(name, *vars(own).values()), (0, 0) if is_pair else 0

    def jvp(*_: Any) -> None:
        raise NotImplementedError("gridstep has no forward mode: use backward, grad or jacrev")

    operator.register_fake(lambda *values: rules.fake(named(values)))
    operator.register_autograd(backward, setup_context=save)
    operator.register_vmap(vmap)
    methods: dict[str, Callable[..., Any]] = {
        "setup_context": save,
        "backward": backward,
        "vmap": vmap,
        "jvp": jvp,
    }
    methods["forward"] = lambda *values: operator(*values)
    static = {own: staticmethod(method) for own, method in methods.items()}
    _FUNCTIONS[name] = type(name, (torch.autograd.Function,), static)


def _as_given(own: _Arguments) -> None:
    """Rows may have any axes before them."""


def _later_axes(own: _Arguments) -> None:
    own.axes = [axis + 1 for axis in own.axes]


def _whole_bands(own: _Arguments) -> None:
    own.dl, own.d, own.du = (
        band.reshape(
            len(band), *primitives.aligned(band.shape[1:], own.b.ndim - 1, own.axis, own.columns)
        ).expand_as(own.b)
        for band in (own.dl, own.d, own.du)
    )
    own.axis, own.columns = own.axis + 1, False


def _all_matrices(own: _Arguments) -> None:
    aligned = own.ab[(slice(None), *[None] * (own.b.ndim - own.ab.ndim))]
    own.ab = aligned.expand(*own.b.shape[:-2], -1, -1)


def _like_input(own: _Arguments) -> Any:
    return own.x.new_empty(own.x.shape)


def _ranked(own: _Arguments) -> tuple[Tensor, Tensor]:
    x = own.x
    shape = (*x.shape[:-1], getattr(own, "k", x.shape[-1]))
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def _transformed(own: _Arguments) -> Any:
    shape, dtype = list(own.x.shape), own.x.dtype
    if not own.x.is_complex():
        shape[own.axes[-1]], dtype = own.real_len // 2 + 1, dtype.to_complex()
    elif own.real_len > 0:
        shape[own.axes[-1]], dtype = own.real_len, dtype.to_real()
    return own.x.new_empty(shape, dtype=dtype)


def _axis(own: _Arguments) -> Any:
    return getattr(own, "axis", own.b.ndim - 2)


def _solved(own: _Arguments) -> tuple[Tensor, Tensor]:
    b, axis = own.b, _axis(own)
    systems = b.shape[:axis] + b.shape[axis + 1 :]
    return b.new_empty(b.shape), b.new_empty(systems, dtype=torch.int32)


def _scattered(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    return [gradient.new_zeros(own.x.shape).scatter(-1, own.results[0], gradient)]


def _unsorted(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    indices = call_operator("argsort", own.x.detach(), own.descending, own.device)
    return [torch.zeros_like(gradient).scatter(-1, indices, gradient)]


def _suffix_sums(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    return [call_operator("cumsum", gradient.flip(-1), own.device).flip(-1)]


def _adjoint(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    last, real_len = own.axes[-1], own.real_len
    signal = gradient if own.inverse else own.x
    points = math.prod([signal.shape[axis] for axis in own.axes])
    weights: Any = 1
    if real_len > 0:
        # Every bin but the first and the middle one stands for its mirror image too.
        bins = torch.arange(real_len // 2 + 1, device=gradient.device)
        weights = (1 + (2 * bins % real_len != 0)).reshape(-1, *[1] * (own.x.ndim - last - 1))
    if own.inverse:
        adjoint = call_operator("transform", gradient, own.axes, real_len, False, own.device)
        return [adjoint * weights / points]
    return [
        call_operator("transform", gradient / weights, own.axes, real_len, True, own.device)
        * points
    ]


def _factors(own: _Arguments, gradient: Tensor, of_b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The gradient of the matrix's entry (i, j) is the first at i times the second at j.

    The third is that of ``b``. A failed system that nothing depends on adds no NaN to any.
    """
    (x, statuses), axis = own.results, _axis(own)
    if not own.checks:
        is_ignored = (statuses == int(Status.FAILED)) & (gradient == 0).all(axis)
        x, of_b = (torch.where(is_ignored.unsqueeze(axis), 0, one) for one in (x, of_b))
    return (-x, of_b.conj(), of_b) if own.adjoint else (-of_b, x.conj(), of_b)


def _shifted(x: Tensor, offset: int, axis: int, periodic: bool) -> Tensor:
    """At each place along the axis, the element ``offset`` further on."""
    rolled = x.roll(-offset, axis)
    if periodic:
        return rolled
    places = torch.arange(offset, offset + x.shape[axis], device=x.device)
    is_inside = (places >= 0) & (places < x.shape[axis])
    return torch.where(is_inside.reshape(-1, *[1] * (x.ndim - axis - 1)), rolled, 0)


def _of_tridiagonal(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    bands, layout = (own.dl, own.d, own.du), (own.axis, own.columns, own.periodic)
    of_b, _ = call_operator(
        "solve_tridiagonal", *bands, gradient, *layout, not own.adjoint, False, own.device
    )
    rows, columns, of_b = _factors(own, gradient, of_b)
    of_bands = [
        (rows * _shifted(columns, offset, own.axis, own.periodic))
        .sum_to_size(primitives.aligned(band.shape, of_b.ndim, own.axis, own.columns))
        .reshape(band.shape)
        for offset, band in enumerate(bands, -1)
    ]
    return [*of_bands, of_b]


def _of_banded(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    of_b, _ = call_operator(
        "solve_banded", own.ab, gradient, own.below, own.above, not own.adjoint, False, own.device
    )
    rows, columns, of_b = _factors(own, gradient, of_b)
    bands = [
        (_shifted(rows, offset, of_b.ndim - 2, False) * columns).sum(-1)
        for offset in range(-own.above, own.below + 1)
    ]
    return [torch.stack(bands, -2).sum_to_size(own.ab.shape), of_b]
