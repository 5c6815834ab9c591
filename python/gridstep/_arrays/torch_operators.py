"""Each primitive as a custom operator of PyTorch, with the shapes of its results and its gradient.

Gradients are made of such operators too, so they have gradients themselves.
"""

import functools
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeAlias

import torch
from torch import Tensor

from .. import _primitives as primitives
from .base import Library

_Arguments: TypeAlias = SimpleNamespace
"""Those of a call, by the names in its schema, and its ``results``."""

_operators = torch.ops.gridstep


def define_operators(library: Library) -> None:
    define = functools.partial(_define, library)
    rows, pair = "Tensor x, bool descending", "(Tensor, Tensor)"
    solving = "bool adjoint, bool checks"
    define(
        primitives.select,
        ("Tensor x, SymInt k, bool largest, bool ordered", pair),
        lambda own: _ranked(own.x, own.k),
        _scattered,
    )
    define(
        primitives.sort_with_indices,
        (rows, pair),
        lambda own: _ranked(own.x, own.x.shape[-1]),
        _scattered,
    )
    define(primitives.sort, (rows, "Tensor"), _like_input, _unsorted)
    define(primitives.argsort, (rows, "Tensor"), lambda own: _ranked(own.x, own.x.shape[-1])[1])
    define(primitives.cumsum, ("Tensor x", "Tensor"), _like_input, _suffix_sums)
    define(
        primitives.transform,
        ("Tensor x, int[] axes, SymInt real_len, bool inverse", "Tensor"),
        _transformed,
        _adjoint_transform,
    )
    bands = "Tensor dl, Tensor d, Tensor du"
    define(
        primitives.solve_tridiagonal,
        (f"{bands}, Tensor b, int axis, bool columns, bool periodic, {solving}", pair),
        lambda own: _solved(own.b, own.axis),
        _of_tridiagonal,
    )
    define(
        primitives.solve_banded,
        (f"Tensor ab, Tensor b, int below, int above, {solving}", pair),
        lambda own: _solved(own.b, own.b.ndim - 2),
        _of_banded,
    )


def _define(
    library: Library,
    primitive: Callable[..., Any],
    schema: tuple[str, str],
    fake: Callable[[_Arguments], Any],
    gradients: Callable[[_Arguments, Tensor], list[Tensor]] | None = None,
) -> None:
    """Tensors come first. ``gradients`` gives one for each, from that of the first result."""
    parameters = f"{schema[0]}, str? device"
    names = [own.split()[1] for own in parameters.split(", ")]
    tensors = parameters.count("Tensor")

    def named(values: Any, **more: Any) -> _Arguments:
        return SimpleNamespace(**dict(zip(names, values, strict=True)), **more)

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.rest = inputs[tensors:]
        ctx.save_for_backward(*inputs[:tensors], *(output if schema[1] != "Tensor" else ()))

    def backward(ctx: Any, gradient: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        saved = ctx.saved_tensors
        own = named((*saved[:tensors], *ctx.rest), results=saved[tensors:])
        return *(gradients(own, gradient) if gradients else [None]), *[None] * len(ctx.rest)

    operator = torch.library.custom_op(
        f"gridstep::{primitive.__name__}",
        lambda *values: primitive(library, *values),
        mutates_args=(),
        schema=f"({parameters}) -> {schema[1]}",
        tags=(torch.Tag.cudagraph_unsafe,),
    )
    operator.register_fake(lambda *values: fake(named(values)))
    operator.register_autograd(backward, setup_context=save)


def _like_input(own: _Arguments) -> Any:
    return own.x.new_empty(own.x.shape)


def _ranked(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    shape = (*x.shape[:-1], k)
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def _transformed(own: _Arguments) -> Any:
    shape, dtype = list(own.x.shape), own.x.dtype
    if not own.x.is_complex():
        shape[own.axes[-1]], dtype = own.real_len // 2 + 1, dtype.to_complex()
    elif own.real_len > 0:
        shape[own.axes[-1]], dtype = own.real_len, dtype.to_real()
    return own.x.new_empty(shape, dtype=dtype)


def _solved(b: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    systems = b.shape[:axis] + b.shape[axis + 1 :]
    return b.new_empty(b.shape), b.new_empty(systems, dtype=torch.int32)


def _scattered(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    return [gradient.new_zeros(own.x.shape).scatter(-1, own.results[1], gradient)]


def _unsorted(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    indices = _operators.argsort(own.x.detach(), own.descending, own.device)
    return [torch.zeros_like(gradient).scatter(-1, indices, gradient)]


def _suffix_sums(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    return [_operators.cumsum(gradient.flip(-1), own.device).flip(-1)]


def _adjoint_transform(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    last, real_len = own.axes[-1], own.real_len
    signal = gradient if own.inverse else own.x
    points = math.prod([signal.shape[axis] for axis in own.axes])
    weights: Any = 1
    if real_len > 0:
        # Every bin but the first and the middle one stands for its mirror image too.
        bins = torch.arange(real_len // 2 + 1, device=gradient.device)
        weights = (1 + (2 * bins % real_len != 0)).reshape(-1, *[1] * (own.x.ndim - last - 1))
    if own.inverse:
        adjoint = _operators.transform(gradient, own.axes, real_len, False, own.device)
        return [adjoint * weights / points]
    return [_operators.transform(gradient / weights, own.axes, real_len, True, own.device) * points]


def _factors(own: _Arguments, of_b: Tensor) -> tuple[Tensor, Tensor]:
    """The gradient of the matrix's entry (i, j) is the first at i times the second at j."""
    x = own.results[0]
    return (-x, of_b.conj()) if own.adjoint else (-of_b, x.conj())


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
    of_b, _ = _operators.solve_tridiagonal(
        *bands, gradient, *layout, not own.adjoint, False, own.device
    )
    rows, columns = _factors(own, of_b)
    of_bands = [
        (rows * _shifted(columns, offset, own.axis, own.periodic))
        .sum_to_size(primitives.aligned(band.shape, of_b.ndim, own.axis, own.columns))
        .reshape(band.shape)
        for offset, band in enumerate(bands, -1)
    ]
    return [*of_bands, of_b]


def _of_banded(own: _Arguments, gradient: Tensor) -> list[Tensor]:
    of_b, _ = _operators.solve_banded(
        own.ab, gradient, own.below, own.above, not own.adjoint, False, own.device
    )
    rows, columns = _factors(own, of_b)
    bands = [
        (_shifted(rows, offset, of_b.ndim - 2, False) * columns).sum(-1)
        for offset in range(-own.above, own.below + 1)
    ]
    return [torch.stack(bands, -2).sum_to_size(own.ab.shape), of_b]
