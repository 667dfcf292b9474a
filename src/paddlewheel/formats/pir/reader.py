"""Reading a JSON program into a `ProgramBuilder`."""

from __future__ import annotations

import json
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from paddlewheel.capture.arrays import TensorArray
from paddlewheel.formats.builder import ProgramBuilder, UnsupportedOps, is_supported
from paddlewheel.formats.pir.arrays import ARRAY_OPS
from paddlewheel.formats.pir.encoding import (
    LIST,
    REVISION,
    REVISION_KEY,
    VERSION,
    Node,
    read_attribute,
    read_dtype,
    read_type,
)
from paddlewheel.formats.pir.signatures import ATTRIBUTE_NAMES
from paddlewheel.ir.dims import UNKNOWN, product
from paddlewheel.ir.graph import TensorType, find, substitute
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import assert_, checked
from paddlewheel.ops.control.control_flow import branch, loop
from paddlewheel.ops.control.regions import Region
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.math.reduction import all_
from paddlewheel.ops.shape.views import reshape_to
from paddlewheel.tensor.tensor import Tensor, wrap_value

DEEPEST_REGION = 64
DEEPEST_LOOP = 6  # a loop's body is recorded more than once, so each level multiplies the work

_WRITTEN_OPERAND = {"1.assign_out_": 1, "1.array_write_": None, "1.batch_norm_": None, "1.share_data_": None}
"""The index of the operand that an in-place op overwrites with its result, if it is not 0; None for none."""
_ASSERTION_FAILED = "an assertion in the model fails"
_RESHAPING = {"1.reshape_", "1.squeeze_", "1.unsqueeze_", "1.flatten_", "1.transpose_", "1.cast_"}


def read_pir(data: bytes, builder: ProgramBuilder) -> None:
    document = json.loads(data)
    try:
        header = document["base_code"]
        if header["magic"] != "pir" or header["version"] not in range(1, VERSION + 1):
            raise ValueError(f"it is {header['magic']} {header['version']}, not pir 1 to {VERSION}")
        (block,) = _blocks(document["program"])
        builder.revision = _revision(header, block)
        check_nesting(block)
        if lacking := [tag.partition(".")[2] or tag for op in _walk(block) if not _is_known(tag := op["#"])]:
            raise UnsupportedOps(lacking)
        _PirScope(builder, ChainMap(), {}).run(block)
    except KeyError as error:
        raise ValueError(f"it is not a whole PIR program: {error} is missing or unknown") from error


def _revision(header: Node, block: Node) -> int | None:
    """The revision of a file that paddlewheel wrote, or None for a file of Paddle's.

    Release 0.1.0 wrote no number. Its files are known by a checksum of the weights, if they have any, or by
    the order of an op's keys, which Paddle sorts.
    """
    if REVISION_KEY not in header:
        is_unsorted = any(list(op) == ["#", "I", "O", "A", "OA"] for op in block["ops"])
        return 1 if is_unsorted or "weights_crc32" in header else None
    if header[REVISION_KEY] not in range(1, REVISION + 1):
        raise ValueError(f"it has revision {header[REVISION_KEY]}, which needs a newer paddlewheel")
    return header[REVISION_KEY]


def _blocks(node: Node) -> list[Node]:
    return [block for region in node.get("regions", ()) for block in region["blocks"]]


def _walk(block: Node) -> Iterator[Node]:
    for op in block["ops"]:
        yield op
        for inner in _blocks(op):
            yield from _walk(inner)


def check_nesting(block: Node, depth: int = 0, loops: int = 0) -> None:
    if depth > DEEPEST_REGION or loops > DEEPEST_LOOP:
        raise ValueError(f"it nests more than {DEEPEST_LOOP} loops, or {DEEPEST_REGION} branches and loops")
    for op in block["ops"]:
        for inner in _blocks(op):
            check_nesting(inner, depth + 1, loops + (op["#"] == "1.while"))


def _is_known(tag: str) -> bool:
    return tag in _STRUCTURAL or tag in ARRAY_OPS or (tag.startswith("1.") and is_supported(tag[2:]))


def _results(op: Node) -> list[Node]:
    return [op["O"]] if op["#"] == "p" else op.get("O", [])


def _attributes(op: Node) -> dict[str, Any]:
    return {each["N"]: read_attribute(each["AT"]) for each in op.get("A", ())}


def _overwritten(op: Node) -> int | None:
    """The id of the tensor that an in-place op changes."""
    tag = op["#"]
    index = _WRITTEN_OPERAND.get(tag, 0) if tag.endswith("_") and tag not in _RESHAPING else None
    return None if index is None else op["I"][index]["%"]


