"""From a graph of cuDNN's operations to a plan that runs it."""

from __future__ import annotations

import enum
from collections.abc import Collection, Iterator, Sequence

from paddlewheel.backend.cuda.c_api import ALIGNMENT
from paddlewheel.backend.cuda.cudnn.descriptors import (
    BEHAVIOUR_NOTE,
    DTYPE,
    DTYPES,
    HANDLE,
    HEURISTIC_MODE,
    INT64,
    NUMERICAL_NOTE,
    POINTER,
    Attribute,
    Descriptor,
    Kind,
    api,
)
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import Unimplemented

_ALIGNMENT, _DTYPE = Attribute(900, INT64), Attribute(901, DTYPE)
_SHAPE, _STRIDES, _NUMBER = Attribute(902, INT64), Attribute(903, INT64), Attribute(906, INT64)
_GRAPH_HANDLE, _OPERATIONS = Attribute(800, HANDLE), Attribute(801)
_MODE, _GRAPH, _CONFIGS = Attribute(200, HEURISTIC_MODE), Attribute(201), Attribute(202)
_ENGINE, _NUMERICS, _BEHAVIOUR = (
    Attribute(300),
    Attribute(1303, NUMERICAL_NOTE),
    Attribute(1305, BEHAVIOUR_NOTE),
)
_PLAN_HANDLE, _CONFIG, _WORKSPACE_SIZE = Attribute(400, HANDLE), Attribute(401), Attribute(402, INT64)
_NUMBERS, _ADDRESSES, _WORKSPACE = Attribute(1000, INT64), Attribute(1001, POINTER), Attribute(1003, POINTER)

_RANKED, _FALLBACK = 3, 2  # modes of the heuristic
_SEARCHES = ((_RANKED, 4), (_RANKED, 128), (_FALLBACK, 128))
"""Each a mode and how many engines to ask for. One of the first few usually serves, and asking takes time."""
_COMPILES = 0  # a behaviour note
_MAX_WORKSPACE = 512 << 20  # Paddle's default


class Note(enum.IntEnum):
    """What cuDNN says of an engine's numerics."""

    TENSOR_CORES = 0
    NARROWS_INPUTS = 1
    NARROWS_SUMS = 2
    FFT = 3
    NONDETERMINISTIC = 4
    WINOGRAD = 5


def tensor(number: int, shape: Sequence[int], strides: Sequence[int], dtype: DType) -> Descriptor:
    """`number` is the position of its address in a call. The strides count elements."""
    attributes = {_NUMBER: number + 1, _SHAPE: shape, _STRIDES: strides, _DTYPE: DTYPES[dtype]}
    attributes[_ALIGNMENT] = ALIGNMENT
    return Descriptor(Kind.TENSOR, attributes.items()).finalized()


class Plan:
    """The engine that cuDNN's heuristic ranks first, of those without a `refused` note. Nothing is timed.

    An engine that compiles a kernel for each new size, or needs much memory, is the last resort.
    """

    def __init__(self, operations: Sequence[Descriptor], refused: Collection[Note], problem: object) -> None:
        self._api = api()
        attributes = {_GRAPH_HANDLE: self._api.handle, _OPERATIONS: operations}
        self._graph = Descriptor(Kind.GRAPH, attributes.items()).finalized()
        for is_choosy in (True, False):
            for config in self._configs(refused, may_compile=not is_choosy):
                self._plan = Descriptor(Kind.PLAN, {_PLAN_HANDLE: self._api.handle, _CONFIG: config}.items())
                if self._plan.is_supported():
                    (self.workspace_size,) = self._plan.numbers(_WORKSPACE_SIZE, 1)
                    if self.workspace_size <= _MAX_WORKSPACE or not is_choosy:
                        return
        raise Unimplemented(f"cuDNN has no kernel for {problem}")

    def _configs(self, refused: Collection[Note], may_compile: bool) -> Iterator[Descriptor]:
        for mode, count in _SEARCHES:
            heuristic = Descriptor(Kind.HEURISTIC, {_GRAPH: self._graph, _MODE: mode}.items())
            for config in (
                heuristic.descriptors(_CONFIGS, Kind.CONFIG, count) if heuristic.is_supported() else ()
            ):
                (engine,) = config.descriptors(_ENGINE, Kind.ENGINE, 1)
                is_exact = all(note not in refused for note in engine.numbers(_NUMERICS))
                if is_exact and (may_compile or _COMPILES not in engine.numbers(_BEHAVIOUR)):
                    yield config

    def __call__(self, addresses: Sequence[int], workspace: int, stream: int) -> None:
        attributes = (
            (_NUMBERS, [*range(1, 1 + len(addresses))]),
            (_ADDRESSES, addresses),
            (_WORKSPACE, workspace),
        )
        self._api.execute(self._plan, Descriptor(Kind.VARIANT_PACK, attributes).finalized(), stream)
