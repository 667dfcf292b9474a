"""What the compiler asks of a back end."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from paddlewheel.backend.common.buffers import BufferView, memory_order
from paddlewheel.backend.common.builder import is_float
from paddlewheel.backend.common.formula import BoundFormula, Formula, Reduction, copy_loop
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.product_views import channels_last_order
from paddlewheel.backend.common.scalars import ScalarForm, ScalarRules, fits_registers
from paddlewheel.backend.common.schedule import Schedule
from paddlewheel.backend.common.steps import Step
from paddlewheel.ir.dtypes import DType
from paddlewheel.ir.graph import Block, Operation
from paddlewheel.ir.op import Op
from paddlewheel.ops.control import assertion
from paddlewheel.ops.shape import concat_split, views
from paddlewheel.support.errors import Fault, InvalidArgument


class Lowering(NamedTuple):
    """How a back end runs one op through kernels of its own."""

    launches: Callable[..., Iterator[Step]]
    """`(result, *args)` gives the steps. Each tensor among the op's `args` is a `BufferView`."""
    has_epilogue: bool = True
    """`result` is a `BoundFormula` that takes the op's result, so later elementwise ops fuse into it."""
    is_channels_last: bool = True
    """The result is laid out channels-last in memory, not row-major."""
    is_arithmetic: bool = True
    """False for an op that only copies, and so takes any dtype, empty tensors and any memory order."""
    can_fail: bool = False
    """Its kernels check their data, such as indices."""
    supports: Callable[[Operation], bool] | None = None
    """Which operations it takes. By default, those whose first operand is a float of any width."""
    operand_order: Callable[[Sequence[int]], Sequence[int]] | None = None
    """From an operand's order of axes in memory to the nearest that it reads without a copy."""

    def order(self, rank: int) -> tuple[int, ...]:
        """The result's axes from outermost to innermost in memory."""
        return channels_last_order(rank) if self.is_channels_last else tuple(range(rank))


def row_major(
    launches: Callable[..., Iterator[Step]], supports: Callable[[Operation], bool], can_fail: bool = False
) -> Lowering:
    """A lowering without an epilogue."""
    return Lowering(
        launches, has_epilogue=False, is_channels_last=False, can_fail=can_fail, supports=supports
    )


