"""Recording a legacy program, whose ops assign variables by name, as a function of values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddlewheel.capture.arrays import TensorArray
from paddlewheel.capture.control_flow import as_condition
from paddlewheel.formats.builder import LENGTHS, ProgramBuilder, UnsupportedOps, is_supported
from paddlewheel.formats.legacy.call import LegacyCall, Outputs, with_lengths
from paddlewheel.formats.legacy.schema import (
    DENSE_TENSOR,
    TENSOR_ARRAY,
    LegacyBlock,
    LegacyOp,
    LegacyVariable,
    decode,
)
from paddlewheel.formats.legacy.table import TRANSLATIONS
from paddlewheel.formats.records import DTYPE_BY_CODE
from paddlewheel.ir.dims import Dim, differ, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import find
from paddlewheel.ops.control.control_flow import branch, loop
from paddlewheel.ops.control.regions import Region
from paddlewheel.tensor.tensor import Tensor

_MAX_NESTING = 6  # a loop's body is recorded more than once, so each level multiplies the work


def read_legacy(data: bytes, builder: ProgramBuilder) -> None:
    """Declare the inputs, parameters, ops and outputs of a protobuf program."""
    blocks = decode(data)
    if not blocks or not (fetches := _by_column(blocks[0], "fetch")):
        raise ValueError("it is not an inference program: it has no outputs")
    ops = [op for block in blocks for op in block.ops]
    if unsupported := {op.type for op in ops if not _is_known(op.type)}:
        raise UnsupportedOps(unsupported)
    nested = [op.attributes["sub_block"] for op in ops if "sub_block" in op.attributes]
    if len(set(nested)) < len(nested) or not all(0 < index < len(blocks) for index in nested):
        raise ValueError("its blocks do not form a tree")
    scope = _LegacyScope(blocks, builder, blocks[0])
    for op in _by_column(blocks[0], "feed"):
        (name,) = op.outputs["Out"]
        scope.values[name] = builder.input(name, scope.declared[name].shape, _dtype(scope.declared[name]))
    for name in [name for name in builder.inputs if scope.declared[name].lod_level]:
        if builder.with_lengths:
            scope.values[name + LENGTHS] = builder.input(name + LENGTHS, (-1,), DType.INT32)
        else:
            (scope.values[name + LENGTHS],) = builder.record(
                "full", [(1,), scope[name].dims[0], DType.INT32], {}
            )
    builder.quantized = {
        name for op in ops if op.type == "dequantize_linear" for name in op.inputs.get("X", ())
    }
    statistics = {name for op in ops for slot in ("Mean", "Variance") for name in op.inputs.get(slot, ())}
    for block in blocks:
        for name, variable in block.variables.items():
            if variable.persistable and variable.kind == DENSE_TENSOR and name not in builder.inputs:
                trainable = name not in statistics
                scope.values[name] = builder.parameter(name, variable.shape, _dtype(variable), trainable)
    scope.run()
    for op in fetches:
        (name,) = op.inputs["X"]
        if not isinstance(value := scope[name], Tensor):
            raise ValueError(f"the output {name!r} is not a tensor")
        builder.output(name, value)
    for name in [name + LENGTHS for name, _ in builder.outputs]:
        if builder.with_lengths and name in scope.values:
            builder.output(name, scope[name])


def _by_column(block: LegacyBlock, type: str) -> list[LegacyOp]:
    return sorted((op for op in block.ops if op.type == type), key=lambda op: op.attributes.get("col", 0))


def _is_known(type: str) -> bool:
    if type not in TRANSLATIONS:
        return type in _CONTROL_FLOW or type in ("feed", "fetch")
    return not TRANSLATIONS[type].needs or is_supported(TRANSLATIONS[type].needs)


def _dtype(variable: LegacyVariable) -> DType:
    if variable.dtype_code not in DTYPE_BY_CODE:
        raise ValueError(f"{variable.dtype_code} is not the code of a dtype")
    return DTYPE_BY_CODE[variable.dtype_code]


class _LegacyScope:
    """The current value of each variable that one block sees.

    The lengths of a variable's sequences are a variable too, so branches and loops carry them as any other.
    """

    def __init__(
        self,
        blocks: Sequence[LegacyBlock],
        builder: ProgramBuilder,
        block: LegacyBlock,
        outer: _LegacyScope | None = None,
    ) -> None:
        self.blocks, self.builder, self.block = blocks, builder, block
        self.declared: dict[str, LegacyVariable] = {**(outer.declared if outer else {}), **block.variables}
        self.values: dict[str, Any] = dict(outer.values) if outer else {}
        self.assigned: dict[str, None] = {}
        self.depth: int = outer.depth + 1 if outer else 0
        if self.depth > _MAX_NESTING:
            raise ValueError(f"branches and loops are nested more than {_MAX_NESTING} deep")

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            raise ValueError(f"{name!r} is read before it is written")
        return self.values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(value, TensorArray):
            self[name].overwrite(value)
            return
        # Until Paddle 2.5 a scalar had shape [1], and the ops that read it count on that.
        if not value.ndim and name in self.declared and self.declared[name].shape == (1,):
            (value,) = self.builder.record("reshape", [value, (1,)], {})
        self.values[name], self.assigned[name] = value, None

    def run(self) -> None:
        for name, variable in self.block.variables.items():
            if variable.kind == TENSOR_ARRAY:
                self.values[name] = TensorArray(_dtype(variable))
        for op in self.block.ops:
            if op.type not in ("feed", "fetch"):
                try:
                    self._record(op)
                except (ValueError, TypeError, LookupError) as error:
                    raise ValueError(f"in a `{op.type}`: {error}") from error

    def _record(self, op: LegacyOp) -> None:
        call = LegacyCall(op, self.builder, self.values)
        is_control = op.type in _CONTROL_FLOW
        outputs = _CONTROL_FLOW[op.type](self, call) if is_control else TRANSLATIONS[op.type].translate(call)
        for slot, names in op.outputs.items():
            values = find((Tensor, TensorArray), [outputs.get(slot)])
            given = iter(find(Tensor, [outputs.get(slot + LENGTHS)]))
            for name, value in zip(names, values):
                is_given = slot + LENGTHS in outputs
                self._set_lengths(name, next(given, None) if is_given else self._inherited_lengths(op, value))
                self[name] = value

    def _inherited_lengths(self, op: LegacyOp, result: Any) -> Tensor | None:
        """As in Paddle, a result that keeps an operand's rows also keeps its sequences."""
        for slot in sorted(op.inputs, key=lambda slot: slot not in ("X", "Input")):
            for name in op.inputs[slot]:
                if name + LENGTHS in self.values and _may_keep_rows(self[name], result):
                    return self[name + LENGTHS]
        return None

    def _set_lengths(self, name: str, lengths: Tensor | None) -> None:
        if lengths is not None:
            self[name + LENGTHS] = lengths
        else:
            self.values.pop(name + LENGTHS, None)
            self.assigned.pop(name + LENGTHS, None)

    def writes_of(self, call: LegacyCall, given: dict[str, Tensor] | None = None) -> dict[str, Tensor]:
        """Record an op's sub-block from the values in `given`, and return what it assigns in this scope."""
        inner = _LegacyScope(self.blocks, self.builder, self.blocks[call["sub_block"]], self)
        inner.values.update(given or {})
        inner.run()
        local = inner.block.variables
        return {name: inner[name] for name in inner.assigned if name.removesuffix(LENGTHS) not in local}

    def conformed(self, name: str, like: Tensor) -> Tensor:
        """The variable `name`, in the dtype and rank of `like`."""
        return _conformed(self.builder, self.values.get(name), like)


