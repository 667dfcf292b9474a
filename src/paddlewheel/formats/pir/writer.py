"""Writing a saved model as a JSON program that Paddle loads."""

from __future__ import annotations

import itertools
import json
import math
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.formats.model import SavedModel
from paddlewheel.formats.pir.encoding import (
    REVISION,
    REVISION_KEY,
    VERSION,
    Node,
    declared_shape,
    write_attribute,
    write_type,
)
from paddlewheel.formats.pir.lowering import LEFT_OUT, in_pd_ops
from paddlewheel.formats.pir.reader import check_nesting
from paddlewheel.formats.pir.signatures import ATTRIBUTE_NAMES, OPERAND_KINDS, PRINT_ATTRIBUTES, signature_of
from paddlewheel.ir.dims import Dim, Dims, Extent, are_known, product
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, Block, Operation, TensorType, Value
from paddlewheel.support.errors import Unimplemented

_SIZE = TensorType((), DType.INT64)
_PLACEHOLDER = TensorType((0,), DType.UINT8)
_OP_BY_FUNCTION = {"+": "add", "*": "multiply", "//": "floor_divide", "max": "maximum", "min": "minimum"}


class _Ref(NamedTuple):
    """A value in the file."""

    id: int
    type: Any


_OMITTED = _Ref(0, None)


def write_pir(model: SavedModel) -> bytes:
    block = in_pd_ops(model.block)
    writer = _BlockWriter(itertools.count(1), itertools.count(-1, -1), itertools.count(), ChainMap())
    inputs, parameters = block.arguments[: len(model.inputs)], block.arguments[len(model.inputs) :]
    for (name, tensor), value in zip(model.parameters.items(), parameters):
        writer.parameter(name, value, name not in model.buffers, not tensor.stop_gradient)
    for name, value in zip(model.inputs, inputs):
        writer.input(name, value)
    writer.run(block)
    taken = {*model.inputs, *model.parameters}
    for column, (name, value) in enumerate(zip(model.outputs, block.results)):
        taken.add(name := f"fetch_name_{column}" if name in taken else name)
        writer.fetch(name, column, value)
    writer.update([dict(zip(model.parameters, parameters))[name] for name in model.updated], block.results)
    header = {"magic": "pir", "trainable": True, "version": VERSION, REVISION_KEY: REVISION}
    region = writer.region([])
    check_nesting(*region["blocks"])  # or the model would be saved, and never load
    document = {"base_code": header, "program": {"regions": [region]}}
    return json.dumps(document, separators=(",", ":"), allow_nan=False).encode()


def _are_saved(values: Iterable[Value]) -> list[Value]:
    """`values` without the counters of random keys, which are uint64 and which files do not hold."""
    return [value for value in values if value.type.dtype is not DType.UINT64]


def _fits_full(value: object) -> bool:
    """Whether the pd_op `full` can hold `value`. It stores a double, and Paddle cannot parse a NaN there."""
    return (
        not math.isnan(value) if isinstance(value, float) else isinstance(value, int) and abs(value) <= 2**53
    )


def _flags(name: str, flag: bool, count: int) -> Node:
    return {"N": name, "AT": write_attribute("bool[]", [flag] * count)}