def _declared(result: Node) -> tuple[list[int], Any]:
    type = read_type(result["TT"])
    if type is None:
        raise ValueError(f"an input or parameter is a {result['TT']['#']}, not a tensor")
    return [size if isinstance(size, int) else -1 for size in type.dims], type.dtype


def _conformed(x: Any, type: TensorType | None) -> Any:
    """`x` as the declared `type`. In files a 0-D value may stand for shape [1], and a value may be unset."""
    if type is None:
        return x
    if x is None:
        return full(tuple(size if isinstance(size, int) else 0 for size in type.dims), 0, type.dtype)
    if x.ndim != len(type.dims) and product(x.dims) == 1:
        x = reshape_to(x, (1,) * len(type.dims))
    return as_type(x, type.dtype)


class _PirScope:
    """The values that one block can see, by id: tensors, lists of them, arrays, or None."""

    def __init__(self, builder: ProgramBuilder, values: ChainMap[int, Any], aliases: dict[int, int]) -> None:
        self.builder, self.values = builder, values
        self.aliases = aliases
        """For the id of each in-place op's result, the id of the operand that it overwrote."""
        self.assertions: list[Tensor] = []
        self.parameters: dict[str, int] = {}
        self.fetched: list[tuple[int, str, Tensor]] = []

    def value(self, id: int) -> Any:
        if id and self.aliases.get(id, id) not in self.values:
            raise ValueError(f"value {id} is used, but never defined")
        return self.values.get(self.aliases.get(id, id))

    def run(self, block: Node) -> list[Any]:
        """Record the block's ops, and return what it yields."""
        for op in block["ops"]:
            operands = [self.value(operand["%"]) for operand in op.get("I", ())]
            if op["#"] == "2.yield":
                return operands
            self._define(op, self._call(op, operands))
        for _, name, tensor in sorted(self.fetched, key=lambda entry: entry[0]):
            self.builder.output(name, *self._checked([tensor]))
        for name, id in self.parameters.items():
            self.builder.update(name, self.value(id))
        return []

    def _call(self, op: Node, operands: list[Any]) -> Sequence[Any]:
        tag = op["#"]
        if tag in _STRUCTURAL:
            return _STRUCTURAL[tag](self, op, *operands)
        if tag in ARRAY_OPS:
            return ARRAY_OPS[tag](*operands, **_attributes(op))
        attributes = _attributes(op)
        for (name, parameter), stored in ATTRIBUTE_NAMES.items():
            if tag == f"1.{name}":
                attributes[parameter] = attributes[stored]
        results = self.builder.record(tag[2:], operands, attributes)
        is_list = [result["TT"]["#"] for result in op["O"]] == [LIST]
        return [find(Tensor, results)] if is_list else results

    def _define(self, op: Node, results: Sequence[Any]) -> None:
        ids = [result["%"] for result in _results(op)]
        if (target := _overwritten(op)) and ids:
            self.aliases[ids[0]] = ids[0] = self.aliases.get(target, target)
        self.values.update(dict.fromkeys(ids))  # side results that the op does not compute
        self.values.update(zip(ids, substitute(Tensor, lambda x: wrap_value(x._data), results)))

    def _checked(self, values: list[Any]) -> list[Any]:
        """`values`, made to depend on the assertions so far.

        At the top level, an op that does not lead to an output is dropped.
        """
        for holds in self.assertions:
            values = [checked(x, holds, _ASSERTION_FAILED) if isinstance(x, Tensor) else x for x in values]
        return values

    def _written_in(self, op: Node) -> list[int]:
        """The tensors from outside that the op's regions change in place."""
        targets = (_overwritten(inner) for block in _blocks(op) for inner in _walk(block))
        ids = dict.fromkeys(self.aliases.get(id, id) for id in targets if id)
        return [id for id in ids if isinstance(self.values.get(id), Tensor)]

    def _region(self, block: Node, given: dict[int, Any], written: Sequence[int]) -> list[Any]:
        inner = _PirScope(self.builder, self.values.new_child(given), self.aliases)
        return [*inner.run(block), *map(inner.value, written)]

    def parameter(self, op: Node) -> list[Tensor | None]:
        *flags, name = op["A"]
        persistable, stop_gradient, trainable = op.get("OA") or (1, 0, 1)
        if not persistable:
            return [None]
        self.parameters[name] = op["O"]["%"]
        trains = bool(trainable and not stop_gradient)
        return [self.builder.parameter(name, *_declared(op["O"]), trains, is_buffer=not flags[1])]

    def input(self, op: Node) -> list[Tensor]:
        return [self.builder.input(_attributes(op)["name"], *_declared(op["O"][0]))]

    def fetch(self, op: Node, x: Any) -> list[Tensor]:
        attributes = _attributes(op)
        name = attributes.get("name") or attributes["output_name"]
        if not isinstance(x, Tensor):
            raise ValueError(f"the output {name!r} is not a tensor")
        self.fetched.append((attributes.get("col", len(self.fetched)), name, x))
        return [x]

    def assertion(self, op: Node, condition: Tensor, printed: Sequence[Tensor] | None) -> list[Tensor]:
        holds = all_(condition, (), False)
        if len(self.values.maps) > 1:
            assert_(holds, printed or (), _attributes(op).get("summarize", -1), _ASSERTION_FAILED)
        else:
            self.assertions.append(holds)
        return []

    def if_op(self, op: Node, condition: Tensor) -> list[Any]:
        written = self._written_in(op)
        types = [read_type(result["TT"]) for result in op["O"]] + [None] * len(written)
        given: list[list[Any]] = []

        def run(block: Node) -> list[Tensor]:
            given.append(list(map(_conformed, self._region(block, {}, written), types)))
            return [x for x in given[-1] if isinstance(x, Tensor)]

        then, otherwise = (Region(partial(run, block)) for block in _blocks(op))
        pattern = [_merged((then, otherwise), pair) for pair in zip(*given)]
        return self._after_region(pattern, branch(condition, then, otherwise), written)

    def while_op(self, op: Node, condition: Tensor, *initial: Any) -> list[Any]:
        (block,) = _blocks(op)
        written = self._written_in(op)
        ids = [argument["#"] for argument in block["args"]] + written
        state = [_conformed(x, read_type(each["TT"])) for x, each in zip(initial, block["args"], strict=True)]
        state += map(self.value, written)

        def body(*tensors: Tensor) -> list[Tensor]:
            again, *following = self._region(block, dict(zip(ids, _filled(state, tensors))), written)
            pairs = list(zip(following, state, strict=True))
            for x, old in pairs:
                if isinstance(old, TensorArray):
                    old.overwrite(x)
            return [
                again,
                *(_conformed(x, _with_unknown_sizes(old)) for x, old in pairs if isinstance(old, Tensor)),
            ]

        carried = [x for x in state if isinstance(x, Tensor)]
        return self._after_region(state, loop(condition, carried, body), written)

    def _after_region(self, pattern: list[Any], tensors: Sequence[Tensor], written: list[int]) -> list[Any]:
        values = _filled(pattern, tensors)
        count = len(values) - len(written)
        self.values.update(zip(written, values[count:]))
        return values[:count]

    def inlined(self, op: Node, *operands: Any) -> list[Any]:
        return self.run({"ops": _blocks(op)[0]["ops"]})