def _may_keep_rows(operand: Tensor, result: Any) -> bool:
    if not (isinstance(result, Tensor) and result.ndim and operand.ndim):
        return False
    before, after = operand.dims[0], result.dims[0]
    return isinstance(after, Dim) if isinstance(before, Dim) else not differ(before, after)


def _conformed(builder: ProgramBuilder, x: Tensor | None, like: Tensor) -> Tensor:
    """`x` in the dtype and rank of `like`.

    Zeros stand for a variable that is unset or holds a placeholder.
    """
    if x is None or (x.ndim != like.ndim and product(x.dims) != 1):
        shape = [size if isinstance(size, int) else 1 for size in like.dims]
        return builder.record("full", [shape, 0, like.dtype], {})[0]
    if x.ndim != like.ndim:
        (x,) = builder.record("reshape", [x, (1,) * like.ndim], {})
    return x if x.dtype is like.dtype else builder.record("cast", [x, like.dtype], {})[0]


def _while(scope: _LegacyScope, call: LegacyCall) -> Outputs:
    (condition,) = call.op.inputs["Condition"]
    carried: dict[str, Tensor] = {}

    def probe_body() -> list[Tensor]:
        carried.update(scope.writes_of(call))
        return []

    def body(*values: Tensor) -> list[Tensor]:
        following = scope.writes_of(call, dict(zip(carried, values)))
        return [as_condition(following[condition], "while"), *(following[name] for name in carried)]

    Region(probe_body)  # to learn what the body assigns, and its types
    if condition not in carried:
        raise ValueError("the body never assigns the condition")
    initial = [scope.conformed(name, like) for name, like in carried.items()]
    for name, value in zip(carried, loop(as_condition(scope[condition], "while"), initial, body)):
        scope[name] = value
    return {}


def _conditional_block(scope: _LegacyScope, call: LegacyCall) -> Outputs:
    if not call.get("is_scalar_condition"):
        raise ValueError("the condition must be a scalar")
    written: dict[str, Tensor] = {}

    def taken() -> list[Tensor]:
        written.update(scope.writes_of(call))
        return list(written.values())

    regions = Region(taken), Region(lambda: [scope.conformed(name, like) for name, like in written.items()])
    for name, value in zip(written, branch(as_condition(call["Cond"], "if"), *regions)):
        scope[name] = value
    return {}


def _select_input(scope: _LegacyScope, call: LegacyCall) -> Outputs:
    options, mask = call["X*"], call["Mask"]
    if not all(isinstance(x, Tensor) for x in options):
        raise ValueError("only tensors can be selected")
    chosen, indices = _selected(scope.builder, options, mask), range(len(options))
    if all(call.lengths("X", index) is None for index in indices):
        return {"Out": chosen}
    return with_lengths(_selected(scope.builder, [call.sequences("X", n) for n in indices], mask), Out=chosen)


def _selected(builder: ProgramBuilder, options: Sequence[Tensor], mask: Tensor) -> Tensor:
    # A branch without a result gives a scalar placeholder, so the type comes from the fullest option.
    like = max(options, key=lambda x: (x.ndim, product(x.dims) != 1))

    def region(x: Tensor) -> Region:
        return Region(lambda: [_conformed(builder, x, like)])

    chosen = options[0]
    for index, option in enumerate(options[1:], 1):
        (chosen,) = branch(as_condition(mask == index, "if"), region(option), region(chosen))
    return chosen


_CONTROL_FLOW: dict[str, Callable[[_LegacyScope, LegacyCall], Outputs]] = {
    "while": _while,
    "conditional_block": _conditional_block,
    "conditional_block_infer": _conditional_block,
    "select_input": _select_input,
}