class _BlockWriter:
    """Writes the ops of one block. The counters for the ids are shared by all the blocks of a file."""

    def __init__(
        self, ids: Iterator[int], arguments: Iterator[int], regions: Iterator[int], refs: ChainMap[Any, _Ref]
    ) -> None:
        self._ids, self._arguments, self._regions = ids, arguments, regions
        self._refs = refs
        """The file's value for each Value and each Dim that this block can see."""
        self._ops: list[Node] = []

    def _emit(
        self, tag: str, operands: Sequence[_Ref], types: Sequence[Any], **attributes: Any
    ) -> list[_Ref]:
        """Append an op, and return its results. Each attribute is a pair of its kind and its value."""
        results = [_Ref(next(self._ids), type) for type in types]
        self._ops.append(
            {
                "#": tag,
                "I": [{"%": operand.id} for operand in operands],
                "O": [{"%": result.id, "TT": write_type(result.type)} for result in results],
                "A": [{"N": name, "AT": write_attribute(*pair)} for name, pair in attributes.items()],
                "OA": [_flags("stop_gradient", tag == "1.share_data_", len(results))],
            }
        )
        return results

    def _op(self, name: str, operands: Sequence[_Ref], type: TensorType, /, **attributes: Any) -> _Ref:
        return self._emit(f"1.{name}", operands, [type], **attributes)[0]

    def _ref(self, value: Value) -> _Ref:
        if value not in self._refs:
            raise Unimplemented(f"a saved model cannot hold {value.type.dtype.label} tensors")
        return self._refs[value]

    def region(self, arguments: Sequence[_Ref]) -> Node:
        number = next(self._regions)
        declared = [{"#": argument.id, "TT": write_type(argument.type)} for argument in arguments]
        return {
            "#": f"region_{number}",
            "blocks": [{"#": f"block_{number}", "args": declared, "ops": self._ops}],
        }

    def parameter(self, name: str, value: Value, is_parameter: bool, trainable: bool) -> None:
        ref = self._refs[value] = _Ref(next(self._ids), value.type)
        self._ops.append(
            {
                "#": "p",
                "A": [0, int(is_parameter), 1, name],
                "O": {"%": ref.id, "TT": write_type(ref.type)},
                "OA": [1, int(not trainable), int(trainable)],
                "DA": [],
                "QA": [],
            }
        )

    def input(self, name: str, value: Value) -> None:
        described = {"shape": ("intarray", declared_shape(value.shape)), "dtype": ("dtype", value.type.dtype)}
        self._refs[value] = self._op(
            "data", [], value.type, name=("str", name), place=("place", None), **described
        )

    def fetch(self, name: str, column: int, value: Value) -> None:
        self._op("fetch", [self._copy(value)], value.type, name=("str", name), col=("i32", column))
        self._ops[-1]["OA"].append(_flags("persistable", True, 1))

    def update(self, parameters: Sequence[Value], results: Sequence[Value]) -> None:
        """Assign the trailing `results` to `parameters`.

        All are copied first, as one may be another's old value.
        """
        values = [self._copy(value) for value in results[len(results) - len(parameters) :]]
        for parameter, value in zip(parameters, values):
            self._op("assign_out_", [value, self._ref(parameter)], parameter.type)

    def _copy(self, value: Value) -> _Ref:
        """A copy of `value`.

        Paddle does not copy what is fetched, carried or yielded, but shares its memory.
        """
        return self._op("assign", [self._ref(value)], value.type)

    def run(self, block: Block) -> None:
        for operation in block.operations:
            if operation.op.name == "assert":
                self._assertion(*operation.args[:3])
            elif operation.op.name not in LEFT_OUT and (saved := _are_saved(operation.results)):
                self._refs.update(zip(saved, self._operation(operation, saved)))

    def _operation(self, operation: Operation, results: list[Value]) -> Sequence[_Ref]:
        args, type = operation.args, results[0].type
        match operation.op.name:
            case "constant":
                return [self._constant(args[0].array)]
            case "size_as_tensor":
                return [self._size(args[0])]
            case "detach":
                return [self._op("share_data_", [self._copy(args[0])], type)]
            case "full":
                return [self._full(args[0], args[1], type)]
            case "if":
                return self._if(results, *args)
            case "while":
                return self._while(results, *args)
            case "debug_callback":
                return [self._print(*args)]
        return self._pd_op(operation)

    def _assertion(self, condition: Value, printed: Sequence[Value], summarize: int) -> None:
        operands = [self._ref(condition), self._operand("tensor", printed)]
        self._emit("1.assert", operands, [], summarize=("i64", summarize))

    def _print(self, x: Value, forward: object, backward: object) -> _Ref:
        printer = forward or backward
        attributes = {name: (kind, getattr(printer, name)) for name, kind in PRINT_ATTRIBUTES.items()}
        phase = "BOTH" if forward and backward else "FORWARD" if forward else "BACKWARD"
        attributes.update(print_phase=("str", phase), is_forward=("bool", True))
        return self._op("print", [self._ref(x)], x.type, **attributes)

    def _pd_op(self, operation: Operation) -> list[_Ref]:
        name, signature = operation.op.name, signature_of(operation.op)
        assert signature is not None
        named = self._adjusted(name, dict(zip(signature.kinds, operation.args)), operation.results[0])
        operands, attributes = [], {}
        for key, kind in signature.kinds.items():
            if kind in OPERAND_KINDS:
                operands.append(self._operand(kind, named[key]))
            else:
                attributes[ATTRIBUTE_NAMES.get((name, key), key)] = kind, named[key]
        types = _grouped([value.type for value in operation.results], signature.results)
        tag = "1.batch_norm_" if name == "batch_norm" else f"1.{name}"
        results = []
        for ref in self._emit(tag, operands, types, **attributes):
            results += self._emit("0.split", [ref], ref.type) if isinstance(ref.type, list) else [ref]
        return results

    def _adjusted(self, name: str, named: dict[str, Any], result: Value) -> Mapping[str, Any]:
        """The arguments, with the types that Paddle demands where it is stricter than our op."""
        if name.endswith("_interp"):
            sizes = [named[key] for key in ("out_d", "out_h", "out_w")][5 - len(result.shape) :]
            if not are_known(sizes):
                listed = [self._as_tensor(size, TensorType((1,), DType.INT32)) for size in sizes]
                named.update(size_tensor=listed, out_d=-1, out_h=-1, out_w=-1)
        elif name == "arange":
            type = TensorType((1,), result.type.dtype)
            named.update({key: self._as_tensor(named[key], type) for key in ("start", "end", "step")})
        elif count := {"linspace": "number", "logspace": "num"}.get(name):
            named[count] = self._as_tensor(named[count], TensorType((1,), DType.INT32))
        elif name == "rnn" and named["dropout_state_in"] is None:
            named["dropout_state_in"] = self._as_tensor(0, TensorType((1,), DType.UINT8))
        return named

    def _operand(self, kind: str, value: Any) -> _Ref:
        if value is None or isinstance(value, _Ref):
            return value or _OMITTED
        if isinstance(value, Value):
            return self._ref(value)
        if kind == "tensor":
            return self._combine([self._operand(kind, item) for item in value])
        if kind == "sizes":
            return self._sizes(value)
        return self._size(value) if isinstance(value, Dim) else self._constant(np.array([value]))

    def _combine(self, refs: Sequence[_Ref]) -> _Ref:
        return self._emit("0.combine", refs, [[ref.type for ref in refs]])[0]

    def _constant(self, array: Array) -> _Ref:
        type = TensorType.of(array)
        values = (array.astype(np.float32) if type.dtype.is_narrow else array).ravel().tolist() or [0]
        common = {"dtype": ("dtype", type.dtype), "place": ("place", "cpu")}
        first = values[0]
        if _fits_full(first) and len(set(map(repr, values))) == 1:
            return self._op("full", [], type, shape=("intarray", array.shape), value=("f64", first), **common)
        if not (finite := np.isfinite(array)).all() and type.dtype.kind is Kind.FLOAT:
            # infinity is 1 / 0, and NaN is 0 / 0
            above = np.where(finite, array, np.nan_to_num(np.sign(array)))
            return self._op("divide", [self._constant(x.astype(array.dtype)) for x in (above, finite)], type)
        wide = _WIDENED.get(type.dtype, type.dtype)  # the dtypes that `assign_value` has
        common["dtype"] = "dtype", wide
        listed = {"shape": ("i32[]", array.shape), "values": ("number[]", values)}
        return self._cast(
            self._op("assign_value", [], type._replace(dtype=wide), **listed, **common), type.dtype
        )

    def _cast(self, x: _Ref, dtype: DType) -> _Ref:
        if x.type.dtype is dtype:
            return x
        return self._op("cast", [x], x.type._replace(dtype=dtype), dtype=("dtype", dtype))

    def _reshape(self, x: _Ref, dims: Dims) -> _Ref:
        if x.type.dims == dims:
            return x
        return self._op("reshape", [x, self._sizes(dims)], x.type._replace(dims=dims))

    def _as_tensor(self, value: Any, type: TensorType) -> _Ref:
        """A number, a Dim or a Value of one element, as a tensor of `type`."""
        if isinstance(value, Value | Dim):
            return self._reshape(self._cast(self._operand("scalar", value), type.dtype), type.dims)
        return self._constant(np.full(type.dims, value).astype(type.dtype.numpy))

    def _full(self, shape: Dims, value: Any, type: TensorType) -> _Ref:
        if are_known(shape) and _fits_full(value):
            described = {"dtype": ("dtype", type.dtype), "place": ("place", "cpu")}
            return self._op("full", [], type, shape=("intarray", shape), value=("f64", value), **described)
        element = self._as_tensor(value, type._replace(dims=()))
        return self._op("full_with_tensor", [element, self._sizes(shape)], type, dtype=("dtype", type.dtype))

    def _sizes(self, dims: Dims) -> _Ref:
        type = TensorType((len(dims),), DType.INT64)
        if are_known(dims):
            described = {"dtype": ("dtype", DType.INT64), "place": ("place", "cpu")}
            return self._op("full_int_array", [], type, value=("i64[]", dims), **described)
        return self._op("stack", [self._combine([self._size(size) for size in dims])], type, axis=("i32", 0))

    def _size(self, size: Extent) -> _Ref:
        if isinstance(size, int):
            return self._constant(np.array(size, np.int64))
        for part in size.parts_not_in(self._refs):
            self._refs[part] = self._leaf(part) if part.is_leaf else self._expression(part)
        return self._refs[size]

    def _leaf(self, leaf: Dim) -> _Ref:
        value, index = leaf.operands
        if leaf.function == "size":
            listed = self._op("shape64", [self._ref(value)], TensorType((len(value.shape),), DType.INT64))
        else:
            listed = self._cast(self._ref(value), DType.INT64)
            if not value.shape:
                return listed
            listed = self._reshape(listed, (product(value.shape) if are_known(value.shape) else -1,))
        axes = {"axes": ("i64[]", [0]), "infer_flags": ("i64[]", [1]), "decrease_axis": ("i64[]", [0])}
        return self._op("slice", [listed, self._sizes((index,)), self._sizes((index + 1,))], _SIZE, **axes)

    def _expression(self, size: Dim) -> _Ref:
        def apply(name: str, *operands: _Ref) -> _Ref:
            return reduce(lambda x, y: self._op(name, [x, y], _SIZE), operands)

        terms = [self._size(x) for x in size.operands if x != 1 or size.function != "*"]
        if size.function == "broadcast":  # the larger, except that 1 stretches to 0
            return apply("multiply", apply("maximum", *terms), apply("minimum", *terms, self._size(1)))
        return apply(_OP_BY_FUNCTION[size.function], *terms)

    def _region(self, block: Block, carried: int, outer: Sequence[Value]) -> Node:
        """Write a region.

        Only the first `carried` arguments stay arguments: in a file, a region refers to the `outer` values
        directly.
        """
        arguments = {x: _Ref(next(self._arguments), x.type) for x in _are_saved(block.arguments[:carried])}
        given = {x: self._refs[y] for x, y in zip(block.arguments[carried:], outer) if y in self._refs}
        inner = _BlockWriter(
            self._ids, self._arguments, self._regions, self._refs.new_child(arguments | given)
        )
        inner.run(block)
        inner._emit("2.yield", [inner._copy(value) for value in _are_saved(block.results)], [])
        return inner.region(list(arguments.values()))

    def _if(self, results: list[Value], condition: Value, operands: Any, *blocks: Block) -> list[_Ref]:
        regions = [self._region(block, 0, operands) for block in blocks]
        refs = self._emit("1.if", [self._ref(condition)], [value.type for value in results])
        self._ops[-1]["regions"] = regions
        return refs

    def _while(
        self, results: list[Value], condition: Value, carried: Any, captured: Any, body: Block
    ) -> list[_Ref]:
        region = self._region(body, len(carried), captured)
        operands = [self._copy(value) for value in (condition, *_are_saved(carried))]
        refs = self._emit("1.while", operands, [value.type for value in results])
        self._ops[-1]["regions"] = [region]
        return refs


_WIDENED = {
    DType.UINT8: DType.INT32,
    DType.INT16: DType.INT32,
    DType.FLOAT16: DType.FLOAT32,
    DType.BFLOAT16: DType.FLOAT32,
}


def _grouped(types: Sequence[TensorType], letters: str) -> list[Any]:
    """`types` grouped into the file's results, as the `letters` of a `FileSignature` say.

    All lists have the same length. A side result that our op does not compute gets a placeholder.
    """
    remaining = iter(types)
    length = (len(types) - letters.count("t")) // max(letters.count("l"), 1)
    return [
        list(itertools.islice(remaining, length)) if letter == "l" else next(remaining, _PLACEHOLDER)
        for letter in letters
    ]
