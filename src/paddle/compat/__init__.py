"""Functions that behave as PyTorch's of the same name do, where Paddle's own differ."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import paddle
from paddle._arguments import require_tensors
from paddle._lazy import lazy_attributes
from paddle.tensor.inplace import into
from paddlewheel.ops.rules import wrap_axis
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.generator import default_generator
from paddlewheel.tensor.tensor import Tensor

__all__ = ["equal", "max", "median", "min", "nanmedian", "seed", "slogdet", "sort", "split", "unique"]
__getattr__ = lazy_attributes(__name__, {})

Pair = Sequence[Tensor]


class Selection(NamedTuple):
    values: Tensor
    indices: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


def _into_pair(out: Any, results: Any) -> list[Tensor]:
    if out is not None and not (isinstance(out, Sequence) and len(out) == 2):
        raise InvalidType(f"`out` must be a pair of Tensors, but got {type(out).__name__}")
    return list(map(into, out or (None, None), results))


def _extremum(
    largest: bool, x: Tensor, out: Any, /, dim: Any = ..., keepdim: Any = None, *, other: Any = None
) -> Any:
    name = "max" if largest else "min"
    require_tensors(name, input=x)
    if isinstance(dim, Tensor) and other is None:
        dim, other = ..., dim
    if dim is ... and keepdim is None:
        if other is None:
            return into(out, (paddle.amax if largest else paddle.amin)(x))
        require_tensors(name, other=other)
        return into(out, (paddle.maximum if largest else paddle.minimum)(x, other))
    if not isinstance(dim, int) or other is not None:
        raise InvalidType("takes a Tensor `other`, or an integer `dim` with `keepdim`, or neither", name)
    indices = (paddle.argmax if largest else paddle.argmin)(x, dim, True)
    pair = paddle.take_along_axis(x, indices, dim), indices
    return Selection(*_into_pair(out, pair if keepdim else (part.squeeze(dim) for part in pair)))


def max(input: Tensor, *args: Any, out: Tensor | Pair | None = None, **kwargs: Any) -> Any:
    """The largest element; with `dim` and `keepdim`, values and indices; with `other`, the larger ones."""
    return _extremum(True, input, out, *args, **kwargs)


def min(input: Tensor, *args: Any, out: Tensor | Pair | None = None, **kwargs: Any) -> Any:
    """As `max`, for the smallest."""
    return _extremum(False, input, out, *args, **kwargs)


def _middle(function: Callable[..., Any], x: Tensor, dim: int | None, keepdim: bool, out: Any) -> Any:
    found = function(x, dim, keepdim, "min")
    return into(out, found) if dim is None else Selection(*_into_pair(out, found))


def median(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Tensor | Pair | None = None
) -> Any:
    """The lower median; along `dim`, values and indices."""
    return _middle(paddle.median, input, dim, keepdim, out)


def nanmedian(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Tensor | Pair | None = None
) -> Any:
    """`median` of the elements that are not NaN."""
    return _middle(paddle.nanmedian, input, dim, keepdim, out)


def sort(
    input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False, out: Pair | None = None
) -> Selection:
    """The sorted values and their indices."""
    indices = paddle.argsort(input, dim, descending, stable)
    return Selection(*_into_pair(out, (paddle.take_along_axis(input, indices, dim), indices)))


def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Parts of the given sizes, or of one size, of which the last may be smaller."""
    sizes = split_size_or_sections
    if not isinstance(sizes, Sequence):
        if sizes <= 0:
            raise InvalidArgument(f"the size of a part is {sizes}, but must be positive", "split")
        whole, rest = divmod(int(tensor.dims[wrap_axis(dim, tensor.ndim)]), int(sizes))
        sizes = [sizes] * whole + ([rest] if rest else [])
    elif builtins.min((size for size in sizes if isinstance(size, int)), default=0) < 0:
        raise InvalidArgument(f"the sizes {list(sizes)} must not be negative", "split")
    return tuple(paddle.split(tensor, sizes, dim)) if sizes else ()


def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`. They are sorted even if they need not be."""
    return paddle.unique(input, False, return_inverse, return_counts, dim)


def slogdet(x: Tensor, out: Pair | None = None) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size, which is real."""
    sign, size = paddle.linalg.slogdet(x).unbind()
    return SlogdetResult(*_into_pair(out, (sign, paddle.real(size))))


def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and elements."""
    require_tensors("equal", input=input, other=other)
    return input.shape == other.shape and bool((input == other).all())


def seed() -> int:
    """Restart the random numbers from a seed that the system chooses, and return it."""
    return default_generator.seed()