class Backend(ABC):
    """A device, as the compiler sees it. docs/backends.md describes the interface."""

    needs_alignment = False
    """The address of an element must be a multiple of its size."""
    widens_broadcasts = False
    """A loop widens a narrow operand that it broadcasts, such as a bias, and does not read a widened copy."""
    row_kernel: Callable[..., None]
    """`(builder, row, strides, *arguments)` runs the copy that has `arguments`, with its source and its
    destination each moved by their stride times the int64 at `row`."""

    def __init__(self, lowerings: Mapping[Op[..., Any], Lowering]) -> None:
        copies = Lowering(self._concat, has_epilogue=False, is_arithmetic=False)
        self._lowerings: dict[Op[..., Any], Lowering] = {
            concat_split.concat: copies,
            views.insert_slice: copies._replace(launches=self._insert_slice),
            assertion.checked: row_major(self._checked, _tests_bools, can_fail=True),
            **lowerings,
        }
        self._forms: dict[object, ScalarForm | None] = {}

    @abstractmethod
    def map_reduce(
        self,
        shape: tuple[int, ...],
        order: Sequence[int],
        body: BoundFormula,
        reduced: Collection[int] = (),
        reductions: Sequence[Reduction] = (),
    ) -> Iterator[Launch]:
        """Run `body` over `shape`, in loops nested as `order` has the axes."""

    @abstractmethod
    def array_kernel(self, operation: Operation, run_region: Callable[[Block], Any], /) -> Callable[..., Any]:
        """For an operation without a lowering: a function from the device's arrays to its results."""

    @abstractmethod
    def schedule(
        self, steps: Sequence[Step], inputs: Sequence[BufferView], outputs: Sequence[BufferView]
    ) -> Schedule:
        """Compile the steps' kernels, and plan their memory. The result is deferred if sizes are symbolic."""

    @abstractmethod
    def _new_scalars(self) -> ScalarRules:
        """The scalar rules on an empty builder, whose code is thrown away."""

    def start(self) -> None:  # noqa: B027
        """Do now what the first run of any schedule would have to."""

    def has_narrow_product(self, dtype: DType, operation: Operation) -> bool:
        """Whether it takes this product or window, whose operands and perhaps result are narrow."""
        return False

    def fuse_loop_body(self, steps: Sequence[Step], condition: BufferView, /) -> Sequence[Step]:
        """A loop's steps, or a replacement that also runs further iterations while `condition` holds."""
        return steps

    def scalar_form(self, operation: Operation) -> ScalarForm | None:
        """What the op costs inside a fused loop, or None if it cannot be in one at these dtypes."""
        form = operation.op.scalar_form
        if form is None:
            return None
        dtypes = tuple([value.type.dtype for value in (*operation.results, *operation.operands)])
        attributes = operation.args[len(operation.operands) :]
        key = form, dtypes, attributes
        if key not in self._forms:
            try:
                fits = all(map(fits_registers, dtypes))
                self._forms[key] = self._probe(form, dtypes[1:], attributes) if fits else None
            except NotImplementedError:
                self._forms[key] = None
        return self._forms[key]

    def _probe(
        self, form: Callable[..., Any], dtypes: Sequence[DType], attributes: Sequence[Any]
    ) -> ScalarForm:
        """Write a scalar form once, for operands of `dtypes`, to learn its length and whether it can fail."""
        scalars = self._new_scalars()
        form(scalars, *(scalars.builder.constant(0, dtype) for dtype in dtypes), *attributes)
        return ScalarForm(len(scalars.builder.lines), scalars.can_fail)

    def lowering_of(self, operation: Operation) -> Lowering | None:
        """The lowering that takes this operation, if there is one."""
        lowering = self._lowerings.get(operation.op)
        if lowering is None or not lowering.is_arithmetic:
            return lowering
        if any(0 in value.shape for value in (*operation.operands, *operation.results)):
            return None
        if lowering.supports is not None:
            return lowering if lowering.supports(operation) else None
        dtype = operation.operands[0].type.dtype
        return lowering if is_float(dtype) or dtype.is_narrow else None

    def copy(self, source: BufferView, destination: BufferView) -> Iterator[Launch]:
        return self.map_reduce(*copy_loop(source, destination))

    def copy_row(self, source: BufferView, destination: BufferView, row: BufferView) -> Iterator[Launch]:
        """Copy to or from one row of a stack, whose first axis the int64 at `row` indexes at run time."""
        rank, both = min(len(source.shape), len(destination.shape)), (source, destination)
        strides = tuple(x.strides[0] if len(x.shape) > rank else 0 for x in both)
        rows = (x.transposed(*range(len(x.shape) - rank, len(x.shape))) for x in both)
        for copy in self.copy(*rows):
            yield Launch(self.row_kernel, copy.tasks, (row.address, strides, *copy.arguments), copy.writes)

    def _concat(self, out: BufferView, parts: Sequence[BufferView], axis: int) -> Iterator[Launch]:
        start, axis = 0, axis % len(out.shape)
        for part in parts:
            if part.buffer is not out.buffer:  # otherwise a loop has written it straight into `out`
                yield from self.copy(part, out.narrowed(axis, start, part.shape[axis]))
            start += part.shape[axis]

    def _insert_slice(
        self, out: BufferView, x: BufferView, part: BufferView, starts: Sequence[int], steps: Sequence[int]
    ) -> Iterator[Launch]:
        yield from self.copy(x, out)
        yield from self.copy(part, out.laid_out(out.layout.sliced(starts, part.shape, steps)))

    def _checked(self, out: BufferView, x: BufferView, valid: BufferView, reason: str) -> Iterator[Launch]:
        check = BoundFormula(Formula(((_require, (0,), (reason,)),), ()), (valid,), ())
        yield from self.map_reduce(valid.shape, memory_order(valid), check)
        yield from self.copy(x, out)


def _tests_bools(checked: Operation) -> bool:
    return checked.operands[1].type.dtype is DType.BOOL


def _require(m: ScalarRules, is_valid: Any, reason: str) -> Any:
    return m.require(is_valid, is_valid, Fault(InvalidArgument, reason.replace("{", "{{").replace("}", "}}")))
