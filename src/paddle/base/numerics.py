"""Looking for infinities and NaNs in tensors, and in the results of all ops as they run."""

from __future__ import annotations

import enum
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from paddle.base.mode import in_dynamic_mode
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ranks.environment import rank_info
from paddlewheel.support import probes
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.support.probes import Event
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import CPU
from paddlewheel.tensor.tensor import Tensor, wrap

if TYPE_CHECKING:
    from pathlib import Path  # slow to import

R = TypeVar("R")

LARGEST_FLOAT16 = 65504
_DTYPE_LABELS = {DType.FLOAT16: "fp16", DType.BFLOAT16: "bf16", DType.FLOAT32: "fp32", DType.FLOAT64: "fp64"}
_REPORT = re.compile(r"\[PRECISION\].* in \[device=(.*?), op=(.*?), tensor=(.*), dtype=(\w+)\], (.*)")


class DebugMode(enum.Enum):
    """Which tensors are reported: each mode reports those of the one before it, and more."""

    CHECK_NAN_INF_AND_ABORT = 0
    CHECK_NAN_INF = 1
    CHECK_ALL_FOR_OVERFLOW = 2
    """Also reports tensors with values that float16 could not hold."""
    CHECK_ALL = 3


class Report(NamedTuple):
    """The statistics of one tensor. As text, it is a line of Paddle's logs."""

    device: str
    op: str
    tensor: str
    dtype: str
    numel: int
    num_nan: int
    num_inf: int
    num_zero: int
    max: float
    min: float
    mean: float

    @classmethod
    def of(cls, tensor: Tensor, op: str, name: str) -> Report:
        """Measure a float tensor. The extremes leave NaNs out."""
        with context.using(grad_enabled=False, autocast=None):
            x = tensor.astype(DType.FLOAT64)
            counts = [int(found.sum()) for found in (x.isnan(), x.isinf(), x == 0)]
            numbers = x[~x.isnan()] if counts[0] else x
            values = (
                [float(y) for y in (numbers.max(), numbers.min(), x.mean())] if numbers.size else [0.0] * 3
            )
        device = "cpu" if tensor._data.device == CPU else f"gpu:{tensor.get_device()}"
        dtype = _DTYPE_LABELS.get(tensor.dtype, tensor.dtype.label)
        return cls._make((device, op, name, dtype, int(x.size), *counts, *values))

    @classmethod
    def parse(cls, line: str) -> Report | None:
        """The report in a line of a log, if it has one."""
        if not (found := _REPORT.search(line)):
            return None
        numbers = dict(re.findall(r"(\w+)=([^,\s]+)", found[5]))
        counts = (int(numbers.get(key, 0)) for key in ("numel", "num_nan", "num_inf", "num_zero"))
        values = (float(numbers.get(key, "nan")) for key in ("max", "min", "mean"))
        return cls._make((*found.groups()[:4], *counts, *values))

    @property
    def is_finite(self) -> bool:
        return not (self.num_nan or self.num_inf)

    @property
    def magnitude(self) -> float:
        return max(self.max, -self.min)

    def __str__(self) -> str:
        faults = "" if self.is_finite else f"num_nan={self.num_nan}, num_inf={self.num_inf}, "
        return (
            f"[PRECISION] {'' if self.is_finite else '[ERROR] '}in [device={self.device}, op={self.op}, "
            f"tensor={self.tensor}, dtype={self.dtype}], numel={self.numel}, {faults}"
            f"num_zero={self.num_zero}, max={self.max:e}, min={self.min:e}, mean={self.mean:e}"
        )

    def publish(self, mode: DebugMode, folder: Path | None = None) -> None:
        """If `mode` asks for it, raise, print, or add to this process's log in `folder`."""
        would_overflow = mode is DebugMode.CHECK_ALL_FOR_OVERFLOW and self.magnitude > LARGEST_FLOAT16
        if self.is_finite and not would_overflow and mode is not DebugMode.CHECK_ALL:
            return
        if folder is not None:
            rank = rank_info().rank  # ranks on the CPU have no device of their own to tell their logs apart
            worker = f"cpu.{rank}" if rank and self.device == "cpu" else self.device.replace(":", ".")
            with (folder / f"worker_{worker}").open("a", encoding="utf-8") as log:
                print(self, file=log)
        if mode is DebugMode.CHECK_NAN_INF_AND_ABORT:
            raise PreconditionNotMet(f"There are NAN or INF: {self}", self.op)
        if folder is None:
            print(self)


class _Busy(threading.local):
    def __init__(self) -> None:
        self.watchers: set[OpWatcher] = set()
        """Those that the present op has passed through."""
        self.is_inspecting = False
        """A watcher is running ops of its own, which no watcher should see."""


class OpWatcher(ABC):
    """A probe that sees each eager op of all threads once it has run, and each compiled graph as a whole."""

    _busy: ClassVar[_Busy] = _Busy()

    @abstractmethod
    def inspect(self, op: str, args: tuple[Any, ...], results: list[Tensor]) -> None:
        """Take note of one call."""

    def wants(self, event: Event) -> bool:
        busy = self._busy
        return (
            event is Event.OPERATOR
            and not (busy.is_inspecting or self in busy.watchers)
            and in_dynamic_mode()
        )

    def observe(self, event: Event, name: str, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
        self._busy.watchers.add(self)
        try:
            result = function(*args, **kwargs)
            self._busy.is_inspecting = True
            self.inspect(name, args, _tensors_in(result, are_arrays=name == "program"))
        finally:
            self._busy.is_inspecting = False
            self._busy.watchers.remove(self)
        return result


def _tensors_in(result: Any, are_arrays: bool = False) -> list[Tensor]:
    """The tensors in a nest. A Program's run gives a list of bare arrays instead."""
    if are_arrays:
        return list(map(wrap, result))
    if isinstance(result, Tensor):
        return [result]
    if isinstance(result, list | tuple | dict):
        parts = result.values() if isinstance(result, dict) else result
        return [tensor for part in parts for tensor in _tensors_in(part)]
    return []


class TensorChecker(OpWatcher):
    """Reports the float results of the ops that `is_checked` holds for. One is in use at a time."""

    current: ClassVar[TensorChecker | None] = None

    def __init__(
        self, mode: DebugMode, folder: Path | None = None, is_checked: Callable[[str], bool] = lambda op: True
    ) -> None:
        self._mode, self._folder, self._is_checked = mode, folder, is_checked

    @classmethod
    def use(cls, checker: TensorChecker | None) -> None:
        """Put `checker` in the place of the present one."""
        if cls.current is not None:
            probes.remove_probe(cls.current)
        cls.current = checker
        if checker is not None:
            probes.add_probe(checker)

    def inspect(self, op: str, args: tuple[Any, ...], results: list[Tensor]) -> None:
        only_faults = self._mode in (DebugMode.CHECK_NAN_INF_AND_ABORT, DebugMode.CHECK_NAN_INF)
        for position, x in enumerate(results if self._is_checked(op) else ()):
            if x.dtype.kind is Kind.FLOAT and not (only_faults and x.isfinite().all()):
                Report.of(x, op, f"output {position}").publish(self._mode, self._folder)
