"""The builder that the readers of saved programs record into. It binds a file's pd_ops to the op table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.formats.leniencies import LENIENCIES
from paddlewheel.formats.migrations import migrated
from paddlewheel.formats.pir.signatures import PRINT_ATTRIBUTES, listed_ops
from paddlewheel.formats.sizes import SizeTracker
from paddlewheel.ir.dims import UNKNOWN, are_known, product
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, TensorType, find
from paddlewheel.ir.op import Op
from paddlewheel.ir.schema import REQUIRED, Parameter, ParameterKind
from paddlewheel.ops.casting import assign
from paddlewheel.ops.control.printing import printed
from paddlewheel.ops.creation.constants import full, full_like
from paddlewheel.ops.creation.ranges import closed_range
from paddlewheel.ops.rules import MAX_RANK
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.ops.table import table
from paddlewheel.recording.program import ProgramRecorder
from paddlewheel.support.errors import InvalidArgument, Unimplemented
from paddlewheel.tensor.tensor import Tensor, from_array, wrap_value

SAVED_WRITE = "assign_out_"
"""The `origin` that marks the operation whose result is a parameter's value for the next run."""
LENGTHS = "@lengths"
"""The suffix that turns a variable's name into that of the lengths of the sequences which it holds."""


class UnsupportedOps(Unimplemented):
    """A program has ops that the op table lacks. A reader raises it before it records anything."""

    category = "Unimplemented"

    def __init__(self, names: Iterable[str], program: str = "the program") -> None:
        self.names = sorted(set(names))
        super().__init__(f"{program} has ops that are not supported: {', '.join(self.names)}")


class DeclaredParameter(NamedTuple):
    """A parameter as a program declares it. Its elements are in another file."""

    tensor: Tensor
    trainable: bool
    is_buffer: bool


