"""What a function can do that no guard sees: input and output, clocks, random numbers and modes."""

from __future__ import annotations

import datetime
import gc
import io
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType
from typing import Any

from paddlewheel.capture.reach import Reach
from paddlewheel.capture.structure import annotations_of
from paddlewheel.core.context import context
from paddlewheel.core.dtypes import default_float, set_default_float
from paddlewheel.core.generator import default_generator
from paddlewheel.core.tensor import Tensor

_WORLDLY_MODULES = {"time", "posix", "nt", "io", "_io", "_thread"}
_HARMLESS = {"fspath", "get_ident"}
_WORLDLY_PACKAGES = {"threading", "queue", "subprocess", "socket", "multiprocessing", "sqlite3"}
_ONE_OFF_MODULES = {"importlib._bootstrap", "warnings", "_py_warnings"}
"""What these do need not be repeated, and must not be cut short."""


@contextmanager
def profiled(profiler: Callable[..., None] | None) -> Iterator[None]:
    """Run a `with` block under another profile function, or none.

    The cycle collector waits meanwhile: what its finalisers and callbacks do is not the traced code's doing.
    """
    before: Any = sys.getprofile()
    was_collecting = gc.isenabled()
    gc.disable()
    sys.setprofile(profiler)
    try:
        yield
    finally:
        if hasattr(before, "enable"):  # cProfile installs itself from C
            before.enable()
        else:
            sys.setprofile(before)
        if was_collecting:
            gc.enable()


def watcher(refuse: Callable[[], None]) -> Callable[[FrameType, str, Any], None]:
    """A profile function that calls `refuse` just before traced code deals with the outside world."""

    def watch(frame: FrameType, event: str, callee: Any) -> None:
        if event == "c_call":
            is_worldly = _is_worldly(callee)
        else:
            is_worldly = event == "call" and _module_of(frame).partition(".")[0] in _WORLDLY_PACKAGES
        if is_worldly and context.recorder is not None and not _is_one_off(frame):
            refuse()

    return watch


def _is_worldly(builtin: Any) -> bool:
    owner = builtin.__self__
    if isinstance(owner, type):
        return issubclass(owner, datetime.date) and builtin.__name__ in ("now", "utcnow", "today")
    if builtin.__module__ in _WORLDLY_MODULES:
        return builtin.__name__ not in _HARMLESS
    return builtin is print or builtin is input or isinstance(owner, io.IOBase | random.Random)


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_one_off(frame: FrameType | None) -> bool:
    while frame is not None and not _module_of(frame).startswith("paddlewheel.capture"):
        if _module_of(frame) in _ONE_OFF_MODULES:
            return True
        frame = frame.f_back
    return False


class HiddenState:
    """State that a trace must leave alone, but that may change between calls."""

    def __init__(self, *reaches: Reach) -> None:
        self._generators = [generator for reach in reaches for generator in reach.generators]
        if "numpy.random" in sys.modules:
            self._generators.append(sys.modules["numpy.random"])
        self._memoised = [function for reach in reaches for function in reach.memoised]
        self._tensors = [tensor for reach in reaches for tensor in reach.tensors]
        self._before = list(self._readings())

    def _readings(self) -> Iterator[tuple[object, Callable[[], object]]]:
        """Each piece of state as something to compare, and the way back to it."""
        yield dict(vars(context)), partial(vars(context).update, dict(vars(context)))
        yield default_float(), partial(set_default_float, default_float())
        stream = default_generator.state  # by identity: seeding counts even if it changes nothing now
        yield id(stream), partial(setattr, default_generator, "state", stream)
        for source in self._generators:
            if hasattr(source, "get_state"):
                state = source.get_state(legacy=False)
                yield pickle.dumps(state), partial(source.set_state, state)
            else:
                source = getattr(source, "bit_generator", source)
                yield pickle.dumps(source.state), partial(setattr, source, "state", source.state)
        for function in self._memoised:
            yield function.cache_info().misses, function.cache_clear
        for tensor in self._tensors:
            yield id(tensor._grad), partial(setattr, tensor, "_grad", tensor._grad)
            annotations = {name: getattr(tensor, name) for name in annotations_of(tensor)}
            yield [*annotations, *map(id, annotations.values())], partial(_annotate, tensor, annotations)

    def undo_changes(self) -> bool:
        """Returns whether there were any."""
        undos = [undo for (old, undo), (new, _) in zip(self._before, self._readings()) if old != new]
        for undo in undos:
            undo()
        return bool(undos)


def _annotate(tensor: Tensor, annotations: dict[str, Any]) -> None:
    for name in annotations_of(tensor):
        del vars(tensor)[name]
    vars(tensor).update(annotations)
