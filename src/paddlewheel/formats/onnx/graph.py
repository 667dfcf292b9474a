"""An ONNX graph under construction, and the table of translations that add to it."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import onnx
from onnx import helper, numpy_helper

from paddlewheel.ir.dims import Dim, Extent, are_known
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, Block, Literal, Operation, TensorType, Value, substitute
from paddlewheel.tensor.tensor import Tensor, wrap_value

Wire: TypeAlias = str | Tensor | Array
"""An input of a node: the name of an ONNX value, a tensor of the block, or a constant array."""
Rule = TypeVar("Rule", bound=Callable[..., Any])


class OnnxTranslation(NamedTuple):
    """How an op is written as ONNX nodes."""

    write: Callable[..., Wire | Sequence[Wire]]
    """`write(graph, *args)` adds the nodes, and returns the op's results."""
    since: int
    """The first opset that has what it needs."""
    when: Callable[..., object] | None
    """`when(*args)` tells whether the translation applies to a call."""
    results: int | None
    """How many leading results of a composite it gives. The others come from the decomposition."""
    prepare: Callable[..., tuple[Any, ...]] | None
    """For a composite, `prepare(*args)` computes with ops the arguments that `write` gets instead."""

    def suits(self, opset: int, args: Sequence[Any]) -> bool:
        return opset >= self.since and (self.when is None or bool(self.when(*args)))


TRANSLATIONS: dict[str, OnnxTranslation] = {}


def translates(
    *ops: str,
    since: int = 0,
    when: Callable[..., object] | None = None,
    results: int | None = None,
    prepare: Callable[..., tuple[Any, ...]] | None = None,
) -> Callable[[Rule], Rule]:
    """Register the decorated function as the `write` of an `OnnxTranslation` for these ops."""

    def register(write: Rule) -> Rule:
        TRANSLATIONS.update(dict.fromkeys(ops, OnnxTranslation(write, since, when, results, prepare)))
        return write

    return register


class NeedsOpset(Exception):
    """Raised with the opset that a translation turns out to need."""


def element_type(dtype: DType) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype.numpy)


def value_info(name: str, type: TensorType, symbolic_sizes: bool = False) -> onnx.ValueInfoProto:
    """The declaration of an input or output. With `symbolic_sizes`, each unknown size gets a name."""
    shape = [
        size if isinstance(size, int) else f"{name}_{axis}" if symbolic_sizes else None
        for axis, size in enumerate(type.dims)
    ]
    return helper.make_tensor_value_info(name, element_type(type.dtype), shape)


@dataclass
class ExportState:
    """What a graph shares with its subgraphs: the names in use, the initializers and the refused ops."""

    opset: int
    initializers: list[onnx.TensorProto] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)
    _taken: set[str] = field(default_factory=lambda: {""})
    _numbers: itertools.count[int] = field(default_factory=itertools.count)
    _constants: dict[Literal, str] = field(default_factory=dict)

    def unique_name(self, preferred: str) -> str:
        """Reserve the name `preferred`, with a number added if it is in use."""
        name = preferred
        while name in self._taken:
            name = f"{preferred}_{next(self._numbers)}"
        self._taken.add(name)
        return name

    def initializer(self, preferred: str, array: Array) -> str:
        self.initializers.append(numpy_helper.from_array(array, self.unique_name(preferred)))
        return self.initializers[-1].name

    def constant(self, array: Array) -> str:
        if (key := Literal(array)) not in self._constants:
            self._constants[key] = self.initializer("constant", array)
        return self._constants[key]


