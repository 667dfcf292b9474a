"""What a run on the GPU needs besides a plan, since no interpreter works there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paddlewheel.ir.graph import Block
from paddlewheel.ir.symbolic import deferred
from paddlewheel.recording.interpreter import Interpreter
from paddlewheel.runtime.backends import backend_for
from paddlewheel.runtime.runner import Runner
from paddlewheel.tensor.devices import CPU, GPU, placement
from paddlewheel.tensor.tensor import Tensor, storage_of, wrap

_NOTHING: Any = None, None


def _number(tensor: Tensor) -> Tensor:
    """A tensor of one element on the GPU, for reading. The copy lasts until the tensor is written or freed.

    So a learning rate's new value gets the address of the last, and a CUDA graph that reads it still serves.
    """
    array = tensor._data
    data, storage = (array.dtype, array.shape, array.tobytes()), tensor._storage or storage_of(tensor)
    seen, copy = storage.derived.get(GPU, _NOTHING) if storage.derived else _NOTHING
    if seen != data:
        copy = wrap(placement.upload(array))
        storage.derived = {GPU: (data, copy)}
    return copy


def on_gpu(
    compile: Callable[[Sequence[Tensor]], Runner], examples: Sequence[Tensor], updated: Sequence[int]
) -> Runner:
    """A runner for tensors like `examples`. It uploads those that are numbers on the CPU."""
    numbers = [index for index, tensor in enumerate(examples) if tensor._data.device == CPU]
    runner = compile(_moved(examples, numbers, updated))
    return deferred(partial, _run_with_numbers, runner, numbers, updated) if numbers else runner


def _moved(tensors: Sequence[Tensor], numbers: Sequence[int], updated: Sequence[int]) -> list[Tensor]:
    tensors = list(tensors)
    for index in numbers:
        tensor = tensors[index]
        tensors[index] = wrap(placement.upload(tensor._data)) if index in updated else _number(tensor)
    return tensors


def _run_with_numbers(
    runner: Runner, numbers: Sequence[int], updated: Sequence[int], tensors: Sequence[Tensor]
) -> list[Any]:
    results = runner(given := _moved(tensors, numbers, updated))
    for index in numbers:
        if index in updated:
            np.copyto(tensors[index]._data, given[index]._data)
    return results


def interpreted_on_gpu(part: Block, run_region: Callable[[Block], Any]) -> Runner:
    """Runs a primitive by its own kernel, which finds the size of the result."""
    interpreter = Interpreter(part, run_region, backend_for(GPU).array_kernel)
    return lambda tensors: interpreter([tensor._data for tensor in tensors])