class ProgramBuilder:
    """Collects the inputs, parameters, ops and outputs that a reader finds in a file.

    Its `recorder` must be active while the reader runs. `input_shapes` override the shapes that the file
    declares. `with_lengths` asks for the sequence lengths of a legacy program's inputs and outputs, as
    further inputs and outputs after the others.
    """

    def __init__(
        self, input_shapes: Mapping[str, Sequence[int]] | None = None, with_lengths: bool = False
    ) -> None:
        self._input_shapes, self.with_lengths = input_shapes or {}, with_lengths
        self.recorder = ProgramRecorder()
        self.inputs: dict[str, Tensor] = {}
        self.parameters: dict[str, DeclaredParameter] = {}
        self.outputs: list[tuple[str, Tensor]] = []
        self.updates: dict[str, Tensor] = {}
        """The new values of the parameters that a run changes, as a training program does."""
        self.revision: int | None = None
        """The revision of a file that paddlewheel wrote (see `migrations`), or None if Paddle wrote it."""
        self.quantized: set[str] = set()
        """The names that hold levels. Paddle stores such parameters as int8, but declares them as floats."""
        self.sizes = SizeTracker()

    def input(self, name: str, shape: Sequence[int], dtype: DType) -> Tensor:
        """Declare the next input. A negative size is free."""
        if name in self.inputs:
            raise InvalidArgument(f"two inputs are named {name!r}")
        dims = tuple(UNKNOWN if size < 0 else size for size in self._input_shapes.get(name, shape))
        self.inputs[name] = _within_rank(self.recorder.argument(TensorType(dims, dtype)))
        return _new_handle(self.inputs[name])

    def parameter(
        self, name: str, shape: Sequence[int], dtype: DType, trainable: bool = True, is_buffer: bool = False
    ) -> Tensor:
        """Declare a tensor that is stored in the weights file.

        Declaring a name again gives the same value.
        """
        if name not in self.parameters:
            tensor = _within_rank(self.recorder.argument(TensorType(tuple(shape), dtype)))
            self.parameters[name] = DeclaredParameter(tensor, trainable, is_buffer)
        return _new_handle(self.parameters[name].tensor)

    def output(self, name: str, tensor: Tensor) -> None:
        """Declare the next output."""
        self.outputs.append((name, _new_handle(tensor)))

    def update(self, name: str, tensor: Tensor) -> None:
        """Declare the value that a parameter holds at the end of a run."""
        if tensor._data is not self.parameters[name].tensor._data:
            self.recorder.origin = SAVED_WRITE
            self.updates[name], self.recorder.origin = assign(tensor), ""

    def block(self) -> Block:
        """The recorded block.

        It takes the inputs and the parameters, and gives the outputs and the updates.
        """
        arguments = [*self.inputs.values(), *(each.tensor for each in self.parameters.values())]
        return self.recorder.block(
            arguments, [*(x for _, x in self.outputs), *self.updates.values()], effects=False
        )

    def record(self, name: str, operands: Sequence[Any], attributes: Mapping[str, Any]) -> tuple[Any, ...]:
        """Record one pd_op, and return its results. Even an in-place op leaves its operands unchanged.

        An operand is a tensor, a list of tensors, or None. A mutable attribute, which is one that files may
        hold as a tensor, can also be given as a plain value, by position or by name. Attributes that the op
        does not have are ignored.
        """
        if name in _ADAPTERS:
            return (_ADAPTERS[name](self, *operands, **attributes),)
        if (op := find_op(name)) is None:
            raise UnsupportedOps([name])
        given = dict(attributes)
        parameters = op.schema.parameters
        given.update(zip([each.name for each in parameters if each.name not in given], operands))
        args = tuple(self._argument(op, parameter, given) for parameter in parameters)
        if any(each.name == "size_tensor" for each in parameters):
            args = self._with_plain_sizes(op, args)
        if self.revision is None and op.name in LENIENCIES:
            args = LENIENCIES[op.name](*args)
        result = migrated(op, args) if self.revision == 1 else op(*args)
        self.sizes.track(op, args, list(map(_within_rank, find(Tensor, [result]))))
        return result if isinstance(result, tuple) else (result,)

    def _argument(self, op: Op[..., Any], parameter: Parameter, given: Mapping[str, Any]) -> Any:
        """The value that a file gives for a parameter, as the kind that the op's schema asks for."""
        kind, value = parameter.kind, given.get(parameter.name, parameter.default)
        if value is None and not parameter.is_optional:
            value = parameter.default
        if value is REQUIRED and not parameter.is_optional:
            raise InvalidArgument(f"`{parameter.name}` is missing", op.name)
        if value is REQUIRED or value is None or kind is ParameterKind.PLACE:
            return None
        if kind in (ParameterKind.DIMS, ParameterKind.INTS):
            has_one_per_axis = parameter.name in ("starts", "ends", "steps", "strides") and "axes" in given
            return self._extents(value, len(given["axes"]) if has_one_per_axis else None)
        if kind in (ParameterKind.TENSOR, ParameterKind.TENSORS) or not isinstance(value, Tensor):
            return tuple(value) if isinstance(value, list) else value
        if kind in (ParameterKind.INT, ParameterKind.EXTENT):
            return self._extents(value, 1)[0]
        known = self.sizes.known(value)
        return value if known is None or known.size != 1 else known.item()

    def _extents(self, value: Any, count: int | None = None) -> tuple[Any, ...]:
        """`value` as sizes. A tensor whose own size is unknown must turn out to have `count` elements."""
        if isinstance(value, Tensor):
            if count is not None and not are_known(value.dims):
                value = reshape_to(value, (count,))
            return self.sizes.as_dims(value)
        if isinstance(value, list | tuple):
            return tuple(size for item in value for size in self._extents(item, 1))
        return (value,)

    def _with_plain_sizes(self, op: Op[..., Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
        """An interpolation's arguments, with sizes that are given as tensors moved into attributes."""
        named = op.schema.by_name(args)
        given = named["size_tensor"] or named["out_size"]
        if given is not None and all(are_known(x.dims) for x in find(Tensor, [given])):
            sizes = zip(("out_w", "out_h", "out_d"), reversed(self._extents(given)))
            named.update(sizes, size_tensor=None, out_size=None, scale_tensor=None, scale=())
        return tuple(named.values())


def _within_rank(tensor: Tensor) -> Tensor:
    if tensor.ndim > MAX_RANK:
        raise InvalidArgument(f"a tensor has at most {MAX_RANK} axes, but one has {tensor.ndim}")
    return tensor


def _new_handle(tensor: Tensor) -> Tensor:
    """A second tensor for the same value. An in-place write rebinds only one of the two."""
    return wrap_value(tensor._data)


@cache
def find_op(name: str) -> Op[..., Any] | None:
    """The op of the table that a pd_op's name stands for, or None. An in-place form maps to the plain op."""
    op = table().get(name.removesuffix("_"))
    if op is None or op.schema.is_internal or (op.inline and op.name not in listed_ops()):
        return None
    return op


def is_supported(name: str) -> bool:
    """Whether `ProgramBuilder.record` takes the pd_op of that name."""
    return name in _ADAPTERS or find_op(name) is not None


def _assign_value(
    builder: ProgramBuilder,
    *_: object,
    shape: Sequence[int],
    dtype: DType,
    values: Sequence[Any],
    **__: object,
) -> Tensor:
    array = np.array(values, dtype.numpy).reshape(shape)
    tensor = from_array(array)
    builder.sizes.note_constant(tensor, array)
    return tensor


def _full_with_tensor(
    builder: ProgramBuilder, value: Tensor, shape: Any, *, dtype: DType, **_: object
) -> Tensor:
    return builder.record("full", [shape, value], {"dtype": dtype})[0]


def _copy(builder: ProgramBuilder, x: Tensor, *_: object, **__: object) -> Tensor:
    return builder.record("assign", [x], {})[0]


def _empty(builder: ProgramBuilder, shape: Any, *, dtype: DType, **_: object) -> Tensor:
    return builder.record("full", [shape, 0], {"dtype": dtype})[0]


def _closed_range(builder: ProgramBuilder, *bounds: Tensor, dtype: DType, **_: object) -> Tensor:
    start, end, step = (x if (known := builder.sizes.known(x)) is None else known.item() for x in bounds)
    return closed_range(start, end, step, dtype)


def _print(builder: ProgramBuilder, x: Tensor, *, print_phase: str, **attributes: Any) -> Tensor:
    return printed(x, print_phase, **{name: attributes[name] for name in PRINT_ATTRIBUTES})


_ADAPTERS: dict[str, Callable[..., Tensor]] = {
    "assign_value": _assign_value,
    "assign_value_": _assign_value,
    "assign_out_": _copy,
    "empty": _empty,
    "empty_like": lambda builder, x, dtype=None, **_: full_like(x, 0, dtype),
    "full_with_tensor": _full_with_tensor,
    "is_empty": lambda builder, x, **_: full((), product(x.dims), DType.INT64) == 0,
    "memcpy": _copy,
    "memcpy_d2h": _copy,
    "memcpy_h2d": _copy,
    "print": _print,
    "range_v2": _closed_range,
    "share_data": _copy,
    "share_data_": lambda builder, x, **_: detach(x),
}
"""The pd_ops that are another way to spell an op of the table."""