class Graph:
    """The nodes of one ONNX graph or subgraph, and the ONNX name of each value of the block."""

    def __init__(self, shared: ExportState) -> None:
        self.shared, self.opset = shared, shared.opset
        self._wires: ChainMap[Value, Wire] = ChainMap()
        self._nodes: list[onnx.NodeProto] = []
        self._sizes: dict[Dim, str] = {}

    def name(self, wire: Wire) -> str:
        if isinstance(wire, Tensor):
            return self.name(self._wires[wire._data])
        return wire if isinstance(wire, str) else self.shared.constant(wire)

    def node(self, kind: str, *inputs: Wire, **attributes: Any) -> str:
        return self.node_of_several(1, kind, *inputs, **attributes)[0]

    def node_of_several(self, count: int, kind: str, *inputs: Wire, **attributes: Any) -> list[str]:
        outputs = [self.shared.unique_name(kind) for _ in range(count)]
        self._nodes.append(helper.make_node(kind, map(self.name, inputs), outputs, outputs[0], **attributes))  # type: ignore[arg-type]
        return outputs

    def require(self, opset: int) -> None:
        if self.opset < opset:
            raise NeedsOpset(opset)

    def cast(self, x: Wire, dtype: DType) -> Wire:
        is_noop = isinstance(x, Tensor) and x.dtype is dtype
        return x if is_noop else self.node("Cast", x, to=element_type(dtype))

    def reshape(self, x: Wire, dims: Sequence[Extent]) -> str:
        if self.opset >= 14:
            return self.node("Reshape", x, self.sizes(dims), allowzero=1)
        if 0 in dims:  # before opset 14, a 0 means "the size of the input"
            self.require(14)
        if sum(isinstance(size, Dim) for size in dims) == 1 and -1 not in dims:  # it may turn out to be 0
            dims = [-1 if isinstance(size, Dim) else size for size in dims]
        return self.node("Reshape", x, self.sizes(dims))

    def sizes(self, extents: Iterable[Extent]) -> Wire:
        """An int64 vector of these sizes. Unknown ones are computed by nodes."""
        extents = tuple(extents)
        if are_known(extents):
            return np.array(extents, np.int64)
        parts = [self._size(x) if isinstance(x, Dim) else np.array([x], np.int64) for x in extents]
        return self.node("Concat", *parts, axis=0) if len(parts) > 1 else parts[0]

    def _size(self, dim: Dim) -> str:
        for part in dim.parts_not_in(self._sizes):
            self._sizes[part] = self._leaf(part) if part.is_leaf else self._expression(part)
        return self._sizes[dim]

    def _leaf(self, dim: Dim) -> str:
        x, index = wrap_value(dim.operands[0]), dim.operands[1]
        flat = (
            self.node("Shape", x) if dim.function == "size" else self.reshape(self.cast(x, DType.INT64), [-1])
        )
        return self.node("Gather", flat, self.sizes([index]))

    def _expression(self, dim: Dim) -> str:
        operands = dim.operands[1:] if dim.function == "*" and dim.operands[0] == 1 else dim.operands
        result, *others = (self.name(self.sizes([x])) for x in operands)
        for other in others:
            if dim.function in ("+", "*"):
                result = self.node("Add" if dim.function == "+" else "Mul", result, other)
            elif dim.function == "//":  # Div rounds toward zero
                whole = (
                    result
                    if dim.is_nonnegative
                    else self.node("Sub", result, self.node("Mod", result, other))
                )
                result = self.node("Div", whole, other)
            elif dim.function == "broadcast":
                result = self.node("Where", self.node("Equal", result, self.sizes([1])), other, result)
            else:  # Max and Min take no integers in opset 11
                test = self.node("Greater" if dim.function == "max" else "Less", result, other)
                result = self.node("Where", test, result, other)
        return result

    def translate(self, block: Block, arguments: Sequence[Wire]) -> list[str]:
        """Add a block, and give the names of its results."""
        self._define(block.arguments, [*map(self.name, arguments)])
        for operation in block.operations:
            self._define(operation.results, self._translated(operation) or [""] * len(operation.results))
        return [self.name(self._wires[value]) for value in block.results]

    def _define(self, values: Sequence[Value], wires: Sequence[Wire]) -> None:
        self._wires.update(zip(values, wires, strict=True))
        for value in values:
            self._keep_sizes_readable(value)

    def _keep_sizes_readable(self, value: Value) -> None:
        """A size may be stated in terms of a value that was dropped as dead. Then read it from `value`."""
        dims = tuple(
            size
            if isinstance(size, int) or all(leaf.operands[0] in self._wires for leaf in size.leaves())
            else Dim("size", (value, axis))
            for axis, size in enumerate(value.type.dims)
        )
        value.retype(TensorType(dims, value.type.dtype))

    def _translated(self, operation: Operation) -> Sequence[Wire] | None:
        """An operation's results, or None if it is refused. Refusals are collected for one error to list."""
        translation, op_name = TRANSLATIONS.get(operation.op.name), operation.origin or operation.op.name
        args = substitute(Value, wrap_value, operation.args)
        if any(x.type.dtype.kind is Kind.COMPLEX for x in (*operation.operands, *operation.results)):
            self.shared.refused.add(f"{op_name} (complex numbers)")
        elif translation is None or not translation.suits(translation.since, args):
            self.shared.refused.add(op_name)
        else:
            try:
                self.require(translation.since)
                results = translation.write(self, *args)
                return results if isinstance(results, list) else [results]  # type: ignore[list-item]
            except NeedsOpset as needed:
                self.shared.refused.add(f"{op_name} (needs opset {needed})")
        return None

    def nested(self) -> Graph:
        """The subgraph of a branch or a loop body. It sees every value that this graph has so far."""
        inner = Graph(self.shared)
        inner._wires = self._wires.new_child()
        return inner

    def finish(
        self,
        inputs: Sequence[onnx.ValueInfoProto],
        results: Sequence[str],
        types: Sequence[TensorType],
        names: Sequence[str] = (),
    ) -> onnx.GraphProto:
        """The finished graph.

        Each output gets an Identity node, since a result may be an input, a constant or the same as another
        result.
        """
        names = names or [self.shared.unique_name("result") for _ in results]
        self._nodes += [
            helper.make_node("Identity", [result], [name]) for result, name in zip(results, names)
        ]
        return helper.make_graph(
            self._nodes, self.shared.unique_name("graph"), inputs, [*map(value_info, names, types)]
        )
