"""Parameters as one vector, and back."""

from __future__ import annotations

from collections.abc import Iterable

from paddlewheel.ir.dims import product, shapes_differ
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.shape.concat_split import concat, split
from paddlewheel.ops.shape.views import raveled, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor

__all__ = ["parameters_to_vector", "vector_to_parameters"]


def parameters_to_vector(parameters: Iterable[Tensor], name: str | None = None) -> Tensor:
    """A copy of all their elements, in order."""
    return concat([raveled(x) for x in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor], name: str | None = None) -> None:
    """Copy the elements of `vec` into the parameters, in order."""
    parameters = list(parameters)
    sizes = tuple(product(x.dims) for x in parameters)
    if shapes_differ(vec.dims, (sum(sizes),)):
        raise InvalidArgument(
            f"`vec` has shape {list(vec.dims)}, but the parameters need [{sum(sizes)}]",
            "vector_to_parameters",
        )
    with context.using(grad_enabled=False, autocast=None):
        for parameter, part in zip(parameters, split(vec, sizes, 0)):
            write(parameter, as_type(reshape_to(part, parameter.dims), parameter.dtype))
