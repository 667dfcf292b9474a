"""Tensor's members for sparse tensors, and how those differ in the members that all tensors have."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import wraps
from typing import Any

from paddle._arguments import as_axis, require_tensor
from paddle.autograd.backward_mode import sparse_gradient
from paddle.tensor.gradient_methods import HookHandle
from paddle.tensor.methods import extends_tensor
from paddle.tensor.printing import format_sparse
from paddle.tensor.size import Size, user_size
from paddlewheel.ops.casting import assign
from paddlewheel.ops.shape.views import detach
from paddlewheel.ops.sparse import layouts
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.sparse import SparseTensor, is_csr, sparse_rank, with_values
from paddlewheel.tensor.tape import Hook, to_device
from paddlewheel.tensor.tensor import Tensor, device_of


def as_sparse(function: str, x: object, name: str = "x", layout: str = "") -> SparseTensor:
    """`x`, which must be sparse, and in `layout` if that is "COO" or "CSR"."""
    require_tensor(function, x, name)
    found = ("CSR" if is_csr(x) else "COO") if isinstance(x, SparseTensor) else "dense"
    if not isinstance(x, SparseTensor) or layout not in ("", found):
        raise InvalidType(f"`{name}` must be a {layout or 'sparse'} tensor, but is {found}", function)
    return x


def coalesce(x: Tensor, name: str | None = None) -> Tensor:
    """The entries of a COO tensor in row-major order, with those at one position added up."""
    return layouts.coalesce(as_sparse("coalesce", x, layout="COO"))


@extends_tensor
class _Layouts(Tensor):
    def is_dense(self) -> bool:
        """Whether each element is stored."""
        return not isinstance(self, SparseTensor)

    def is_sparse(self) -> bool:
        """Whether the tensor is in COO or CSR."""
        return isinstance(self, SparseTensor)

    def is_sparse_coo(self) -> bool:
        """Whether the tensor stores the coordinates of its entries."""
        return isinstance(self, SparseTensor) and not is_csr(self)

    def is_sparse_csr(self) -> bool:
        """Whether the tensor stores compressed rows."""
        return isinstance(self, SparseTensor) and is_csr(self)

    def dense_dim(self) -> int:
        """The number of axes that are stored densely."""
        return self._values.ndim - 1 if isinstance(self, SparseTensor) else self.ndim

    def sparse_dim(self) -> int:
        """The number of axes that are stored sparsely. A CSR tensor's batch does not count."""
        return (2 if is_csr(self) else sparse_rank(self)) if isinstance(self, SparseTensor) else 0

    def to_dense(self) -> Tensor:
        """All elements of a sparse tensor. Entries at one position add up."""
        return layouts.to_dense(as_sparse("to_dense", self))

    def to_sparse_coo(self, sparse_dim: int) -> Tensor:
        """The tensor in COO. Of a dense one, the first `sparse_dim` axes become sparse."""
        if isinstance(self, SparseTensor):
            return layouts.to_coo(self)
        return layouts.from_dense(self, as_axis(sparse_dim))

    def to_sparse_csr(self) -> Tensor:
        """A matrix, or a batch of them, in CSR."""
        if isinstance(self, SparseTensor):
            return layouts.to_csr(self)
        layouts.require_matrices(self.dims, self.ndim)
        return layouts.to_csr(layouts.from_dense(self, self.ndim))

    def values(self) -> Tensor:
        """A view of the entries of a sparse tensor, which gradients flow through."""
        return layouts.values_of(as_sparse("values", self))

    def indices(self) -> Tensor:
        """The coordinates of a COO tensor's entries, with a row for each sparse axis."""
        return assign(as_sparse("indices", self, layout="COO")._pattern[0])

    def crows(self) -> Tensor:
        """Where each row of a CSR tensor starts among the entries of its matrix, and where the last ends."""
        return assign(as_sparse("crows", self, layout="CSR")._pattern[0])

    def cols(self) -> Tensor:
        """The column of each entry of a CSR tensor."""
        return assign(as_sparse("cols", self, layout="CSR")._pattern[1])

    def nnz(self) -> int:
        """The number of entries that a sparse tensor stores."""
        return user_size(as_sparse("nnz", self)._values.dims[0])

    def is_coalesced(self) -> bool:
        """Whether a COO tensor is known to be as `coalesce` would leave it."""
        return as_sparse("is_coalesced", self, layout="COO")._is_coalesced

    coalesce = coalesce


def _of_values(name: str) -> property:
    return property(lambda x: getattr(x._values, name), lambda x, value: setattr(x._values, name, value))


def _on_values(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method that makes another tensor of the values, or changes them. The pattern follows their device."""

    @wraps(method)
    def call(x: SparseTensor, *args: Any, **kwargs: Any) -> Any:
        values = method(x._values, *args, **kwargs)
        if values is None or values is x._values:
            return None if values is None else x
        pattern = tuple(to_device(part, device_of(values)) for part in x._pattern)
        return SparseTensor(pattern, values, x.dims, x._is_coalesced)

    return call


def _gradient(x: SparseTensor) -> SparseTensor | None:
    """What backward passes have added up for the entries, as a sparse tensor."""
    return None if x._values.grad is None else with_values(x, x._values.grad)


def _set_gradient(x: SparseTensor, gradient: Tensor | None) -> None:
    x._values.grad = sparse_gradient(gradient, x, "Tensor.grad")


def _register_hook(x: SparseTensor, hook: Hook) -> HookHandle:
    """Have `hook` see each gradient of this tensor. A tensor that it returns replaces the gradient."""
    detached = with_values(x, detach(x._values))  # not `x`, which its own history must not keep alive
    return x._values.register_hook(
        lambda values: sparse_gradient(hook(with_values(detached, values)), detached, "register_hook")
    )


def _deepcopy(x: SparseTensor, memo: dict[int, Any]) -> SparseTensor:
    return with_values(x, copy.deepcopy(x._values, memo))  # nothing writes to a pattern


_OF_VALUES = "grad_fn inplace_version is_contiguous is_leaf name persistable place"
_ON_VALUES = "astype clear_grad clear_gradient clone cpu cuda detach detach_ retain_grads to type_as"
_MEMBERS = {
    **{name: _of_values(name) for name in _OF_VALUES.split()},
    "shape": property(lambda x: Size(map(user_size, x.dims))),
    "grad": property(_gradient, _set_gradient),
    "register_hook": _register_hook,
    "__len__": lambda x: as_axis(x.dims[0]),
    "__repr__": format_sparse,
    "__deepcopy__": _deepcopy,
    "__reduce__": lambda x: (SparseTensor, (x._pattern, x._values, x.dims, x._is_coalesced)),
}


def add_sparse_members() -> None:
    """Override the members that would read a sparse tensor's elements. Tensor must have all its own."""
    for name, member in _MEMBERS.items():
        setattr(SparseTensor, name, member)
    for name in _ON_VALUES.split():
        setattr(SparseTensor, name, _on_values(getattr(Tensor, name)))
