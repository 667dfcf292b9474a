"""Backward passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from paddlewheel.ir.dims import shapes_differ, without_ones
from paddlewheel.ir.graph import TensorType, Value
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.ops.sparse.layouts import values_at
from paddlewheel.support.errors import InvalidArgument, InvalidType, Unimplemented
from paddlewheel.tensor import mode
from paddlewheel.tensor.backward import backpropagate
from paddlewheel.tensor.row_sparse import as_dense
from paddlewheel.tensor.sparse import SparseTensor, with_values
from paddlewheel.tensor.tensor import Tensor, on_device_of

Tensors: TypeAlias = Tensor | Sequence[Tensor]
Seeds: TypeAlias = Tensor | Sequence[Tensor | None] | None

_COLLECTIONS = (list, tuple, set)


def backward(
    tensors: Tensors,
    grad_tensors: Seeds = None,
    retain_graph: bool = False,
    *,
    dump_backward_graph_path: str | None = None,
) -> None:
    """Add the gradients of `tensors`, weighted by `grad_tensors`, to the `grad` of each leaf behind them."""
    require_eager("backward")
    if dump_backward_graph_path is not None:
        raise _no_dump("backward")
    roots = as_operands(tensors, "backward")
    backpropagate(roots, _seeds(roots, tensors, grad_tensors, "backward"), retain_graph=retain_graph)


def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Tensors | set[Tensor] | None = None,
    *,
    dump_backward_graph_path: str | None = None,
) -> list[Tensor | None]:
    """The gradient of the sum of `outputs`, weighted by `grad_outputs`, for each of `inputs`.

    With `create_graph`, the gradients can be differentiated in turn. Nothing flows past `no_grad_vars`.
    An input that the outputs do not depend on is an error, or with `allow_unused` gives None.
    As in Paddle, the graph is kept for as long as `outputs` are, whatever `retain_graph` says.
    """
    if dump_backward_graph_path is not None:
        raise _no_dump("grad")
    if not only_inputs:
        raise Unimplemented("`only_inputs` must be True; use backward() to fill each leaf's `grad`", "grad")
    roots = as_operands(outputs, "grad")
    gradients = backpropagate(
        roots,
        _seeds(roots, outputs, grad_outputs, "grad"),
        as_operands(inputs, "grad"),
        create_graph=create_graph,
        barriers=() if no_grad_vars is None else as_operands(no_grad_vars, "grad"),
    )
    for position, gradient in enumerate(gradients):
        if gradient is None:
            if not allow_unused:
                raise InvalidArgument(
                    f"input {position} does not appear in the backward graph: check its `stop_gradient`, "
                    "or give allow_unused=True to get None for it",
                    "grad",
                )
        elif create_graph:
            gradient.stop_gradient = False  # even a constant one can be differentiated again
        elif type(gradient._data) is Value:
            gradients[position] = detach(gradient)  # so that the program itself stops the gradient
    for position, x in enumerate(_listed(inputs)):
        if type(x) is SparseTensor and (values := gradients[position]) is not None:
            gradients[position] = with_values(x, values)
    return gradients


def require_eager(caller: str) -> None:
    """Refuse to be recorded, since a program cannot repeat what a hook does or what is done to `grad`."""
    mode.require_eager(mode.TAPE, "a static program uses paddle.grad", caller)


def as_gradient(gradient: object, of: TensorType, caller: str) -> Tensor:
    """A gradient that a user gave, checked against its tensor and in that one's dtype.

    Axes of size 1 do not count, so shapes [] and [1] stand for each other.
    """
    if not isinstance(gradient, Tensor):
        raise InvalidType(f"a gradient must be a Tensor, but got {type(gradient).__name__}", caller)
    gradient = as_dense(gradient)
    if gradient.ndim != len(of.dims) and without_ones(gradient.dims) == without_ones(of.dims):
        gradient = reshape_to(gradient, of.dims)
    if shapes_differ(gradient.dims, of.dims):
        raise InvalidArgument(
            f"the gradient has shape {list(gradient.dims)}, but its tensor has shape {list(of.dims)}", caller
        )
    return as_type(gradient, of.dtype)


def sparse_gradient(gradient: Tensor | None, of: SparseTensor, caller: str) -> Tensor | None:
    """A dense or sparse gradient that a user gave for a sparse tensor, as one for its values."""
    if not isinstance(gradient, Tensor):
        return gradient
    if shapes_differ(gradient.dims, of.dims):
        raise InvalidArgument(
            f"the gradient has shape {list(gradient.dims)}, but its tensor has shape {list(of.dims)}", caller
        )
    if isinstance(gradient, SparseTensor) and gradient._pattern is of._pattern:
        return gradient._values
    return values_at(gradient, of)


def _listed(given: Any) -> list[Any]:
    return [*given] if isinstance(given, _COLLECTIONS) else [given]


def as_operands(tensors: Any, caller: str) -> list[Tensor]:
    """The tensors with their history up to date; while recording, what stands for them.

    The history of a sparse tensor is that of its values.
    """
    listed = _listed(tensors)
    for position, tensor in enumerate(listed):
        if type(tensor) is SparseTensor:
            listed[position] = tensor._values
        elif not isinstance(tensor, Tensor):
            raise InvalidType(f"needs a Tensor or a list of them, but got {type(tensor).__name__}", caller)
    return mode.as_operands(listed)


def _seeds(roots: list[Tensor], tensors: Tensors, given: Any, caller: str) -> list[Tensor]:
    """The cotangent of each root, which stands for one of `tensors`: the given one, checked, or else ones."""
    if given is None:
        return [*map(_ones_for, roots)]
    seeds = _listed(given)
    if len(seeds) != len(roots):
        raise InvalidArgument(f"got {len(seeds)} gradients for {len(roots)} tensors", caller)
    for position, (root, tensor) in enumerate(zip(roots, _listed(tensors))):
        if type(tensor) is SparseTensor:
            seeds[position] = sparse_gradient(seeds[position], tensor, caller)
        seed, data = seeds[position], root._data
        if seed is None:
            seeds[position] = _ones_for(root)
        elif (
            not isinstance(seed, Tensor)
            or seed._data.shape != data.shape
            or seed._data.dtype is not data.dtype
        ):
            seeds[position] = as_gradient(seed, _gradient_type(root), caller)
    return mode.as_operands(seeds)


def _gradient_type(root: Tensor) -> TensorType:
    """That of `root`, or if its memory was let go, the one that it had before."""
    return vars(root).get("_cleared_type", root.tensor_type) if root.dims == (0,) else root.tensor_type


def _no_dump(caller: str) -> Unimplemented:
    return Unimplemented("`dump_backward_graph_path` is not supported", caller)


def _ones_for(root: Tensor) -> Tensor:
    with on_device_of(root):
        return full(root.dims, 1, root.dtype)
