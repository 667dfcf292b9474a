"""Running static programs."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from paddle.base.mode import default_main_program
from paddle.base.program import Program
from paddle.base.scope import DenseTensor, Scope, global_scope
from paddle.device import PlaceLike, as_place, resolve_device
from paddlewheel.capture.arrays import TensorArray
from paddlewheel.formats.shape_relaxation import ShapeVariants, conformed
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ir.graph import Array, Block, Value
from paddlewheel.recording.program import ProgramRecorder, Slice
from paddlewheel.runtime.executable import Executable
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.support.tracebacks import api_boundary
from paddlewheel.tensor.context import context
from paddlewheel.tensor.devices import on_device
from paddlewheel.tensor.generator import Generator, default_generator
from paddlewheel.tensor.tensor import Tensor, alias, is_symbolic, wrap

__all__ = ["CompiledProgram", "Executor"]

MAX_PLANS_PER_PROGRAM = 32
_CALLER = "Executor.run"


class CompiledProgram:
    """Runs just as the program does, since Executors always compile. `build_strategy` is a hint."""

    def __init__(self, program_or_graph: Program, build_strategy: object = None) -> None:
        if not isinstance(program_or_graph, Program):
            raise InvalidType(
                f"needs a Program, but got {type(program_or_graph).__name__}", "CompiledProgram"
            )
        self._program = program_or_graph


class _ProgramCache:
    """What an executor keeps for one program: its compiled slices, and its random generator."""

    def __init__(self, recorder: ProgramRecorder) -> None:
        self.plan = functools.lru_cache(MAX_PLANS_PER_PROGRAM)(functools.partial(_plan, recorder))
        self._generator = Generator()

    def random_stream(self, seed: int) -> AbstractContextManager[None]:
        """Draw from the program's own generator in a `with` block, unless `seed` is 0."""
        if not seed:
            return nullcontext()
        if self._generator.state[0] != seed:
            self._generator.state = seed, 0
        return default_generator.drawing_from(self._generator)


class Executor:
    """Compiles and runs programs, in either mode, at `place` or on the current device."""

    def __init__(self, place: PlaceLike = None) -> None:
        self.place = as_place(place)
        self._runs: weakref.WeakKeyDictionary[Program, _ProgramCache] = weakref.WeakKeyDictionary()

    @api_boundary
    def run(
        self,
        program: Program | CompiledProgram | None = None,
        feed: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        fetch_list: Any = None,
        feed_var_name: str = "feed",
        fetch_var_name: str = "fetch",
        scope: Scope | None = None,
        return_numpy: bool = True,
        use_program_cache: bool = False,
        use_prune: bool = False,
    ) -> list[Any]:
        """Run `program` on the arrays in `feed`, and return the values in `fetch_list`, as a flat list.

        `feed_var_name`, `fetch_var_name` and `use_program_cache` are hints: programs are always cached.
        As in Paddle, `use_prune` changes nothing: a run always makes the program's training steps.
        """
        program = program._program if isinstance(program, CompiledProgram) else program
        program = _required(Program, "program", default_main_program() if program is None else program)
        scope = _required(Scope, "scope", global_scope() if scope is None else scope)
        feed = feed[0] if isinstance(feed, list | tuple) and len(feed) == 1 else feed
        named = _required(Mapping, "feed", {} if feed is None else feed)
        recorder = program.recorder
        wanted = list(_fetch_targets(program, fetch_list))
        with recorder.active():
            parts = (part for x in wanted for part in (x.parts if isinstance(x, TensorArray) else [x]))
            fetches = tuple(recorder.symbolic(part)._data for part in parts)
        runs = self._runs.get(program) or self._runs.setdefault(program, _ProgramCache(recorder))
        part, executables = runs.plan(recorder.revision, fetches)
        device = resolve_device(self.place)
        with context.using(recorder=None, autocast=None):
            inputs = [
                _on_device(_feed_tensor(recorder.feeds[value].name, value, named), device)
                for value in part.feeds
            ]
            executable = executables.fitting(inputs)
        # What is read goes first, so that a run that is refused leaves no made-up data in the scope.
        stored = {
            position: scope.data_of(capture.outer, position not in part.unread, device)
            for position, capture in sorted(
                enumerate(part.captures, len(inputs)), key=lambda x: x[0] in part.unread
            )
        }
        with (
            context.using(recorder=None, device=device),
            runs.random_stream(program.random_seed),
        ):
            results = executable(inputs + [stored[position] for position in sorted(stored)])
        convert, arrays = _as_numpy if return_numpy else DenseTensor.over, iter(results)
        return [
            list(map(convert, x.unpack(arrays))) if isinstance(x, TensorArray) else convert(next(arrays))
            for x in wanted
        ]

    def close(self) -> None:
        """Drop the compiled programs."""
        self._runs.clear()


def _on_device(tensor: Tensor, device: str) -> Tensor:
    return tensor if tensor._data.device == device else wrap(on_device(tensor._data, device))


def _plan(
    recorder: ProgramRecorder, revision: object, fetches: tuple[Value, ...]
) -> tuple[Slice, ShapeVariants[Executable]]:
    """The slice of a program that gives `fetches`, and its executables. `revision` only keys the cache."""
    part = recorder.slice(fetches)

    def compiled(block: Block) -> Executable:
        return Executable(block, set(block.arguments[len(part.feeds) :]), part.updated, owned=len(fetches))

    return part, ShapeVariants(part.block, [recorder.feeds[value].name for value in part.feeds], compiled)


def _required(kind: type, name: str, value: object) -> Any:
    if not isinstance(value, kind):
        raise InvalidType(f"`{name}` must be a {kind.__name__}, but got {type(value).__name__}", _CALLER)
    return value


def _fetch_targets(program: Program, wanted: Any) -> Iterator[Tensor | TensorArray]:
    """The values that a `fetch_list` names, flattened."""
    if isinstance(wanted, Tensor | TensorArray):
        yield wanted
    elif isinstance(wanted, str):
        yield program.global_block().var(wanted)
    elif isinstance(wanted, list | tuple) and not any(item is None for item in wanted):
        for item in wanted:
            yield from _fetch_targets(program, item)
    elif wanted is not None:
        raise InvalidType(f"can fetch values and their names, but got {wanted!r}", _CALLER)


def _feed_tensor(name: str, declared: Value, feed: Mapping[str, Any]) -> Tensor:
    if name not in feed:
        raise InvalidArgument(f"the program needs a feed named {name!r}, but got {list(feed)}", _CALLER)
    given = feed[name]
    if isinstance(given, Tensor) and is_symbolic(given):
        raise InvalidType(f"feed {name!r} is a static value, which has no data", _CALLER)
    tensor = alias(given) if isinstance(given, Tensor) else wrap(_as_array(given, declared))
    return conformed(name, tensor, declared.type)


def _as_array(given: Any, declared: Value) -> Array:
    """Python's numbers take the declared dtype if it is of their kind or above; arrays keep their own."""
    array = np.asarray(given)
    if array.dtype == np.uint16 and declared.type.dtype is DType.BFLOAT16:
        return array.view(declared.dtype)
    dtype = from_numpy(array.dtype)
    if not hasattr(given, "dtype") and (dtype.kind <= declared.type.dtype.kind or not array.size):
        return np.asarray(given, declared.dtype)
    return array.astype(dtype.numpy, copy=False)


def _as_numpy(array: Array) -> Array:
    """As `Tensor.numpy`, bfloat16 comes as its bits."""
    array = np.asarray(array, order="C")
    return array.view(np.uint16) if from_numpy(array.dtype) is DType.BFLOAT16 else array
