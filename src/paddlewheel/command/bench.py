"""`paddlewheel bench`: how long a model takes, and where the time goes."""

from __future__ import annotations

import re
import statistics
import timeit
from collections.abc import Mapping, Sequence

import numpy as np

from paddle.inference.shared_model import SharedModel
from paddlewheel.backend.profile import profiling
from paddlewheel.command.locating import locate
from paddlewheel.command.text import print_rows, type_text
from paddlewheel.ir.dims import are_known, require_addressable, shapes_differ
from paddlewheel.ir.graph import TensorType
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.support.threads import thread_count
from paddlewheel.tensor.devices import CPU
from paddlewheel.tensor.tensor import Tensor, wrap


def bench(model: str, shapes: Sequence[str], runs: int, top: int) -> None:
    start = timeit.default_timer()
    shared = SharedModel(*locate(model), CPU)
    loading = timeit.default_timer() - start
    types = _input_types(shared.model.input_types, shapes)
    inputs = list(map(_example_input, types.values()))

    def run() -> None:
        shared.run(inputs)

    first, *times = timeit.repeat(run, number=1, repeat=1 + runs)
    with profiling() as profile:
        profiled = timeit.timeit(run, number=runs)
    median, least, most = (f"{pick(times) * 1e3:.3f}" for pick in (statistics.median, min, max))
    print_rows(
        [
            *(("input", f"{name}: {type_text(type)}") for name, type in types.items()),
            ("threads", thread_count()),
            ("loading", f"{loading * 1e3:.0f} ms"),
            ("first run", f"{first * 1e3:.0f} ms, with planning and any compiling"),
            ("latency", f"{median} ms, the median of {runs} runs from {least} to {most} ms"),
        ]
    )
    if not profile.timings:
        print("\nNo kernel was compiled: the model ran on the interpreter.")
        return
    print(f"\nTimed one by one, kernels take {profile.seconds / profiled:.0%} of a run.\n")
    print(profile.table(runs, top))


def _input_types(declared: Mapping[str, TensorType], shapes: Sequence[str]) -> dict[str, TensorType]:
    """The type of each input, with the sizes that the `--shape` options give.

    Shapes without a name go to the remaining inputs in order. If there are too few for that, they go only to
    the inputs with free sizes.
    """
    parsed = [text.rpartition("=")[::2] for text in shapes]
    given = {name: shape for name, shape in parsed if name}
    unnamed = [shape for name, shape in parsed if not name]
    remaining = [name for name in declared if name not in given]
    if len(unnamed) < len(remaining):
        remaining = [name for name in remaining if not are_known(declared[name].dims)]
    given.update(zip(remaining, unnamed))
    if len(given) < len(shapes) or given.keys() - declared.keys():
        raise InvalidArgument(f"the shapes {' '.join(shapes)} do not match the inputs: {', '.join(declared)}")
    return {name: _input_type(name, type, given.get(name)) for name, type in declared.items()}


def _input_type(name: str, type: TensorType, shape: str | None) -> TensorType:
    if shape is None:
        if not are_known(type.dims):
            raise InvalidArgument(f"the input {name} is {type_text(type)}, so it needs a --shape")
        return type
    if not re.fullmatch(r"([0-9]+([x,][0-9]+)*)?", shape):
        raise InvalidArgument(f"{shape!r} is not a shape such as 1x3x224x224")
    dims = tuple(map(int, re.findall("[0-9]+", shape)))
    if shapes_differ(dims, type.dims):
        raise InvalidArgument(f"the input {name} is {type_text(type)}, so its shape cannot be {list(dims)}")
    require_addressable(dims)
    return type._replace(dims=dims)


def _example_input(type: TensorType) -> Tensor:
    """Floats from 0 to 1. Integers are 1, which is valid as an index, a length or a mask."""
    shape, dtype = type.dims, type.dtype
    values = np.random.default_rng(0).random(shape, np.float32) if dtype.is_inexact else np.ones(shape, bool)
    return wrap(values.astype(dtype.numpy, copy=False))
