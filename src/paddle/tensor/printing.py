"""Tensors as text, character for character as Paddle prints them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.mode import graph_break
from paddlewheel.tensor.sparse import SparseTensor, is_csr
from paddlewheel.tensor.tensor import Tensor, is_symbolic, read

_PREFIX = "Tensor("


class _Options:
    precision: int = 8
    threshold: int = 1000
    edgeitems: int = 3
    sci_mode: bool = False
    linewidth: int = 80


_options = _Options()


def set_printoptions(
    precision: int | None = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sci_mode: bool | None = None,
    linewidth: int | None = None,
) -> None:
    """Change how tensors print. One of more than `threshold` elements shows `edgeitems` at each end."""
    given = {name: value for name, value in locals().items() if value is not None}
    for name, value in given.items():
        if not isinstance(value, int):
            raise InvalidType(f"`{name}` must be an integer, but got {value!r}", "set_printoptions")
        if value < 0:
            raise InvalidArgument(f"`{name}` must not be negative, but got {value}", "set_printoptions")
    vars(_options).update(given)


def format_tensor(x: Tensor) -> str:
    """The `repr` of a tensor. A static one has no elements to show."""
    head = f"shape={list(x.dims)}, dtype={x.dtype.label}"
    if is_symbolic(x):
        graph_break("the text of a tensor")
        return f"Value({head}, stop_gradient={x.stop_gradient})"
    elements = _format_array(read(x))
    return (
        f"{_PREFIX}{head}, place={x.place}, stop_gradient={x.stop_gradient},\n{' ' * len(_PREFIX)}{elements})"
    )


def format_sparse(x: SparseTensor) -> str:
    """The `repr` of a sparse tensor, which shows its parts."""
    parts = dict(zip(("crows", "cols") if is_csr(x) else ("indices",), x._pattern), values=x._values)
    if any(map(is_symbolic, parts.values())):
        graph_break("the text of a tensor")
        return f"Value(shape={list(x.dims)}, dtype={x.dtype.label}, sparse, stop_gradient={x.stop_gradient})"
    lines = [
        f"{_PREFIX}shape={list(x.dims)}, dtype={x.dtype}, place={x.place}, stop_gradient={x.stop_gradient}"
    ]
    for name, part in parts.items():
        label = f"{' ' * len(_PREFIX)}{name}="
        lines.append(label + _format_array(read(part), len(label)))
    return ", \n".join(lines) + ")"


def _format_array(array: Array, indent: int = len(_PREFIX)) -> str:
    if not array.ndim:
        return _format_number(array.item())
    long = [size > 2 * _options.edgeitems for size in array.shape]
    ends = array
    for axis in np.flatnonzero(long):
        ends = ends[(slice(None),) * axis + (np.r_[0 : _options.edgeitems, -_options.edgeitems : 0],)]
    # The ends alone decide the layout, even if all elements are shown.
    width = max(map(len, map(_format_number, ends.ravel().tolist())), default=0)
    signed = any(map(_is_negative, ends.ravel().tolist()))

    def cell(number: Any) -> str:
        text = _format_number(number)
        leaves_room_for_sign = signed and len(text) < width and not _is_negative(number)
        return (f" {text}" if leaves_room_for_sign else text).ljust(width)

    shown, cut = (ends, long) if array.size > _options.threshold else (array, [False] * array.ndim)
    cells = np.array([cell(number) for number in shown.ravel().tolist()], object).reshape(shown.shape)
    return _nest(cells, cut, width, indent)


def _is_negative(number: Any) -> bool:
    return (number.real, number.imag) < (0, 0)


def _format_number(number: Any) -> str:
    if isinstance(number, int):
        return str(number)
    spec = f".{_options.precision}{'e' if _options.sci_mode else 'f'}"
    if isinstance(number, complex):
        return f"({number.real:{spec}}{number.imag:+{spec}}j)"
    if not _options.sci_mode and (math.isinf(number) or number.is_integer()):
        return f"{number:.0f}."
    return format(number, spec)


def _nest(cells: Array, cut: list[bool], width: int, indent: int) -> str:
    items = list(cells) if cells.ndim == 1 else [_nest(part, cut[1:], width, indent + 1) for part in cells]
    if cut[0]:
        items.insert(_options.edgeitems, "...")
    if cells.ndim == 1:
        per_line = max(1, (_options.linewidth - indent) // (width + 2))
        items = [", ".join(items[start : start + per_line]) for start in range(0, len(items), per_line)]
    separator = "," + "\n" * max(1, cells.ndim - 1) + " " * (indent + 1)
    return f"[{separator.join(items)}]"
