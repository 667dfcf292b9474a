"""A sparse tensor is a bundle of dense ones. Ops take its parts, so the IR stays dense."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeGuard

from paddlewheel.ir.dims import Dims
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.tensor import Tensor


@dataclass(eq=False, repr=False)
class SparseTensor(Tensor):
    """The stored entries of a tensor whose other elements are zero. Entries at one position add up.

    As a dataclass it is a pytree node, so `to_static`, branches and loops carry it by its parts.
    """

    _pattern: tuple[Tensor, ...]
    """Where the entries are: `(indices,)` in COO, or `(crows, cols)` in CSR."""
    _values: Tensor
    """`[entry, *dense axes]`. Its history and its gradient are those of the whole."""
    _dims: Dims
    _is_coalesced: bool
    """The entries are known to be in row-major order, each at a position of its own.

    After a recorded branch it may be a tensor, so test it with `is True`.
    """

    @property
    def _data(self) -> Any:
        """Whatever is written for dense tensors reads this, and so refuses."""
        raise InvalidType(
            "needs a dense tensor, but got a sparse one. Use paddle.sparse, or its to_dense() or values()"
        )

    @property
    def dims(self) -> Dims:
        return self._dims

    @property
    def dtype(self) -> DType:
        return self._values.dtype

    @property
    def ndim(self) -> int:
        return len(self._dims)

    @property
    def stop_gradient(self) -> bool:
        return self._values.stop_gradient

    @stop_gradient.setter
    def stop_gradient(self, stop: bool) -> None:
        self._values.stop_gradient = stop


def is_single_tensor(value: object) -> TypeGuard[Tensor]:
    """Whether `value` is a tensor, and not a bundle of them."""
    return isinstance(value, Tensor) and type(value) is not SparseTensor


def elements_of(x: Tensor) -> Tensor:
    """The dense tensor that holds the elements: a sparse one's values, or any other itself."""
    return x._values if isinstance(x, SparseTensor) else x


def is_csr(x: SparseTensor) -> bool:
    return len(x._pattern) == 2


def sparse_rank(x: SparseTensor) -> int:
    """How many leading axes the pattern covers. Each entry is a dense block over the others."""
    return x.ndim - x._values.ndim + 1


def with_values(x: SparseTensor, values: Tensor) -> SparseTensor:
    """Other entries at the same positions. Their dense axes may have other sizes."""
    return SparseTensor(x._pattern, values, (*x.dims[: sparse_rank(x)], *values.dims[1:]), x._is_coalesced)
