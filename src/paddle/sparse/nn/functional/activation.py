"""Activations of the entries of sparse tensors."""

from __future__ import annotations

from paddle._arguments import as_axis
from paddle.nn import functional as dense
from paddle.tensor.sparse_methods import as_sparse
from paddlewheel.ops.sparse import arithmetic
from paddlewheel.support.errors import names_its_errors
from paddlewheel.tensor.sparse import with_values
from paddlewheel.tensor.tensor import Tensor

__all__ = ["leaky_relu", "relu", "relu6", "softmax"]


def relu(x: Tensor, name: str | None = None) -> Tensor:
    """Negative entries become zeros, which stay stored."""
    x = as_sparse("relu", x)
    return with_values(x, dense.relu(x._values))


def relu6(x: Tensor, name: str | None = None) -> Tensor:
    """The entries, clipped to [0, 6]."""
    x = as_sparse("relu6", x)
    return with_values(x, dense.relu6(x._values))


def leaky_relu(x: Tensor, negative_slope: float = 0.01, name: str | None = None) -> Tensor:
    """Negative entries are scaled by `negative_slope`."""
    x = as_sparse("leaky_relu", x)
    return with_values(x, dense.leaky_relu(x._values, negative_slope))


@names_its_errors
def softmax(x: Tensor, axis: int = -1, name: str | None = None) -> Tensor:
    """Softmax over the entries along `axis`. The other elements take no part, and stay zero."""
    return arithmetic.softmax(as_sparse("softmax", x), as_axis(axis))
