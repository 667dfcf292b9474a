"""Recording: ops on symbolic tensors are checked by their type rules and appended to a list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from paddlewheel.ir.dims import UNKNOWN, Dim, Extent, are_known, require_addressable
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Literal, Operation, TensorType, Value, extract, find, substitute
from paddlewheel.ir.op import Effect, Op
from paddlewheel.recording.gradients import RuleNode
from paddlewheel.support.errors import InvalidArgument, NeedsData, PaddleError
from paddlewheel.tensor.context import context
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.dispatch import check_operands
from paddlewheel.tensor.row_sparse import Part
from paddlewheel.tensor.tape import attach, edge_of, snapshot
from paddlewheel.tensor.tensor import Tensor, array_of, is_symbolic, wrap_value
from paddlewheel.tensor.views import link, would_alias


class Capture(NamedTuple):
    """A tensor from outside, which becomes an argument of what is recorded."""

    outer: Tensor
    initial: Tensor
    """The argument, as it was on entry."""
    current: Tensor
    """What stands for `outer` now; in-place ops rebind it."""

    @property
    def is_written(self) -> bool:
        return self.current._data is not self.initial._data


class Recorder:
    """Collects operations. With `lowers`, composites are recorded as the primitives that they consist of.

    A composite with unknown sizes stays whole, so that its checks run on the real ones. Without
    `waits_for_sizes` it is decomposed anyway, and those checks are left out.
    """

    def __init__(
        self, lowers: bool = False, parent: Recorder | None = None, waits_for_sizes: bool = True
    ) -> None:
        self.lowers = lowers
        self.parent = parent
        """For a region, the recorder around it."""
        self.has_live_views: bool = parent is None or parent.has_live_views
        """Whether a write to a tensor or to a view of it shows in the other."""
        self.operations: list[Operation] = []
        self.values: set[Value] = set()
        self.captures: dict[int, Capture] = {}
        self.observed: dict[int, Tensor] = {}
        """Eager tensors whose data Python has read, and which the recording therefore depends on."""
        self.origin = ""
        """The outermost op that is being recorded."""
        self._waits_for_sizes = waits_for_sizes
        self.training = False
        """What is recorded now gets `Operation.trains`."""
        self.key_source: Callable[[], Tensor] | None = None
        """Where random ops get their keys, if not from the global stream."""
        self.differentiates = False
        """Gradients were recorded. They stop at captured tensors, whose own history is not recorded."""
        self.row_parts: dict[Value, tuple[Part, ...]] = {}
        """For a table's dense gradient, the rows and values that it is the sum of."""

    def active(self, **modes: Any) -> AbstractContextManager[None]:
        return context.using(recorder=self, **modes)

    def argument(self, type: TensorType, tracked: bool = False) -> Tensor:
        """A new input."""
        tensor = wrap_value(self._define(type, keep_unknowns=False))
        tensor._tracked = tracked
        return tensor

    def block(self, arguments: Sequence[Tensor], results: Sequence[Tensor], effects: bool = True) -> Block:
        """The recorded operations that lead from `arguments` to `results`."""
        return extract(self.operations, [x._data for x in arguments], [x._data for x in results], effects)

    def symbolic(self, tensor: Tensor) -> Tensor:
        """What stands for `tensor` here: itself if it was recorded here, otherwise its capture."""
        data, view = tensor._data, tensor._view
        if type(data) is Value:
            if data in self.values:
                if view is not None:
                    view.refresh(tensor)
                return tensor
            if view is not None and view.is_live:
                return view.derive(self.symbolic(view.base))
        capture = self.captures.get(id(tensor)) or self._capture(tensor)
        if not capture.is_written:
            capture.current._tracked = tensor._tracked
        return capture.current

    def _capture(self, tensor: Tensor) -> Capture:
        if is_symbolic(tensor) and self.parent is None and not tensor.persistable:
            raise InvalidArgument(
                "got a static value that belongs to another Program, a branch or a loop body"
            )
        if tensor._view is not None:
            with context.using(recorder=None):
                tensor._view.refresh(tensor)
        outer = tensor if self.parent is None else self.parent.symbolic(tensor)
        if outer is not tensor:  # one capture, whichever of its two names the region uses
            capture = self.captures.get(id(outer)) or self._capture(outer)
        else:
            current = self.argument(tensor.tensor_type, tensor._tracked)
            current._is_number = tensor._is_number
            capture = self.captures[id(tensor)] = Capture(tensor, snapshot(current), current)
        return capture

    def rebind(self, tensor: Tensor, value: Value) -> None:
        """Carry out an in-place write."""
        tensor._data = value

    def observe(self, tensor: Tensor) -> None:
        """Note that Python reads the data of `tensor`."""
        if self.parent is not None:
            self.parent.observe(tensor)
        if not is_symbolic(tensor):
            self.observed[id(tensor)] = tensor
            for capture in self.captures.values():
                if capture.is_written and (capture.outer is tensor or _share_storage(capture.outer, tensor)):
                    raise NeedsData("the static program writes to this tensor, so Python cannot read it yet")

    def observe_size(self) -> None:
        """Note that Python reads a size that is unknown."""
        if self.parent is not None:
            self.parent.observe_size()

    def graph_break(self, what: str) -> None:
        """Note that Python uses `what`, which no recording can repeat."""
        if self.parent is not None:
            self.parent.graph_break(what)

    def call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        """Record one call, after mixed precision and promotion. Returns symbolic tensors."""
        outer = self.origin
        self.origin = outer or op.name
        try:
            args = substitute(Tensor, self.symbolic, op.schema.bind(args, {}))
            check_operands(op, args)
            if self.parent is not None:
                args = substitute(Dim, lambda dim: dim.evaluate(self._import_leaf), args)
            policy = context.autocast
            if policy is None or policy.looks_inside(op):
                return self._call(op, op.promote(*args) if op.promote else args)
            with context.using(autocast=None):
                args = policy.apply(op, args)
                return self._call(op, op.promote(*args) if op.promote else args)
        except PaddleError as error:
            error.op = self.origin
            raise
        finally:
            self.origin = outer

    def _call(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        operands: list[Tensor] = find(Tensor, args)
        tracked = context.grad_enabled and any([operand._tracked for operand in operands])  # noqa: C419
        if self.lowers or op.inline:
            decomposes = op.decomposition is not None and (
                op.inline or not (self._waits_for_sizes or op.type_rule) or _is_known(args, operands)
            )
            if _narrow_dtype(op, operands) or (decomposes and not (tracked and op.gradient_rule)):
                return self.decompose(op, args)
            if decomposes:
                with context.using(grad_enabled=op.aliases):  # a view made without gradients is detached
                    result = self.decompose(op, args)
                return _put_on_tape(op, args, result)
        if op.type_rule is None:
            return self._record_whole(op, args, tracked)
        result = self.emit(op, args, op.type_rule(*args))
        if op.aliases and would_alias(args[0], (op, args[1:])):
            link(result, args[0], (op, args[1:]))
        return (
            _put_on_tape(op, args, result) if tracked and (op.gradient_rule or op.decomposition) else result
        )

    def decompose(self, op: Op[..., Any], args: tuple[Any, ...]) -> Any:
        """Record what `op` consists of."""
        narrow = _narrow_dtype(op, find(Tensor, args))
        if narrow is not None:
            return _widened(op, args, narrow)
        assert op.decomposition is not None
        result = op.decomposition(*args)
        if op.aliases:
            return result
        # Whatever the body returned, the op's results are tensors of their own.
        return substitute(Tensor, lambda tensor: _fresh_handle(self.symbolic(tensor)), [result])[0]

    def _record_whole(self, op: Op[..., Any], args: tuple[Any, ...], tracked: bool) -> Any:
        """Record a composite as one operation. Its body is recorded for its types, then taken back."""
        start, modes = len(self.operations), (self.lowers, self._waits_for_sizes)
        self.lowers, self._waits_for_sizes = True, False
        try:
            inner = self.decompose(op, args)
        finally:
            (self.lowers, self._waits_for_sizes), body = modes, self.operations[start:]
            del self.operations[start:]
            self.values.difference_update(value for operation in body for value in operation.results)
        tensors: list[Tensor] = find(Tensor, [inner])
        effects = Block((), tuple(body), ()).effects
        results = self.emit(op, args, tuple(tensor.tensor_type for tensor in tensors), effects)
        for result, tensor in zip(results, tensors):
            result._view, result._storage = tensor._view, tensor._storage
            result._data.constant = tensor._data.constant
        remaining = iter(results)
        outer = substitute(Tensor, lambda _: next(remaining), [inner])[0]
        if tracked:
            _put_on_tape(op, args, outer)
            # A body that has no gradient at all, such as a random draw, leaves that to the op's own rule.
            if op.gradient_rule is None or any(tensor._tracked for tensor in tensors):
                for result, tensor in zip(results, tensors):
                    result._tracked &= tensor._tracked
        return outer

    def emit(self, op: Op[..., Any], args: tuple[Any, ...], types: Any, effects: Effect = Effect.NONE) -> Any:
        """Append one operation, and return its results as `types` has them: one, or a tuple."""
        single = isinstance(types, TensorType)
        results = tuple([self._define(type, keep_unknowns=True) for type in ([types] if single else types)])
        if args and isinstance(args[0], Literal):
            results[0].constant = args[0].array
        args = substitute(Tensor, array_of, args)
        for region in find(Block, args):
            effects |= region.effects
        self.operations.append(
            Operation(op, args, results, effects or op.effects, self.training, self.origin)
        )
        return wrap_value(results[0]) if single else tuple(map(wrap_value, results))

    def _define(self, type: TensorType, keep_unknowns: bool) -> Value:
        """A new value. An unknown size that earlier values do not determine becomes `size(value, axis)`."""
        require_addressable(type.dims)
        value = Value(type)
        if not are_known(type.dims):
            dims = tuple(
                size
                if isinstance(size, int) or (keep_unknowns and self._knows(size))
                else Dim("size", (value, axis))
                for axis, size in enumerate(type.dims)
            )
            value.retype(TensorType(dims, type.dtype))
        self.values.add(value)
        return value

    def _knows(self, dim: Dim) -> bool:
        return dim is not UNKNOWN and all(leaf.operands[0] in self.values for leaf in dim.leaves())

    def _import_leaf(self, leaf: Dim) -> Extent:
        value, index = leaf.operands
        if value in self.values:
            return leaf
        return Dim(leaf.function, (self.symbolic(wrap_value(value))._data, index))


def active_recorder() -> Recorder:
    """For code that only ever runs while recording, such as a composite's body or a gradient rule."""
    assert context.recorder is not None
    return context.recorder


def _share_storage(first: Tensor, second: Tensor) -> bool:
    return first._storage is not None and first._storage is second._storage


def _is_known(args: tuple[Any, ...], operands: Sequence[Tensor]) -> bool:
    return not find(Dim, args) and all(are_known(x.dims) for x in operands)


def _fresh_handle(tensor: Tensor) -> Tensor:
    return attach(wrap_value(tensor._data), edge_of(tensor) if context.grad_enabled else None)


def _put_on_tape(op: Op[..., Any], args: tuple[Any, ...], result: Any) -> Any:
    node = RuleNode(op, args, result)
    for index, tensor in enumerate(find(Tensor, [result])):
        if tensor.dtype.is_inexact:
            attach(tensor, (node, index))
    return result


def _narrow_dtype(op: Op[..., Any], operands: Sequence[Tensor]) -> DType | None:
    """The first narrow operand's dtype, if the op is to compute in float32."""
    for operand in operands if op.widens else ():
        if operand.dtype.is_narrow:
            return operand.dtype
    return None


def _widened(op: Op[..., Any], args: tuple[Any, ...], narrow: DType) -> Any:
    cast = core_ops.cast
    result = op(*substitute(Tensor, lambda x: cast(x, DType.FLOAT32) if x.dtype.is_narrow else x, args))
    first = next(x.dtype for x in find(Tensor, args) if x.dtype.is_inexact)
    if first is not narrow:  # a float32 input with narrow weights stays float32
        return result
    return substitute(Tensor, lambda x: cast(x, narrow) if x.dtype is DType.FLOAT32 else x, [result])[0]
