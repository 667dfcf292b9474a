"""How elementwise primitives are defined and how numbers become their operands; and the op `where`."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache, lru_cache
from typing import Any

import numpy as np

from paddlewheel.ir.dims import Dim, broadcast
from paddlewheel.ir.dtypes import DType, Kind, Number, dtype_of_number, from_numpy, promote_weakly
from paddlewheel.ir.graph import Array, TensorType
from paddlewheel.ir.op import Op
from paddlewheel.ir.symbolic import computed_array
from paddlewheel.ops.casting import as_type, cast, integers_as_float32, to_common_dtype
from paddlewheel.ops.creation.constants import full, size_as_tensor
from paddlewheel.ops.rules import ANY, require_kind
from paddlewheel.support import probes
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context, silenced
from paddlewheel.tensor.core_ops import core_ops
from paddlewheel.tensor.dispatch import DispatchedOp, composite, dispatch
from paddlewheel.tensor.tensor import Operand, Tensor, from_array, on_device_of, wrap

_SMALL = 4096  # the most elements for which a ufunc skips dispatch
_EXACT = 2**24  # float32 holds all integers up to this
_F32, _F64 = DType.FLOAT32.numpy, DType.FLOAT64.numpy
_PLAIN_NUMBERS = frozenset({int, float})
_SCALARS = (int, float, complex, np.generic, Dim)


class _NumberTooWide(InvalidArgument):
    """An integer does not fit in the dtype of the tensor beside it."""

    category = "InvalidArgument"


class Elementwise(DispatchedOp[..., Tensor]):
    """An op whose operands broadcast, and may be numbers.

    A number becomes a 0-D tensor before dispatch, so that a new value is not a new signature. A profiler is
    told of the call before that, so that it shows the operands as the user gave them.
    """

    def __call__(self, *operands: Operand) -> Tensor:
        for operand in operands:
            if not isinstance(operand, Tensor) or operand._is_number:
                return self._with_numbers(operands)
        return dispatch(self, *operands)

    def _with_numbers(self, operands: tuple[Operand, ...]) -> Tensor:
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, self.name, self, *operands)
        try:
            tensors = _with_eager_number(*operands) or as_tensors(*operands)
        except _NumberTooWide:  # as in `pixels / 256`; only an integer result wraps round
            dtype = next((x.dtype for x in operands if isinstance(x, Tensor)), DType.INT64)
            wide = [as_type(x, DType.INT64) if isinstance(x, Tensor) else x for x in operands]
            out = dispatch(self, *as_tensors(*wide))
            return as_type(out, dtype) if out.dtype is DType.INT64 else out
        return dispatch(self, *tensors)


class _Arithmetic(Elementwise):
    """An op from floats to floats. A number beside a narrow tensor takes part in float32."""

    def __call__(self, *operands: Operand) -> Tensor:
        for operand in operands:
            if not isinstance(operand, Tensor) or operand._is_number:
                break
        else:
            return dispatch(self, *operands)
        number_first = operand is operands[0]
        x = operands[-1 if number_first else 0]
        is_scalar = isinstance(operand, _SCALARS) or getattr(operand, "_is_number", False)
        if isinstance(x, Tensor) and _may_be_narrow(x) and is_scalar:
            if (probe := probes.active) and probe.wants(Event.OPERATOR):
                return probe.observe(Event.OPERATOR, self.name, self, *operands)
            return with_number(self, x, _as_tensor(operand, DType.FLOAT32.numpy), number_first)
        return self._with_numbers(operands)


def _may_be_narrow(x: Tensor) -> bool:
    """Whether `x` is a narrow float, or autocast may make it one."""
    dtype = from_numpy(x._data.dtype)
    return dtype.is_narrow or (dtype is DType.FLOAT32 and context.autocast is not None)


@composite(internal=True, inline=True)
def with_number(op: Op[..., Tensor], x: Tensor, number: Tensor, number_first: bool) -> Tensor:
    """A binary op in float32, rounded once: the result may fit the dtype of `x` where `number` does not."""
    if context.autocast is not None:
        (x,) = context.autocast.apply(op, (x,))
    with context.using(autocast=None):
        wide = as_type(x, DType.FLOAT32)
        out = op(number, wide) if number_first else op(wide, number)
        return as_type(out, x.dtype) if out.dtype is DType.FLOAT32 else out


class _Ufunc(Elementwise):
    """An op that takes floats, and whose kernel is a NumPy ufunc.

    On small float tensors that need no gradient, dispatch would cost more than the op. It would also decide
    just what NumPy does by itself, so those calls go straight there.
    """

    array_kernel: np.ufunc

    def __call__(self, x: Operand, y: Operand | None = None, /) -> Tensor:  # type: ignore[override]
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, self.name, self, x, y)
        if type(x) is Tensor and not x._tracked and x._view is None and context.recorder is None:
            left = x._data
            is_small = type(left) is np.ndarray and left.size <= _SMALL and left.ndim
            if is_small and ((dtype := left.dtype) is _F32 or dtype is _F64) and context.autocast is None:
                if y is None and self.array_kernel.nin == 1:
                    return wrap(silenced().run(self.array_kernel, left))
                if type(y) is float or (type(y) is int and abs(y) <= _EXACT):
                    return wrap(silenced().run(self.array_kernel, left, y))
                if type(y) is Tensor and not y._tracked and y._view is None:
                    right = y._data
                    if type(right) is np.ndarray and right.dtype is dtype:
                        shape = right.shape  # the result is no larger than `left`, or the op's rules decide
                        if shape == left.shape or _broadcasts_into(shape, left.shape):
                            return wrap(silenced().run(self.array_kernel, left, right))
        if type(x) is Tensor and not x._is_number:  # spares the checks of the base classes
            if type(y) is Tensor and not y._is_number:
                return dispatch(self, x, y)
            if y is None and self.array_kernel.nin == 1:
                return dispatch(self, x)
        return super().__call__(x) if y is None and self.array_kernel.nin == 1 else super().__call__(x, y)  # type: ignore[arg-type]


class _ArithmeticUfunc(_Ufunc, _Arithmetic):  # type: ignore[misc]
    """One that keeps the dtype of floats."""


@lru_cache(maxsize=256)
def _broadcasts_into(shape: tuple[int, ...], whole: tuple[int, ...]) -> bool:
    return len(shape) <= len(whole) and all(size in (1, to) for size, to in zip(shape[::-1], whole[::-1]))


def as_tensors(*operands: Any) -> tuple[Tensor, ...]:
    """Numbers, sizes and arrays as tensors. A number takes the dtype of the tensor beside it where it can."""
    other = None
    for operand in operands:
        if isinstance(operand, Tensor) and not operand._is_number:
            other = operand
    return tuple(
        [x if isinstance(x, Tensor) and not x._is_number else _operand_beside(x, other) for x in operands]
    )


def _with_eager_number(x: Any, y: Any = None) -> tuple[Tensor, Tensor] | None:
    """`as_tensors` for the commonest case: an eager tensor and a Python number, in either order."""
    if context.recorder is None:
        if type(y) in _PLAIN_NUMBERS and type(x) is Tensor and not x._is_number:
            return x, number_beside(y, x)
        if type(x) in _PLAIN_NUMBERS and type(y) is Tensor and not y._is_number:
            return number_beside(x, y), y
    return None


def number_beside(number: float, other: Tensor) -> Tensor:
    """A number as an operand in eager mode. Calls share the tensor, which only ops see."""
    beside = other._data.dtype
    return _cached_number(number, beside) if number else _zero(repr(number), beside)


@lru_cache(maxsize=256, typed=True)
def _cached_number(number: float, beside: np.dtype[Any]) -> Tensor:
    return _as_tensor(number, beside)


@cache
def _zero(text: str, beside: np.dtype[Any]) -> Tensor:
    """By its text, since 0.0 and -0.0 are equal keys."""
    return _as_tensor(0 if text == "0" else float(text), beside)


def _operand_beside(operand: Any, other: Tensor | None) -> Tensor:
    if other is None:
        return _as_tensor(operand, None)
    if not isinstance(operand, np.ndarray):
        return _as_tensor(operand, other._data.dtype)
    with on_device_of(other):
        return _as_tensor(operand, other._data.dtype)


def _as_tensor(operand: Any, other: np.dtype[Any] | None) -> Tensor:
    if isinstance(operand, Tensor):  # a number that is unknown until the graph runs
        dtype = _number_dtype(other, dtype_of_number(operand._data.dtype.type().item()))
        return cast(operand, dtype)
    if isinstance(operand, np.generic):
        operand = operand.item()
    if not isinstance(operand, Number):
        return _non_number_as_tensor(operand)
    dtype = _number_dtype(other, dtype_of_number(operand))
    try:
        array = computed_array((), _as_array, operand, dtype.numpy)
    except OverflowError:
        raise _NumberTooWide(f"the number {operand} does not fit in {dtype.label}") from None
    return wrap(array) if context.recorder is None else full((), operand, dtype)


def _as_array(number: Number, dtype: np.dtype[Any]) -> Array:
    return silenced().run(np.array, number, dtype)


@cache
def _number_dtype(other: np.dtype[Any] | None, own: DType) -> DType:
    """The dtype for a number whose own is `own`, beside a tensor of dtype `other`."""
    if other is None:
        return own
    single = {Kind.FLOAT: DType.FLOAT32, Kind.COMPLEX: DType.COMPLEX64}  # whatever the default float
    return promote_weakly(from_numpy(other), single.get(own.kind, own))


def _non_number_as_tensor(operand: Any) -> Tensor:
    if isinstance(operand, Dim):
        return size_as_tensor(operand)
    if isinstance(operand, np.ndarray):
        return from_array(np.array(operand, from_numpy(operand.dtype).numpy))
    if isinstance(operand, list | tuple):
        array = np.array(operand)
        own = from_numpy(array.dtype)
        return from_array(
            array.astype(dtype_of_number(array.dtype.type().item()).numpy if own.is_inexact else own.numpy)
        )
    raise InvalidType(f"an operand must be a Tensor or a number, but got {type(operand).__name__}")


def _to_common_inexact(*operands: Tensor) -> tuple[Tensor, ...]:
    return tuple(map(integers_as_float32, to_common_dtype(*operands)))


def elementwise(
    name: str,
    arity: int,
    kernel: Callable[..., Any],
    scalar_form: Callable[..., Any] | None,
    *,
    internal: bool = False,
    input_kinds: Collection[Kind] = ANY,
    result_dtype: DType | None = None,
    promotes_to_float: bool = False,
    derivatives: Callable[..., Any] | None = None,
    gradient: Callable[..., Any] | None = None,
) -> Elementwise:
    """Define an elementwise primitive from its NumPy `kernel` and its `scalar_form` for native code.

    Operands are promoted to a common dtype, whose kind must be among `input_kinds`. With `promotes_to_float`,
    integers and bools become float32. The result has that dtype, or else `result_dtype`.

    For a holomorphic function, `derivatives(out, *operands)` gives the partial derivative by each operand,
    and the gradient is `g * conj(derivative)`. Any other function gives a whole `gradient` rule.
    """

    def unary(x: Tensor) -> TensorType:
        require_kind(x, input_kinds)
        return TensorType(x.dims, result_dtype or x.dtype)

    def binary(x: Tensor, y: Tensor) -> TensorType:
        return TensorType(broadcast(x.dims, y.dims), unary(x).dtype)

    def chain_rule(g: Tensor, out: Tensor, *operands: Tensor) -> list[Tensor]:
        assert derivatives is not None
        partials = derivatives(out, *operands)
        return [g * conjugate(partial) for partial in (partials if arity > 1 else [partials])]

    rule: Callable[..., TensorType] = unary if arity == 1 else binary
    op_class = Elementwise
    if Kind.FLOAT in input_kinds and isinstance(kernel, np.ufunc):
        op_class = _Ufunc if result_dtype else _ArithmeticUfunc
    elif Kind.FLOAT in input_kinds and result_dtype is None:
        op_class = _Arithmetic
    return op_class(
        name,
        rule,
        internal=internal,
        type_rule=rule,
        array_kernel=kernel,
        scalar_form=scalar_form,
        gradient_rule=chain_rule if derivatives else gradient,
        promote=_to_common_inexact if promotes_to_float else to_common_dtype,
        widens=True,
    )


def conjugate(x: Any) -> Any:
    """The complex conjugate, as gradient rules need it; anything real is returned as it is."""
    return core_ops.conj(x) if isinstance(x, Tensor) and x.dtype.kind is Kind.COMPLEX else x


class _Where(Elementwise):
    """The class of `where`, whose condition takes no part in promotion."""

    def __call__(self, condition: Tensor, x: Operand, y: Operand) -> Tensor:  # type: ignore[override]
        if (probe := probes.active) and probe.wants(Event.OPERATOR):
            return probe.observe(Event.OPERATOR, self.name, self, condition, x, y)
        if type(x) is Tensor is type(y) and not (x._is_number or y._is_number):
            return dispatch(self, condition, x, y)
        return dispatch(self, condition, *as_tensors(x, y))


def _where_type(condition: Tensor, x: Tensor, y: Tensor) -> TensorType:
    require_kind(condition, {Kind.BOOL}, "condition")
    return TensorType(broadcast(condition.dims, x.dims, y.dims), x.dtype)


where = _Where(
    "where",
    _where_type,
    type_rule=_where_type,
    array_kernel=np.where,
    scalar_form=lambda m, condition, x, y: m.where(condition, x, y),
    gradient_rule=lambda g, out, condition, x, y: (None, where(condition, g, 0), where(condition, 0, g)),
    promote=lambda condition, x, y: (condition, *to_common_dtype(x, y)),
)
