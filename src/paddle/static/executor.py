"""Running static programs."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from paddle.base.program import Program, default_main_program
from paddle.static.scope import Scope, global_scope
from paddlewheel.compiler.executable import Executable
from paddlewheel.core.context import context
from paddlewheel.core.dims import shapes_differ
from paddlewheel.core.dtypes import from_numpy
from paddlewheel.core.errors import InvalidArgument, InvalidType, PreconditionNotMet
from paddlewheel.core.ir import Value
from paddlewheel.core.program import Slice
from paddlewheel.core.tensor import Tensor, is_symbolic, wrap


class Executor:
    """Compiles and runs programs."""

    def __init__(self, place: object = None) -> None:
        self.place = place
        self._compiled: weakref.WeakKeyDictionary[Program, dict[object, tuple[Slice, Executable]]]
        self._compiled = weakref.WeakKeyDictionary()

    def run(
        self,
        program: Program | None = None,
        feed: Mapping[str, Any] | None = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        use_prune: bool = False,
    ) -> list[Any]:
        """Run `program` on the arrays in `feed`, and return the values in `fetch_list`."""
        program, scope = program or default_main_program(), scope or global_scope()
        fetches = tuple(_fetched(program, fetch_list))
        part, executable = self._compile(program, fetches, not (use_prune and fetches))
        inputs = [_fed(program.recorder.feeds[value].name, value, feed or {}) for value in part.feeds]
        for capture in part.captures:
            inputs.append(_stored(capture.outer, scope, is_read=len(inputs) not in part.unread))
        with context.using(recorder=None):
            results = executable(inputs)
        return [np.asarray(array, order="C") if return_numpy else wrap(array) for array in results]

    def close(self) -> None:
        """Drop the compiled programs."""
        self._compiled.clear()

    def _compile(
        self, program: Program, fetches: tuple[Value, ...], effects: bool
    ) -> tuple[Slice, Executable]:
        compiled = self._compiled.setdefault(program, {})
        key = program.recorder.revision, fetches, effects
        if key not in compiled:
            part = program.recorder.slice(fetches, effects)
            stable = {capture.initial._data for capture in part.captures}
            compiled[key] = part, Executable(part.block, stable, part.updated, owned=len(fetches))
        return compiled[key]


def _fetched(program: Program, wanted: Any) -> Iterator[Value]:
    if isinstance(wanted, list | tuple):
        for item in wanted:
            yield from _fetched(program, item)
    elif isinstance(wanted, Tensor):
        with program.recorder.active():
            yield program.recorder.symbolic(wanted)._data
    elif isinstance(wanted, str):
        yield from _fetched(program, program.global_block().var(wanted))
    elif wanted is not None:
        raise InvalidType(
            f"can fetch values and their names, but got {type(wanted).__name__}", "Executor.run"
        )


def _fed(name: str, declared: Value, feed: Mapping[str, Any]) -> Tensor:
    if name not in feed:
        raise InvalidArgument(
            f"the program needs a feed named {name!r}, but got {list(feed)}", "Executor.run"
        )
    given = feed[name]
    if isinstance(given, Tensor):
        array = given._data
    else:
        array = np.asarray(given, declared.dtype if isinstance(given, int | float | list) else None)
        array = array.astype(from_numpy(array.dtype).numpy, copy=False)
    if array.dtype == np.uint16 and declared.dtype.name == "bfloat16":
        array = array.view(declared.dtype)
    if array.dtype != declared.dtype or shapes_differ(array.shape, declared.shape):
        raise InvalidArgument(
            f"feed {name!r} is {array.dtype} of shape {list(array.shape)}, "
            f"but was declared as {declared.dtype} of shape {list(declared.shape)}",
            "Executor.run",
        )
    return wrap(array)


def _stored(variable: Tensor, scope: Scope, is_read: bool) -> Tensor:
    """The data of a tensor that the program captured: its own, or the scope's for its name."""
    if not is_symbolic(variable):
        return variable
    entry = scope.var(variable.name)
    if entry.tensor is None or entry.tensor.tensor_type != variable.tensor_type:
        if is_read:
            held = (
                "no data" if entry.tensor is None else f"{entry.tensor.dtype.label}{list(entry.tensor.dims)}"
            )
            raise PreconditionNotMet(
                f"variable {variable.name!r} is {variable.dtype.label}{list(variable.dims)}, "
                f"but the scope holds {held} for it; run the startup program first",
                "Executor.run",
            )
        entry.set(np.empty(variable._data.shape, variable._data.dtype))
    assert entry.tensor is not None
    return entry.tensor
