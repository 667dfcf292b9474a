"""The cache key of a call, and the sorting of its arguments into graph inputs and guarded objects."""

from __future__ import annotations

import hashlib
from typing import Any

import numpy as np

from paddlewheel.capture.classify import constant_key, is_constant, is_strided_view, user_attributes
from paddlewheel.capture.structure import flatten_node, tree_leaves, tree_map
from paddlewheel.ir.dims import Dims
from paddlewheel.tensor.sparse import is_single_tensor
from paddlewheel.tensor.tensor import Tensor


class Arguments:
    """The arguments of one call, sorted into graph inputs, a hashable `key`, and objects that need guards.

    `dynamic_shapes` has, by a tensor's id, the shape with unknown sizes that it is to be traced at.
    """

    def __init__(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], dynamic_shapes: dict[int, Dims] | None = None
    ) -> None:
        self.args, self.kwargs, self.dynamic_shapes = args, kwargs, dynamic_shapes or {}
        self.tensors: list[Tensor] = []
        """Each distinct tensor, in order."""
        self.objects: list[Any] = []
        """What the key cannot describe. A trace compares these by identity, and guards what it read of them.
        """
        self.keyed: list[Any] = []
        """The tensors, arrays and containers that the key describes, and which therefore need no guard."""
        self.replaceable: list[int] = []
        """The positions of the tensors that have nothing which a stand-in would lack."""
        self._positions: dict[int, int] = {}
        self._entries: list[tuple[Dims, tuple[int, ...]]] = []
        self.key = self._key_of(args), self._key_of(kwargs) if kwargs else None
        self.signature = tuple(self._entries)
        """What the key leaves out: each tensor's shape, and its strides if users can tell them."""

    def replacing(self, replacements: dict[int, Tensor]) -> Arguments:
        """The same call with other tensors, which are given by the ids of those that they replace."""
        if not replacements:
            return self

        def replaced(value: Any) -> Any:
            is_affected = any(id(leaf) in replacements for leaf in tree_leaves(value))
            return tree_map(lambda leaf: replacements.get(id(leaf), leaf), value) if is_affected else value

        kwargs = {name: replaced(value) for name, value in self.kwargs.items()}
        return Arguments(tuple(map(replaced, self.args)), kwargs)

    def _key_of(self, value: Any) -> object:
        if is_constant(value):
            return constant_key(value)
        self.keyed.append(value)
        if is_single_tensor(value):
            return self._key_of_tensor(value)
        kind = type(value)
        if kind is np.ndarray and not value.dtype.hasobject:
            return kind, value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        parts = flatten_node(value)
        if parts is None:
            self.objects.append(self.keyed.pop())
            return kind
        if kind.__module__ != "builtins":
            self.objects.append(kind)
        return kind, *map(self._key_of, parts)

    def _key_of_tensor(self, tensor: Tensor) -> object:
        if id(tensor) in self._positions:
            return self._positions[id(tensor)]
        self._positions[id(tensor)] = len(self.tensors)
        self.tensors.append(tensor)
        data, is_strided, names = tensor._data, is_strided_view(tensor), user_attributes(tensor)
        entry = self.dynamic_shapes.get(id(tensor), data.shape), data.strides if is_strided else ()
        if is_replaceable := type(tensor) is Tensor and not tensor.persistable and not names:
            self.replaceable.append(len(self._entries))
        self._entries.append(entry)
        return (
            type(tensor),
            data.dtype,
            len(data.shape) if is_replaceable else entry,
            tensor.stop_gradient,
            tensor.persistable,
            is_strided,
            *[(name, self._key_of(getattr(tensor, name))) for name in names],
        )
