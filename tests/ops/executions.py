"""The three ways to run a function of tensors: eagerly, as an interpreted Program, and as native code."""

import math

import numpy as np

from paddlewheel.compiler.executable import Executable
from paddlewheel.compiler.settings import settings
from paddlewheel.core.dims import UNKNOWN, shapes_differ
from paddlewheel.core.interpreter import Interpreter
from paddlewheel.core.ir import TensorType
from paddlewheel.core.recorder import Recorder
from paddlewheel.core.tensor import wrap, wrap_value
from paddlewheel.core.verifier import verify


def _copies(arrays):
    """Writable copies with the same strides, so that an op that writes leaves the sample alone."""
    return [array.copy("K") if array.flags.forc else strided(array) for array in arrays]


def strided(array):
    """The same elements with gaps between them, and the axes in reverse order in memory."""
    spaced = np.zeros((*array.shape[::-1], 2), array.dtype)[..., 0].T
    spaced[...] = array
    return spaced


def record(function, arrays, unknown_dims=False):
    recorder = Recorder()
    with recorder.active():
        types = [TensorType.of(array) for array in arrays]
        if unknown_dims:
            types = [t._replace(dims=(UNKNOWN, *t.dims[1:])) if t.dims else t for t in types]
        inputs = [recorder.argument(type) for type in types]
        arguments = [wrap_value(x._data) for x in inputs]
        block = recorder.block(arguments, [recorder.symbolic(x) for x in function(*inputs)])
    verify(block)
    return block


def _as_declared(block, results):
    for value, result in zip(block.results, results, strict=True):
        assert value.dtype == result.dtype and not shapes_differ(value.shape, result.shape), (value, result)
    return results


def eager(function, arrays, unknown_dims=False):
    with settings.using(native_threshold=math.inf):
        return [result._data for result in function(*map(wrap, _copies(arrays)))]


def interpreted(function, arrays, unknown_dims=False):
    block = record(function, arrays, unknown_dims)
    return _as_declared(block, Interpreter(block)(_copies(arrays)))


def compiled(function, arrays, unknown_dims=False):
    block = record(function, arrays, unknown_dims)
    with settings.using(native_threshold=0, verify=True):
        return _as_declared(block, Executable(block)([wrap(array) for array in _copies(arrays)]))


EXECUTIONS = (eager, interpreted, compiled)