def _with_unknown_sizes(x: Tensor) -> TensorType:
    return TensorType((UNKNOWN,) * x.ndim, x.dtype)


def _filled(pattern: Sequence[Any], tensors: Sequence[Tensor]) -> list[Any]:
    """`pattern` with its tensors replaced by `tensors`, in order."""
    remaining = iter(tensors)
    return [next(remaining) if isinstance(x, Tensor) else x for x in pattern]


def _merged(regions: Sequence[Region], values: Sequence[Any]) -> Any:
    """One value for what both branches give as a result.

    If they give different arrays, both copy theirs into a new one.
    """
    if not isinstance(values[0], TensorArray) or values[0] is values[1]:
        return values[0]
    merged = TensorArray(values[0].dtype)
    for region, array in zip(regions, values):
        with region.active():
            merged.overwrite(array)
    return merged


_STRUCTURAL: dict[str, Callable[..., Sequence[Any]]] = {
    "p": _PirScope.parameter,
    "0.combine": lambda scope, op, *tensors: [list(tensors)],
    "0.split": lambda scope, op, tensors: tensors,
    "0.slice": lambda scope, op, tensors: [tensors[_attributes(op)["index"]]],
    "0.shadow_output": _PirScope.fetch,
    "1.create_array": lambda scope, op: [TensorArray(read_dtype(op["O"][0]["TT"]))],
    "1.data": _PirScope.input,
    "1.feed": _PirScope.input,
    "1.fetch": _PirScope.fetch,
    "1.assert": _PirScope.assertion,
    "1.if": _PirScope.if_op,
    "1.while": _PirScope.while_op,
    "1.pylayer": _PirScope.inlined,
    "2.yield": lambda scope, op, *values: values,
}
